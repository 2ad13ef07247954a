"""sources, scan, import."""

from contextlib import suppress
from pathlib import Path

import click

from afterword.app import App
from afterword.capture.report import CaptureReport
from afterword.capture.service import SourceState
from afterword.capture.since import parse_since, since_label
from afterword.cli.commands import Command, Group, origin
from afterword.cli.imports import chat_scope_options, run_import
from afterword.cli.memories import chosen_scope
from afterword.cli.paths import TypedPath, with_matches
from afterword.cli.reports import Report, Table, progress, say
from afterword.domain.errors import SettingsError
from afterword.domain.time import SECOND, day_label, to_iso
from afterword.system.options import CURATOR_KIND, QUIET_SECONDS

_SKIPPED_SHOWN = 20


@click.group(cls=Group, invoke_without_command=True)
async def sources(app: App) -> Report:
    """List the agents whose conversations can be read, or switch one."""
    states = await app.capture.sources()
    return Report(
        {"sources": list(map(_json, states))},
        Table(("Name", "Reading", "Conversations", "Latest", "Folder"), list(map(_row, states)), wrap=("Folder",)),
        "" if any(one.enabled for one in states) else "\nNothing is read until you run `afterword sources on NAME`.",
    )


@sources.command("on")
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@click.option(
    "--since", metavar="WHEN", help="How far back: a day such as 2026-01-31, or 30d, now or all. It is remembered."
)
async def switch_on(app: App, names: tuple[str, ...], since: str | None) -> Report:
    """Read this agent's conversations, the past ones too.

    An earlier --since reads the older ones; a later one erases nothing.
    """
    return await _switched(app, names, enabled=True, since=since)


@sources.command("off")
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
async def switch_off(app: App, names: tuple[str, ...]) -> Report:
    """Stop reading this agent's conversations. What was captured stays."""
    return await _switched(app, names, enabled=False)


@click.command(cls=Command)
async def scan(app: App) -> Report:
    """Capture what is new in the sources that are on."""
    report = await app.capture.scan(progress)
    if report.paused:
        say("Run `afterword resume` to catch up.")
    elif not any(state.enabled for state in await app.capture.sources()):
        say("No source is on. Turn one on with `afterword sources on NAME`.")
    if not report.paused:
        await app.queue.batch(app.settings.get(QUIET_SECONDS) * SECOND)
    if report.new_messages:
        await _say_estimate(app)
    return _captured(report, failed=False)


@click.command("import", cls=Command)
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=TypedPath(readable=False))
@chat_scope_options
async def import_(app: App, paths: tuple[Path, ...], project: Path | None, personal: bool, private: bool) -> Report:
    """Capture files, ZIPs or folders of any known format."""
    report, reference = await run_import(app, with_matches(paths), await chosen_scope(app, project, personal, private))
    result = _captured(report, failed=report.read_nothing)
    return Report({**result.data, "import": reference}, *result.blocks, failed=result.failed)


async def _switched(app: App, names: tuple[str, ...], *, enabled: bool, since: str | None = None) -> Report:
    names, moment = tuple(name.lower() for name in names), None if since is None else parse_since(since)
    known = {state.name for state in await app.capture.sources()}
    for name in sorted(names, key=known.__contains__):  # a wrong name is refused before anything has changed
        if since is not None:
            await app.capture.limit(name, moment, origin())
        await app.capture.switch(name, enabled, origin())
    states = await app.capture.sources()
    return Report({"sources": list(map(_json, states))}, *(_outcome(one) for one in states if one.name in names))


def _outcome(state: SourceState) -> str:
    if not state.enabled:
        return f"{state.title} is off. What was captured stays until you run `afterword forget --source {state.name}`."
    on = f"{state.title} is {_reading(state)}"
    if not state.found:
        return f"{on}, but {state.folder} does not exist yet."
    kept = " What was captured before stays until you forget it." if state.since and state.messages else ""
    return f"{on}. The app reads {state.folder} as it grows; `afterword scan` does it now.{kept}"


def _reading(state: SourceState) -> str:
    if not state.enabled:
        return "off"
    return "on" if state.since is None else f"on, back to {since_label(state.since)}"


def _json(state: SourceState) -> dict[str, object]:
    return {
        "name": state.name,
        "title": state.title,
        "enabled": state.enabled,
        "since": to_iso(state.since),
        "found": state.found,
        "folder": str(state.folder),
        "conversations": state.conversations,
        "messages": state.messages,
        "last_said_at": to_iso(state.last_said_at),
    }


def _row(state: SourceState) -> tuple[str, ...]:
    return (
        state.name,
        _reading(state),
        f"{state.conversations:,}",
        day_label(state.last_said_at) if state.last_said_at else "",
        f"{state.folder}{'' if state.found else ' (not found)'}",
    )


async def _say_estimate(app: App) -> None:
    """What learning would send to a model. A bad setting is for `learn` to report: the capture has succeeded."""
    with suppress(SettingsError):
        uses_model = app.settings.get(CURATOR_KIND) != CURATOR_KIND.default  # else its code need not be loaded
        if uses_model and (estimate := await app.sending.estimate()) and estimate.is_large:
            say(str(estimate))


def _captured(report: CaptureReport, *, failed: bool) -> Report:
    for skipped in report.skipped[:_SKIPPED_SHOWN]:
        say(str(skipped))
    if (more := len(report.skipped) - _SKIPPED_SHOWN) > 0:
        say(f"And {more:,} more, which --json lists.")
    data = {
        "conversations": report.conversations,
        "messages": report.messages,
        "new_messages": report.new_messages,
        "attachments": report.attachments,
        "memories": report.memories,
        "new_memories": report.new_memories,
        "left_out": report.left_out,
        "skipped": [{"path": s.path, "reason": s.reason, "line": s.line} for s in report.skipped],
    }
    return Report(data, "" if failed else report.summary, failed=failed)
