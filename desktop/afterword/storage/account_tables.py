"""The account's tables describe a server and the person's present choices, which restoring a backup must not undo."""

import sqlite3

_TABLES = ("accounts", "account_pages", "account_lines", "account_links")
_PROJECTS = "SELECT a.account_id, p.id, p.folder FROM account_projects a JOIN projects p ON p.id = a.project_id"
_PROBLEMS = "problems WHERE cause GLOB 'account:*'"
_COPIES = "documents WHERE address GLOB 'context-use://*'"


def carry_over(live: sqlite3.Connection, restored: sqlite3.Connection) -> None:
    """Copy them into the restored database, and commit. Both must be of the current format.

    A home that never had an account takes the backup's.
    """
    if not live.execute("SELECT 1 FROM accounts").fetchone():
        return
    with restored:
        for table in ("account_projects", *reversed(_TABLES)):
            restored.execute(f"DELETE FROM {table}")
        for table in _TABLES:
            rows = live.execute(f"SELECT * FROM {table}")
            marks = ", ".join("?" * len(rows.description))
            restored.executemany(f"INSERT INTO {table} VALUES ({marks})", map(tuple, rows))
        restored.executemany(
            "INSERT INTO account_projects SELECT ?, id FROM projects WHERE id = ? AND folder = ?",
            map(tuple, live.execute(_PROJECTS)),
        )
        restored.execute(f"DELETE FROM {_PROBLEMS}")
        restored.executemany(
            "INSERT INTO problems (cause, title, action, page, announced) VALUES (?, ?, ?, ?, ?)",
            map(tuple, live.execute(f"SELECT cause, title, action, page, announced FROM {_PROBLEMS}")),
        )
        _drop_copies(restored)
        restored.execute("UPDATE accounts SET changes = changes + 1")


def disconnect(restored: sqlite3.Connection) -> None:
    """For when the present choices cannot be read. The caller commits."""
    restored.execute("UPDATE accounts SET state = 'disconnected'")
    restored.execute(f"DELETE FROM {_PROBLEMS}")
    _drop_copies(restored)


def _drop_copies(restored: sqlite3.Connection) -> None:
    """The backup's copies of pages are out of date, and may be open to agents that no longer get them."""
    restored.execute(f"DELETE FROM passages WHERE document_id IN (SELECT id FROM {_COPIES})")
    restored.execute(f"DELETE FROM {_COPIES}")
    restored.execute("UPDATE account_pages SET revision = 0")
