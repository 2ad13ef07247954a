"""Whom a sentence is about, and what it says of them: "I live in Porto" and "Lives in Porto" say the same."""

import re
from dataclasses import dataclass

from afterword.domain.memories import SubjectKind
from afterword.learning.statements.vocabulary import is_common, listed
from afterword.text.english import written_out

NAME = r"(?-i:[A-ZÀ-Þ][^\W\d_]{1,20}(?:[ -][A-ZÀ-Þ][^\W\d_]{1,20})?)"

_HERE = r"(?:in|for) this (?:repo|repository|project|codebase)"
_ASIDES = re.compile(
    rf"^(?:(?:from (?:now|here) on|going forward|in (?:the )?future|now|actually|no|please|note that|let'?s"
    rf"|{_HERE})[,:]? "
    r"|[\w ]{0,10}(?:decision|rule|convention)[:,] )+"
    rf"|,? (?:from now on|going forward|by the way|btw|fyi|please|pls|though|here|{_HERE})(?=,|$)",
    re.IGNORECASE,
)
_SCENE = re.compile(
    r"((?:in|on|at|for|since|last|next|this|these|every|back|nowadays|recently|personally)\b[^,]{0,40}?)"
    r",? (?=(?:i|we) )",
    re.IGNORECASE,
)
_FIRST_PERSON = re.compile(r"(?:i|we) (?:(?P<be>am|are) |(?:will|are going to) (?=use ))?|(?:my|our) ", re.IGNORECASE)
_RELATIVE = re.compile(
    r"(?:(?i:best|older|younger|little|big|eldest|oldest|youngest) )?"
    rf"(?P<relation>[\w-]+)(?:,? (?P<name>{NAME}))?,?(?: who)? (?P<rest>.+)"
)
_NAMED = re.compile(rf"(?P<name>{NAME}) (?P<rest>[a-z].*)")
_OF_A_PERSON = re.compile(
    r"(?:now )?(?:lives in|moved to|works (?:at|as|for)|is (?:allergic|away|on leave|out (?:un)?till?)|owns|maintains"
    r"|leads|reviews(?! (?:are|go|happen|must|need|should|take)\b)|approves|prefers|likes|loves|hates)\b"
)
_KINDS = {
    SubjectKind.ORGANIZATION: r"(?:\w+ )?(?:client|customer|employer|supplier|vendor|bank|insurer|agency)\b",
    SubjectKind.LOCATION: r"(?:home ?town|home city|neighbou?rhood|village)\b",
}


@dataclass(frozen=True, slots=True)
class SentenceSubject:
    predicate: str  # only for matching, and never shown
    name: str = ""
    kind: SubjectKind | None = None
    relation: str = ""


def subject_of(sentence: str, *, about_project: bool) -> SentenceSubject:
    text = _ASIDES.sub("", written_out(sentence)).strip(" ,.!")
    if scene := _SCENE.match(text):
        text = f"{text[scene.end() :]} {scene[1][0].lower()}{scene[1][1:]}"
    if own := _FIRST_PERSON.match(text):
        text = ("is " if own["be"] else "") + text[own.end() :]
    # Slots that are stored spell these so.
    text = re.sub(r"\bmy\b", "their", re.sub(r"\bour\b", "the" if about_project else "their", text))
    if (relative := _RELATIVE.match(text)) and (relation := relative["relation"].lower()) in listed("relations"):
        if relative["name"]:
            return SentenceSubject(relative["rest"], relative["name"], SubjectKind.PERSON, relation)
        if not re.match(rf"is (?:now )?{NAME}", relative["rest"]):
            return SentenceSubject(relative["rest"], relation=relation)
    named = None if own else _NAMED.match(text)
    if named and is_name(named["name"]) and (kind := _kind(named["rest"], about_project=about_project)):
        return SentenceSubject(named["rest"], named["name"], kind)
    return SentenceSubject(text)


def is_name(name: str) -> bool:
    first = name.split()[0]
    return not (is_common(first) or first.isupper() or first.endswith(("ently", "ally", "tely", "gly")))


def _kind(predicate: str, *, about_project: bool) -> SubjectKind | None:
    if role := re.match(r"is (?:their|the) ([\w-]+)", predicate):
        if role[1] in listed("relations"):
            return SubjectKind.PERSON
        return next((kind for kind, nouns in _KINDS.items() if re.match(nouns, predicate[role.start(1) :])), None)
    # In a project it is code that lives somewhere, or moves.
    is_code = "/" in predicate or (about_project and predicate.startswith(("lives", "moved")))
    return SubjectKind.PERSON if _OF_A_PERSON.match(predicate) and not is_code else None
