import asyncio
import sqlite3

import pytest

from afterword.domain.errors import LearningError, NotFoundError
from afterword.domain.memories import Statement
from afterword.domain.proposals import Excerpt, Proposal
from afterword.domain.review import JobState, Origin, Selection
from afterword.domain.scope import ScopeKind
from afterword.domain.time import MINUTE, now, to_iso
from afterword.learning import queue
from afterword.system.child import ChildError
from afterword.system.locks import LockBusyError, hold
from afterword.system.logs import log_file
from afterword.system.options import ATTEMPT_SECONDS
from tests.support.curators import MarkedCurator
from tests.support.talk import learn, say, turn

DOWN = LearningError("The curator is down.", "Start it.")


@pytest.fixture
def curator(app):
    app.curator = MarkedCurator()
    return app.curator


async def states(app):
    return await app.database.column("SELECT state FROM jobs ORDER BY id")


async def test_a_job_with_nothing_to_decide_finishes_by_itself_and_each_step_is_logged(app, curator):
    await learn(app, turn("Fix the build."))
    assert await app.database.column("SELECT state FROM job_events") == ["queued", "learning", "review", "done"]


async def test_the_schema_refuses_a_skipped_step(app):
    await say(app, turn("Hello."))
    await app.queue.batch(0)
    with pytest.raises(sqlite3.IntegrityError, match="transition"):
        async with app.database.transaction() as tx:
            await tx.run("UPDATE jobs SET state = 'done', text_decided = 1")


async def test_a_lively_conversation_waits_for_quiet_but_a_full_batch_does_not(app):
    moment = now()
    await say(app, *(turn(f"Line {number}", to_iso(moment)) for number in range(130)), turn("Old", conversation="old"))
    assert await app.queue.batch(2 * MINUTE) == moment + 2 * MINUTE
    assert [job.message_count for job in await app.inbox.jobs()] == [100, 1]
    source = (await app.inbox.jobs())[0].conversation.source
    await app.queue.batch_conversation(source, "talk")
    assert sorted(job.message_count for job in await app.inbox.jobs()) == [1, 30, 100]


async def test_a_long_message_reaches_the_curator_in_parts_cut_between_sentences(app, curator):
    text = " ".join(
        f"Personal: Fact {number}." if number % 900 == 0 else "Some filler words here." for number in range(5000)
    )
    await learn(app, turn("Before."), turn(text), turn("After."))
    sizes = [sum(len(message.text) for message in batch.messages) for batch in curator.batches]
    assert max(sizes) <= queue.MAX_CHARACTERS
    assert sum(sizes) == len(text) + len("Before.After.")
    assert (await app.inbox.waiting()).changes == 6


async def test_a_failing_job_backs_off_keeps_its_evidence_and_holds_up_no_other(app, curator):
    curator.error, curator.fails_on = DOWN, "cats"
    tally = await learn(
        app, turn("Personal: Has cats.", "2026-05-01T00:00Z"), turn("Personal: Has dogs.", conversation="b")
    )
    assert (tally.learned, tally.failed) == (1, 1)
    (waiting,) = await app.inbox.jobs([JobState.QUEUED])
    assert (waiting.attempts, waiting.error) == (1, "The curator is down. Start it.")
    assert tally.next_due == waiting.retry_at
    assert (await learn(app)).failed == 0

    curator.error = None
    assert await app.queue.retry() == 1
    await learn(app)
    assert (await app.inbox.waiting()).changes == 2
    assert await app.problems.current() == []


async def test_a_job_whose_encoder_ends_early_says_so_and_is_tried_again(app, curator):
    curator.error = ChildError("A helper process ended early.", "Free some memory.")
    await learn(app, turn("Personal: Has cats."))
    (waiting,) = await app.inbox.jobs([JobState.QUEUED])
    assert waiting.error == "A helper process ended early. Free some memory."


async def test_a_job_fails_for_good_after_its_last_retry_and_is_announced_once(app, curator, monkeypatch):
    monkeypatch.setattr(queue, "BACKOFF", (0, 0))
    curator.error = DOWN
    tally = await learn(app, turn("One."), turn("Two.", conversation="b"))
    assert (tally.failed, await states(app)) == (6, ["failed", "failed"])
    assert [problem.action for problem in await app.problems.take_unannounced()] == ["Start it."]
    await app.queue.retry()
    await learn(app)
    assert await app.problems.take_unannounced() == []


async def test_a_lasting_error_is_not_retried_and_the_job_can_be_discarded(app, curator):
    curator.error = LearningError("The key is wrong.", "Change it.", temporary=False)
    await learn(app, turn("Unwanted words."))
    (job,) = await app.inbox.jobs([JobState.FAILED])
    await app.review.reject(Selection(jobs=(job.id,)), Origin.WINDOW)
    assert await states(app) == ["rejected"]
    assert await app.database.column("SELECT text FROM messages") == [""]
    assert await app.problems.current() == []


async def test_a_bug_fails_the_job_without_putting_its_text_in_the_log(app, curator):
    curator.error = KeyError("my " + "diagnosis")
    await learn(app, turn("Hello."))
    assert "unexpected KeyError" in (await app.problems.current())[0].title
    assert "KeyError" in log_file(app.home).read_text()
    assert "my diagnosis" not in log_file(app.home).read_text()


async def test_an_attempt_has_a_time_limit(app, curator):
    app.settings.set(ATTEMPT_SECONDS, 1)
    curator.propose = lambda batch: asyncio.Event().wait()
    await learn(app, turn("Hello."))
    assert "longer than 1 second" in (await app.inbox.jobs())[0].error


async def test_a_killed_attempt_is_due_again_at_once_but_a_living_one_is_left_alone(app, curator):
    await say(app, turn("Personal: Has cats."))
    await app.queue.batch(0)
    async with hold(app.home, "learning"):
        await app.queue.claim((await app.queue.next_due()).job_id)
        with pytest.raises(LockBusyError):
            await app.worker.step()
        assert await states(app) == ["learning"]
    await app.worker.step()
    assert (await states(app), (await app.inbox.jobs())[0].attempts) == (["review"], 0)


async def test_a_pause_stops_learning_until_resume(app, curator):
    await say(app, turn("Personal: Has cats."))
    await app.pauses.pause(Origin.WINDOW)
    assert (await learn(app)).learned == 0
    await app.pauses.resume(Origin.WINDOW)
    assert (await learn(app)).learned == 1


async def test_retrying_an_unknown_job_is_refused(app):
    with pytest.raises(NotFoundError, match="j7"):
        await app.queue.retry([7])


@pytest.mark.parametrize(
    ("text", "quote", "position"),
    [
        ("Has a yacht", "I have a yacht", 0),
        ("Should exercise", "You should exercise", 1),
        ("Has cats", "I have cats", 9),
        ("Has cats", " ", 0),
        (" ", "I have cats", 0),
        ("cats " * 500, "I have cats", 0),
        ("Key is sk-ant-api03-" + "Zx9q" * 20, "I have cats", 0),
    ],
    ids=["invented", "advice", "other job", "blank quote", "empty", "too long", "secret"],
)
async def test_a_curator_is_not_trusted(app, curator, text, quote, position):
    async def propose(batch):
        return [Proposal(Statement(text), ScopeKind.PERSONAL, Excerpt(batch.messages[0].id + position, quote))]

    curator.propose = propose
    await learn(app, turn("I have cats."), turn("You should exercise.", role="assistant"))
    assert await states(app) == ["done"]
    assert "dropped a proposal" in log_file(app.home).read_text()
