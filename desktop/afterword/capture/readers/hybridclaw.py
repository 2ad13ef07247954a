"""HybridClaw: transcripts in `.session-transcripts`, and exports in `.session-exports`, which overlap them."""

import re
from collections.abc import Iterator

from afterword.capture.files import InputFile
from afterword.capture.items import Match, Position, Said
from afterword.capture.readers.protocol import Item, Reader
from afterword.capture.times import parse_time
from afterword.capture.values import keyed, name_of, role_of, spoken_text, text_of
from afterword.domain.messages import Role
from afterword.domain.time import SECOND

_MACHINES = ("heartbeat", "scheduler", "cron", "system")
_NAMELESS = ("user", "tui", "tui-user", "web", "web-user", "api")
_DATABASE_TIME = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(?:\.\d+)?")  # SQLite's own, in UTC


def _read(file: InputFile, _: Position | None) -> Iterator[Item]:
    session, asked_at, is_aside = file.name.partition(".")[0], None, False
    seen: set[tuple[str, str]] = set()
    for row in file.rows():
        session = name_of(row.get("sessionid")) or session
        role, own_id = role_of(row.get("role")), name_of(row.get("id"))
        if role is None or (own_id and (session, own_id) in seen):
            continue
        seen.add((session, own_id))
        with file.skipping():
            time, speaker = row.get("createdat"), ""
            said_at = parse_time(f"{time}Z" if _DATABASE_TIME.fullmatch(text_of(time)) else time)
            if role is Role.USER:
                asked_at, is_aside = said_at, name_of(row.get("userid")).lower() in _MACHINES
                speaker = "" if (name := name_of(row.get("username"))).lower() in _NAMELESS else name
            if not is_aside:
                # A transcript has no ids, and an export no milliseconds.
                identity, text = (session, said_at // SECOND if said_at else own_id), spoken_text(row.get("content"))
                yield Said(session, role, text, said_at, identity, Match.OCCURRENCE, speaker, asked_at=asked_at)


def _recognises(file: InputFile) -> bool:
    return any(
        "sessionid" in row
        and ("exportedat" in row or ("role" in row and not row.keys().isdisjoint(("channelid", "section"))))
        for row in map(keyed, file.sample)
    )


READER = Reader("hybridclaw", _recognises, _read)
