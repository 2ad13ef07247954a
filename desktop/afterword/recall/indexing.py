"""Giving vectors to the memories and passages that have none. Keywords need no such step: triggers index them."""

import re
from collections.abc import Sequence
from itertools import accumulate

from afterword.domain.progress import Progress
from afterword.recall.embedding import Embedder
from afterword.recall.model_files import ModelFiles
from afterword.store import search_indexes
from afterword.store.database import Database, Row
from afterword.system.locks import hold
from afterword.system.paths import Home
from afterword.text.sentences import sentences

MOST_PIECES = 12

_BATCH = 256
_DISCARDED_AT_ONCE = 2000
_MACHINE_WORD = re.compile(
    r"""[/\\_=`{}<>|\[\]@#+]|":|::|--|\w\(|[a-z][A-Z].*[A-Z]|\d[a-z]+\d|\w[.:-]\w+[.:-]\w+[.:-]\w"""
)
_PUNCTUATION = ".,:;!?\"'()*“”‘’—–-…"
_PROSE_SHARE = 0.75
_WORDS_OF_A_PASTE = 8
_OPENING_LENGTH = 240  # characters


def sentences_per_piece(count: int) -> int:
    """A passage gets a vector for each sentence, or for each few if it has many."""
    return max(1, -(-count // MOST_PIECES))


def pieces(item: int, text: str, *, is_work: bool = False, opens: bool = True, closes: bool = True) -> list[str]:
    """An empty one stands for sentences that are left to keywords. `opens` and `closes` are said of its message."""
    if item < 0 or not (found := sentences(text)):
        return [text]
    size = sentences_per_piece(len(found))
    whole = [_in_words(" ".join(found[start : start + size])) for start in range(0, len(found), size)]
    return list(map(_unpunctuated, _request_in(whole, opens, closes))) if is_work else whole


def _request_in(prompt: list[str], opens: bool, closes: bool) -> list[str]:
    """The request stands before or after what was pasted, which would blur its meaning."""
    kept = [opens and start < _OPENING_LENGTH for start in accumulate(map(len, prompt[:-1]), initial=0)]
    kept[-1] |= closes
    return [piece * is_kept for piece, is_kept in zip(prompt, kept, strict=True)]


def _unpunctuated(piece: str) -> str:
    """Punctuation is a tenth of the tokens in prompts, and they are found as well without it."""
    return " ".join(filter(None, (word.strip(_PUNCTUATION) for word in piece.split())))


def _in_words(piece: str) -> str:
    """Paths, hashes and code are half of all tokens in prompts, and keywords find them better than meaning does."""
    words = piece.split()
    plain = [word for word in words if not (word.isascii() and _MACHINE_WORD.search(word))]
    return " ".join(plain if len(plain) >= _PROSE_SHARE * len(words) else plain[:_WORDS_OF_A_PASTE])


class Indexer:
    """Any batch may be killed, and two processes may take turns."""

    def __init__(self, home: Home, database: Database, embedder: Embedder) -> None:
        self._home = home
        self._database = database
        self._embedder = embedder

    async def waiting(self, files: ModelFiles) -> int:
        """How many items have no vector from this model."""
        return int(
            await self._database.value(
                """SELECT (SELECT count(*) FROM unembedded) + iif(model = ?, 0, (SELECT count(*) FROM vectors))
                   FROM vector_state""",
                (files.identity,),
            )
        )

    async def catch_up(self, progress: Progress) -> None:
        if not await self._database.value("SELECT EXISTS (SELECT 1 FROM index_sizes WHERE size > 0)"):
            return
        most = 0
        while (files := await self._embedder.prepare(progress)) and (left := await self.waiting(files)):
            most = max(most, left)
            progress("Indexing", most - left, most)
            async with hold(self._home, "indexing"):
                if await self._database.value("SELECT model FROM vector_state") == files.identity:
                    await self._embed_batch(files)
                else:
                    async with self._database.transaction() as tx:
                        await search_indexes.discard_vectors(tx, _DISCARDED_AT_ONCE, files.identity)

    async def _embed_batch(self, files: ModelFiles) -> None:
        rows = await self._next_batch()
        parts = [
            pieces(item, text or "", is_work=bool(is_work), opens=bool(opens), closes=bool(closes))
            for item, text, is_work, opens, closes in rows
        ]
        texts = [piece for part in parts for piece in part]
        embedded = await self._embedder.embed_bytes(texts, compact=True)
        if embedded is not None and self._embedder.files() == files:
            vectors = dict(zip(texts, embedded, strict=True))
            await self._store(
                files, rows, [(lengths(part), b"".join(map(vectors.__getitem__, part))) for part in parts]
            )

    async def _next_batch(self) -> list[Row]:
        """Memories first, then the latest passages."""
        return await self._database.all(
            """SELECT item, text, 0, 1, 1 FROM unembedded LEFT JOIN memories ON number = -item WHERE item < 0
               ORDER BY item LIMIT ?""",
            (_BATCH,),
        ) or await self._database.all(
            """SELECT item, text, project_id AND message_id,
                   item = (SELECT min(id) FROM passages WHERE message_id = s.message_id),
                   item = (SELECT max(id) FROM passages WHERE message_id = s.message_id)
               FROM unembedded LEFT JOIN passages s ON id = item
               WHERE item > 0 ORDER BY item DESC LIMIT ?""",
            (_BATCH,),
        )

    async def _store(self, files: ModelFiles, rows: Sequence[Row], vectors: Sequence[tuple[bytes, bytes]]) -> None:
        given = [
            {"item": row["item"], "text": row["text"], "lengths": sizes, "bytes": content}
            for row, (sizes, content) in zip(rows, vectors, strict=True)
        ]
        async with self._database.transaction() as tx:
            await search_indexes.store_vectors(tx, files.identity, given)


def lengths(texts: Sequence[str]) -> bytes:
    return bytes(min(max(len(text), 1), 255) for text in texts)
