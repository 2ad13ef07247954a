"""Afterword's entry in the system's list of programs, which gives its windows and notifications their name and icon."""

import logging
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from afterword.system.commands import Target, app_command, is_installed_for_good
from afterword.system.paths import Home, default_root

log = logging.getLogger(__name__)


class MenuEntry(Protocol):
    """Each method may raise OSError."""

    place: Path  # where a person would find it

    def read(self) -> Sequence[str] | None:
        """What it starts. None if Afterword has made no entry."""

    def write(self, command: Sequence[str]) -> None:
        """Does nothing to an entry that is up to date."""

    def remove(self) -> None: ...


def ensure(home: Home) -> None:
    """Make or repair it. An entry that works gives way only to a permanent installation with the usual data folder."""
    command = [*app_command(), "--home", str(home.root)]
    try:
        entry = system_entry()
        is_taken = (found := entry.read()) and found != command and _works(Target.of(found))
        if not is_taken or (is_installed_for_good() and home.root == default_root()):
            entry.write(command)
    except (OSError, ValueError) as error:  # the app works without it
        log.warning("Afterword could not add itself to the list of programs: %s", error)


def remove(home: Home) -> Path | None:
    """Returns the place of the entry that went. That of another home stays for as long as it works."""
    entry = system_entry()
    if (found := entry.read()) is None:
        return None
    if found and not (target := Target.of(found)).serves(home) and _works(target):
        return None
    entry.remove()
    return entry.place


def assume_identity(arguments: Sequence[str]) -> None:
    """Call it before Qt starts. On macOS this process starts again with these arguments, inside its bundle."""
    if sys.platform == "darwin":
        from afterword.system.menu_entry.bundle import Bundle

        Bundle().enter(arguments)
    elif sys.platform == "win32":
        from afterword.system.menu_entry.shortcut import name_this_process

        name_this_process()


def system_entry() -> MenuEntry:
    if sys.platform == "win32":
        from afterword.system.menu_entry.shortcut import Shortcut as Kind
    elif sys.platform == "darwin":
        from afterword.system.menu_entry.bundle import Bundle as Kind
    else:
        from afterword.system.menu_entry.xdg import DesktopFile as Kind
    return Kind()


def _works(target: Target) -> bool:
    return not target.is_gone and target.home.exists()
