"""How much of the labelled evidence a reply holds: python -m tests.bench.recall.evidence CASES.jsonl.gz

Each case is imported into an empty home, learned, approved and queried through the command line. A case is one line:
`messages` in the plain history format, and `questions`, each with `text`, `kind` and `evidence` (indexes of messages).
A message counts as found when the reply holds half of its four-word runs, or 25 of them. A reply over its budget
scores nothing. Recall was tuned on the first, third, fifth… case; the others were kept aside.
"""

import argparse
import gzip
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from itertools import islice
from pathlib import Path


def is_found(message, reply):
    tokens, haystack = words(message), f" {' '.join(words(reply))} "
    runs = {" ".join(tokens[start : start + 4]) for start in range(max(1, len(tokens) - 3))}
    return sum(f" {run} " in haystack for run in runs) >= min(25, len(runs) / 2)


def words(text):
    return re.findall(r"\w+", text.casefold())


def replies(case, budget, model):
    with tempfile.TemporaryDirectory() as folder:

        def run(*arguments, stdin=""):
            argv = [sys.executable, "-m", "afterword", *map(str, arguments)]
            environment = os.environ | {"AFTERWORD_HOME": f"{folder}/home"}
            return subprocess.run(
                argv, input=stdin.encode(), env=environment, stdout=subprocess.PIPE, check=True
            ).stdout

        history = Path(folder, "history.jsonl")
        history.write_text("".join(json.dumps(message) + "\n" for message in case["messages"]))
        if model:
            run("config", "set", "recall.model", model)
        run("import", history)
        run("learn", "--approve")
        queries = "".join(" ".join(question["text"].split()) + "\n" for question in case["questions"])
        lines = run("recall", "-", "--budget", budget, "--json", stdin=queries).splitlines()
        return [json.loads(line)["text"] for line in lines]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--budget", type=int, default=1000)
    parser.add_argument("--first", type=int, help="only so many cases")
    parser.add_argument("--model", help="a value for recall.model, such as off")
    arguments = parser.parse_args()
    scores = defaultdict(list)
    with gzip.open(arguments.cases, "rt", encoding="utf-8") as lines:
        for number, case in enumerate(map(json.loads, islice(lines, arguments.first))):
            answered = zip(case["questions"], replies(case, arguments.budget, arguments.model), strict=True)
            for question, reply in answered:
                fits = len(reply.encode()) <= 4 * arguments.budget
                evidence = [case["messages"][index]["content"] for index in question["evidence"]]
                share = statistics.mean(fits and is_found(message, reply) for message in evidence)
                for group in ("all", "kept aside" if number % 2 else "tuned on", f"kind: {question['kind']}"):
                    scores[group].append(share)
            print(f"{number + 1} cases: {statistics.mean(scores['all']):.3f}", file=sys.stderr)
    for group, shares in sorted(scores.items(), key=lambda pair: (":" in pair[0], pair[0])):
        print(f"{group}: {statistics.mean(shares):.3f} of {len(shares)} questions")


if __name__ == "__main__":
    main()
