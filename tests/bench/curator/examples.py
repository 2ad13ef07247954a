"""The curator's training examples: the prompts in `data/`, and labelled real conversations."""

import json
import re
from dataclasses import dataclass, replace
from pathlib import Path

from afterword.learning.curators.builtin.corrections import SHORT_MESSAGE
from afterword.learning.prose import own_prose
from afterword.text.sentences import sentence_spans, sentences

DATA = Path(__file__).parent / "data"
# The first pattern that a file matches gives its labels. A label that is left out is not trained on.
LABELS = {
    "personal-life.txt": {"lasting": 1, "project": 0, "life": 1, "correction": 0},
    "personal-terse.txt": {"lasting": 1, "project": 0, "life": 0},
    "personal*.txt": {"lasting": 1, "project": 0},
    "project*.txt": {"lasting": 1, "project": 1, "life": 0},
    "passing-life.txt": {"lasting": 0, "correction": 0},
    "passing*.txt": {"lasting": 0, "life": 0, "correction": 0},
    "correction.txt": {"life": 0, "correction": 1},
    "life.txt": {"life": 1, "correction": 0},
    "work.txt": {"life": 0},
}
OPENINGS = ("no, ", "also ", "ok ", "ok so ", "and ", "btw ", "hmm, ", "yes, ", "wait, ", "actually ", "oh and ")


@dataclass(frozen=True)
class Example:
    """A label of 1 holds for at least one of the sentences, and a label of 0 for all of them."""

    sentences: tuple[str, ...]
    labels: dict
    source: str


def own_sentences(text):
    prose = own_prose(text)
    return tuple(text[start:end] for start, end in sentence_spans(prose) if re.search(r"[^\W\d_]{2}", prose[start:end]))


def written():
    for path in sorted(DATA.glob("*.txt")):
        labels = next(labels for pattern, labels in LABELS.items() if path.match(pattern))
        for line in path.read_text(encoding="utf-8").splitlines():
            if line and not line.startswith("# "):
                text = line.replace("\\n", "\n")
                said = own_sentences(text) if "lasting" in labels else tuple(sentences(text))
                groups = [said] if any(labels.values()) else [(sentence,) for sentence in said]
                if path.stem == "correction":
                    groups = [(text,)]
                elif labels.get("correction") == 0 and not any(labels.values()):
                    yield from _as_one_remark(text, path.stem)
                yield from (Example(group, labels, path.stem) for group in groups if group)


def _as_one_remark(text, source):
    """The curator reads a short message whole when it looks for corrections."""
    if len(text) <= SHORT_MESSAGE and len(own_sentences(text)) > 1:
        yield Example((text,), {"lasting": 0, "correction": 0}, source)


def read_talks(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def repository_of(talk):
    """People who share a repository are named `repository-a`, `repository-b` and so on."""
    return talk["person"].partition("-")[0]


def folds_of(talks, count):
    """Sets of repositories, each with about as many lasting prompts as the others."""
    lasting = dict.fromkeys(sorted(map(repository_of, talks)), 0)
    for talk in talks:
        lasting[repository_of(talk)] += sum(message.get("label") == "lasting" for message in talk["messages"])
    folds = [set() for _ in range(count)]
    for repository in sorted(lasting, key=lasting.get, reverse=True):
        min(folds, key=lambda fold: (sum(map(lasting.get, fold)), len(fold))).add(repository)
    return folds


def real(talks):
    """Prompts that are labelled `unsure` are left out, and so are repeats."""
    seen = set()
    for talk in talks:
        for message in talk["messages"]:
            for example in _examples_in(message, repository_of(talk)):
                if (example.sentences, example.source) not in seen:
                    seen.add((example.sentences, example.source))
                    yield example


def _examples_in(message, source):
    if message["role"] == "assistant":
        yield from (Example((s,), {"life": 0}, source) for s in sentences(message["content"]) if len(s) > 20)
    elif message.get("typed", True) and message["label"] == "not":
        labels = {"lasting": 0, "life": 0, "correction": 0}
        yield from (Example((sentence,), labels, source) for sentence in own_sentences(message["content"]))
        yield from _as_one_remark(message["content"], source)
    elif message["label"] == "lasting":
        labels = {"lasting": 1, "project": int(message["scope"] == "project"), "life": 0}
        if message["kind"] == "correction":
            labels["correction"] = 1
        if keyed := [s for s in own_sentences(message["content"]) if message["key"].casefold() in s.casefold()]:
            yield Example(tuple(keyed[:4]), labels, source)


def roughened(example, random):
    """As it might be typed in a hurry, so that tidy writing is no sign either way."""
    return replace(example, sentences=tuple(_roughened(sentence, random) for sentence in example.sentences))


def _roughened(sentence, random):
    if random.random() < 0.4:
        sentence = sentence[:-1] if sentence.endswith(".") else sentence + "." * sentence[-1].isalnum()
    if random.random() < 0.25:
        sentence = sentence.replace("'", "")
    if random.random() < 0.1:
        sentence = random.choice(OPENINGS) + sentence
    if random.random() < 0.08 and len(sentence) > 30:
        at = random.randrange(len(sentence) - 1)
        sentence = sentence[:at] + sentence[at + 1] + sentence[at] + sentence[at + 2 :]
    return sentence
