"""What the tray's menu offers. The window's menu holds the same actions, since some trays show no menu."""

from functools import partial

from PySide6.QtWidgets import QMenu

from afterword.background.snooze import SnoozeLength
from afterword.store.pauses import Pause
from afterword.text.display import counted
from afterword.ui.parts.commands import command
from afterword.ui.parts.text import coming_time, literal
from afterword.ui.shell import Shell


class Actions:
    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self.problems = command(shell, "Problems", [], lambda: shell.show(_page_to_fix(shell)))
        self.review = command(shell, "&Review", [], lambda: shell.show("inbox"))
        self.search = command(shell, "Quick &search…", ["Ctrl+K"], shell.show_quick_search)
        self.pause = command(shell, "&Pause", ["Ctrl+P"], self._toggle_pause)
        self.pause_privately = command(
            shell, "Pause pri&vately", ["Ctrl+Shift+P"], lambda: shell.do(shell.pause(private=True))
        )
        self.snoozes = [command(shell, length.value, [], partial(self._snooze, length)) for length in SnoozeLength]
        self.end_snooze = command(shell, "", [], lambda: shell.do(shell.notices.snooze.end()))
        self.account = command(shell, "", [], lambda: shell.show("accounts", "" if shell.account_host else "connect"))
        self.settings = command(shell, "Se&ttings", ["Ctrl+,"], lambda: shell.show("settings"))
        self.quit = command(shell, "&Quit Afterword", ["Ctrl+Q"], shell.quit)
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
