"""OpenCode: `~/.local/share/opencode/opencode.db` in the schema of version 1 or 2, or `storage` beside it."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from afterword.capture.files import InputFile
from afterword.capture.items import Checkpoint, Passed, Position
from afterword.capture.readers.databases import ForeignDatabase, object_in, opened, stamp_with_log, tables_of
from afterword.capture.readers.opencode_turns import Session, Turn, parts_in
from afterword.capture.readers.protocol import TOP_ONLY, Item, LiveSource, Reader, size_and_time
from afterword.capture.values import Fields, fields_of, text_of
from afterword.system.places import Places

_COLUMNS = ("id", "session_id", "time_created", "data")
_RECENT_SECONDS = 86_400


class _Store:
    """An upgraded database keeps the tables of version 1, frozen, so those are read only without the newer ones."""

    def __init__(self, file: InputFile, database: ForeignDatabase) -> None:
        self._file = file
        self._database = database
        self._has_parts = "session_v2" not in database.tables
        self._sessions, self._messages = (
            ("session", "message") if self._has_parts else ("session_v2", "session_message")
        )
        self._updated = "time_updated" if database.has(self._messages, "time_updated") else "time_created"
        self._kind = "iif(json_valid(data), json_extract(data, '$.role'), NULL)" if self._has_parts else "type"
        self._parts_are_dated = self._has_parts and database.has("part", "session_id", "time_updated")

    @property
    def is_known(self) -> bool:
        has = self._database.has
        rest = has("part", "id", "message_id", "data") if self._has_parts else has(self._messages, "type", "seq")
        return rest and has(self._sessions, "id", "parent_id") and has(self._messages, *_COLUMNS)

    def read(self, position: Position | None) -> Iterator[Item]:
        """A session is read again when its mark changes, from its first row that is new or has changed."""
        sessions = self._database.all(f"SELECT * FROM {self._sessions} WHERE ifnull(parent_id, '') = ''")
        sessions.sort(key=lambda row: _number(row.get("time_created")))  # a fork follows its parent
        marks, known = self._marks(), (position or {}).get("sessions", {})
        places = {session: known[session] for session in marks if session in known}
        for number, row in enumerate(sessions):
            mark, before = marks.get(row["id"]), places.get(row["id"])
            if mark is None or mark == before:
                continue
            self._file.share_read = number / len(sessions)
            session = Session(self._file, row)
            newest = self._rows(row["id"], before)
            yield from self._turns(session, newest)
            if session.unfinished:  # from the last prompt again, next time
                last_turn = newest[_last_reply([each["kind"] for each in newest]) :]
                mark = mark | {"count": None, "updated": min(_number(each["updated"]) for each in last_turn)}
            places[row["id"]] = mark
            yield Checkpoint({"sessions": dict(places)})
        yield Checkpoint({"sessions": places})

    def _marks(self) -> dict[str, dict[str, int | None]]:
        rows = self._database.all(
            f"""SELECT session_id, count(*) AS count, max({self._updated}) AS updated, max(rowid) AS row
                FROM {self._messages} GROUP BY 1"""
        )
        if self._parts_are_dated:
            counts = self._database.all("SELECT session_id, count(*) AS parts FROM part GROUP BY 1")
            parts = {row["session_id"]: row["parts"] for row in counts}
            rows = [row | {"parts": parts.get(row["session_id"])} for row in rows]
        return {
            session: {name: _number(value) for name, value in row.items()}
            for row in rows
            if isinstance(session := row.pop("session_id"), str)
        }

    def _rows(self, session: str, before: Fields | None) -> list[dict[str, Any]]:
        """Without their contents, from the prompt before the first change."""
        order = "time_created, id" if self._has_parts else "seq"
        rows = self._database.all(
            f"""SELECT rowid AS row, id, {self._kind} AS kind, time_created AS created, {self._updated} AS updated
                FROM {self._messages} WHERE session_id = ? ORDER BY {order}""",
            session,
        )
        if before is None:
            return rows
        since, touched = before["updated"], set()
        if self._parts_are_dated:
            late = "SELECT message_id FROM part WHERE session_id = ? AND time_updated >= ?"
            touched = {part["message_id"] for part in self._database.all(late, session, since)}
        prompt = 0
        for index, row in enumerate(rows):
            prompt = index if row["kind"] == "user" else prompt
            if _number(row["updated"]) >= since or row["row"] > before["row"] or row["id"] in touched:
                break
        return rows[prompt:]

    def _turns(self, session: Session, rows: list[dict[str, Any]]) -> Iterator[Item]:
        last_reply = _last_reply([row["kind"] for row in rows])
        for index, row in enumerate(rows):
            with self._file.skipping("A message"):
                for cell in self._database.all(f"SELECT data FROM {self._messages} WHERE rowid = ?", row["row"]):
                    message = object_in(cell["data"])
                    parts = self._parts(row["id"]) if self._has_parts else parts_in(message)
                    turn = Turn(row["kind"], message, parts, row["created"], row["updated"], index < last_reply)
                    yield from session.feed(turn)

    def _parts(self, message: object) -> list[Fields]:
        cells = self._database.all("SELECT data FROM part WHERE message_id = ? ORDER BY id", message)
        return [object_in(cell["data"]) for cell in cells]


def _number(value: object) -> int:
    return value if isinstance(value, int) else 0


def _last_reply(kinds: list[object]) -> int:
    return max((index for index, kind in enumerate(kinds) if kind == "assistant"), default=0)


def _read(file: InputFile, position: Position | None) -> Iterator[Item]:
    if file.name.endswith(".json") and not file.is_database:
        yield from _read_files(file)
        return
    with opened(file) as database:
        if (store := _Store(file, database)).is_known:
            yield from store.read(position)
        elif database.tables:
            yield Passed.FOREIGN


def _read_files(file: InputFile) -> Iterator[Item]:
    """Version 1.1 has a file for each session, message and part."""
    header = fields_of(file.whole())
    if header.get("parentID") or not _is_name(header.get("id")):
        return
    session = Session(file, header)
    messages = [message for message in _objects(file, "message", header["id"]) if _is_name(message.get("id"))]
    messages.sort(key=lambda message: _number(fields_of(message.get("time")).get("created")))
    last_reply = _last_reply([message.get("role") for message in messages])
    for index, message in enumerate(messages):
        parts, created = list(_objects(file, "part", message["id"])), fields_of(message.get("time")).get("created")
        with file.skipping("A message"):
            yield from session.feed(Turn(message.get("role"), message, parts, created, created, index < last_reply))


def _is_name(value: object) -> bool:
    return text_of(value).replace("-", "_").isidentifier()


def _objects(file: InputFile, kind: str, owner: str) -> Iterator[Fields]:
    folder = f"../../{kind}/{owner}"
    for name in file.names_beside(folder):
        if name.endswith(".json") and (each := file.beside(f"{folder}/{name}")):
            with file.skipping(name):
                yield fields_of(each.whole())


def _recognises(file: InputFile) -> bool:
    if file.is_database:
        tables = tables_of(file)
        return file.name == "opencode.db" or "session_v2" in tables or {"session", "message", "part"} <= tables
    return any(text_of(record.get("id")).startswith("ses_") and "directory" in record for record in file.sample)


def _database(places: Places) -> Path:
    name = places.variables.get("OPENCODE_DB") or "opencode.db"
    return places.moved("XDG_DATA_HOME", ".local/share") / "opencode" / name


def _wants(name: str) -> bool:
    if name.endswith(".json"):
        return name.startswith("ses_")
    return name == _database(Places()).name or (name.startswith("opencode") and name.endswith(".db"))


def _stamp(entry: os.DirEntry[str]) -> str:
    """A session's file may stand still while its newest message and that one's parts are written."""
    if not entry.name.endswith(".json"):
        return stamp_with_log(entry)
    storage, times = Path(entry.path).parents[2], []
    with suppress(FileNotFoundError, ValueError):
        messages = storage / "message" / entry.name.removesuffix(".json")
        times.append(messages.stat().st_mtime)
        if times[0] > time.time() - _RECENT_SECONDS:
            newest = max(messages.iterdir())
            times.append(newest.stat().st_mtime)
            times.append((storage / "part" / newest.stem).stat().st_mtime)
    return f"{size_and_time(entry)} {times}"


READER = Reader(
    "opencode",
    _recognises,
    _read,
    LiveSource("OpenCode", lambda places: _database(places).parent, (TOP_ONLY, "storage/session"), _wants, _stamp),
    passes_over=frozenset({"session_diff", "tool-output"}),
)
