"""Scores a model curator on real conversations, after the product's checks.

    python -m tests.bench.models rules SESSIONS.jsonl FOLDER [--people NAME...] [--show] [--wait]
    python -m tests.bench.models lessons WORK.jsonl.gz FOLDER [--people NAME...] [--show] [--wait]

The first run writes the product's requests into FOLDER. Have a model that has not seen the labels answer each, as
`replay.py` describes, and run it again. Each person's conversations are imported into an empty home, as one project.

rules:   a proposal is good if it quotes a `lasting` prompt, is left out if it quotes an `unsure` one or is a lesson,
         and is else junk. A lasting prompt is found if a proposal quotes it and holds its key word.
lessons: counts the questions whose answer stands word for word in a lesson or its quote, and writes lessons.json and
         questions.json into FOLDER, for a judge of answers in other words and of what is worth keeping.
"""

import argparse
import gzip
import json
import re
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from afterword.system.logs import log_file
from afterword.system.paths import Home
from afterword.text.words import normalise
from tests.bench.models.replay import replaying
from tests.support.commands import CommandLine
from tests.support.talk import write_history


def learn(messages, replay, tally):
    with tempfile.TemporaryDirectory() as folder:
        cli, project = CommandLine(Home(Path(folder, "home"))), Path(folder, "project")
        project.mkdir()
        cli.run("config", "set", "recall.model", "off")
        for key, value in replay.settings.items():
            cli.run("config", "set", f"curator.{key}", value)
        cli.run("import", write_history(Path(folder, "history.jsonl"), [m | {"cwd": str(project)} for m in messages]))
        cli.run("learn")
        jobs = cli.json("jobs")["jobs"]
        assert {job["state"] for job in jobs} <= {"review"}, "jobs were left unlearned"
        if (log := log_file(cli.home)).exists():
            tally.update(re.findall(r"dropped a proposal, because .*", log.read_text(encoding="utf-8")))
    tally["prompts"] += sum(message["role"] == "user" for message in messages)
    return [change for job in jobs for change in job["changes"]]


def is_lesson(change):
    return any(evidence["kind"] == "found" for evidence in change["evidence"])


def quotes(change, prompt):
    said = " ".join(prompt["content"].split())
    own = (e["quote"] for e in change["evidence"] if e["conversation"] == prompt["conversation"])
    pieces = (" ".join(max(quote.split("[secret]"), key=len).split())[:80] for quote in own)
    return any(piece and piece in said for piece in pieces)


def score_rules(options, replay, tally):
    people = defaultdict(list)
    for talk in map(json.loads, options.data.read_bytes().splitlines()):
        if talk["person"] in (options.people or [talk["person"]]):
            people[talk["person"]] += [
                m | {"conversation": talk["id"]} for m in talk["messages"] if m.get("typed", True)
            ]
    for messages in people.values():
        unlabelled = [{key: m.get(key) for key in ("role", "content", "timestamp", "conversation")} for m in messages]
        changes = learn(unlabelled, replay, tally)
        prompts = [message for message in messages if message["role"] == "user"]
        for change in changes:
            labels = {prompt["label"] for prompt in prompts if quotes(change, prompt)}
            verdict = "unsure" if "unsure" in labels else "junk"
            verdict = "good" if "lasting" in labels else "lessons" if is_lesson(change) else verdict
            tally[verdict] += 1
            if options.show:
                print(f"{verdict}: {change['text']}")
        for prompt in (prompt for prompt in prompts if prompt["label"] == "lasting"):
            found = any(prompt["key"].casefold() in c["text"].casefold() and quotes(c, prompt) for c in changes)
            tally["found" if found else "missed"] += 1
            if options.show and not found:
                print(f"missed ({prompt['key']}): {prompt['content'][:300]!r}")
    return {
        "precision": tally["good"] / max(1, tally["good"] + tally["junk"]),
        "recall": tally["found"] / max(1, tally["found"] + tally["missed"]),
        "junk in 100 prompts": 100 * tally["junk"] / tally["prompts"],
    }


def score_lessons(options, replay, tally):
    lessons, questions = {}, {}
    for case in map(json.loads, gzip.decompress(options.data.read_bytes()).splitlines()):
        if case["id"] not in (options.people or [case["id"]]):
            continue
        changes = list(filter(is_lesson, learn(case["messages"], replay, tally)))
        lessons[case["id"]] = [{"id": c["id"], "text": c["text"], "quote": c["evidence"][0]["quote"]} for c in changes]
        questions[case["id"]] = case["questions"]
        held = [f" {normalise(lesson[part])} " for lesson in lessons[case["id"]] for part in ("text", "quote")]
        for question in case["questions"]:
            tally["questions"] += 1
            tally["answered"] += any(
                f" {normalise(answer)} " in text for answer in question["answers"] for text in held
            )
        tally["lessons"] += len(changes)
        if options.show:
            print(*(change["text"] for change in changes), sep="\n")
    for name, content in (("lessons", lessons), ("questions", questions)):
        (options.folder / f"{name}.json").write_text(json.dumps(content, indent=1), encoding="utf-8")
    return {"answered word for word": tally["answered"] / tally["questions"]}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=("rules", "lessons"))
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--people", nargs="+")
    parser.add_argument("--show", action="store_true", help="print each proposal and each miss")
    parser.add_argument("--wait", action="store_true", help="wait for each answer, on which the next request depends")
    options, tally = parser.parse_args(), Counter()
    with replaying(options.folder, waits=options.wait) as replay:
        figures = (score_rules if options.what == "rules" else score_lessons)(options, replay, tally)
    if replay.unanswered:
        raise SystemExit(f"{replay.unanswered} of {replay.calls} requests have no answer yet: see {options.folder}.")
    figures["calls for 100 prompts"] = 100 * replay.calls / tally["prompts"]
    figures["tokens for 100 prompts"] = 100 * replay.tokens / tally["prompts"]
    print(
        json.dumps(dict(sorted(tally.items())) | {name: round(value, 3) for name, value in figures.items()}, indent=1)
    )


if __name__ == "__main__":
    main()
