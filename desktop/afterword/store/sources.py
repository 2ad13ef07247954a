"""The live sources that the person turned on, and how far each of their files has been read."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from afterword.domain.time import Moment, now
from afterword.store.database import Transaction


class Cursor(NamedTuple):
    source: str
    path: str
    stamp: str  # empty while more is left
    position: Mapping[str, Any] | None
    damage: str | None
    afresh: bool  # read from its start, so earlier damage no longer counts
    understood: bool = False  # it gave a message or a turn that we know
    strange: int = 0  # records of an unknown kind since then, or else since the last cursor
    left_out_at: Moment | None = None  # of the newest message that was too old


async def switch_source(tx: Transaction, name: str, enabled: bool) -> None:
    await tx.run(
        "INSERT INTO sources (name, enabled) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET enabled = ?2", (name, enabled)
    )


async def limit_source(tx: Transaction, name: str, since: Moment | None) -> None:
    await tx.run(
        "INSERT INTO sources (name, enabled, since) VALUES (?1, 0, ?2) ON CONFLICT DO UPDATE SET since = ?2",
        (name, since),
    )


async def save_cursors(tx: Transaction, cursors: Sequence[Cursor]) -> None:
    """What was understood in any file of a source clears its earlier strange records: the format is still ours."""
    last_understood = {cursor.source: index for index, cursor in enumerate(cursors) if cursor.understood}
    for source in last_understood:
        await tx.run(
            "UPDATE cursors INDEXED BY strange_files SET strange = 0 WHERE source = ? AND strange > 0", (source,)
        )
    await tx.run_many(
        """INSERT INTO cursors (source, path, stamp, position, damage, damaged_at, strange, left_out_at)
           VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?8, ?9)
           ON CONFLICT DO UPDATE SET stamp = excluded.stamp, position = excluded.position,
               damage = iif(?7, ?5, ifnull(?5, damage)), damaged_at = iif(?7, ?6, ifnull(?6, damaged_at)),
               strange = iif(?7, 0, strange) + ?8,
               left_out_at = iif(?7, ?9, coalesce(max(?9, left_out_at), ?9, left_out_at))""",
        [
            (
                *(c.source, os.fsencode(c.path), c.stamp, c.position and json.dumps(c.position)),
                *(c.damage, c.damage and now(), c.afresh, c.strange * (index >= last_understood.get(c.source, 0))),
                c.left_out_at,
            )
            for index, c in enumerate(cursors)
        ],
    )


async def save_rereads(tx: Transaction, cursors: Sequence[Cursor]) -> None:
    """A position moves no further, since new messages were passed over. At the same place it has a fuller state."""
    await tx.run_many(
        """UPDATE cursors SET reread = 0, strange = min(strange, ?4),
               position = iif(json_extract(position, '$.offset') = json_extract(?3, '$.offset'), ?3, position)
           WHERE source = ?1 AND path = ?2""",
        [(c.source, os.fsencode(c.path), c.position and json.dumps(c.position), c.strange) for c in cursors if c.stamp],
    )


async def drop_cursors(tx: Transaction, source: str, paths: Iterable[str]) -> None:
    await tx.run_many("DELETE FROM cursors WHERE source = ? AND path = ?", [(source, os.fsencode(p)) for p in paths])


async def dismiss_damage(tx: Transaction, source: str) -> None:
    await tx.run("UPDATE cursors SET damage = NULL, damaged_at = NULL WHERE source = ? AND damage NOT NULL", (source,))
