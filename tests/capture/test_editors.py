"""Copilot CLI, VS Code, Cursor and Cline as sources."""

import json
import os
import sqlite3
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest

from afterword.capture.files import InputFile
from afterword.capture.formats import READERS, SOURCES
from afterword.capture.items import Said
from afterword.capture.readers.workspaces import path_in
from afterword.domain import served
from afterword.system.places import Places
from tests.support.captured import Read, exported, scan, texts
from tests.support.editors import ASKED, GARDEN, ClineSession, ClineTask, CopilotSession, CursorSession, VSCodeSession
from tests.support.stores import run_sql, write_json
from tests.support.transcripts import PNG

VERSIONED = [CopilotSession, VSCodeSession, partial(VSCodeSession, legacy=True), CursorSession, ClineSession]
every_kind = pytest.mark.parametrize("kind", [*VERSIONED, ClineTask])


def said_in(session):
    """As an import reads it."""
    return [(message.role, message.text) for message in Read(session.path).messages if not message.action]


@every_kind
async def test_it_is_read_once_it_is_on_and_an_import_doubles_nothing(app, user_home, kind):
    session = kind(user_home).user(f"I keep bees.\n{served.wrap('Keeps wasps.')}").assistant("Noted.")
    assert (await scan(app)).messages == 0

    assert (await scan(app, session.source)).skipped == ()
    session.user("Which queue fits?").answer("SQLite").answer("Neither, no servers.")
    await scan(app)

    records = await exported(app)
    assert [(each["content"], each.get("picked")) for each in records if each["role"] == "user"] == [
        ("I keep bees.", None),
        ("Which queue fits?", None),
        ("SQLite", True),
        ("Neither, no servers.", None),
    ]
    assert await texts(app, "assistant") == ["Noted.", ASKED, ASKED]
    assert {(each["source"], each["conversation"], each["cwd"]) for each in records} == {
        (session.source, session.id, GARDEN)
    }
    report = await app.capture.import_paths([SOURCES[session.source].folder()])
    assert (report.messages, report.new_messages, report.skipped) == (7, 0, ())


@every_kind
def test_edits_and_commands_are_reported_unless_they_failed_or_were_refused(user_home, kind):
    session = kind(user_home).user("Fix it.").work("make test", "/src/a.py").assistant("Done.")
    items = READERS[session.source].read(InputFile.at(session.path), None)
    actions = [
        (one.kind.value, one.text) for item in items if isinstance(item, Said) for one in item.actions if one.kind
    ]
    assert actions == [("command", "make test"), ("edit", "/src/a.py")]
    assert said_in(session) == [("user", "Fix it."), ("assistant", "Done.")]


@pytest.mark.parametrize("kind", [CopilotSession, VSCodeSession, ClineSession, ClineTask])
def test_a_pasted_picture_is_an_attachment(user_home, kind):
    (message,) = Read(kind(user_home).user("Look.", image=PNG).path).messages
    assert [attachment.content for attachment in message.attachments] == [PNG]


@pytest.mark.parametrize("kind", VERSIONED)
async def test_an_unknown_version_is_reported_and_not_read(app, user_home, kind):
    session = kind(user_home, version=99).user("I keep bees.")

    for report in (await scan(app, session.source), await app.capture.import_paths([session.path])):
        assert report.messages == 0
        assert ["Version “99” of its format is unknown" in skipped.cause for skipped in report.skipped] == [True]
    assert any("yield no messages" in problem.title for problem in await app.problems.current())


@pytest.mark.parametrize("kind", [CopilotSession, VSCodeSession, ClineSession, ClineTask])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_was_saved_on_windows_reads_the_same(user_home, kind, encoding):
    session = kind(user_home).user("Zoë keeps bees.").assistant("Noted.")
    session.path.write_bytes(session.path.read_text("utf-8").replace("\n", "\r\n").encode(encoding))
    assert said_in(session) == [("user", "Zoë keeps bees."), ("assistant", "Noted.")]


@pytest.mark.parametrize(
    ("name", "platform", "expected"),
    [
        ("vscode", "linux", ".config/Code/User"),
        ("vscode", "win32", "AppData/Roaming/Code/User"),
        ("cursor", "darwin", "Library/Application Support/Cursor/User/globalStorage"),
        ("cline", "win32", ".cline/data"),
        ("copilot-cli", "darwin", ".copilot/session-state"),
    ],
)
def test_where_each_is_looked_for(name, platform, expected):
    source = replace(SOURCES[name], places=Places({}, Path("/ana").absolute(), platform))
    assert source.folder() == Path("/ana", expected).absolute()


def test_copilots_skills_subagents_and_automatic_answers_are_not_the_persons(user_home):
    session = CopilotSession(user_home).user("Always be brief.", source="skill-pdf")
    session.user("Keep going.", isAutopilotContinuation=True).user("Explore.", agent="a").assistant("Found.", agent="a")
    session.answer("Redis", actor="host_automation")
    session.event("permission.completed", result={"kind": "denied-interactively-by-user", "feedback": "Use pnpm."})
    assert said_in(session) == [("user", "Use pnpm.")]


def test_vs_codes_buttons_commands_and_automatic_answers_are_not_the_persons(user_home):
    session = VSCodeSession(user_home).user('@agent Continue: "Continue to iterate?"', confirmation="Continue")
    session.answer("Redis", autoReply=True)
    parts = [{"kind": "agent", "agent": {"name": "workspace"}}, {"kind": "subcommand", "text": "/fix"}]
    assert said_in(session.user("@workspace /fix the footer", parts=parts)) == [("user", "the footer")]


async def test_vs_codes_reply_waits_until_it_has_ended_and_its_changes_are_replayed(app, user_home):
    session = VSCodeSession(user_home).user("Where?").respond({"value": "It is i"})
    await scan(app, "vscode")
    reference = {"kind": "inlineReference", "inlineReference": {"path": "/src/a.py", "scheme": "file"}}
    session.respond({"value": "It is in "}, reference, {"value": "."}, keep=0).end()
    session.write({"kind": 1, "k": ["customTitle"], "v": "Finding it"}).write({"kind": 1, "k": ["requests", 7, "a"]})

    assert [skipped.line for skipped in (await scan(app)).skipped] == [7]
    assert await texts(app) == ["Where?", "It is in `a.py`."]
    assert await app.database.column("SELECT title FROM conversations") == ["Finding it"]


def test_a_workspace_of_several_folders_counts_as_its_first(user_home):
    session = VSCodeSession(user_home).user("Hello.")
    listing = user_home / "my work.code-workspace"
    listing.write_text('{"folders": [\n  // {"path": "old"},\n  {"path": "shop"}, {"path": "api"},\n]}')
    write_json(session.workspace / "workspace.json", {"workspace": listing.as_uri()})
    assert Read(session.path).threads[0].place.folder == str(user_home / "shop")


def test_folders_as_editors_name_them():
    uris = ["file:///c%3A/my%20shop", "vscode-remote://wsl%2Bubuntu/home/a", "file://server/share", "untitled:1"]
    assert list(map(path_in, uris)) == ["c:/my shop", "/home/a", "//server/share", ""]


def test_cursors_subagents_notices_and_abandoned_messages_are_left_out(user_home):
    CursorSession(user_home, subagent=True).user("Explore.")
    CursorSession(user_home, subagentInfo={"parentComposerId": "a"}).user("Explore.")
    session = CursorSession(user_home).user("The task has finished.", isSimulatedMsg=True).user("Undone.")
    session.chat["fullConversationHeadersOnly"].pop()
    assert said_in(session.user("I keep bees.")) == [("user", "I keep bees.")]


async def test_cursor_is_read_on_from_its_last_prompt_and_a_growing_reply_waits(app, user_home):
    CursorSession(user_home).user("Another.").assistant("Yes.")
    session = (
        CursorSession(user_home).user("One.").assistant("Two.").user("Three.").save(status="aborted").assistant("Fo")
    )
    assert (await scan(app, "cursor")).messages == 5

    session.change(text="Four.").save(status="completed")
    before = session.path.read_bytes()

    assert (await scan(app)).messages == 2
    assert (await texts(app))[-2:] == ["Three.", "Four."]
    assert session.path.read_bytes() == before


async def test_cursor_is_tried_again_after_it_has_held_its_database(app, user_home, monkeypatch):
    monkeypatch.setattr("afterword.capture.readers.databases._BUSY_SECONDS", 0)
    session = CursorSession(user_home).user("One.")
    with closing(sqlite3.connect(session.path)) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        assert (await scan(app, "cursor")).messages == 0
    assert (await scan(app)).new_messages == 1


def test_an_older_conversation_of_cursors_holds_its_messages_and_is_listed_by_its_workspace(user_home):
    session = CursorSession(user_home, cwd=None, conversation=[{"type": 1, "bubbleId": "a", "text": "I keep bees."}])
    workspace = session.root / "workspaceStorage" / "b2"
    write_json(workspace / "workspace.json", {"folder": f"file://{GARDEN}"})
    run_sql(workspace / "state.vscdb", "CREATE TABLE ItemTable (key, value)")
    listed = json.dumps({"allComposers": [{"composerId": session.id}]})
    run_sql(workspace / "state.vscdb", "INSERT INTO ItemTable VALUES ('composer.composerData', ?)", listed)

    read = Read(session.path)
    assert (read.texts, read.threads[0].place.folder) == (["I keep bees."], GARDEN)


async def test_only_what_cline_marks_as_typed_is_the_persons(app, user_home):
    ClineSession(user_home, agent="subagent").user("Explore.")
    ClineSession(user_home, origin={"mode": "automation"}).user("Tidy up.")
    copied = ClineSession(user_home, interactive=False, metadata={"importedFrom": {"tool": "codex"}})
    copied.message("user", "Said to Codex.").assistant("Codex's reply.")
    copied.user("<mode_notice>The user switched modes.</mode_notice>\nI keep bees.").answer("Redis")
    copied.message("user", "You are repeating yourself.").assistant("No network.", metadata={"displayRole": "error"})
    copied.user("The user approved switching to act mode. Continue with the approved plan now.")
    copied.tool("submit_and_exit", summary="All done.")
    sent = [{"role": "user", "content": "<task>Hello</task> Open tabs: none"}]
    write_json(copied.path.with_name("api_conversation_history.json"), sent)

    await app.capture.import_paths([user_home / ".cline"])
    assert await texts(app) == ["I keep bees.", "All done."]


def test_a_document_is_damaged_only_once_nothing_writes_it(user_home):
    session = ClineSession(user_home).user("I keep bees.")
    session.path.write_bytes(session.path.read_bytes()[:-20])
    assert Read(session.path, "cline").skipped == []
    os.utime(session.path, (0, 0))
    assert len(Read(session.path, "cline").skipped) == 1


async def test_a_document_that_stays_half_written_is_reported_by_a_later_scan(app, user_home, monkeypatch):
    session = ClineSession(user_home).user("I keep bees.")
    session.path.write_bytes(session.path.read_bytes()[:-20])
    assert (await scan(app, "cline")).skipped == ()
    monkeypatch.setattr("afterword.capture.files._WRITING_SECONDS", -60)
    assert [len((await scan(app)).skipped) for _ in range(2)] == [1, 0]


def test_a_stored_chat_of_vs_code_is_imported_without_its_responders_name(tmp_path):
    request = {"requestId": "1", "message": {"text": "Use tabs."}}
    (path := tmp_path / "chat.json").write_text(json.dumps({"version": 3, "sessionId": "a", "requests": [request]}))
    assert Read(path).texts == ["Use tabs."]
