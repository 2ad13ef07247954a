from tests.support.talk import turn, write_history
from tests.support.transcripts import ClaudeCodeSession


def test_from_switching_a_source_on_to_a_scan(cli, user_home):
    ClaudeCodeSession(user_home).user("I am allergic to hazelnuts.", "2026-01-01T00:00:00Z")
    assert "claude-code" in cli.run("sources", "on", "claude-code", "clawed", code=2).stderr
    assert "No source is on" in cli.run("scan").stderr
    assert cli.json("sources", "on", "claude-code")["sources"][0]["enabled"]
    assert cli.json("scan").items() >= {"conversations": 1, "new_messages": 1, "skipped": []}.items()
    assert cli.run("sources").stdout.splitlines()[2].split()[:3] == ["claude-code", "on", "1"]
    assert [job["state"] for job in cli.json("jobs")["jobs"]] == ["queued"]


def test_import_fails_only_if_nothing_could_be_read(cli, tmp_path):
    good, missing = write_history(tmp_path / "a b é.jsonl", [turn("hello"), 17]), tmp_path / "missing"
    assert cli.run("import", missing, code=1).stderr == f"{missing}: There is no such file or folder.\n"
    report = cli.json("import", missing, good)
    assert report["new_messages"] == 1
    assert report["skipped"][1] == {"path": str(good), "reason": "Skipped line 2: It is not a JSON object.", "line": 2}
    assert [job["state"] for job in cli.json("jobs")["jobs"]] == ["queued"]
