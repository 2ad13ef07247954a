"""config."""

import json

import click

from afterword.app import App
from afterword.cli.commands import confirm, origin, with_app, yes_option
from afterword.cli.reports import Report, Table
from afterword.domain.text import counted
from afterword.system.options import KEEP_CONVERSATIONS, OPTIONS
from afterword.system.settings import find_option, parse_value


@click.group(invoke_without_command=True)
@with_app
async def config(app: App) -> Report:
    """Show or change settings."""
    return _all_settings(app)


@config.command()
@click.argument("key", required=False)
@with_app
async def get(app: App, key: str | None) -> Report:
    """Print one setting, or all of them."""
    if key is None:
        return _all_settings(app)
    value = app.settings.get(find_option(key))
    return Report({"key": key, "value": value}, _shown(value))


@config.command("set", context_settings={"ignore_unknown_options": True})
@click.argument("key")
@click.argument("typed", metavar="VALUE")
@yes_option
@with_app
async def set_(app: App, key: str, typed: str, yes: bool) -> Report:
    """Change a setting."""
    option = find_option(key)
    value = parse_value(option, typed)
    if option is KEEP_CONVERSATIONS and value is False:
        if held := await app.forgetting.count_archived():
            what_goes = f"This erases {counted(held, 'archived message')} for good. Memories and their quotes stay."
            confirm(what_goes, "Erase them?", yes=yes)
        await app.forgetting.switch_off_archive(origin())
    else:
        app.settings.set(option, value)
    return Report({"key": key, "value": value}, f"{key} = {_shown(value)}")


def _all_settings(app: App) -> Report:
    values = {key: app.settings.get(option) for key, option in OPTIONS.items()}
    rows = [(key, _shown(value), OPTIONS[key].help) for key, value in values.items()]
    return Report(
        {"settings": values, "path": str(app.settings.path)},
        Table(("Setting", "Value", "Meaning"), rows, wrap=("Value", "Meaning")),
    )


def _shown(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)
