"""The commands as one click group, and how their errors are reported."""

import importlib
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from afterword import __version__
from afterword.cli.paths import TypedPath
from afterword.cli.reports import show_error
from afterword.domain.errors import AfterwordError, UsageError
from afterword.system.paths import HOME_VARIABLE, Home

# Section of the help, then each command and the module of `afterword.cli` that holds it.
SECTIONS = {
    "Getting started": {"demo": "demo", "status": "status", "doctor": "maintenance", "autostart": "autostart"},
    "Reading conversations": {"sources": "capture", "scan": "capture", "import": "capture", "imports": "imports"},
    "Learning and review": {
        "learn": "jobs",
        "jobs": "jobs",
        "approve": "jobs",
        "reject": "jobs",
        "allow": "jobs",
        "retry": "jobs",
        "curator": "curator",
        "rules": "rules",
        "tidy": "tidy",
        "recheck": "recheck",
    },
    "Memory": {
        "memories": "memories",
        "recall": "recall",
        "conversations": "conversations",
        "read-on": "recall",
        "remember": "memories",
        "edit": "memories",
        "pin": "memories",
        "forget": "forget",
        "attachments": "attachments",
        "projects": "projects",
        "links": "tidy",
        "summaries": "tidy",
    },
    "Agents": {"agents": "agents", "profiles": "profiles", "mcp": "mcp", "run": "agents"},
    "Account": {"account": "account", "connect": "account", "disconnect": "account", "sync": "account"},
    "Your data": {
        "config": "config",
        "pause": "status",
        "resume": "status",
        "export": "export",
        "backup": "backup",
        "restore": "backup",
        "schedules": "schedules",
        "uninstall": "maintenance",
    },
}
_MODULES = {name: module for commands in SECTIONS.values() for name, module in commands.items()}


class _Commands(click.Group):
    """Imports only the module of the command that runs."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        module = importlib.import_module(f"afterword.cli.{_MODULES[cmd_name]}")
        return next(c for c in vars(module).values() if isinstance(c, click.Command) and c.name == cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in SECTIONS.items():
            commands = [command for name in names if (command := self.get_command(ctx, name))]
            with formatter.section(title):
                formatter.write_dl([(str(command.name), command.get_short_help_str(200)) for command in commands])


@click.group(cls=_Commands, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, "--version", prog_name="afterword", message="%(prog)s %(version)s")
@click.option(
    "--home",
    type=TypedPath(file_okay=False),
    metavar="DIR",
    help=f"The data folder, in place of {HOME_VARIABLE}.",
)
@click.option("--background", is_flag=True, help="Start the app as at login: with no window, if there is a tray.")
@click.pass_context
def afterword(context: click.Context, home: Path | None, background: bool) -> None:
    """One memory for all your AI agents, learned from your conversations and approved by you.

    With no command, it starts the tray app, or raises the running one. Every command takes --json.
    """
    if home:
        os.environ[HOME_VARIABLE] = str(home.absolute())
    if context.invoked_subcommand is None:
        from afterword.ui.main import run

        context.exit(run(background=background))
    if background:
        raise UsageError("--background starts the app, so it takes no command.")


def run(arguments: list[str]) -> None:
    as_json = "--json" in (arguments[: arguments.index("--")] if "--" in arguments else arguments)
    code: Any = 1
    try:
        code = afterword.main(arguments, prog_name="afterword", standalone_mode=False)
    except click.UsageError as error:
        hint = f"See `{error.ctx.command_path} --help`." if error.ctx else ""
        show_error(UsageError(error.format_message(), hint), as_json)
        code = 2
    except click.Abort:
        show_error(AfterwordError("Stopped."), as_json)
    except AfterwordError as error:
        show_error(error, as_json)
        code = 2 if isinstance(error, UsageError) else 1
    except Exception as error:
        show_error(_logged(error), as_json)
    sys.exit(code or 0)


def _logged(error: Exception) -> AfterwordError:
    import logging

    from afterword.system.chores import unexpected
    from afterword.system.logs import log_bug, logging_to

    with suppress(OSError), logging_to(Home.find()):
        log_bug(logging.getLogger(__name__), "command", error)
    return unexpected("The command", error)
