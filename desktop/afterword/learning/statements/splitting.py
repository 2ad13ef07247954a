"""Cuts a sentence into facts that can be corrected, or can end, without each other. Only its subject is repeated."""

import re

from afterword.learning.prose import covered
from afterword.learning.statements.subjects import NAME
from afterword.learning.statements.vocabulary import listed
from afterword.text.dates import ENDING
from afterword.text.english import written_out

_ITEM = r"[\w.+-]{1,30}"
_LIST = re.compile(rf"(.{{0,60}}\b(?:allergic to|we use|i use|uses)) ({_ITEM}(?:, {_ITEM}){{0,7}},? and {_ITEM})", re.I)
_OWN = re.compile(r"(?:i|we)\b", re.IGNORECASE)
_GOVERNS_BOTH = re.compile(r"\b(?:(?<!allergic )(?<!moved )to|that|who|when|if|think|not|never|maybe|can|will)\b")
_SECOND_CLAUSE = re.compile(
    r"(?:[,;.] (?:but |and |though )?| but | and | - )"
    r"(?=(?:i|we)(?:['’]?m|['’]re| am| are) |(?P<pronoun>s?he(?:['’]?s| is)|is) )",
    re.IGNORECASE,
)


def facts_in(sentence: str) -> list[str]:
    if covered(sentence) != sentence:  # quotations and code stay whole
        return [sentence]
    return [item for clause in _clauses(sentence) for fact in _predicates(clause) for item in _items(fact)]


def _clauses(sentence: str) -> list[str]:
    """What holds only for a time is cut from what lasts: "Marek does the reviews, hes out til Friday"."""
    second = _SECOND_CLAUSE.search(sentence)
    if not second or not ENDING.search(sentence, second.end()) or ENDING.search(sentence, 0, second.start()):
        return [sentence]
    first, rest = sentence[: second.start()], sentence[second.end() :]
    if not second["pronoun"]:
        return [first, rest] if _OWN.match(first) else [sentence]
    who = re.match(rf"(?:my|our) [\w-]+(?: {NAME})?|{NAME}|\w+(?= (?:does|handles|owns|leads) )", first, re.IGNORECASE)
    return [first, f"{who[0]} is{rest[len(second['pronoun']) :]}"] if who else [sentence]


def _predicates(sentence: str) -> list[str]:
    """As in "I live in Graz and work at a bank"."""
    own = _OWN.match(sentence)
    first, *rest = re.split(r",? and (?=\S+ )", sentence)
    if not own or ". " in sentence or _GOVERNS_BOTH.search(written_out(first)):
        return [sentence]
    facts = [first]
    for part in rest:
        has_verb = part.removeprefix("now ").partition(" ")[0] in listed("verbs")
        if has_verb and len(facts[-1].split()) > 2 and not re.search(r"\b(?:it|them|there|one)\b", part):
            facts.append(f"{own[0]} {part}")
        else:
            facts[-1] += f" and {part}"
    return facts if len(facts) > 1 else [sentence]


def _items(sentence: str) -> list[str]:
    found = _LIST.fullmatch(sentence)
    return [f"{found[1]} {item}" for item in re.split(",? and |, ", found[2])] if found else [sentence]
