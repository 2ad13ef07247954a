"""What a curator is shown, and what it may answer."""

from dataclasses import dataclass

from afterword.domain.memories import EvidenceKind, Memory, Statement
from afterword.domain.messages import Message
from afterword.domain.scope import Project, ScopeKind
from afterword.domain.time import Moment


@dataclass(frozen=True, slots=True)
class WaitingLesson:
    """One that was proposed in this project, and that nobody has decided yet."""

    change_id: int | None  # None while its job is still being learned
    text: str
    said_at: Moment | None = None
    same_conversation: bool = True


@dataclass(frozen=True, slots=True)
class Batch:
    """New messages of one conversation, oldest first."""

    messages: tuple[Message, ...]
    project: Project | None = None
    lead_in: Message | None = None  # the assistant's words before these, when the first of these answers them
    known: tuple[Memory, ...] = ()  # related memories, the closest first
    waiting: tuple[WaitingLesson, ...] = ()  # oldest first


@dataclass(frozen=True, slots=True)
class Excerpt:
    """A message's own words, letter for letter."""

    message_id: int
    quote: str


@dataclass(frozen=True, slots=True)
class Proposal:
    statement: Statement
    scope: ScopeKind
    excerpt: Excerpt
    kind: EvidenceKind = EvidenceKind.SAID
    suggestion: Excerpt | None = None  # when the kind is `accepted`: what `excerpt` says yes to
    more: tuple[Excerpt, ...] = ()  # further quotes, which may be from earlier jobs and other conversations

    @property
    def excerpts(self) -> tuple[Excerpt, ...]:
        return (*filter(None, [self.suggestion]), self.excerpt, *self.more)
