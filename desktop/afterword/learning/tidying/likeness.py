"""Compares two statements by their words alone. In doubt, they count as different."""

import re
from dataclasses import dataclass
from datetime import date

from afterword.domain.memories import Statement
from afterword.text.english import CALENDAR, NEGATION, NUMBERS
from afterword.text.matching import COMMON_VERBS, plain_words
from afterword.text.stems import gist
from afterword.text.words import word_spans, words


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_DOUBTS = _set(
    """maybe perhaps might may could would possibly probably likely unlikely apparently seems seem think thinks
    thinking believe believes guess guesses hope hopes hoping consider considers considering unsure if unless
    suspect suspects suspected reportedly supposedly tentatively
    vielleicht wahrscheinlich quizás quizá talvez peut forse возможно"""
)
_AMOUNTS = NUMBERS.keys() | _set(
    """twenty thirty forty fifty hundred thousand million half once twice first second third last all some most few many
    only always usually often sometimes rarely daily weekly monthly yearly"""
)
_TENSES = _set("was were had did will formerly previously")
_INTENTS = _set("want wants wish wishes plan plans planning intend intends try tries trying should must can")
_LIMITS = _set("before after until since above below under more less least off except hardly barely against")
_CONDITIONS = _set("if when whenever unless that which who where while because")
_OPPOSING_STARTS = ("un", "in", "im", "non", "dis", "de", "en", "ex")
_ORDERING = _set("over than instead before after from not")
_FIGURE = re.compile(r"[-+]?\d+(?:[.,:]\d+)*")
_A_VALUE = re.compile(r".+ (?:is|are) \S*\d\S*(?: [a-z]+)?\.?", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class StatementShape:
    """A statement's normalised words and dates, for comparing two wordings."""

    tokens: tuple[str, ...]
    days: tuple[date | None, date | None]
    gives_value: bool  # such as "The staging port is 8080"

    @classmethod
    def of(cls, statement: Statement) -> "StatementShape":
        tokens = plain_words(statement.text)
        gives_value = len(statement.text) < 200 and bool(_A_VALUE.fullmatch(statement.text))
        return cls(tokens, (statement.starts_on, statement.ends_on), gives_value)

    @property
    def is_doubtful(self) -> bool:
        return not _DOUBTS.isdisjoint(self.tokens)

    @property
    def denies_in_part(self) -> bool:
        """Whether its "not" denies only a part: "Call me when tests do not pass", "Is not only a nurse"."""
        if "not" not in self.tokens:
            return False
        at = self.tokens.index("not")
        return not _CONDITIONS.isdisjoint(self.tokens[:at]) or self.tokens[at + 1 : at + 2] in (("only",), ("just",))

    @property
    def question(self) -> tuple[object, ...]:
        """Equal for statements that answer one question: yes or no, or with one number."""
        tokens = [token for token in self.tokens if token != "not"]
        if self.gives_value and "not" not in self.tokens:
            start = len(tokens) - tokens[::-1].index("is") if "is" in tokens else len(tokens)
            tokens[start:] = [_FIGURE.sub("#", token) for token in tokens[start:]]
        return self.days, *tokens


def may_merge(first: Statement, second: Statement) -> bool:
    """Whatever a model says, not if they differ in negation, doubt, intent, numbers, names, dates or word order.

    The wording of the first stays, so it must not be the second with something left out.
    """
    one, other = StatementShape.of(first), StatementShape.of(second)
    if one.days != other.days or _marks(one) != _marks(other) or _have_opposites(one, other):
        return False
    if gist(" ".join(one.tokens)) < gist(" ".join(other.tokens)):
        return False
    if _names(first.text) - set(words(second.text)) or _names(second.text) - set(words(first.text)):
        return False
    named = _names(first.text) | _names(second.text)
    ordered = bool(_ORDERING & {*one.tokens, *other.tokens})
    shared = gist(first.text) & gist(second.text) if ordered else gist(" ".join(named))
    return _in_order(first.text, shared) == _in_order(second.text, shared)


def _marks(shape: StatementShape) -> list[str]:
    telling = _DOUBTS | _AMOUNTS | CALENDAR | _TENSES | _INTENTS | _LIMITS
    marks = [
        token for token in shape.tokens if token in telling or NEGATION.fullmatch(token) or any(map(str.isdigit, token))
    ]
    if "not" in marks and "but" in shape.tokens:  # which side is denied
        marks.append(str(shape.tokens.index("not") < shape.tokens.index("but")))
    return marks + NEGATION.findall(" ".join(shape.tokens))


def _have_opposites(one: StatementShape, other: StatementShape) -> bool:
    """Such as "able" and "unable", or "enabled" and "disabled"."""

    def roots(tokens: set[str]) -> set[str]:
        return {root for token in tokens for start in _OPPOSING_STARTS if len(root := token.removeprefix(start)) > 3}

    ours, theirs = set(one.tokens), set(other.tokens)
    return not roots(ours - theirs).isdisjoint(roots(theirs - ours))


def _names(text: str) -> set[str]:
    """A first word counts unless it is one that any statement may start with."""
    inner = (text[start:end] for start, end in word_spans(text) if text.endswith(" ", 0, start))
    named = {word for word in inner if word[0].isalpha() and word not in (word.lower(), "I")}
    opening = text.split(maxsplit=1)[0]
    if (tokens := plain_words(opening + " x")) != ("x",) and not _is_common(tokens[0]):
        named.add(opening.removesuffix("'s").removesuffix("’s"))
    return set(words(" ".join(named)))


def _is_common(token: str) -> bool:
    return token in COMMON_VERBS | _DOUBTS | _AMOUNTS or bool(NEGATION.fullmatch(token)) or not gist(token)


def _in_order(text: str, stems: frozenset[str]) -> list[str]:
    return list(dict.fromkeys(stem for word in words(text) for stem in sorted(gist(word) & stems)))
