import itertools
import random

import pytest

from afterword.app import open_app
from afterword.domain.errors import AfterwordError, NotFoundError, UsageError
from afterword.domain.memories import Statement
from afterword.domain.review import ChangeKind, Origin, Selection
from afterword.domain.scope import PERSONAL, PRIVATE
from afterword.memory.rules import About, Action, Rule
from afterword.store.decisions import past_decisions
from afterword.system.options import KEEP_CONVERSATIONS
from afterword.system.paths import Home
from tests.support.attachments import with_file
from tests.support.curators import MarkedCurator
from tests.support.recalling import shown
from tests.support.talk import approve_all, learn, turn

HERE = Origin.WINDOW


@pytest.fixture(autouse=True)
def curator(app):
    app.curator = MarkedCurator()


def said(text, month=1, **fields):
    when = f"2026-{month:02}-01T12:00:00Z" if month else None
    return turn(text, when, **{"conversation": f"{month} {text}"} | fields)


async def keep(app, *turns):
    await learn(app, *turns)
    return await approve_all(app)


async def current(app):
    return sorted(memory.text for memory in await app.memories.page())


async def waiting(app):
    return [change for job in await app.inbox.to_decide() for change in job.changes]


async def reject_all(app):
    return await app.review.reject(Selection(changes=await app.inbox.all_changes()), HERE)


async def archived(app):
    return [tuple(row) for row in await app.database.all("SELECT scope, text FROM passages ORDER BY message_id, id")]


async def test_nothing_takes_effect_before_approval(app, tmp_path):
    await learn(app, said("Hello. Personal: Has cats.", cwd=tmp_path))
    assert (await current(app), await shown(app)) == ([], ["Hello."])
    await approve_all(app)
    (memory,) = await app.memories.page()
    assert (memory.text, memory.scope, memory.evidence[0].quote) == ("Has cats", PERSONAL, "Personal: Has cats.")
    assert await archived(app) == [("project", "Hello. Personal: Has cats.")]
    assert await app.inbox.jobs() == []


async def test_equal_proposals_merge_and_hide_every_sentence_behind_them(app, tmp_path):
    await learn(app, said("Personal: Has cats.", 1, cwd=tmp_path), said("Personal: has CATS.", 2, cwd=tmp_path))
    (change,) = await waiting(app)
    assert (len(change.evidence), len(await app.inbox.jobs()), await shown(app)) == (2, 2, [])
    await approve_all(app)
    assert (len(await shown(app)), await app.inbox.jobs()) == (2, [])


async def test_a_confirmation_applies_by_itself_even_after_rewording_and_moving(app):
    await learn(app, said("Personal: Has cats."))
    await app.review.amend((await waiting(app))[0].id, text="Has two cats", scope=PRIVATE)
    await approve_all(app)
    await learn(app, said("Personal: Has cats.", 2))
    (memory,) = await app.memories.page()
    assert (memory.text, memory.scope, len(memory.evidence), await waiting(app)) == ("Has two cats", PRIVATE, 2, [])


async def test_a_rejected_proposal_never_comes_back_and_its_sentences_stay_out(app, tmp_path):
    talk = {"conversation": "a", "cwd": tmp_path}
    await learn(
        app,
        said("Hello. Personal: Has bad asthma. Fix it.", **talk),
        said("Sorry that your asthma is bad. Fixed.", role="assistant", **talk),
    )
    await reject_all(app)
    await learn(app, said("Personal: Has bad asthma. Thanks.", 2, cwd=tmp_path))
    assert await waiting(app) == []
    assert await shown(app) == ["Hello. Fix it.", "Fixed.", "Thanks."]


async def test_the_sentences_behind_a_memory_follow_it_in_and_out_of_private(app, tmp_path):
    await keep(app, said("Personal: Likes tabs. Fix it.", cwd=tmp_path))
    (memory,) = await app.memories.page()
    await app.manual_edits.edit(memory.id, HERE, scope=PRIVATE)
    assert await shown(app) == ["Fix it."]
    await app.manual_edits.edit(memory.id, HERE, scope=PERSONAL)
    assert await shown(app) == ["Personal: Likes tabs. Fix it."]


async def test_a_convention_stays_in_its_project_and_is_private_without_one(app, tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
    await keep(
        app,
        said("Project (tool): Uses npm.", 1, cwd=tmp_path / "a"),
        said("Project (tool): Uses pnpm.", 2, cwd=tmp_path / "b"),
        said("Project (tool): Uses yarn.", 3),
    )
    assert {m.text: m.scope.label for m in await app.memories.page()} == {
        "Uses npm": "a",
        "Uses pnpm": "b",
        "Uses yarn": "Private",
    }


async def test_named_speakers_are_the_subjects_of_their_own_facts(app):
    await keep(app, said("Personal (home): In Oslo.", 1, name="Ada"), said("Personal (home): In Rome.", 2, name="Bo"))
    assert {m.statement.subject: m.text for m in await app.memories.page()} == {"Ada": "In Oslo", "Bo": "In Rome"}


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
async def test_the_newest_statement_wins_whichever_arrives_first(app, order):
    history = [
        said("Personal (a): Uses A.", 1),
        said("Personal (a, b): Went to B.", 2),
        said("Personal (b): Left B.", 3),
    ]
    for position in order:
        await keep(app, history[position])
    (memory,) = await app.memories.page()
    assert [m.text for m in [memory, *await app.memories.history(memory.id)]] == ["Left B", "Went to B", "Uses A"]


async def test_the_inbox_says_what_a_change_would_replace(app):
    await keep(app, said("Personal (home): In Lisbon.", 3))
    await learn(app, said("Personal (home): In Porto.", 4), said("Personal (home): In Faro.", 2))
    assert [(c.kind, c.replaces) for c in await waiting(app)] == [
        (ChangeKind.REPLACE, ("In Lisbon",)),
        (ChangeKind.ADD, ()),
    ]


async def test_undated_text_replaces_nothing(app):
    await keep(app, said("Personal (home): In Lisbon."), said("Personal (home): In Porto.", None))
    assert await current(app) == ["In Lisbon", "In Porto"]


async def test_moving_back_needs_approval_but_an_old_repeat_only_confirms(app):
    await keep(app, said("Personal (home): In Lisbon.", 1), said("Personal (home): In Porto.", 5))
    await learn(app, said("Personal (home): In Lisbon.", 2))
    assert await waiting(app) == []
    await learn(app, said("Personal (home): In Lisbon.", 9))
    assert await current(app) == ["In Porto"]
    decided = await approve_all(app)
    assert await current(app) == ["In Lisbon"]
    await app.review.undo(decided, HERE)
    assert await current(app) == ["In Porto"]


async def test_undo_brings_back_what_was_replaced(app):
    await keep(app, said("Personal (home): In Lisbon.", 1))
    decided = await keep(app, said("Personal (home): In Porto.", 2))
    await learn(app, said("Personal (home): In Porto.", 3))
    await app.review.undo(decided, HERE)
    assert await current(app) == ["In Lisbon"]
    assert [len(change.evidence) for change in await waiting(app)] == [2]
    await app.review.undo(await reject_all(app), HERE)
    await approve_all(app)
    assert (await current(app), len(await archived(app))) == (["In Porto"], 3)


@pytest.mark.parametrize("seed", range(4))
async def test_any_path_of_approvals_rejections_and_undos_ends_in_the_same_memory(app, tmp_path, seed):
    chance = random.Random(seed)
    choices = ["(a): A1", "(a): A2", "(a, b): AB", "(b): B1", "(c): C1", "(c): C2"]
    history = [said(f"Personal {chance.choice(choices)}.", month) for month in range(1, 11)]

    async def outcome(opened):
        await approve_all(opened)
        assert await opened.inbox.jobs() == []
        found = await opened.memories.page(history=True)
        return sorted((m.text, m.status, m.said_at, len(m.evidence)) for m in found), sorted(await archived(opened))

    async with open_app(Home(tmp_path / "straight")) as straight:
        straight.curator = MarkedCurator()
        await learn(straight, *history)
        expected = await outcome(straight)
    approvals = []
    for record in chance.sample(history, len(history)):
        await learn(app, record)
        await app.review.undo(await reject_all(app), HERE)
        if chance.random() < 0.7:
            approvals.append(await approve_all(app))
        if approvals and chance.random() < 0.4:
            await app.review.undo(approvals.pop(chance.randrange(len(approvals))), HERE)
    assert await outcome(app) == expected


async def test_with_the_archive_off_only_approved_quotes_remain(app):
    app.settings.set(KEEP_CONVERSATIONS, False)
    await learn(app, said("Chatter. Personal: Has cats. Personal: Has asthma."))
    cats, asthma = await waiting(app)
    await app.review.approve(Selection(changes=(cats.id,)), HERE)
    rejected = await app.review.reject(Selection(changes=(asthma.id,)), HERE)
    await learn(app, said("Personal: Has asthma.", 2))
    texts = await app.database.column(
        "SELECT text FROM messages UNION SELECT text FROM passages UNION SELECT text FROM changes"
        " UNION SELECT quote FROM evidence"
    )
    assert sorted(texts) == ["", "Has cats", "Personal: Has cats."]
    with pytest.raises(AfterwordError, match="cannot be undone"):
        await app.review.undo(rejected, HERE)


async def test_one_wrong_id_refuses_the_whole_request(app):
    await learn(app, said("Personal: Has cats."))
    with pytest.raises(NotFoundError, match="c99"):
        await app.review.approve(Selection(changes=(*await app.inbox.all_changes(), 99)), HERE)
    assert await current(app) == []


async def test_a_projects_rule_beats_the_general_one_and_shows_in_activity(app, tmp_path):
    await learn(app, said("Personal: Said in the project.", cwd=tmp_path))
    await app.rules.set(Rule(About.CHANGES, Action.APPROVE), HERE)
    await app.rules.set(Rule(About.CHANGES, Action.ASK, project=await app.projects.ensure(tmp_path)), HERE)
    await learn(app, said("Personal: Said there again.", cwd=tmp_path), said("Personal: Said elsewhere."))
    assert (await current(app), len(await waiting(app))) == (["Said elsewhere"], 2)
    (latest,) = await past_decisions(app.database, 1)
    assert (latest.verb, latest.origin, latest.about) == ("approved", Origin.RULE, "Said elsewhere")


async def test_an_edit_keeps_the_id_and_the_old_wording_as_history(app):
    await keep(app, said("Personal: Has cats."))
    (memory,) = await app.memories.page()
    for text in ("Has two cats", "Has three cats", "Has two cats"):
        await app.manual_edits.edit(memory.id, HERE, text=text)
    (edited,) = await app.memories.page()
    history = await app.memories.history(memory.id)
    assert (edited.id, edited.text, edited.evidence[0].quote) == (memory.id, "Has two cats", "Personal: Has cats.")
    assert [earlier.text for earlier in history] == ["Has three cats", "Has cats"]
    with pytest.raises(UsageError, match="has been replaced"):
        await app.manual_edits.edit(history[0].id, HERE, text="Has no cats")


async def test_a_name_that_is_edited_out_is_no_longer_the_subject(app):
    memory_id = await app.manual_edits.remember("Marta is my manager.", PERSONAL, HERE)
    assert (await app.memories.get(memory_id)).statement.subject == "Marta"
    await app.manual_edits.edit(memory_id, HERE, text="I have a manager.")
    assert (await app.memories.get(memory_id)).statement.subject == ""


async def test_moving_a_memory_onto_an_equal_one_merges_them(app):
    await keep(app, said("Private: Has cats.", 1), said("Personal: Has cats.", 2))
    (private,) = await app.memories.page(scope=PRIVATE)
    await app.manual_edits.edit(private.id, HERE, scope=PERSONAL)
    (merged,) = await app.memories.page()
    assert (merged.id, len(merged.evidence)) == (private.id, 2)


@pytest.mark.parametrize("text", ["", " \n", "x" * 2001, "My key is sk-ant-api03-" + "Zx9q" * 20])
async def test_the_persons_own_words_are_checked_too(app, text):
    with pytest.raises(UsageError, match="cannot be a memory"):
        await app.manual_edits.remember(text, PERSONAL, HERE)


async def test_half_an_attachment_that_a_kill_left_is_removed(app):
    app.attachment_files.put(b"whole")
    (app.home.attachments / ".left.partial").write_bytes(b"half")
    await app.review.delete_rejected_files()
    assert [path.read_bytes() for path in app.home.attachments.iterdir()] == [b"whole"]


def test_a_leading_is_makes_no_other_statement():
    assert Statement("Is allergic to kiwi").key == Statement("Allergic to kiwi").key != Statement("Isn't vegan").key


async def test_a_job_stands_for_its_attachments_only_when_they_are_added(app):
    await learn(app, with_file("Personal: Has cats.", b"Tom"), with_file("Look.", b"Rex", conversation="b"))
    job = next(job for job in await app.inbox.jobs() if job.changes)
    assert (await app.review.approve(Selection(jobs=(job.id,)), HERE)).attachments == ()
    decided = await app.review.approve(await app.inbox.with_attachments(Selection(jobs=(job.id,))), HERE)
    assert decided.attachments == (job.attachments[0].id,)
    assert job.id not in [other.id for other in await app.inbox.jobs()]
