"""The words in which work reports how it came out, and in which the person answers a proposal. They are English."""

import re

from afterword.text.stems import gist

# Plain substrings, which are several times as quick to find as a pattern, and every candidate is searched.
_OUTCOMES = (
    *("cause", "due to", "turns out", "turned out", "found it", "found the", "the bug", "the issue", "the problem"),
    *(
        "the reason",
        "the fix",
        "the solution",
        "solution:",
        "fix:",
        "fixed",
        "instead",
        "rather than",
        "decided",
        "decision",
        "chose",
    ),
    *("going with", "settled", "reverted", "rolled back", "no longer"),
)
# At the start of a prompt, after any "hm," or "ok".
_VERDICT = re.compile(
    r"\W*(?:\w+\W+){0,2}?(?:no(?:pe)?[,.!]|no$|nah\b|don['’]?t\b|do not\b|not that\b|wrong\b|rather not\b"
    r"|let['’]?s not\b|not like that\b"
    r"|revert|undo\b|roll (?:\w+ )?back\b|go(?:ing)? with\b|option \w\b|the (?:first|second|third|last) one\b)"
    r"|\W*\d(?:[,!]|\W*$| (?:and|but|please)\b)"
)
ROUTINE = gist(
    """commit push pull merge rebase branch pr draft launch open create make run rerun test lint format build ci check
    continue proceed go ahead carry step next try again change main origin please thanks ok okay yes done good look"""
)
_PROPOSES = re.compile(r"\?\W*$|\b(?:suggest|recommend|propose|we could|options?|either)\b", re.IGNORECASE)
_OPTION = re.compile(r"^[ \t*]*(?:[-*•]|([A-Za-z]|\d)[.)]) +(.{1,60})", re.MULTILINE)
_LONGEST_ANSWER = 100  # characters
_NAMING_WORDS = 3
_LONGEST_ANNOUNCEMENT = 50
_ANNOUNCING = gist("now understand see found clear simple root cause issue problem bug fix solution")
_COMMENTARY = re.compile(
    r"(?:(?:Now|First|Next),? )?(?:[Ll]et me|[Ll]et['’]s|I(?:['’]ll| will| need to)) (?:\w+ )?"
    r"(?:check|look|read|see|run|verify|find|search|examine|explore|investigate|start|understand|fix|do|update)\b"
    r"|Now (?:.*:$|(?:update|add|remove|run|fix|check) )"
    r"|(?:Perfect|Great|Good|Excellent|You['’]re (?:\w+ )?(?:right|correct)|Now I \w+)(?: \w+){0,3}[.!]$"
)


def is_commentary(sentence: str) -> bool:
    """Whether an agent only announces its next step, or exclaims."""
    return bool(_COMMENTARY.match(sentence)) and not tells_outcome(sentence)


def only_announces(paragraph: str) -> bool:
    """Such as "Now I understand the issue", where what it is comes in a later message."""
    return len(paragraph) <= _LONGEST_ANNOUNCEMENT and frozenset() < gist(paragraph) <= _ANNOUNCING


def tells_outcome(text: str) -> bool:
    """Whether it states a cause, a fix, a decision or a reversal."""
    return any(map(text.lower().__contains__, _OUTCOMES))


def is_verdict(prompt: str) -> bool:
    """Whether it opens by refusing or undoing what the agent last said, or by choosing from it."""
    return bool(_VERDICT.match(prompt[:80].lower()))


def answers(prompt: str, said: str) -> bool:
    """Whether a short prompt, in any wording, follows a proposal or opens with an item of a list."""
    if len(prompt) > _LONGEST_ANSWER or not (opening := prompt.split()[:_NAMING_WORDS]):
        return False
    proposes, options = _PROPOSES.search(said), _OPTION.findall(said)
    if not (proposes or options) or prompt.rstrip().endswith("?") or frozenset() < gist(prompt) <= ROUTINE:
        return False
    label, named = opening[0].strip(".,):").lower(), gist(" ".join(opening))
    return bool(proposes) or any(
        label == own.lower() != "" or named & gist(text.split()[0]) for own, text in options if text.strip()
    )
