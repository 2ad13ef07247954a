"""The archive: the passages that search may return, derived from the messages of decided jobs."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from afterword.domain.scope import Scope, ScopeKind
from afterword.domain.text import printable, sentence_spans, spans_touching, without_spans
from afterword.domain.time import Moment
from afterword.storage.database import EACH, Transaction, each
from afterword.text.matching import repeats
from afterword.text.stems import gist

PASSAGE_LENGTH = 2000

_SHORTEST_ECHO = 3  # stems, so that a quote such as "yes, please" stands for nothing
_COLUMNS = "message_id, document_id, scope, project_id, said_at, by_assistant, text"
# An agent's proposal is a job with no messages, and may stand between two that have them.
_SIBLINGS = """FROM jobs WHERE conversation_id = (SELECT conversation_id FROM jobs WHERE id = :job)
               AND EXISTS (SELECT 1 FROM messages WHERE job_id = jobs.id)"""
_NEXT_JOB = f"SELECT id {_SIBLINGS} AND id > :job ORDER BY id LIMIT 1"
_PREVIOUS_JOB = f"SELECT id {_SIBLINGS} AND id < :job ORDER BY id DESC LIMIT 1"
# A lesson is the work itself, so its sentences stay as their conversation is, unless it was made private.
_GUARDS = "(c.state IN ('rejected', 'waiting') AND c.category != 'lesson' OR m.scope = 'private')"
_CLAIM = "e.message_id, e.quote, ifnull(m.text, c.text) AS claim, m.id IS NULL AS rejected"
_THIRD_PERSON = re.compile(r"(?i)^(?:the )?(?:user|person)\b")  # what an agent calls someone who said "I"

Span = tuple[int, int]
_Passage = tuple[object, ...]  # the values of _COLUMNS


@dataclass(frozen=True, slots=True)
class _Guarded:
    """A quote behind a rejected or waiting change, or a private memory."""

    message_id: int | None  # an agent's proposal cites none
    quote: str
    echoes: list[frozenset[str]]
    rejected: bool

    def spans_in(self, message_id: int, text: str, gists: dict[Span, frozenset[str]]) -> list[Span]:
        """Its own sentences, and any that repeat it: the assistant's echo would give it away too."""
        own = spans_touching(text, self.quote) if message_id == self.message_id else []
        return own + [span for span, stems in gists.items() if any(repeats(stems, echo) for echo in self.echoes)]


def echoes_of(text: str, quote: str) -> list[frozenset[str]]:
    """The gists by which a memory is repeated. A reply takes up "next Friday" from the quote, not the memory's date."""
    said = gist(quote)
    return [gist(text), said] if len(said) >= _SHORTEST_ECHO else [gist(text)]


async def archive_job(tx: Transaction, job_id: int) -> None:
    """Make the passages of a decided job, or make them again after its text or the decisions have changed."""
    await _archive(tx, job_id)
    await guard_echoes(tx, job_id)


async def withdraw_job(tx: Transaction, job_id: int) -> None:
    await tx.run("DELETE FROM passages WHERE message_id IN (SELECT id FROM messages WHERE job_id = ?)", (job_id,))
    await guard_echoes(tx, job_id)


async def guard_echoes(tx: Transaction, job_id: int) -> None:
    """Call when a job's proposals have changed. The reply that echoes one may be in the next job, already archived."""
    for neighbour in await tx.column(
        f"""SELECT id FROM jobs j WHERE id IN (({_PREVIOUS_JOB}), ({_NEXT_JOB})) AND text_decided AND (
                EXISTS (SELECT 1 FROM evidence WHERE job_id = :job AND kind = 'agent')
                OR j.id > :job AND EXISTS (
                    SELECT 1 FROM messages m CROSS JOIN evidence e ON e.message_id = m.id WHERE m.job_id = :job))""",
        {"job": job_id},
    ):
        await _archive(tx, neighbour)


async def rebuild_around(tx: Transaction, message_ids: Sequence[int]) -> None:
    """Archive these messages' jobs and the next ones again, after what their sentences stand behind has changed."""
    jobs = await tx.column(f"SELECT DISTINCT job_id FROM messages WHERE id IN {EACH}", (each(message_ids),))
    following = [await tx.value(_NEXT_JOB, {"job": job_id}) for job_id in jobs]
    for job_id in await tx.column(
        f"SELECT id FROM jobs WHERE id IN {EACH} AND text_decided", (each(jobs + following),)
    ):
        await _archive(tx, job_id)


async def put_document(
    tx: Transaction, address: str, *, origin: str, title: str, text: str, scope: Scope, said_at: Moment | None
) -> None:
    """Make text that was written elsewhere searchable, in place of any earlier text at that address."""
    await remove_document(tx, address)
    document_id = await tx.insert("documents", {"address": address, "origin": origin, "title": title})
    await _insert(
        tx, [(None, document_id, scope.kind, scope.project_id, said_at, 0, passage) for passage in _passages(text)]
    )


async def remove_document(tx: Transaction, address: str) -> None:
    await tx.run("DELETE FROM documents WHERE address = ?", (address,))


async def _archive(tx: Transaction, job_id: int) -> None:
    """Passages that would come out the same stay as they are, with their vectors."""
    (job,) = await tx.all(
        "SELECT c.id, c.project_id FROM jobs j JOIN conversations c ON c.id = j.conversation_id WHERE j.id = ?",
        (job_id,),
    )
    guarded = await _guarded(tx, job_id, job["id"])
    shared = (ScopeKind.PROJECT if job["project_id"] else ScopeKind.PRIVATE, job["project_id"])
    wanted: dict[int, list[_Passage]] = defaultdict(list)
    for message_id, text, said_at, by_assistant in await tx.all(
        "SELECT id, text, said_at, role = 'assistant' FROM messages WHERE job_id = ? AND text != '' ORDER BY id",
        (job_id,),
    ):
        open_text, private_text = _divide(message_id, text, guarded, has_project=bool(job["project_id"]))
        for scope, part in ((shared, open_text), ((ScopeKind.PRIVATE, None), private_text)):
            wanted[message_id] += [(message_id, None, *scope, said_at, by_assistant, cut) for cut in _passages(part)]
    stored: dict[int, list[_Passage]] = defaultdict(list)
    for row in await tx.all(
        f"SELECT {_COLUMNS} FROM passages WHERE message_id IN (SELECT id FROM messages WHERE job_id = ?) ORDER BY +id",
        (job_id,),
    ):
        stored[row["message_id"]].append(tuple(row))
    if outdated := [message_id for message_id, rows in stored.items() if rows != wanted.get(message_id)]:
        await tx.run(f"DELETE FROM passages WHERE message_id IN {EACH}", (each(outdated),))
    await _insert(tx, [row for message_id, rows in wanted.items() if rows != stored[message_id] for row in rows])


async def _insert(tx: Transaction, rows: list[_Passage]) -> None:
    """In one statement, because FTS5 writes a new segment of its index for each."""
    values = ", ".join(f"json_extract(value, '$[{index}]')" for index in range(7))
    await tx.run(
        f"INSERT INTO passages ({_COLUMNS}) SELECT {values} FROM json_each(?)",
        (json.dumps(rows, ensure_ascii=False),),
    )


async def _guarded(tx: Transaction, job_id: int, conversation_id: int) -> list[_Guarded]:
    """Of this job, the one before, and agents' proposals beside it. A conversation may have thousands of jobs."""
    rows = await tx.all(
        f"""SELECT {_CLAIM} FROM messages said CROSS JOIN evidence e ON e.message_id = said.id
            LEFT JOIN changes c ON c.id = e.change_id LEFT JOIN memories m ON m.id = e.memory_id
            WHERE said.job_id IN (:job, ({_PREVIOUS_JOB})) AND {_GUARDS}
            UNION ALL SELECT {_CLAIM} FROM jobs j CROSS JOIN evidence e ON e.job_id = j.id
            CROSS JOIN changes c ON c.id = e.change_id LEFT JOIN memories m ON m.id = e.memory_id
            WHERE j.conversation_id = :conversation AND e.kind = 'agent' AND c.kind = 'keep' AND {_GUARDS}
              AND j.id BETWEEN ifnull(({_PREVIOUS_JOB}), 0) AND ifnull(({_NEXT_JOB}), (SELECT max(id) FROM jobs))""",
        {"job": job_id, "conversation": conversation_id},
    )
    return [
        _Guarded(message, quote, echoes_of(claim if message else _THIRD_PERSON.sub("", claim), quote), bool(rejected))
        for message, quote, claim, rejected in rows
    ]


def _divide(message_id: int, text: str, guarded: list[_Guarded], *, has_project: bool) -> tuple[str, str]:
    """What the conversation's scope gets, and what only the person gets."""
    if not guarded:
        return text, ""
    gists = {(a, b): gist(text[a:b]) for a, b in sentence_spans(text)}
    rejected = {span for guard in guarded if guard.rejected for span in guard.spans_in(message_id, text, gists)}
    private = {
        span
        for guard in guarded
        if has_project and not guard.rejected
        for span in guard.spans_in(message_id, text, gists)
    }
    return without_spans(text, [*rejected, *private]), " ".join(text[a:b] for a, b in sorted(private - rejected))


def _passages(text: str) -> Iterator[str]:
    """Cut between sentences. Only one that is longer than a passage is cut inside, at a space if it has one."""
    text = printable(text)
    if len(text) <= PASSAGE_LENGTH:
        yield from filter(None, [text.strip()])
        return
    start = end = 0
    for first, last in sentence_spans(text):
        if last - start > PASSAGE_LENGTH:
            yield from filter(None, [text[start:end].strip()])
            start = first
        while last - start > PASSAGE_LENGTH:
            space = text.rfind(" ", start + 1, start + PASSAGE_LENGTH)
            cut = space if space > 0 else start + PASSAGE_LENGTH
            yield from filter(None, [text[start:cut].strip()])
            start = cut
        end = last
    yield from filter(None, [text[start:end].strip()])
