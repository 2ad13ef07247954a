"""Settings' rows for backing up, restoring and checking."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QListWidget

from afterword.backups import create, restoring
from afterword.domain.review import Origin
from afterword.domain.time import local_day, now
from afterword.maintenance.doctor import Severity, examine, repair
from afterword.store import backup_folder
from afterword.store.backup_folder import Copy, Kind
from afterword.store.problems import DAMAGE
from afterword.system.paths import Home
from afterword.text.display import counted, file_size
from afterword.ui.page import Page
from afterword.ui.parts.commands import button
from afterword.ui.parts.dialogs import Dialog, choose_backup, choose_output, tell, text_box
from afterword.ui.parts.layout import STRETCH, row
from afterword.ui.parts.notes import setting_row
from afterword.ui.parts.text import day_and_time, dotted, without_backticks

_KINDS = {
    Kind.AUTOMATIC: "Automatic",
    Kind.SCHEDULED: "Scheduled",
    Kind.MANUAL: "Made by you",
    Kind.BEFORE_RESTORE: "Before a restore",
    Kind.BEFORE_CLEARING: "Before clearing",
    Kind.BEFORE_UPGRADE: "Before an upgrade",
}
_REPORT_WIDTH, _REPORT_HEIGHT = 640, 320


def last_backup(home: Home) -> str:
    return next(map(_described, backup_folder.listed(home, *backup_folder.BACKUPS)), "None yet")


def backup_buttons(page: Page) -> QLayout:
    offers = (("Back up now", _back_up), ("Save a backup…", _save), ("Restore…", _restore))
    return row(*(button(text, page.doing(act, page)) for text, act in offers), STRETCH)


async def _back_up(page: Page) -> None:
    with page.progress.showing("Backing up"):
        await page.app.backups.make(Kind.MANUAL)
    page.say("Backed up.")


async def _save(page: Page) -> None:
    if path := await choose_output(page, "Save a backup", f"afterword-{local_day(now())}.backup", page.app.home):
        with page.progress.showing("Backing up") as progress:
            made = await create.back_up(page.app.home, page.app.purge, path, progress)
        lacks = f" It lacks {counted(len(made.left_out), 'missing attachment')}." if made.left_out else ""
        page.say(f"Saved {path}. It is not encrypted, and forgetting does not reach it.{lacks}")


async def _restore(page: Page) -> None:
    if any(problem.cause == DAMAGE for problem in page.shell.problems):
        page.shell.recover()
        return
    app, choices = page.app, QListWidget()
    copies = [copy for copy in backup_folder.listed(app.home) if not copy.is_set_aside]
    text = (
        "It takes the place of your present memories and conversations, which are kept as a backup. What you "
        "have forgotten stays forgotten, and your settings, sources, grants and account stay as they are."
    )
    choices.setAccessibleName("Backups")
    choices.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    choices.addItems([*map(_described, copies), "From a file…"])
    choices.setCurrentRow(0)
    dialog = Dialog(page, "Restore a backup", text, choices, verb="Restore", wary=True)

    async def restore() -> None:
        chosen = choices.currentRow()
        path = copies[chosen].path if chosen < len(copies) else await choose_backup(dialog)
        with dialog.progress.showing("Checking the backup") as progress:
            done = await restoring.restore(app.home, path, Origin.WINDOW, progress=progress)
        app.problems.forget_damage()
        await app.database.notice_outside_changes()
        page.shell.background.wake()
        page.say(" ".join([f"Restored {counted(done.contents.memories, 'memory', 'memories')}.", *done.remarks]))

    await dialog.ask(restore)


def check_row(page: Page) -> QLayout:
    note = "The database, sources, agents, model, account and queue"
    return setting_row("Check that everything works", note, button("Check", page.doing(_check, page)))


async def run_repair(page: Page) -> None:
    with page.progress.showing("Repairing") as progress:
        page.say(" ".join(await repair(page.app, progress)) or "There was nothing to repair.")


async def _check(page: Page) -> None:
    with page.progress.showing("Checking") as progress:
        findings = await examine(page.app, progress)
    findings.sort(key=lambda finding: list(Severity).index(finding.verdict), reverse=True)
    problems = sum(finding.verdict is Severity.PROBLEM for finding in findings)
    title = counted(problems, "problem") if problems else "No problems"
    lines = (f"{f.check.capitalize()} ({f.verdict}): {f.title} {f.action}".strip() for f in findings)
    report = text_box(without_backticks("\n\n".join(lines)), "Findings", minimumHeight=_REPORT_HEIGHT)
    if not any("doctor --repair" in finding.action for finding in findings):
        await tell(page, title, "", report, width=_REPORT_WIDTH)
    elif await Dialog(page, title, "", report, verb="Repair", cancel="Close", width=_REPORT_WIDTH).ask():
        await run_repair(page)


def _described(copy: Copy) -> str:
    return dotted(day_and_time(copy.made_at), _KINDS[copy.kind], file_size(copy.size))
