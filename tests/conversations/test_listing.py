import os
import subprocess
import sys

import pytest

from afterword.capture.profiles import Profile
from afterword.conversations.listing import Filter, Overview
from afterword.conversations.resuming import resume_command
from afterword.domain.errors import UsageError
from afterword.domain.scope import Project
from afterword.domain.time import DAY
from tests.support.agents import repository
from tests.support.systems import QUIET_POWERSHELL, installed_shell
from tests.support.talk import say, turn, write_history
from tests.support.transcripts import PNG, ClaudeCodeSession

CODE = "Try this:\n\n```py\nif a:\n\tb()  # <b>\n```"


def test_the_commands_cover_what_is_not_learned_yet(cli, tmp_path):
    shop, empty = repository(tmp_path / "shop"), repository(tmp_path / "empty")
    turns = [
        turn("Fix the footer, please.", "2026-03-01T12:00:00Z", conversation="footer-1234", cwd=shop),
        turn("Plan a trip to Porto.", "2026-03-02T12:00:00Z", conversation="trip", title="Porto"),
        turn(CODE, "2026-03-03T12:00:00Z", conversation="footer-1234", cwd=shop, role="assistant"),
    ]
    cli.run("import", write_history(tmp_path / "talk.jsonl", turns))

    trip, footer = cli.json("conversations")["conversations"]
    assert (trip["id"], trip["title"], trip["project"]) == ("trip", "Porto", None)
    assert footer | {"id": "footer-1234", "title": "Fix the footer, please.", "source": "plain"} == footer
    assert (footer["project"], footer["started_at"], footer["messages"]) == (str(shop), "2026-03-01T12:00:00+00:00", 2)
    assert cli.json("conversations", "--project", shop)["conversations"] == [footer]
    assert cli.json("conversations", "--project", empty)["conversations"] == []
    shown = cli.json("conversations", "show", "footer")["messages"]
    assert [(m["role"], m["content"]) for m in shown] == [("user", "Fix the footer, please."), ("assistant", CODE)]
    assert CODE in cli.run("conversations", "show", "footer-1234").stdout
    assert "No conversation has the id 'x%'" in cli.run("conversations", "show", "x%", code=1).stderr


@pytest.mark.parametrize(
    ("requests", "title"),
    [
        (["hi", "## Add a **dark** `theme`"], "Add a dark theme"),
        (["The invoice total is off by a cent. Look at the rounding."], "The invoice total is off by a cent."),
        (["It broke. The build fails on main since noon. Why?"], "It broke. The build fails on main since noon."),
        (["continue"], "continue"),
        ([], "Welcome back."),
        (["## The task\n\nMove the footer."], "The task: Move the footer."),
        (["word " * 100], "word " * 15 + "word…"),
    ],
)
async def test_a_title_is_taken_from_the_first_request_that_tells_anything(app, requests, title):
    await say(app, turn("Welcome back.", role="assistant"), *map(turn, requests))
    assert [one.title for one in await app.conversations.page()] == [title]


async def test_a_conversation_that_moved_between_projects_is_one(app, tmp_path):
    first, second = repository(tmp_path / "first"), repository(tmp_path / "second")
    await say(app, *(turn(f"Step {n}", f"2026-03-0{n}T12:00:00Z", cwd=(first, second)[n == 2]) for n in (1, 2, 3)))
    [one] = await app.conversations.page()
    assert [message.text for message in await app.conversations.messages(one)] == ["Step 1", "Step 2", "Step 3"]
    [there] = await app.conversations.page(Filter(project_id=(await app.projects.find(second)).id))
    assert (one.project.name, there.project.name, there.messages) == ("first", "second", 3)
    assert await app.conversations.page(Filter(since=one.started_at + DAY, until=one.ended_at)) == [one]
    assert await app.conversations.page(Filter(since=one.ended_at + 1)) == []
    assert await app.conversations.page(Filter(source="codex")) == []


async def test_what_was_read_later_takes_its_place_by_time(app):
    await say(app, turn("Second", "2026-03-02T12:00:00Z"), turn("Its reply", "2026-03-02T11:59:59Z", role="assistant"))
    await say(app, turn("First", "2026-03-01T12:00:00Z"))
    messages = await app.conversations.messages(await app.conversations.get("talk"))
    assert [message.text for message in messages] == ["First", "Second", "Its reply"]


async def test_a_picture_with_no_words_is_a_message(app, user_home):
    await app.capture.import_paths([ClaudeCodeSession(user_home).user("", image=PNG).assistant("A dot.").path])
    [one] = await app.conversations.page()
    turns = await app.conversations.turns([entry.id for entry in await app.conversations.outline(one)])
    assert ([len(turn.attachments) for turn in turns], one.messages) == ([1, 0], 2)


def held_in(folder, name="abc-1", source="claude-code"):
    return Overview(source, name, "Title", Project(1, "shop", str(folder)), None, None, 1)


@pytest.mark.skipif(sys.platform == "win32", reason="it runs sh")
def test_the_command_that_resumes_takes_any_folder_as_text(tmp_path):
    (folder := tmp_path / 'it\'s $(echo a) `echo b`; & "c"').mkdir()
    script = f'claude() {{ pwd; echo "$@"; }}; {resume_command(held_in(folder))}'
    assert subprocess.check_output(["sh", "-c", script], text=True) == f"{folder}\n--resume abc-1\n"


@pytest.mark.parametrize("shell", ["pwsh", "powershell"])
def test_so_does_the_command_for_powershell(tmp_path, shell):
    (folder := tmp_path / "it's ’ $(echo a) `b; & [c]").mkdir()
    (folder / "mark").touch()
    script = "function claude { (Get-ChildItem -LiteralPath .).Name; $args }; "
    script += resume_command(held_in(folder), powershell=True)
    command = [installed_shell(shell), "-NoProfile", "-Command", script]
    assert subprocess.check_output(command, text=True, env=os.environ | QUIET_POWERSHELL) == "mark\n--resume\nabc-1\n"


def test_no_command_is_made_of_what_cannot_be_quoted():
    assert [resume_command(held_in("/a", name)) for name in ("--help", "a b", "a;b", "a\n")] == [None] * 4
    assert resume_command(held_in("/a", source="plain")) is None
    for folder in ("/a\nb", "/a\\'b"):
        assert resume_command(held_in(folder), powershell=False) == "claude --resume abc-1"
    assert "'C:\\it''s ’’ $a';" in resume_command(held_in("C:\\it's ’ $a"), powershell=True)


def test_a_conversation_of_a_profile_is_resumed_in_that_profile():
    one, profile = held_in("", source="claude-code.work"), Profile("claude-code.work", "CLAUDE_CONFIG_DIR", "/a b")
    assert resume_command(one, profile, powershell=False) == "CLAUDE_CONFIG_DIR='/a b' claude --resume abc-1"
    assert resume_command(one, profile, powershell=True) == "$env:CLAUDE_CONFIG_DIR = '/a b'; claude --resume abc-1"


async def test_the_start_of_an_id_must_name_one_conversation(app):
    await say(app, turn("One.", conversation="footer-12"), turn("Two.", conversation="footer-34"))
    assert (await app.conversations.get("footer-3")).external_id == "footer-34"
    with pytest.raises(UsageError, match="2 conversations start with"):
        await app.conversations.get("footer")


async def test_it_resumes_where_the_agent_was_started_while_that_folder_lasts(app, user_home, tmp_path):
    (web := (shop := repository(tmp_path / "shop")) / "Web").mkdir()
    session = ClaudeCodeSession(user_home, web).user("Fix the footer.")
    await app.capture.import_paths([session.assistant("Done.", cwd=str(shop)).user("Thanks.", cwd=str(shop)).path])
    [one] = await app.conversations.page()
    assert f"'{web}';" in resume_command(one, powershell=True)
    web.rmdir()
    assert f"'{shop}';" in resume_command(one, powershell=True)
