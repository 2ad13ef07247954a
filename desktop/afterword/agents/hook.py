"""`afterword-hook NAME`: what an agent runs when a conversation starts, with each prompt, and when a turn ends.

It runs on every prompt, so it imports little. Whatever goes wrong, it logs why and exits with 0 within a second.
"""

import _thread
import json
import os
import sys
import time
from pathlib import Path

from afterword.agents import hook_dialects
from afterword.system import channel, missed_briefings
from afterword.system.paths import GRANT_VARIABLE, Home, in_full
from afterword.system.processes import starter

TYPE_CHECKING = False  # spares the import of `typing`
if TYPE_CHECKING:
    from typing import Any

HOOK_LOG = "hook.log"
SECONDS_VARIABLE = "AFTERWORD_HOOK_SECONDS"
MAX_CHARACTERS = 9_900  # Claude Code and Codex put anything over 10,000 in a file

_USAGE = (
    "usage: afterword-hook NAME [--home DIR] < event.json\nAgents run this. Set one up with `afterword agents add`."
)
_SECONDS = 0.8
_MAX_INPUT_BYTES = 2**25
_MAX_LOG_BYTES = 200_000
_EVENTS = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "BeforeAgent": "prompt",
    "Stop": "turn",
    "AfterAgent": "turn",
    "PreCompact": "flush",
    "SessionEnd": "flush",
}


class HookError(Exception):
    """Its message holds no conversation text, so it may be logged."""


def main() -> None:
    arguments, home = sys.argv[1:], None
    try:
        options = dict(zip(arguments[1::2], arguments[2::2], strict=False))
        home = Home(Path(options["--home"])) if "--home" in options else Home.find()
        if not arguments or arguments[0].startswith("-"):
            print(_USAGE, flush=True, file=sys.stdout if arguments[:1] in (["-h"], ["--help"]) else sys.stderr)
            return
        seconds = float(os.environ.get(SECONDS_VARIABLE) or _SECONDS)
        deadline, speaking = time.time() + seconds, _thread.allocate_lock()
        _thread.start_new_thread(_give_up, (home, seconds, speaking))
        output = respond(home, arguments[0], _read_input(), deadline - 0.05, options)
        with speaking:
            sys.stdout.buffer.write(output.encode(errors="replace"))
            sys.stdout.buffer.flush()
    except BaseException as error:
        _log(home, _reason(error))
    os._exit(0)


def respond(
    home: Home, agent: str, given: "dict[str, Any]", deadline: float, options: dict[str, str] | None = None
) -> str:
    """What to print for the agent's event."""
    options = options or {}
    if hook_dialects.is_borrowed(agent, given):
        return ""
    if not (event := _event(agent, given := hook_dialects.translated(given, options))):
        return ""
    event |= {"agent": agent, "token": os.environ.get(GRANT_VARIABLE, ""), "client": starter(), "deadline": deadline}
    conversation, is_start = event["conversation"], event["kind"] == "start"
    if is_start and home.database.exists():
        missed_briefings.begin(home, agent, conversation)
    overlap = float(options.get("--overlap", 0))
    event["missed"] = event["kind"] == "prompt" and missed_briefings.retry(home, agent, conversation, overlap)
    text = _ask(home, event, deadline)
    # Past the deadline a reply is empty whatever there was to say.
    if (is_start or event["missed"]) and (text or time.time() <= deadline):
        missed_briefings.finish(home, agent, conversation)
    return _output(given["hook_event_name"], text, options.get("--reply", "")) if text else ""


def _ask(home: Home, event: "dict[str, Any]", deadline: float) -> str:
    try:
        reply = channel.request(home, "hook", event, timeout=max(0.001, deadline - time.time()))
    except channel.NotRunningError:
        if event["kind"] in ("turn", "flush"):
            return ""  # the app scans when it starts
        if not home.database.exists():
            raise HookError(f"there is no database in {home.root}") from None
        from afterword.agents.offline import answer_hook

        reply = {"result": answer_hook(home, event)}
    except TimeoutError:
        raise HookError("the app did not answer in time") from None
    if "error" in reply:
        raise HookError(reply["error"]["title"])
    return str(reply["result"] or "")


def _event(agent: str, given: "dict[str, Any]") -> "dict[str, Any] | None":
    name, conversation, folder = (given.get(key) for key in ("hook_event_name", "session_id", "cwd"))
    if not isinstance(name, str):
        raise HookError("the input names no event")
    kind = _EVENTS.get(name)
    if name == "PreCompress":
        # Gemini CLI sends this on ordinary turns too, and nothing after a compaction.
        kind = "compacting" if given.get("trigger") == "manual" else None
    if kind is None or (kind == "prompt" and given.get("agent_id")):
        return None  # what a subagent is sent would be charged to its parent, which never sees it
    prompt, source = given.get("prompt"), given.get("source")
    return {
        "kind": kind,
        "conversation": conversation[:200] if isinstance(conversation, str) else "",
        "folder": in_full(folder if isinstance(folder, str) else ""),
        "prompt": prompt if isinstance(prompt, str) else "",
        # Gemini CLI drops a conversation's first briefing when it resumes.
        "fresh": source in ("compact", "clear") or (agent.partition(".")[0], source) == ("gemini-cli", "resume"),
    }


def _output(event_name: str, text: str, field: str) -> str:
    """Escapes can push the JSON over the limit that its text keeps to. Then whole lines go from the end."""
    lines = text.split("\n")
    while True:
        context = "\n".join(lines)
        usual = {"hookSpecificOutput": {"hookEventName": event_name, "additionalContext": context}}
        output = json.dumps({field: context} if field else usual, ensure_ascii=False)
        if len(output) <= MAX_CHARACTERS:
            return output + "\n"
        if len(lines) < 3:
            raise HookError("the reply was too long")
        del lines[-2]


def _read_input() -> "dict[str, Any]":
    try:
        given = json.loads(sys.stdin.buffer.read(_MAX_INPUT_BYTES).decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        raise HookError("the input is not JSON") from None
    if not isinstance(given, dict):
        raise HookError("the input is not a JSON object")
    return given


def _give_up(home: Home, seconds: float, speaking: _thread.LockType) -> None:
    """Exit at the deadline. It runs in a thread: a signal would not interrupt SQLite, and Windows has no alarm."""
    time.sleep(seconds)
    speaking.acquire(timeout=0.1)
    _log(home, f"gave up after {seconds} seconds")
    os._exit(0)


def _reason(error: BaseException) -> str:
    if isinstance(error, HookError | OSError):
        return str(error)
    return getattr(error, "title", None) or f"unexpected {type(error).__name__}"


def _log(home: Home | None, reason: str) -> None:
    line = f"{time.strftime('%Y-%m-%d %H:%M:%S')} {' '.join(sys.argv[1:2])!a}: {reason}\n"
    try:
        if home:
            home.logs.mkdir(mode=0o700, exist_ok=True)  # not the folder itself, which may have been uninstalled
            path = home.logs / HOOK_LOG
            if path.exists() and path.stat().st_size > _MAX_LOG_BYTES:
                path.replace(f"{path}.1")
            with os.fdopen(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "ab") as log:
                log.write(line.encode(errors="replace"))
    except OSError:
        print(f"afterword-hook: {reason}", file=sys.stderr)


if __name__ == "__main__":
    main()
