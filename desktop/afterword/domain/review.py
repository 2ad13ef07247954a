"""Jobs, and the changes and attachments that wait in them for a decision."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from afterword.domain.attachments import Attachment as Attachment
from afterword.domain.errors import NotFoundError
from afterword.domain.memories import Evidence, EvidenceKind, Statement
from afterword.domain.messages import Conversation
from afterword.domain.scope import Scope
from afterword.domain.time import Moment
from afterword.text.display import counts

_MOST_SHOWN = 3


class JobState(StrEnum):
    QUEUED = "queued"
    CONSENT = "consent"
    LEARNING = "learning"
    REVIEW = "review"
    DONE = "done"
    FAILED = "failed"
    REJECTED = "rejected"


class ChangeKind(StrEnum):
    ADD = "add"
    REPLACE = "replace"
    FORGET = "forget"
    MERGE = "merge"


class Origin(StrEnum):
    """Where a decision was made."""

    WINDOW = "window"
    TERMINAL = "terminal"
    SCRIPT = "script"
    RULE = "rule"


@dataclass(frozen=True, slots=True)
class Change:
    id: int
    kind: ChangeKind
    statement: Statement
    scope: Scope
    evidence: tuple[Evidence, ...]
    replaces: tuple[str, ...] = ()  # the texts of the memories that approving it would retire
    tidying: bool = False  # it keeps a memory that is already there, so it cannot be amended
    erases: tuple[str, ...] = ()  # the first of the memories and words that a request to forget covers

    @property
    def ref(self) -> str:
        return f"c{self.id}"

    @property
    def effects(self) -> list[tuple[str, str]]:
        """What approving it does to each other text: a verb, and that text."""
        verb = "Merges with" if self.kind is ChangeKind.MERGE else "Replaces"
        return [*((verb, text) for text in self.replaces), *(("Erases", text) for text in self.erases)]

    @property
    def occasions(self) -> tuple[Evidence, ...]:
        """One quote for each time that it came up. A yes belongs to the words that it answers."""
        by_message = {quote.message_id or quote: quote for quote in reversed(self.evidence)}
        firsts = [quote for quote in self.evidence if by_message[quote.message_id or quote] is quote]
        return (*firsts[:1], *(quote for quote in firsts[1:] if quote.kind is not EvidenceKind.ACCEPTED))

    @property
    def times(self) -> int:
        """In how many messages it was said or found. `Inbox.to_decide` counts the same."""
        told = {quote.message_id for quote in self.evidence if quote.kind is not EvidenceKind.ACCEPTED}
        return 1 if self.tidying else max(1, len(told - {None}))

    @property
    def is_exchange(self) -> bool:
        """Whether its first two quotes are the agent's words and the person's yes to them."""
        if self.tidying or len(self.evidence) < 2:
            return False
        first, second = self.evidence[:2]
        answered = first.kind in (EvidenceKind.ACCEPTED, EvidenceKind.FOUND) and second.kind is EvidenceKind.ACCEPTED
        return answered and first.conversation == second.conversation

    @property
    def main_evidence(self) -> tuple[Evidence, ...]:
        """What to show beside it: an exchange, a quote of each memory of a tidy-up, or the ways that it was said."""
        if self.is_exchange or self.tidying:
            return self.evidence[:2]
        alike = {quote.quote: quote for quote in reversed(self.evidence) if quote.kind is self.evidence[0].kind}
        return tuple(quote for quote in self.evidence if quote.quote and alike.get(quote.quote) is quote)[:_MOST_SHOWN]


@dataclass(frozen=True, slots=True)
class Job:
    id: int
    state: JobState
    conversation: Conversation
    said_at: Moment | None
    message_count: int
    attempts: int = 0
    retry_at: Moment | None = None
    error: str | None = None
    changes: tuple[Change, ...] = ()
    attachments: tuple[Attachment, ...] = ()
    shared_changes: tuple[Change, ...] = ()  # said here too, but listed under the job that proposed them first
    destination: str | None = None  # in `consent`: where its text would go
    tokens: int = 0  # that models have used on it
    builtin_reason: str | None = None  # why the agent that held its conversation could not learn it

    @property
    def ref(self) -> str:
        return f"j{self.id}"


@dataclass(frozen=True, slots=True)
class Selection:
    """Things to decide. A job stands for its waiting changes, never for its attachments."""

    jobs: tuple[int, ...] = ()
    changes: tuple[int, ...] = ()
    attachments: tuple[int, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.jobs or self.changes or self.attachments)

    @property
    def summary(self) -> str:
        kinds = (len(self.jobs), "job"), (len(self.changes), "change"), (len(self.attachments), "attachment")
        return " and ".join(counts(*kinds))

    @classmethod
    def parse(cls, refs: Iterable[str]) -> "Selection":
        found: dict[str, list[int]] = {"j": [], "c": [], "a": []}
        for ref in dict.fromkeys(refs):
            if not re.fullmatch(r"[jca][0-9]{1,15}", ref):
                raise NotFoundError(f"No job, change or attachment has the id {ref!r}.", "Run `afterword jobs`.")
            found[ref[0]].append(int(ref[1:]))
        return cls(tuple(found["j"]), tuple(found["c"]), tuple(found["a"]))
