"""Narrowing conversations by agent, project and date."""

from collections.abc import Callable, Sequence
from datetime import date

from PySide6.QtCore import QDate
from PySide6.QtWidgets import QComboBox, QDateEdit, QWidget

from afterword.conversations.listing import Filter
from afterword.domain.scope import Project
from afterword.domain.time import DAY, local_day, moments_of, now
from afterword.ui.parts.dialogs import Dialog
from afterword.ui.parts.fields import Choice
from afterword.ui.parts.layout import row
from afterword.ui.parts.scopes import named_projects
from afterword.ui.parts.statements import source_title
from afterword.ui.parts.text import day_of_month
from afterword.ui.shell import Shell

Days = tuple[date, date]
Period = Days | int | None  # two days that were chosen, or how many of the last

_DAYS: dict[Period, str] = {0: "Any time", 1: "Today", 7: "Last 7 days", 30: "Last 30 days", 365: "Past year"}
_CHOOSE = (None, "Choose dates…")


class Filters(QWidget):
    def __init__(self, shell: Shell, on_change: Callable[[], None]) -> None:
        super().__init__()
        self._shell, self._on_change = shell, on_change
        self._chosen_days: Days | None = None
        self.agent = Choice[str | None]("Agent", letters=8, activated=self._on_activated)
        self.project = Choice[int | None]("Project", letters=8, activated=self._on_activated)
        self.period = Choice("Date", [*_DAYS.items(), _CHOOSE], letters=8, activated=self._on_activated)
        self.list_choices([], [])
        self.setLayout(row(self.agent, self.project, self.period))

    @property
    def value(self) -> Filter:
        days = self._chosen_days if self.period.value is None else self.period.value
        if isinstance(days, int):
            days = (local_day(now() - (days - 1) * DAY), local_day(now())) if days else None
        return Filter(self.agent.value, self.project.value, *(moments_of(*days) if days else (None, None)))

    def list_choices(self, sources: Sequence[str], projects: Sequence[Project]) -> None:
        self.agent.offer([(None, "All agents"), *((name, source_title(name)) for name in sources)])
        self.project.offer([(None, "All projects"), *((one.id, name) for one, name in named_projects(projects))])

    def reset(self) -> None:
        for box in (self.agent, self.project, self.period):
            box.setCurrentIndex(0)
        self._on_change()

    def _on_activated(self) -> None:
        if self.period.value is None:
            self._shell.do(self._choose_dates())
        else:
            self._on_change()

    async def _choose_dates(self) -> None:
        dialog = Dialog(self, "Conversations between two days", verb="Show")
        days = self._chosen_days or (local_day(now() - 7 * DAY), local_day(now()))
        fields = [QDateEdit(QDate(one.year, one.month, one.day)) for one in days]
        for field in fields:
            field.setCalendarPopup(True)
            field.setDisplayFormat("yyyy-MM-dd")
            field.setDateRange(QDate(1971, 1, 1), QDate(2999, 12, 31))
        dialog.add_fields({"&From": fields[0], "&To": fields[1]}, focus=fields[0])
        if await dialog.ask():
            first, last = sorted(date(f.date().year(), f.date().month(), f.date().day()) for f in fields)
            self._chosen_days = first, last
            chosen = (self._chosen_days, f"{day_of_month(first)} to {day_of_month(last)} {last.year}")
            self.period.offer([*_DAYS.items(), chosen, _CHOOSE])
            self.period.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.period.choose(self._chosen_days or 0)
        self._on_change()
