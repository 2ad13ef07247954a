"""Text that is written, and not captured, is checked against what capture would mask."""

import json

import pytest

from afterword.capture.redaction import MASK
from afterword.domain.errors import UsageError
from afterword.domain.memories import Statement
from afterword.domain.review import Origin
from afterword.domain.scope import PERSONAL, PRIVATE
from afterword.domain.time import HOUR
from afterword.learning.agent_proposals import Proposer
from afterword.schedules.agent_schedules import AgentSchedules
from afterword.schedules.records import ScheduleTask
from afterword.schedules.timing import Timing
from afterword.system.options import SECRET_PATTERNS
from tests.support.talk import teach, turn

HERE = Origin.SCRIPT


@pytest.fixture(params=["q7Vt9xLm2Pz4", "ACME-1234"])
async def text(app, request):
    app.settings.set(SECRET_PATTERNS, "ACME-[0-9]{4}")
    await teach(app, turn("The db password is q7Vt9xLm2Pz4"))
    return f"Staging opens with {request.param}"


async def test_a_memory_or_a_proposal_with_a_known_secret_is_refused(app, text):
    memory_id = await app.manual_edits.remember("I play the oboe", PERSONAL, HERE)
    await app.agent_proposals.remember(Proposer("claw", "one", None), Statement("I keep bees"), PERSONAL)
    (change_id,) = await app.inbox.all_changes()

    with pytest.raises(UsageError, match="holds a secret"):
        await app.manual_edits.remember(text, PERSONAL, HERE)
    with pytest.raises(UsageError, match="holds a secret"):
        await app.manual_edits.edit(memory_id, HERE, text=text)
    with pytest.raises(UsageError, match="holds a secret"):
        await app.review.amend(change_id, text=text)

    assert [memory.text for memory in await app.memories.page(history=True)] == ["I play the oboe"]


async def test_a_known_secret_is_masked_in_a_reminder(app, text):
    hourly, agents = Timing.every(HOUR), AgentSchedules(app.database, app.known_secrets, "claw")
    await app.schedules.add(ScheduleTask.REMINDER, hourly, text, HERE)
    await app.schedules.change(
        (await app.schedules.add(ScheduleTask.REMINDER, hourly, "Stretch", HERE)).ref, HERE, text=text
    )
    await agents.propose_change((await agents.propose(hourly, "Stretch", None)).ref, hourly, text, None)
    await agents.propose(Timing.every(2 * HOUR), text, None)

    assert [schedule.text for schedule in await app.schedules.all()] == [f"Staging opens with {MASK}"] * 4


async def test_a_memory_that_holds_a_later_secret_can_be_made_private(app):
    memory_id = await app.manual_edits.remember("My badge is ACME-1234", PERSONAL, HERE)
    app.settings.set(SECRET_PATTERNS, "ACME-[0-9]{4}")

    await app.manual_edits.edit(memory_id, HERE, text="My badge is ACME-1234", scope=PRIVATE)

    assert (await app.memories.get(memory_id)).scope == PRIVATE


async def test_an_imported_memory_with_a_known_secret_is_left_out(app, text, tmp_path):
    path = tmp_path / "memories.jsonl"
    path.write_text(json.dumps({"afterword": "memory", "text": text, "scope": {"kind": "personal"}}), encoding="utf-8")

    report = await app.capture.import_paths([path])

    assert "secret" in report.skipped[0].cause
    assert not await app.memories.page()
