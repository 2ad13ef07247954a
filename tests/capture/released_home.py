"""Writes transcripts, and the home that a release made of them: python -m tests.capture.released_home PROGRAM

PROGRAM is the `afterword` of the release with database 9. Words that it lost start with "Lost".
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

from tests.support.stores import GeminiSession, OpenClawSession, OpenCodeSession
from tests.support.transcripts import BareCodexSession, ClaudeCodeSession, CodexSession

ARCHIVE = Path(__file__).with_suffix(".zip")
PLAN = "Implement the following plan:\n\n- Keep views thin.\n\nUser feedback on this plan: skip the docs"


def fill(run, user_home):
    def claude(name, folder="shop"):
        return ClaudeCodeSession(user_home, f"/home/alex/{folder}", name)

    def day(number):
        return f"2026-03-{number:02}T12:00:00Z"

    run("config", "set", "recall.model", "off")
    for source in ("codex", "opencode", "gemini-cli", "openclaw"):
        run("sources", "on", source)
    run("sources", "on", "claude-code", "--since", "2026-03-10")

    plain = claude("plain").user("Add a queue.").queued("Lost: we use pnpm in this repo, never npm.")
    plain.record("assistant", message={"model": "claude-x", "content": [{"type": "text", "text": "Adding it."}]})
    plain.refusal("Lost: not that file").answer("SQLite").result("Output", beside="Lost: beside")
    plain.queued("Stored once").record("attachment", attachment={"type": "queued_command", "prompt": "Stored once"})
    plain.user(PLAN).user("Stop hook feedback:\nRun the linter.").write({"type": "custom-title", "customTitle": "Mine"})
    wrapped = "<system_instruction>Rename the branch.</system_instruction>\n\nFix the footer."
    CodexSession(user_home, model_provider="openai").user(wrapped).answer("user_note: Lost: Codex").assistant("Done.")
    OpenCodeSession(user_home).user(wrapped).refusal("Lost: OpenCode").assistant("Done.")
    GeminiSession(user_home).user(wrapped).refusal("Lost: Gemini").assistant("Done.")
    OpenClawSession(user_home).user(wrapped).answer("Lost: OpenClaw").assistant("Done.")
    BareCodexSession(user_home).user("Lost: old Codex")
    run("import", BareCodexSession(user_home).user("Imported as plain").assistant("Yes.").path)

    since = claude("since").user("Start", day(1)).queued("Too old", day(2)).assistant("Working.", day(3))
    since.queued("Lost: new enough", day(11)).assistant("Done.", day(12))

    paused = claude("paused").user("Before the pause").assistant("Working.")
    run("pause", "--private")
    paused.queued("In the pause").refusal("In the pause too").user("A private prompt")
    run("resume")
    paused.queued("Lost: after the pause").assistant("Done.")

    secret = claude("still-ignored", "secret").user("Before the rule").queued("Still ignored").assistant("Working.")
    partly = claude("partly-ignored", "client").user("Before the rule").assistant("Working.")
    run("scan")
    run("rules", "add", "ignore", "--project", "/home/alex/client")
    run("rules", "add", "ignore", "--project", "/home/alex/secret")
    partly.queued("Once ignored").assistant("Ignored reply")
    claude("ignored", "client").user("Ignored prompt").queued("Once ignored too").assistant("Ignored reply")
    secret.queued("Still ignored too")
    BareCodexSession(user_home, "/home/alex/client").user("Once ignored in Codex")
    run("scan")
    rules = json.loads(run("rules", "--json"))["rules"]
    run("rules", "remove", next(rule["id"] for rule in rules if "client" in json.dumps(rule)))

    claude("forgotten").user("Plan the party.").queued("Forgotten with its conversation").assistant("Done.")
    cello = claude("cello").user("I play the cello.").queued("I play the cello. Lost: beside the forgotten")
    cello.assistant("Noted.")
    claude("project", "gone").user("Hello").assistant("Hello.")
    BareCodexSession(user_home, "/home/alex/gone").user("Forgotten with its project")
    stretch = claude("stretch").user("Fix the header.").queued("Lost: before the stretch").assistant("Done.")
    for prompt, lost in [
        ("We're off the record.", "Off the record"),
        ("My boss is awful.", "Still off the record"),
        ("Back on the record.", "Lost: after the stretch"),
        ("I owe Sam money.", "Taken back"),
        ("Don't remember that.", None),
    ]:
        time.sleep(0.01)
        stretch.user(prompt)
        (stretch.refusal(lost) if lost else stretch).assistant("I see.")
    request = claude("request").user("Tidy up.", day(20)).user("My rent is late.", day(21))
    request.queued("Don't remember that.", day(22)).assistant("I see.", day(23)).user("Ship it.", day(24))
    claude("open").user("Sort it.", day(20)).queued("Lost: before an open stretch", day(21)).user(
        "We're off the record.", day(22)
    )
    run("scan")
    run("learn")
    run("approve", "--all")
    claude("discarded").user("I keep ferrets.").queued("Discarded with its job").assistant("Noted.")
    run("config", "set", "curator.kind", "claude-code")  # with no consent, the job stays unlearned
    run("scan")
    run("learn")
    run("reject", *(job["id"] for job in json.loads(run("jobs", "--json"))["jobs"]))
    run("config", "set", "curator.kind", "builtin")
    memories = json.loads(run("memories", "--json"))["memories"]
    run("forget", next(memory["id"] for memory in memories if "cello" in memory["text"]), "--yes")
    run("forget", "--conversation", "forgotten", "--yes")
    run("forget", "--project", "/home/alex/gone", "--yes")


def main(program):
    with tempfile.TemporaryDirectory(prefix="alex-") as folder, zipfile.ZipFile(ARCHIVE, "w", zipfile.ZIP_LZMA) as made:
        user_home = Path(folder)
        environment = {"HOME": folder, "AFTERWORD_HOME": str(user_home / "afterword"), "PATH": os.defpath}

        def run(*arguments):
            return subprocess.run([program, *arguments], env=environment, stdout=subprocess.PIPE, check=True).stdout

        fill(run, user_home)
        made.writestr("made-in", folder)
        for path in sorted(user_home.rglob("*")):
            if path.is_file() and path.parent.name not in ("locks", "logs", "backups"):
                made.write(path, path.relative_to(user_home))


if __name__ == "__main__":
    main(sys.argv[1])
