"""A new format needs only a reader, even one that is an archive or a database."""

import sqlite3
import zipfile
from contextlib import closing
from functools import partial

from afterword.capture.files import InputFile
from afterword.capture.items import Checkpoint, Said
from afterword.capture.readers import READERS, SOURCES
from afterword.capture.readers.protocol import LiveSource, Reader
from afterword.domain.messages import Role
from tests.support.captured import scan, texts
from tests.support.transcripts import ClaudeCodeSession


async def test_the_members_of_an_archive_are_read_like_files(app, user_home, monkeypatch):
    def members(file, _):
        with file.open_raw() as raw, zipfile.ZipFile(raw) as archive:
            for member in archive.infolist():
                yield InputFile(f"{file.label}/{member.filename}", partial(archive.open, member))

    monkeypatch.setitem(READERS, "zip", Reader("zip", lambda file: file.magic.startswith(b"PK"), members))
    with zipfile.ZipFile(user_home / "all.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(ClaudeCodeSession(user_home).user("one").path, "session.jsonl")
        archive.writestr("list.json", '[{"role": "user", "content": "two"}]'.encode("utf-16"))
        archive.writestr("readme.txt", "other")
    report = await app.capture.import_paths([user_home / "all.zip"])
    assert (await texts(app), report.skipped) == (["one", "two"], ())


async def test_a_database_is_read_from_its_own_kind_of_position(app, user_home, monkeypatch):
    def rows(file, position):
        with closing(sqlite3.connect(file.path)) as store:
            for row, text in store.execute(
                "SELECT rowid, * FROM said WHERE rowid > ?", [(position or {}).get("row", 0)]
            ):
                yield Said("talk", Role.USER, text, None, (row,))
                yield Checkpoint({"row": row})

    live = LiveSource("Store", lambda: user_home, ("",), lambda name: name == "store.db")
    monkeypatch.setitem(READERS, "store", Reader("store", lambda _: False, rows, live))
    monkeypatch.setitem(SOURCES, "store", live)
    for text in ("one", "two " * 2000):
        with closing(sqlite3.connect(user_home / "store.db")) as store, store:
            store.execute("CREATE TABLE IF NOT EXISTS said (text)")
            store.execute("INSERT INTO said VALUES (?)", [text])
        report = await scan(app, "store")
        assert (report.messages, report.new_messages) == (1, 1)
