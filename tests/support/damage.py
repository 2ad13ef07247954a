"""Ways in which a database's file goes bad."""

import sqlite3
from contextlib import closing


def scribble_on(path, table):
    """Overwrite the first page of a table or an index. The rest of the file still opens."""
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        (page,) = database.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", (table,)).fetchone()
        (size,) = database.execute("PRAGMA page_size").fetchone()
    with path.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xfe" * size)


DAMAGES = {
    "overwritten": lambda path: path.write_bytes(b"not a database" * 100),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:20_000]),
    "emptied": lambda path: path.write_bytes(b""),
    "deleted": lambda path: path.unlink(),
    "one page": lambda path: scribble_on(path, "memories"),
}
