"""Narrowing conversations by agent, project and date."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from PySide6.QtCore import QDate, Signal
from PySide6.QtWidgets import QComboBox, QDateEdit, QWidget

from afterword.conversations.listing import Filter
from afterword.domain.scope import Project
from afterword.domain.time import DAY, local_day, moments_of, now
from afterword.ui.parts.dialogs import Dialog
from afterword.ui.parts.layout import row
from afterword.ui.parts.scopes import named_scopes
from afterword.ui.parts.statements import source_title
from afterword.ui.parts.text import day_of_month
from afterword.ui.shell import Shell

_DAYS = {"Any time": None, "Today": 1, "Last 7 days": 7, "Last 30 days": 30, "Past year": 365}
_CHOOSE = "Choose dates…"


class Filters(QWidget):
    changed = Signal()

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell = shell
        self._chosen_days: tuple[date, date] | None = None
        self.agent, self.project, self.period = boxes = [_box(name) for name in ("Agent", "Project", "Date")]
        self.list_choices([], [])
        self.period.addItems([*_DAYS, _CHOOSE])
        self.setLayout(row(*boxes))
        for box in boxes:
            box.activated.connect(self._on_activated)

    @property
    def value(self) -> Filter:
        days = self._chosen_days
        if count := _DAYS.get(self.period.currentText()):
            days = local_day(now() - (count - 1) * DAY), local_day(now())
        since, until = moments_of(*days) if days and self.period.currentIndex() else (None, None)
        return Filter(self.agent.currentData(), self.project.currentData(), since, until)

    def list_choices(self, sources: Sequence[str], projects: Sequence[Project]) -> None:
        _fill(self.agent, [("All agents", None), *((source_title(name), name) for name in sources)])
        named = [(name.removeprefix("Project "), scope.project_id) for name, scope in named_scopes(projects)[2:]]
        _fill(self.project, [("All projects", None), *named])

    def reset(self) -> None:
        for box in (self.agent, self.project, self.period):
            box.setCurrentIndex(0)
        self.changed.emit()

    def _on_activated(self) -> None:
        if self.period.currentText() == _CHOOSE:
            self._shell.do(self._choose_dates())
        else:
            self.changed.emit()

    async def _choose_dates(self) -> None:
        dialog = Dialog(self, "Conversations between two days", verb="Show")
        days = self._chosen_days or (local_day(now() - 7 * DAY), local_day(now()))
        fields = [QDateEdit(QDate(one.year, one.month, one.day)) for one in days]
        for label, field in zip(("&From", "&To"), fields, strict=True):
            field.setCalendarPopup(True)
            field.setDisplayFormat("yyyy-MM-dd")
            field.setDateRange(QDate(1971, 1, 1), QDate(2999, 12, 31))
            dialog.form.addRow(label, field)
        fields[0].setFocus()
        if await dialog.ask():
            first, last = sorted(date(f.date().year(), f.date().month(), f.date().day()) for f in fields)
            if not self._chosen_days:
                self.period.insertItem(len(_DAYS), "")
            self._chosen_days = first, last
            self.period.setItemText(len(_DAYS), f"{day_of_month(first)} to {day_of_month(last)} {last.year}")
            self.period.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.period.setCurrentIndex(len(_DAYS) if self._chosen_days else 0)
        self.changed.emit()


def _box(name: str) -> QComboBox:
    box = QComboBox()
    box.setAccessibleName(name)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setMinimumContentsLength(8)
    return box


def _fill(box: QComboBox, choices: Sequence[tuple[str, Any]]) -> None:
    if choices != [(box.itemText(n), box.itemData(n)) for n in range(box.count())] and not box.view().isVisible():
        chosen = box.currentData()
        box.clear()
        for name, value in choices:
            box.addItem(name, value)
        box.setCurrentIndex(max(0, box.findData(chosen)))
        box.view().setMinimumWidth(box.view().sizeHintForColumn(0) + 24)
