"""Another program's SQLite database. It also holds credentials, so only named tables are ever read."""

import errno
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from afterword.capture.files import InputFile
from afterword.capture.items import DamagedFileError, RecordError
from afterword.capture.json_lines import after_filler, too_large, value_at
from afterword.capture.limits import MAX_RECORD
from afterword.capture.readers.protocol import size_and_time
from afterword.capture.values import Fields, checked_object
from afterword.system.paths import sqlite_uri

_BUSY_SECONDS = 2
_PASSING = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY)


class ForeignDatabase:
    """Each query is read to its end at once, so its owner never waits while we store a batch."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self.tables = {row["name"] for row in self.all("SELECT name FROM sqlite_master WHERE type = 'table'")}

    def all(self, sql: str, *parameters: object) -> list[dict[str, Any]]:
        cursor = self._connection.execute(sql, parameters)
        names = [column[0].lower() for column in cursor.description]
        return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]

    def has(self, table: str, *columns: str) -> bool:
        found = {row["name"] for row in self.all("SELECT name FROM pragma_table_info(?)", table)}
        return table in self.tables and found.issuperset(columns)


def tables_of(file: InputFile) -> set[str]:
    if file.path and file.is_database:
        with suppress(DamagedFileError), opened(file) as database:
            return database.tables
    return set()


@contextmanager
def opened(file: InputFile) -> Iterator[ForeignDatabase]:
    if file.path is None:
        raise DamagedFileError("A database cannot be read inside an archive. Unpack it first.")
    try:
        address = _address(file.path)
        with closing(sqlite3.connect(address, _BUSY_SECONDS, uri=True, check_same_thread=False)) as connection:
            connection.text_factory = lambda cell: cell.decode(errors="replace")
            yield ForeignDatabase(connection)
    except (sqlite3.Error, UnicodeDecodeError) as error:  # a damaged schema spoils even the error's text
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in _PASSING:
            raise OSError(errno.EBUSY, str(error)) from error
        raise DamagedFileError("The database is damaged, so the rest was not read.") from error


def object_in(cell: object) -> Fields:
    """The JSON object in a column. Raises RecordError."""
    text = cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)
    if len(text) > MAX_RECORD:
        raise RecordError(too_large())
    return checked_object(value_at(text, after_filler(text, 0))[0])


def stamp_with_log(entry: os.DirEntry[str]) -> str:
    """New rows go to the write-ahead log. An empty one counts as none, since reading may leave that behind."""
    with suppress(FileNotFoundError):
        if (log := Path(f"{entry.path}-wal").stat()).st_size:
            return f"{size_and_time(entry)} {log.st_size} {log.st_mtime_ns}"
    return size_and_time(entry)


def _address(path: Path) -> str:
    """On a read-only disk SQLite cannot make its log, and without a log nobody is writing."""
    is_frozen = not os.access(path.parent, os.W_OK) and not Path(f"{path}-wal").exists()
    return f"{sqlite_uri(path)}?mode=ro{'&immutable=1' if is_frozen else ''}"
