"""doctor, uninstall."""

import textwrap

import click

from afterword.app import open_app
from afterword.cli.commands import Command, confirm, origin, yes_option
from afterword.cli.reports import Report, error_json, progress
from afterword.domain.errors import StorageError
from afterword.maintenance import uninstalling
from afterword.maintenance.doctor import CheckResult, Severity, examine, repair
from afterword.system import channel
from afterword.system.paths import Home
from afterword.text.display import counted


@click.command(cls=Command)
@click.option("--repair", "fix", is_flag=True, help="First rebuild damaged indexes, and repoint entries after a move.")
async def doctor(fix: bool) -> Report:
    """Check everything, and say how to fix what is wrong.

    It asks your model a fixed question, and your account whether the sign-in holds. It exits with 1 on a problem.
    """
    try:
        async with open_app() as app:
            if repaired := await repair(app, progress) if fix else []:
                channel.tell(app.home, "changed")
            findings = await examine(app, progress)
    except StorageError as error:
        repaired, findings = [], [CheckResult.of("database", error)]
    problems = sum(finding.verdict is Severity.PROBLEM for finding in findings)
    checks = [{"name": f.check, "status": f.verdict, "title": f.title, "action": f.action} for f in findings]
    return Report(
        {"ok": not problems, "repaired": repaired, "checks": checks},
        *repaired,
        *map(_lines, findings),
        f"\n{counted(problems, 'problem')}." if problems else "\nNo problems.",
        failed=bool(problems),
    )


def _lines(finding: CheckResult) -> str:
    start = f"{finding.verdict:<9}{finding.check:<13}"
    return f"{start}{finding.title}\n{textwrap.indent(finding.action, ' ' * len(start))}".rstrip()


@click.command(cls=Command)
@click.option("--data", is_flag=True, help="Also erase the memories, conversations, backups and settings.")
@yes_option
async def uninstall(data: bool) -> Report:
    """Take Afterword out of your agents, your login and your keyring.

    It quits the app. Your data stays unless you add --data. Afterwards, remove the program the way you installed it.
    """
    home = Home.find()
    fate = "is erased for good, with its backups and the Markdown folder's pages" if data else "stays"
    what_goes = "This removes the agents' hooks, MCP entries and grants, the login entry, the sign-in and API keys."
    confirm(f"{what_goes} Your data in {home.root} {fate}.", "Uninstall?")
    outcome = await uninstalling.uninstall(home, origin(), data=data)
    problems = list(map(error_json, outcome.faults))
    return Report(
        {"removed": outcome.done, "data_erased": outcome.data_erased, "problems": problems},
        *outcome.done,
        *(f"Problem: {fault}" for fault in outcome.faults),
        f"Erased your data in {home.root}." if outcome.data_erased else f"Your data stays in {home.root}.",
        "Run this again to finish." if problems else "You can now remove the program.",
        failed=bool(problems),
    )
