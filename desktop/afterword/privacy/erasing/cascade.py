"""Deletes rows, and all that rests on them. A plan goes in short transactions, so a killed run can be planned again."""

import asyncio
import json
from collections.abc import Container, Sequence

from afterword.domain.memories import Memory
from afterword.domain.progress import Progress, no_progress
from afterword.privacy.causes import Cause
from afterword.privacy.erasing.plan import Plan
from afterword.privacy.erasing.sweep import Found
from afterword.privacy.erasing.wording import Cut
from afterword.privacy.suppressions import hide_echoes, hide_sentences
from afterword.store import actions, archive, changes, job_outcomes, memories, summaries
from afterword.store.archive import PASSAGE_LENGTH
from afterword.store.attachments import detach, leave_projects, remove_attachments
from afterword.store.conversations import clear_bare_titles, drop_title, remove_conversations
from afterword.store.database import EACH, Database, Queries, Row, Transaction, batches, each
from afterword.store.evidence import remove_evidence
from afterword.store.jobs import stop_learning
from afterword.store.messages import remove_messages
from afterword.store.texts import rewrite_texts
from afterword.store.tombstones import FORGOTTEN_QUOTE, NewTombstones
from afterword.text.sentences import sentence_spans, without_spans
from afterword.text.stems import gist

_MESSAGES_PER_TRANSACTION = 1000
_CUTS_PER_TRANSACTION = 200
_JOBS_PER_TRANSACTION = 20


async def tombstones_for(db: Queries, plan: Plan, as_of: int = 0) -> NewTombstones:
    new = NewTombstones(as_of) if as_of else NewTombstones()
    for memory in plan.memories:
        new.memory(memory.id)
    for key, said_at in plan.keys.items():
        new.statement(key, said_at)
    for claim, projects in plan.wording.claims.items():
        if None in projects:
            new.claim(claim)
    for cut in [*plan.cuts, *plan.found.cuts()]:
        new.sentence(cut.sentence, cut.said_at, anywhere=cut.anywhere)
    for source, external_id in plan.chosen.names:
        new.conversation(source, external_id)
    for attachment in plan.attachments:
        new.attachment(attachment["sha256"], attachment["said_at"])
    for address in await db.column(f"SELECT address FROM documents WHERE id IN {EACH}", (each(plan.chosen.documents),)):
        new.document(address)
    await _add_messages(db, plan, new)
    return new


async def _add_messages(db: Queries, plan: Plan, new: NewTombstones) -> None:
    cut_from = plan.found.sure["messages"]
    undated = f"SELECT id, fingerprint FROM messages WHERE id IN {EACH} AND said_at IS NULL"
    for message_id, fingerprint in await db.all(undated, (each(cut_from),)):
        for cut in cut_from[message_id]:
            new.part(fingerprint, cut.sentence)

    def add_messages(rows: list[Row]) -> None:
        for row in rows:
            new.message(*row)

    for ids in batches([*plan.chosen.messages, *plan.chosen.emptied], _MESSAGES_PER_TRANSACTION):
        rows = await db.all(f"SELECT fingerprint, text, said_at FROM messages WHERE id IN {EACH}", (each(ids),))
        await asyncio.to_thread(add_messages, rows)


async def hide_doubtful(database: Database, key: bytes, plan: Plan) -> None:
    async with database.transaction() as tx:
        await hide_sentences(tx, Cause.FORGOTTEN, plan.found.doubtful["messages"])
        for said_in, claims in plan.echoes.items():
            await hide_echoes(tx, key, Cause.FORGOTTEN, "\n".join(claims), said_in)


async def erase(database: Database, plan: Plan, *, keep_text: bool | None, progress: Progress = no_progress) -> None:
    """With `keep_text` None, jobs stay as they are: a backup may be of format 9, and a restore advances them."""
    chosen, found = plan.chosen, plan.found.sure["messages"]
    # A plan finds an excerpt's quotes by the message's text, so both go in one transaction.
    others = [message_id for message_id in found if message_id not in chosen.excerpts]
    for ids in batches(others, _CUTS_PER_TRANSACTION):
        async with database.transaction() as tx:
            await _cut_messages(tx, {message_id: found[message_id] for message_id in ids})
    async with database.transaction() as tx:
        await leave_projects(tx, [*chosen.messages, *chosen.emptied])
        await _cut_excerpts(tx, plan)
        await stop_learning(tx, chosen.conversations)
        await _drop_inherited_slots(tx, plan.memories)
        await _cut_other_texts(tx, plan)
        jobs = await _remove_planned(tx, plan)
        if keep_text is not None:
            await job_outcomes.advance(tx, jobs, keep_text=keep_text)
    for done, ids in enumerate(batches(chosen.messages, _MESSAGES_PER_TRANSACTION)):
        progress("Erasing", done * _MESSAGES_PER_TRANSACTION, len(chosen.messages))
        async with database.transaction() as tx:
            await remove_messages(tx, ids)
    for ids in batches(chosen.conversations, 200):
        async with database.transaction() as tx:
            late = await tx.column(f"SELECT id FROM messages WHERE conversation_id IN {EACH}", (each(ids),))
            await remove_messages(tx, late)
            await remove_conversations(tx, ids)


async def erase_archive(database: Database, progress: Progress = no_progress) -> None:
    """Leave of decided jobs what they would have left with the archive off."""
    jobs = await database.column("SELECT id FROM jobs WHERE text_decided")
    for done, ids in enumerate(batches(jobs, _JOBS_PER_TRANSACTION)):
        progress("Erasing", done * _JOBS_PER_TRANSACTION, len(jobs))
        async with database.transaction() as tx:
            decided = await tx.column(f"SELECT id FROM jobs WHERE text_decided AND id IN {EACH}", (each(ids),))
            await job_outcomes.erase_text(tx, decided)
    async with database.transaction() as tx:
        waiting = await tx.column("SELECT DISTINCT message_id FROM passages WHERE message_id IS NOT NULL")
        await archive.remove_passages(tx, waiting)
        await clear_bare_titles(tx, await tx.column("SELECT id FROM conversations"))


async def _cut_excerpts(tx: Transaction, plan: Plan) -> None:
    excerpts, emptied, found = plan.chosen.excerpts, plan.chosen.emptied, plan.found.sure["messages"]
    await archive.remove_passages(tx, emptied)
    await detach(tx, emptied)
    await _cut_messages(tx, {row_id: cuts for row_id, cuts in found.items() if row_id in excerpts})
    for row_id in await tx.column(
        f"SELECT DISTINCT conversation_id FROM messages WHERE id IN {EACH}", (each(excerpts),)
    ):
        await drop_title(tx, row_id)


async def _cut_messages(tx: Transaction, found: Found) -> None:
    await _cut(tx, "messages", "text", found)
    for row in await tx.all(f"SELECT * FROM passages WHERE message_id IN {EACH}", (each(found),)):
        await _cut_passage(tx, row, found[row["message_id"]])


async def _cut_passage(tx: Transaction, row: Row, cuts: list[Cut]) -> None:
    """A passage may join lines that the message has apart, or hold only a piece of a long sentence."""
    text = row["text"]
    spans = [(a, b) for a, b in sentence_spans(text) if any(_holds(text[a:b], cut.sentence) for cut in cuts)]
    if spans:
        await archive.shorten_passage(tx, row, without_spans(text, spans))


def _holds(piece: str, sentence: str) -> bool:
    return piece in sentence if len(sentence) > PASSAGE_LENGTH else f" {sentence} " in f" {piece} "


async def _drop_inherited_slots(tx: Transaction, forgotten: list[Memory]) -> None:
    """An edited memory keeps its old wording's slots, and a slot such as "lives in lisbon" gives that wording away."""
    for memory in forgotten:
        old = memory.statement.slots
        if not (versions := [slot for slot in old if slot.startswith(memories.VERSION_OF)]):
            continue
        for row in await tx.all(
            f"""SELECT id, text, slots FROM memories
                WHERE id IN (SELECT b.memory_id FROM memory_slots a JOIN memory_slots b USING (contest)
                             WHERE a.memory_id = ?)
                  AND EXISTS (SELECT 1 FROM json_each(slots) WHERE value IN {EACH})""",
            (memory.id, each(versions)),
        ):
            only_old = gist(memory.text) - gist(row["text"])
            revealing = {slot for slot in old if slot not in versions and gist(slot) & only_old}
            slots = [slot for slot in json.loads(row["slots"]) if slot not in revealing]
            await memories.set_slots(tx, row["id"], slots)


async def _cut_other_texts(tx: Transaction, plan: Plan) -> None:
    found = plan.found.sure
    await _cut(tx, "evidence", "quote", found["evidence"], if_empty=FORGOTTEN_QUOTE)
    await _cut(tx, "conversations", "title", found["conversations"])
    await _cut(tx, "documents", "title", found["documents"])
    await _cut(tx, "schedules", "text", found["schedules"], if_empty=FORGOTTEN_QUOTE)
    await summaries.remove_with_lines(tx, found["summary_lines"])
    if found["actions"]:
        await actions.remove_actions(tx, found["actions"])
    await changes.adopt_wording(tx, found["changes"])
    for row in await tx.all(f"SELECT * FROM passages WHERE id IN {EACH}", (each(found["passages"]),)):
        await _cut_passage(tx, row, found["passages"][row["id"]])


async def _cut(tx: Transaction, table: str, column: str, found: Found, if_empty: str = "") -> None:
    rows = await tx.all(f"SELECT id, {column} FROM {table} WHERE id IN {EACH}", (each(found),))
    cut = [(_without(text, found[row_id]) or if_empty, row_id) for row_id, text in rows if text]
    await rewrite_texts(tx, table, [column], cut)


def _without(text: str, cuts: list[Cut]) -> str:
    going = {cut.sentence for cut in cuts}
    return without_spans(text, [(a, b) for a, b in sentence_spans(text) if text[a:b] in going])


async def _remove_planned(tx: Transaction, plan: Plan) -> list[int]:
    """Returns the jobs, of conversations that stay, in which less is waiting now."""
    chosen, attachments = plan.chosen, [row["id"] for row in plan.attachments]
    # A change may have been approved since the plan was made.
    waited = each(row["id"] for row in plan.changes if row["state"] == "waiting")
    approved = await tx.column(f"SELECT memory_id FROM changes WHERE id IN {EACH} AND state = 'approved'", (waited,))
    memory_ids, change_ids = [*(memory.id for memory in plan.memories), *approved], [row["id"] for row in plan.changes]
    jobs = await remove_records(
        tx, chosen.evidence, memory_ids=memory_ids, change_ids=change_ids, forgotten_keys=plan.keys
    )
    jobs += await tx.column(f"SELECT job_id FROM messages WHERE id IN {EACH}", (each(chosen.excerpts),))
    jobs += await job_outcomes.jobs_behind(tx, attachments=attachments)
    await remove_attachments(tx, attachments)
    addresses = await tx.column(f"SELECT address FROM documents WHERE id IN {EACH}", (each(chosen.documents),))
    await archive.remove_documents(tx, addresses)
    return await tx.column(
        f"SELECT id FROM jobs WHERE id IN {EACH} AND conversation_id NOT IN {EACH}",
        (each(jobs), each(chosen.conversations)),
    )


async def remove_records(
    tx: Transaction,
    quotes: Sequence[int],
    *,
    memory_ids: Sequence[str] = (),
    change_ids: Sequence[int] = (),
    forgotten_keys: Container[str] = (),
) -> list[int]:
    """Delete these, and the changes and memories that are left without a quote. What those replaced is current again.

    A rejected proposal keeps its key, so that it is not proposed again, unless a tombstone now holds that key.
    Returns the jobs in which less is waiting now.
    """
    rows = await remove_evidence(tx, quotes)
    touched = {row["memory_id"] for row in rows} - {None}
    unsupported = await tx.column(
        "SELECT value FROM json_each(?) WHERE NOT EXISTS (SELECT 1 FROM evidence WHERE memory_id = value)",
        (each(touched),),
    )
    gone = [*memory_ids, *unsupported]
    going = await tx.all(
        f"""SELECT id, key, state = 'rejected' AND kind = 'keep' FROM changes c
            WHERE id IN {EACH} OR target_id IN {EACH}
            OR id IN {EACH} AND NOT EXISTS (SELECT 1 FROM evidence WHERE change_id = c.id)""",
        (each(change_ids), each(gone), each({row["change_id"] for row in rows} - {None})),
    )
    jobs = await job_outcomes.jobs_behind(tx, changes=[row["id"] for row in going])
    kept = {change_id for change_id, key, rejected in going if rejected and key.split()[0] not in forgotten_keys}
    await changes.remove(tx, {row["id"] for row in going} - kept)
    await remove_evidence(tx, await tx.column(f"SELECT id FROM evidence WHERE change_id IN {EACH}", (each(kept),)))
    await changes.erase_words(tx, kept)
    await memories.remove(tx, gone)
    for memory_id in touched.difference(gone):
        await memories.redate(tx, memory_id)
    return list({*jobs, *(row["job_id"] for row in rows if row["job_id"])})
