"""The edits and commands that the real clients make, from their own records to `recall` and `forget`."""

import json

import pytest

from tests.support.captured import bytes_in
from tests.support.clients import agent_of

SECRET = "k7Hq2mZx9Lw4Tb8R"
CONTENT, OUTPUT = "wombat", "quokka"
OUTCOME = "The cause was rounding, so amounts are whole cents from now on."
COMMANDS = [f"API_TOKEN={SECRET} cat notes.txt", "ls missing.txt"]
OPTIONS = {
    "claude-code": ["--allowedTools", "Bash,Edit,Write"],
    "codex": ["--sandbox", "workspace-write", "--model", "gpt-5.5"],
    "codex by script": ["--sandbox", "workspace-write", "--model", "gpt-6.1-sol"],
}

pytestmark = pytest.mark.timeout(600)


def calls_of(name, new, old):
    """Write the new file, fail to edit the old one, and run the commands."""

    def patch(*lines):
        return "apply_patch", "\n".join(["*** Begin Patch", *lines, "*** End Patch"])

    def run(tool, key="command", **more):
        return [(tool, {key: command, **more}) for command in COMMANDS]

    match name:
        case "claude-code":
            edit = {"file_path": old, "old_string": "absent", "new_string": CONTENT}
            return [("Write", {"file_path": new, "content": CONTENT}), ("Edit", edit), *run("Bash")]
        case "codex":
            edit = patch(f"*** Update File: {old}", "@@", "-absent", f"+{CONTENT}")
            return [patch(f"*** Add File: {new}", f"+{CONTENT}"), edit, *run("exec_command", "cmd")]
        case "codex by script":
            calls = calls_of("codex", new, old)
            return [("exec", f"text(await tools.{tool}({json.dumps(given)}))") for tool, given in calls]
        case "gemini-cli":  # it would ask the model to mend an edit of a file that is there
            edit = {"file_path": f"{old}.gone", "instruction": "Edit.", "old_string": "absent", "new_string": CONTENT}
            return [
                ("write_file", {"file_path": new, "content": CONTENT}),
                ("replace", edit),
                *run("run_shell_command"),
            ]
        case "opencode" | "opencode 2":
            path, shell = ("filePath", "bash") if name == "opencode" else ("path", "shell")
            edit = {path: old, "oldString": "absent", "newString": CONTENT}
            return [("write", {path: new, "content": CONTENT}), ("edit", edit), *run(shell)]
        case "copilot-cli":
            edit = {"path": old, "old_str": "absent", "new_str": CONTENT}
            return [("create", {"path": new, "file_text": CONTENT}), ("edit", edit), *run("bash", description="Run.")]
        case "cline":
            edit = {"path": old, "old_text": "absent", "new_text": CONTENT}
            return [
                ("editor", {"path": new, "new_text": CONTENT}),
                ("editor", edit),
                ("run_commands", {"commands": COMMANDS}),
            ]
        case "openclaw":
            edit = {"path": old, "edits": [{"oldText": "absent", "newText": CONTENT}]}
            return [("write", {"path": new, "content": CONTENT}), ("edit", edit), *run("exec")]


@pytest.mark.parametrize("name", [*OPTIONS, "gemini-cli", "opencode", "opencode 2", "copilot-cli", "cline", "openclaw"])
def test_edits_and_commands_are_kept_found_and_forgotten(name, cli, clients, model, user_home):
    if name == "openclaw":
        clients.move_to(user_home / ".openclaw" / "workspace")
    shop = clients.project
    (shop / "notes.txt").write_text(OUTPUT)
    (shop / "ledger.py").write_text("total = 0\n")
    cli.run("sources", "on", agent_of(name))
    model.says = OUTCOME
    model.will_work(*calls_of(name, str(shop / "invoice.py"), str(shop / "ledger.py")))

    clients.ask(name.removesuffix(" by script"), "Totals are off by a cent.", *OPTIONS.get(name, ()))

    assert (shop / "invoice.py").read_text().strip() == CONTENT
    assert (shop / "ledger.py").read_text() == "total = 0\n"
    assert model.saw(OUTPUT)
    cli.run("scan")
    cli.run("learn")
    prompt = json.loads(cli.run("export", "messages").stdout.splitlines()[0])
    assert prompt["edited"] == ["invoice.py"]
    mask = "***" if name == "openclaw" else "[secret]"  # it masks its own records
    assert prompt["commands"] == [command.replace(SECRET, mask) for command in COMMANDS]
    assert not [word for word in (SECRET, CONTENT, OUTPUT, "ledger.py") if word.encode() in bytes_in(cli.home)]
    recalled = cli.run("recall", "What happened in invoice.py?", "--project", shop).stdout
    assert "Edited: invoice.py" in recalled
    assert OUTCOME in recalled

    (conversation,) = cli.json("conversations")["conversations"]
    cli.run("forget", "--conversation", conversation["id"], "--yes")
    cli.run("scan")
    assert not [word for word in (b"invoice.py", b"notes.txt") if word in bytes_in(cli.home)]
