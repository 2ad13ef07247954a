import pytest

from afterword.app import open_app
from afterword.backups.create import back_up
from afterword.conversations.selections import TextSelection
from afterword.domain.errors import NotFoundError, UsageError
from afterword.domain.memories import EvidenceKind
from afterword.domain.review import Origin
from afterword.domain.scope import PERSONAL, Reach, Scope
from afterword.privacy.causes import Cause
from afterword.privacy.erasing.targets import Target
from afterword.system.paths import Home
from tests.support.agents import briefing, grant, repository
from tests.support.attachments import keep, with_file
from tests.support.curators import MarkedCurator
from tests.support.forgetting import bring_back
from tests.support.talk import learn, say, teach, turn


@pytest.fixture
def shop(app, tmp_path):
    app.curator = app.worker.curator = MarkedCurator()
    return repository(tmp_path / "shop")


async def selecting(app, words, *, whole=False):
    messages = [m for one in await app.conversations.page() for m in await app.conversations.messages(one)]
    [found] = await app.conversations.turns([m.id for m in messages if words in m.text])
    start = found.message.text.index(words)
    return TextSelection(found, None if whole else (start, start + len(words)))


async def served(app, folder, query):
    return (await app.recall.answer(query, Reach.working_in(await app.projects.find(folder)), 1000)).text


@pytest.mark.parametrize(
    ("said", "kind"),
    [
        (turn("Always squash commits."), EvidenceKind.SAID),
        (turn("Always squash commits.", picked=True), EvidenceKind.ACCEPTED),
        (turn("Their guide has this:\n```\nAlways squash commits.\n```"), EvidenceKind.IMPORTED),
        (turn("Always squash commits.", role="assistant"), EvidenceKind.FOUND),
    ],
)
async def test_evidence_says_whose_words_were_remembered(app, said, kind):
    await say(app, said | ({"picked": True} if "picked" in said else {}))
    selection = await selecting(app, "Always squash commits.")
    memory = await app.memories.get(await app.selections.remember(selection, selection.text, PERSONAL, Origin.WINDOW))
    assert [(e.kind, e.quote, e.message_id) for e in memory.evidence] == [
        (kind, "Always squash commits.", selection.turn.message.id)
    ]


async def test_the_agents_words_are_never_the_persons_rule(app, shop):
    await teach(app, turn("I always squash commits.", role="assistant", cwd=shop))
    await grant(app, archive=False)
    selection = await selecting(app, "I always squash commits.")
    await app.selections.remember(selection, selection.text, PERSONAL, Origin.WINDOW)
    told = await briefing(app, shop)
    assert "an agent's finding: I always squash commits." in told
    assert "user's rules" not in told


async def test_the_quote_holds_only_what_the_memory_draws_on(app, shop):
    await say(app, turn("My landlord is suing me. We deploy on Fridays. Thanks.", cwd=shop))
    selection = await selecting(app, "Fridays", whole=True)
    kept = await app.selections.remember(selection, "We deploy on Fridays", Scope.of(selection.turn.project), "window")
    assert [e.quote for e in (await app.memories.get(kept)).evidence] == ["We deploy on Fridays."]
    with pytest.raises(UsageError, match="empty"):
        await app.selections.remember(selection, " ", PERSONAL, Origin.WINDOW)


async def test_hiding_is_explained_and_can_be_undone(app, shop):
    await teach(app, turn("The vendor is Zanzibar Ltd. Rename the vendor module.", cwd=shop))
    await app.selections.hide(await selecting(app, "Zanzibar"), Origin.WINDOW)
    hidden = await selecting(app, "Zanzibar")
    assert hidden.turn.hidden == (((0, 27), Cause.BY_HAND),)
    assert (hidden.is_hidden_by_hand, (await selecting(app, "Rename")).is_hidden_by_hand) == (True, False)
    assert "Zanzibar" not in (reply := await served(app, shop, "vendor"))
    assert "Rename" in reply
    await app.selections.unhide(hidden, Origin.WINDOW)
    assert "Zanzibar" in await served(app, shop, "vendor")


async def test_unhiding_leaves_what_a_proposal_hides(app, shop):
    await learn(app, turn("Personal: Keeps ferrets. Rename the module.", cwd=shop))
    whole = await selecting(app, "ferrets", whole=True)
    await app.selections.hide(whole, Origin.WINDOW)
    assert await served(app, shop, "rename module") == ""
    await app.selections.unhide(whole, Origin.WINDOW)
    after = (await selecting(app, "ferrets")).turn
    assert [cause for _, cause in after.hidden] == [Cause.UNAPPROVED]
    assert [(one.text, one.state) for one in after.learned] == [("Keeps ferrets", "waiting")]


async def test_a_sentence_taken_for_a_forgotten_one_can_be_unhidden(app, shop, tmp_path):
    async def forget(text):
        await teach(app, turn(f"Personal: {text}.", conversation=text, cwd=shop))
        [memory] = await app.memories.page()
        await app.purge.forget(Target((memory.id,)), Origin.WINDOW)

    async def is_served():
        return "Oslo" in await served(app, shop, "launch at noon")

    await teach(app, turn("The launch went live in Oslo at noon. Rename the launch module.", cwd=shop))
    await forget("Lives in Oslo")
    await back_up(app.home, app.purge, tmp_path / "backup")
    assert not await is_served()
    assert not (await selecting(app, "went live", whole=True)).can_be_unhidden

    await app.selections.unhide(await selecting(app, "went live"), Origin.WINDOW)
    assert await is_served()
    await bring_back(app.home, tmp_path / "backup")
    assert await is_served()
    await teach(app, turn("So you are living in Oslo.", role="assistant", conversation="later", cwd=shop))
    assert "living" not in await served(app, shop, "living in Oslo")

    await back_up(app.home, app.purge, tmp_path / "unhidden")
    await forget("Is in Oslo at noon")
    assert not await is_served()
    await bring_back(app.home, tmp_path / "unhidden")
    assert not await is_served()


async def test_a_hidden_message_takes_its_attachment_along(app, shop):
    await keep(app, with_file("See these notes.", b"The zebra crossing is closed.", name="notes.txt", cwd=shop))
    assert "zebra" in await served(app, shop, "zebra crossing")
    await app.selections.hide(await selecting(app, "notes", whole=True), Origin.WINDOW)
    assert await served(app, shop, "zebra crossing") == ""
    [hit] = await app.search.find("zebra")
    assert (hit.attachment.name, hit.marked, hit.conversation.title) == ("notes.txt", ("zebra",), "See these notes.")


async def test_a_forgotten_selection_leaves_no_byte_and_does_not_come_back(app, home, shop):
    said = turn("Use port 80. The quokka cluster is in Perth. Restart it.", role="assistant", cwd=shop)
    await teach(app, said)
    selection = await selecting(app, "quokka")
    await app.selections.hide(selection, Origin.WINDOW)
    await app.selections.remember(selection, "The quokka cluster is in Perth", PERSONAL, Origin.WINDOW)
    await app.purge.forget(await app.selections.target(selection), Origin.WINDOW)
    await teach(app, said)
    assert (await selecting(app, "port")).turn.message.text == "Use port 80. Restart it."
    assert [path for path in home.root.rglob("*") if path.is_file() and b"quokka" in path.read_bytes()] == []
    with pytest.raises(NotFoundError, match="changed or forgotten"):
        await app.selections.remember(selection, "The cluster", PERSONAL, Origin.WINDOW)


async def test_a_forgotten_message_takes_its_attachment_along(app, home, shop):
    await keep(
        app, with_file("", b"The zebra crossing is closed.", name="notes.txt", cwd=shop), turn("Thanks.", cwd=shop)
    )
    first, _ = await app.conversations.outline(await app.conversations.get("talk"))
    [wordless] = await app.conversations.turns([first.id])
    await app.purge.forget(await app.selections.target(TextSelection(wordless)), Origin.WINDOW)
    assert (await app.conversations.get("talk")).messages == 1
    assert [path for path in home.root.rglob("*") if path.is_file() and b"zebra" in path.read_bytes()] == []


async def test_a_restore_does_not_hide_again_what_was_unhidden_since(app, shop, tmp_path):
    await teach(app, turn("The vendor is Zanzibar Ltd. Their rival is Quokka Inc.", cwd=shop))
    for name in ("Zanzibar", "Quokka"):
        await app.selections.hide(await selecting(app, name), Origin.WINDOW)
    await back_up(app.home, app.purge, tmp_path / "backup")
    await app.selections.unhide(await selecting(app, "Zanzibar"), Origin.WINDOW)
    for _ in range(2):
        await bring_back(app.home, tmp_path / "backup")
        assert (await selecting(app, "Zanzibar")).turn.hidden_by_hand == ("Their rival is Quokka Inc.",)


async def test_a_hide_that_only_the_backup_knows_of_stays(app, shop, tmp_path):
    await teach(app, turn("The vendor is Zanzibar Ltd.", cwd=shop))
    await app.selections.hide(await selecting(app, "Zanzibar"), Origin.WINDOW)
    await back_up(app.home, app.purge, tmp_path / "backup")
    async with open_app(Home(tmp_path / "other")) as other:
        await say(other, turn("The vendor is Zanzibar Ltd.", cwd=shop))
        await bring_back(other.home, tmp_path / "backup")
        assert (await selecting(other, "Zanzibar")).is_hidden_by_hand


@pytest.mark.parametrize("whole", [False, True])
async def test_what_was_hidden_after_a_backup_is_hidden_when_it_is_read_again(app, shop, tmp_path, whole):
    said = turn("Rename the vendor module 🙂. The vendor is Zanzibar Ltd.", cwd=shop)
    await back_up(app.home, app.purge, tmp_path / "backup")
    await teach(app, said)
    await app.selections.hide(await selecting(app, "Zanzibar", whole=whole), Origin.WINDOW)
    for _ in range(2):
        await bring_back(app.home, tmp_path / "backup")
    await teach(app, said)
    reply = await served(app, shop, "vendor")
    assert ("Zanzibar" in reply, "Rename" in reply) == (False, not whole)
    await app.selections.unhide(await selecting(app, "Zanzibar"), Origin.WINDOW)
    assert "Zanzibar" in await served(app, shop, "vendor")
