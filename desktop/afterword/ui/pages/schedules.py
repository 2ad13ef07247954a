"""Reminders, tidy-ups and backups at set times, and those that agents have asked for."""

from collections.abc import Sequence

from afterword.domain.review import Origin
from afterword.schedules.records import UNSEEN, Schedule, ScheduleState
from afterword.store.problems import Problem
from afterword.text.display import counted
from afterword.ui.list_page import ListPage
from afterword.ui.pages.schedules_dialog import ScheduleDialog
from afterword.ui.parts.commands import Offer
from afterword.ui.parts.dialogs import confirm
from afterword.ui.parts.entries import ListEntry
from afterword.ui.parts.lists import EntryList
from afterword.ui.parts.notes import EmptyState
from afterword.ui.parts.text import day_and_time, dotted

_SWITCHED = (ScheduleState.ACTIVE, ScheduleState.PAUSED)


class SchedulesPage(ListPage):
    summary = "Reminders, tidy-ups and backups at set times."

    def build(self) -> None:
        empty = EmptyState(
            "schedules",
            "Nothing is scheduled",
            "Add a reminder, or a regular backup. Afterword also tidies up by itself after it has learned something.",
        )
        self.add_list(EntryList("Schedules"), empty)
        mark_seen = self.app.schedules.mark_seen
        self._seen = self.add_action("Mark as seen", ["S"], lambda one: mark_seen(one.ref), lambda one: one.unseen)
        self._approve = self.add_action("Approve", ["A"], self._approve_one, _waits)
        self._reject = self.add_action("Reject", ["R"], self._reject_one, _waits)
        self.add_action("Change…", ["E", "Return", "Enter"], self._write)
        self._pause = self.add_action("Pause", ["P"], self._switch, lambda one: one.state in _SWITCHED)
        self.add_action("Cancel schedule…", ["Del"], self._cancel_one, lambda one: not _waits(one))
        self.corner_command("Tidy up now", ["Ctrl+T"], self._tidy)
        self.corner_command("Add a schedule…", ["Ctrl+N"], self._write)

    async def refresh(self) -> None:
        schedules = {schedule.id: schedule for schedule in await self.app.schedules.all()}
        seen = [(entry.value.timing, entry.value.text) for entry in self.list.chosen]
        self.panel.show_entries(_entry(one, schedules.get(one.changes or 0)) for one in schedules.values())
        if (chosen := self.chosen) and _waits(chosen) and (chosen.timing, chosen.text) not in seen:
            self.list.clearSelection()
            self.say("What you had selected has just changed. Read it, then select it again.")

    def offers(self, problem: Problem) -> Sequence[Offer]:
        is_unseen = problem.cause == UNSEEN.cause
        return [("Mark all as seen", self.doing(self.app.schedules.mark_seen))] if is_unseen else ()

    def follow_choice(self) -> None:
        super().follow_choice()
        for action in (self._approve, self._reject):
            action.setVisible(any(_waits(entry.value) for entry in self.list.entries))
        self._seen.setVisible(any(entry.value.unseen for entry in self.list.entries))
        self._pause.setText("Resume" if self.chosen and self.chosen.state is ScheduleState.PAUSED else "Pause")

    async def _write(self, schedule: Schedule | None = None) -> None:
        dialog = ScheduleDialog(self.app, self, schedule)
        await dialog.ask(dialog.save)

    async def _approve_one(self, schedule: Schedule) -> None:
        await self.app.schedules.approve(schedule, Origin.WINDOW)
        self.say("Approved.")

    async def _reject_one(self, schedule: Schedule) -> None:
        await self.app.schedules.reject(schedule.ref, Origin.WINDOW)
        self.say("Rejected.")

    async def _switch(self, schedule: Schedule) -> None:
        switch = self.app.schedules.resume if schedule.state is ScheduleState.PAUSED else self.app.schedules.pause
        await switch(schedule.ref, Origin.WINDOW)

    async def _cancel_one(self, schedule: Schedule) -> None:
        if await confirm(self, "Remove this schedule?", f"{schedule.title}\n{schedule.timing}", "Remove"):
            await self.app.schedules.cancel(schedule.ref, Origin.WINDOW)

    async def _tidy(self) -> None:
        self.say("Tidying up…")
        try:
            tidied = await self.app.tidying.run()
        finally:
            self.say("")
        found = counted(len(tidied.changes), "change") if tidied.changes else "nothing new"
        without = f" It went on without the model. {tidied.model_error.title}" if tidied.model_error else ""
        self.say(f"Tidy-up proposed {found}.{without}")


def _waits(schedule: Schedule) -> bool:
    return schedule.state is ScheduleState.WAITING


def _entry(schedule: Schedule, before: Schedule | None) -> ListEntry:
    waits = _waits(schedule)
    asks = f"{schedule.agent} asks for this " + ("change" if before else "reminder")
    origin = f"From {schedule.agent}" if schedule.agent and not waits else ""
    last = f"Last run: {day_and_time(schedule.ran_at)}" if schedule.ran_at else ""
    earlier = f"In place of “{before.title}” · {before.timing}" if before else ""
    coming = schedule.next_run
    unseen = f"Due: {day_and_time(schedule.unseen)}" if schedule.unseen else ""
    return ListEntry(
        schedule.ref,
        schedule.title,
        dotted(earlier if waits else str(schedule.timing), origin, last),
        warning=asks if waits else unseen,
        note=str(schedule.timing) if waits else "",
        corner="Not seen" if unseen else f"Next: {day_and_time(coming)}" if coming else schedule.state.capitalize(),
        lines=60 if waits or unseen else 3,  # nobody should approve or dismiss words that they cannot see
        value=schedule,
    )
