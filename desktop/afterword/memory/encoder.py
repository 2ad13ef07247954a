"""The small encoder that ships with the app, and scores one sentence at a time. `docs/curator.md` tells its training.

The plain functions load the model into their process, so call them through a `Child`.
"""

from __future__ import annotations

import functools
import logging
import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from afterword.domain.errors import AfterwordError
from afterword.system.inference import load_model
from afterword.system.paths import resource
from afterword.text.display import printable

if TYPE_CHECKING:  # the child imports this module too, and needs no asyncio
    from afterword.system.child import Child

log = logging.getLogger(__name__)
Result = TypeVar("Result")
Tokens = tuple[int, ...]

FOLDER = resource("curator")
MAX_TOKENS = 64
LIFE = 0.1  # the score from which a sentence counts as a life fact. Low, since hiding one too many can be undone
UNFILTERED = -math.inf
# Leanings to life: from which a sentence is surely a life fact, likely follows one up, and may do so.
SURELY_LIFE, LIKELY_LIFE, FOLLOWS_LIFE = 2.0, -3.0, -5.75
APPROVED_LIFE = 4.0  # for a memory that the person has let agents have, so that a hobby is still briefed

_MAY_LAST, _MAY_BE_LIFE = 0, 1  # the filter's outputs
# A long sentence costs more to run, and has more words by which to pass the filter, so it needs a wider margin.
_USUAL_TOKENS, _MARGIN_PER_TOKEN = 20, 0.1
_FILTER_WEIGHT, _LEAST_MARGIN = 0.4, -5.0
_SENTENCES_PER_CALL = 200  # the curator, screening and attachments wait for the same child process
_RUNS_KEPT = 20_000
# The model takes any debt for the person's. These are the kinds that software has.
_NOT_MONEY = re.compile(
    r"""(?ix)\b(?:tech|technical|code|design|test|testing|docs?|documentation|architectur(?:e|al)|infra(?:structure)?
    |build|dependency|security|performance|maintenance|migration|lint|type|process|product|ux|ui|css)[ -]debts?\b"""
)


class NoEncoderError(AfterwordError):
    """Its files are missing or damaged."""


@dataclass(frozen=True, slots=True)
class Scores:
    """Each is between 0 and 1, and independent of the others."""

    lasting: float = 0
    project: float = 0  # if it lasts: that it is about the project, and not about the person
    life: float = 0
    correction: float = 0


class Encoder:
    def __init__(self, child: Child, folder: Path = FOLDER) -> None:
        self._child = child
        self._folder = folder
        self._unusable = False

    async def check(self) -> None:
        """Raises NoEncoderError if the model cannot be loaded."""
        await self._child.call(score, ["A test."], UNFILTERED, self._folder)

    async def life_facts(self, sentences: Iterable[str]) -> set[str]:
        """Those of these sentences that are life facts. Raises NoEncoderError."""
        return {sentence for sentence, is_life in await self._each(life_facts, sentences) if is_life}

    async def leaning_to_life(self, sentences: Iterable[str], least: float) -> dict[str, float]:
        """Those whose leaning is at least this, each with it. Raises NoEncoderError."""
        found = await self._each(functools.partial(leanings, least=least), sentences)
        return {sentence: leaning for sentence, leaning in found if leaning >= least}

    async def score(self, sentences: Iterable[str], margin: float = 0) -> dict[str, Scores]:
        """Empty when the model cannot be loaded."""
        if self._unusable:
            return {}
        try:
            return dict(await self._each(functools.partial(score, margin=margin), sentences))
        except NoEncoderError as error:
            log.warning("%s %s", error.title, error.action)
            self._unusable = True
            return {}

    async def _each(self, judge: Callable[..., list[Result]], sentences: Iterable[str]) -> list[tuple[str, Result]]:
        found: list[tuple[str, Result]] = []
        left = iter(set(sentences))
        while some := list(islice(left, _SENTENCES_PER_CALL)):
            found += zip(some, await self._child.call(functools.partial(judge, folder=self._folder), some), strict=True)
        return found


def score(sentences: Sequence[str], margin: float = 0, folder: Path = FOLDER) -> list[Scores]:
    """A sentence scores 0 throughout unless the filter finds, by this margin, that it may last or correct."""
    model = _load(folder)
    starts = [model.windows(sentence)[0] for sentence in sentences]
    return [
        model.run(ids)
        if model.margin(ids, _MAY_LAST) > margin + _MARGIN_PER_TOKEN * max(0, len(ids) - _USUAL_TOKENS)
        else Scores()
        for ids in starts
    ]


def life_facts(sentences: Sequence[str], folder: Path = FOLDER) -> list[bool]:
    """For each sentence, of the person or of an agent: whether it tells of the person's life and not of the work.

    That is health, money, family, beliefs, legal and job troubles, and where they live. Raises NoEncoderError.
    """
    model = _load(folder)
    return [
        any(model.margin(ids, _MAY_BE_LIFE) > 0 and model.run(ids).life >= LIFE for ids in model.windows(sentence))
        for sentence in sentences
    ]


def leanings(sentences: Sequence[str], least: float, folder: Path = FOLDER) -> list[float]:
    """A leaning adds the filter's margin to the score's log-odds. Far below `LIFE`, both tell more than either.

    What the filter rules out never leans above 0. One that cannot reach `least` is not worked out.
    """
    model, needed = _load(folder), 0 if least > 0 else _LEAST_MARGIN

    def leaning(ids: Tokens) -> float:
        if (margin := model.margin(ids, _MAY_BE_LIFE)) <= needed:
            return -math.inf
        life = min(max(model.run(ids).life, 1e-9), 1 - 1e-9)
        return min(math.log(life / (1 - life)) + _FILTER_WEIGHT * margin, math.inf if margin > 0 else 0)

    return [max(map(leaning, model.windows(sentence))) for sentence in sentences]


class _Model:
    def __init__(self, folder: Path) -> None:
        import numpy as np

        self._tokenizer, self._session = load_model(folder / "tokenizer.json", folder / "encoder.onnx")
        with np.load(folder / "filter.npz") as stored:
            self._tokens, self._weights, self._bias = stored["tokens"], stored["weights"], stored["bias"]
        # The curator, screening and the search for follow-ups ask about the same sentences.
        self.run = functools.lru_cache(_RUNS_KEPT)(self._run)

    def windows(self, sentence: str) -> list[Tokens]:
        """A long sentence is read in overlapping parts, each between the tokens that open and close a text."""
        text = _NOT_MONEY.sub("legacy code", printable(sentence))
        first, *ids, last = self._tokenizer.encode(text, padding=None, truncation=None).ids
        width, overlap = MAX_TOKENS - 2, 12
        return [(first, *ids[at : at + width], last) for at in range(0, max(1, len(ids) - overlap), width - overlap)]

    def margin(self, ids: Tokens, output: int) -> float:
        """The filter's. A table of features for each token rules most sentences out, at next to no cost."""
        return float(self._tokens[list(ids)].max(axis=0) @ self._weights[output] + self._bias[output])

    def _run(self, ids: Tokens) -> Scores:
        """Never in a batch: a quantised model's answer shifts with the texts that share it."""
        return Scores(*self._session.run(None, {"ids": [list(ids)]})[0][0].tolist())


@functools.lru_cache(maxsize=1)
def _load(folder: Path) -> _Model:
    try:
        return _Model(folder)
    except Exception as error:  # the libraries raise classes of their own, with no common base
        raise NoEncoderError(
            f"The built-in curator's model in {folder} is missing or damaged.", "Install Afterword again."
        ) from error
