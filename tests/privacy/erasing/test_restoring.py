import asyncio
import hashlib
import io
import json
import shutil
import sqlite3
import zipfile
import zlib
from contextlib import closing, suppress

import pytest

from afterword.app import open_app
from afterword.backups import files
from afterword.backups.create import back_up
from afterword.domain.errors import AfterwordError, StorageError
from afterword.domain.review import Origin, Selection
from afterword.domain.scope import EVERYTHING, PERSONAL, PRIVATE, Reach
from afterword.memory.rules import About, Action, Rule
from afterword.store.attachments import add_attachment
from afterword.store.grants import Grant
from afterword.store.pauses import Pause
from afterword.store.schema import MIGRATIONS, open_database
from afterword.system.locks import hold
from afterword.system.paths import Home
from tests.support.agents import repository
from tests.support.attachments import with_file
from tests.support.forgetting import ALLERGY, bring_back, files_with, forget, id_of, texts
from tests.support.recalling import shown
from tests.support.systems import has_mode
from tests.support.talk import approve_all, learn, say, teach, turn
from tests.support.transcripts import ClaudeCodeSession

PICTURE = b"\x89PNG\r\n\x1a\n a zebra"


@pytest.fixture
async def backup(app, tmp_path, user_home):
    """Of a memory, its conversation, and another conversation with a picture."""
    ClaudeCodeSession(user_home, session_id="picture").user("Look at this.", image=PICTURE)
    await app.capture.switch("claude-code", True, Origin.SCRIPT)
    await app.capture.scan()
    await teach(app, *ALLERGY)
    await back_up(app.home, app.purge, tmp_path / "backup")
    return tmp_path / "backup"


@pytest.fixture
def elsewhere(home, tmp_path):
    other = Home(tmp_path / "another computer")
    other.root.mkdir()
    shutil.copy(home.settings, other.settings)
    return other


def rewritten(backup, change):
    """A copy whose members were changed, with checksums to match."""
    with zipfile.ZipFile(backup) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members.pop("afterword-backup.json"))
    change(members, manifest)
    manifest["sha256"] = {name: hashlib.sha256(content).hexdigest() for name, content in members.items()}
    with zipfile.ZipFile(path := backup.with_name("rewritten"), "w") as archive:
        for name, content in (members | {"afterword-backup.json": json.dumps(manifest)}).items():
            archive.writestr(name, content)
    return path


async def test_a_backup_is_private_and_complete_on_another_computer(backup, elsewhere):
    assert has_mode(backup, 0o600)

    done = await bring_back(elsewhere, backup)

    assert (done.kept, done.missing) == (None, [])
    assert [file.read_bytes() for file in elsewhere.attachments.iterdir()] == [PICTURE]
    assert has_mode(elsewhere.database, 0o600)
    async with open_app(elsewhere) as restored:
        assert "hazelnuts" in (await restored.recall.answer("allergic", EVERYTHING, 500)).text


async def test_an_open_app_sees_the_restored_data_and_what_it_replaced_can_be_restored(app, backup):
    await app.manual_edits.remember("Plays the oboe", PERSONAL, Origin.SCRIPT)
    sha256 = app.attachment_files.put(b"later")
    async with app.database.transaction() as tx:
        await add_attachment(tx, sha256, "a", "", 5, None, PERSONAL)

    done = await bring_back(app.home, backup)
    assert await texts(app, "memories") == ["Allergic to hazelnuts"]
    assert not app.attachment_files.path(sha256).exists()

    await bring_back(app.home, done.kept)
    assert await texts(app, "memories") == ["Allergic to hazelnuts", "Plays the oboe"]
    assert app.attachment_files.path(sha256).read_bytes() == b"later"


async def test_a_backup_made_while_the_app_writes_is_consistent(app, tmp_path, elsewhere):
    async def write():
        for number in range(30):
            await app.manual_edits.remember(f"Owns {number} kites", PERSONAL, Origin.SCRIPT)

    await asyncio.gather(write(), back_up(app.home, app.purge, tmp_path / "backup"))
    await bring_back(elsewhere, tmp_path / "backup")
    async with open_app(elsewhere) as restored:
        assert await texts(restored, "memories") == await texts(restored, "evidence", "quote")


async def test_an_attachment_whose_file_is_lost_is_named(app, backup, elsewhere):
    next(app.home.attachments.iterdir()).write_bytes(b"rotten")
    (name,) = (await back_up(app.home, app.purge, backup)).left_out
    assert (await bring_back(elsewhere, backup)).missing == [name]


@pytest.mark.parametrize("target", [{"text": "Allergic to hazelnuts"}, {"conversation": "talk"}], ids=str)
async def test_what_was_forgotten_since_stays_gone(app, backup, target):
    await forget(app, **target)
    await forget(app, conversation="picture")
    left = await texts(app)

    await bring_back(app.home, backup)

    assert await texts(app, "memories") == []
    assert await texts(app) == await texts(app, "passages") == left
    assert files_with(app.home, "hazel", "zebra", "look at this") == []


async def test_it_also_stays_gone_from_a_backup_in_which_it_was_still_waiting(app, tmp_path):
    await learn(app, *ALLERGY)
    await back_up(app.home, app.purge, tmp_path / "backup")
    await teach(app)
    await forget(app, "Allergic to hazelnuts")

    await bring_back(app.home, tmp_path / "backup")

    assert await texts(app, "jobs", "state") == ["done"]
    assert files_with(app.home, "hazel") == []


async def test_what_was_said_again_after_forgetting_survives_a_restore(app, backup):
    await forget(app, "Allergic to hazelnuts")
    await app.manual_edits.remember("Allergic to hazelnuts", PERSONAL, Origin.SCRIPT)
    await back_up(app.home, app.purge, backup)
    await bring_back(app.home, backup)
    assert await texts(app, "memories") == await texts(app, "evidence", "quote") == ["Allergic to hazelnuts"]


async def test_the_tombstones_of_both_computers_hold(app, backup, elsewhere):
    await forget(app, conversation="picture")
    await back_up(app.home, app.purge, backup)
    async with open_app(elsewhere) as other:
        await other.manual_edits.remember("Allergic to hazelnuts", PERSONAL, Origin.SCRIPT)
        await forget(other, "Allergic to hazelnuts")

        await bring_back(elsewhere, backup)

        assert other.tombstones.covers_conversation("claude-code", "picture", 0)
        assert files_with(elsewhere, "hazel") == []


async def test_forgetting_reaches_what_a_restore_replaced(app, backup):
    kept = (await bring_back(app.home, backup)).kept
    await forget(app, "Allergic to hazelnuts")
    await forget(app, conversation="picture")
    assert files_with(app.home, "hazel", "zebra") == []
    await bring_back(app.home, kept)
    assert await texts(app) == ["Suggest a dessert for Sunday.", "A lemon tart would suit."]


@pytest.mark.parametrize("place", ["conversation", "project", "source"])
async def test_forgetting_a_place_reaches_what_only_the_replaced_copy_has_of_it(app, backup, tmp_path, place):
    shop = repository(tmp_path / "shop")
    await teach(app, turn("Hello there.", conversation="shop", cwd=shop))
    await back_up(app.home, app.purge, backup)
    name = "shop" if place == "conversation" else "later"
    await teach(app, with_file("Project: The vendor is Zanzibar.", b"A quokka.", conversation=name, cwd=shop))
    kept = (await bring_back(app.home, backup)).kept

    named = {"conversation": "shop", "project": (await app.projects.find(shop)).folder, "source": "plain"}
    await forget(app, **{place: named[place]})

    assert files_with(app.home, "zanzibar", "quokka") == []
    await bring_back(app.home, kept)
    assert "Look at this." in await texts(app)


async def test_later_privacy_decisions_stand(app, backup, tmp_path):
    grants = app.grants
    await grants.give(Grant("codex"), Origin.SCRIPT)
    approve = await app.rules.set(Rule(About.CHANGES, Action.APPROVE), Origin.SCRIPT)
    await back_up(app.home, app.purge, backup)
    await grants.revoke("codex", Origin.SCRIPT)
    await app.rules.remove(f"r{approve}", Origin.SCRIPT)
    await app.rules.set(Rule(About.CHANGES, Action.IGNORE, project=await app.projects.ensure(tmp_path)), Origin.SCRIPT)
    await app.capture.switch("claude-code", False, Origin.SCRIPT)
    await app.manual_edits.edit(await id_of(app, "Allergic to hazelnuts"), Origin.SCRIPT, scope=PRIVATE)
    await app.pauses.pause(Origin.SCRIPT, private=True)
    await app.pauses.resume(Origin.SCRIPT)
    periods = await app.pauses.private_periods()
    await app.pauses.pause(Origin.SCRIPT)

    await bring_back(app.home, backup)

    assert await grants.all() == []
    assert [str(rule) for rule in await app.rules.all()] == [f"ignore changes of project {tmp_path.name}"]
    assert not any(source.enabled for source in await app.capture.sources())
    assert (await app.recall.answer("hazelnuts", Reach(every_project=True), 500)).text == ""
    assert (await app.pauses.private_periods(), await app.pauses.current()) == (periods, Pause.PLAIN)


@pytest.mark.parametrize("backups", [("queued",), ("read",), ("earlier",), ("queued", "earlier"), ("earlier", "read")])
async def test_a_discarded_job_stays_discarded(app, tmp_path, backups):
    said = turn("The merger is called Bluebird.", cwd=repository(tmp_path / "shop"))
    await back_up(app.home, app.purge, tmp_path / "earlier")
    await say(app, said)
    await back_up(app.home, app.purge, tmp_path / "read")
    await app.queue.batch(0)
    await back_up(app.home, app.purge, tmp_path / "queued")
    await app.review.reject(Selection(jobs=((await app.queue.next_due()).job_id,)), Origin.SCRIPT)

    for name in backups:
        await bring_back(app.home, tmp_path / name)
    await learn(app, said, turn("Rename the module.", conversation="other"))

    assert await texts(app) == await texts(app, "passages") == ["Rename the module."]


async def test_an_approval_that_was_undone_and_rejected_stays_rejected(app, tmp_path):
    await learn(app, *ALLERGY)
    decided = await approve_all(app)
    await back_up(app.home, app.purge, tmp_path / "backup")
    await app.review.undo(decided, Origin.SCRIPT)
    await app.review.reject(decided, Origin.SCRIPT)

    await bring_back(app.home, tmp_path / "backup")

    assert (await texts(app, "memories"), await app.inbox.all_changes()) == ([], ())
    assert not any("hazelnut" in text for text in await shown(app))


async def test_an_archive_that_was_switched_off_does_not_come_back(app, backup):
    await app.purge.switch_off_archive(Origin.SCRIPT)
    await bring_back(app.home, backup)
    assert await app.memories.count() == 1
    assert files_with(app.home, "lemon") == []


@pytest.mark.parametrize(("start", "end"), [(0, 200), (4096, 60_000), (0, None)], ids=["header", "pages", "all"])
async def test_it_replaces_a_damaged_database_and_keeps_that(backup, elsewhere, start, end):
    await bring_back(elsewhere, backup)
    content = bytearray(elsewhere.database.read_bytes())
    content[start:end] = b"\xff" * len(content[start:end])
    elsewhere.database.write_bytes(content)

    done = await bring_back(elsewhere, backup)

    assert done.closed
    assert done.kept.read_bytes() == content
    async with open_app(elsewhere) as restored:
        assert await restored.memories.count() == 1
        assert not any(source.enabled for source in await restored.capture.sources())


async def test_it_does_not_swap_the_file_under_a_running_app(backup, elsewhere):
    elsewhere.database.write_bytes(b"damaged" * 100)
    async with hold(elsewhere, "app"):
        with pytest.raises(StorageError, match="Quit it"):
            await bring_back(elsewhere, backup)


async def test_an_older_format_is_migrated(app, tmp_path, elsewhere):
    shutil.copy(MIGRATIONS / "001_core.sql", tmp_path)
    async with open_database(elsewhere, tmp_path) as old, old.transaction() as tx:
        await tx.insert("documents", {"address": "a", "origin": "a", "title": "a"})
        await tx.insert("passages", {"document_id": 1, "scope": "personal", "text": "Plays the oboe."})
    files.pack(tmp_path / "old", elsewhere.database, [], app.tombstones.to_bytes())

    await bring_back(app.home, tmp_path / "old")

    assert "oboe" in (await app.recall.answer("oboe", EVERYTHING, 500)).text


def _set(members, offset, content):
    database = members["afterword.db"]
    members["afterword.db"] = database[:offset] + content + database[offset + len(content) :]


def unzipped(content):
    with suppress(zipfile.BadZipFile, zlib.error, EOFError), zipfile.ZipFile(io.BytesIO(content)) as archive:
        return [archive.read(name) for name in archive.namelist()]


FAULTS = {
    "a newer database": (lambda members, _: _set(members, 60, (999).to_bytes(4)), "newer Afterword"),
    "a newer file": (lambda _, manifest: manifest.update(format=2), "newer Afterword"),
    "broken pages": (lambda members, _: _set(members, 8192, b"\xff" * 20_000), "damaged"),
    "no database": (lambda members, _: members.pop("afterword.db"), "damaged"),
    "broken tombstones": (lambda members, _: members.update(tombstones=b"x"), "damaged"),
    "a wrong attachment": (lambda members, _: members.update({f"attachments/{'0' * 64}": b"x"}), "damaged"),
}


async def test_a_bad_backup_is_refused_and_nothing_changes(app, backup):
    await say(app, turn("Later."))
    before = await texts(app)
    for change, reason in FAULTS.values():
        with pytest.raises(AfterwordError, match=reason):
            await bring_back(app.home, rewritten(backup, change))
    whole = backup.read_bytes()
    flipped = [whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :] for at in range(100, len(whole) // 2, 997)]
    harmed = [content for content in flipped if unzipped(content) != unzipped(whole)]  # zeros can be packed many ways
    assert len(harmed) > 5
    for content in [b"", b"text", b"SQLite format 3\0 but no more", whole[: len(whole) // 2], *harmed]:
        backup.write_bytes(content)
        with pytest.raises(AfterwordError, match=r"damaged|not an Afterword backup"):
            await bring_back(app.home, backup)
    assert await texts(app) == before
    assert not app.home.backups.exists()


async def test_the_names_of_members_are_not_paths(app, backup, user_home):
    strays = dict.fromkeys(["../../../stray", "attachments/../../../../stray", str(user_home / "stray")], b"x")
    await bring_back(app.home, rewritten(backup, lambda members, _: members.update(strays)))
    assert not list(user_home.rglob("stray"))


async def test_a_failure_while_the_data_is_overwritten_changes_nothing(app, backup, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    await say(app, turn("Later."))
    monkeypatch.setattr(files, "link_or_copy", fail)
    with pytest.raises(OSError, match="No space"):
        await bring_back(app.home, backup)
    assert (await texts(app))[-1] == "Later."
    with closing(sqlite3.connect(app.home.database)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


async def test_the_present_account_and_consent_to_sending_stand(app, backup):
    async with app.database.transaction() as tx:
        await tx.insert("accounts", {"server": "a", "state": "connected", "share": "all", "agents": "all"})
        await tx.insert("consents", {"job_id": 1, "destination": "a", "tokens": 1, "allowed": 1})
    await back_up(app.home, app.purge, backup)
    async with app.database.transaction() as tx:
        await tx.run("UPDATE accounts SET share = 'none'")
        await tx.insert("rules", {"about": "sending", "action": "approve", "destination": "b"})

    await bring_back(app.home, backup)

    assert await texts(app, "accounts", "share") == ["none"]
    assert await texts(app, "rules", "destination") == ["b"]
    assert await texts(app, "consents", "destination") == []
