"""Adding or changing a schedule."""

from PySide6.QtWidgets import QLineEdit, QWidget

from afterword.app import App
from afterword.domain.errors import UsageError
from afterword.domain.review import Origin
from afterword.domain.time import DAY, now
from afterword.schedules.records import Schedule, ScheduleTask
from afterword.schedules.timing import Timing, TimingKind
from afterword.system.clock import clock_at
from afterword.ui.parts.dialogs import Dialog
from afterword.ui.parts.fields import Choice, line_edit
from afterword.ui.parts.layout import row
from afterword.ui.parts.text import Advice, day_and_time

_TASKS = {ScheduleTask.REMINDER: "Remind me", ScheduleTask.TIDY: "Tidy up", ScheduleTask.BACKUP: "Back up"}
_KINDS = {TimingKind.ONCE: "Once, at", TimingKind.INTERVAL: "Every", TimingKind.CRON: "By cron"}


class ScheduleDialog(Dialog):
    def __init__(self, app: App, parent: QWidget, schedule: Schedule | None) -> None:
        super().__init__(parent, "Change this schedule" if schedule else "Add a schedule", verb="Save")
        self._app = app
        self._schedule = schedule
        tomorrow = f"{clock_at(now() + DAY):%Y-%m-%d} 09:00"
        self._typed = {TimingKind.ONCE: tomorrow, TimingKind.INTERVAL: "1 day", TimingKind.CRON: "0 9 * * mon-fri"}
        self.task, self.kind = Choice("Do", _TASKS.items()), Choice("Kind of time", _KINDS.items())
        self.text, self.when, self.reading = QLineEdit(), line_edit("Time"), Advice(muted=True)
        if schedule:
            self._typed[schedule.timing.kind] = schedule.timing.typed
            self.task.choose(schedule.task)
            self.task.setEnabled(False)
            self.kind.choose(schedule.timing.kind)
            self.text.setText(schedule.text)
        timing = row(self.kind, self.when, grow=self.when)
        self.add_fields({"&Do": self.task, "&Text": self.text, "When": timing, "": self.reading})
        self.task.currentIndexChanged.connect(self._follow_task)
        self.kind.currentIndexChanged.connect(self._follow_kind)
        self.when.textChanged.connect(self._follow_time)
        self._follow_task()
        self._follow_kind()
        (self.text if self.task.value is ScheduleTask.REMINDER else self.when).setFocus()

    def _timing(self) -> Timing:
        """A time that is left as it was stays valid, even if it has passed."""
        held = self._schedule.timing if self._schedule else None
        if held and (held.kind, held.typed) == (self.kind.value, self.when.text()):
            return held
        return Timing.parse(self.kind.value, self.when.text())

    def _follow_task(self) -> None:
        self.form.setRowVisible(self.text, self.task.value is ScheduleTask.REMINDER)

    def _follow_kind(self) -> None:
        self.when.setText(self._typed[self.kind.value])
        self._follow_time()

    def _follow_time(self) -> None:
        self._typed[self.kind.value] = self.when.text()
        try:
            timing = self._timing()
        except UsageError as error:
            self.reading.setText(error.action or error.title)
            return
        first = timing.next_after(now(), clock_at(now()))
        is_new = self._schedule is None or timing != self._schedule.timing
        self.reading.setText(f"{timing}." + (f" First run: {day_and_time(first)}." if first and is_new else ""))

    async def save(self) -> None:
        text = self.text.text() if self.task.value is ScheduleTask.REMINDER else ""
        if self._schedule:
            await self._app.schedules.change(self._schedule.ref, Origin.WINDOW, timing=self._timing(), text=text)
        else:
            await self._app.schedules.add(self.task.value, self._timing(), text, Origin.WINDOW)
