"""Any tool call that names a path in an ignored folder ends what is kept of its turn."""

import json
from contextlib import aclosing

import pytest

from afterword.capture import reading
from afterword.domain.review import Origin
from tests.support.captured import scan, texts
from tests.support.editors import ClineSession, ClineTask, CopilotSession, CursorSession, VSCodeSession
from tests.support.stores import GeminiSession, OpenCodeSession
from tests.support.talk import turn, write_history
from tests.support.transcripts import ClaudeCodeSession, CodexSession

TURN = "0f0e0d0c-0b0a-4908-8706-050403020100"


@pytest.fixture
def shop(user_home):
    (user_home / "shop").mkdir()
    return user_home / "shop"


@pytest.fixture
def client(user_home):
    (user_home / "big client").mkdir()
    return user_home / "big client"


async def ignore(app, folder):
    await app.projects.ignore(await app.projects.ensure(folder), Origin.SCRIPT, ignored=True)


def call(session, name, given):
    use = {"type": "tool_use", "id": "t1", "name": name, "input": given}
    session.record("assistant", message={"role": "assistant", "content": [use]})
    session.result("Output")


async def test_however_the_path_is_given(app, user_home, shop, client):
    plan = client / "plan.md"
    there = [
        ("mcp__fs__read_text_file", {"path": str(plan)}),
        ("mcp__fs__read_multiple_files", {"paths": ["a.md", "../big client/plan.md"]}),
        ("mcp__docs__convert", {"job": {"inputs": [{"from": plan.as_uri()}]}}),
        ("mcp__db__query", {"sql": f"SELECT * FROM read_csv('{plan}')"}),
        ("mcp__shell__run_command", {"command": r"cat ~/big\ client/plan.md"}),
        ("mcp__fs__write_file", {"path": str(plan), "content": "New"}),
        ("Task", {"prompt": "Sum up `~/big client`, briefly."}),
        ("Bash", {"command": 'cat "$HOME/big client/plan.md"'}),
        ("Bash", {"command": f"python <<EOF\n{'#' * 400}\nprint(open('{plan}').read())\nEOF"}),
    ]
    elsewhere = [
        ("mcp__fs__read_text_file", {"path": f"{client}s/plan.md"}),
        ("mcp__web__fetch", {"url": f"https://example.org/{plan.as_posix()}", "odd": ["~\0/", None, 1]}),
        ("Write", {"file_path": "notes.md", "content": f"Never open '{plan}'"}),
    ]
    await ignore(app, client)
    session = ClaudeCodeSession(user_home, shop)
    for number, one in enumerate([*there, *elsewhere]):
        call(session.user(f"Look {number}"), *one)
        session.assistant(f"Found {number - len(there)}")
    session.user("Sum it up").record("attachment", attachment={"type": "file", "filename": str(plan)})
    session.assistant("Found in the mentioned file")
    await scan(app, "claude-code")
    assert [text for text in await texts(app) if text.startswith("Found")] == ["Found 0", "Found 1", "Found 2"]
    assert await app.database.column("SELECT text FROM actions") == ["notes.md"]


async def test_a_search_or_a_subagent_tells_by_its_output_even_after_a_scan(app, user_home, shop):
    (shop / "deals").mkdir()
    await ignore(app, shop / "deals")
    session = ClaudeCodeSession(user_home, shop)
    for name, outcome in (("Grep", {"filenames": []}), ("Agent", {"agentId": "a1"}), ("Read", {"file": {}})):
        session.user(f"Use {name}").result("deals/plan.md:3: The merger", toolUseResult=outcome)
        session.assistant(f"Found by {name}")
    use = {"type": "tool_use", "id": "t1", "name": "mcp__fs__list", "input": {"directory": "deals"}}
    session.user("List it").record("assistant", message={"role": "assistant", "content": [use]})
    await scan(app, "claude-code")
    session.result("plan.md").assistant("Found by the server")
    await scan(app)
    assert [text for text in await texts(app) if text.startswith("Found")] == ["Found by Read"]


async def test_whichever_agent_calls_the_server(app, user_home, shop, client):
    (client := client.with_name("Müller & Söhne")).mkdir()  # JSON within JSON spells it with escapes
    await ignore(app, client)
    given = {"path": str(client / "plan.md")}
    item = {"type": "McpToolCall", "id": "m1", "status": "completed", "tool": "read", "arguments": given}
    shown = {"kind": "toolInvocationSerialized", "isConfirmed": True}
    uses = [
        (
            CodexSession,
            lambda s: s.record("event_msg", {"type": "item_completed", "turn_id": TURN, "item": item}),
        ),
        (CopilotSession, lambda s: s.tool("fs-read", **given)),
        (CursorSession, lambda s: s.tool("mcp_fs_read", tools=[{"parameters": json.dumps(given)}])),
        (ClineSession, lambda s: s.tool("fs__read", **given)),
        (ClineTask, lambda s: s.show("use_mcp_server", json.dumps({"arguments": json.dumps(given)}))),
        (GeminiSession, lambda s: s.record("gemini", "", toolCalls=[{"name": "mcp_fs_read", "args": given}])),
        (OpenCodeSession, lambda s: s.tool("fs_read", status="completed", input=given, output="Output")),
        (VSCodeSession, lambda s: s.respond(shown | {"resultDetails": {"input": json.dumps(given)}})),
        (VSCodeSession, lambda s: s.respond(shown | {"invocationMessage": {"value": f"[]({client.as_uri()})"}})),
    ]
    for number, (kind, use) in enumerate(uses):
        session = kind(user_home)
        use(session.user(f"Look {number}", **({"turn": TURN} if kind is CodexSession else {})))
        session.assistant(f"The merger {number}").user(f"Go on {number}").assistant(f"Done {number}")
        await scan(app, session.source)
    assert await texts(app) == [f"{text} {n}" for n in range(len(uses)) for text in ("Look", "Go on", "Done")]


async def test_a_rule_that_is_set_while_files_are_being_read(app, user_home, shop, client, monkeypatch):
    session = ClaudeCodeSession(user_home, shop)
    call(session.user("Look"), "mcp__fs__read_text_file", {"path": str(client / "plan.md")})
    session.assistant("The merger is in May.")
    batches = app.capture._batches

    async def late(*given):
        async with aclosing(batches(*given)) as read:
            async for batch in read:
                await ignore(app, client)
                yield batch

    monkeypatch.setattr(app.capture, "_batches", late)
    assert (await app.capture.import_paths([session.path])).new_messages == 1
    assert await texts(app) == ["Look"]


async def test_files_that_start_over_for_a_new_rule_are_counted_once(app, tmp_path, client, monkeypatch):
    paths = [write_history(tmp_path / f"{name}.jsonl", [turn(name), {"role": "who"}]) for name in "abc"]
    monkeypatch.setattr(reading, "SECONDS_PER_REPORT", 0)
    batches = app.capture._batches

    async def late(*given):
        async with aclosing(batches(*given)) as read:
            async for batch in read:
                if len(await texts(app)) == 2:
                    await ignore(app, client)
                yield batch

    monkeypatch.setattr(app.capture, "_batches", late)
    report = await app.capture.import_paths(paths)
    assert (report.files, report.messages, report.new_messages, len(report.skipped)) == (3, 3, 3, 3)
