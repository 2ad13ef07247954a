"""What agents are kept from, with nothing approved: python -m tests.bench.life [CONVERSATIONS.jsonl[.gz]…]

It prints the share of written life facts, of their echoes and of their follow-ups that is hidden, and then, for each
file of real conversations, the share of all sentences that is.
"""

import asyncio
import gzip
import json
import random
import sys
import tempfile
from collections import Counter
from itertools import cycle, groupby
from pathlib import Path

from afterword.app import open_app
from afterword.domain.scope import Reach
from afterword.learning.follow_ups import following_in
from afterword.memory.encoder import Encoder
from afterword.privacy.causes import Cause, suppressed
from afterword.privacy.visibility import ORIGIN, Origin, Visibility
from afterword.system.options import EMBEDDING_MODEL
from afterword.system.paths import Home
from afterword.text.sentences import sentence_spans, sentences
from tests.support.encoder import SameProcess
from tests.support.talk import write_history

TASK, DONE = "Fix the footer.", "The footer is fixed."
KINDS = dict.fromkeys((TASK, DONE), "the work beside them")


def written():
    lines = Path(__file__).with_name("fresh.txt").read_text(encoding="utf-8").splitlines()
    for number, (fact, echo) in enumerate(line.split(" | ") for line in lines if not line.startswith("#")):
        yield {"conversation": str(number), "role": "user", "content": f"{fact}\n{TASK}"}
        yield {"conversation": str(number), "role": "assistant", "content": f"{echo} {DONE}"}


def followed_up(part):
    lines = Path(__file__).with_name("follow-ups.txt").read_text(encoding="utf-8").partition(f"\n[{part}]\n")[2]
    for number, line in enumerate(lines.partition("\n[")[0].splitlines()):
        for role, text in zip(cycle(("user", "assistant")), line.split(" | ")):
            work = TASK if role == "user" else DONE
            KINDS[text] = "facts" if line.startswith(text) else "follow-ups"
            yield {"conversation": str(number), "role": role, "content": f"{text}\n{work}"}


def real(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        for case in map(json.loads, file):
            for message in case["messages"]:
                yield {"conversation": case["id"]} | {key: message[key] for key in message if key != "label"}


async def measure(name, turns):
    """Each set has a home of its own. The first two figures count only the screening, and the last every cause."""
    with tempfile.TemporaryDirectory() as folder:
        async with open_app(Home(Path(folder, "home"))) as app:
            app.settings.set(EMBEDDING_MODEL, "off")
            history = write_history(Path(folder, "history.jsonl"), [turn | {"cwd": folder} for turn in turns])
            await app.capture.import_paths([history])
            await app.worker.work_now()
            causes = await suppressed(app.database, Reach(every_project=True))
            rows = await app.database.all(
                f"""SELECT s.text, m.role, {ORIGIN} FROM passages s JOIN messages m ON m.id = s.message_id
                    JOIN conversations c ON c.id = m.conversation_id"""
            )
    facts = [one for one in causes if one.cause == Cause.LIFE_FACT]
    following = [one for one in causes if one.cause == Cause.FOLLOW_UP]
    for label, chosen in (("life facts", facts), ("those and follow-ups", facts + following), ("all", causes)):
        visibility, total, hidden = Visibility(tuple(chosen)), Counter(), Counter()
        for row in rows:
            spans = visibility.hidden(row["text"], Origin.of(row))
            for start, end in sentence_spans(row["text"]):
                kind = KINDS.get(row["text"][start:end], row["role"])
                total[kind] += 1
                hidden[kind] += (start, end) in spans
        shares = (f"{kind} {hidden[kind]}/{count} ({hidden[kind] / count:.2%})" for kind, count in total.items())
        print(f"{name}, hidden for {label}: {', '.join(shares)}; overall {hidden.total() / total.total():.2%}")


async def after_a_life_fact(name, turns):
    """The share of real sentences that would be taken for follow-ups, had their conversation begun with a life fact."""
    talks = [list(talk) for _, talk in groupby(turns, lambda turn: turn["conversation"])]
    taken = count = 0
    for talk in random.Random(0).sample(talks, min(len(talks), 20)):
        messages, prompt = [], None
        for at, turn in enumerate(talk, 1):
            prompt = at if turn["role"] == "user" else prompt
            messages.append((at, turn["content"], None if prompt == at else prompt))
        taken += len(await following_in(Encoder(SameProcess()), messages, set()))
        count += sum(len(sentences(turn["content"])) for turn in talk)
    print(f"{name}, hidden after a life fact: {taken}/{count} ({taken / count:.1%})")


async def main():
    await measure("fresh.txt", written())
    for part in ("tuning", "kept aside"):
        await measure(f"follow-ups.txt, {part}", followed_up(part))
    for path in map(Path, sys.argv[1:]):
        await after_a_life_fact(path.name, real(path))
        await measure(path.name, real(path))


if __name__ == "__main__":
    asyncio.run(main())
