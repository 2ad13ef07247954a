"""What a stretch of conversation leaves standing: what is done, failing or open, less what later turns took back.

It goes by English wording, needs no model and changes no word. Briefings, summaries and daily logs share it.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from enum import StrEnum
from itertools import groupby
from typing import NamedTuple

from afterword.domain.time import Moment
from afterword.recall.outcomes import ROUTINE, answers, is_commentary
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
_ASIDE = re.compile(r"^\**\w+\**:|\?$")  # such as "Before: …" or "Note: …"
_NARRATION = _any_of(r"let\ me|let'?s|i'll|i\ will|(?:now\ )?i\ need\ to")
_SUPPOSED = _any_of(r"if|when(?:ever)?|would|could|might|should|unless")
_STATES = {
    State.FAILING: _any_of(
        r"""still\ (?:fail\w*|broken|red|crash\w*|hangs?|times?\ out)|(?:is|are)\ (?:now\ )?(?:failing|broken)|^failing
        |(?:tests?|test_\w+|build|ci|lint|[1-9]\d*)\ (?:fails?|failing)|(?:does|do)(?:\ not|n't)\ (?:pass|compile)"""
    ),
    State.OPEN: _any_of(
        r"""not\ (?:yet\ |been\ )*(?:started|done|run|implemented|tested|committed|pushed)|^todo|^remaining
        |(?:not|\w+n't)\ (?:\w+\ ){0,3}yet|i\ (?:have|did)(?:\ not|n't)|haven't
        |still\ (?:needs?|missing|open|to)|left\ to\ do|remains?\ to
        |next\ step|blocked\ (?:on|by)"""
    ),
    State.DONE: _any_of(
        r"""(?:^|i(?:'ve|\ have)?\ |(?:is|are|been|all|and)\ |(?<=[—:-]\ ))(?:now\ |also\ )?
        (?:done|complete|green|fixed|added|removed|renamed|changed|switched|replaced|moved|updated|created|implemented|reverted
        |committed|pushed|merged|released|deployed)|(?<!to\ )pass(?:es|ing|ed)?(?=\ now|\ cleanly|\ again|[.,;!]|$)
        |(?<=\w\ )now\ \w+s|(?:is|are)\ (?:now|gone)"""
    ),
}
_REASONS = _any_of(r"because|(?:root\ )?cause\ (?:is|was)|caused\ by|decided|chose|going\ with")
_PASSES = _any_of(r"pass(?:es|ing|ed)?|green")
_DELIVERS = _any_of(r"commit(?:ted)?|pushed|merged")
_REPLACES = _any_of(r"changed|switched|replaced|moved|reverted|removed|gone|instead|no\ longer|now")
_CORRECTS = re.compile(
    r"^\W*(?:no+|nope|wait|actually|wrong|stop|ugh|don'?t|do not|never)\b"
    r"|\b(?:instead|rather than|revert|undo|(?:that'?s|is) wrong|i (?:said|meant|told you))\b|, (?:not|never) ",
    re.IGNORECASE,
)
_REJECTS = re.compile(
    r"\b(?:instead of|rather than|not|never|don'?t) (?:(?:use|be|an?|the|as) )*`?(\w+)", re.IGNORECASE
)
# With these a report tells how the work was checked and handed in, and not what it was.
_CHECKS = ROUTINE | gist(
    """pass fail green clean typecheck type verify verification unit integration hook pre ran complete task summary
    file succeed successfully implement implementation everything"""
)
_KINDS_OF_CHECK = gist("test ci lint format build")
_VERBS = gist("add update remove fix use")
_LEAST_HEADLINE = 4  # stems besides those
_ENDING = 400  # characters, in which a proposal stands that the next prompt answers
_OPENING = 20  # characters
_CORRECTION_LENGTH = 300  # what follows is mostly pasted


class Passage(NamedTuple):
    id: int
    text: str
    said_at: Moment | None
    by_assistant: bool
    message_id: int | None


class Sentence(NamedTuple):
    passage: Passage
    text: str
    stems: frozenset[str]
    state: State | None
    exchange: int = 0  # counted from the start of the stretch
    closes: bool = False  # it is in the assistant's last message of its exchange
    position: int = 0  # among the sentences of its passage
    leads: bool = False  # the first of a closing message that tells what the work was
    is_answer: bool = False  # the person's, to a proposal
    steers: bool = False  # it is in a prompt that opens by correcting or stopping the agent

    @property
    def names_a_task(self) -> bool:
        """Unlike "commit and push" or "go on", which say nothing of what the work is."""
        return len(self.stems) > 1 and not all(stem.isdigit() for stem in self.stems - ROUTINE)

    @property
    def tells_what(self) -> bool:
        """Unlike "The task is complete"."""
        return bool(_matter(self.stems))

    @property
    def routine(self) -> re.Pattern[str] | None:
        """Which it is, if it only reports that checks pass, or a commit."""
        if self.state is not State.DONE or len(_matter(self.stems)) >= _LEAST_HEADLINE - 1:
            return None
        return next((kind for kind in (_DELIVERS, _PASSES) if kind.search(self.text.lower())), None)


class Stretch:
    """Passages of one conversation, in the order said."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        self.sentences = [
            one
            for _, message in groupby(_sentences(passages), lambda one: one.passage.message_id)
            for one in _with_headline(list(message))
        ]
        self._reports = [one for one in self.sentences if one.state]
        self._replacing = [
            one for one in self._reports if one.state is State.DONE and _REPLACES.search(one.text.lower())
        ]
        self._corrections = [
            one
            for one in self.sentences
            if not one.passage.by_assistant
            and one.text in one_line(one.passage.text[:_CORRECTION_LENGTH])
            and _CORRECTS.search(one.text)
        ]

    def standing(self, wanted: Callable[[Sentence], bool]) -> list[Sentence]:
        """Of the reports that checks pass, and of those of commits, only the newest."""
        routine = {one: kind for one in self._reports if (kind := one.routine)}
        newest = {routine[one]: one for one in sorted(routine, key=lambda one: (one.exchange, len(one.stems) > 1))}
        repeated = routine.keys() - newest.values()
        return [one for one in self.sentences if wanted(one) and one not in repeated and not self._overtakes(one)]

    def overtakes(self, text: str, *, by_assistant: bool) -> bool:
        """Whether it takes back or settles a sentence from before its start."""
        passage = Passage(0, text, None, by_assistant, None)
        earlier = Sentence(passage, text, gist(text), state_of(text) if by_assistant else None)
        if (kind := earlier.routine) and any(one.routine is kind for one in self._reports):
            return True
        return self._overtakes(earlier)

    def _overtakes(self, one: Sentence) -> bool:
        for correction in self._corrections:
            if correction.passage.id > one.passage.id:
                if one.stems & gist(" ".join(_REJECTS.findall(correction.text))) - ROUTINE:
                    return True
                is_answered = one.passage.by_assistant and correction.exchange == one.exchange + 1
                if is_answered and one.stems & self._subject_of(correction):
                    return True
        # However the person put it, the next report tells that it changed what this one names.
        if one.state is State.DONE and any(
            later.exchange == one.exchange + 1 and _is_same_matter(later.stems, one.stems) for later in self._replacing
        ):
            return True
        return one.state is not None and any(
            later.exchange > one.exchange and _settles(later, one.stems, one.state) for later in self._reports
        )

    def _subject_of(self, correction: Sentence) -> frozenset[str]:
        """Its own words, and those with which the assistant reported the mending."""
        mended = (one.stems for one in self._reports if one.exchange == correction.exchange and one.state is State.DONE)
        return _with_parts(correction.stems.union(next(mended, ()))) - ROUTINE


def gives_a_reason(sentence: str) -> bool:
    return bool(_REASONS.search(sentence.lower()))


def announced_step(message: str) -> str:
    """The last sentence of an assistant's message, if that says what it is about to do."""
    last = one_line("".join(sentences(CODE_BLOCK.sub("\n", message))[-1:]))
    plain = last.replace("’", "'").lower()
    is_offer = plain.endswith("?") or "let me know" in plain or _SUPPOSED.match(plain)
    return last if (_NARRATION.search(plain) or is_commentary(last)) and len(gist(last)) > 1 and not is_offer else ""


def state_of(sentence: str) -> State | None:
    """What a sentence of the assistant reports. Code and quotations in it report nothing."""
    plain = _MARKUP.sub(lambda found: "it" if found[0][0] in '`"' else "", sentence.replace("’", "'")).strip().lower()
    if plain.endswith("?") or _SUPPOSED.search(plain):
        return None
    return next((state for state, wording in _STATES.items() if wording.search(plain)), None)


def _matter(stems: frozenset[str]) -> frozenset[str]:
    return frozenset(stem for stem in stems - _CHECKS if not stem[0].isdigit())


def _with_parts(stems: frozenset[str]) -> frozenset[str]:
    return stems | gist(" ".join(stem.replace("_", " ") for stem in stems if "_" in stem))


def _is_same_matter(later: frozenset[str], earlier: frozenset[str]) -> bool:
    """They share a quarter of the shorter one's words."""
    one, other = _matter(_with_parts(later)), _matter(_with_parts(earlier))
    return 4 * len(one & other - _VERBS) >= max(1, min(len(one), len(other)))


def _with_headline(message: list[Sentence]) -> list[Sentence]:
    """After an opening such as "All done.", the headline tells what is done, whatever its verb."""
    for place, one in enumerate(message):
        if one.closes and len(_matter(one.stems)) >= _LEAST_HEADLINE and not _ASIDE.search(one.text):
            is_done = any(before.state is State.DONE and not before.routine for before in message[:place])
            state = one.state or (State.DONE if is_done and not _SUPPOSED.search(one.text.lower()) else None)
            return [*message[:place], one._replace(leads=True, state=state), *message[place + 1 :]]
    return message


def _settles(later: Sentence, stems: frozenset[str], state: State) -> bool:
    if state is State.FAILING and later.state is State.DONE and _PASSES.search(later.text.lower()):
        if later.stems - gist("pass green everything") <= ROUTINE:
            checks = later.stems & _KINDS_OF_CHECK  # lint that passes says nothing of a test
            return not checks or bool(checks & _with_parts(stems)) or bool(checks & gist("test ci"))
        return bool(later.stems & stems - ROUTINE)
    if state is State.DONE and later.state is State.FAILING and stems & gist("pass"):
        return True
    return len(later.stems & stems) >= 2 and overlaps(later.stems, stems)


def _sentences(passages: Sequence[Passage]) -> Iterator[Sentence]:
    exchange, before = 0, ""
    for by_assistant, group in groupby(passages, lambda passage: bool(passage.by_assistant)):
        run = list(group)
        exchange += not by_assistant
        in_code: dict[int | None, str] = {}  # a long message is several passages, and a block may span them
        for passage in run:
            closes = by_assistant and passage.message_id == run[-1].message_id
            whole = in_code.get(passage.message_id, "") + passage.text
            in_code[passage.message_id] = "```" * (whole.count("```") % 2)
            is_answer = not by_assistant and answers(passage.text, before)
            steers = not by_assistant and passage is not passages[0] and bool(_CORRECTS.search(passage.text[:_OPENING]))
            before = passage.text[-_ENDING:] if by_assistant else ""
            for position, (text, is_to_do) in enumerate(_prose(whole)):
                state = (State.OPEN if is_to_do else state_of(text)) if closes else None
                if not (by_assistant and _NARRATION.search(text.replace("’", "'").lower()) and state is not State.OPEN):
                    yield Sentence(
                        passage, text, gist(text), state, exchange, closes, position, is_answer=is_answer, steers=steers
                    )


def _prose(text: str) -> Iterator[tuple[str, bool]]:
    """Each sentence, and whether it opens an item in a list of what is left to do."""
    listing = False
    for line in filter(str.strip, CODE_BLOCK.sub("\n", text).splitlines()):
        if not _LIST_ITEM.match(line) and (listing := bool(_OPEN_HEADING.match(line))):
            continue
        for position, sentence in enumerate(map(one_line, sentences(line))):
            bare = sentence.rstrip("*")
            if not (sentence.startswith(tuple("|#$>")) or bare.endswith(tuple("{};")) or _only_introduces(bare)):
                yield sentence, listing and not position


def _only_introduces(sentence: str) -> bool:
    """Unlike "Replaced the engine with a pipeline of four phases:", which is a whole report without its list."""
    if not sentence.endswith(":"):
        return False
    is_whole = gist(sentence.split()[-1]) and not sentence.endswith("which:")
    return not (is_whole and state_of(sentence) and len(_matter(gist(sentence))) >= _LEAST_HEADLINE)
