"""What the tray's menu offers. The window's menu holds the same actions, since some trays show no menu."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu

from afterword.background.snooze import SnoozeLength
from afterword.store.pauses import Pause
from afterword.text.display import counted
from afterword.ui.parts.text import coming_time, literal
from afterword.ui.shell import Shell


class Actions:
    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self.problems = self._action("Problems", "", lambda: shell.show(_page_to_fix(shell)))
        self.review = self._action("&Review", "", lambda: shell.show("inbox"))
        self.search = self._action("Quick &search…", "Ctrl+K", shell.show_quick_search)
        self.pause = self._action("&Pause", "Ctrl+P", self._toggle_pause)
        self.pause_privately = self._action(
            "Pause pri&vately", "Ctrl+Shift+P", lambda: shell.do(shell.pause(private=True))
        )
        self.snoozes = [self._action(length.value, "", partial(self._snooze, length)) for length in SnoozeLength]
        self.end_snooze = self._action("", "", lambda: shell.do(shell.notices.snooze.end()))
        self.account = self._action("", "", lambda: shell.show("accounts", "" if shell.account_host else "connect"))
        self.settings = self._action("Se&ttings", "Ctrl+,", lambda: shell.show("settings"))
        self.quit = self._action("&Quit Afterword", "Ctrl+Q", shell.quit)
        self.pause_privately.setToolTip("What you say until you resume is never captured")
        shell.changed.connect(self._follow)

    def fill(self, menu: QMenu) -> None:
        menu.setToolTipsVisible(True)
        snooze = QMenu("S&nooze notifications", menu)
        snooze.addActions(self.snoozes)
        snooze.menuAction().setToolTip("Learning goes on, and problems are still announced")
        for group in (
            (self.problems, self.review, self.search),
            (self.pause, self.pause_privately, snooze.menuAction(), self.end_snooze),
            (self.account, self.settings),
            (self.quit,),
        ):
            menu.addSeparator()
            menu.addActions(group)

    def _action(self, text: str, key: str, run: Callable[[], object]) -> QAction:
        action = QAction(text, self._shell)
        action.setShortcut(QKeySequence(key))
        action.setShortcutVisibleInContextMenu(False)
        action.setAutoRepeat(False)
        action.triggered.connect(lambda: run())
        return action

    def _snooze(self, length: SnoozeLength) -> None:
        self._shell.do(self._shell.notices.snooze.begin(length))

    def _toggle_pause(self) -> None:
        shell = self._shell
        shell.do(shell.resume() if shell.health and shell.health.pause else shell.pause())

    def _follow(self) -> None:
        if (health := self._shell.health) is None:
            return
        self.problems.setVisible(bool(health.problems))
        self.problems.setText(f"&Fix {counted(len(health.problems), 'problem')}…")
        self.review.setText(f"&Review ({self._shell.to_review:,})" if self._shell.to_review else "&Review")
        host = self._shell.account_host
        self.account.setText(f"&Account: {literal(host)}" if host else "Connect an &account…")
        self.pause.setText("Res&ume" if health.pause else "&Pause")
        self.pause_privately.setVisible(health.pause is not Pause.PRIVATE)
        until = self._shell.snoozed_until
        self.end_snooze.setVisible(until is not None)
        self.end_snooze.setText(f"&End the snooze (until {coming_time(until)})" if until else "")


def _page_to_fix(shell: Shell) -> str:
    pages = {problem.page for problem in shell.problems}
    return pages.pop() if len(pages) == 1 else "activity"
