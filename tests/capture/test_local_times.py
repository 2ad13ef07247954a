"""A time that names no zone."""

import sqlite3
from contextlib import closing

from afterword.capture.fingerprints import digest
from tests.support.talk import turn, write_history


def new_messages(cli, path, zone):
    return cli.json("import", path, env={"TZ": zone})["new_messages"]


def test_it_is_one_message_in_every_zone_and_an_hour_later_is_another(cli, tmp_path):
    path = write_history(tmp_path / "a.jsonl", [turn("ok", "2026-03-01 12:00"), turn("ok", "1 March 2026 13:00")])
    assert [new_messages(cli, path, zone) for zone in ("AAA-1", "UTC0", "BBB+8")] == [2, 0, 0]


def test_what_an_earlier_version_stored_in_another_zone_does_not_double(cli, tmp_path):
    path = write_history(tmp_path / "a.jsonl", [turn("ok", "2026-03-01 17:30")])
    new_messages(cli, path, "AAA-5:30")
    with closing(sqlite3.connect(cli.home.database)) as db, db:
        by_instant = digest("plain", "talk", "", "", 1772366400000, "user", "", "ok")
        db.execute("UPDATE messages SET fingerprint = ?", (by_instant,))
    assert new_messages(cli, path, "AAA-5:30") == 0
    with closing(sqlite3.connect(cli.home.database)) as db, db:
        db.execute("INSERT INTO marks VALUES ('upgraded', 0)")
    assert new_messages(cli, path, "BBB+8") == 0
