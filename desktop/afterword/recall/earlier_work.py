"""The earlier work that a prompt meets again: quoted when that is clear, and pointed to when it is only likely."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from dataclasses import replace

from afterword.domain import served
from afterword.domain.sources import NOTES_SOURCE
from afterword.recall.candidates import gather
from afterword.recall.outcomes import ROUTINE
from afterword.recall.probes import Meaning
from afterword.recall.query import FRAMING
from afterword.recall.ranking import EMPTY_STEMS, Candidate, Findings
from afterword.recall.records import Record, Records
from afterword.recall.relevance import ends
from afterword.recall.replies import Reply, pack
from afterword.recall.reply_builder import compose
from afterword.text.stems import gist
from afterword.text.terms import keywords
from afterword.text.tokens import count_tokens

POINTER = "\n# Earlier work may bear on this. The read_on tool takes its handle."
MOST_TOKENS = 350
POINTER_TOKENS = 110

_READ_CHARACTERS = 400
_BREADTH = 0.6  # the prompt waits, and only the best few are told
_JUDGED = 5  # of the best passages
_TOLD = 20
_BREVITY = 0.45  # in so little room, more hits beat longer ones, and each has its handle
_LEAST_TOPICS = 2
# The words of orders that are given every day, whatever the work is about.
_ROUTINE = EMPTY_STEMS | ROUTINE | gist("add code errors failing fix implement new pass plan request review update")
# A bare "did we break it?" is about the work at hand.
_ASKS = re.compile(
    r"\b(?:(?:wh(?:at|ich|y|ere|en)|how)\b[^.?!]{0,60}\b(?:did|didn['’]t|have|had) we"
    r"|did (?:we|I|you) (?:ever|agree|choose|decide|pick|settle)|remind me|do you remember)\b",
    re.IGNORECASE,
)
# The words in which one asks about earlier work, which that work need not hold.
_ASKING = _ROUTINE | gist(" ".join(FRAMING)) | gist("agree choose chose decide end last pick settle solve time use")

# The share of the prompt's words that one exchange holds, by weight, plus its likeness to the nearest earlier prompt.
CLEAR = 0.9
LIKELY = 0.8
_USUAL_LIKENESS = 0.4  # stands in while the model is not loaded
_LEAST_TERMS = 3  # in one exchange


async def search_work(
    records: Records, prompt: str, meaning: Meaning, conversation: str, seconds: float | None
) -> Findings | None:
    """In conversations other than this one, unless the prompt is too short or routine, or the time runs out."""
    text = ends(prompt, _READ_CHARACTERS)
    terms = keywords(text)
    is_routine = len(terms) < _LEAST_TERMS or len(gist(" ".join(terms)) - _ROUTINE) < _LEAST_TOPICS
    if not records.reach.archive or (is_routine and not _asked_about(text, terms)):
        return None
    try:
        async with asyncio.timeout(seconds):
            return await gather(records, text, MOST_TOKENS, meaning, but_conversation=conversation, breadth=_BREADTH)
    except TimeoutError:
        return None


def with_earlier_work(memories: Reply, findings: Findings, budget: int, skip: Set[str]) -> Reply:
    def with_excerpts(told: Sequence[Candidate], room: int) -> Reply:
        work = compose(replace(findings, candidates=told), room, frozenset(), brevity=_BREVITY)
        return pack([*memories.items, *work.items], budget, skip)

    said = [each for each in findings.candidates if _is_of_a_conversation(each.record)][:_TOLD]
    # A prompt that was merely typed before has nothing to bring back.
    if not (replies := [each for each in said if each.record.by_assistant]):
        return memories
    held: dict[int | None, set[int]] = defaultdict(set)
    for each in findings.candidates:
        held[each.record.exchange].update(each.terms)
    weights = {exchange: findings.weight(terms) for exchange, terms in held.items()}
    best = max(weights[each.record.exchange] for each in said[:_JUDGED])
    if (certainty := _certainty(findings, said[:_JUDGED], held, best)) >= CLEAR:
        # A search fills its room with the nearest of what is left, which nobody asked for here.
        matching = {each.record.conversation_id for each in said if weights[each.record.exchange] >= best / 2}
        told = [each for each in said if each.record.conversation_id in matching]
        return with_excerpts(told, min(budget - memories.tokens, MOST_TOKENS))
    if certainty >= LIKELY:
        room = min(budget - memories.tokens - count_tokens(POINTER), POINTER_TOKENS)
        outcomes = [each for each in said if each.tells_outcome or each.record.exchange in findings.verdicts]
        reply = with_excerpts((outcomes or replies)[:1], room)
        if any(item.passage_id for item in reply.items):
            return replace(reply, text=reply.text.removesuffix(served.CLOSING) + POINTER + served.CLOSING)
    return memories


def _is_of_a_conversation(record: Record) -> bool:
    """An agent's memory files are archived too, and it may have just read them itself."""
    return not record.is_memory and record.message_id is not None and record.row["source"] != NOTES_SOURCE


def _asked_about(text: str, terms: Sequence[str]) -> set[int]:
    """Which of its terms name the matter, if the prompt asks outright about earlier work."""
    return {index for index, term in enumerate(terms) if gist(term) - _ASKING} if _ASKS.search(text) else set()


def _certainty(
    findings: Findings, best: Sequence[Candidate], held: Mapping[int | None, Set[int]], weight: float
) -> float:
    asked = _asked_about(findings.query.text, findings.query.terms)
    if any(len(held[each.record.exchange] & asked) > len(asked) / 2 for each in best):
        return CLEAR
    if any(len(each.terms) > _LEAST_TERMS and each.weight >= findings.whole_weight / 2 for each in best):
        return CLEAR  # one paragraph says it, however its prompt was put
    if all(len(held[each.record.exchange]) < _LEAST_TERMS for each in best):
        return 0
    return weight / findings.whole_weight + (_USUAL_LIKENESS if findings.nearest is None else findings.nearest)
