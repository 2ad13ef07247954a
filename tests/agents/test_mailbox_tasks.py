import json
import os
from functools import partial

import pytest

from afterword.agents.setup.service import Setup
from afterword.domain.errors import AfterwordError
from afterword.domain.review import Origin
from afterword.domain.time import DAY, HOUR, SECOND
from afterword.schedules.records import ScheduleState, ScheduleTask
from afterword.schedules.timing import Timing
from afterword.store.grants import Grant
from tests.support.clock import Clock

HOURLY = {"prompt": "Check the build", "schedule_type": "interval", "schedule_value": "3600000"}


class Box:
    def __init__(self, agents, folder):
        self.folder = folder
        self.step = agents.mailboxes.step

    async def send(self, kind, **fields):
        (self.folder / "tasks" / "t.json").write_text(json.dumps({"id": "t", "type": kind, "isMain": True, **fields}))
        await self.step()
        return json.loads((self.folder / "responses" / "t.json").read_text())

    async def listed(self):
        await self.step()
        return json.loads((self.folder / "current_tasks.json").read_text())


@pytest.fixture
def box_of(app, agents, tmp_path):
    async def make(name, **choices):
        await Setup(app).add(Grant(name, mailbox=tmp_path / name, **choices), Origin.SCRIPT)
        await agents.mailboxes.step()
        return Box(agents, tmp_path / name)

    return make


@pytest.fixture
async def box(box_of):
    return await box_of("claw")


async def approve(app):
    (waiting,) = [one for one in await app.schedules.all() if one.state is ScheduleState.WAITING]
    return await app.schedules.approve(waiting, Origin.SCRIPT)


async def test_a_task_waits_for_approval_then_reminds_the_person_and_the_mailbox(app, box, monkeypatch):
    clock, told = Clock(monkeypatch), []

    async def notify(*notice):
        told.append(notice)

    app.scheduler.notify = notify
    for _ in range(2):
        assert (await box.send("schedule_task", **HOURLY))["result"] == {"taskId": "s1", "status": "pending_approval"}
    clock.moment += DAY
    await app.scheduler.step()
    assert (told, (await app.health()).waiting_schedules) == ([], 1)

    await approve(app)
    clock.moment += 5 * HOUR
    await app.scheduler.step()
    (entry,) = await box.listed()
    assert (entry["groupFolder"], entry["status"]) == ("claw", "active")
    assert told == [("Reminder from claw", "Check the build")]
    (reminder,) = (box.folder / "reminders").iterdir()
    assert json.loads(reminder.read_text())["prompt"] == "Check the build"
    reminder.unlink()
    await box.step()
    assert not reminder.exists()


async def test_a_change_waits_while_the_approved_schedule_stays(app, box):
    await box.send("schedule_task", **HOURLY)
    await approve(app)
    assert (await box.send("update_task", taskId="s1", prompt="Other"))["result"]["status"] == "pending_approval"
    (entry,) = await box.listed()
    assert (entry["prompt"], entry["status"], entry["pending_change"]["prompt"]) == (
        "Check the build",
        "active",
        "Other",
    )
    await app.schedules.reject("s2", Origin.SCRIPT)
    await box.send("update_task", taskId="s1", schedule_type="cron", schedule_value="0 9 * * *")
    await approve(app)
    (entry,) = await box.listed()
    assert (entry["id"], entry["prompt"], entry["schedule_value"]) == ("s1", "Check the build", "0 9 * * *")


async def test_only_what_the_person_saw_is_approved(app, box):
    await box.send("schedule_task", **HOURLY)
    seen = await app.schedules.get("s1")
    await box.send("update_task", taskId="s1", prompt="Other")
    with pytest.raises(AfterwordError, match="just changed"):
        await app.schedules.approve(seen, Origin.WINDOW)


async def test_resuming_undoes_neither_waiting_nor_the_persons_pause(app, box):
    send = partial(box.send, taskId="s1")
    await box.send("schedule_task", **HOURLY)
    assert not any([(await send(kind))["ok"] for kind in ("pause_task", "resume_task")])
    assert not (await send("update_task", status="active"))["ok"]
    await approve(app)
    assert [(await send(kind))["result"]["status"] for kind in ("pause_task", "resume_task")] == ["paused", "active"]
    await app.schedules.pause("s1", Origin.SCRIPT)
    await send("pause_task")
    assert not (await send("resume_task"))["ok"]
    assert (await send("cancel_task"))["ok"]
    assert await box.listed() == []


async def test_an_agent_sees_and_changes_only_its_own(app, agents, box, box_of):
    await box.send("schedule_task", **HOURLY)
    await approve(app)
    await app.schedules.add(ScheduleTask.BACKUP, Timing.every(DAY), "", Origin.SCRIPT)
    before, other = await app.schedules.all(), await box_of("other", propose=False)
    for kind in ("pause_task", "cancel_task", "update_task", "schedule_task"):
        for ref in ("s1", "s2"):
            assert not (await other.send(kind, taskId=ref, groupFolder="claw", **HOURLY))["ok"]
    assert await other.listed() == []
    assert await app.schedules.all() == before
    await Setup(app).remove("claw", Origin.SCRIPT)
    assert [one.task for one in await app.schedules.all()] == [ScheduleTask.BACKUP]


async def test_a_bad_task_is_refused_with_its_reason(app, box):
    for name, values in {
        "prompt": [None, "", 7, "x" * 3000],
        "schedule_type": [None, "shell", ["cron"], "cron", "once"],
        "schedule_value": [None, "1", -1, 1e99, True, "9" * 5000, {}],
        "context_mode": ["root", []],
        "target_group": ["main"],
    }.items():
        for value in values:
            response = await box.send("schedule_task", **HOURLY | {name: value})
            assert not response["ok"], (name, value)
            assert "unexpected" not in response["error"]
    assert await app.schedules.all() == []


@pytest.mark.parametrize("folder", ["tasks", "requests"])
async def test_what_was_written_in_a_private_pause_is_refused_after_it(app, box, monkeypatch, folder):
    upsert = {"type": "memory_upsert", "payload": {"items": ["Keeps bees"]}}
    request = box.folder / folder / "r.json"
    clock = Clock(monkeypatch)
    await app.pauses.pause(Origin.SCRIPT, private=True)
    request.write_text(
        json.dumps({"id": "r"} | (upsert if folder == "requests" else HOURLY | {"type": "schedule_task"}))
    )
    os.utime(request, (clock.moment / SECOND + 60,) * 2)
    clock.moment += HOUR
    await app.pauses.resume(Origin.SCRIPT)
    await box.step()
    assert "has paused Afterword" in (box.folder / "responses" / "r.json").read_text()


async def test_a_task_with_a_private_part_is_refused(app, box):
    answer = await box.send("schedule_task", **HOURLY | {"prompt": "Ring <private>the clinic</private>"})
    assert (answer["ok"], await app.schedules.all()) == (False, [])
