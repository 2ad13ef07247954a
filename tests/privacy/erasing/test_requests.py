import shutil
import zipfile

import pytest

from afterword.app import open_app
from afterword.backups.create import back_up
from afterword.domain.review import Origin, Selection
from afterword.domain.scope import Reach
from afterword.domain.time import now, to_iso
from afterword.privacy.requests import read_requests
from afterword.store.backup_folder import Kind
from afterword.store.schema import MIGRATIONS, open_database
from afterword.system.options import EMBEDDING_MODEL, KEEP_CONVERSATIONS
from afterword.system.paths import Home
from tests.support.curators import MarkedCurator
from tests.support.forgetting import bring_back, files_with, forget, texts
from tests.support.talk import learn, say, teach, turn

SECRET = [
    turn("Personal: Takes sertraline every morning."),
    turn("Sertraline is best taken with food.", role="assistant"),
]


async def approve_requests(app):
    await app.review.approve(Selection(changes=tuple(await app.inbox.requests_to_forget())), Origin.SCRIPT)


def later(text, minute=1, **fields):
    return turn(text, f"2026-03-01T12:{minute:02}:00Z", **fields)


async def test_it_is_gone_from_the_files_and_stays_gone(app):
    said = [turn("Hello there."), *SECRET, later("Don't remember that.")]
    for _ in range(2):
        await teach(app, *said)
        assert await texts(app, "passages") == ["Hello there."]
        assert not files_with(app.home, "sertralin")


@pytest.mark.parametrize("keeps_archive", [True, False])
@pytest.mark.parametrize("first", [learn, teach])
async def test_it_reaches_the_message_before_in_an_earlier_job(app, first, keeps_archive):
    app.settings.set(KEEP_CONVERSATIONS, keeps_archive)
    await first(app, turn("Personal: Likes tea."), *SECRET)
    await teach(app, later("Don't remember that."))
    if first is teach:  # it would take a memory, so it asks
        assert len(await texts(app, "memories")) == 2
        await approve_requests(app)
    assert await texts(app, "memories") == ["Likes tea"]
    assert not await app.inbox.jobs()
    assert not files_with(app.home, "sertralin")


async def test_a_request_about_the_next_message_waits_for_it_and_takes_no_more(app):
    await teach(app, turn("Don't remember my next message."))
    await teach(app, *SECRET)
    await teach(app, later("Personal: Likes tea."))
    assert await texts(app) == ["Personal: Likes tea."]
    assert not files_with(app.home, "sertralin")


@pytest.mark.parametrize("keeps_archive", [True, False])
async def test_going_off_the_record_lasts_until_back_on(app, keeps_archive):
    app.settings.set(KEEP_CONVERSATIONS, keeps_archive)
    await teach(app, turn("Let's go off the record."))
    await teach(app, later("Personal: Owes money to a cousin."))
    await teach(app, *SECRET, later("Personal: Has a cat.", conversation="other"))
    await teach(app, later("Back on the record.", 2))
    await teach(app, later("Personal: Likes tea.", 3))
    assert await texts(app, "memories") == ["Has a cat", "Likes tea"]
    assert not files_with(app.home, "sertralin", "cousin")


@pytest.mark.parametrize("when", ["2026-03-01T12:00:00Z", None])
async def test_it_reaches_our_backups_and_holds_when_another_is_restored(app, tmp_path, when):
    await say(app, turn("Hello there.", when), turn("I take sertraline.", when))
    await app.backups.make(Kind.MANUAL)
    await back_up(app.home, app.purge, tmp_path / "backup")
    await teach(app, later("Don't remember that."))
    assert not files_with(app.home, "sertralin")
    await bring_back(app.home, tmp_path / "backup")
    assert await texts(app) == ["Hello there."]
    assert not files_with(app.home, "sertralin")


async def test_a_reply_that_comes_later_goes_too(app):
    await teach(app, turn("Off the record, I take sertraline."))
    await teach(app, later("Sertraline can make you drowsy.", role="assistant"), later("Carry on.", 2))
    assert await texts(app) == ["Carry on."]


async def test_an_open_stretch_follows_its_conversation_into_a_project_and_through_a_restore(app, tmp_path):
    await teach(app, turn("Hello there."))
    await back_up(app.home, app.purge, tmp_path / "backup")
    await teach(app, later("Let's go off the record."))
    await bring_back(app.home, tmp_path / "backup")
    await teach(app, turn("I take sertraline.", to_iso(now()), cwd=tmp_path))
    assert await texts(app) == ["Hello there."]
    assert (await app.health()).off_record == 1


async def test_a_request_is_not_approved_with_its_job(app):
    await learn(app, turn("I take sertraline."), later("Forget what I just said."))
    (job,) = await app.inbox.to_decide()
    assert job.changes[0].erases == ("I take sertraline.",)
    assert not await app.review.approve(Selection(jobs=(job.id,)), Origin.SCRIPT)
    await approve_requests(app)
    assert not files_with(app.home, "sertralin")
    assert not await app.inbox.jobs()


async def test_the_curator_gets_doubtful_words_only_once_the_request_is_rejected(app):
    await teach(app, turn("Personal: Likes tea."), later("Forget what I just said."))
    assert await texts(app, "memories") == []
    await app.review.reject(Selection(changes=tuple(await app.inbox.requests_to_forget())), Origin.SCRIPT)
    await teach(app)
    assert await texts(app, "memories") == ["Likes tea"]
    assert not await app.inbox.jobs()


async def test_a_proposal_that_is_approved_meanwhile_is_covered_too(app):
    await learn(app, *SECRET)
    await teach(app, later("Forget what I just said."))
    assert (await app.recall.answer("sertraline", Reach(every_project=True), 500)).text == ""
    await approve_requests(app)
    assert not files_with(app.home, "sertralin")


async def test_approving_a_whole_conversation_leaves_the_others(app):
    await teach(app, *SECRET, turn("Personal: Likes tea.", conversation="other"))
    await teach(app, later("Don't remember this conversation."))
    await approve_requests(app)
    assert await texts(app) == ["Personal: Likes tea."]
    assert not files_with(app.home, "sertralin")
    assert not await app.inbox.jobs()


async def test_the_reply_to_a_private_part_is_never_stored_whenever_it_comes(app):
    tagged, reply = turn("<private>I take sertraline.</private>"), later("Sertraline, then.", role="assistant")
    await say(app, tagged)
    await say(app, reply, later("Use `<private>` in a vector<private> type.", 2), later("Done.", 3, role="assistant"))
    await say(app, tagged, reply)
    assert await texts(app) == ["Use `<private>` in a vector<private> type.", "Done."]
    assert not files_with(app.home, "sertralin")


async def test_a_backup_that_is_made_before_the_purge_lacks_the_words(app, tmp_path):
    await say(app, turn("Off the record, I take sertraline."))
    await read_requests(app.database)
    await back_up(app.home, app.purge, tmp_path / "backup")
    with zipfile.ZipFile(tmp_path / "backup") as archive:
        assert b"sertralin" not in archive.read("afterword.db")


async def test_a_rejected_request_is_not_asked_again_after_a_restore(app, tmp_path):
    said = [turn("I take sertraline."), later("Forget what I just said.")]
    await say(app, said[0])
    await back_up(app.home, app.purge, tmp_path / "backup")
    await learn(app, *said)
    await app.review.reject(Selection(changes=tuple(await app.inbox.requests_to_forget())), Origin.SCRIPT)
    await bring_back(app.home, tmp_path / "backup")
    await learn(app, *said)
    assert await app.inbox.requests_to_forget() == []


@pytest.mark.parametrize("is_rejected", [True, False])
async def test_a_request_that_asked_erases_nothing_once_a_restore_has_taken_its_memory_away(app, tmp_path, is_rejected):
    await back_up(app.home, app.purge, tmp_path / "backup")
    await teach(app, *SECRET)
    await learn(app, later("Don't remember that."))
    if is_rejected:
        await app.review.reject(Selection(changes=tuple(await app.inbox.requests_to_forget())), Origin.SCRIPT)
    await bring_back(app.home, tmp_path / "backup")
    await learn(app, *SECRET, later("Don't remember that."))
    assert len(await texts(app)) == 3
    assert len(await app.inbox.requests_to_forget()) == (not is_rejected)
    if not is_rejected:
        await approve_requests(app)
        assert not files_with(app.home, "sertralin")


async def test_a_restore_does_not_move_a_request_on_to_the_message_after_the_next(app, tmp_path):
    said = [turn("Don't remember my next message."), later("I take sertraline."), later("Fix the build.", 2)]
    await learn(app, said[0])
    await back_up(app.home, app.purge, tmp_path / "backup")
    await learn(app, *said)
    await bring_back(app.home, tmp_path / "backup")
    await learn(app, *said)
    assert await texts(app) == ["Fix the build."]


@pytest.mark.parametrize("after", ["a restore", "switching off the archive"])
async def test_the_words_of_a_rejected_request_are_learned(app, tmp_path, after):
    app.settings.set(KEEP_CONVERSATIONS, after == "a restore")
    await learn(app, turn("Personal: Likes tea."), later("Forget what I just said."))
    await back_up(app.home, app.purge, tmp_path / "backup")
    await app.review.reject(Selection(changes=tuple(await app.inbox.requests_to_forget())), Origin.SCRIPT)
    if after == "a restore":
        await bring_back(app.home, tmp_path / "backup")
    await teach(app)
    assert await texts(app, "memories") == ["Likes tea"]
    assert bool(await texts(app)) == (after == "a restore")


async def test_an_approved_request_reaches_backups_with_the_archive_off(app):
    app.settings.set(KEEP_CONVERSATIONS, False)
    await say(app, turn("Fix the build. I take sertraline. Forget that I take sertraline."))
    await app.backups.make(Kind.MANUAL)
    await learn(app)
    await approve_requests(app)
    assert not files_with(app.home, "sertralin")
    assert (await texts(app), await app.inbox.jobs()) == ([], [])


async def test_a_request_covers_the_fact_that_it_names_earlier_in_its_own_message(app):
    await learn(app, turn("Fix the build. I keep three ferrets. Forget that I keep three ferrets."))
    await approve_requests(app)
    assert await texts(app) == ["Fix the build."]


@pytest.mark.parametrize("has_it", [True, False])
async def test_a_sentence_that_was_cut_from_an_undated_message_does_not_come_back(app, tmp_path, has_it):
    said = [turn("Fix the build. The vendor is Zanzibar Ltd.", None), turn("The vendor is Zanzibar Ltd.", None)]
    await learn(app, *said[: 2 * has_it])
    await back_up(app.home, app.purge, tmp_path / "backup")
    await learn(app, *said)
    fingerprint = await app.database.value("SELECT fingerprint FROM messages ORDER BY id")
    await forget(app, excerpts=((fingerprint.hex(), "The vendor is Zanzibar Ltd."),))
    await bring_back(app.home, tmp_path / "backup")
    await learn(app, *said)
    assert await texts(app) == sorted(await texts(app, "passages")) == ["Fix the build.", said[1]["content"]]


async def test_an_undated_stretch_does_not_take_what_came_before_it_after_a_restore(app, tmp_path):
    said = [turn("Fix the build.", None), turn("Let's go off the record.", None)]
    await back_up(app.home, app.purge, tmp_path / "backup")
    await learn(app, *said)
    await bring_back(app.home, tmp_path / "backup")
    await learn(app, *said)
    assert await texts(app) == ["Fix the build."]


async def test_a_stretch_that_the_release_left_open_goes_on(tmp_path):
    home = Home(tmp_path / "old")
    for released in MIGRATIONS.glob("00*.sql"):
        shutil.copy(released, tmp_path)
    async with open_database(home, tmp_path) as old, old.transaction() as tx:
        await tx.insert("conversations", {"source": "plain", "external_id": "talk"})
        row = {"fingerprint": b"1", "conversation_id": 1, "role": "user", "captured_at": 1, "said_at": 1, "text": ""}
        await tx.insert("off_record", {"message_id": await tx.insert("messages", row), "reach": "onward"})
    async with open_app(home) as app:
        app.settings.set(EMBEDDING_MODEL, "off")
        app.curator = MarkedCurator()
        await learn(app, *SECRET)
    assert not files_with(home, "sertralin")
