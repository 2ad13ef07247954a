"""A page that is one list, above buttons for what is chosen in it."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtGui import QAction

from afterword.ui.page import Page
from afterword.ui.parts.commands import button_for
from afterword.ui.parts.layout import STRETCH, add, holding, row
from afterword.ui.parts.lists import EntryList, ListPanel
from afterword.ui.parts.notes import EmptyState
from afterword.ui.parts.tasks import Work


class ListPage(Page):
    """Its `build` calls `add_list`, and then `add_action` for each button."""

    def add_list(self, entries: EntryList, empty: EmptyState) -> None:
        self.first_focus = self.list = entries
        self.panel = ListPanel(entries, empty)
        self._left, self._right = row(), row()
        self._actions: list[QAction] = []
        self._bar = holding(row(self._left, STRETCH, self._right))
        add(self.body, self.panel, self._bar, grow=self.panel)
        self._bar.hide()
        entries.wants_more.connect(self.reload)
        entries.chosen_changed.connect(self._follow_choice)

    def add_action(
        self, text: str, keys: Sequence[str], work: Callable[[Any], Work], *, apart: bool = False
    ) -> QAction:
        """`work` gets the value of the first chosen row. The action that Enter runs also takes a double click.

        A button that stands `apart` is at the far right.
        """
        action = self.command(text, keys, lambda: self.do(work(self.list.chosen[0].value)), on=self.list)
        action.setEnabled(False)
        self._actions.append(action)
        self.list.offer(action)
        (self._right if apart else self._left).addWidget(button_for(action))
        if "Return" in keys:
            self.list.doubleClicked.connect(lambda: action.trigger())
        return action

    def fit_actions(self, chosen: list[Any]) -> None:
        """Each is on while a row is chosen. Switch off, hide or rename those that do not suit these values."""

    def _follow_choice(self) -> None:
        for action in self._actions:
            action.setEnabled(bool(self.list.chosen))
        self.fit_actions([entry.value for entry in self.list.chosen])
        self._bar.setVisible(bool(self._actions and self.list.entries))
