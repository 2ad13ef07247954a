"""The sources, pauses, rules, grants and accounts as the person has set them since a backup. A restore keeps them."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from afterword.domain.time import Moment, now
from afterword.store.account_copies import PLACED
from afterword.store.database import EACH, Transaction, connect, each, translated

_ACCOUNT_TABLES = ("accounts", "account_pages", "account_lines", "account_links", "account_notes", "account_copies")
_PROJECTS = "SELECT a.account_id, p.id, p.folder FROM account_projects a JOIN projects p ON p.id = a.project_id"
_PLACED_COPIES = f"SELECT name, at FROM marks WHERE name GLOB '{PLACED}*'"
_PROBLEMS = "problems WHERE cause GLOB 'account:*'"
_COPIES = "documents WHERE address GLOB 'context-use://*'"


def carry_over(live_path: Path, restored_path: Path) -> None:
    """Blocks. Both databases must be of the current format. What the home never had is taken from the backup."""
    with translated(live_path), closing(connect(live_path)) as live, closing(connect(restored_path)) as restored:
        with restored:
            _counters(live, restored)
            sources = live.execute("SELECT name, enabled, since FROM sources")
            restored.executemany("REPLACE INTO sources (name, enabled, since) VALUES (?, ?, ?)", sources)
            _add_pauses(restored, live.execute("SELECT private, started_at, ended_at FROM pauses").fetchall())
            restored.executemany(
                "INSERT OR IGNORE INTO known_secrets VALUES (?)", live.execute("SELECT hash FROM known_secrets")
            )
            if _ever_had(live, "rules"):
                _rules(live, restored)
                _record_of_rules(live, restored)
            if _ever_had(live, "schedules"):  # so that no cancelled one comes back, and no reminder is repeated
                _copy_table(live, restored, "schedules")
            for table in ("grants", "model_keys"):
                if live.execute(f"SELECT 1 FROM {table}").fetchone():
                    _copy_table(live, restored, table)
        _accounts(live, restored)


def close_everything(restored_path: Path, periods: Sequence[tuple[Moment, Moment | None]]) -> None:
    """Blocks. For when the later decisions cannot be read: nothing is read, served or sent until the person says so."""
    with translated(restored_path), closing(connect(restored_path)) as restored, restored:
        _add_pauses(restored, [(True, *period) for period in periods])
        restored.execute("UPDATE sources SET enabled = 0")
        restored.execute("UPDATE grants SET revoked_at = ? WHERE revoked_at IS NULL", (now(),))
        restored.execute("UPDATE accounts SET state = 'disconnected', agents = 'none'")
        restored.execute(f"DELETE FROM {_PROBLEMS}")
        _drop_copies(restored)
        restored.execute("DELETE FROM rules WHERE about = 'sending' AND action = 'approve'")


async def drop_stale(tx: Transaction) -> None:
    """What the backup says of a moment that has passed."""
    await tx.run("UPDATE vector_state SET epoch = random()")  # a running app reads its vectors again
    await tx.run("DELETE FROM consents WHERE allowed")  # the job may have been discarded since
    await tx.run("DELETE FROM problems WHERE cause LIKE 'forgetting:%'")


def _counters(live: sqlite3.Connection, restored: sqlite3.Connection) -> None:
    """An id that an open window or a script still holds must not come to mean something else."""
    for name, highest in live.execute("SELECT name, seq FROM sqlite_sequence"):
        if not restored.execute(
            "UPDATE sqlite_sequence SET seq = max(seq, ?) WHERE name = ?", (highest, name)
        ).rowcount:
            restored.execute("INSERT INTO sqlite_sequence VALUES (?, ?)", (name, highest))


def _add_pauses(restored: sqlite3.Connection, pauses: Sequence[tuple[bool, Moment, Moment | None]]) -> None:
    restored.executemany("DELETE FROM pauses WHERE started_at = ?", [(started_at,) for _, started_at, _ in pauses])
    restored.execute("DELETE FROM pauses WHERE NOT private")
    if any(ended_at is None for *_, ended_at in pauses):
        restored.execute("UPDATE pauses SET ended_at = ? WHERE ended_at IS NULL", (now(),))
    restored.executemany("INSERT INTO pauses (private, started_at, ended_at) VALUES (?, ?, ?)", pauses)


def _rules(live: sqlite3.Connection, restored: sqlite3.Connection) -> None:
    restored.execute("DELETE FROM rules")
    rows = live.execute("SELECT * FROM rules ORDER BY action = 'ignore', id")  # it wins if two projects were one then
    columns = [column[0] for column in rows.description]
    for row in rows.fetchall():
        rule = dict(zip(columns, row, strict=True))
        for project_id in _same_projects(live, restored, rule["project_id"]) if rule["project_id"] else [None]:
            values = rule | {"project_id": project_id}
            restored.execute(f"REPLACE INTO rules VALUES ({', '.join('?' * len(rule))})", list(values.values()))
            rule["id"] = None


def _record_of_rules(live: sqlite3.Connection, restored: sqlite3.Connection) -> None:
    """A scan reads again what the backup lacks, and tells by this record what was ignored then."""
    restored.executemany(
        """INSERT INTO decisions (at, verb, origin, detail) SELECT ?1, ?2, ?3, ?4
           WHERE NOT EXISTS (SELECT 1 FROM decisions WHERE at = ?1 AND verb = ?2 AND detail = ?4)""",
        live.execute("SELECT at, verb, origin, detail FROM decisions WHERE verb GLOB '* a rule' ORDER BY id"),
    )


def _same_projects(live: sqlite3.Connection, restored: sqlite3.Connection, project_id: int) -> list[int]:
    """There are several if they have been merged since."""
    keys = [key for (key,) in live.execute("SELECT key FROM project_keys WHERE project_id = ?", (project_id,))]
    known = restored.execute(f"SELECT DISTINCT project_id FROM project_keys WHERE key IN {EACH}", (each(keys),))
    if not (ids := [known_id for (known_id,) in known]):
        project = live.execute("SELECT name, folder FROM projects WHERE id = ?", (project_id,)).fetchone()
        ids = restored.execute("INSERT INTO projects (name, folder) VALUES (?, ?) RETURNING id", project).fetchall()[0]
    # The rule also covers the folders that the project has gained since.
    restored.executemany("INSERT OR IGNORE INTO project_keys VALUES (?, ?)", [(key, ids[0]) for key in keys])
    return list(ids)


def _ever_had(live: sqlite3.Connection, table: str) -> bool:
    return bool(live.execute("SELECT 1 FROM sqlite_sequence WHERE name = ? AND seq > 0", (table,)).fetchone())


def _copy_table(live: sqlite3.Connection, restored: sqlite3.Connection, table: str) -> None:
    rows = live.execute(f"SELECT * FROM {table}")
    restored.execute(f"DELETE FROM {table}")
    restored.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows.description))})", rows)


def _accounts(live: sqlite3.Connection, restored: sqlite3.Connection) -> None:
    """These tables describe a server as it is now."""
    if not live.execute("SELECT 1 FROM accounts").fetchone():
        return
    with restored:
        restored.execute("DELETE FROM account_projects")
        for table in _ACCOUNT_TABLES:
            _copy_table(live, restored, table)
        restored.executemany(
            "INSERT INTO account_projects SELECT ?, id FROM projects WHERE id = ? AND folder = ?",
            live.execute(_PROJECTS),
        )
        restored.executemany("REPLACE INTO marks VALUES (?, ?)", live.execute(_PLACED_COPIES))
        restored.execute(f"DELETE FROM {_PROBLEMS}")
        restored.executemany(
            "INSERT INTO problems (cause, title, action, page, announced) VALUES (?, ?, ?, ?, ?)",
            live.execute(f"SELECT cause, title, action, page, announced FROM {_PROBLEMS}"),
        )
        _drop_copies(restored)
        restored.execute("UPDATE accounts SET changes = changes + 1")


def _drop_copies(restored: sqlite3.Connection) -> None:
    """The backup's copies of pages are out of date, and may be open to agents that no longer get them."""
    restored.execute(f"DELETE FROM passages WHERE document_id IN (SELECT id FROM {_COPIES})")
    restored.execute(f"DELETE FROM {_COPIES}")
    restored.execute("UPDATE account_pages SET revision = 0")
