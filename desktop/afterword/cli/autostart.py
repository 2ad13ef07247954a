"""autostart."""

import click

from afterword.cli.commands import finish, json_option
from afterword.cli.reports import Report
from afterword.system import autostart as login
from afterword.system.files import private_folder
from afterword.system.paths import Home


@click.command()
@click.argument("switch", required=False, type=click.Choice(["on", "off"]), metavar="[on|off]")
@json_option
def autostart(switch: str | None) -> None:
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
    finish(Report(data, f"Start at login: {'on' if state.enabled else 'off'}", state.remark, _advice(state)))


def _advice(state: login.State) -> str:
    if state.other_home:
        return "To stop that, run `afterword --home DIR autostart off` with that folder."
    if state.moved or state.other_program:
        return "Run `afterword autostart on` to start this one."
    return f"Entry: {state.place}" if state.enabled else ""
