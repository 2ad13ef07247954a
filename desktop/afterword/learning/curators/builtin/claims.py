"""Cuts a message into claims: the stretches of a sentence that could each be a memory, without its requests."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum

from afterword.domain.text import sentence_spans
from afterword.learning.curators.builtin.lexicon import CODE, classes_in, grammar, with_apostrophes
from afterword.learning.curators.builtin.prose import own_prose

LONGEST_SENTENCE = 600

_PERSON = r"(?:i|i'm|im|i've|ive|we|we're|we've|my|our)"
_BREAK = re.compile(
    rf"""(?:[,;:]\ |\ [-–—]{{1,2}}\ |—|[，；、]|\ \((?={_PERSON}\ ))\ {{0,3}}(?:(?:and|but|so|because|since)\ )?
    |\ (?:and|but|because|cause|since|as|given(?:\ that)?)\ (?=(?:now\ )?{_PERSON}\ (?!(?:are|both)\b))
    |\ so\ (?!that|far|much|many|long)|\ (?=(?:can|could|would)\ you\ |how\ (?:do|can|should)\ i\ |what\ (?:should|can|do)\ i\ )
    |\ and\ (?=(?:need|want|would\ like|was\ wondering)\ )""",
    re.IGNORECASE | re.VERBOSE,
)
_FILLER = re.compile(
    r"""(?:[-*•]\ |\d{1,2}[.)]\ |(?:oh|ok|okay|so|well|and|but|also|btw|by\ the\ way|fyi|fwiw|actually|anyway|hey|hi|hello|yeah|yes|yep
    |ah|um|hmm|sorry|thanks|plus|honestly|basically|please|pls|again|heads[- ]up|(?:just\ )?so\ you\ know|(?:just\ )?for\ (?:context|reference|background|the\ record)
    |(?:as|like)\ i\ (?:said|mentioned)(?:\ before|\ earlier)?|(?:since|because|given(?:\ that)?|as)(?=\ (?:i|i'm|we|we're|my|our|this)\ )
    |(?:no|nope|right|look|now|note|nb|ps|reminder|context|background|correction|(?:quick\ |small\ |life\ )?update|(?:good|big)\ news|one\ more\ thing|important)(?=[,:!])
    )(?:[,:!]\ {0,3}|\ {1,3}))+""",
    re.IGNORECASE | re.VERBOSE,
)
_REMEMBER = re.compile(
    r"""(?:(?:can|could|will|would)\ you\ (?:please\ )?|i\ (?:want|need|'d\ like)\ you\ to\ |just\ |always\ )?
    (?:(?:remember|memori[sz]e)(?:\ this|\ that)?(?:\ for\ (?:later|next\ time|the\ future|future\ \w{1,20}))?(?:\ ?[:,]|\ -)
      |remember(?:\ for\ (?:later|next\ time|the\ future))?\ that|remember(?=\ (?:i|i'm|i've|we|we're|my|our|to\ always|to\ never)\ )(?:\ to)?
      |(?:don'?t|do\ not|never)\ forget(?:\ that|\ ?[:,]|(?=\ (?:i|i'm|we|my|our)\ ))
      |(?:make\ a\ note|note\ for\ (?:later|the\ future)|for\ future\ reference|(?:save|add|commit)\ (?:this\ )?to\ (?:your\ )?memory)(?:\ that|\ ?[:,])
      |merk\ dir[:,](?:\ dass)?|recuerda\ que|lembre-se\ (?:de\ )?que|lembra\ que|(?:souviens|rappelle)-toi\ que|retiens\ que|ricorda(?:ti)?\ che
      |onthoud\ dat|запомни[:,](?:\ что)?)\ {1,3}
    |请?记住[:：，]?|覚えておいて(?:ください)?[:：、]""",
    re.IGNORECASE | re.VERBOSE,
)
_REMEMBER_THAT = re.compile(
    r"(?:please )?(?:remember|memori[sz]e|don'?t forget|make a note of) (?:that|this|it)"
    r"(?:,? please| for (?:later|next time|the future))?[.! ]{0,5}",
    re.IGNORECASE,
)
_ASIDE = re.compile(
    r"\b(?:my|our) (?:[\w-]{1,20} ){0,2}?([\w-]{2,20})(?: (?-i:[A-Z])\w{1,20})?,? who(?:'s)? [^,?.]{5,150}", re.I
)
_OPENS_CLAIM = re.compile(rf"(?:now )?{_PERSON} |(?:ich|je|j'ai|soy|tengo|eu) |我", re.IGNORECASE)
_INTRODUCTION = re.compile(
    r"(?:when|whenever|if|unless|before|after|once|in|on|for|at|from|going|every|any ?time|until|next|last|this|these)\b",
    re.I,
)
_HAS_VERB = re.compile(r"\b(?:is|are|was|were|has|have|doesn't|isn't|won't)\b|'s\b", re.IGNORECASE)
_DOUBT = re.compile(
    r"i(?:'m| am)? (?:not (?:\w{1,10} )?(?:sure|certain)|think|believe|guess)(?: yet| though| so)?\W*$", re.I
)
_ASKS = re.compile(r"(?:any|anything|is there|thoughts|ideas|tips|suggestions|recommendations)\b", re.IGNORECASE)
_WANTS = re.compile(r"(?:i )?(?:need|want|would like|was wondering) ", re.IGNORECASE)
_UNREAL = re.compile(
    r"^(?:even )?(?:if (?:i|we|my \w{1,20}) (?:were|was|had|ever|\w{2,20}[^e]ed)\b|assuming|(?:had|were) (?:i|we) |(?:i|we) wish)",
    re.IGNORECASE,
)
_SUBJECTS = frozenset("i you we it there this that they he she the my our a an these those".split())  # noqa: SIM905
_NOT_AFTER_ORDER = frozenset("is are was were has must should go goes lives stays runs happens gets needs".split())  # noqa: SIM905
_STANDING = frozenset({"standing", "always", "codebase", "anywhere"})


class Mood(StrEnum):
    STATEMENT = "statement"
    ORDER = "order"
    QUESTION = "question"


@dataclass(frozen=True, slots=True)
class Claim:
    start: int
    end: int
    text: str  # with quotations and code covered
    mood: Mood
    sentence: tuple[int, int]
    around: str = ""  # the words before and after it
    demanded: bool = False  # the person said to remember it
    company: frozenset[str] = frozenset()  # what else the message holds, such as a question


def claims_in(text: str) -> list[Claim]:
    prose = own_prose(text)
    claims: list[Claim] = []
    previous: tuple[int, int] | None = None
    for span in sentence_spans(prose):
        if span[1] - span[0] > LONGEST_SENTENCE:
            continue
        if asks_to_remember(prose[span[0] : span[1]]):
            claims = [replace(claim, demanded=True) if claim.sentence == previous else claim for claim in claims]
        else:
            claims += _claims_of(prose, span)
        previous = span
    company = _company(prose, claims)
    return [replace(claim, company=company) for claim in claims if claim.demanded or _could_last(claim)]


def _company(prose: str, claims: list[Claim]) -> frozenset[str]:
    signs = {
        "order": any(claim.mood is Mood.ORDER for claim in claims) and len(claims) > 1,
        "code": CODE in prose or "_" in prose,
        "question": "?" in prose or "？" in prose,
        "nothing": len(claims) == 1,
        "much": len(claims) > 2,
        "very much": len(claims) > 4,
    }
    return frozenset(sign for sign, holds in signs.items() if holds)


def _could_last(claim: Claim) -> bool:
    """An order is for the task at hand, unless something in it says otherwise."""
    if _UNREAL.search(claim.text):
        return False
    if claim.mood is not Mood.ORDER:
        return True
    classes = classes_in(claim.text)
    if claim.text.lower().split()[0] in grammar("making"):
        return bool(classes & {"standing", "anywhere"} or {"always", "codebase"} <= classes)
    return bool(classes & {*_STANDING, "every", "rule", "habit", "answers"})


def asks_to_remember(sentence: str) -> bool:
    """Whether this is a bare "Remember that.", which points back."""
    return bool(_REMEMBER_THAT.fullmatch(sentence, _after_filler(sentence, 0, len(sentence))))


def _claims_of(prose: str, sentence: tuple[int, int]) -> Iterator[Claim]:
    start, end = _after_filler(prose, *sentence), sentence[1]
    demand = _REMEMBER.match(prose, start, end)
    # "Remember that bug from Monday?" asks, unlike "Can you remember that…?"
    demanded = bool(demand and (prose[end - 1] != "?" or "you" in demand[0].lower()))
    if demand and not demanded:
        return
    parts = _joined(prose, list(_clauses(prose, demand.end() if demand else start, end, asks=not demand)))
    closing_demand = len(parts) > 1 and asks_to_remember(prose[parts[-1][0] : end])
    for index, (first, last, mood) in enumerate(parts[:-1] if closing_demand else parts):
        wanted = closing_demand or (demanded and (index == 0 or mood is Mood.STATEMENT))
        if mood is not Mood.STATEMENT and (aside := _aside(prose, first, last)):
            (first, last), mood = aside, Mood.STATEMENT
        if mood is not Mood.QUESTION:
            around = f"{prose[max(0, first - 120) : first]} {prose[last : last + 120]}"
            yield Claim(first, last, prose[first:last], mood, sentence, around, wanted)


def _after_filler(prose: str, start: int, end: int) -> int:
    filler = _FILLER.match(prose, start, end)
    return filler.end() if filler else start


def _aside(prose: str, start: int, end: int) -> tuple[int, int] | None:
    """The fact in "What can I give my aunt Rosa, who keeps bees?"."""
    found = _ASIDE.search(prose, start, end)
    return found.span() if found and found[1].lower() in grammar("relations") else None


def _clauses(prose: str, start: int, end: int, *, asks: bool) -> Iterator[tuple[int, int, Mood]]:
    breaks = [found.span() for found in _BREAK.finditer(prose, start, end)]
    asks = asks and prose[start:end].rstrip("!) ").endswith(("?", "？", "吗", "か。"))
    for last, following in [*breaks, (end, end)]:
        first = _after_filler(prose, start, following)
        if first < last:
            mood = _mood(prose[first:last], asks=asks, final=last == end)
            asks = asks and mood is not Mood.QUESTION
            yield first, last, mood
        start = following


def _mood(clause: str, *, asks: bool, final: bool) -> Mood:
    first, second, third = [*with_apostrophes(clause).lower().split(), "", "", ""][:3]
    inverted = first in grammar("helping") and second in _SUBJECTS and (first != "do" or second in ("i", "you", "we"))
    if (asks and (final or _ASKS.match(clause))) or inverted or first.startswith("¿"):
        return Mood.QUESTION
    if first in grammar("asking") and not (first == "which" and second in ("is", "means", "makes")):
        return Mood.QUESTION if asks or not first.startswith("who") else Mood.STATEMENT
    if first in grammar("orders") and _NOT_AFTER_ORDER.isdisjoint((second, third)):
        return Mood.ORDER
    return Mood.STATEMENT


def _joined(prose: str, clauses: list[tuple[int, int, Mood]]) -> list[tuple[int, int, Mood]]:
    """Put back together what only makes sense together."""
    parts: list[tuple[int, int, Mood]] = []
    for start, end, mood in clauses:
        if not parts:
            parts.append((start, end, mood))
            continue
        first, last, earlier = parts[-1]
        before, link, clause = prose[first:last], prose[last:start], prose[start:end]
        if earlier is Mood.STATEMENT and _leads_in(before, link):
            parts[-1] = (first, end, mood)
        elif _continues(earlier, link, clause, mood):
            parts[-1] = (first, end, earlier)
        else:
            parts.append((start, end, mood))
    return parts


def _leads_in(before: str, link: str) -> bool:
    """Whether these words only set the scene for the next, as in "In this repo, …" or "My wife and I …"."""
    if before.count(",") > 1:
        return False
    if _INTRODUCTION.match(before):
        return before.lower().startswith(("if", "when", "unless")) or not _HAS_VERB.search(before)
    if link == " and " and before.lower().startswith("my "):
        return len(before.split()) <= 3 and not _HAS_VERB.search(before)
    return ":" in link and len(before.split()) <= 4 and not _OPENS_CLAIM.match(before)


def _continues(earlier: Mood, link: str, clause: str, mood: Mood) -> bool:
    if mood is Mood.QUESTION:
        return earlier is Mood.QUESTION
    if _DOUBT.match(clause):
        return True
    if _OPENS_CLAIM.match(clause) or _WANTS.match(clause) or asks_to_remember(clause):
        return False
    if mood is Mood.ORDER:
        return earlier is not Mood.STATEMENT or not _STANDING.isdisjoint(classes_in(clause))
    return "so" not in link.split() and not clause.lower().startswith(("as a ", "as an "))
