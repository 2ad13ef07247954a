"""A page about one list, with actions on what is chosen in it."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtGui import QAction, QKeySequence

from afterword.privacy.erasing.targets import Target
from afterword.ui.page import Page
from afterword.ui.parts.attachments import show_thumbnails
from afterword.ui.parts.commands import button_for
from afterword.ui.parts.forgetting import ask_and_forget
from afterword.ui.parts.layout import STRETCH, add, holding, row
from afterword.ui.parts.lists import EntryList, ListPanel
from afterword.ui.parts.notes import EmptyState

Act = Callable[[Any], object]  # given a row's value


class ListPage(Page):
    """Its `build` calls `use_list` and lays out the rest, or `add_list` if the list and its buttons are all."""

    def use_list(self, entries: EntryList) -> None:
        self.first_focus = self.list = entries
        self._conditions: dict[QAction, Act] = {}
        self._choose_next: Sequence[str] | None = None  # keys to try once the rows are there, before the first row
        show_thumbnails(self.app, entries, self.shell.tasks, self.show_error)
        entries.wants_more.connect(self.reload)
        entries.chosen_changed.connect(self.follow_choice)
        entries.doubleClicked.connect(self._press_enter)

    def add_list(self, entries: EntryList, empty: EmptyState) -> None:
        self.use_list(entries)
        self.panel = ListPanel(entries, empty)
        self._left_buttons, self._right_buttons = row(), row()
        bar = holding(row(self._left_buttons, STRETCH, self._right_buttons), visible=False)
        add(self.body, self.panel, bar, grow=self.panel)
        entries.chosen_changed.connect(lambda: bar.setVisible(bool(self._conditions and entries.entries)))

    @property
    def chosen(self) -> Any:
        """The value of the first chosen row, or None."""
        return next((entry.value for entry in self.list.chosen), None)

    def action(self, text: str, keys: Sequence[str], act: Act, when: Act = bool) -> QAction:
        """On the first chosen row, by these keys or the context menu. It is on `when` that holds for a chosen one."""
        action = self.command(text, keys, lambda: act(self.chosen), on=self.list)
        action.setEnabled(False)
        self._conditions[action] = when
        self.list.offer(action)
        return action

    def add_action(self, text: str, keys: Sequence[str], act: Act, when: Act = bool, *, apart: bool = False) -> QAction:
        """With a button under the list. One that stands `apart` is at the far right."""
        action = self.action(text, keys, act, when)
        (self._right_buttons if apart else self._left_buttons).addWidget(button_for(action))
        return action

    def ask_again(self) -> None:
        """After the search or a filter has changed."""
        self.list.start_over()
        self._choose_next = ()
        self.reload()

    async def forget(self, target: Target, what: str) -> None:
        if outcome := await ask_and_forget(self.app, self, self.progress, target, what):
            self.say(outcome)

    def follow_choice(self) -> None:
        """A subclass may go on to hide or rename actions."""
        for action, when in self._conditions.items():
            action.setEnabled(any(when(entry.value) for entry in self.list.chosen))

    def _press_enter(self) -> None:
        for action in self.list.actions():
            if QKeySequence("Return") in action.shortcuts():
                action.trigger()
