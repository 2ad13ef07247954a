"""Reminders, tidy-ups and backups at set times, and those that agents have asked for."""

from collections.abc import Callable, Sequence

from afterword.domain.review import Origin
from afterword.schedules.records import UNSEEN, Schedule, ScheduleState
from afterword.store.problems import Problem
from afterword.text.display import counted
from afterword.ui.page import Page, button_for
from afterword.ui.pages.schedules_dialog import ScheduleDialog
from afterword.ui.parts.dialogs import confirm
from afterword.ui.parts.entries import ListEntry
from afterword.ui.parts.layout import STRETCH, holding, row
from afterword.ui.parts.lists import EntryList, ListPanel
from afterword.ui.parts.notes import EmptyState, Offer
from afterword.ui.parts.tasks import Work
from afterword.ui.parts.text import day_and_time, dotted


class SchedulesPage(Page):
    summary = "Reminders, tidy-ups and backups at set times."

    def build(self) -> None:
        self.list = EntryList("Schedules")
        empty = EmptyState(
            "schedules",
            "Nothing is scheduled",
            "Add a reminder, or a regular backup. Afterword also tidies up by itself after it has learned something.",
        )
        self._panel = ListPanel(self.list, empty)
        self._approve = self.command("Approve", ["A"], self._on_chosen(self._approve_one), on=self.list)
        self._reject = self.command("Reject", ["R"], self._on_chosen(self._reject_one), on=self.list)
        self._change = self.command("Change…", ["E", "Return", "Enter"], self._on_chosen(self._write), on=self.list)
        self._pause = self.command("Pause", ["P"], self._on_chosen(self._switch), on=self.list)
        self._cancel = self.command("Cancel schedule…", ["Del"], self._on_chosen(self._cancel_one), on=self.list)
        self._seen = self.command("Mark as seen", ["S"], self._on_chosen(self._mark_seen), on=self.list)
        actions = (self._seen, self._approve, self._reject, self._change, self._pause, self._cancel)
        self._buttons = {action: button_for(action) for action in actions}
        self._bar = holding(row(*self._buttons.values(), STRETCH))
        self.corner.addWidget(button_for(self.command("Tidy up now", ["Ctrl+T"], lambda: self.do(self._tidy()))))
        self.corner.addWidget(button_for(self.command("Add a schedule…", ["Ctrl+N"], lambda: self.do(self._write()))))
        self.body.addWidget(self._panel, 1)
        self.body.addWidget(self._bar)
        self.first_focus = self.list
        self.list.offer(*actions)
        self.list.doubleClicked.connect(lambda: self._change.trigger())
        self.list.chosen_changed.connect(self._enable)
        self._enable()

    async def refresh(self) -> None:
        schedules = {schedule.id: schedule for schedule in await self.app.schedules.all()}
        seen = self._chosen()
        self._panel.show_entries(_entry(one, schedules.get(one.changes or 0)) for one in schedules.values())
        chosen = self._chosen()
        if (
            seen
            and chosen
            and chosen.state is ScheduleState.WAITING
            and (seen.timing, seen.text) != (chosen.timing, chosen.text)
        ):
            self.list.clearSelection()
            self.say("What you had selected has just changed. Read it, then select it again.")
        self._enable()

    def offers(self, problem: Problem) -> Sequence[Offer]:
        is_unseen = problem.cause == UNSEEN.cause
        return [("Mark all as seen", lambda: self.do(self.app.schedules.mark_seen()))] if is_unseen else ()

    def _chosen(self) -> Schedule | None:
        return self.list.chosen[0].value if self.list.chosen else None

    def _on_chosen(self, work: Callable[[Schedule], Work]) -> Callable[[], object]:
        return lambda: (schedule := self._chosen()) and self.do(work(schedule))

    def _enable(self) -> None:
        state = schedule.state if (schedule := self._chosen()) else None
        any_waits = any(entry.value.state is ScheduleState.WAITING for entry in self.list.entries)
        for action in (self._approve, self._reject):
            action.setEnabled(state is ScheduleState.WAITING)
            self._buttons[action].setVisible(any_waits)
        self._seen.setEnabled(bool(schedule and schedule.unseen))
        self._buttons[self._seen].setVisible(any(entry.value.unseen for entry in self.list.entries))
        self._change.setEnabled(state is not None)
        self._pause.setEnabled(state in (ScheduleState.ACTIVE, ScheduleState.PAUSED))
        self._pause.setText("Resume" if state is ScheduleState.PAUSED else "Pause")
        self._cancel.setEnabled(state not in (None, ScheduleState.WAITING))
        self._bar.setVisible(bool(self.list.entries))

    async def _write(self, schedule: Schedule | None = None) -> None:
        await ScheduleDialog(self.app, self, schedule).run()

    async def _mark_seen(self, schedule: Schedule) -> None:
        await self.app.schedules.mark_seen(schedule.ref)

    async def _approve_one(self, schedule: Schedule) -> None:
        await self.app.schedules.approve(schedule, Origin.WINDOW)
        self.say("Approved.")

    async def _reject_one(self, schedule: Schedule) -> None:
        await self.app.schedules.reject(schedule.ref, Origin.WINDOW)
        self.say("Rejected.")

    async def _switch(self, schedule: Schedule) -> None:
        schedules = self.app.schedules
        await (schedules.resume if schedule.state is ScheduleState.PAUSED else schedules.pause)(
            schedule.ref, Origin.WINDOW
        )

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


def _entry(schedule: Schedule, before: Schedule | None) -> ListEntry:
    waits = schedule.state is ScheduleState.WAITING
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
