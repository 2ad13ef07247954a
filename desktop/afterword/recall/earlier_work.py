"""The earlier work that a prompt meets again: quoted when that is clear, and pointed to when it is only likely."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from afterword.domain import served
from afterword.domain.scope import Reach
from afterword.recall.candidates import Meaning, gather
from afterword.recall.query import keywords
from afterword.recall.ranking import EMPTY_STEMS, Candidate, Findings
from afterword.recall.relevance import ends
from afterword.recall.replies import Item, Reply
from afterword.recall.reply_builder import compose
from afterword.store.database import Queries
from afterword.text.stems import gist
from afterword.text.tokens import count_tokens

POINTER = "\n# Earlier work may bear on this. The recall tool has the rest."
MOST_TOKENS = 400
POINTER_TOKENS = 90

_READ_CHARACTERS = 400
_JUDGED = 5  # of the best passages
_TOLD = 10
_LEAST_TOPICS = 2
# The words of orders that are given every day, whatever the work is about.
_ROUTINE = EMPTY_STEMS | gist(
    """add ahead branch build changes check code commit continue create errors failing fix implement lint main make
    merge new next open pass plan pr pull push rebase request review run step tests update"""
)


class Bar(NamedTuple):
    """What one passage must hold of the prompt."""

    terms: int
    share: float  # of its words, by weight


CLEAR = Bar(4, 0.45)
LIKELY = Bar(3, 0.35)
DISTINCTIVE = 1.5  # what the words held must weigh, where one that stands in a single passage weighs 1


class EarlierWork(NamedTuple):
    items: Sequence[Item] = ()
    is_pointer: bool = False


async def earlier_work(
    db: Queries, prompt: str, reach: Reach, budget: int, today: date, meaning: Meaning, conversation: str
) -> EarlierWork:
    """From conversations other than this one."""
    text = ends(prompt, _READ_CHARACTERS)
    terms = keywords(text)
    if not reach.archive or len(terms) < LIKELY.terms or len(gist(" ".join(terms)) - _ROUTINE) < _LEAST_TOPICS:
        return EarlierWork()
    findings = await gather(db, text, reach, MOST_TOKENS, today, meaning, but_conversation=conversation)
    said = [each for each in findings.candidates if not each.record.is_memory and each.record.message_id][:_TOLD]
    # A prompt that was merely typed before has nothing to bring back.
    outcomes = [each for each in said if each.tells_outcome or each.record.exchange in findings.verdicts]
    if not outcomes:
        return EarlierWork()
    if any(_meets(each, findings, CLEAR) for each in said[:_JUDGED]):
        return EarlierWork(_items(findings, said, min(budget, MOST_TOKENS)))
    if any(_meets(each, findings, LIKELY) for each in said[:_JUDGED]):
        room = min(budget - count_tokens(POINTER), POINTER_TOKENS)
        return EarlierWork(_items(findings, outcomes[:1], room), is_pointer=True)
    return EarlierWork()


def with_pointer(reply: Reply) -> Reply:
    text = reply.text.removesuffix(served.CLOSING) + POINTER + served.CLOSING
    return Reply(text, count_tokens(text), reply.items)


def _meets(candidate: Candidate, findings: Findings, bar: Bar) -> bool:
    least = max(bar.share * findings.whole_weight, DISTINCTIVE * findings.rarest_weight)
    return len(candidate.terms) >= bar.terms and candidate.weight >= least


def _items(findings: Findings, told: Sequence[Candidate], budget: int) -> Sequence[Item]:
    return compose(replace(findings, candidates=told), budget, frozenset()).items
