"""Prompts that were typed while Claude Code was busy.

Most versions write such a prompt again when they deliver it. Versions 2.1.12 to 2.1.92 only note that it was queued
and then removed. Which it is shows at the end of the turn, so the turn's later messages are held until then.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from afterword.capture.items import Said, Titled
from afterword.capture.values import Fields, text_of


class _Stage(IntEnum):
    """In the order in which a later record is likely to repeat them."""

    DELIVERED = 1  # a record of its own follows
    REMOVED = 2  # one may follow
    WAITING = 3


@dataclass(slots=True, eq=False)
class _QueuedPrompt:
    written: str
    said: Said
    stage: _Stage = _Stage.WAITING


class PromptQueue:
    def __init__(self) -> None:
        self._entries: list[_QueuedPrompt] = []
        self._held: list[Said | Titled] = []

    @property
    def is_empty(self) -> bool:
        return not (self._entries or self._held)

    def add(self, written: str, said: Said) -> None:
        self._entries.append(_QueuedPrompt(written.strip(), said))

    def take(self, record: Fields) -> None:
        """Any operation but `enqueue`. Without content it means the oldest entry."""
        operation, written = record.get("operation"), text_of(record.get("content")).strip()
        waiting = [entry for entry in self._entries if entry.stage is _Stage.WAITING]
        named = [entry for entry in waiting if not written or _holds(written, entry.written)]
        if operation == "popAll":  # back into the editor, unsent
            self._entries = [entry for entry in self._entries if entry not in named]
        elif named and operation == "remove" and "reason" not in record and named[0].said.text:
            named[0].stage = _Stage.REMOVED
            self._held.append(named[0].said)
        elif named:
            named[0].stage = _Stage.DELIVERED

    def repeated(self, written: str, *, whole: bool = False, was_queued: bool = False) -> Said | None:
        """Drops what this record repeats. Returns the message that an earlier scan may have stored for it.

        A record may join several prompts. With `whole` it is not the person's, and repeats nothing by quoting it.
        """
        entries, text = sorted(self._entries, key=lambda entry: entry.stage), written.strip()
        entry = next((e for e in entries if _holds(text, e.written) and (text == e.written or not whole)), None)
        if entry is None and was_queued:  # spelled another way, as with a paste
            entry = next((entry for entry in entries if entry.stage is not _Stage.WAITING), None)
        if entry is None:
            return None
        was_removed, entry.stage = entry.stage is _Stage.REMOVED, _Stage.DELIVERED
        self._held = [item for item in self._held if item is not entry.said]
        entry.written = ""  # it stays for `turn_began`
        if was_queued:
            self._entries.remove(entry)
        return entry.said if was_removed else None

    def reply_began(self) -> None:
        self._entries = [entry for entry in self._entries if entry.stage is not _Stage.DELIVERED]

    def turn_began(self) -> None:
        """A prompt that did not come from the queue shows that it was empty, as it is after a restart."""
        from_queue = any(entry.stage is _Stage.DELIVERED for entry in self._entries)
        self._entries = [entry for entry in self._entries if from_queue and entry.stage is _Stage.WAITING]

    def hold(self, item: Said | Titled) -> None:
        self._held.append(item)

    def release(self, *, at_end: bool = False) -> Iterator[Said | Titled]:
        if at_end or all(entry.stage is not _Stage.REMOVED for entry in self._entries):
            held, self._held = self._held, []
            yield from held


def _holds(text: str, lines: str) -> bool:
    return bool(lines) and f"\n{lines}\n" in f"\n{text}\n"
