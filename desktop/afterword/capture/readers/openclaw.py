"""OpenClaw: `~/.openclaw/agents/<agent>/agent/openclaw-agent.sqlite`, and transcripts in `sessions` beside that."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from afterword.capture.files import InputFile
from afterword.capture.items import Checkpoint, DamagedFileError, Passed, Position, RecordError
from afterword.capture.limits import MAX_RECORD
from afterword.capture.readers.databases import ForeignDatabase, object_in, opened, stamp_with_log, tables_of
from afterword.capture.readers.openclaw_events import Session, Speakers
from afterword.capture.readers.protocol import Item, LiveSource, Reader
from afterword.capture.readers.transcripts import read_transcript
from afterword.capture.streams import up_to
from afterword.capture.values import Fields, fields_of, text_of
from afterword.system.agent_folders import FOLDERS

_DATABASE = "openclaw-agent.sqlite"
_TRANSCRIPT = re.compile(r"\.jsonl(?:\.reset\..*|\.zst|\.gz)?$")
_SET_ASIDE = re.compile(r"\.deleted\.|\.trajectory\.")
_ROOT = "../../.."
_PAGE = 200


def _read(file: InputFile, position: Position | None) -> Iterator[Item]:
    if file.is_database or file.name == _DATABASE:
        with opened(file) as database:
            yield from _read_database(file, database, position)
    elif not _SET_ASIDE.search(file.name) and (not file.growing or file.folder_name in ("sessions", "cold")):
        header = file.sample[0] if file.sample else {}
        if _is_cold(header):
            yield from _read_cold(file, header["sessionId"])
            return
        session = (header.get("type") == "session" and text_of(header.get("id"))) or file.name.partition(".")[0]
        speakers = _speakers_of(file, session, "..")
        yield from read_transcript(
            file, position, lambda _, state: Session(file, state, session=session, speakers=speakers, root=_ROOT)
        )


def _read_database(file: InputFile, database: ForeignDatabase, position: Position | None) -> Iterator[Item]:
    """A deleted session has no rows here, and its copy among the archives is never read."""
    if not (database.has("transcript_events", "session_id", "seq", "event_json") and _has_windows(database)):
        yield Passed.FOREIGN if database.tables else Passed.OTHER
        return
    ends = database.all("SELECT session_id, max(seq) AS seq FROM transcript_events GROUP BY 1 ORDER BY min(created_at)")
    windows = {row["session_id"]: row for row in database.all("SELECT * FROM session_windows")}
    generations = _generations(database)
    known = (position or {}).get("sessions", {})
    places = {row["session_id"]: known[row["session_id"]] for row in ends if row["session_id"] in known}
    for number, end in enumerate(ends):
        session, generation = end["session_id"], generations.get(end["session_id"])
        if session not in windows or not isinstance(session, str) or not isinstance(end["seq"], int):
            continue
        seq, seen_generation, state = places.get(session, (-1, generation, {}))
        if seen_generation != generation or seq > end["seq"]:
            seq, state = -1, {}
        speakers = Speakers.of(text_of(windows[session]["session_key"]), windows[session])
        events = Session(file, dict(state), session=session, speakers=speakers, root=_ROOT)
        file.share_read = number / len(ends)
        while speakers is not Speakers.NOBODY and seq < end["seq"] and (rows := _rows(database, session, seq)):
            for row in rows:
                yield from events.feed(_event_in(file, row))
            seq = rows[-1]["seq"]
            if (settled := events.state) is not None:
                places[session] = (seq, generation, settled)
                yield Checkpoint({"sessions": dict(places)})
    yield Checkpoint({"sessions": places})


def _has_windows(database: ForeignDatabase) -> bool:
    return database.has("session_windows", "session_id", "session_key")


def _generations(database: ForeignDatabase) -> dict[str, str]:
    """A session gets a new one when its transcript is rewritten."""
    if not database.has("transcript_rewrite_watermarks", "session_id", "generation"):
        return {}
    rows = database.all("SELECT session_id, generation FROM transcript_rewrite_watermarks")
    return {row["session_id"]: str(row["generation"]) for row in rows}


def _rows(database: ForeignDatabase, session: str, after: int) -> list[dict[str, Any]]:
    return database.all(
        """SELECT * FROM transcript_events WHERE session_id = ? AND seq > ? AND typeof(seq) = 'integer'
           ORDER BY seq LIMIT ?""",
        session,
        after,
        _PAGE,
    )


def _event_in(file: InputFile, row: Fields) -> Fields | None:
    with file.skipping("An event"):
        return object_in(row.get("event_json") or _unpacked(row.get("event_zstd")))
    return None


def _unpacked(cell: object) -> bytes:
    import zstandard

    if isinstance(cell, bytes):
        with suppress(zstandard.ZstdError), zstandard.ZstdDecompressor().stream_reader(cell) as stream:
            return up_to(stream, MAX_RECORD)
    raise RecordError("Its compressed data is damaged.")


def _is_cold(header: Fields) -> bool:
    return header.get("kind") == "header" and "generation" in header and isinstance(header.get("sessionId"), str)


def _read_cold(file: InputFile, session: str) -> Iterator[Item]:
    """Cold storage holds the database's rows of one old session."""
    events = Session(file, {}, session=session, speakers=_speakers_of(file, session, "../.."), root=f"{_ROOT}/..")
    rows = (record.value.get("row") for record in file.records() if fields_of(record.value).get("kind") == "event")
    return events.read(_event_in(file, fields_of(row)) for row in rows)


def _speakers_of(file: InputFile, session: str, agent_folder: str) -> Speakers:
    """The database overrides `sessions.json`. A session that nothing lists any more is judged by its messages alone."""
    if store := file.beside(f"{agent_folder}/agent/{_DATABASE}"):
        with suppress(DamagedFileError), opened(store) as database:
            if _has_windows(database):
                for window in database.all("SELECT * FROM session_windows WHERE session_id = ?", session):
                    return Speakers.of(text_of(window["session_key"]), window)
            deleted = "SELECT 1 FROM session_transcript_archives WHERE session_id = ? AND reason = 'deleted'"
            if database.has("session_transcript_archives", "session_id", "reason") and database.all(deleted, session):
                return Speakers.NOBODY
    index = file.beside("sessions.json")
    if index and index.path:
        status = index.path.stat()
        return _listed_at(index.path, status.st_size, status.st_mtime_ns).get(session, Speakers.PERSON)
    return _listed_beside(file).get(session, Speakers.PERSON)


@lru_cache(maxsize=1)
def _listed_at(path: Path, *_stamp: int) -> dict[str, Speakers]:
    """The index may be large, and each of its sessions asks for it."""
    return _listed_beside(InputFile.at(path))


def _listed_beside(file: InputFile) -> dict[str, Speakers]:
    entries = {key: fields_of(entry) for key, entry in file.object_beside("sessions.json").items()}
    return {text_of(entry.get("sessionId")): Speakers.of(key, entry) for key, entry in entries.items()}


def _recognises(file: InputFile) -> bool:
    if file.is_database:
        return file.name == _DATABASE or "transcript_events" in tables_of(file)
    return any(
        (record.get("type") == "session" and "id" in record and "cwd" in record)
        or (record.get("type") == "message" and "parentId" in record and "role" in fields_of(record.get("message")))
        or _is_cold(record)
        for record in file.sample
    )


def _wants(name: str) -> bool:
    return name == _DATABASE or bool(_TRANSCRIPT.search(name) and not _SET_ASIDE.search(name))


READER = Reader(
    "openclaw",
    _recognises,
    _read,
    LiveSource("OpenClaw", FOLDERS["openclaw"].locate, ("agents",), _wants, stamp_with_log),
    passes_over=frozenset({"codex-home"}),
)
