"""Trains the built-in curator on the prompts in `data/`, and writes its weights to `resources/curator/`.

    python -m tests.bench.curator.train [--check] [--mistakes]

`--check` writes nothing, and reports a five-fold cross-validation instead. The embedding model must be downloaded.
"""

import argparse
import json
import random
import re
import zlib
from collections import Counter
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from afterword.learning.curators.builtin.claims import claims_in
from afterword.learning.curators.builtin.features import features_of
from afterword.learning.curators.builtin.judge import UNIT, Judge, Scorer, size_of, text_to_embed
from afterword.learning.curators.prose import own_prose
from afterword.memory.search import model, model_files
from afterword.system.options import EMBEDDING_MODEL
from afterword.system.paths import resource

DATA = Path(__file__).parent / "data"
KINDS = ("personal", "project", "passing")
SENTENCE = re.compile(r"[A-Z][^.?!:\n]{10,90}[.?]")
SHARE_WITH_REQUESTS = 0.8
FOLDS = 5
ROUNDS = 4
PENALTY = 0.2
TOLERANCE = 1e-3
MEANING_SCALE = 0.8
# The larger its scale, the less a kind of feature is held back.
SCALES = {"bias": 3, "has": 1.5, "voice": 2, "word": 1.3, "both": 0.45, "near": 0.45, "framed": 1.5}
FEWEST_FOR_A_DIRECTION = 25
SMALLEST_WEIGHT = 30
CAUTION = {"words": 0.12, "meaning": 0.18}  # taken off every score: junk costs more than a miss


@dataclass
class Prompt:
    text: str
    kind: str
    claims: list  # of (features, vector)
    is_copy: bool = False  # keeps the text of its original, and so its fold


def read_rows():
    for kind in KINDS:
        for path in sorted(DATA.glob(f"{kind}*.txt")):
            lines = path.read_text(encoding="utf-8").splitlines()
            yield from ((line.replace("\\n", "\n"), kind) for line in lines if line and not line.startswith("# "))


def with_requests(rows):
    """Some short prompts again beside unrelated requests, so that a mere request is no sign either way."""
    short = [(text, kind, bool(claims_in(text))) for text, kind in rows if SENTENCE.fullmatch(text)]
    requests = [text for text, kind, claims in short if kind == "passing" and not claims and own_prose(text) == text]
    for text, kind, claims in short:
        chance = random.Random(text)
        if claims and chance.random() < SHARE_WITH_REQUESTS:
            parts = [text, *chance.sample(requests, chance.choice((1, 1, 2)))]
            chance.shuffle(parts)
            yield text, kind, " ".join(parts)


def prompts_of(rows):
    files = model_files.locate(EMBEDDING_MODEL.default)
    if files is None:
        raise SystemExit("The embedding model is missing. Run `afterword learn` once to download it.")
    embed = model.load(files).embed
    vector_of = cache(lambda text: embed([text])[0])

    def claims_of(text):
        return [(features_of(claim), vector_of(text_to_embed(claim))) for claim in claims_in(text)]

    rows = list(rows)
    return [
        *(Prompt(text, kind, claims_of(text)) for text, kind in rows),
        *(Prompt(text, kind, claims_of(longer), is_copy=True) for text, kind, longer in with_requests(rows)),
    ]


class Table:
    """A row for each claim: its scaled features, then its vector once for each guiding feature that it has."""

    def __init__(self, claims, names, guiding):
        column = {name: index for index, name in enumerate(names)}
        cells = [(row, column[name]) for row, (features, _) in enumerate(claims) for name in features if name in column]
        self.rows, self.columns = np.array(cells).T
        self.scales = np.array([SCALES.get(name.split()[0], 1) for name in names], float)
        sizes = np.array([size_of(features) for features, _ in claims])
        self.values = self.scales[self.columns] / sizes[self.rows]
        guide = np.array([[name in has for name in guiding] for has in (set(claim[0]) for claim in claims)], float)
        self.guide = guide * MEANING_SCALE / np.sqrt(np.maximum(1, guide.sum(axis=1, keepdims=True)))
        self.vectors = np.array([vector for _, vector in claims], float)

    def weights(self, shares):
        words = np.bincount(self.columns, self.values * shares[self.rows], len(self.scales))
        return words, (self.guide.T * shares) @ self.vectors

    def scores(self, shares):
        words, directions = self.weights(shares)
        by_words = np.bincount(self.rows, self.values * words[self.columns], len(shares))
        return by_words + ((self.vectors @ directions.T) * self.guide).sum(axis=1)


def fit(claims, labels, guides):
    """A support vector machine with squared hinge loss. `guides` are the kinds of feature that get a direction."""
    counts = Counter(feature for features, _ in claims for feature in features)
    names = sorted(name for name in counts if counts[name] > 1)
    guiding = [name for name in names if name.split()[0] in guides and counts[name] >= FEWEST_FOR_A_DIRECTION]
    table = Table(claims, names, guiding)
    words, meaning = table.weights(solve(table, np.where(labels, 1.0, -1.0)))
    weights = np.rint(words * table.scales * UNIT).astype(int).tolist()
    directions = np.rint(meaning * MEANING_SCALE * UNIT).astype(int).tolist()
    kept = {name: weight for name, weight in zip(names, weights, strict=True) if abs(weight) >= SMALLEST_WEIGHT}
    return Scorer(0, kept, dict(zip(guiding, directions, strict=True)))


def solve(table, signs):
    """Each claim's share in the weights. Those that are already clear of the margin drop out, round by round."""
    close, shares = np.ones(len(signs), bool), np.zeros(len(signs))
    for _ in range(ROUNDS):
        shares = conjugate_gradients(
            lambda x, on=close: on * table.scores(x) + PENALTY * x, close * signs, close * shares
        )
        close = signs * table.scores(shares) < 1
    return shares


def conjugate_gradients(apply, target, guess):
    """Solves `apply(x) == target` without the matrix, which would grow with the square of the data."""
    step = rest = target - apply(guess)
    while (size := rest @ rest) > TOLERANCE**2 * len(rest):
        moved = apply(step)
        length = size / (step @ moved)
        guess, rest = guess + length * step, rest - length * moved
        step = rest + (rest @ rest) / size * step
    return guess


def train(prompts, name):
    """A label is for a whole prompt. Where it has several claims, a first round picks the one that lasts."""
    passing = [claim for prompt in prompts if prompt.kind == "passing" for claim in prompt.claims]
    lasting = [prompt for prompt in prompts if prompt.kind != "passing" and prompt.claims]
    guides = ("bias", "voice", "has", "opens") if name == "meaning" else ()

    def fit_lasting(chosen):
        return fit(chosen + passing, [True] * len(chosen) + [False] * len(passing), guides)

    rough = fit_lasting([prompt.claims[0] for prompt in lasting if len(prompt.claims) == 1])
    chosen = [max(prompt.claims, key=lambda claim: rough.score(*claim)) for prompt in lasting]
    return Judge(
        replace(fit_lasting(chosen), offset=-CAUTION[name]),
        fit(chosen, [prompt.kind == "project" for prompt in lasting], guides[:1]),
        EMBEDDING_MODEL.default,
    )


def write(judge, name):
    """One feature a line, so that a new training shows as a readable change."""
    text = json.dumps(asdict(judge), ensure_ascii=False, separators=(",", ":"))
    resource("curator", f"{name}.json").write_text(re.sub(r'(?<=[\d\]}]),"', ',\n"', text) + "\n", encoding="utf-8")


def cross_validate(prompts, name, show_mistakes):
    tally = Counter()
    for fold in range(FOLDS):
        tested = [zlib.crc32(prompt.text.encode()) % FOLDS == fold for prompt in prompts]
        judge = train([prompt for prompt, test in zip(prompts, tested, strict=True) if not test], name)
        for prompt in (prompt for prompt, test in zip(prompts, tested, strict=True) if test and not prompt.is_copy):
            best = max((judge.verdict(*claim) for claim in prompt.claims), key=lambda v: v.lasting, default=None)
            said = "passing" if not best or best.lasting <= 0 else KINDS[int(best.about_project > 0)]
            tally[prompt.kind != "passing", said != "passing"] += 1
            tally["placed"] += said == prompt.kind != "passing"
            if show_mistakes and said != prompt.kind:
                print(f"  {prompt.kind} as {said} ({best.lasting if best else -99:.1f}): {prompt.text[:120]!r}")
    found, missed, junk, ignored = (tally[key] for key in ((True, True), (True, False), (False, True), (False, False)))
    print(
        f"{name}: recall {found / (found + missed):.3f}, near misses kept {junk / (junk + ignored):.3f},",
        f"scope {tally['placed'] / found:.3f}",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--mistakes", action="store_true")
    arguments = parser.parse_args()
    prompts = prompts_of(read_rows())
    for name in CAUTION:
        if arguments.check:
            cross_validate(prompts, name, arguments.mistakes)
        else:
            write(train(prompts, name), name)


if __name__ == "__main__":
    main()
