"""The person's one search, over memories, conversations and attachments. The order is recall's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from afterword.conversations.listing import Filter, Overview
from afterword.conversations.marks import Marker, term_marker
from afterword.conversations.service import Conversations
from afterword.conversations.typeahead import find_memories
from afterword.conversations.word_matches import word_matches
from afterword.domain.attachments import Attachment
from afterword.domain.memories import Memory
from afterword.domain.messages import ActionKind, Role
from afterword.domain.scope import EVERYTHING, Reach, Scope
from afterword.domain.time import Moment
from afterword.recall import ranking
from afterword.recall.probes import sentences_per_piece
from afterword.recall.query import checked
from afterword.recall.ranking import Candidate, Findings
from afterword.recall.service import Recall
from afterword.store.attachment_listing import Attachments
from afterword.store.database import Database, Row
from afterword.store.memory_reader import Memories
from afterword.store.rows import project_from
from afterword.system.threads import in_daemon_thread
from afterword.text.display import shorten
from afterword.text.sentences import sentence_spans
from afterword.text.terms import keywords
from afterword.text.titles import plain_line

_TOKENS = 2000  # as a budget, which sets how many candidates recall weighs
_MOST_HITS = 100
_MOST_BY_NAME = 5
_MOST_GUESSES = 3  # where nothing clearly matches
_ENOUGH_SHARE = 0.5  # of the query's words, by weight
_DESCRIPTION = 4  # words, from which a query describes something and does not name it
_ENOUGH_SCORE = 0.5  # of the best
_EXCERPT = 220
_GLANCE = 70  # characters that show in a narrow row
_LEAD = 24  # characters before the first match
_ANY = Filter()


@dataclass(frozen=True, slots=True)
class Hit:
    """A memory, an attachment, a message, a conversation found by its title, or else a page of an account."""

    key: str
    text: str
    said_at: Moment | None
    scope: Scope
    quote: str = ""  # the sentence of its message that it stands for
    excerpt: str = ""  # one line round the match
    marked: tuple[str, ...] = ()  # the words of the query as they are spelled there
    by_meaning: bool = False  # it holds none of the query's words
    speaker: str = ""
    by_assistant: bool = False
    action: ActionKind | None = None  # the text is what the agent edited or ran in reply to the message
    message_id: int | None = None
    conversation: Overview | None = None
    memory: Memory | None = None
    attachment: Attachment | None = None


def marker_for(query: str) -> Marker:
    """A lone letter or digit is everywhere, so it is marked only if nothing else was asked for."""
    terms = keywords(query)
    return term_marker([term for term in terms if len(term) > 1] or terms)


class Search:
    def __init__(self, database: Database, recall: Recall, conversations: Conversations) -> None:
        self._db = database
        self._recall = recall
        self._conversations = conversations

    async def find(self, query: str, only: Filter = _ANY, *, by_meaning: bool = True) -> list[Hit]:
        """Without `by_meaning` it never waits for the model."""
        if not (terms := keywords(query := checked(query))):
            return []
        marker = marker_for(query)
        in_project = only.project_id and Reach(personal=False, project_ids=frozenset({only.project_id}), withheld=True)
        findings = await self._recall.findings(query, in_project or EVERYTHING, _TOKENS, by_meaning=by_meaning)
        ranked = await self._ranked(findings)
        typed = [hit_for(memory) for memory in await find_memories(self._db, query, limit=_MOST_HITS // 5)]
        typed = [hit for hit in typed if _holds_all(hit.text, terms) or hit.key == query]
        files = await Attachments(self._db).kept(containing=query, limit=_MOST_HITS // 5)
        named = [_of_attachment(file, file.name) for file in files if _holds_all(file.name, terms)]
        titles, messages = await word_matches(self._db.path, query, only, names_days=bool(findings.query.periods))
        titled = list(map(_of_title, await self._conversations.named(titles)))
        said = list(map(_of_message, messages))
        hits: dict[str, Hit] = {}
        for hit in (*typed[:_MOST_BY_NAME], *titled, *ranked, *named, *said, *typed):
            hits.setdefault(hit.key, hit)
        known = await self._conversations.of_messages(hit.message_id for hit in hits.values() if hit.message_id)
        placed = [replace(hit, conversation=known.get(hit.message_id or 0, hit.conversation)) for hit in hits.values()]
        placed = [hit for hit in placed if _passes(hit, only)][:_MOST_HITS]
        marked = await in_daemon_thread(lambda: [with_excerpt(hit, marker) for hit in placed])
        unsure = {hit.key for hit in (*titled, *said)} - {hit.key for hit in ranked}  # perhaps inside another word
        return [hit for hit in marked if hit.marked or hit.key not in unsure]

    async def _ranked(self, findings: Findings) -> list[Hit]:
        candidates = _bearing_on_it(findings)
        ids = [candidate.record.row["id"] for candidate in candidates if candidate.record.is_memory]
        memories = {memory.id: memory for memory in await Memories(self._db).get_many(ids)}
        attached = [each.record.row["attachment_id"] for each in candidates if not each.record.is_memory]
        files = {file.id: file for file in await Attachments(self._db).get_many(filter(None, attached))}
        hits = []
        for candidate in candidates:
            record = candidate.record
            if record.is_memory:
                if not (memory := memories.get(record.row["id"])):
                    continue
                hit = hit_for(memory)
            elif file := files.get(record.row["attachment_id"]):
                hit = _of_attachment(file, record.text)
            elif record.message_id:
                hit = Hit(f"m{record.message_id}", record.text, record.said_at, record.scope)
                said = replace(hit, speaker=record.speaker, by_assistant=record.by_assistant, action=record.action)
                hit = replace(said, quote=_most_alike(candidate), message_id=record.message_id)
            else:
                hit = Hit(f"p{record.item}", record.text, record.said_at, record.scope, speaker=record.title)
            hits.append(replace(hit, by_meaning=bool(candidate.likeness and not candidate.terms)))
        return hits


def _bearing_on_it(findings: Findings) -> list[Candidate]:
    """An agent is also given what stands round a match. The person sees that on opening it."""
    clear = [candidate for candidate in findings.candidates if _is_clear(findings, candidate)]
    if not clear:
        return [one for one in findings.candidates if one.closeness >= ranking.RELATED][:_MOST_GUESSES]
    if len(findings.query.terms) < _DESCRIPTION:
        return clear
    # An answer shares few words with the description of its problem, so there the ranking is trusted.
    least, kept = _ENOUGH_SCORE * findings.candidates[0].score, set(map(id, clear))
    return [each for each in findings.candidates if id(each) in kept or (each.terms and each.score >= least)]


def _is_clear(findings: Findings, candidate: Candidate) -> bool:
    says_enough = candidate.terms or candidate.record.is_memory or len(keywords(candidate.record.text[:200])) > 3
    return (
        candidate.weight >= _ENOUGH_SHARE * findings.whole_weight
        or len(candidate.terms) > ranking.ENOUGH_TERMS
        or candidate.closeness >= (ranking.CONVINCING if says_enough else ranking.CLOSE)
    )


def _most_alike(candidate: Candidate) -> str:
    text, likeness = candidate.record.text, candidate.likeness
    if candidate.terms or not likeness or not (spans := sentence_spans(text)):
        return ""
    best = likeness.pieces.index(max(likeness.pieces)) * sentences_per_piece(len(spans))
    return text[slice(*spans[min(best, len(spans) - 1)])]


def _holds_all(text: str, terms: Sequence[str]) -> bool:
    return all(term_marker([term])(text) for term in terms)


def _passes(hit: Hit, only: Filter) -> bool:
    if only.source and not (hit.conversation and hit.conversation.source == only.source):
        return False
    if only.project_id and (hit.memory or hit.attachment) and hit.scope.project_id != only.project_id:
        return False
    if hit.said_at is None:
        return only.since is None and only.until is None
    return (only.since or hit.said_at) <= hit.said_at < (only.until or hit.said_at + 1)


def hit_for(memory: Memory) -> Hit:
    quote, message_id = next(((e.quote, e.message_id) for e in reversed(memory.evidence) if e.message_id), ("", None))
    return Hit(memory.id, memory.text, memory.said_at, memory.scope, quote, message_id=message_id, memory=memory)


def _of_title(one: Overview) -> Hit:
    return Hit(one.key, one.title, one.ended_at, Scope.of(one.project), conversation=one)


def _of_message(row: Row) -> Hit:
    hit = Hit(f"m{row['id']}", row["text"], row["said_at"], Scope.of(project_from(row)))
    return replace(hit, speaker=row["speaker"], by_assistant=row["role"] == Role.ASSISTANT, message_id=row["id"])


def _of_attachment(file: Attachment, text: str) -> Hit:
    return Hit(file.ref, text, file.said_at, file.scope, message_id=file.message_id, attachment=file)


def with_excerpt(hit: Hit, marker: Marker) -> Hit:
    """From the sentence that has most of the query's words."""
    text, start, cut = hit.text, max(0, hit.text.find(hit.quote)), False
    if not hit.memory and (found := marker(text)[:200]):
        lead = max(found, key=lambda at: len({text[a:b].lower() for a, b in found if 0 <= a - at[0] < _GLANCE}))
        near = max(0, lead[0] - _EXCERPT)
        spans = ((near + a, near + b) for a, b in sentence_spans(text[near : lead[1] + _EXCERPT]))
        start, end = next(span for span in spans if span[1] > lead[0])
        hit = replace(hit, quote=text[start:end])
        if lead[0] - start > _LEAD:
            later = max(text.rfind(" ", start, lead[0] - _LEAD), lead[0] - 2 * _LEAD)
            start, cut = max(start, later), later > start
    line = text if hit.memory else text[start:] if hit.action else plain_line(text[start : start + 2 * _EXCERPT])
    excerpt = "…" * cut + shorten(line, _EXCERPT)
    return replace(hit, excerpt=excerpt, marked=tuple(dict.fromkeys(excerpt[a:b] for a, b in marker(excerpt))))
