"""config."""

import json
import os
import sys

import click

from afterword.app import App
from afterword.cli.commands import Group, confirm, origin, yes_option
from afterword.cli.reports import Report, Table, ask
from afterword.domain.errors import UsageError
from afterword.system.options import CURATOR_KIND, MIRROR_FOLDER, OPTIONS
from afterword.system.paths import expanded
from afterword.system.settings import find_option, parse_value
from afterword.system.streams import is_terminal
from afterword.text.display import printable

API_KEY = "curator.key"  # set like a setting, but never in the file

_OWN_AGENT = (
    "Each conversation goes back to the agent that held it, and uses some of your plan. That needs your consent: "
    "for each job with `afterword allow`, or once with `afterword rules add approve --about sending --all`."
)


@click.group(cls=Group, invoke_without_command=True)
async def config(app: App) -> Report:
    """Show or change settings."""
    return _all_settings(app)


@config.command()
@click.argument("key", required=False)
async def get(app: App, key: str | None) -> Report:
    """Print one setting, or all of them."""
    if key is None:
        return _all_settings(app)
    if key == API_KEY:
        address = app.models.address()
        stored = address is not None and await app.models.keys.has(address.origin)
        return Report({"key": key, "value": None, "stored": stored}, "In the keyring." if stored else "None is stored.")
    value = app.settings.get(find_option(key))
    return Report({"key": key, "value": value}, _shown(value))


@config.command("set", context_settings={"ignore_unknown_options": True})
@click.argument("key")
@click.argument("typed", metavar="[VALUE]", required=False)
@yes_option
async def set_(app: App, key: str, typed: str | None) -> Report:
    """Change a setting. The VALUE `-` is read from stdin, and may have several lines.

    `config set curator.key` reads an API key from stdin, and stores it in the keyring for the chosen server.
    The VALUE "" removes it.
    """
    from afterword.maintenance.setting_changes import change_setting

    if key == API_KEY:
        return await _set_api_key(app, typed)
    option = find_option(key)
    if typed is None:
        raise UsageError(f"Give a value for {key}.", "See `afterword config set --help`.")
    value = parse_value(option, _piped() if typed == "-" else typed)
    if option is MIRROR_FOLDER and value:
        value = os.path.abspath(expanded(str(value)))  # noqa: PTH100 - it never raises

    async def agrees(what_goes: str) -> bool:
        confirm(what_goes, "Erase them?")
        return True

    await change_setting(app, option, value, origin(), agrees)
    value = app.settings.get(option)
    note = _OWN_AGENT if option is CURATOR_KIND and value == "own-agent" else ""
    return Report({"key": key, "value": value}, f"{key} = {_shown(value)}", note)


async def _set_api_key(app: App, typed: str | None) -> Report:
    if typed not in (None, "-", ""):
        raise UsageError(
            "A key is never taken as an argument, where other programs and the shell's history see it.",
            f"Run `afterword config set {API_KEY}` and paste it, or pipe it in.",
        )
    secret = ""
    if typed != "":
        pasted = ask(click.prompt, "API key", hide_input=True, err=True) if is_terminal(sys.stdin) else _piped()
        if not (secret := pasted.strip()):
            raise UsageError("No key came on stdin.", f'To remove the key, run `afterword config set {API_KEY} ""`.')
    server = await app.models.set_key(secret)
    await app.queue.retry()
    return Report(
        {"key": API_KEY, "value": None, "stored": bool(secret), "server": server},
        f"The key is in the keyring, and goes to {server} alone." if secret else f"{server} has no key now.",
    )


def _piped() -> str:
    return printable(ask(sys.stdin.read)).removeprefix("\ufeff").strip("\n")


def _all_settings(app: App) -> Report:
    values = {key: app.settings.get(option) for key, option in OPTIONS.items()}
    rows = [(key, _shown(value), OPTIONS[key].help) for key, value in values.items()]
    return Report(
        {"settings": values, "path": str(app.settings.path)},
        Table(("Setting", "Value", "Meaning"), rows, wrap=("Value", "Meaning")),
    )


def _shown(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)
