"""Choosing what goes to a new project."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QWidget

from afterword.domain.scope import Project
from afterword.memory.project_splitting import NOTES, Split, SplitOptions, default_name
from afterword.text.display import shorten
from afterword.ui.parts.dialogs import Dialog
from afterword.ui.parts.text import Label, day, dotted

_T = TypeVar("_T")
_VISIBLE_ROWS = 8


class SplitDialog(Dialog):
    def __init__(self, parent: QWidget, project: Project, options: SplitOptions) -> None:
        text = "Tick what belongs to the other repository. It becomes a project of its own."
        super().__init__(parent, f"Split {shorten(project.name, 60)}", text, verb="Split")
        self._options, suggested = options, options.suggested
        self.name = QLineEdit(placeholderText=default_name(project, suggested.remotes))
        self.remotes = _ticks((remote, remote in suggested.remotes) for remote in options.remotes)
        earlier = set(suggested.conversations)
        self.conversations = _ticks(
            (dotted(day(talk.started_at), shorten(talk.title, 100)), talk in earlier) for talk in options.conversations
        )
        self.remotes.itemChanged.connect(
            lambda: self.name.setPlaceholderText(default_name(project, self.split.remotes))
        )
        self.form.addRow("&Remotes", self.remotes)
        self.form.addRow("&Conversations", self.conversations)
        self.form.addRow("&Name", self.name)
        self.form.setRowVisible(self.remotes, bool(options.remotes))
        self.body.addWidget(Label(" ".join(NOTES), muted=True))
        self.setMinimumWidth(600)

    @property
    def split(self) -> Split:
        conversations = _ticked(self.conversations, self._options.conversations)
        return Split(conversations, _ticked(self.remotes, self._options.remotes), self.name.text().strip())


def _ticks(rows: Iterable[tuple[str, bool]]) -> QListWidget:
    widget = QListWidget()
    for text, ticked in rows:
        QListWidgetItem(text, widget).setCheckState(Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked)
    shown = min(max(widget.count(), 2), _VISIBLE_ROWS)
    widget.setFixedHeight(shown * max(widget.sizeHintForRow(0), 0) + 4 * widget.frameWidth())
    widget.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    return widget


def _ticked(widget: QListWidget, values: Sequence[_T]) -> tuple[_T, ...]:
    return tuple(value for row, value in enumerate(values) if widget.item(row).checkState() == Qt.CheckState.Checked)
