"""Giving vectors to the memories and passages that have none. Keywords need no such step: triggers index them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import accumulate

from afterword.domain.errors import SettingsError
from afterword.domain.progress import Progress, no_progress
from afterword.domain.time import SECOND, now
from afterword.recall.embedding import OFF, RETRY_AFTER, Embedder
from afterword.recall.model_files import ModelFiles, is_hub_name
from afterword.recall.probes import sentences_per_piece
from afterword.store import search_indexes
from afterword.store.database import Database, Row
from afterword.system.locks import hold
from afterword.system.paths import Home
from afterword.text.display import counted
from afterword.text.sentences import sentences

_BATCH = 256
_DISCARDED_AT_ONCE = 2000
_MACHINE_WORD = re.compile(
    r"""[/\\_=`{}<>|\[\]@#+]|":|::|--|\w\(|[a-z][A-Z].*[A-Z]|\d[a-z]+\d|\w[.:-]\w+[.:-]\w+[.:-]\w"""
)
_PUNCTUATION = ".,:;!?\"'()*“”‘’—–-…"
_PROSE_SHARE = 0.75
_WORDS_OF_A_PASTE = 8
_OPENING_LENGTH = 240  # characters


class SearchMode(StrEnum):
    KEYWORDS = "keywords"
    HYBRID = "hybrid"


@dataclass(frozen=True, slots=True)
class SearchState:
    mode: SearchMode
    summary: str


def pieces(item: int, text: str, is_work: bool = False, opens: bool = True, closes: bool = True) -> list[str]:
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

    async def step(self) -> float | None:
        """The running app's chore."""
        await self.catch_up()
        failure = self._embedder.failure()
        return max(1, (failure.at + RETRY_AFTER - now()) / SECOND) if failure else None

    async def state(self) -> SearchState:
        try:
            name = self._embedder.model_name
        except SettingsError:
            return SearchState(SearchMode.KEYWORDS, "Unknown until the settings are corrected.")
        if name == OFF:
            return SearchState(SearchMode.KEYWORDS, "By keyword only: the embedding model is switched off.")
        if files := self._embedder.files():
            waiting = await self._waiting(files)
            rest = f" {counted(waiting, 'text')} still to index, found by keyword meanwhile." if waiting else ""
            return SearchState(SearchMode.HYBRID, f"By keyword and meaning ({name}).{rest}")
        if failure := self._embedder.failure():
            suspects = "the connection and the setting" if failure.model == name else "the setting"
            why = f"{failure.reason} Check {suspects} recall.model; it is tried again hourly."
        elif is_hub_name(name):
            why = f"the model {name} is downloaded when there is something to learn."
        else:
            why = f"there is no model at {name}. Set recall.model to the full path of a folder that holds one."
        return SearchState(SearchMode.KEYWORDS, f"By keyword only: {why}")

    async def _waiting(self, files: ModelFiles) -> int:
        """How many items have no vector from this model."""
        return int(
            await self._database.value(
                """SELECT (SELECT count(*) FROM unembedded) + iif(model = ?, 0, (SELECT count(*) FROM vectors))
                   FROM vector_state""",
                (files.identity,),
            )
        )

    async def catch_up(self, progress: Progress = no_progress) -> None:
        """Embed all that waits, after downloading the model if need be."""
        if not await self._database.value("SELECT EXISTS (SELECT 1 FROM index_sizes WHERE size > 0)"):
            return
        most = 0
        while (files := await self._embedder.prepare(progress)) and (left := await self._waiting(files)):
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
        parts = [pieces(item, text or "", *map(bool, place)) for item, text, *place in rows]
        vectors = await self._embedder.embed(files, [piece for part in parts for piece in part])
        if vectors and self._embedder.files() == files:
            given = [
                {"item": item, "text": text, "lengths": lengths(part), "bytes": b"".join(vectors[one] for one in part)}
                for (item, text, *_), part in zip(rows, parts, strict=True)
            ]
            async with self._database.transaction() as tx:
                await search_indexes.store_vectors(tx, files.identity, given)

    async def _next_batch(self) -> list[Row]:
        """Memories first, then the latest passages. The columns are the arguments of `pieces`."""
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


def lengths(texts: Sequence[str]) -> bytes:
    return bytes(min(max(len(text), 1), 255) for text in texts)
