"""What a stretch of conversation leaves standing: what is done, failing or open, less what later turns took back.

It goes by English wording, needs no model and changes no word. Briefings, summaries and daily logs share it.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import groupby

from afterword.domain.time import Moment
from afterword.text.display import one_line
from afterword.text.matching import overlaps
from afterword.text.sentences import CODE_BLOCK, sentences
from afterword.text.stems import gist


class State(StrEnum):
    FAILING = "failing"
    OPEN = "not done"
    DONE = "done"


def _any_of(phrases: str) -> re.Pattern[str]:
    """For text in lower case, since IGNORECASE makes a choice of many words three times as slow."""
    return re.compile(rf"\b(?:{phrases})\b", re.VERBOSE)


_MARKUP = re.compile(r"`[^`]*`|\"[^\"]*\"|^(?:[-*•]|\d+\.) |\*\*")
_OPEN_HEADING = re.compile(
    r"[#* ]*(?:(?:still |left )?to ?do|next steps?|remaining|not (?:yet )?(?:done|started))\b[\w ]{0,20}[:*]*$", re.I
)
_LIST_ITEM = re.compile(r"\s*(?:[-*•]|\d+\.) ")
_NARRATION = _any_of(r"let\ me|let'?s|i'll|i\ will|(?:now\ )?i\ need\ to")
_SUPPOSED = _any_of(r"if|when(?:ever)?|would|could|might|should|unless")
_STATES = {
    State.FAILING: _any_of(
        r"""still\ (?:fail\w*|broken|red|crash\w*|hangs?|times?\ out)|(?:is|are)\ (?:now\ )?(?:failing|broken)|^failing
        |(?:tests?|test_\w+|build|ci|lint|[1-9]\d*)\ (?:fails?|failing)|(?:does|do)(?:\ not|n't)\ (?:pass|compile)"""
    ),
    State.OPEN: _any_of(
        r"""not\ (?:yet\ |been\ )*(?:started|done|run|implemented|tested|committed|pushed)|not\ yet|^todo|^remaining
        |i\ (?:have|did)(?:\ not|n't)|haven't|still\ (?:needs?|missing|open|to)|left\ to\ do|remains?\ to
        |next\ step|blocked\ (?:on|by)"""
    ),
    State.DONE: _any_of(
        r"""(?:^|i(?:'ve|\ have)?\ |(?:is|are|been|all|and)\ |[—:-]\ )(?:now\ |also\ )?
        (?:done|fixed|added|removed|renamed|changed|switched|replaced|moved|updated|created|implemented|reverted
        |committed|pushed|merged|released|deployed)|(?<!to\ )pass(?:es|ing|ed)?(?=\ now|\ cleanly|\ again|[.,;!]|$)
        |(?<=\w\ )now\ \w+s|is\ now"""
    ),
}
_REASONS = _any_of(r"because|(?:root\ )?cause\ (?:is|was)|caused\ by|decided|chose|going\ with")
_PASSES = _any_of(r"pass(?:es|ing|ed)?|green")
_CORRECTS = re.compile(
    r"^\W*(?:no+|nope|wait|actually|wrong|stop|ugh|don'?t|do not|never)\b"
    r"|\b(?:instead|rather than|revert|undo|(?:that'?s|is) wrong|i (?:said|meant|told you))\b|, (?:not|never) ",
    re.IGNORECASE,
)
_REJECTS = re.compile(
    r"\b(?:instead of|rather than|not|never|don'?t) (?:(?:use|be|an?|the|as) )*`?(\w+)", re.IGNORECASE
)
_ROUTINE = gist(
    """commit push pull merge rebase branch pr draft launch open create make run rerun test lint format build ci check
    continue proceed go ahead carry step next try again change main origin please thanks ok okay yes done good look"""
)
_CORRECTION_LENGTH = 300  # what follows is mostly pasted


@dataclass(frozen=True, slots=True)
class Passage:
    id: int
    text: str
    said_at: Moment | None
    by_assistant: bool
    message_id: int | None


@dataclass(frozen=True, slots=True)
class Sentence:
    passage: Passage
    text: str
    stems: frozenset[str]
    exchange: int  # counted from the start of the stretch
    closes: bool  # it is in the assistant's last message of its exchange
    state: State | None


class Stretch:
    """Passages of one conversation, in the order said."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        self.sentences = list(_sentences(passages))
        self._reports = [one for one in self.sentences if one.state]
        self._corrections = [
            one
            for one in self.sentences
            if not one.passage.by_assistant
            and one.text in one_line(one.passage.text[:_CORRECTION_LENGTH])
            and is_correction(one.text)
        ]

    def standing(self) -> list[Sentence]:
        return [
            one
            for one in self.sentences
            if not self._overtakes(one.passage.id, one.stems, one.state, one.exchange, one.passage.by_assistant)
        ]

    def overtakes(self, earlier: str, *, by_assistant: bool) -> bool:
        """Whether it takes back or settles a sentence from before its start."""
        return self._overtakes(0, gist(earlier), state_of(earlier) if by_assistant else None, 0, by_assistant)

    def _overtakes(self, at: int, stems: frozenset[str], state: State | None, exchange: int, by_assistant: int) -> bool:
        for correction in self._corrections:
            if correction.passage.id > at:
                if stems & gist(" ".join(_REJECTS.findall(correction.text))) - _ROUTINE:
                    return True
                if by_assistant and correction.exchange == exchange + 1 and stems & self._subject_of(correction):
                    return True
        return state is not None and any(
            later.exchange > exchange and _settles(later, stems, state) for later in self._reports
        )

    def _subject_of(self, correction: Sentence) -> frozenset[str]:
        """Its own words, and those with which the assistant reported the mending."""
        mended = (one.stems for one in self._reports if one.exchange == correction.exchange and one.state is State.DONE)
        return correction.stems.union(next(mended, ())) - _ROUTINE


def is_correction(sentence: str) -> bool:
    return bool(_CORRECTS.search(sentence))


def gives_a_reason(sentence: str) -> bool:
    return bool(_REASONS.search(sentence.lower()))


def names_a_task(sentence: Sentence) -> bool:
    """Unlike "commit and push" or "go on", which say nothing of what the work is."""
    return len(sentence.stems) > 1 and not all(stem.isdigit() for stem in sentence.stems - _ROUTINE)


def state_of(sentence: str) -> State | None:
    """What a sentence of the assistant reports. Code and quotations in it report nothing."""
    plain = _MARKUP.sub(lambda found: "it" if found[0][0] in '`"' else "", sentence.replace("’", "'")).strip().lower()
    if plain.endswith("?") or _SUPPOSED.search(plain):
        return None
    return next((state for state, wording in _STATES.items() if wording.search(plain)), None)


def _settles(later: Sentence, stems: frozenset[str], state: State) -> bool:
    if state is State.FAILING and later.state is State.DONE and _PASSES.search(later.text.lower()):
        return later.stems - gist("pass green") <= _ROUTINE or bool(later.stems & stems - _ROUTINE)
    if state is State.DONE and later.state is State.FAILING and stems & gist("pass"):
        return True
    return len(later.stems & stems) >= 2 and overlaps(later.stems, stems)


def _sentences(passages: Sequence[Passage]) -> Iterator[Sentence]:
    exchange = 0
    for by_assistant, group in groupby(passages, lambda passage: bool(passage.by_assistant)):
        run = list(group)
        exchange += not by_assistant
        in_code: dict[int | None, str] = {}  # a long message is several passages, and a block may span them
        for passage in run:
            closes = by_assistant and passage.message_id == run[-1].message_id
            whole = in_code.get(passage.message_id, "") + passage.text
            in_code[passage.message_id] = "```" * (whole.count("```") % 2)
            for text, is_to_do in _prose(whole):
                state = (State.OPEN if is_to_do else state_of(text)) if closes else None
                if not (by_assistant and _NARRATION.search(text.replace("’", "'").lower()) and state is not State.OPEN):
                    yield Sentence(passage, text, gist(text), exchange, closes, state)


def _prose(text: str) -> Iterator[tuple[str, bool]]:
    """Each sentence, and whether it opens an item in a list of what is left to do."""
    listing = False
    for line in filter(str.strip, CODE_BLOCK.sub("\n", text).splitlines()):
        if not _LIST_ITEM.match(line) and (listing := bool(_OPEN_HEADING.match(line))):
            continue
        for position, sentence in enumerate(map(one_line, sentences(line))):
            if not (sentence.startswith(tuple("|#$>")) or sentence.rstrip("*").endswith(tuple("{};:"))):
                yield sentence, listing and not position
