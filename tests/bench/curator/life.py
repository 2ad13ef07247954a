"""Scores the encoder's `life` output: the life facts that it catches, and the sentences of real work that it flags.

    python -m tests.bench.curator.life SESSIONS.jsonl FOLDER [--show]

The facts are `unseen-life.txt`, which is model-written and model-labelled. Never train or tune on it.
Real sentences, of both roles, are judged by the fold model in FOLDER that has not seen their repository.
"""

import argparse
import time
from pathlib import Path

from afterword.memory.encoder import life_facts
from afterword.text.sentences import sentences
from tests.bench.curator.examples import folds_of, read_talks, repository_of


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sessions", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--show", action="store_true", help="print what is missed and what is flagged")
    args = parser.parse_args()
    facts = Path(__file__).with_name("unseen-life.txt").read_text(encoding="utf-8").splitlines()
    missed = [fact for fact, caught in zip(facts, life_facts(facts), strict=True) if not caught]
    talks, flagged, total, started = read_talks(args.sessions), [], 0, time.process_time()
    for number, repositories in enumerate(folds_of(talks, len(list(args.folder.glob("fold-*"))))):
        messages = [message for talk in talks if repository_of(talk) in repositories for message in talk["messages"]]
        said = [sentence for message in messages for sentence in sentences(message["content"])]
        flags = life_facts(said, args.folder / f"fold-{number}")
        flagged += [sentence for sentence, flag in zip(said, flags, strict=True) if flag]
        total += len(said)
    if args.show:
        print(*(f"  missed: {fact}" for fact in missed), *(f"  flagged: {said[:150]}" for said in flagged), sep="\n")
    print(f"caught {len(facts) - len(missed)} of {len(facts)} life facts")
    each = 1000 * (time.process_time() - started) / total
    print(f"flagged {len(flagged)} of {total} real sentences, at {each:.2f} ms each")


if __name__ == "__main__":
    main()
