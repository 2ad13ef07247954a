"""Masks the secrets that an earlier version stored, in the database or in a copy of it. It may be killed and repeated.

Fingerprints stay as they are. It also replaces the hashes of single words that format 10 kept.
"""

import asyncio
import json
import re
from collections.abc import Sequence
from functools import partial, reduce

from afterword.capture.known_secrets import load_masker
from afterword.capture.redaction import MASK, Masker, masked
from afterword.capture.secret_places import Span
from afterword.capture.secret_values import ValueKind, value_kind
from afterword.domain.memories import Statement
from afterword.privacy.causes import ANSWERED
from afterword.privacy.erasing.copies import clean_copies
from afterword.privacy.erasing.purge import Purge
from afterword.privacy.requests import ask_about_private_parts
from afterword.privacy.suppressions import rehash_format_10
from afterword.store import marks, memories, upgrades
from afterword.store.database import Database, Row, Transaction, batches, each
from afterword.store.home_key import home_key
from afterword.store.known_secrets import save_changes
from afterword.store.texts import keeping_actions, replace_in_copies, rewrite_texts
from afterword.store.tombstones import Tombstones
from afterword.system.locks import PURGE_LOCK, hold
from afterword.system.paths import Home
from afterword.text.words import words

# Messages come twice: a value may be named as a secret only after it was first said.
_PASSES = (
    ("messages", ("text",)),
    ("messages", ("text",)),
    ("passages", ("text",)),
    ("evidence", ("quote",)),
    ("changes", ("text", "subject", "topic")),
    ("memories", ("text", "subject", "topic")),
    ("conversations", ("title",)),
    ("documents", ("title",)),
    ("attachments", ("name",)),
    ("summary_lines", ("text",)),
    ("delivery_parts", ("text",)),
    ("schedules", ("text",)),
    ("actions", ("text",)),
)
_VALUE = re.compile(r"""[^\s"'`=()]{8,255}""")
_ROWS_PER_TRANSACTION = 2000
_ROWS_AT_ONCE = 50  # in a thread, which slows the window for as long as it runs
_ROWS_PER_PASS = 2**40  # the mark holds the pass and the last row as one number

Found = tuple[Row, dict[str, list[Span]]]  # a row, and the secrets in each of its columns


class Remasking:
    def __init__(self, home: Home, database: Database, tombstones: Tombstones, purge: Purge) -> None:
        self._home = home
        self._database = database
        self._tombstones = tombstones
        self._purge = purge

    async def step(self) -> None:
        """The running app's chore. New rules are left to it and to `learn`, so that no other command waits for them."""
        if await upgrades.owes_masking(self._database) or await upgrades.predates_masking_rules(self._database):
            async with hold(self._home, PURGE_LOCK):
                await self.mask(backups=True)
            await self._purge.resume()

    async def mask(self, *, backups: bool) -> None:
        """Call it with PURGE_LOCK held. The purge then rewrites the files."""
        home, database = self._home, self._database
        await self._purge.finish_erasing()
        repeats = await marks.get(database, upgrades.REPEATS)
        is_old = await upgrades.is_unmasked(database)
        if is_old or repeats or await upgrades.predates_masking_rules(database):
            masker = await load_masker(home, database)
            if is_old:
                await _learn_from_replies(database, masker)
            await mask_stored(home, database, masker)
            async with database.transaction() as tx:
                await upgrades.end_masking(tx)
                await marks.clear(tx, upgrades.REPEATS, at=repeats or 0)
        if backups and await marks.has(database, upgrades.UNMASKED_BACKUPS):
            # A database that was set aside may hold all that is left of something, and nobody asked for it to go.
            mask = partial(mask_stored, home, masker=await load_masker(home, database))
            await clean_copies(home, self._tombstones, mask, keep_damaged=True)
            await self._purge.owe_clean_up()
            async with database.transaction() as tx:
                await marks.clear(tx, upgrades.UNMASKED_BACKUPS)


async def mask_stored(home: Home, database: Database, masker: Masker) -> None:
    """A copy in an older format has no place for its progress or for what was learned, so it starts from the top."""
    mark = await marks.get(database, upgrades.UNMASKED)
    first, last = divmod(mark or 0, _ROWS_PER_PASS)
    tables = await database.column("SELECT name FROM sqlite_master")
    for number, (table, columns) in enumerate(_PASSES):
        if number < first or table not in tables:
            continue
        select = f"SELECT rowid AS row, * FROM {table} WHERE rowid > ? ORDER BY rowid LIMIT {_ROWS_PER_TRANSACTION}"
        while rows := await database.all(select, (last,)):
            found, last = [], rows[-1]["row"]
            for some in batches(rows, _ROWS_AT_ONCE):
                found += await asyncio.to_thread(_find, masker, some, columns, number == 0)
            async with database.transaction() as tx:
                for one in found:
                    await _rewrite(tx, tables, table, *one)
                if "known_secrets" in tables:
                    await save_changes(tx, masker.changes())
                if mark is not None:
                    await marks.advance(tx, upgrades.UNMASKED, number * _ROWS_PER_PASS + last)
        last = 0
    if "suppressions" in tables:
        async with database.transaction() as tx:
            await rehash_format_10(tx, home_key(home))
    if mark is not None:
        await ask_about_private_parts(database, home_key(home))


async def _learn_from_replies(database: Database, masker: Masker) -> None:
    """Where a prompt was masked and its reply was not, the reply's one new random value is taken for that secret."""
    for prompt, reply in await database.all(
        f"""SELECT p.text, m.text FROM messages p CROSS JOIN messages m ON m.conversation_id = p.conversation_id
            WHERE instr(p.text, ?) AND p.role = 'user' AND m.id > p.id AND p.id = {ANSWERED}""",
        (MASK,),
    ):
        new = {word.rstrip(".,;:") for word in _VALUE.findall(reply)}
        values = [word for word in new if word not in prompt and value_kind(word) is ValueKind.RANDOM]
        if len(values) == 1:
            masker.spans(f"password: {values[0]}")


def _find(masker: Masker, rows: Sequence[Row], columns: Sequence[str], in_turns: bool) -> list[Found]:
    found = []
    for row in rows:
        turn = (f"stored {row['conversation_id']}", row["role"] == "assistant") if in_turns else None
        spans = {column: some for column in columns if (some := masker.spans(row[column], turn))}
        if spans:
            found.append((row, spans))
    return found


async def _rewrite(tx: Transaction, tables: list[str], table: str, row: Row, spans: dict[str, list[Span]]) -> None:
    texts = {column: masked(row[column], some) for column, some in spans.items()}
    values = [row[column][start:end] for column, some in spans.items() for start, end in some]
    current = await tx.one(f"SELECT {', '.join(texts)} FROM {table} WHERE rowid = ?", (row["row"],))
    if current is None or any(current[column] != row[column] for column in texts):
        return  # erased or edited since it was read, which must not be undone
    if table == "messages":
        if "suppressions" in tables:
            await _mask_hidden_sentences(tx, row, spans["text"])
        async with keeping_actions(tx, tables, row["id"]):
            await rewrite_texts(tx, table, texts, [(texts["text"], row["row"])])
        # A piece of it may lack the words that gave the secret away.
        pieces = [(line, MASK, row["id"]) for value in values for line in value.splitlines() if len(line) > 3]
        await replace_in_copies(tx, pieces)
        return
    if table in ("memories", "changes"):  # a slot may spell out words of the text
        gone = {word[:6] for value in values for word in words(value) if len(word) > 3}
        texts["slots"] = each(slot for slot in json.loads(row["slots"]) if not any(word in slot for word in gone))
    await rewrite_texts(tx, table, texts, [(*texts.values(), row["row"])])
    if table == "memories":
        key = Statement(texts.get("text", row["text"]), subject=texts.get("subject", row["subject"])).key
        await memories.rekey(tx, row["id"], key)


async def _mask_hidden_sentences(tx: Transaction, message: Row, spans: list[Span]) -> None:
    """Before their message, since a sentence that it no longer holds word for word stops being hidden."""
    hidden = await tx.all("SELECT id, sentence, claim FROM suppressions WHERE message_id = ?", (message["id"],))
    mask = partial(_masked_piece, message["text"], spans)
    rows = [(mask(sentence), mask(claim), row_id) for row_id, sentence, claim in hidden]
    await rewrite_texts(tx, "suppressions", ("sentence", "claim"), rows)


def _masked_piece(text: str, spans: list[Span], piece: str) -> str:
    if (at := text.find(piece)) < 0:  # a claim may join several clauses
        return reduce(lambda rest, span: rest.replace(text[slice(*span)], MASK), spans, piece)
    inside = [(max(start - at, 0), min(end - at, len(piece))) for start, end in spans]
    return masked(piece, [(start, end) for start, end in inside if start < end])
