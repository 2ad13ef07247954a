import json
import os
import signal
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

import click
import pytest

from afterword import __version__
from afterword.cli.group import afterword
from afterword.learning.imports import LARGE_MESSAGES
from tests.support.desktop import wait_for
from tests.support.systems import WINDOWS
from tests.support.talk import turn, write_history


def every_command(group, path=()):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield (*path, name), command
        if isinstance(command, click.Group):
            yield from every_command(command, (*path, name))


def test_every_command_has_help_and_takes_json():
    for path, command in every_command(afterword):
        assert command.help, path
        assert any("--json" in parameter.opts for parameter in command.params), path


def test_version(cli):
    assert cli.run("--version").stdout == f"afterword {__version__}\n"


def test_a_change_is_listed_edited_and_decided_by_its_id(cli, tmp_path):
    talk = [turn("I'm allergic to hazelnuts."), turn("I live in Lisbon."), turn("We use npm.", cwd=tmp_path)]
    cli.run("import", write_history(tmp_path / "talk.jsonl", talk))
    assert [job["state"] for job in cli.json("jobs")["jobs"]] == ["queued", "queued"]
    assert cli.json("learn")["review"] == 2
    allergy, city, tool = sorted(change["id"] for job in cli.json("jobs")["jobs"] for change in job["changes"])
    assert "“I live in Lisbon" in cli.run("jobs").stdout

    cli.run("edit", allergy, "Allergic to [bold]nuts[/bold]", "--private")
    assert cli.json("approve", allergy, tool)["changes"] == 2
    assert cli.json("reject", city)["changes"] == 1
    scopes = {m["scope"]["kind"]: m["scope"]["folder"] for m in cli.json("memories")["memories"]}
    assert scopes == {"private": None, "project": str(tmp_path)}
    assert "Allergic to [bold]nuts[/bold]" in cli.run("memories", "--private").stdout


def test_the_persons_own_writes_take_effect_at_once(cli):
    first = cli.json("remember", "I live in Lisbon")["id"]
    assert cli.json("remember", "I live in Porto")["replaces"] == ["I live in Lisbon"]
    cat = cli.json("remember", "The cat is called Miso")["id"]
    cli.run("edit", cat, "The cat is called Mochi")
    cli.run("pin", cat)
    assert [m["text"] for m in cli.json("memories")["memories"]] == ["The cat is called Mochi", "I live in Porto"]
    assert {m["id"]: m["status"] for m in cli.json("memories", "--all")["memories"]}[first] == "replaced"


def test_listing_a_folders_memories_does_not_make_it_a_project(cli, tmp_path):
    assert cli.json("memories", "--project", tmp_path) == {"memories": []}
    assert cli.json("projects")["projects"] == []


def test_rules_and_pauses_outlast_the_command(cli):
    rule = cli.json("rules", "add", "approve", "--source", "codex")["id"]
    assert [(r["id"], r["about"], r["source"]) for r in cli.json("rules")["rules"]] == [(rule, "changes", "codex")]
    cli.run("rules", "remove", rule)
    cli.run("pause", "--private")
    assert cli.json("pause")["private_pause"] is True
    assert cli.json("status")["paused"] is True
    assert cli.json("resume")["paused"] is False


def test_an_import_is_given_a_scope_and_decided_as_a_whole(cli, tmp_path):
    first, second, third = (
        write_history(tmp_path / f"{name}.jsonl", [turn(said, conversation=name)])
        for name, said in (
            ("a", "I live in Lisbon."),
            ("b", "I'm allergic to hazelnuts."),
            ("c", "Fix the lighthouse."),
        )
    )
    kept, refused = (cli.json("import", path)["import"] for path in (first, second))
    cli.run("learn")
    assert cli.json("imports", "scope", kept, "--personal") == {"conversations": 1}
    assert cli.json("imports", "reject", refused) == {"rejected": 1}
    assert cli.json("imports", "approve", kept) == {"approved": 1}
    assert cli.json("imports", "cancel", cli.json("import", third)["import"]) == {"messages": 1}
    assert ["Lisbon" in memory["text"] for memory in cli.json("memories")["memories"]] == [True]


def test_a_profile_is_added_listed_and_removed(cli, tmp_path):
    added = cli.json("profiles", "add", "codex", "work", tmp_path)
    assert (added["name"], cli.json("profiles")["profiles"]) == ("codex.work", [added])
    cli.run("profiles", "remove", "codex.work")
    assert cli.json("profiles")["profiles"] == []


def test_a_schedule_is_paused_resumed_and_cancelled(cli):
    ref = cli.json("schedules", "add", "reminder", "Stretch", "--every", "2h")["id"]
    assert [cli.json("schedules", verb, ref)["state"] for verb in ("pause", "resume")] == ["paused", "active"]
    assert "not waiting" in cli.run("schedules", "reject", ref, code=2).stderr
    cli.run("schedules", "cancel", ref)
    assert cli.json("schedules") == {"schedules": []}


def test_switching_off_an_archive_that_holds_something_needs_a_yes(cli, tmp_path):
    cli.run("import", write_history(tmp_path / "talk.jsonl", [turn("Fix the lighthouse.")]))
    cli.run("learn")
    assert "--yes" in cli.run("config", "set", "keep_conversations", "false", code=2).stderr
    assert "lighthouse" in cli.json("recall", "lighthouse")["text"]
    cli.run("config", "set", "keep_conversations", "false", "--yes")
    assert cli.json("recall", "lighthouse")["items"] == []
    assert json.loads(cli.run("config", "--json", "get", "keep_conversations").stdout)["value"] is False


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["approve"], 2, "ids or --all"),
        (["approve", "x1"], 1, "'x1'"),
        (["pin", "m\udcff"], 1, "No memory"),
        (["dance"], 2, "dance"),
        (["config", "set", "capture.scan_seconds", "-3"], 2, "whole number"),
        (["config", "set", "capture.scan_seconds", "9" * 5000], 2, "whole number"),
        (["remember", "Uses tabs", "--project", "no/such/folder"], 1, "no folder"),
    ],
)
def test_a_mistake_gets_one_line_and_one_json_object(cli, arguments, code, words):
    done = cli.run(*arguments, "--json", code=code)
    assert len(done.stderr.splitlines()) == 1
    assert words in json.loads(done.stdout)["error"]["title"]


def test_status_names_a_bad_setting_instead_of_failing(cli):
    cli.home.settings.write_text("keep_conversations = maybe\n")
    assert any("settings.toml" in problem["title"] for problem in cli.json("status")["problems"])


def test_a_tilde_and_a_star_are_expanded_where_no_shell_has(cli, user_home):
    for name in ("one.jsonl", "old [2025]/two.jsonl", "old [2025]/three.jsonl", "old [2025]/four.txt"):
        (user_home / name).parent.mkdir(exist_ok=True)
        write_history(user_home / name, [turn(f"In {name}.", conversation=name)])
    assert cli.json("import", "~/one.jsonl", "~/old [2025]/*.jsonl")["new_messages"] == 3
    assert "*.csv" in "".join(cli.run("import", "~/*.csv", code=1).stderr.split())
    cli.run("backup", "~/all.zip", cwd=user_home)
    assert (user_home / "all.zip").is_file()
    assert cli.json("projects", "ignore", "~/old [2025]")["ignored"] is True


def test_a_folder_whose_name_begins_with_a_tilde_is_no_home_folder(cli, tmp_path):
    cli.run("--home", "~no-such-user", "mcp", "--agent", "probe", "--folder", "~no-such-user", cwd=tmp_path)


@pytest.mark.skipif(WINDOWS, reason="Windows has no pseudo-terminal")
def test_a_terminal_shows_progress_which_makes_way_for_a_question(cli):
    backup, (ours, theirs), shown = cli.json("backup")["path"], os.openpty(), b""
    with cli.start("restore", backup, stdin=theirs, stderr=theirs, env={"TERM": "xterm"}) as process:
        os.close(theirs)
        os.write(ours, b"y\n")
        with suppress(OSError):  # how Linux tells that the other end has closed
            while more := os.read(ours, 4096):
                shown += more
        assert "Restored" in process.stdout.read()
    os.close(ours)
    before, after = shown.decode().split("It replaces what is in")
    assert "Checking the backup" in before
    assert "Restoring" in after
    for part in (before, after):  # a bar hides the cursor for as long as it shows
        assert part.rindex("\x1b[?25l") < part.rindex("\x1b[?25h")


def interrupted_at(question, cli, *arguments):
    """Presses Ctrl-C there, and returns stdout."""
    (ours, theirs), shown = os.openpty(), b""
    as_in_foreground = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with cli.start(*arguments, stdin=theirs, stderr=theirs, preexec_fn=as_in_foreground) as process:
        while question not in shown:
            shown += os.read(ours, 4096)
        # Python misses a signal that comes between printing a prompt and waiting for the answer.
        wait_for(lambda: "(sleeping)" in Path(f"/proc/{process.pid}/status").read_text())
        process.send_signal(signal.SIGINT)
        try:
            assert process.wait(60) == 1
        finally:
            os.close(ours)
            os.close(theirs)
        return process.stdout.read()


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_ctrl_c_at_a_question_stops_the_command(cli, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("Mine")
    assert json.loads(interrupted_at(b"[y/N]", cli, "backup", notes, "--json"))["error"]["title"] == "Stopped."
    assert notes.read_text() == "Mine"


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_ctrl_c_at_the_question_about_a_large_import_is_no_yes(cli, tmp_path):
    history = write_history(tmp_path / "old.jsonl", [turn(f"Step {number}.") for number in range(LARGE_MESSAGES)])
    interrupted_at(b"[Y/n]", cli, "import", history)
    assert cli.json("export", "messages") == {"messages": []}
