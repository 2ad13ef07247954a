"""An upgrade masks what an earlier version stored."""

import sqlite3
import zipfile
from contextlib import asynccontextmanager, closing

import pytest

from afterword.app import open_app
from afterword.backups.create import back_up
from afterword.capture import remasking as masking
from afterword.capture import secret_places
from afterword.capture.fingerprints import digest
from afterword.capture.redaction import Masker
from afterword.domain.scope import Reach
from afterword.privacy.suppressions import hide_life_facts
from afterword.privacy.visibility import Origin as Said
from afterword.privacy.visibility import visibility_for
from afterword.store import marks
from afterword.store.backup_folder import Kind
from afterword.store.tombstones import NewTombstones, Tombstones
from afterword.system.paths import Home
from tests.bench.secrets.lines import filled
from tests.formats.make import FOLDER
from tests.support.captured import scan, texts
from tests.support.commands import CommandLine
from tests.support.forgetting import bring_back
from tests.support.talk import say, turn, write_history
from tests.support.transcripts import ClaudeCodeSession

(VALUE,), _ = filled("‹l16›", 0)
SAID_AT = 1772366400000  # of `turn`
# As each was typed, and as format 9 holds it.
TALK = [
    (f"Try {VALUE} on the kiln.",) * 2,
    (f"API_TOKEN=Xq81mZ0pLw7Kd2 and the kiln password we agreed on is {VALUE}", None),
    ("Pass to `glaze` the rest.", "Pass to `[secret]` the rest."),
]
TALK += [("The kiln takes Xq81mZ0pLw7Kd2 now.",) * 2, ("**password: Kiln4411**", "**password: [secret]")]
TALK[1] = (TALK[1][0], TALK[1][0].replace("Xq81mZ0pLw7Kd2", "[secret]"))


def fingerprint(text):
    return digest("plain", "talk", "", "", SAID_AT, "user", "", text)


@pytest.fixture
def old(tmp_path, forker):
    with zipfile.ZipFile(FOLDER / "9.zip") as archive:
        archive.extractall(tmp_path)
    home = Home(tmp_path / "afterword")
    with closing(sqlite3.connect(home.database)) as db:
        talk = db.execute("SELECT id FROM conversations WHERE external_id = 'talk'").fetchone()[0]
        db.executemany(
            "INSERT INTO messages (fingerprint, conversation_id, role, said_at, captured_at, text)"
            " VALUES (?, ?, ?, ?, 1, ?)",
            [(fingerprint(stored), talk, "user", SAID_AT, stored) for _, stored in TALK],
        )
        for table, column in COLUMNS:
            assert db.execute(f"UPDATE {table} SET {column} = {column} || ' {VALUE}' WHERE {column} != ''").rowcount
        db.execute("UPDATE conversations SET title = ?", (f"About {VALUE}",))
        db.commit()
        home.backups.mkdir(exist_ok=True)
        for copy in (home.backups / "automatic-2026-03-02-120000.db", tmp_path / "elsewhere.db"):
            db.execute("VACUUM INTO ?", (str(copy),))
    return CommandLine(home, forker)


COLUMNS = [
    ("passages", "text"),
    ("evidence", "quote"),
    ("changes", "text"),
    ("memories", "text"),
    ("schedules", "text"),
]


def holders(home, value=VALUE):
    return [path.name for path in home.root.rglob("*") if path.is_file() and value.encode() in path.read_bytes()]


def test_the_first_command_leaves_it_in_no_file_and_a_second_import_adds_nothing(old, tmp_path):
    assert len(holders(old.home)) == 2
    assert all(memory["text"].endswith(" [secret]") for memory in old.json("memories")["memories"])
    assert holders(old.home) == []
    assert len(list(old.home.backups.glob("*.db"))) == 2
    history = write_history(tmp_path / "talk.jsonl", [turn(typed) for typed, _ in TALK])
    assert old.json("import", history)["new_messages"] == 0
    old.run("status")  # only the import told which value the earlier version had masked
    assert holders(old.home, "Xq81mZ0pLw7Kd2") == []


async def test_new_rules_mask_what_is_stored_and_a_second_import_adds_nothing(app, tmp_path, monkeypatch):
    values = [filled("‹m16›", seed)[0][0] for seed in range(10)]
    lines = [f"log in as admin / {value}" for value in values[:5]] + [f"API_KEY={value}" for value in values[5:]]
    history = write_history(tmp_path / "talk.jsonl", [turn("\n".join(lines)), turn(f"Does {values[0]} work?")])
    async with under_earlier_rules(app, monkeypatch):
        await app.capture.import_paths([history])
    await app.backups.make(Kind.MANUAL)
    await back_up(app.home, app.purge, tmp_path / "elsewhere")
    assert holders(app.home, values[0])
    await app.remasking.step()
    assert not [value for value in values if holders(app.home, value)]
    assert (await app.capture.import_paths([history])).new_messages == 0
    await say(app, turn(f"It is still {values[1]}.", conversation="later"))
    assert holders(app.home, values[1]) == []
    await bring_back(app.home, tmp_path / "elsewhere")
    assert not [value for value in values if holders(app.home, value)]


def test_a_private_part_that_was_stored_is_hidden_and_erased_once_the_person_agrees(old):
    said = [
        ("user", "Oil the wheel. <private>The buyer is Zanzibar.</private>"),
        ("assistant", "Wheel oiled."),
        ("user", "<private>I have epilepsy.</private>"),
        ("user", "Now the glaze."),
        ("assistant", "The buyer is Zanzibar, so blue. Since you have epilepsy, no strobe. The glaze is mixed."),
    ]
    with closing(sqlite3.connect(old.home.database)) as db, db:
        db.executemany(
            "INSERT INTO messages (fingerprint, conversation_id, job_id, role, captured_at, text)"
            " SELECT ?, conversation_id, id, ?, 1, ? FROM jobs WHERE state = 'done' LIMIT 1",
            [(fingerprint(text), role, text) for role, text in said],
        )
    requests = [c["id"] for job in old.json("jobs")["jobs"] for c in job["changes"] if "private tags" in c["text"]]
    assert holders(old.home, "Zanzibar")
    old.run("approve", *requests)
    assert holders(old.home, "Zanzibar") == holders(old.home, "Wheel oiled") == []
    assert holders(old.home, "epilepsy") == []
    assert holders(old.home, "Oil the wheel")
    assert holders(old.home, "The glaze is mixed")


def test_a_replys_repeat_of_a_masked_value_goes_without_its_transcript(old):
    said = [
        ("user", "password=[secret] for the order Hj3nBw7Yc5Pd1"),
        ("assistant", "I set Tg6sKe9Vu2Nf8 for Hj3nBw7Yc5Pd1."),
        ("user", "Next."),
        ("assistant", "Tg6sKe9Vu2Nf8 works, and the job is Mx4rDa8Jq3Wz7."),
    ]
    with closing(sqlite3.connect(old.home.database)) as db, db:
        db.executemany(
            "INSERT INTO messages (fingerprint, conversation_id, role, captured_at, text)"
            " SELECT ?, min(id), ?, 1, ? FROM conversations",
            [(fingerprint(text), role, text) for role, text in said],
        )
    old.run("status")
    assert holders(old.home, "Tg6sKe9Vu2Nf8") == []
    assert holders(old.home, "[secret] works, and the job is Mx4rDa8Jq3Wz7")


def test_a_restored_backup_is_masked(old, cli, tmp_path):
    cli.run("restore", tmp_path / "elsewhere.db", "--yes")
    assert holders(cli.home) == []
    assert "[secret]" in cli.run("memories").stdout


def test_what_was_forgotten_before_it_was_masked_stays_out(old, tmp_path):
    sentence, whole = f"My oven key {VALUE}7q is under the mat.", f"redis-cli -a {VALUE}x9 ping"
    stones = NewTombstones()
    stones.sentence(sentence, SAID_AT, anywhere=False)
    stones.message(fingerprint(whole), whole, None)
    Tombstones(old.home).add(stones)
    old.run("import", write_history(tmp_path / "new.jsonl", [turn(f"{sentence} It rains."), turn(whole)]))
    with closing(sqlite3.connect(old.home.database)) as db:
        assert db.execute("SELECT text FROM messages WHERE text != '' ORDER BY id DESC").fetchone() == ("It rains.",)


async def test_it_goes_on_where_it_was_stopped_and_no_hook_is_answered_meanwhile(old, monkeypatch):
    from afterword.agents.offline import _answer
    from afterword.domain.errors import StorageError
    from afterword.store.database import connected

    rewrite, seen = masking._rewrite, []

    async def stopping(tx, tables, table, *found):
        if table == "memories":
            raise StorageError("Stopped.", "")
        await rewrite(tx, tables, table, *found)

    with monkeypatch.context() as patch, pytest.raises(StorageError, match="Stopped"):  # noqa: PT012
        patch.setattr(masking, "_rewrite", stopping)
        async with open_app(old.home):
            pass
    async with connected(old.home.database) as database:
        with pytest.raises(StorageError, match="upgrade is not finished"):
            await _answer(old.home, database, {})
    spans = Masker.spans
    monkeypatch.setattr(Masker, "spans", lambda self, text, turn=None: seen.append(text) or spans(self, text, turn))
    async with open_app(old.home, has_chores=True) as app:
        assert TALK[2][1] not in seen
        await app.remasking.step()
    assert holders(old.home) == []


@asynccontextmanager
async def under_earlier_rules(app, monkeypatch):
    with monkeypatch.context() as earlier:
        for kind, finders in secret_places._FINDERS.items():
            earlier.setitem(secret_places._FINDERS, kind, {one: 1 for one, since in finders.items() if since == 1})
        yield
    async with app.database.transaction() as tx:
        await marks.clear(tx, "masking rules")


async def test_new_rules_leave_hidden_what_was_hidden_and_keep_a_prompts_commands(app, user_home, monkeypatch):
    hidden = f"To see my biopsy, log in as admin / {VALUE} at the clinic."
    session = ClaudeCodeSession(user_home).user(f"Fix the kiln. {hidden} Then stop.")
    for command in ("make test", f"kiln --as {VALUE}"):
        use = {"type": "tool_use", "id": command, "name": "Bash", "input": {"command": command}}
        session.record("assistant", message={"content": [use]}).result("ok", call=command)
    async with under_earlier_rules(app, monkeypatch):
        await scan(app, "claude-code")
        async with app.database.transaction() as tx:
            await hide_life_facts(tx, [(await tx.value("SELECT id FROM messages"), hidden, hidden[:-15])])
    await app.remasking.step()
    ((message_id, text),) = await app.database.all("SELECT id, text FROM messages WHERE NOT shortened")
    visibility = await visibility_for(app.database, Reach())
    assert visibility.shown(text, Said(message_id)) == "Fix the kiln. Then stop."
    assert await app.database.column("SELECT text FROM actions ORDER BY id") == ["make test", "kiln --as [secret]"]
    assert holders(app.home) == []


async def test_what_was_forgotten_under_earlier_rules_stays_out(app, monkeypatch):
    values = [filled("‹m16›", seed)[0][0] for seed in range(6)]
    said = turn(f"Go on. At the clinic log in as admin / {VALUE} with {' '.join(f'API_KEY={one}' for one in values)}")
    async with under_earlier_rules(app, monkeypatch):
        new = NewTombstones()
        new.sentence(Masker().mask(said["content"]).removeprefix("Go on. "), SAID_AT, anywhere=True)
        Tombstones(app.home).add(new)
    await say(app, said)
    assert await texts(app) == ["Go on."]
