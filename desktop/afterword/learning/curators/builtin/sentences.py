"""The sentences that a person typed, and the part of each that could be a memory. Words are cut off, never changed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from afterword.domain.messages import Message
from afterword.domain.proposals import Excerpt
from afterword.learning.prose import either
from afterword.text.sentences import sentence_spans

_FILLING = either(
    r"""oh; ok; okay; so; well; and; but; also; btw; by the way; fyi; fwiw; actually; anyway; hey; hi; yeah?; yes; yep;
    nah; ah; u+gh+; hm+; sorry; plus; honestly; please; pls; heads[- ]up; (?:just )?so you know; to be clear;
    (?:just )?for (?:context|(?:future )?reference|the record); (?:on a )?side note; note that; (?:it )?turns out;
    (?:bear|keep) in mind(?: that)?; (?:as|like) i (?:said|mentioned)(?: before| earlier)?"""
)
_LABEL = either(
    "no; nope; right; look; now; note; ps; reminder; oops; wait; sure; again; important; thanks; great; good"
)
_FILLER = re.compile(rf"(?:[-*•] |\d{{1,2}}[.)] |(?:{_FILLING}|{_LABEL}(?=[,:!]))(?:[,:!] {{0,3}}| {{1,3}}))+", re.I)
_AFTERTHOUGHT = re.compile(r",? (?:by the way|btw|fyi|please|pls|thanks)\W{0,3}$|\\$", re.IGNORECASE)

_QUESTION = either(
    """(?:can|could|would|will|do|did|should|shall|is|are|does) (?:you|i|we|there|it|this|that);
    (?:what|which|how|where|why|who)(?:'s| [^,;]{1,40}?)?
    (?:do|does|can|could|should|would|is|are) (?:i|we|you|the|an?);
    what(?:'s| is| are| should| would);
    (?:what|which|how|where|why|who|any|does|is|are|should|can|will)(?=[^,;]{0,200}[?])"""
)
_TASK = either(
    """find; give; suggest; recommend; help; plan; write; rewrite; draft; fix; redo; explain; show; tell; convert;
    adapt; adjust; swap; change; tidy; update; add; make; remove; create; set up; take; review; check;
    i need; i want"""
)
_LINK = r"(?:[,;:] | [-–—]{1,2} |—|[，；])"
_BEFORE_QUESTION = re.compile(
    rf"(?:{_LINK}(?:(?:so|and|but) )?| so ){_QUESTION}\b| (?:(?:can|could) you|(?:how|what) (?:do|can|should) i) ", re.I
)
_BEFORE_TASK = re.compile(rf"(?:{_LINK}(?:so )?| so )(?:please |now )?{_TASK} ", re.IGNORECASE)
_VERDICT = r"(?:that|it)(?:'s| is|(?: \w{1,20}){0,2} (?:won't|doesn't|didn't))"
_OPENS_WITH_TASK = re.compile(rf"(?:{_QUESTION}|{_TASK}|{_VERDICT})\b", re.IGNORECASE)
_BEFORE_FACT = re.compile(
    rf"(?:{_LINK}(?:(?:and|but) )?|,? (?:because|since|as) )(?:note that )?(?=(?:i|we|my|our)(?:'?m|'\w\w)? )", re.I
)
_CONDITION = re.compile(r"(?:when|whenever|if|unless|before|after|once|in|on|for|as|from|going|every|any)\b", re.I)

STANDING = re.compile(
    r"\b(?:always|never|ever|from now on|going forward|in (?:the )?future|whenever|every ?time|by default|as a rule)\b",
    re.IGNORECASE,
)
_POINTS_BACK = re.compile(
    r"""(?:s?he|his|her|they(?!/)|their|its|both|those|these|which|that|it|otherwise
    |this(?=\ (?:is|was|should|will)\ (?!an?\ )))\b
    |(?:i|we|always|never|don't)(?:'\w{1,2})?\ (?:(?!(?:an?|the|my|our|and|but)\ )[a-z']{1,15}\ ){1,3}
     (?:it|them|there|him|her|that|this)(?=\W{0,3}$|,\ |\ (?:since|for|in|at|on|from|with|again|any\ ?more)\b)""",
    re.IGNORECASE | re.VERBOSE,
)
_QUALIFIES = re.compile(
    r"(?:but )?(?:except|unless|(?:only|not) (?:in|for|on|if|when))\b|instead\b|use\b.{1,80} instead\W{0,3}$", re.I
)


@dataclass(frozen=True)
class Sentence:
    message: Message
    prose: str  # the message, with all that is not the person's own blanked or covered
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.message.text[self.start : self.end]

    @property
    def own(self) -> str:
        return self.prose[self.start : self.end]

    @property
    def excerpt(self) -> Excerpt:
        return Excerpt(self.message.id, self.text)

    @property
    def asks(self) -> bool:
        return self.own.rstrip("!) ").endswith(("?", "？"))

    @property
    def points_back(self) -> bool:
        """As "She lives in Bergen" does, which means nothing without the sentence before."""
        return bool(_POINTS_BACK.match(self.without_filler.own))

    @property
    def qualifies(self) -> bool:
        """As "Except in CI" does. Without it, the sentence before says more than was meant, or only half."""
        return bool(_QUALIFIES.match(self.without_filler.own)) and not self.asks

    @property
    def is_task(self) -> bool:
        return self.asks or (bool(_OPENS_WITH_TASK.match(self.without_filler.own)) and not self.points_back)

    def part(self, start: int, end: int) -> "Sentence":
        return Sentence(self.message, self.prose, start, end)

    def follows(self, before: "Sentence") -> bool:
        """Whether nothing but a space or one line break stands between them."""
        return before.message is self.message and self.message.text[before.end : self.start] in ("", " ", "  ", "\n")

    @cached_property
    def without_filler(self) -> "Sentence":
        filler = _FILLER.match(self.prose, self.start, self.end)
        start = filler.end() if filler else self.start
        afterthought = _AFTERTHOUGHT.search(self.prose, max(start, self.end - 16), self.end)
        return self.part(start, afterthought.start() if afterthought else self.end)

    def without_question(self) -> "Sentence":
        question = _BEFORE_QUESTION.search(self.prose, self.start, self.end)
        return self.part(self.start, question.start()) if question else self

    def wordings(self) -> list["Sentence"]:
        """What could be kept of it, the shortest first: without the task beside a fact, and then whole."""
        whole = self.without_filler
        stated = whole.without_question()
        if _CONDITION.match(stated.own) and "," not in stated.own and stated != whole:
            return []
        found = [] if stated.asks else [stated]
        if _OPENS_WITH_TASK.match(whole.own):
            found = [] if whole.asks else [whole]
            fact = _BEFORE_FACT.search(self.prose, whole.start, whole.end)
            if fact and not STANDING.search(self.prose, whole.start, fact.start()):
                rest = self.part(fact.end(), whole.end - whole.asks).without_question()
                found.insert(0, rest)
        elif task := _BEFORE_TASK.search(self.prose, stated.start, stated.end):
            rest = self.part(stated.start, task.start())
            if not _CONDITION.match(rest.own) and not STANDING.search(self.prose, task.start(), stated.end):
                found.insert(0, rest)
        return [wording for wording in found if " " in wording.own or not wording.own.isascii()]


def sentences_of(message: Message, prose: str) -> Iterator[Sentence]:
    for start, end in sentence_spans(prose):
        if any(map(str.isalpha, prose[start:end])):
            yield Sentence(message, prose, start, end)
