"""Pause stops capture, learning and sending. A private pause also leaves out what is said meanwhile."""

import json
from contextlib import suppress
from enum import StrEnum
from pathlib import Path

from afterword.domain.review import Origin
from afterword.domain.time import Moment, now
from afterword.store.database import Database, Queries, Transaction
from afterword.store.decisions import record_decision
from afterword.system.files import write_atomically


class Pause(StrEnum):
    PLAIN = "plain"
    PRIVATE = "private"


class Pauses:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def current(self) -> Pause | None:
        return await _current(self._database)

    async def pause(self, origin: Origin, *, private: bool = False) -> None:
        """Only `resume` ends a private pause: pausing again never weakens it."""
        async with self._database.transaction() as tx:
            current = await _current(tx)
            if current is None or (private and current is Pause.PLAIN):
                await _end(tx)
                await tx.insert("pauses", {"private": private, "started_at": now()})
                await record_decision(tx, "paused privately" if private else "paused", origin, detail="Afterword")
        await self._note_periods()

    async def resume(self, origin: Origin) -> None:
        async with self._database.transaction() as tx:
            if await _current(tx):
                await _end(tx)
                await record_decision(tx, "resumed", origin, detail="Afterword")
        await self._note_periods()

    async def private_periods(self) -> list[tuple[Moment, Moment]]:
        rows = await self._database.all("SELECT started_at, ifnull(ended_at, ?) FROM pauses WHERE private", (now(),))
        return [(start, end) for start, end in rows]

    async def _note_periods(self) -> None:
        if rows := await self._database.all("SELECT started_at, ended_at FROM pauses WHERE private"):
            with suppress(OSError):  # the pause itself holds
                write_atomically(periods_file(self._database.path), json.dumps(list(map(tuple, rows))).encode())


def periods_file(database: Path) -> Path:
    """The times of private pauses stand here too, so that they outlast a database that cannot be read."""
    return database.with_name("private-pauses.json")


def noted_periods(database: Path) -> list[tuple[Moment, Moment | None]]:
    with suppress(OSError, ValueError, TypeError):
        return [(int(start), end and int(end)) for start, end in json.loads(periods_file(database).read_bytes())]
    return []


async def _current(db: Queries) -> Pause | None:
    private = await db.value("SELECT private FROM pauses WHERE ended_at IS NULL")
    return None if private is None else Pause.PRIVATE if private else Pause.PLAIN


async def _end(tx: Transaction) -> None:
    await tx.run("UPDATE pauses SET ended_at = ? WHERE ended_at IS NULL", (now(),))
    await tx.run("DELETE FROM pauses WHERE NOT private")
