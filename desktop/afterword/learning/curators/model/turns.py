"""What a model is shown of a batch: the person's own words, and the assistant's prose."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from afterword.domain.messages import Message, Role
from afterword.domain.proposals import Batch
from afterword.learning.prose import is_playing, own_prose
from afterword.text.sentences import CODE_BLOCK
from afterword.text.words import words

GAP = "[…]"
ASSISTANT_LENGTH = 3000  # characters of one message: its start has the finding, and its end the offer

_LONGEST_COMMAND = 160  # a block this short is kept, since a lesson may be how to run something
# A last sentence that only says what the agent does next. A third of its prose is these.
_NEXT_STEP = re.compile(
    r"(?:^|(?<=[.!] )|(?<=\n))(?:(?:now|next|first),? )?(?:let me|let's|i'll|i will)\b(?:(?![.!?] )[^\n?]){0,120}\Z",
    re.IGNORECASE,
)
_FINDING = re.compile(
    r"\b(?:because|caus\w+|reason|issue|problem|bug|culprit|fail\w*|broke\w*|instead|turns out|due to|since|so that"
    r"|must|requires?|needs?|cannot|(?:can|doesn|didn|won|isn|wasn)['’]t|option|trade-?off)\b|[^\W\x00-\x7f]",
    re.IGNORECASE,
)
_BLANKED = re.compile(r"\s{2,}")

# Words that move a conversation along. A batch that has no others cannot hold a memory.
_IDLE = frozenset(
    """a again ahead all alright and awesome bye carry cheers commit continue cool do done excellent fine fix for go
    going good great hello hey hi it keep lgtm looks lot morning much next nice no nope now ok okay on perfect please
    proceed push rerun retry run so sounds stop sure test tests thank thanks that the them then this thx try undo very
    wait worked works yeah yep yes you""".split()  # noqa: SIM905
)
_YES = re.compile(
    r"""\b(?:yes|yeah|yep|yup|sure|ok|okay|agreed?|deal|approved?|exactly|absolutely|definitely|correct|lgtm|alright
    |(?:sounds|looks|that's|that\ is)\ (?:good|great|right|fine)|(?:good|great)\ (?:idea|call|plan)|perfect|makes\ sense
    |works\ for\ me|that\ works|(?:please\ )?do\ (?:that|it|so)|please\ do|go\ (?:ahead|with|for)
    |let's|we'll\ (?:go|use|take|do)|i(?:'ll|\ will)?\ (?:take|choose|pick|like|prefer)
    |the\ (?:first|second|third|last|former|latter)|option\ \w|^(?:fine|[1-9a-d](?=\W*$|\ please))
    |ja|genau|einverstanden|oui|d'accord|sí|vale|de\ acuerdo|claro|sim|va\ bene|sì|да|хорошо|давай)\b
    |好|是的|可以|はい|お願い|네|좋아|👍""",
    re.IGNORECASE | re.VERBOSE,
)
_NO = re.compile(
    r"""^\W*(?:no|nope|nah|nein|non|нет)\b(?!\ (?:problem|worries))
    |\b(?:not\ (?:sure|ok|okay|that|now|yet|really|correct|exactly)
    |(?:don't|do\ not|never|won't|can't)\ (?:do\ (?:that|it)|agree|want|think\ so|go)|let's\ not|rather\ not
    |(?:absolutely|definitely)\ not|(?:but|actually|wait),?\ no
    |(?:just|only)\ (?:for\ )?(?:this\ (?:once|time)|now|today)|maybe|perhaps|think\ about\ it|no\ thanks)\b
    |不好|不要|いいえ""",
    re.IGNORECASE | re.VERBOSE,
)
_LASTING = re.compile(
    r"\b(?:from now on|going forward|in (?:the )?future|always|never|every|whenever|remember|default|convention|rule"
    r"|standard|policy|switch\w*|adopt|decid\w+|(?:shall|should) we|suggest|recommend|propose)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Turn:
    message: Message
    shown: str
    own: str = ""  # the person's message, with pasted or made-up text replaced by spaces

    @property
    def is_persons(self) -> bool:
        return self.message.role is Role.USER

    @property
    def agrees(self) -> bool:
        return self.message.picked or says_yes(self.own)


def turns_of(batch: Batch, *, for_lessons: bool = False) -> list[Turn]:
    """The turns to show. Unless it is `for_lessons`, a reply is shown only if the person answers it."""
    turns: list[Turn] = []
    answered, playing = batch.lead_in, False
    for message in batch.messages:
        if message.role is Role.ASSISTANT:
            turns += _as_work(answered) if for_lessons else []
            answered = message
            continue
        was_playing, playing = playing, is_playing(message.text, was_playing=playing)
        own = "" if was_playing and playing else _own_words(message.text)
        if own.strip():
            turns += [Turn(answered, _abridged(answered.text))] if answered else []
            turns.append(Turn(message, _with_gaps(message.text, own), own))
        elif for_lessons:
            turns += _as_work(answered)
        answered = None
    return turns + (_as_work(answered) if for_lessons else [])


def may_hold_a_memory(turns: Sequence[Turn], *, for_lessons: bool = False) -> bool:
    """Whether the turns are worth a call. Prose in another script or with accents always is."""
    for before, turn in zip([None, *turns], turns, strict=False):
        if not turn.is_persons:
            if for_lessons and _FINDING.search(turn.shown):
                return True
        elif not _IDLE.issuperset(words(turn.own)) or (
            before and not before.is_persons and turn.agrees and _LASTING.search(before.shown)
        ):
            return True
    return False


def says_yes(text: str) -> bool:
    return bool(_YES.search(text.replace("’", "'"))) and not holds_back(text) and not text.rstrip().endswith("?")


def holds_back(text: str) -> bool:
    """Whether it refuses, doubts, or agrees for this once only."""
    return bool(_NO.search(text.replace("’", "'")))


def _own_words(text: str) -> str:
    prose = own_prose(text, doubtful_rules=True)
    return "".join(mark if mark.isspace() else letter for letter, mark in zip(text, prose, strict=True))


def _with_gaps(text: str, own: str) -> str:
    def shown(blank: re.Match[str]) -> str:
        return f" {GAP} " if text[blank.start() : blank.end()].strip() else "\n" if "\n" in blank[0] else " "

    return _BLANKED.sub(shown, own).strip()


def _as_work(message: Message | None) -> list[Turn]:
    """An assistant's message that the person did not answer, if it does more than announce a step."""
    shown = _NEXT_STEP.sub("", _abridged(message.text)).strip() if message else ""
    return [Turn(message, shown)] if message and len(words(shown)) > 3 else []


def _abridged(text: str) -> str:
    text = CODE_BLOCK.sub(lambda block: block[0] if len(block[0]) <= _LONGEST_COMMAND else GAP, text).strip()
    half = ASSISTANT_LENGTH // 2
    return text if len(text) <= ASSISTANT_LENGTH else f"{text[:half]} {GAP} {text[-half:]}"
