"""The paths that an exchange edited and the commands that it ran."""

import json
from functools import partial
from pathlib import Path

import pytest

from afterword.capture.readers.tool_calls import actions_in
from afterword.domain.review import Origin
from afterword.domain.scope import EVERYTHING, PRIVATE, Reach
from afterword.memory.rules import About, Action, Rule
from afterword.recall.briefing import briefing
from afterword.store.backup_folder import Kind
from tests.support.captured import bytes_in, exported, scan
from tests.support.forgetting import files_with, forget
from tests.support.recalling import found, project, remembered
from tests.support.stores import GeminiSession, OpenClawSession, OpenCodeSession
from tests.support.talk import learn, say, turn
from tests.support.transcripts import REFUSAL, ClaudeCodeSession, CodexSession

OUTPUT = "quokka output"
TURN = "0f0e0d0c-0b0a-4908-8706-050403020100"
PATCH = "*** Begin Patch\n*** Update File: {}\n@@\n-a\n+wombat content\n*** End Patch"


def use(session, *, path=None, command=None, failed=False):
    """One tool call and its result, as that agent writes them."""
    content = {"content": "wombat content"}
    match session.source:
        case "claude-code":
            name, given = ("Write", {"file_path": path, **content}) if path else ("Bash", {"command": command})
            call = {"type": "tool_use", "id": "t1", "name": name, "input": given}
            session.record("assistant", message={"role": "assistant", "content": [call]})
            session.result(REFUSAL if failed else OUTPUT, is_error=failed)
        case "codex":
            patch = {"type": "custom_tool_call", "name": "apply_patch", "input": PATCH.format(path)}
            run = {"type": "function_call", "name": "exec_command", "arguments": json.dumps({"cmd": command})}
            output = "patch rejected by user" if failed else OUTPUT
            session.record("response_item", (patch if path else run) | {"call_id": "c1"})
            session.record("response_item", {"type": "function_call_output", "call_id": "c1", "output": output})
        case "gemini-cli":
            name, given = ("write_file", {"file_path": path, **content}) if path else ("run_shell_command", {})
            call = {"name": name, "args": given or {"command": command}, "result": OUTPUT}
            session.record("gemini", "", toolCalls=[call | {"status": "cancelled" if failed else "success"}])
        case "opencode":
            name, given = ("write", {"filePath": path, **content}) if path else ("bash", {"command": command})
            session.tool(name, status="error" if failed else "completed", input=given, output=OUTPUT)
        case "openclaw":
            name, given = ("write", {"path": path, **content}) if path else ("exec", {"command": command})
            call = {"type": "toolCall", "id": "c1", "name": name, "arguments": given}
            session.event("message", message={"role": "assistant", "content": [call]})
            result = {"role": "toolResult", "toolCallId": "c1", "content": OUTPUT, "isError": failed}
            session.event("message", message=result)
    return session


async def stored(app):
    return await app.database.column("SELECT text FROM actions ORDER BY id")


async def read_again(app):
    async with app.database.transaction() as tx:
        await tx.run("DELETE FROM cursors")
    return await scan(app)


@pytest.fixture
async def shop(app):
    return await project(app, "shop")


@pytest.fixture
def session(user_home, shop):
    return ClaudeCodeSession(user_home, shop.folder)


@pytest.mark.parametrize(
    "agent",
    [
        ClaudeCodeSession,
        CodexSession,
        GeminiSession,
        OpenClawSession,
        OpenCodeSession,
        partial(OpenCodeSession, store=2),
    ],
)
async def test_each_agents_edits_and_commands_are_kept_once_masked_and_without_content(app, user_home, agent):
    session = agent(user_home).user("Totals are off by a cent")
    use(session, path="/home/alex/garden/billing/invoice.py")
    await scan(app, session.source)
    use(session, path="/home/alex/garden/refused.py", failed=True)
    use(session, command="API_TOKEN=k7Hq2mZx9Lw4Tb8R pytest -k rounding")
    use(session, command="cat > notes.md <<'EOF'\nwombat content\nEOF").assistant("Done.")
    assert (await scan(app)).new_messages == 1
    assert (await read_again(app)).messages == 2
    path, command, written = await stored(app)
    assert (path, written) == ("billing/invoice.py", "cat > notes.md <<'EOF' …")
    assert command.endswith("pytest -k rounding")
    assert not [word for word in (b"k7Hq2mZx9Lw4Tb8R", b"wombat", b"quokka") if word in bytes_in(app.home)]


async def test_what_codex_did_from_a_script_is_told_by_its_events(app, user_home, shop):
    def shown(kind, status="completed", turn=TURN, **item):
        item |= {"type": kind, "id": "exec-1", "status": status}
        session.record("event_msg", {"type": "item_completed", "turn_id": turn, "item": item})

    def ran(command, **item):
        shown("CommandExecution", command=["/bin/bash", "-lc", command], aggregated_output=OUTPUT, **item)

    client = await project(app, "client")
    await app.rules.set(Rule(About.CHANGES, Action.IGNORE, project=client), Origin.SCRIPT)
    session = CodexSession(user_home, shop.folder).user("Fix the totals", turn=TURN)
    shown("FileChange", changes={f"{shop.folder}/a.py": {"unified_diff": "+wombat", "move_path": "b.py"}})
    shown("FileChange", "failed", changes={"failed.py": {}})
    ran("make test", status="failed")
    ran("make refused", status="declined")
    ran("make typed", source="user_shell")
    ran("make earlier", turn="another turn")
    session.assistant("Done.")
    ran("make merger", cwd=Path(client.folder).as_uri())
    session.assistant("The merger is in May.")
    await scan(app, "codex")
    assert await stored(app) == ["a.py", "b.py", "make test"]
    assert not [word for word in (b"wombat", b"quokka", b"merger") if word in bytes_in(app.home)]


@pytest.mark.parametrize("opening", ["cat > a <<\\EOF", "Set-Content a @'", '@"'])
async def test_what_a_command_writes_over_several_lines_is_cut(app, session, opening):
    use(session.user("Write it"), command=f"{opening}\nwombat content\n")
    await scan(app, session.source)
    assert await stored(app) == [f"{opening} …"]


@pytest.mark.parametrize(
    ("tool", "arguments", "texts"),
    [
        ("shell", '{"command": ["bash", "-lc", "make test"]}', ["make test"]),
        ("shell", {"command": ["pwsh.exe", "-NoProfile", "-Command", "make test"]}, ["make test"]),
        ("shell", {"command": ["apply_patch", PATCH.format("a.py")]}, ["a.py"]),
        ("apply_patch", {"patchText": PATCH.format("a.py")}, ["a.py"]),
        ("NotebookEdit", {"notebook_path": "a.ipynb"}, ["a.ipynb"]),
        ("Read", {"file_path": "a.py"}, []),
        ("SlashCommand", {"command": "/review"}, []),
        ("mcp__vault__write", {"path": "keys/prod"}, []),
        ("Bash", {"command": {"odd": 1}}, []),
        (None, None, []),
    ],
)
def test_what_a_call_did(tool, arguments, texts):
    assert [action.text for action in actions_in(tool, arguments) if action.kind] == texts


async def test_a_file_brings_what_was_decided_there_and_only_in_its_project(app, session, shop):
    use(session.user("Totals are off by a cent"), path=f"{shop.folder}/billing/invoice.py")
    use(session, command="pytest -k rounding").assistant("Amounts are whole cents from now on.")
    use(session.user("Now the logo"), path="web/logo.svg").assistant("It is green.")
    await scan(app, session.source)
    assert await found(app, "invoice.py") == []
    await learn(app)
    text = (await app.recall.answer("what about billing/invoice.py?", Reach.working_in(shop), 70)).text
    assert "\nEdited: billing/invoice.py [p" in text
    assert "whole cents" in text
    assert "\nRan: pytest -k rounding" in (await app.recall.answer("pytest", EVERYTHING, 200)).text
    assert await found(app, "invoice.py pytest", Reach.working_in(await project(app, "blog"))) == []
    assert await found(app, "invoice.py pytest", Reach(project_ids=frozenset({shop.id}), archive=False)) == []


async def test_the_briefing_names_the_files_last_edited(app, session, shop):
    use(session.user("Please fix the totals of the invoices"), path="invoice.py").assistant("Fixed the rounding.")
    await scan(app, session.source)
    await learn(app)
    assert "\nEdited: invoice.py [p" in (await briefing(app.database, Reach.working_in(shop), shop, 500)).text


async def test_stored_conversations_pick_theirs_up_when_read_again(app, session):
    use(session.user("Fix the totals"), path="invoice.py").assistant("Done.")
    await scan(app, session.source)
    async with app.database.transaction() as tx:
        await tx.run("DELETE FROM actions")
        await tx.run("UPDATE cursors SET reread = 1")
    assert (await scan(app)).new_messages == 0
    assert await stored(app) == ["invoice.py"]


@pytest.mark.parametrize("prompt", ["<private>my lawsuit</private>", "Draft it. <private>my lawsuit</private>"])
async def test_nothing_is_kept_of_what_was_done_for_private_words(app, session, prompt):
    session.user("Fix the totals").assistant("Done.").user(prompt)
    use(session, path="lawsuit.md")
    await scan(app, session.source)
    use(session, command="wc lawsuit.md").assistant("Drafted.")
    use(session.user("Back to the totals"), path="invoice.py")
    await scan(app)
    await read_again(app)
    assert await stored(app) == ["invoice.py"]


@pytest.mark.parametrize("scans", [1, 2])
@pytest.mark.parametrize("way", ["edit", "command", "read"])
async def test_a_turn_is_left_out_from_where_it_touches_an_ignored_folder(app, session, way, scans):
    client = await project(app, "client")
    await app.rules.set(Rule(About.CHANGES, Action.IGNORE, project=client), Origin.SCRIPT)
    use(session.user("Copy it over").assistant("Looking."), path="invoice.py")
    plan = f"{client.folder}/plans/merger.md"
    if way == "read":
        call = {"type": "tool_use", "id": "t1", "name": "Read", "input": {"file_path": plan}}
        session.record("assistant", message={"role": "assistant", "content": [call]})
        session.result(OUTPUT)
    else:
        use(session, **({"path": plan} if way == "edit" else {"command": "wc ../client/plans/merger.md"}))
    if scans == 2:
        await scan(app, session.source)
    use(session.assistant("The merger closes in May."), path="merger_notes.py")
    use(session.user("Now the totals"), path="totals.py").assistant("They add up.")
    await scan(app, session.source)
    await app.capture.import_paths([session.path])
    assert await stored(app) == ["invoice.py", "totals.py"]
    kept = await app.database.column("SELECT text FROM messages ORDER BY id")
    assert kept == ["Copy it over", "Looking.", "Now the totals", "They add up."]
    assert not files_with(app.home, "merger")


async def test_they_are_hidden_with_their_prompts_words_and_as_echoes(app, session, shop):
    use(session.user("I have diabetes. Start a food log."), path="log/diabetes.md")
    use(session, command="touch log/sugar.csv")
    use(session, path="log/index.md").assistant("The log is there.")
    await scan(app, session.source)
    await learn(app)
    await remembered(app, "I have diabetes.", scope=PRIVATE, message=1)
    assert "sugar.csv" in " ".join(await found(app, "log"))
    reach = Reach.working_in(shop)
    reply = await app.recall.answer("log", reach, 1000)
    text = reply.text + (await app.recall.read_on(reply.items[0].handle, reach, 1000)).text
    assert "log/index.md" in text
    assert "diabetes" not in text
    assert "sugar" not in text
    assert await found(app, "diabetes sugar", reach) == []


async def test_they_go_from_every_file_with_their_conversation_and_stay_gone(app, session):
    use(session.user("Fix the totals"), path="zanzibar.py").assistant("Done.")
    await scan(app, session.source)
    await learn(app)
    await app.backups.make(Kind.MANUAL)
    assert files_with(app.home, "zanzibar")
    await forget(app, conversation=session.id)
    await read_again(app)
    assert not files_with(app.home, "zanzibar")


async def test_they_go_with_words_that_are_not_to_be_remembered_though_the_turn_goes_on(app, session):
    use(session.user("Start a file. Don't remember this: I am suing my landlord."), path="zanzibar.md")
    await scan(app, session.source)
    await learn(app)
    use(session, command="wc zanzibar.md").assistant("Done.")
    await scan(app)
    await read_again(app)
    assert not files_with(app.home, "zanzibar")


async def test_a_command_that_retells_a_forgotten_memory_goes_too(app, session):
    await remembered(app, "I am allergic to hazelnuts.")
    use(session.user("Update my page"), command="echo I am allergic to hazelnuts").assistant("Done.")
    await scan(app, session.source)
    await learn(app)
    await forget(app, "I am allergic to hazelnuts.")
    await read_again(app)
    assert not files_with(app.home, "hazelnut")


async def test_an_export_has_them_and_an_import_reads_them(app):
    work = {"edited": ["invoice.py"], "commands": ["make test"]}
    await say(app, turn("Fix the totals"), turn("Done.", role="assistant") | work)
    records = await exported(app)
    assert {key: records[0][key] for key in work} == work
    async with app.database.transaction() as tx:
        await tx.run("DELETE FROM messages")
    await say(app, *records)
    assert await stored(app) == ["invoice.py", "make test"]
