"""HybridClaw: transcripts in `.session-transcripts`, and exports in `.session-exports`, which overlap them."""

import re
from collections.abc import Iterator

from afterword.capture.files import InputFile
from afterword.capture.items import Damage, Match, Passed, Position, RecordError, Said
from afterword.capture.readers.protocol import Item, Reader
from afterword.capture.times import parse_time
from afterword.capture.values import Fields, keyed, name_of, role_of, spoken_text, text_of
from afterword.domain.messages import Role
from afterword.domain.time import SECOND, Moment

_MACHINES = ("heartbeat", "scheduler", "cron", "system")
_NAMELESS = ("user", "tui", "tui-user", "web", "web-user", "api")
_DATABASE_TIME = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(?:\.\d+)?")  # SQLite's own, in UTC


class _Rows:
    def __init__(self, file: InputFile) -> None:
        self._session = file.name.partition(".")[0]
        self._seen: set[tuple[str, str]] = set()
        self._asked_at: Moment | None = None
        self._aside = False

    def said(self, row: Fields) -> Said | None:
        self._session = name_of(row.get("sessionid")) or self._session
        role, own_id = role_of(row.get("role")), name_of(row.get("id"))
        if role is None or (self._session, own_id) in self._seen:
            return None
        if own_id:
            self._seen.add((self._session, own_id))
        time = row.get("createdat")
        said_at = parse_time(f"{time}Z" if _DATABASE_TIME.fullmatch(text_of(time)) else time)
        name = name_of(row.get("username")) if role is Role.USER else ""
        if role is Role.USER:
            self._asked_at, self._aside = said_at, name_of(row.get("userid")).lower() in _MACHINES
        if self._aside:
            return None
        return Said(
            self._session,
            role,
            spoken_text(row.get("content")),
            said_at,
            # A transcript has no ids, and an export no milliseconds.
            identity=(self._session, said_at // SECOND if said_at else own_id),
            match=Match.OCCURRENCE,
            speaker="" if name.lower() in _NAMELESS else name,
            asked_at=self._asked_at,
        )


def _read(file: InputFile, _: Position | None) -> Iterator[Item]:
    rows = _Rows(file)
    for line, row in file.rows():
        try:
            yield row if isinstance(row, Damage) else rows.said(row) or Passed.OTHER
        except RecordError as error:
            yield Damage(str(error), line)


def _recognises(file: InputFile) -> bool:
    return any(
        "sessionid" in row
        and ("exportedat" in row or ("role" in row and not row.keys().isdisjoint(("channelid", "section"))))
        for row in map(keyed, file.sample)
    )


READER = Reader("hybridclaw", _recognises, _read)
