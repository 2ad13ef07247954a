"""Whether the decisive fact comes back when a matter does: python -m tests.bench.recall.work CASES.jsonl.gz

A case is one line: an `id`, `messages` in the plain history format, `questions`, each with `text`, `kind` and `answers`
(phrases), and `later` (ordinary prompts). It is imported into an empty home as one project, learned and approved.
Each question goes to `recall`, and to the prompt hook of a new conversation with the app running. It is answered when
one of its phrases is among the first 1,000 tokens, word for word. The `later` prompts show what the hook costs.
"""

import argparse
import gzip
import json
import os
import re
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from statistics import mean
from typing import Any

Case = dict[str, Any]
Replies = dict[str, list[str]]  # "recall" and "hook" have one for each question, "later" one for each later prompt.
BUDGET = 1000
COMMAND = Path(sys.executable).with_name("afterword")
KEPT = ("HF_", "SSL_", "REQUESTS_CA", "LD_LIBRARY_PATH", "OPENBLAS_", "PATH")
QUIET = {
    "QT_QPA_PLATFORM": "offscreen",
    "ORT_DISABLE_TELEMETRY": "1",
    "AFTERWORD_HOOK_SECONDS": "30",
    "LANG": "C.UTF-8",
}
STOP_WORDS = set(
    "a an the of to in on at for and or is are was were be been did do does what when where who why "  # noqa: SIM905
    "how which has have had with as by from that this it its his her their would could i my me you".split()
)


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def pack(ranked: Iterable[str]) -> str:
    return "\n".join(ranked).encode()[: 4 * BUDGET].decode(errors="ignore")


def is_answered(question: Case, reply: str) -> bool:
    haystack = f" {' '.join(words(pack([reply])))} "
    return any(f" {' '.join(words(answer))} " in haystack for answer in question["answers"])


def baseline(case: Case) -> Replies:
    db = sqlite3.connect(":memory:")
    db.execute("CREATE VIRTUAL TABLE said USING fts5(label UNINDEXED, text, tokenize='porter unicode61')")
    for m in case["messages"]:
        rows = [(f"{m['timestamp'][:10]} {m['role']}: ", part) for part in re.split(r"\n\s*\n", m["content"])]
        db.executemany("INSERT INTO said VALUES (?, ?)", rows)
    queries = [" OR ".join(f'"{w}"' for w in words(q["text"]) if w not in STOP_WORDS) for q in case["questions"]]
    search = "SELECT label || text FROM said(?) ORDER BY rank LIMIT 200"
    return {"recall": [pack(text for (text,) in db.execute(search, (query or '""',))) for query in queries]}


def product(case: Case) -> Replies:
    with tempfile.TemporaryDirectory() as folder:
        project, history = Path(folder, "project"), Path(folder, "history.jsonl")
        project.mkdir()
        Path(folder, ".claude").mkdir()
        env = {"HF_HOME": str(Path.home() / ".cache/huggingface"), "HOME": folder, "AFTERWORD_HOME": f"{folder}/data"}
        env |= QUIET | {name: value for name, value in os.environ.items() if name.startswith(KEPT)}

        def run(*args: str, stdin: str = "", program: Path = COMMAND, check: bool = True) -> str:
            done = subprocess.run([program, *args], input=stdin.encode(), env=env, capture_output=True)
            if check and done.returncode:
                raise SystemExit(f"{args[0]} failed: {done.stderr.decode()[-300:].strip()}")
            return done.stdout.decode()

        def hook(session: int, prompt: str) -> str:
            event = {
                "session_id": f"s{session}",
                "cwd": str(project),
                "hook_event_name": "UserPromptSubmit",
                "prompt": prompt,
            }
            out = run("claude-code", stdin=json.dumps(event), program=COMMAND.with_name("afterword-hook"))
            return str(json.loads(out)["hookSpecificOutput"]["additionalContext"]) if out.strip() else ""

        history.write_text("".join(json.dumps(m | {"cwd": str(project)}) + "\n" for m in case["messages"]))
        for args in (("import", str(history)), ("learn", "--approve"), ("agents", "add", "claude-code", "--archive")):
            run(*args)
        asked = [" ".join(question["text"].split()) for question in case["questions"]]
        lines = run("recall", "-", "--project", str(project), "--budget", str(BUDGET), "--json", stdin="\n".join(asked))
        with subprocess.Popen([COMMAND], env=env, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as app:
            try:
                while not json.loads(run("status", "--json", check=False))["running"]:
                    if app.poll() is not None:
                        raise SystemExit("the app did not start")
                run("recall", "load the app's model")
                given = [hook(n, prompt) for n, prompt in enumerate(asked + case["later"])]
            finally:
                app.terminate()
        if (log := Path(folder, "data/logs/hook.log")).exists() and log.stat().st_size:
            raise SystemExit(f"the hook failed: {log.read_text()[-300:].strip()}")
        recalled = [json.loads(line)["text"] for line in lines.split("\n") if line]
        return {"recall": recalled, "hook": given[: len(asked)], "later": given[len(asked) :]}


def report(results: Iterable[tuple[Case, Replies]], mistakes: bool = False) -> None:
    scores: dict[str, list[bool]] = {}
    later: list[float] = []
    for case, replies in results:
        later += [len(reply.encode()) / 4 for reply in replies.get("later", [])]
        for way in sorted(replies.keys() - {"later"}):
            for question, reply in zip(case["questions"], replies[way], strict=True):
                for name in (way, f"{way}, {question['kind']}"):
                    scores.setdefault(name, []).append(is_answered(question, reply))
                if mistakes and not scores[way][-1]:
                    print(f"--- {way} missed {case['id']}: {question['text']}\nwanted {question['answers']}\n{reply}")
    for name, found in sorted(scores.items()):
        print(f"{'  ' * (',' in name)}{name}: {mean(found):.3f} of {len(found)}")
    if later:
        print(f"the hook speaks on {mean(map(bool, later)):.3f} of {len(later)} prompts, {mean(later):.0f} tokens each")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--baseline", action="store_true", help="score SQLite FTS5 over paragraphs of both roles")
    parser.add_argument("--mistakes", action="store_true", help="print each miss")
    parser.add_argument("--only", nargs="+", metavar="ID", help="only these cases")
    args = parser.parse_args()
    cases = map(json.loads, gzip.decompress(args.cases.read_bytes()).splitlines())
    cases = [case for case in cases if not args.only or case["id"] in args.only]
    report(((case, baseline(case) if args.baseline else product(case)) for case in cases), args.mistakes)


if __name__ == "__main__":
    main()
