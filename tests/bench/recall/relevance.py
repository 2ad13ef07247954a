"""How often recall for a hook speaks: python -m tests.bench.recall.relevance PROMPTS.jsonl

Silence: the memory holds only the personal facts of relevance.tsv, and the prompts are the file's rows with
`"origin": "real"` and `"durable": false`. Speaking: the memory holds all of relevance.tsv, and a prompt counts when the
reply has its own memory. The first, third, fifth… prompt of each kind was for tuning; the rest were kept aside.
"""

import argparse
import asyncio
import json
import statistics
import tempfile
from pathlib import Path

from afterword.app import open_app
from afterword.domain.memories import Statement
from afterword.domain.scope import PERSONAL, Reach
from afterword.domain.time import now
from afterword.recall.service import Recall
from afterword.store import memories
from afterword.system.paths import Home


def labelled():
    lines = Path(__file__).with_name("relevance.tsv").read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines if not line.startswith("#")]


def routine_prompts(path):
    rows = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    return [row["text"] for row in rows if row["origin"] == "real" and not row["durable"]]


async def remember(app, texts):
    async with app.database.transaction() as tx:
        for text in texts:
            await memories.keep(tx, Statement(text), PERSONAL, now())
    await app.indexer.catch_up()
    assert app.embedder.is_warm, "the embedding model is missing"


async def report(app, title, prompts, is_right):
    cold = Recall(app.database)
    for name, recall in (("model loaded", app.recall), ("keywords alone", cold)):
        right = [is_right(prompt, await recall.relevant(prompt, Reach(), 500)) for prompt in prompts]
        shares = (statistics.mean(part) for part in (right, right[::2], right[1::2]))
        print(
            "{}, {}: {:.3f} of {} (tuned on {:.3f}, kept aside {:.3f})".format(
                title, name, next(shares), len(right), *shares
            )
        )


async def measure(home, prompts):
    rows = labelled()
    wanted = {prompt: memory for _, memory, prompt in rows}
    async with open_app(home) as app:
        await remember(app, [memory for kind, memory, _ in rows if kind == "personal"])
        await report(app, "Silent", prompts, lambda _, reply: not reply.items)
        await remember(app, [memory for kind, memory, _ in rows if kind == "project"])
        await report(app, "Speaks", list(wanted), lambda prompt, reply: wanted[prompt] in reply.text)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("prompts", type=Path)
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(measure(Home(Path(folder)), routine_prompts(parser.parse_args().prompts)))
