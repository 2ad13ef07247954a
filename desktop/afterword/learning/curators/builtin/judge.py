"""Decides whether a claim lasts and whom it is about, with weights from `tests/bench/curator/train.py`."""

import json
import math
import operator
from array import array
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from afterword.learning.curators.builtin.claims import Claim
from afterword.learning.curators.builtin.lexicon import classes_in
from afterword.learning.curators.prose import CODE, QUOTED
from afterword.system.paths import resource

UNIT = 1000  # weights are stored as whole thousandths

# Each further claim in a message is one more chance to be wrong, and talk about particular code seldom lasts.
_WARINESS = {"code": 0.15, "much": 0.1, "very much": 0.3, "great length": 0.3}
_MEANT_TO_LAST = frozenset({"standing", "codebase", "anywhere", "decided"})
_HOPELESS = -0.55
_CERTAIN = 0.9


@dataclass(frozen=True, slots=True)
class Verdict:
    """Above zero is yes. A clear case scores about 1 or -1."""

    lasting: float
    about_project: float

    def is_doubtful(self, bar: float) -> bool:
        """Whether it is worth asking the embedding model."""
        margin = self.lasting - bar
        return margin > _HOPELESS and min(margin, 2 * abs(self.about_project)) < _CERTAIN


@dataclass(frozen=True, slots=True)
class Scorer:
    """A linear classifier. What a claim's vector counts for depends on its features: "I" and "they" differ."""

    offset: float
    features: Mapping[str, float]
    directions: Mapping[str, Sequence[float]]

    def score(self, features: Sequence[str], vector: Sequence[float]) -> float:
        by_words = sum(self.features.get(feature, 0) for feature in features) / size_of(features)
        directions = [self.directions[feature] for feature in features if feature in self.directions]
        by_meaning = sum(sum(map(operator.mul, direction, vector)) for direction in directions)
        return self.offset + (by_words + by_meaning / math.sqrt(len(directions) or 1)) / UNIT


@dataclass(frozen=True, slots=True)
class Judge:
    lasting: Scorer
    about_project: Scorer
    model: str = ""  # the embedding model that it was trained with

    def verdict(self, features: Sequence[str], vector: Sequence[float] = ()) -> Verdict:
        return Verdict(self.lasting.score(features, vector), self.about_project.score(features, vector))

    def fits(self, model_name: str) -> bool:
        """Another model's vectors would mean nothing here. A folder counts if it ends in the model's name."""
        return (
            model_name.replace("\\", "/").rstrip("/").rpartition("/")[2].lower()
            == self.model.rpartition("/")[2].lower()
        )


def size_of(features: Sequence[str]) -> float:
    """What a claim's weights are divided by. Its surroundings do not count: a long request would drown a short fact."""
    return math.sqrt(sum(not feature.startswith("near ") for feature in features) or 1)


@cache
def judge(name: str) -> Judge:
    """The one that goes by `words` alone, or by words and `meaning`."""
    stored = json.loads(resource("curator", f"{name}.json").read_bytes())
    lasting, about_project = (
        Scorer(part["offset"], part["features"], {key: array("f", row) for key, row in part["directions"].items()})
        for part in (stored["lasting"], stored["about_project"])
    )
    return Judge(lasting, about_project, stored["model"])


def bar_for(claim: Claim) -> float:
    """The score that a claim has to beat."""
    bar = sum(_WARINESS.get(sign, 0) for sign in sorted(claim.company))
    return bar if not bar or _MEANT_TO_LAST.isdisjoint(classes_in(claim.text)) else bar / 2


def text_to_embed(claim: Claim) -> str:
    return " ".join(claim.text.replace(CODE, " ").replace(QUOTED, " ").split()) or "code"
