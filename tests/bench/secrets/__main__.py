"""Both kinds of error of masking: `python -m tests.bench.secrets [CONVERSATIONS.jsonl.gz]`.

With a file of real conversations, it lists what is masked in them, for a person to judge, and plants the fresh lines
that hold a secret at the end of real prompts.
"""

import gzip
import json
import random
import sys

from afterword.capture.redaction import Masker
from tests.bench.secrets.lines import is_wrong, mask_turns, read

FILLINGS = 10


def errors(lines, mask):
    wrong = [sum(is_wrong(line, seed, mask) for seed in range(FILLINGS)) for line in lines]
    return f"{sum(wrong) / FILLINGS / len(lines):.1%} of fillings, {sum(map(bool, wrong))} of {len(lines)} lines"


def in_real_talk(path):
    with gzip.open(path, "rt", encoding="utf-8") as file:
        messages = [message for line in file for message in json.loads(line)["messages"]]
    masker, changed = Masker(key=b"bench"), 0
    for message in messages:
        text = message["content"]
        spans = masker.spans(text, (message["conversation"], message["role"] == "assistant"))
        changed += bool(spans)
        for start, end in spans:
            print(repr(f"{text[max(0, start - 50) : start]}⟦{text[start:end][:60]}⟧"))
    print(f"{changed} of {len(messages)} messages were changed")
    prompts, choose = [m["content"] for m in messages if m["role"] == "user"], random.Random(0).choice

    def planted(turns, **options):
        prompt = choose(prompts)
        first, *rest = mask_turns([f"{prompt}\n\n{turns[0]}", *turns[1:]], **options)
        return [first[-len(turns[0]) - 20 :], *rest]

    print("planted, missed:", errors([line for line in read("fresh") if "⟦" in line], planted))


for name in ("tuning", "earlier", "fresh"):
    print(name, "missed:", errors([line for line in read(name) if "⟦" in line], mask_turns))
    print(name, "masked wrongly:", errors([line for line in read(name) if "⟦" not in line], mask_turns))
for given in sys.argv[1:]:
    in_real_talk(given)
