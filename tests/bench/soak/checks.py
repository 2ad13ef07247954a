"""What must be true at the end. Each check gives a list of what is wrong."""

import hashlib
import re
import sqlite3
import statistics
from collections import Counter
from contextlib import closing

from afterword.store.backup_folder import attachments_beside
from afterword.system.files import PARTIAL_SUFFIX
from tests.bench.soak.talk import FOOD

# How much more the last quarter of the long life may use than its second: a share, and a count.
_GROWTH = {"memory": (0.03, 0), "child's memory": (0.03, 0), "open files": (0, 3), "threads": (0, 3)}
_SHELVES = {
    "memory_words": "SELECT number FROM memories",
    "passage_words": "SELECT id FROM passages WHERE NOT by_assistant",
    "assistant_words": "SELECT id FROM passages WHERE by_assistant",
}


def findings(world, lives):
    found = {}
    with closing(sqlite3.connect(world.home.database, isolation_level=None)) as database:
        for name, (written, held) in _inventories(world, database).items():
            found[f"No {name} lost"] = _listed(written - held)
            found[f"No {name} doubled"] = _listed(held - written)
        found["The database is sound"] = _damage(database)
        found["The word indexes match"] = list(_misindexed(database))
        found["The vectors match"] = _unembedded(database)
    for measure, (before, after) in quarters(lives.samples).items():
        share, count = _GROWTH[measure]
        found[f"Flat: {measure}"] = [f"{before:.0f}, then {after:.0f}"] * (after > before * (1 + share) + count)
    return found | {
        "The backups are whole": list(_broken_backups(world.home)),
        "All work ends": lives.unsettled,
        "Each failure is told": lives.untold,
        "Each failure clears": lives.uncleared,
        "No failure is told over and over": _repeated(world.told()),
        "The app ends only when told to": lives.exits,
        "Hooks end well": world.bad_hooks,
        "No bug is logged": _bugs(world),
        "No process is left": world.processes.left_behind,
        "No temporary file is left": _leftovers(world),
    }


def quarters(samples):
    """The medians of the second quarter and of the last. The first is for warming up."""
    size = len(samples) // 4
    return {
        measure: [
            statistics.median(sample[measure] for sample in part)
            for part in (samples[size : 2 * size], samples[-size:])
        ]
        for measure in (_GROWTH if size else ())
    }


def _inventories(world, database):
    """For each kind of thing, what the record says there must be, and what there is."""
    record, account = world.talk.record, world.account

    def column(sql):
        return [row[0] for row in database.execute(sql)]

    def foods(texts):
        return Counter(food for text in texts for food in FOOD.findall(text))

    facts, files = Counter(set(record.facts)), Counter(set(record.attachments))
    rows = database.execute(
        "SELECT external_id, role, text FROM messages JOIN conversations c ON c.id = conversation_id"
    )
    attached = """SELECT sha256 FROM message_attachments JOIN attachments a ON a.id = attachment_id
                  WHERE state = 'approved'"""
    approvals = "SELECT text FROM decisions JOIN changes c ON c.id = change_id WHERE verb = 'approved'"
    stored = (path.read_bytes() for path in world.home.attachments.glob("[0-9a-f]*"))
    assets = account.knowledge.active("asset")
    titles = Counter(page.markdown.partition("\n")[0] for page in account.pages.values())
    return {
        "message": (
            record.messages,
            Counter((name, role, text.removeprefix("[Image #1] ")) for name, role, text in rows),
        ),
        "passage": (
            Counter(column("SELECT id FROM messages")),
            Counter(column("SELECT message_id FROM passages WHERE message_id")),
        ),
        "attachment": (record.attachments, Counter(column(attached))),
        "attachment's file": (files, Counter(map(_sha256, stored))),
        "proposal": (facts, foods(column("SELECT text FROM changes"))),
        "approval": (facts, foods(column(approvals))),
        "memory": (facts, foods(column("SELECT text FROM memories WHERE replaced_by IS NULL"))),
        "line in the Markdown folder": (facts, _mirrored(world.mirror)),
        "line on the server": (facts, foods([account.text])),
        "page on the server": (
            Counter(column("SELECT address FROM account_pages")) + Counter(set(titles)),
            Counter(page.address for page in account.pages.values()) + titles,
        ),
        "asset on the server": (files, Counter(_sha256(asset.content) for asset in assets)),
        "link to an asset": (
            Counter(asset.address for asset in assets),
            Counter(re.findall(r"context-use://asset/[a-z0-9-]+", account.text)),
        ),
        "quote": (record.facts, foods(column("SELECT quote FROM evidence WHERE memory_id NOT NULL"))),
    }


def _mirrored(folder):
    pattern = re.compile(rf"(?i)^- (?:is |i'm )?allergic to ({FOOD.pattern})", re.MULTILINE)
    return Counter(food for path in folder.glob("*.md") for food in pattern.findall(path.read_text()))


def _sha256(content):
    return hashlib.sha256(content).hexdigest()


def _listed(counter):
    return [str(item) for item in counter.elements()]


def _damage(database):
    faults = [row[0] for row in database.execute("PRAGMA integrity_check") if row[0] != "ok"]
    return faults + [f"a row of {row[0]} points nowhere" for row in database.execute("PRAGMA foreign_key_check")]


def _misindexed(database):
    for index, rows in _SHELVES.items():
        database.execute(f"CREATE VIRTUAL TABLE temp.{index}_read USING fts5vocab (main, {index}, instance)")
        indexed = {row[0] for row in database.execute(f"SELECT doc FROM {index}_read")}
        yield from (f"{index}: row {row}" for row in indexed ^ {row[0] for row in database.execute(rows)})


def _unembedded(database):
    due = database.execute("SELECT id FROM passages WHERE NOT by_assistant UNION SELECT -number FROM memories")
    return [f"item {row[0]}" for row in set(due) ^ set(database.execute("SELECT item FROM vectors"))]


def _broken_backups(home):
    for path in home.backups.glob("*.db"):
        with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as backup:
            yield from (f"{path.name}: {fault}" for fault in _damage(backup))
            for (sha256,) in backup.execute("SELECT sha256 FROM attachments"):
                if not (attachments_beside(path) / sha256).exists():
                    yield f"{path.name} lacks {sha256}"


def _repeated(notices):
    """A life sees at most one spell."""
    told = Counter((notice["pid"], notice["title"]) for notice in notices)
    return [f"{count} times: {title}" for (_, title), count in told.items() if count > 1]


def _bugs(world):
    logs = "".join(path.read_text() for path in [*world.home.logs.glob("*.log*"), world.errors])
    return re.findall(r"^.*(?: ERROR |Traceback|unexpected \w+|Warning:).*$", logs, re.MULTILINE)


def _leftovers(world):
    home = world.home
    kept = {path.stem for path in home.backups.glob("*.db")}
    found = [
        *world.disk.folder.rglob(f"*{PARTIAL_SUFFIX}"),
        *world.temporary.iterdir(),
        *(path for path in home.backups.glob("*") if not any(path.name.startswith(stem) for stem in kept)),
        *home.root.glob("*.socket"),
        *home.root.glob(home.unfinished.name),
    ]
    return [str(path.relative_to(world.disk.folder)) for path in found]
