"""What all commands share: `--json`, the open app, and asking before something is destroyed.

The app is imported only when it is opened: `mcp` can do without it.
"""

from __future__ import annotations

import asyncio
import functools
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from inspect import iscoroutinefunction
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from afterword.cli.reports import Report, progress, say
from afterword.domain.errors import AfterwordError, NotFoundError, SettingsError, UsageError
from afterword.domain.review import Origin
from afterword.domain.scope import Project
from afterword.system import channel
from afterword.system.streams import is_terminal
from afterword.text.display import printable

if TYPE_CHECKING:
    from afterword.app import App

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

_JSON_HELP = "Print one JSON object."


def _note_json(context: click.Context, _: click.Parameter, value: bool) -> None:
    if value:
        context.meta["json"] = True


yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask first.")


def options(*decorators: Decorator) -> Decorator:
    """Several options as one decorator, in the order of the help."""
    return lambda command: functools.reduce(lambda inner, option: option(inner), reversed(decorators), command)


def wants_json() -> bool:
    return bool(click.get_current_context().meta.get("json"))


class Command(click.Command):
    """It takes `--json`, and shows the `Report` that its function returns. An async function gets the open app."""

    def __init__(self, name: str, callback: Callable[..., Any], **settings: Any) -> None:
        super().__init__(name, callback=functools.partial(_call, callback), **settings)
        click.option("--json", is_flag=True, expose_value=False, callback=_note_json, help=_JSON_HELP)(self)


class Group(Command, click.Group):
    """Its own function runs only when no subcommand is given."""

    command_class = Command


def _call(function: Callable[..., Any], /, **arguments: Any) -> None:
    context = click.get_current_context()
    if context.invoked_subcommand:
        return
    try:
        report = asyncio.run(_with_app(function, arguments)) if iscoroutinefunction(function) else function(**arguments)
    finally:
        progress.hide()
    if report:
        report.show(wants_json())
        if report.failed:
            context.exit(1)


def origin() -> Origin:
    return Origin.TERMINAL if _has_terminal() else Origin.SCRIPT


def confirm(what_goes: str, question: str, *, yes: bool) -> None:
    """Return only if the person agrees. Without a terminal nothing prompts, so `--yes` is the only way."""
    if yes:
        return
    say(what_goes)
    if not _has_terminal():
        raise UsageError("Nothing was changed.", "Add --yes to go ahead.")
    if not click.confirm(question, err=True):
        raise AfterwordError("Nothing was changed.")


async def project_at(app: App, folder: Path) -> Project:
    """The project of a folder that is there now, or that was when a conversation was captured."""
    project = await app.projects.ensure(folder) if folder.is_dir() else await app.projects.find(folder)
    if project is None:
        raise NotFoundError(f"There is no folder {folder}.", "Give the folder of a project.")
    return project


async def _with_app(action: Callable[..., Awaitable[Report | None]], arguments: dict[str, Any]) -> Report | None:
    from afterword.app import open_app

    async with open_app() as app:
        wrote_settings: list[bool] = []
        app.settings.changed.connect(lambda: wrote_settings.append(True))
        try:
            report = await action(app, **{name: _storable(value) for name, value in arguments.items()})
            if wrote_settings or app.database.has_written:
                await update_mirror(app)
            return report
        finally:
            if wrote_settings or app.database.has_written:
                channel.tell(app.home, "changed")


async def update_mirror(app: App) -> None:
    """The running app does this itself. The command has succeeded either way."""
    from afterword.memory.mirror import mirror_record
    from afterword.system.options import MIRROR_FOLDER

    with suppress(SettingsError):  # `status` reports it
        if app.settings.get(MIRROR_FOLDER) or mirror_record(app.home).exists():
            try:
                await app.mirror.update_unless_app_runs()
            except AfterwordError as error:
                say(str(error))


def _has_terminal() -> bool:
    return is_terminal(sys.stdin)


def _storable(value: object) -> object:
    """Bytes that are not UTF-8 reach us as lone surrogates, which SQLite refuses."""
    return printable(value) if isinstance(value, str) else value
