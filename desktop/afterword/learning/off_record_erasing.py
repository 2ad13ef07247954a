"""Erases what is off the record, in whichever job of the conversation it lies, before any curator sees it."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from afterword.domain.messages import Message, Role
from afterword.domain.text import spans_touching, without_spans
from afterword.domain.time import now
from afterword.learning import queue
from afterword.learning.off_record import find_off_record
from afterword.learning.queue import Claim
from afterword.memory import archive, settling
from afterword.privacy.erasing.withdrawing import withdraw_attachments, withdraw_quotes
from afterword.storage.attachment_files import AttachmentFiles
from afterword.storage.compaction import compact, empty_log
from afterword.storage.database import EACH, Database, Queries, Row, Transaction, each
from afterword.storage.rows import message_from
from afterword.storage.titles import drop_title
from afterword.system.options import KEEP_CONVERSATIONS
from afterword.system.paths import Home
from afterword.system.settings import Settings

# A request is erased with the rest, so one that still reaches forward is stood in for by these words.
_STAND_INS = {"next": "Don't remember my next message.", "onward": "We're off the record."}
_UNKNOWN = "…"  # for a message whose text has gone, or has not come yet
_TO_REWRITE, _TO_CHECKPOINT = "off record in the files", "off record in the log"
_PATIENCE = 1


class OffRecord:
    def __init__(self, home: Home, database: Database, settings: Settings) -> None:
        self._files = AttachmentFiles(home.attachments)
        self._database = database
        self._settings = settings

    async def erase_from(self, job: Claim) -> Claim:
        """The job with the messages that still have text."""
        messages = job.messages
        if find_off_record(messages) or await _standing(self._database, job.conversation.id):
            async with self._database.transaction() as tx:
                await self._erase(tx, job.conversation.id)
                messages = await queue.messages_of(tx, job.job_id)
        return replace(job, messages=tuple(message for message in messages if message.text))

    async def clear_files(self) -> None:
        """Get erased words out of the indexes, the file and its log. Once for many jobs, since it rewrites them."""
        database = self._database
        if await database.value("SELECT 1 FROM marks WHERE name = ?", (_TO_REWRITE,)):
            await compact(database)
            async with database.transaction() as tx:
                await tx.run("UPDATE OR REPLACE marks SET name = ? WHERE name = ?", (_TO_CHECKPOINT, _TO_REWRITE))
        in_log = await database.value("SELECT 1 FROM marks WHERE name = ?", (_TO_CHECKPOINT,))
        if in_log and await empty_log(database, _PATIENCE):
            async with database.transaction() as tx:
                await tx.run("DELETE FROM marks WHERE name = ?", (_TO_CHECKPOINT,))

    async def _erase(self, tx: Transaction, conversation_id: int) -> None:
        rows = await tx.all("SELECT * FROM messages WHERE conversation_id = ? ORDER BY id", (conversation_id,))
        messages, before = _as_said(rows), await _standing(tx, conversation_id)
        left, standing = await asyncio.to_thread(_sort_out, messages, before)
        if standing != before:
            await tx.run(f"DELETE FROM off_record WHERE message_id IN {EACH}", (each(before),))
            await tx.run_many("INSERT INTO off_record VALUES (?, ?)", standing.items())
        if not left:
            return
        await tx.run_many("UPDATE messages SET text = ?2 WHERE id = ?1 AND text != ?2", left.items())
        quotes = await tx.all(f"SELECT id, message_id, quote FROM evidence WHERE message_id IN {EACH}", (each(left),))
        await withdraw_attachments(tx, [message_id for message_id, text in left.items() if not text], self._files)
        jobs = await withdraw_quotes(
            tx, [quote_id for quote_id, said_in, quote in quotes if quote not in left[said_in]]
        )
        await archive.rebuild_around(tx, list(left))
        jobs += [row["job_id"] for row in rows if row["id"] in left and row["job_id"]]
        await settling.settle(tx, jobs, keep_text=self._settings.get(KEEP_CONVERSATIONS))
        await drop_title(tx, conversation_id)
        await tx.run("REPLACE INTO marks VALUES (?, ?)", (_TO_REWRITE, now()))


def follow_request(standing: str, text: str) -> str:
    """A stand-in for any request that reaches beyond this message of the person's. `standing` came before it."""
    said = [Message(number, Role.USER, words) for number, words in enumerate((standing, text), 1)]
    return next((_STAND_INS[reach] for reach in _sort_out(said, {})[1].values()), "")


def _as_said(rows: Sequence[Row]) -> list[Message]:
    """A message that was stored late goes back to its place. A picked option goes with the reply that offered it."""
    messages: list[Message] = []
    for row in rows:
        message, place = message_from(row), len(messages)
        while row["late"] and place and message.said_at and (messages[place - 1].said_at or 0) > message.said_at:
            place -= 1
        messages.insert(place, replace(message, role=Role.ASSISTANT) if message.picked else message)
    return messages


async def _standing(db: Queries, conversation_id: int) -> dict[int, str]:
    rows = await db.all(
        """SELECT o.message_id, o.reach FROM off_record o CROSS JOIN messages m ON m.id = o.message_id
           WHERE m.conversation_id = ?""",
        (conversation_id,),
    )
    return {row["message_id"]: row["reach"] for row in rows}


def _sort_out(messages: Sequence[Message], standing: dict[int, str]) -> tuple[dict[int, str], dict[int, str]]:
    """What is left of each message that loses words, and the requests that reach beyond the last one."""
    told: list[Message] = []
    for message in messages:
        told.append(replace(message, text=_UNKNOWN) if message.role is Role.USER and not message.text else message)
        if reach := standing.get(message.id):
            told.append(replace(message, id=0, text=_STAND_INS[reach]))
    # Two more messages of each speaker show how far the requests reach.
    latest = {message.speaker: message for message in messages if message.role is Role.USER}.values()
    told += [replace(m, id=-2 * m.id - step, text=_UNKNOWN) for m in latest for step in (0, 1)]
    quotes: dict[int, list[str]] = defaultdict(list)
    for excerpt in find_off_record(told):
        quotes[excerpt.message_id].append(excerpt.quote)
    left = {
        m.id: without_spans(m.text, [span for quote in quotes[m.id] for span in spans_touching(m.text, quote)])
        for m in messages
        if m.id in quotes
    }
    return left, {m.id: "onward" if -2 * m.id - 1 in quotes else "next" for m in latest if -2 * m.id in quotes}
