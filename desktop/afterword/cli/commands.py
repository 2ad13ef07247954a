"""What all commands share: `--json`, the open app, and asking before something is destroyed.

The app is imported only when it is opened: `mcp` can do without it.
"""

from __future__ import annotations

import asyncio
import functools
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from inspect import iscoroutine, signature
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from afterword.cli.paths import TypedPath
from afterword.cli.reports import Report, ask, progress, say
from afterword.domain.errors import AfterwordError, NotFoundError, SettingsError, UsageError
from afterword.domain.review import Origin
from afterword.domain.scope import Project
from afterword.system import channel
from afterword.system.streams import is_terminal
from afterword.text.display import printable

if TYPE_CHECKING:
    from afterword.app import App

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def _noted_flag(*names: str, meaning: str) -> Decorator:
    """A flag that no command takes as an argument. It is noted in the context, for the code that acts on it."""

    def note(context: click.Context, flag: click.Parameter, is_given: bool) -> None:
        if is_given:
            context.meta[str(flag.name)] = True

    return click.option(*names, is_flag=True, expose_value=False, callback=note, help=meaning)


_json_option = _noted_flag("--json", meaning="Print one JSON object.")
yes_option = _noted_flag("--yes", "-y", meaning="Do not ask first.")


def project_option(meaning: str) -> Decorator:
    return click.option("--project", type=TypedPath(), metavar="DIR", help=meaning)


def options(*decorators: Decorator) -> Decorator:
    """Several options as one decorator, in the order of the help."""
    return lambda command: functools.reduce(lambda inner, option: option(inner), reversed(decorators), command)


def wants_json() -> bool:
    return "json" in click.get_current_context().meta


def said_yes() -> bool:
    return "yes" in click.get_current_context().meta


class Command(click.Command):
    """It takes `--json`, and shows the `Report` that its function returns. One that takes `app` gets it open."""

    def __init__(self, name: str, callback: Callable[..., Any], **settings: Any) -> None:
        super().__init__(name, callback=functools.partial(_call, callback), **settings)
        _json_option(self)


class Group(Command, click.Group):
    """Its own function runs only when no subcommand is given."""

    command_class = Command


def _call(function: Callable[..., Any], /, **arguments: Any) -> None:
    context = click.get_current_context()
    if context.invoked_subcommand:
        return
    try:
        takes_app = "app" in signature(function).parameters
        result: Any = _with_app(function, arguments) if takes_app else function(**arguments)
        report = asyncio.run(result) if iscoroutine(result) else result
    finally:
        progress.hide()
    if report:
        report.show(wants_json())
        if report.failed:
            context.exit(1)


def origin() -> Origin:
    return Origin.TERMINAL if is_terminal(sys.stdin) else Origin.SCRIPT


def confirm(what_goes: str, question: str) -> None:
    """Return only if the person agrees. Without a terminal nothing prompts, so `--yes` is the only way."""
    if said_yes():
        return
    say(what_goes)
    if not is_terminal(sys.stdin):
        raise UsageError("Nothing was changed.", "Add --yes to go ahead.")
    if not ask(click.confirm, question, err=True):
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
    try:
        with suppress(SettingsError):  # `status` reports it
            await app.mirror.update_unless_app_runs()
    except AfterwordError as error:
        say(str(error))


def _storable(value: object) -> object:
    """Bytes that are not UTF-8 reach us as lone surrogates, which SQLite refuses."""
    return printable(value) if isinstance(value, str) else value
