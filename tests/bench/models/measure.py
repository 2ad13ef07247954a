"""Precision and recall of a real model, with and without the checks, from one set of its answers.

    python -m tests.bench.models.measure LABELLED.jsonl ANSWERS.jsonl --model NAME [--url URL] [--rows 40]

Each labelled row is one message: {"text", "durable", "key"}. Answers are saved as they come, and a second run only
scores them. A row counts as found when it is durable and a proposal for it holds its key word.
"""

import argparse
import asyncio
import json
import random
import sys
from collections import Counter
from pathlib import Path

from afterword.domain.errors import LearningError
from afterword.domain.messages import Message, Role
from afterword.domain.proposals import Batch
from afterword.domain.scope import Project
from afterword.learning.checks import fault_of
from afterword.learning.curators.model.answers import DroppedError, entries_in, proposal_of
from afterword.learning.curators.model.requests import parts_of
from afterword.learning.models.addresses import OLLAMA_URL, parse_address
from afterword.learning.models.openai import OpenAIModel
from afterword.learning.models.protocol import Answer
from afterword.learning.models.reading import read_answer

SAID_AT = 1_772_366_400_000
PROJECT = Project(1, "shop", "shop")


def sample(path, count, seed):
    """Durable and passing rows by turns, so that any first part of it is a sample too."""
    rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    random.Random(seed).shuffle(rows)
    pairs = zip((row for row in rows if row["durable"]), (row for row in rows if not row["durable"]), strict=False)
    return [row for pair in pairs for row in pair][:count]


async def no_key():
    return None


async def answer_to(part, model, saved, path):
    if part.request.text not in saved:
        answer = await model.answer(part.request)
        record = {"request": part.request.text, "text": answer.text, "cut_off": answer.cut_off}
        record |= {"estimate": part.request.tokens, "input_tokens": answer.usage and answer.usage.input_tokens}
        saved[part.request.text] = record
        with path.open("a", encoding="utf-8") as file:
            print(json.dumps(record), file=file)
    return Answer(saved[part.request.text]["text"], cut_off=saved[part.request.text]["cut_off"])


def checked(entry, part, message, notes):
    try:
        proposal = proposal_of(entry, part)
        if fault := fault_of(proposal, {message.id: message}):
            raise DroppedError(fault)
    except DroppedError as reason:
        notes[f"dropped, because {reason}"] += 1
        return []
    return [proposal.statement.text]


def score(rows, proposed):
    flagged = [(row, texts) for row, texts in zip(rows, proposed, strict=True) if texts]
    found = sum(row["durable"] and row["key"].casefold() in " ".join(texts).casefold() for row, texts in flagged)
    durable = sum(row["durable"] for row in rows)
    return {
        "precision": f"{found}/{len(flagged)}",
        "recall": f"{found}/{durable}",
        "false alarms": f"{sum(not row['durable'] for row, _ in flagged)}/{len(rows) - durable}",
        "proposals": sum(map(len, proposed)),
    }


async def measure(options):
    model = OpenAIModel(parse_address(options.url), options.model, no_key, 0)
    rows = sample(options.labelled, options.rows, options.seed)
    lines = options.answers.read_text(encoding="utf-8").splitlines() if options.answers.exists() else []
    saved = {record["request"]: record for record in map(json.loads, lines)}
    raw, kept, notes = [], [], Counter()
    for number, row in enumerate(rows, 1):
        print(f"{number} of {len(rows)}", end="\r", file=sys.stderr)
        message = Message(1, Role.USER, row["text"], SAID_AT)
        parts = parts_of(Batch((message,), PROJECT), model.context_tokens)
        notes["rows skipped without a call"] += not parts
        raw.append([])
        kept.append([])
        for part in parts:
            answer = await answer_to(part, model, saved, options.answers)
            try:
                entries = read_answer(answer, entries_in, model.destination)
            except LearningError:
                notes["unusable answers"] += 1
                continue
            raw[-1] += [entry.text for entry in entries]
            kept[-1] += [text for entry in entries for text in checked(entry, part, message, notes)]
    return {"rows": len(rows), "without checks": score(rows, raw), "with checks": score(rows, kept), **notes}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labelled", type=Path)
    parser.add_argument("answers", type=Path)
    parser.add_argument("--model", required=True)
    parser.add_argument("--url", default=OLLAMA_URL)
    parser.add_argument("--rows", type=int, default=40)
    parser.add_argument("--seed", type=int, default=1)
    print(json.dumps(asyncio.run(measure(parser.parse_args())), indent=2))


if __name__ == "__main__":
    main()
