"""After an upgrade, what the release lost is picked up, and nothing else comes back."""

import os
import sqlite3
import zipfile
from contextlib import closing
from dataclasses import replace

import pytest

from afterword.app import open_app
from afterword.capture import discovery
from afterword.domain.review import Origin, Selection
from afterword.memory.rules import About, Action, Rule
from afterword.system.paths import Home
from tests.capture.released_home import ARCHIVE
from tests.support.captured import texts
from tests.support.clock import Clock
from tests.support.talk import learn
from tests.support.transcripts import ASKED, ClaudeCodeSession, CodexSession

LOST = {
    *(f"Lost: {agent}" for agent in ("Codex", "OpenCode", "Gemini", "OpenClaw", "old Codex")),
    "Lost: we use pnpm in this repo, never npm.",
    "Lost: not that file",
    "Lost: beside",
    "SQLite",
    "Lost: new enough",
    "Lost: after the pause",
    "Lost: beside the forgotten",
    "Lost: before the stretch",
    "Lost: after the stretch",
    "Lost: before an open stretch",
    "Don't remember that.",
}


@pytest.fixture
async def old(user_home):
    with zipfile.ZipFile(ARCHIVE) as archive:
        archive.extractall(user_home)
    home, made_in = Home(user_home / "afterword"), (user_home / "made-in").read_text()
    with closing(sqlite3.connect(home.database)) as database, database:
        for (path,) in database.execute("SELECT path FROM cursors").fetchall():
            moved = user_home / path.decode().removeprefix(f"{made_in}/")
            status = moved.stat()
            database.execute(
                "UPDATE cursors SET path = ?, stamp = ? WHERE path = ?",
                (os.fsencode(moved), f"{status.st_size} {status.st_mtime_ns}", path),
            )
    async with open_app(home) as app:
        yield app


async def rows(app):
    found = await app.database.all("SELECT id, fingerprint, role, text, said_at, job_id FROM messages ORDER BY id")
    return [tuple(row) for row in found]


def added(after, before):
    assert after[: len(before)] == before
    return sorted(text for _, _, role, text, *_ in after[len(before) :] if role == "user")


async def test_lost_messages_are_picked_up_and_nothing_else(old):
    before, titles = await rows(old), await old.database.column("SELECT title FROM conversations WHERE title != ''")
    assert (await old.capture.scan(catch_up=False)).new_messages == 0
    report = await old.capture.scan()
    after = await rows(old)
    assert added(after, before) == sorted(LOST)
    assert [text for _, _, role, text, *_ in after[len(before) :] if role == "assistant"] == [ASKED] * 3
    assert (report.new_messages, report.skipped) == (len(LOST) + 3, ())
    assert await old.database.column("SELECT title FROM conversations WHERE title != ''") == titles
    assert await old.database.column("SELECT cause FROM problems") == []
    assert (await old.capture.scan()).messages == 0


async def test_they_are_learned_as_if_they_had_come_in_their_place(old):
    await old.capture.scan()
    await learn(old)
    assert any("pnpm" in text for text in await old.database.column("SELECT text FROM changes WHERE state = 'waiting'"))
    (request,) = await old.inbox.requests_to_forget()  # it would take the memory "Rent is late"
    await old.review.approve(Selection(changes=(request,)), Origin.SCRIPT)
    kept = await texts(old)
    assert {"Tidy up.", "Ship it.", "Lost: before an open stretch"} <= set(kept)
    assert "My rent is late." not in kept


async def test_providers_are_filled_in_and_known_for_what_follows(old, user_home):
    await old.capture.scan()
    session = CodexSession(user_home / "unused")
    session.path = next((user_home / ".codex" / "sessions" / "2026").rglob("*.jsonl"))
    session.assistant("Later.")
    await old.capture.scan()
    providers = dict(map(tuple, await old.database.all("SELECT text, provider FROM messages WHERE provider != ''")))
    assert (providers["Adding it."], providers["Done."], providers["Later."]) == ("anthropic", "openai", "openai")


async def test_what_is_said_after_the_upgrade_comes_in_too(old, user_home):
    session = ClaudeCodeSession(user_home, "/home/alex/shop", "plain")
    session.user("New").queued("New, and queued").assistant("Yes.").write({"type": "ai-title", "aiTitle": "Theirs"})
    before = await rows(old)
    await old.capture.scan()
    assert added(await rows(old), before) == sorted([*LOST, "New", "New, and queued"])
    assert await old.database.value("SELECT title FROM conversations WHERE external_id = 'plain'") == "Mine"


async def test_it_goes_on_after_a_crash_and_a_pause(old, monkeypatch):
    monkeypatch.setattr(discovery, "FIRST_WAVE", 1)
    before, runs = await rows(old), []

    def die_in_the_third_run(label, done, total):
        runs.extend([label] * (not done))
        if len(runs) == 3:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        await old.capture.scan(die_in_the_third_run)
    left = await old.database.value("SELECT total(reread) FROM cursors")
    assert left == await old.database.value("SELECT count(*) FROM cursors") - 2
    await old.pauses.pause(Origin.SCRIPT)
    assert (await old.capture.scan()).new_messages == 0
    await old.pauses.resume(Origin.SCRIPT)
    await old.capture.scan()
    assert added(await rows(old), before) == sorted(LOST)


async def test_an_import_brings_back_nothing_that_was_erased(old, user_home):
    await old.capture.scan()
    before = await rows(old)
    shop = user_home / ".claude" / "projects" / "-home-alex-shop"
    await old.capture.import_paths([shop, *(user_home / name for name in (".gemini", ".local", ".openclaw"))])
    assert added(await rows(old), before) == ["", "Start", "Too old"]  # a stand-in, and no `--since`


@pytest.mark.parametrize(
    ("target", "read_meanwhile"),
    [("everything", True), ("source", False), ("project", False), ("renamed project", True)],
)
async def test_what_was_said_under_a_rule_that_has_gone_stays_out(app, user_home, monkeypatch, target, read_meanwhile):
    def run(session, command, when):
        call = {"type": "tool_use", "id": command, "name": "Bash", "input": {"command": command}}
        return session.record("assistant", when, message={"content": [call]}).result("ok", when, call=command)

    clock, hour = Clock(monkeypatch), "2026-03-10T{}:00:00Z".format
    session = run(ClaudeCodeSession(user_home).user("Start", hour(10)), "make test", hour(10)).assistant(
        "Working.", hour(11)
    )
    await app.capture.switch("claude-code", True, Origin.SCRIPT)
    await app.capture.scan()
    (project,) = await app.projects.all()
    clock.set(hour(12))
    rule = Rule(About.CHANGES, Action.IGNORE, "claude-code" if target == "source" else None)
    await app.set_rule(replace(rule, project=project if "project" in target else None), Origin.SCRIPT)
    run(session, "make secret", hour(13)).refusal("Under the rule", hour(13))
    if read_meanwhile:
        await app.capture.scan()
    clock.set(hour(14))
    await app.rules.remove((await app.rules.all())[0].ref, Origin.SCRIPT)
    session.assistant("Done.", hour(16)).refusal("After the rule", hour(17))
    session.assistant("Fine.", hour(18))
    await app.capture.scan()
    if target == "renamed project":
        await app.projects.rename(project, "Acme", Origin.SCRIPT)
    async with app.database.transaction() as tx:  # as an earlier version left it
        await tx.run("DELETE FROM messages WHERE text = 'After the rule'")
        await tx.run("DELETE FROM actions")
        await tx.run("UPDATE cursors SET reread = 1")
    await app.capture.scan()
    reply = ["Done."] * read_meanwhile  # to words under the rule, which goes if it is read along with them
    assert sorted(filter(None, await texts(app))) == ["After the rule", *reply, "Fine.", "Start", "Working."]
    assert await app.database.column("SELECT text FROM actions") == ["make test"]
