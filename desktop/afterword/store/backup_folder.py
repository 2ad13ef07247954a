"""The copies of the database in `backups/`. They are known by their names: any other file there is the person's."""

import re
import shutil
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path

from afterword.domain.time import HOUR, SECOND, Moment, from_datetime, now, to_datetime
from afterword.system.files import private_folder
from afterword.system.paths import Home

DAMAGED_SUFFIX = ".damaged"

_TIME = "%Y-%m-%d-%H%M%S"  # in UTC, so that names sort by age whatever the local clock does


class Kind(StrEnum):
    AUTOMATIC = "automatic"
    SCHEDULED = "scheduled"
    MANUAL = "manual"
    BEFORE_RESTORE = "before-restore"
    BEFORE_CLEARING = "before-clearing"
    BEFORE_UPGRADE = "before-format"  # named by that format, not by a time


BACKUPS = (Kind.AUTOMATIC, Kind.SCHEDULED, Kind.MANUAL)  # the others are what was replaced

_NAME = re.compile(rf"({'|'.join(Kind)})-([0-9-]+)\.(?:db|damaged)")


@dataclass(frozen=True, slots=True)
class Copy:
    path: Path
    kind: Kind
    made_at: Moment
    size: int  # of the database, without its attachments

    @property
    def is_set_aside(self) -> bool:
        return self.path.suffix == DAMAGED_SUFFIX


def listed(home: Home, *kinds: Kind) -> list[Copy]:
    """The newest first. One that a wrong clock dated in the future counts as the oldest."""
    copies = []
    for path in home.backups.glob("*"):
        if (named := _NAME.fullmatch(path.name)) and Kind(named[1]) in (kinds or Kind):
            with suppress(FileNotFoundError):  # rotated meanwhile
                status = path.stat()
                made_at = _moment(named[2]) or int(status.st_mtime * SECOND)
                copies.append(Copy(path, Kind(named[1]), made_at, status.st_size))
    soon = now() + HOUR
    return sorted(copies, key=lambda copy: (copy.made_at <= soon, copy.made_at), reverse=True)


def is_ours(path: Path) -> bool:
    return bool(_NAME.fullmatch(path.name))


def new_path(home: Home, kind: Kind, suffix: str = ".db") -> Path:
    """Call it with the forgetting lock held."""
    folder, moment = private_folder(home.backups), now()
    while any(folder.glob(f"*-{to_datetime(moment):{_TIME}}.*")):
        moment += SECOND
    return folder / f"{kind}-{to_datetime(moment):{_TIME}}{suffix}"


def attachments_beside(copy: Path) -> Path:
    return copy.with_suffix(".attachments")


def remove(copy: Path) -> None:
    """The database last, since forgetting finds the rest by it."""
    if attachments_beside(copy).exists():
        shutil.rmtree(attachments_beside(copy))
    for suffix in ("-wal", "-shm", "-journal", ""):
        Path(f"{copy}{suffix}").unlink(missing_ok=True)


def _moment(text: str) -> Moment | None:
    with suppress(ValueError):
        return from_datetime(datetime.strptime(text, _TIME).replace(tzinfo=UTC))
    return None
