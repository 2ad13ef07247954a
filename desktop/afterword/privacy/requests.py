"""Reads new messages for requests not to remember, and hides what each covers at once.

A sure request is then erased by the purge. One that is doubtful, or would take a memory or a whole conversation,
becomes a change that waits for the person. Either way, its rows in `suppressions` record what it covers.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from afterword.domain.memories import Evidence, EvidenceKind, Statement
from afterword.domain.messages import Message, Role
from afterword.domain.scope import PRIVATE
from afterword.privacy.causes import PROMPT_OF_CALL, Cause
from afterword.privacy.private_tags import split_private
from afterword.privacy.request_cover import WHOLE, Cover, Reading
from afterword.privacy.request_phrases import Extent, Request, is_worth_reading
from afterword.privacy.stand_ins import wording_of
from afterword.privacy.suppressions import hide_conversation, hide_echoes, hide_memories, hide_sentences
from afterword.store import changes, marks, open_requests
from afterword.store.database import EACH, Database, Queries, Row, Transaction, each
from afterword.store.evidence import add_evidence
from afterword.store.jobs import open_job, to_review
from afterword.store.open_requests import REPLY, Conversation, OpenRequest
from afterword.store.rows import message_from
from afterword.text.matching import surely_retells
from afterword.text.sentences import sentences
from afterword.text.stems import gist

_PAGE = 2000  # messages
_READ = "requests read"
_SAID = """SELECT m.* FROM conversations c CROSS JOIN messages m ON m.conversation_id = c.id
           WHERE c.source = ? AND c.external_id = ? AND ifnull(m.id <= ?, 1) ORDER BY +m.id"""
# The text of its change. It holds none of the person's words, since the change must outlast their erasure.
_WHAT = {
    Extent.HERE: "What you asked your agent not to remember",
    Extent.PREVIOUS: "What you said just before asking your agent not to remember it",
    Extent.NEXT: "What you said just after asking your agent not to remember it",
    Extent.ONWARD: "What you said off the record",
    Extent.EARLIER: "What you said before going back on the record",
    Extent.CONVERSATION: "This whole conversation",
    Extent.TAGGED: "What you put in private tags, which an earlier version stored",
}


async def read_requests(database: Database) -> bool:
    """Call it with the learning lock held, before a curator gets any message. Returns whether it hid anything."""
    found, read = False, await marks.get(database, _READ) or 0
    while rows := await database.all(
        """SELECT m.id, iif(m.role = 'user', m.text, ''), m.fingerprint, c.source, c.external_id FROM messages m
           CROSS JOIN conversations c ON c.id = m.conversation_id WHERE m.id > ? ORDER BY m.id LIMIT ?""",
        (read, _PAGE),
    ):
        last = rows[-1]["id"]
        asking = await asyncio.to_thread(
            lambda: {row[3:] for row in rows if is_worth_reading(row[1] or wording_of(row[2]))}
        )
        async with database.transaction() as tx:
            earlier = await open_requests.by_conversation(tx)
            for conversation in sorted(asking | ({row[3:] for row in rows} & earlier.keys())):
                found |= await _read(tx, conversation, read, last, earlier.get(conversation, []))
            await marks.advance(tx, _READ, last)
        read = last
    return found


async def covers_reply(db: Queries, conversation: Conversation, *, to_later_prompt: bool = False) -> bool:
    """Whether a request covers the reply that is under way, also one in messages that have not been read yet.

    That may be a reply `to_later_prompt` than any that is stored, which only a request that reaches on covers.
    """
    read, rows = await marks.get(db, _READ) or 0, await db.all(_SAID, (*conversation, None))
    earlier = (await open_requests.by_conversation(db)).get(conversation, [])
    reading = await asyncio.to_thread(Reading, _as_said(rows), read, earlier)
    return any(
        (request.reach != REPLY if to_later_prompt else request.reach == REPLY) for request in reading.left_open()
    )


async def ask_about_private_parts(database: Database, key: bytes) -> None:
    """Format 9 stored them. Each is hidden with its reply, and erased only if the person agrees."""
    for row in await database.all(
        """SELECT m.*, c.source, c.external_id FROM messages m CROSS JOIN conversations c ON c.id = m.conversation_id
           WHERE m.role = 'user' AND m.text LIKE '%<private>%'"""
    ):
        if parts := sentences(private := split_private(row["text"])[1]):
            cover = Cover()
            for part in parts:
                cover.add(message_from(row), part)
            first = min(cover.sentences[row["id"]], key=row["text"].find) or row["text"]
            cover.request = request = Request(first, Extent.TAGGED, "", sure=False, names_fact=False)
            after = "SELECT * FROM messages WHERE conversation_id = ? AND id > ? ORDER BY id"
            later = _as_said(await database.all(after, (row["conversation_id"], row["id"])))
            for reply in takewhile(lambda message: message.role is not Role.USER, later):
                cover.add(reply)
            cover.claims = parts
            await asyncio.to_thread(cover.add_repeats, later)
            async with database.transaction() as tx:
                await _ask_if_unsure(tx, cover, request, row, (row["source"], row["external_id"]))
                await _hide(tx, cover)
                await hide_echoes(tx, key, Cause.NEVER_STORED, private, row["external_id"])


async def _hide(tx: Transaction, cover: Cover) -> None:
    found = [(message_id, sentence) for message_id, some in cover.sentences.items() for sentence in some]
    await hide_sentences(tx, Cause.REQUEST, found, change_id=cover.change_id)


async def _read(tx: Transaction, conversation: Conversation, read: int, last: int, earlier: list[OpenRequest]) -> bool:
    rows = await tx.all(_SAID, (*conversation, last))
    reading = await asyncio.to_thread(Reading, _as_said(rows), read, earlier)
    for cover in reading.covers:
        if cover.request and cover.made_in:
            row = next(row for row in rows if row["id"] == cover.made_in.id)
            await _ask_if_unsure(tx, cover, cover.request, row, conversation)
        await _hide(tx, cover)
    await open_requests.replace(tx, conversation, reading.left_open())
    return any(cover.sentences for cover in reading.covers)


async def _ask_if_unsure(tx: Transaction, cover: Cover, request: Request, row: Row, conversation: Conversation) -> None:
    whole: list[int] = []
    if request.extent is Extent.CONVERSATION:
        whole = await tx.column("SELECT id FROM conversations WHERE source = ? AND external_id = ?", conversation)
    memories = await _memories_covered(tx, cover, whole)
    if request.extent not in (Extent.ONWARD, Extent.EARLIER):
        memories |= {memory["id"] for memory in await _saying_the_same(tx, cover, request, "memories")}
    if request.names_fact:  # it may wait as a proposal from another conversation
        waiting = await _saying_the_same(tx, cover, request, "changes WHERE state = 'waiting' AND kind = 'keep'")
        for message_id, quote in await tx.all(
            f"SELECT message_id, quote FROM evidence WHERE change_id IN {EACH} AND message_id IS NOT NULL",
            (each(change["id"] for change in waiting),),
        ):
            message = await tx.one("SELECT * FROM messages WHERE id = ?", (message_id,))
            if message and message["text"]:
                cover.add(message_from(message), quote)
    # After a restore the same request may be read again, and is then as the person left it.
    key = changes.request_key(row["fingerprint"], request.extent)
    known = await tx.value("SELECT id FROM changes WHERE key = ?", (key,))
    if request.sure and not memories and not known:
        return
    cover.change_id = known or await _ask(tx, key, request, row, conversation)
    await hide_memories(tx, Cause.REQUEST, memories, change_id=cover.change_id)
    for conversation_id in whole:
        await hide_conversation(tx, Cause.REQUEST, conversation_id, change_id=cover.change_id)


async def _memories_covered(db: Queries, cover: Cover, conversations: Sequence[int]) -> set[str]:
    """Those with a quote in the covered words or sent in reply to them, and those of these conversations alone."""
    quotes = await db.all(
        f"SELECT memory_id, message_id, quote FROM evidence WHERE message_id IN {EACH} AND memory_id IS NOT NULL",
        (each(cover.sentences),),
    )
    sent = await db.column(
        f"SELECT memory_id FROM evidence e WHERE kind = 'agent' AND +memory_id NOT NULL AND {PROMPT_OF_CALL} IN {EACH}",
        (each(message_id for message_id, some in cover.sentences.items() if WHOLE in some),),
    )
    alone = await db.column(
        f"""SELECT e.memory_id FROM evidence e LEFT JOIN messages m ON m.id = e.message_id
            LEFT JOIN jobs j ON j.id = e.job_id WHERE ? AND e.memory_id IS NOT NULL
            GROUP BY 1 HAVING min(coalesce(m.conversation_id, j.conversation_id, 0) IN {EACH})""",
        (bool(conversations), each(conversations)),
    )
    return {
        memory_id
        for memory_id, message_id, quote in quotes
        if any(sentence == WHOLE or sentence in quote or quote in sentence for sentence in cover.sentences[message_id])
    }.union(sent, alone)


async def _saying_the_same(db: Queries, cover: Cover, request: Request, table: str) -> list[Row]:
    said = [(sentence, stems) for sentence in cover.claims if (stems := gist(sentence))]

    def says_it(text: str) -> bool:
        claim = gist(text)
        return any(
            # "Forget my allergy" names "Allergic to hazelnuts".
            (request.names_fact and stems <= claim) or claim == stems or surely_retells(sentence, claim)
            for sentence, stems in said
            if not stems.isdisjoint(claim)
        )

    rows = await db.all(f"SELECT id, text FROM {table}") if said else []
    return await asyncio.to_thread(lambda: [row for row in rows if says_it(row["text"])])


async def _ask(tx: Transaction, key: str, request: Request, row: Row, conversation: Conversation) -> int:
    change_id = await changes.add(tx, key, "forget", Statement(_WHAT[request.extent]), PRIVATE)
    job_id = await open_job(tx, row["conversation_id"], row["said_at"])
    said = request.sentence if row["text"] else ""  # a stand-in's wording is not the person's
    quote = Evidence(EvidenceKind.SAID, said, row["said_at"], *conversation, message_id=row["id"])
    await add_evidence(tx, quote, change_id=change_id, job_id=job_id)
    await to_review(tx, job_id)
    return change_id


def _as_said(rows: Sequence[Row]) -> list[Message]:
    """A message that was stored late goes back to its place. A picked option goes with the reply that offered it."""
    placed: list[Row] = []
    for row in rows:
        place, is_late = len(placed), row["late"]
        while place and row["said_at"] and (placed[place - 1]["said_at"] or 0) > row["said_at"]:
            if not (is_late := is_late or placed[place - 1]["captured_at"] < row["captured_at"]):
                break
            place -= 1
        placed.insert(place, row)
    messages = [replace(message_from(row), text=row["text"] or wording_of(row["fingerprint"])) for row in placed]
    return [replace(one, role=Role.ASSISTANT) if one.picked else one for one in messages]
