"""macOS: a LaunchAgent. launchd reads it at the next login, so nothing is started or stopped now."""

import plistlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from xml.parsers.expat import ExpatError

from afterword.system.autostart.entry import Found
from afterword.system.files import write_atomically
from afterword.system.paths import APP_ID


class LaunchAgent:
    def __init__(self) -> None:
        self._path = Path.home() / "Library" / "LaunchAgents" / f"{APP_ID}.plist"
        self.place = str(self._path)

    def read(self) -> Found | None:
        try:
            job = self._job()
        except (FileNotFoundError, NotADirectoryError):
            return None
        command = job.get("ProgramArguments")
        words = [str(word) for word in command] if isinstance(command, list) else []
        return Found(words, bool(words) and (bool(job.get("Disabled")) or not job.get("RunAtLoad")))

    def write(self, command: Sequence[str]) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        # There is no KeepAlive, so Quit holds until the next login.
        self._store(
            {
                "Label": APP_ID,
                "ProgramArguments": list(command),
                "RunAtLoad": True,
                "LimitLoadToSessionType": "Aqua",
                "ProcessType": "Interactive",  # launchd would otherwise throttle the window
                "AssociatedBundleIdentifiers": [APP_ID],  # gives it the app's name and icon under Login Items
            }
        )

    def repoint(self, command: Sequence[str]) -> None:
        self._store(self._job() | {"ProgramArguments": list(command)})

    def remove(self) -> None:
        self._path.unlink(missing_ok=True)

    def _job(self) -> dict[str, Any]:
        content = self._path.read_bytes()
        try:
            job = plistlib.loads(content)
        except (ValueError, ExpatError):
            return {}
        return job if isinstance(job, dict) else {}

    def _store(self, job: dict[str, Any]) -> None:
        write_atomically(self._path.resolve(), plistlib.dumps(job))
