"""Search by meaning, in the child process.

Memory holds one bit for each dimension of each vector, which is enough to draw up a shortlist. Only the shortlist's
vectors are read from the database and compared exactly.
"""

import functools
import sqlite3
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from afterword.recall import model
from afterword.recall.model import Vectors, unit
from afterword.recall.model_files import ModelFiles
from afterword.recall.probes import Likeness, Probe
from afterword.system.paths import sqlite_uri

_SHORTLIST = 4  # pieces for each item that is wanted
_BEST_PIECE = 0.4
_ROWS_AT_ONCE = 2000
_ENOUGH_FOR_A_MEAN = 200


class Stored:
    """The vectors of some items."""

    def __init__(self, rows: Sequence[tuple[int, bytes, bytes]]) -> None:
        self.items = [row[0] for row in rows]
        lengths = np.frombuffer(b"".join(row[1] for row in rows), np.uint8)
        stored = np.frombuffer(b"".join(row[2] for row in rows), np.int8)
        self.pieces = unit(stored.reshape(len(lengths), -1).astype(np.float32))
        self.counts = [len(row[1]) for row in rows]
        self._starts = np.cumsum([0, *self.counts[:-1]])
        self._weights = lengths.astype(np.float32)[:, None] ** 0.7

    @functools.cached_property
    def wholes(self) -> Vectors:
        """The mean of a text's sentences finds it as well as a vector of its own, and needs no second pass."""
        weighted = self.pieces * self._weights
        sums = weighted[self._starts]
        counts = np.array(self.counts)
        for offset in range(1, counts.max()):  # several times quicker than `np.add.reduceat`
            longer = np.flatnonzero(counts > offset)
            sums[longer] += weighted[self._starts[longer] + offset]
        return unit(sums)

    def likeness(self, query: Vectors, baseline: float, to_leaders: Vectors | None = None) -> dict[int, Likeness]:
        wholes, pieces = ((each @ query - baseline) / (1 - baseline) for each in (self.wholes, self.pieces))
        closeness = (1 - _BEST_PIECE) * wholes + _BEST_PIECE * np.maximum.reduceat(pieces, self._starts)
        kinship = np.zeros_like(wholes) if to_leaders is None else to_leaders
        listed = pieces.tolist()
        return {
            item: Likeness(close, listed[start : start + count], kin)
            for item, close, start, count, kin in zip(
                self.items, closeness.tolist(), self._starts.tolist(), self.counts, kinship.tolist(), strict=True
            )
        }


class Index:
    def __init__(self, path: Path) -> None:
        self._db = sqlite3.connect(f"{sqlite_uri(path)}?mode=ro", uri=True, isolation_level=None)
        self._chosen: dict[tuple[str, ...], list[NDArray[np.intp]]] = {}
        self._clear(None)

    def refresh(self, identity: str) -> bool:
        """Read what is new, or everything after a deletion or a restore. False while another model's are stored."""
        self._db.execute("BEGIN")
        with self._db:
            state = self._db.execute("SELECT model, epoch FROM vector_state").fetchone()
            if state != self._state or self._last != self._row(self._last[0] if self._last else 0):
                self._clear(state)
            if state[0] == identity:
                self._read_new()
        return len(self._items) > 0

    def shortlist(self, query: Vectors, probe: Probe) -> list[int]:
        distance = np.zeros(len(self._items), np.uint16)
        for column, word in zip(self._bits, _signs(query[None] - self.mean)[:, 0], strict=True):
            distance += np.bitwise_count(column ^ word)
        found = []
        for among, count in zip(self._within(tuple(probe.places)), (probe.memories, probe.passages), strict=True):
            if count:
                found += np.unique(self._items[among[_smallest(distance[among], count * _SHORTLIST)]]).tolist()
        return found

    def fetch(self, items: Sequence[int]) -> Stored | None:
        rows = self._db.execute(
            """SELECT item, lengths, bytes FROM vectors WHERE item IN (SELECT value FROM json_each(?))
               AND (SELECT model FROM vector_state) = ?""",
            (str(list(items)), self._state[0] if self._state else ""),
        ).fetchall()
        return Stored(rows) if rows else None

    def _within(self, places: tuple[str, ...]) -> list[NDArray[np.intp]]:
        """Where the memories' and the passages' pieces of these places are. The last answer is kept."""
        if places not in self._chosen:
            inside = np.isin(self._places, [self._place_codes.get(place, -1) for place in places])
            self._chosen = {places: [np.flatnonzero(inside & kind) for kind in (self._items < 0, self._items > 0)]}
        return self._chosen[places]

    def _clear(self, state: tuple[str, int] | None) -> None:
        self._state = state
        self._last: tuple[int, int, str, bytes, bytes] | None = None
        self._items: NDArray[np.int64] = np.zeros(0, np.int64)
        self._places: NDArray[np.int32] = np.zeros(0, np.int32)
        self._place_codes: dict[str, int] = {}
        self._bits: NDArray[np.uint64] = np.zeros((0, 0), np.uint64)
        self.latest: Stored | None = None  # the last shortlist, most of which a second round needs again
        self.mean: Vectors = np.zeros(1, np.float32)

    def _row(self, serial: int) -> object:
        return self._db.execute("SELECT * FROM vectors WHERE serial = ?", (serial,)).fetchone()

    def _read_new(self) -> None:
        rows = self._db.execute(
            "SELECT * FROM vectors WHERE serial > ? ORDER BY serial", (self._last[0] if self._last else 0,)
        )
        items, places, bits = [self._items], [self._places], [self._bits] if self._last else []
        while chunk := rows.fetchmany(_ROWS_AT_ONCE):
            stored = Stored([(item, lengths, content) for _, item, _, lengths, content in chunk])
            if not bits and len(stored.pieces) >= _ENOUGH_FOR_A_MEAN:
                self.mean = stored.pieces.mean(axis=0)  # what all texts share would waste bits
            codes = [self._place_codes.setdefault(row[2], len(self._place_codes)) for row in chunk]
            items.append(np.repeat(stored.items, stored.counts))
            places.append(np.repeat(np.array(codes, np.int32), stored.counts))
            bits.append(_signs(stored.pieces - self.mean))
            self._last = chunk[-1]
        if len(items) > 1:
            self._items, self._places, self._bits = np.concatenate(items), np.concatenate(places), np.hstack(bits)
            self._chosen.clear()


def _index_of(database: Path, files: ModelFiles) -> Index | None:
    """None when there is nothing to compare with. A database in trouble is for the parent's own queries to report."""
    try:
        index = _opened(database, database.stat().st_ino)
        return index if index.refresh(files.identity) else None
    except (sqlite3.Error, OSError):
        _opened.cache_clear()
        return None


def nearest(files: ModelFiles, database: Path, probe: Probe) -> dict[int, Likeness]:
    """The items most like the text, and the runners-up."""
    query, baseline = _embedded(files, probe.text), model.load(files).baseline
    if not (index := _index_of(database, files)):
        return {}
    if probe.known is None:
        index.latest = stored = index.fetch(index.shortlist(query, probe))
        return stored.likeness(query, baseline) if stored else {}
    # An answer in several parts repeats itself, not the query.
    leading = index.fetch(probe.leaders)
    theme = unit(leading.wholes.mean(axis=0)) if leading else query
    wanted = {*probe.known, *index.shortlist(unit(theme + query), probe)}
    found: dict[int, Likeness] = {}
    for stored in (index.latest, index.fetch(list(wanted.difference(index.latest.items if index.latest else ())))):
        if stored:
            found |= stored.likeness(query, baseline, stored.wholes @ unit(theme - index.mean))
    return {item: found[item] for item in wanted & found.keys()}


@functools.lru_cache(maxsize=1)
def _opened(database: Path, inode: int) -> Index:
    """A file that was put in the database's place is opened afresh."""
    return Index(database)


@functools.lru_cache(maxsize=16)
def _embedded(files: ModelFiles, text: str) -> Vectors:
    return np.asarray(model.load(files).embed([text])[0])


def _smallest(values: NDArray[np.uint16], count: int) -> NDArray[np.intp]:
    """Where they are. A sample gives a limit that leaves few to sort."""
    if len(values) <= count:
        return np.arange(len(values))
    sample = values[:: max(1, len(values) // (50 * count))]
    near = np.flatnonzero(values <= np.partition(sample, count)[count])
    return near[np.argpartition(values[near], count)[:count]]


def _signs(vectors: Vectors) -> NDArray[np.uint64]:
    """A row for each 64 dimensions, and a column for each vector."""
    packed = np.packbits(vectors > 0, axis=1)
    return np.ascontiguousarray(np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8))).view(np.uint64).T)
