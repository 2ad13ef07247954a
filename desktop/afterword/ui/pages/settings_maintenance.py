"""Settings' rows for backing up, restoring and checking."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QWidget

from afterword.backups import create, restoring
from afterword.domain.errors import UsageError
from afterword.domain.review import Origin
from afterword.domain.time import local_day, now
from afterword.maintenance.doctor import Severity, examine, repair
from afterword.store import backup_folder
from afterword.store.backup_folder import Copy, Kind
from afterword.store.problems import DAMAGE
from afterword.text.display import counted, file_size
from afterword.ui.page import Page
from afterword.ui.parts.dialogs import NEW_FILE, Dialog, choose_backup, choose_paths, text_box
from afterword.ui.parts.layout import STRETCH, button, column, row
from afterword.ui.parts.notes import ProgressLine, setting_row
from afterword.ui.parts.text import Label, day_and_time, dotted, without_backticks

_KINDS = {
    Kind.AUTOMATIC: "Automatic",
    Kind.SCHEDULED: "Scheduled",
    Kind.MANUAL: "Made by you",
    Kind.BEFORE_RESTORE: "Before a restore",
    Kind.BEFORE_CLEARING: "Before clearing",
    Kind.BEFORE_UPGRADE: "Before an upgrade",
}
_REPORT_SIZE = (640, 320)


class BackupRow(QWidget):
    def __init__(self, page: Page) -> None:
        super().__init__()
        self._page, self._app = page, page.app
        self._last = Label(muted=True)
        buttons = row(
            button("Back up now", lambda: page.do(self._back_up())),
            button("Save a backup…", lambda: page.do(self._save())),
            button("Restore…", lambda: page.do(self._restore())),
            STRETCH,
        )
        self.setLayout(column(setting_row("Last backup", self._last), buttons))

    def refresh(self) -> None:
        self._last.setText(
            next(map(_described, backup_folder.listed(self._app.home, *backup_folder.BACKUPS)), "None yet")
        )

    async def _back_up(self) -> None:
        with self._page.progress.showing("Backing up"):
            await self._app.backups.make(Kind.MANUAL)
        self._page.say("Backed up.")

    async def _save(self) -> None:
        for path in await choose_paths(self, "Save a backup", NEW_FILE, f"afterword-{local_day(now())}.backup"):
            if path.resolve().is_relative_to(self._app.home.root.resolve()):
                raise UsageError(f"{path} is in Afterword’s own folder.", "Choose another place, such as another disk.")
            with self._page.progress.showing("Backing up") as progress:
                made = await create.back_up(self._app.home, self._app.purge, path, progress)
            lacks = f" It lacks {counted(len(made.left_out), 'missing attachment')}." if made.left_out else ""
            self._page.say(f"Saved {path}. It is not encrypted, and forgetting does not reach it.{lacks}")

    async def _restore(self) -> None:
        if any(problem.cause == DAMAGE for problem in self._page.shell.problems):
            self._page.shell.recover()
            return
        app, line = self._app, ProgressLine()
        copies = [copy for copy in backup_folder.listed(app.home) if not copy.is_set_aside]
        text = (
            "It takes the place of your present memories and conversations, which are kept as a backup. What you "
            "have forgotten stays forgotten, and your settings, sources, grants and account stay as they are."
        )
        dialog, choices = Dialog(self, "Restore a backup", text, verb="Restore"), QListWidget()
        choices.setAccessibleName("Backups")
        choices.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        choices.addItems([*map(_described, copies), "From a file…"])
        choices.setCurrentRow(0)
        dialog.add(choices, line, grow=choices)
        dialog.make_cancel_default()

        async def restore() -> None:
            chosen = choices.currentRow()
            path = copies[chosen].path if chosen < len(copies) else await choose_backup(dialog)
            with line.showing("Checking the backup") as progress:
                done = await restoring.restore(app.home, path, Origin.WINDOW, progress=progress)
            app.problems.forget_damage()
            await app.database.notice_outside_changes()
            self._page.shell.background.wake()
            memories = counted(done.contents.memories, "memory", "memories")
            self._page.say(" ".join([f"Restored {memories}.", *done.remarks]))

        await dialog.ask(restore)


class CheckRow(QWidget):
    def __init__(self, page: Page) -> None:
        super().__init__()
        self._page, self._app = page, page.app
        note = Label("The database, sources, agents, model, account and queue", muted=True)
        self.setLayout(
            setting_row("Check that everything works", note, button("Check", lambda: page.do(self._check())))
        )

    async def repair(self) -> None:
        with self._page.progress.showing("Repairing") as progress:
            self._page.say(" ".join(await repair(self._app, progress)) or "There was nothing to repair.")

    async def _check(self) -> None:
        with self._page.progress.showing("Checking") as progress:
            findings = await examine(self._app, progress)
        findings.sort(key=lambda finding: list(Severity).index(finding.verdict), reverse=True)
        problems = sum(finding.verdict is Severity.PROBLEM for finding in findings)
        repairable = any("doctor --repair" in finding.action for finding in findings)
        title = counted(problems, "problem") if problems else "No problems"
        dialog = Dialog(self, title, verb="Repair" if repairable else "Close", cancel="Close" * repairable)
        lines = (f"{f.check.capitalize()} ({f.verdict}): {f.title} {f.action}".strip() for f in findings)
        dialog.body.addWidget(report := text_box(without_backticks("\n\n".join(lines)), "Findings"), 1)
        report.setMinimumHeight(_REPORT_SIZE[1])
        dialog.setMinimumWidth(_REPORT_SIZE[0])
        if await dialog.ask() and repairable:
            await self.repair()


def _described(copy: Copy) -> str:
    return dotted(day_and_time(copy.made_at), _KINDS[copy.kind], file_size(copy.size))
