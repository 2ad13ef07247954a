"""Choosing what goes to a new project."""

from PySide6.QtWidgets import QLineEdit, QWidget

from afterword.domain.scope import Project
from afterword.memory.project_splitting import NOTES, Split, SplitOptions, default_name
from afterword.text.display import shorten
from afterword.ui.parts.dialogs import Dialog
from afterword.ui.parts.lists import TickList
from afterword.ui.parts.text import Label, day, dotted

_VISIBLE_ROWS = 8


class SplitDialog(Dialog):
    def __init__(self, parent: QWidget, project: Project, options: SplitOptions) -> None:
        text = "Tick what belongs to the other repository. It becomes a project of its own."
        super().__init__(parent, f"Split {shorten(project.name, 60)}", text, verb="Split")
        self._options, suggested = options, options.suggested
        self.name = QLineEdit(placeholderText=default_name(project, suggested.remotes))
        self.remotes = TickList([(remote, remote in suggested.remotes) for remote in options.remotes], _VISIBLE_ROWS)
        earlier = set(suggested.conversations)
        rows = [(dotted(day(c.started_at), shorten(c.title, 100)), c in earlier) for c in options.conversations]
        self.conversations = TickList(rows, _VISIBLE_ROWS)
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
        conversations = self.conversations.ticked(self._options.conversations)
        return Split(conversations, self.remotes.ticked(self._options.remotes), self.name.text().strip())
