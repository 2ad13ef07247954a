"""Starting at login. A user has one entry, and it is the only record, so the system's own switch is never overruled."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from afterword.domain.errors import AfterwordError
from afterword.system.autostart import variables
from afterword.system.autostart.entry import LoginEntry
from afterword.system.commands import Drift, Target, app_command
from afterword.system.paths import Home


@dataclass(frozen=True, slots=True)
class State(Drift):
    place: str
    enabled: bool = False  # for this home
    switched_off: bool = False  # in the system's own settings

    @property
    def remark(self) -> str:
        """What a plain on or off would leave unsaid."""
        if self.switched_off:
            return "It was switched off in the system's own settings."
        if self.other_home:
            return f"Afterword starts at login with another data folder, {self.other_home}."
        if self.moved:
            return f"It cannot start, because {self.moved} is gone."
        return f"Another installation starts: {self.other_program}." if self.other_program else ""


def state(home: Home) -> State:
    """Like the other functions here, it raises AfterwordError when the system refuses."""
    with _entry("read") as entry:
        found = entry.read()
    if found is None or found.switched_off or not found.command:
        return State(entry.place, switched_off=bool(found and found.switched_off))
    target = Target.of(found.command)
    return State(entry.place, enabled=target.serves(home)).noting(target, home, [Path(app_command()[0])])


def enable(home: Home) -> None:
    """This program and this home take the entry, so call it only when the person asks."""
    with _entry("written") as entry:
        variables.note(home)
        entry.write(_command(home))


def disable(home: Home) -> bool:
    """Returns whether an entry went. That of another home stays for as long as that home does."""
    with _entry("removed") as entry:
        if (found := entry.read()) is None:
            return False
        target = Target.of(found.command) if found.command else None
        if target and not target.serves(home) and target.home.exists():
            return False
        entry.remove()
        home.login_variables.unlink(missing_ok=True)
        return True


def repair(home: Home) -> bool:
    """Point the entry at this program if its own is gone, and return whether it was."""
    if not state(home).moved:
        return False
    with _entry("written") as entry:
        entry.repoint(_command(home))
    return True


def _command(home: Home) -> list[str]:
    """It always names the home, since a login has none of the shell's variables."""
    return [*app_command(), "--background", "--home", str(home.root)]


@contextmanager
def _entry(done: str) -> Iterator[LoginEntry]:
    entry = _system_entry()
    try:
        yield entry
    except OSError as error:
        raise AfterwordError(
            f"The login entry {entry.place} cannot be {done}: {error.strerror or error}.",
            "Check the free space and permissions there, then try again.",
        ) from None
    except ValueError:
        raise AfterwordError(
            "A login entry cannot hold the path of Afterword or of its data folder.",
            "Move it to a folder with a plainer name.",
        ) from None


def _system_entry() -> LoginEntry:
    if sys.platform == "win32":
        from afterword.system.autostart.run_key import RunKey as Kind
    elif sys.platform == "darwin":
        from afterword.system.autostart.launch_agent import LaunchAgent as Kind
    else:
        from afterword.system.autostart.xdg import DesktopEntry as Kind
    return Kind()
