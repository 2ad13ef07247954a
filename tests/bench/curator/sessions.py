"""Cross-validates the built-in curator on real conversations, with the fold models that `train` wrote.

    python -m tests.bench.curator.sessions SESSIONS.jsonl FOLDER [--show]

Each person's conversations are imported into an empty home and learned, by a model that never saw their repository.
A proposal is good when it quotes a `lasting` prompt, left out when it quotes an `unsure` one, and else junk.
A lasting prompt is found when a proposal quotes it and holds its key word.
"""

import argparse
import asyncio
import json
import tempfile
from collections import Counter
from pathlib import Path

from afterword.app import open_app
from afterword.memory.encoder import Encoder
from afterword.system.child import Child
from afterword.system.options import EMBEDDING_MODEL
from afterword.system.paths import Home
from tests.bench.curator.examples import folds_of, read_talks, repository_of


def prompts_of(talks):
    return [(talk["id"], m) for talk in talks for m in talk["messages"] if m["role"] == "user" and m.get("typed", True)]


async def proposals(talks, encoder):
    """Each proposal's text, with the conversation and the words of each quote."""
    with tempfile.TemporaryDirectory() as folder:
        project, history = Path(folder, "project"), Path(folder, "history.jsonl")
        project.mkdir()
        lines = [
            {field: message.get(field) for field in ("role", "content", "timestamp")}
            | {"conversation": talk["id"], "cwd": str(project)}
            for talk in talks
            for message in talk["messages"]
            if message.get("typed", True)
        ]
        history.write_text("".join(json.dumps(line) + "\n" for line in lines))
        async with open_app(Home(Path(folder, "home"))) as app:
            app.settings.set(EMBEDDING_MODEL, "off")
            app.encoder = encoder
            await app.capture.import_paths([history])
            if (await app.worker.work_now()).failed:
                raise SystemExit("Jobs were left unlearned.")
            quotes = "SELECT conversation, quote FROM evidence WHERE change_id = ?"
            changes = await app.database.all("SELECT id, text FROM changes")
            return [(text, await app.database.all(quotes, (change,))) for change, text in changes]


def cites(quotes, conversation, prompt):
    said = " ".join(prompt["content"].split())
    pieces = (max(quote.split("[secret]"), key=len) for said_in, quote in quotes if said_in == conversation)
    return any(piece.strip() and " ".join(piece.split())[:80] in said for piece in pieces)


def count(changes, prompts, show):
    tally = Counter(prompts=len(prompts))
    for text, quotes in changes:
        labels = {prompt["label"] for conversation, prompt in prompts if cites(quotes, conversation, prompt)}
        verdict = "good" if "lasting" in labels else "unsure" if "unsure" in labels else "junk"
        tally[verdict] += 1
        if show:
            print(f"  {verdict}, quoted {len(quotes)}x: {text}")
    for conversation, prompt in prompts:
        if prompt["label"] == "lasting":
            key = prompt["key"].casefold()
            found = any(key in text.casefold() and cites(quotes, conversation, prompt) for text, quotes in changes)
            tally["found" if found else "missed"] += 1
    return tally


def figures(tally):
    return (
        f"precision {tally['good'] / max(1, tally['good'] + tally['junk']):.3f}, "
        f"recall {tally['found'] / max(1, tally['found'] + tally['missed']):.3f}, "
        f"junk in 100 prompts {100 * tally['junk'] / tally['prompts']:.2f} "
        f"({', '.join(f'{number} {name}' for name, number in sorted(tally.items()))})"
    )


async def main(talks, folder, show):
    total = Counter()
    for number, repositories in enumerate(folds_of(talks, len(list(folder.glob("fold-*"))))):
        child, tally = Child(), Counter()
        for person in sorted({talk["person"] for talk in talks if repository_of(talk) in repositories}):
            own = [talk for talk in talks if talk["person"] == person]
            tally += count(await proposals(own, Encoder(child, folder / f"fold-{number}")), prompts_of(own), show)
        await child.close()
        print(f"fold {number}: {figures(tally)}")
        total += tally
    print(f"all: {figures(total)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sessions", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--show", action="store_true", help="print every proposal")
    args = parser.parse_args()
    asyncio.run(main(read_talks(args.sessions), args.folder.resolve(), args.show))
