import shutil
import stat

from tests.support.commands import CommandLine
from tests.support.systems import WINDOWS


def test_a_fact_told_to_two_agents_becomes_one_memory_that_is_recalled(home, user_home, samples):
    cli = CommandLine(home)  # each command in a new interpreter
    shutil.copytree(samples / "transcripts" / "claude-code", user_home / ".claude")
    shutil.copytree(samples / "transcripts" / "codex", user_home / ".codex")
    assert cli.json("scan")["messages"] == 0

    cli.run("sources", "on", "claude-code")
    cli.run("sources", "on", "codex")
    assert cli.json("scan")["new_messages"] > 0
    cli.run("learn")
    assert {item["kind"] for item in cli.json("recall", "allergic")["items"]} == {"passage"}  # the person's own search

    cli.run("approve", "--all")
    (memory,) = [m for m in cli.json("memories")["memories"] if "hazelnut" in m["text"]]
    assert (memory["text"], memory["scope"]["kind"]) == ("I am allergic to hazelnuts", "personal")
    assert {evidence["source"] for evidence in memory["evidence"]} == {"claude-code", "codex"}
    assert all("allergic to hazelnuts" in evidence["quote"] for evidence in memory["evidence"])
    assert cli.json("recall", "allergic")["text"].count(memory["id"]) == 1

    assert any(job["attachments"] for job in cli.json("jobs")["jobs"])
    cli.run("approve", "--all", "--attachments")
    assert cli.json("jobs")["jobs"] == []
    assert WINDOWS or [path for path in cli.home.root.rglob("*") if stat.S_IMODE(path.stat().st_mode) & 0o077] == []
