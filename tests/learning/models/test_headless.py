"""Agents that run headless, played by a script. tests/clients has the real ones."""

import json
import os
import sys
from pathlib import Path

import pytest

from afterword.domain.review import JobState, Origin
from afterword.memory.rules import About, Action, Rule
from afterword.system.options import ATTEMPT_SECONDS, CURATOR_KIND
from tests.support.model_server import entry
from tests.support.talk import eventually, learn, say, turn

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses a shell script and /proc")

SAID = "I keep bees in the garden."
ANSWER = {"memories": [entry("Keeps bees in the garden", SAID)]}
OUTPUTS = {
    "claude-code": [{"type": "result", "structured_output": ANSWER, "usage": {"input_tokens": 9, "output_tokens": 1}}],
    "codex": [
        {"type": "item.completed", "item": {"type": "agent_message", "text": json.dumps(ANSWER)}},
        {"type": "turn.completed", "usage": {"input_tokens": 9, "output_tokens": 1}},
    ],
}
# Notes its own id, a child's, and its folder.
LINGER = 'sleep 600 & echo $$ $! "$PWD" > "$HOME/noting"; mv "$HOME/noting" "$HOME/noted"'


@pytest.fixture
def install(app, user_home, monkeypatch):
    folder = user_home / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", str(folder))

    def installed(kind, script):
        program = folder / kind.removesuffix("-code")
        program.write_text(f"#!/bin/sh\nPATH={os.defpath}\n{script}\n")
        program.chmod(0o700)
        app.settings.set(CURATOR_KIND, kind)

    return installed


async def allow_always(app):
    await app.set_rule(Rule(About.SENDING, Action.APPROVE), Origin.SCRIPT)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


async def nothing_is_left(user_home):
    program, child, folder = (user_home / "noted").read_text().strip().split(" ", 2)
    return await eventually(lambda: not (is_running(program) or is_running(child) or Path(folder).exists()))


@pytest.mark.parametrize("kind", OUTPUTS)
async def test_it_runs_only_after_consent_gets_the_text_on_stdin_and_leaves_nothing(app, install, user_home, kind):
    (user_home / "output").write_text("\n".join(map(json.dumps, OUTPUTS[kind])))
    install(kind, f'echo "$@" > "$HOME/arguments"; cat > "$HOME/stdin"; {LINGER}; cat "$HOME/output"')
    await learn(app, turn(SAID))
    (job,) = await app.inbox.jobs([JobState.CONSENT])
    assert not (user_home / "arguments").exists()

    await app.sending.allow([job.id], job.destination, Origin.SCRIPT)
    await learn(app)
    (job,) = await app.inbox.jobs()
    assert (len(job.changes), job.tokens) == (1, 10)
    assert [SAID in (user_home / name).read_text() for name in ("stdin", "arguments")] == [True, False]
    assert await nothing_is_left(user_home)


async def test_mentions_of_files_and_skills_reach_the_program_only_as_escapes(app, install, user_home):
    install("codex", 'cat > "$HOME/stdin"')
    await allow_always(app)
    said = "I keep notes in @~/notes.txt, and use $hives."
    await learn(app, turn(said))
    typed = (user_home / "stdin").read_text()
    assert ({"@", "$"} & set(typed), json.loads(typed)["conversation"][0]["text"]) == (set(), said)


@pytest.mark.parametrize(
    ("script", "reason", "stops"),
    [
        ("exit 0", "ended without an answer", False),
        ("kill -9 $$", "ended without an answer", False),
        ("echo 'Not logged in. Please run /login' >&2; exit 1", "not signed in", True),
        ("echo \"error: unknown option '--safe-mode'\" >&2; exit 1", "This version", True),
    ],
)
async def test_no_answer_is_a_failure(app, install, script, reason, stops):
    install("claude-code", script)
    await allow_always(app)
    tally = await learn(app, turn(SAID))
    assert (tally.learned, bool(tally.held)) == (0, stops)
    assert reason in (await app.inbox.jobs())[0].error


async def test_a_missing_program_stops_the_calls(app, install):
    app.settings.set(CURATOR_KIND, "codex")
    await allow_always(app)
    assert "`codex` cannot be started" in (await learn(app, turn(SAID))).held.title


async def test_a_time_out_ends_it_and_its_children(app, install, user_home):
    install("codex", f"trap '' TERM; {LINGER}; wait")
    await allow_always(app)
    for seconds in (1, 4, 16):  # on a busy machine it may not have started in time
        app.settings.set(ATTEMPT_SECONDS, seconds)
        await app.queue.retry()
        assert (await learn(app, turn(SAID))).failed == 1
        if (user_home / "noted").exists():
            break
    assert await nothing_is_left(user_home)


async def test_killing_the_worker_ends_it_and_its_children(app, cli, install, user_home):
    install("claude-code", f"trap '' TERM HUP; {LINGER}; wait")
    await allow_always(app)
    await say(app, turn(SAID))
    with cli.start("learn") as worker:
        await eventually((user_home / "noted").exists, 100)
        worker.kill()
    assert await nothing_is_left(user_home)
