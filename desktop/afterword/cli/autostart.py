"""autostart."""

import click

from afterword.cli.commands import Command
from afterword.cli.reports import Report
from afterword.system import autostart as login
from afterword.system.files import private_folder
from afterword.system.paths import Home


@click.command(cls=Command)
@click.argument("switch", required=False, type=click.Choice(["on", "off"]), metavar="[on|off]")
def autostart(switch: str | None) -> Report:
    """Show or choose whether Afterword starts at login.

    `on` makes this installation and this data folder the ones that start.
    """
    home = Home.find()
    if switch == "on":
        private_folder(home.root)
        login.enable(home)
    elif switch == "off":
        login.disable(home)
    state = login.state(home)
    data = {"enabled": state.enabled, "entry": state.place, "moved": bool(state.moved), "remark": state.remark}
    return Report(data, f"Start at login: {'on' if state.enabled else 'off'}", state.remark, _advice(state))


def _advice(state: login.State) -> str:
    if state.other_home:
        return "To stop that, run `afterword --home DIR autostart off` with that folder."
    if state.moved or state.other_program:
        return "Run `afterword autostart on` to start this one."
    return f"Entry: {state.place}" if state.enabled else ""
