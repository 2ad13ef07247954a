"""The archive: the passages that search may return, derived from the messages of learned jobs.

They are whole. What a reader gets of them is decided as it reads, by `privacy.visibility`.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator

from afterword.domain.scope import Scope, ScopeKind
from afterword.domain.time import Moment
from afterword.store.database import EACH, Row, Transaction, each
from afterword.text.display import printable
from afterword.text.sentences import sentence_spans

PASSAGE_LENGTH = 2000
ATTACHMENT_SCHEME = "attachment:"  # a document's address goes on with the SHA-256

_COLUMNS = "message_id, document_id, scope, project_id, said_at, by_assistant, text"
_OF_JOB = "message_id IN (SELECT id FROM messages WHERE job_id = ?)"

_Passage = tuple[object, ...]  # the values of _COLUMNS


async def archive_job(tx: Transaction, job_id: int) -> None:
    """Make the passages of a learned job, unless it has them. Only the person gets them until they are screened."""
    if not await tx.value(f"SELECT 1 FROM passages WHERE {_OF_JOB} LIMIT 1", (job_id,)) and await rebuild(tx, job_id):
        await tx.run("INSERT OR IGNORE INTO unscreened (job_id) VALUES (?)", (job_id,))


async def put_document(
    tx: Transaction, address: str, *, origin: str, title: str, text: str, scope: Scope, said_at: Moment | None
) -> None:
    """Make text that was written elsewhere searchable, in place of any earlier text at that address."""
    await remove_documents(tx, [address])
    document_id = await tx.insert("documents", {"address": address, "origin": origin, "title": title})
    await _insert(
        tx, [(None, document_id, scope.kind, scope.project_id, said_at, 0, passage) for passage in _passages(text)]
    )


async def put_attachment_text(tx: Transaction, attachment: Row, parts: Iterable[tuple[str, bool]]) -> None:
    """In place of its earlier text. Each part comes with whether it is life facts."""
    await remove_attachment_texts(tx, [attachment["id"]])
    scope = (attachment["scope"], attachment["project_id"]) if attachment["state"] == "approved" else ("private", None)
    documents: dict[bool, int] = {}
    rows: list[_Passage] = []
    for text, life_facts in parts:
        if life_facts not in documents:
            address = f"{ATTACHMENT_SCHEME}{attachment['sha256']}#{life_facts:d}"
            owner = {"attachment_id": attachment["id"], "life_facts": life_facts}
            documents[life_facts] = await tx.insert(
                "documents", {"address": address, "origin": "", "title": ""} | owner
            )
        rows += [(None, documents[life_facts], *scope, attachment["said_at"], 0, cut) for cut in _passages(text)]
    await _insert(tx, rows)


async def remove_attachment_texts(tx: Transaction, attachment_ids: Iterable[int]) -> bool:
    """Whether there were any."""
    change = f"DELETE FROM documents WHERE attachment_id IN {EACH} RETURNING id"
    return bool(await tx.column(change, (each(attachment_ids),)))


async def remove_documents(tx: Transaction, addresses: Iterable[str]) -> None:
    await tx.run(f"DELETE FROM documents WHERE address IN {EACH}", (each(addresses),))


async def rebuild(tx: Transaction, job_id: int) -> bool:
    """Passages that would come out the same stay as they are, with their vectors. False if it has no text."""
    wanted: dict[int, list[_Passage]] = {}
    for message_id, text, project_id, said_at, by_assistant, is_personal in await tx.all(
        """SELECT m.id, m.text, c.project_id, m.said_at, m.role = 'assistant', c.chosen_scope = 'personal'
           FROM messages m
           CROSS JOIN conversations c ON c.id = m.conversation_id WHERE m.job_id = ? AND m.text != '' ORDER BY m.id""",
        (job_id,),
    ):
        scope = (
            ScopeKind.PROJECT if project_id else ScopeKind.PERSONAL if is_personal else ScopeKind.PRIVATE,
            project_id,
        )
        wanted[message_id] = [(message_id, None, *scope, said_at, by_assistant, cut) for cut in _passages(text)]
    stored: dict[int, list[_Passage]] = defaultdict(list)
    for row in await tx.all(
        f"SELECT {_COLUMNS} FROM passages WHERE {_OF_JOB} ORDER BY +id",
        (job_id,),
    ):
        stored[row["message_id"]].append(tuple(row))
    if outdated := [message_id for message_id, rows in stored.items() if rows != wanted.get(message_id)]:
        await remove_passages(tx, outdated)
    await _insert(tx, [row for message_id, rows in wanted.items() if rows != stored[message_id] for row in rows])
    return bool(wanted)


async def remove_passages(tx: Transaction, message_ids: Iterable[int]) -> None:
    await tx.run(f"DELETE FROM passages WHERE message_id IN {EACH}", (each(message_ids),))


async def shorten_passage(tx: Transaction, row: Row, text: str) -> None:
    """It gets a new id, so that whatever was made from the old text goes."""
    await tx.run("DELETE FROM passages WHERE id = ?", (row["id"],))
    if text:
        await tx.insert("passages", dict(row) | {"id": None, "text": text})


async def rescope_passages(tx: Transaction, conversation_ids: Iterable[int], scope: Scope) -> None:
    await tx.run(
        f"""UPDATE passages SET scope = ?, project_id = ?
            WHERE message_id IN (SELECT id FROM messages WHERE conversation_id IN {EACH})""",
        (scope.kind, scope.project_id, each(conversation_ids)),
    )


async def move_passages(tx: Transaction, ids: Iterable[int], scope: Scope) -> None:
    change = f"UPDATE passages SET scope = ?, project_id = ? WHERE id IN {EACH}"
    await tx.run(change, (scope.kind, scope.project_id, each(ids)))


async def note_screened(tx: Transaction, job_ids: Iterable[int]) -> None:
    await tx.run(f"DELETE FROM unscreened WHERE job_id IN {EACH}", (each(job_ids),))


async def claim_outdated(tx: Transaction, job_ids: Iterable[int]) -> list[int]:
    """Those whose passages an earlier format made. The caller rebuilds them."""
    change = f"UPDATE unscreened SET rearchive = 0 WHERE rearchive AND job_id IN {EACH} RETURNING job_id"
    return await tx.column(change, (each(job_ids),))


async def _insert(tx: Transaction, rows: list[_Passage]) -> None:
    """In one statement, because FTS5 writes a new segment of its index for each."""
    values = ", ".join(f"json_extract(value, '$[{index}]')" for index in range(7))
    await tx.run(
        f"INSERT INTO passages ({_COLUMNS}) SELECT {values} FROM json_each(?)",
        (json.dumps(rows, ensure_ascii=False),),
    )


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
