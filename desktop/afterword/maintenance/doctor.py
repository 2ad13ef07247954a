"""Running every check, and the repairs that lose nothing."""

from dataclasses import dataclass
from enum import StrEnum

from afterword.app import App
from afterword.domain.errors import AfterwordError
from afterword.domain.progress import Progress, no_progress
from afterword.maintenance import checks
from afterword.maintenance.move_repair import report_stale_entries, stale_entries
from afterword.store.database import DamagedError, DamagedIndexError
from afterword.store.search_indexes import rebuild_indexes
from afterword.system.chores import as_failure


class Severity(StrEnum):
    OK = "ok"
    NOTE = "note"
    PROBLEM = "problem"


@dataclass(frozen=True, slots=True)
class CheckResult:
    check: str
    verdict: Severity
    title: str
    action: str = ""

    @classmethod
    def of(cls, check: str, error: AfterwordError) -> "CheckResult":
        verdict = Severity.NOTE if isinstance(error, checks.CheckRemark) else Severity.PROBLEM
        return cls(check, verdict, error.title, error.action)


async def examine(app: App, progress: Progress = no_progress) -> list[CheckResult]:
    """Run the checks. It stops at a damaged database, since the later checks need that."""
    findings: list[CheckResult] = []
    for name, check in checks.CHECKS.items():
        progress(f"Checking: {name}", len(findings), len(checks.CHECKS))
        try:
            findings.append(CheckResult(name, Severity.OK, await check(app)))
        except (AfterwordError, OSError) as error:
            failure = as_failure("The check", error)
            findings.append(CheckResult.of(name, failure))
            app.problems.note_damage(failure)
            if isinstance(error, DamagedError) and not isinstance(error, DamagedIndexError):
                break
    return findings


async def repair(app: App, progress: Progress = no_progress) -> list[str]:
    """Returns a line for each repair. Raises DamagedError if more than an index is damaged."""
    done = []
    try:
        progress("Checking the indexes", 0, None)
        await checks.indexes(app)
    except DamagedIndexError:
        progress("Making the indexes again", 0, None)
        await rebuild_indexes(app.database)
        app.problems.forget_damage()
        done.append("Made the indexes again.")
    for entry in await stale_entries(app):
        await entry.repair()
        done.append(f"{entry.title} now starts this installation.")
    await report_stale_entries(app)
    return done
