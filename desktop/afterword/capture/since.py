"""How far back a source is read."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta

from afterword.capture.items import Match, Said
from afterword.domain.errors import UsageError
from afterword.domain.messages import Role
from afterword.domain.time import Moment, from_datetime, local_day, minute_label, now, start_of

_DAYS = re.compile(r"(\d{1,5}) ?d(?:ays?)?")


def days_back(days: int) -> Moment:
    return start_of(local_day(now()) - timedelta(days=days))


def parse_since(text: str) -> Moment | None:
    """None stands for everything."""
    word = text.strip().lower()
    if word in ("all", "now"):
        return now() if word == "now" else None
    with suppress(ValueError, OverflowError, OSError):
        days = _DAYS.fullmatch(word)
        since = days_back(int(days[1])) if days else from_datetime(datetime.fromisoformat(word.upper()))
        if since > now():
            raise UsageError(f"{text} is in the future.", "To read only what you say from here on, give `now`.")
        return since if since > 0 else None
    raise UsageError(f"{text!r} does not say how far back.", "Give a day such as 2026-01-31, or 30d, now or all.")


def since_label(since: Moment) -> str:
    day = local_day(since)
    return day.isoformat() if since == start_of(day) else minute_label(since)


class AgeFilter:
    """Holds back the messages of one file that are too old.

    If those end off the record, a stand-in for that request takes their place, so that it still covers what follows.
    """

    def __init__(self, since: Moment | None) -> None:
        self._since = since
        self.requests: dict[tuple[str, str], Said] = {}  # that wait for a later message, by conversation and speaker
        self.conversations: set[str] = set()  # that lost a message
        self.left_out_at: Moment | None = None  # of the newest that was lost

    def sift(self, said: Said) -> Iterator[Said]:
        moment, key = said.asked_at or said.said_at, (said.conversation, said.speaker)  # a reply goes with its prompt
        if self._since is None or moment is None or moment >= self._since:
            if key in self.requests:
                yield self.requests.pop(key)
            yield said
            return
        self.conversations.add(said.conversation)
        self.left_out_at = max(moment, self.left_out_at or moment)
        if said.role is Role.USER and not said.picked:
            from afterword.capture.stand_ins import still_open  # late: its patterns take a while to compile

            before = self.requests.pop(key, None)
            if stand_in := still_open(before.text if before else "", said.text):
                identity = (said.conversation, "stand-in", moment)
                self.requests[key] = replace(
                    said,
                    text=stand_in.value,
                    identity=identity,
                    match=Match.TEXT,
                    attachments=(),
                    recoverable=False,
                    same_as=None,
                )
