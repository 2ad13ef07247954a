"""Whether a sentence that nobody asked to have remembered is plain enough to propose, and whom it is about."""

import re

from afterword.learning.curators.builtin.sentences import STANDING, Sentence
from afterword.learning.statements import describe
from afterword.memory.encoder import Scores
from afterword.text.english import COMPLAINT, REPROACH

LONGEST = 400  # characters
FEWEST_WORDS = 4  # of what is said about a project with no sign that it lasts

# The lasting score that a sentence needs.
UPDATE = 0.25  # it gives the person's home or job, where a miss would leave an earlier one standing
PLAIN = 0.6  # a life fact, or see `is_plain`
OTHER = 0.85
OTHER_MARGIN = 1.5  # by which these must pass the filter. They are most of what people type

_PLAIN_RULE = re.compile(
    r"(?:(?:in this (?:repo|repository|project|codebase),? )?(?:(?:we|you)(?: should| must)? )?"
    r"(?:always|never) (?!mind)|(?:from now on|going forward),? )\S+ \S",
    re.IGNORECASE,
)
_ANYWHERE = re.compile(
    r"\b(?:(?:all|any|every)(?: of)?(?: my)? (?:projects?|repos?|repositories)|global(?:ly| rule))\b", re.I
)
# Common openings of what never lasts. The filter lets them pass, so they would cost most of a chat's runs.
_OF_THE_MOMENT = re.compile(
    r"""(?:forget|(?:don'?t|do\ not)\ remember|never\ ?mind|go\ ahead|wow
    |i(?:'?m|\ am|\ was|'ve(?:\ also)?\ been)(?:\ (?:also|still|\w+ly))?
     \ (?:thinking|looking|considering|wondering|trying|hoping|meaning|curious|excited|glad|not\ sure)
    |i(?:\ mea?nt|\ think\ i'll|'ve\ heard|'ll\ (?:try|make\ sure|definitely)))\b""",
    re.IGNORECASE | re.VERBOSE,
)
_OWN_AFFAIRS = re.compile(
    r"^(?:i|im|we|my|our)\b(?!'ll| (?:need|want|like|think|can|should|could|did|was))", re.IGNORECASE
)
_ONCE = re.compile(r"(?<!not )\b(?:(?:just|only) (?:for )?this (?:once|time)|this (?:once|time) only)\b", re.I)
_UNFINISHED = (":", " is", " are")  # its point is on the next line, which may be a masked secret or a paste
_HERE = re.compile(r"\b(?:this|our) (?:repo|repository|project|codebase)\b", re.IGNORECASE)
_OF_THE_PERSON = re.compile(r"\b(?:i|i'm|me|my|reply|answers?)\b", re.IGNORECASE)
_ADDITION = re.compile(
    r"(?:s?he(?:.s| is | has | lives | works )|(?:they.re|it.s) (?:called|named) |i (?:hate|love|quit|left) )", re.I
)


def may_last(sentence: Sentence) -> bool:
    """A complaint is about what just happened, until it recurs or says that it is meant for good."""
    if len(sentence.own) > LONGEST or _OF_THE_MOMENT.match(sentence.own) or _ONCE.search(sentence.own):
        return False
    if sentence.text.endswith(_UNFINISHED) and sentence.message.text.startswith("\n", sentence.end):
        return False
    return bool(STANDING.search(sentence.own) or not (COMPLAINT.match(sentence.own) or REPROACH.match(sentence.own)))


def is_plain(sentence: Sentence) -> bool:
    """Whether it says that it is meant to last, or opens with the person or their team."""
    return any(pattern.search(sentence.own) for pattern in (STANDING, _HERE, _OWN_AFFAIRS))


def lasts(sentence: Sentence, scores: Scores | None) -> bool:
    """Whether it is worth proposing. Without the encoder there are no scores, and only a plain rule is."""
    if scores is None:
        return bool(_PLAIN_RULE.match(sentence.own))
    if scores.lasting >= UPDATE and scores.project < 0.5 and _gives_home_or_job(sentence):
        return True
    if scores.life >= 0.5 > scores.project or is_plain(sentence):
        return scores.lasting >= PLAIN
    is_fragment = scores.project >= 0.5 and len(sentence.own.split()) < FEWEST_WORDS
    return scores.lasting >= OTHER and not is_fragment


def is_about_project(sentence: Sentence, scores: Scores | None) -> bool:
    if _HERE.search(sentence.own) or _ANYWHERE.search(sentence.own):
        return not _ANYWHERE.search(sentence.own)
    return scores.project >= 0.5 if scores else not _OF_THE_PERSON.search(sentence.own)


def adds_to(sentence: Sentence, before: Scores | None) -> bool:
    """Whether it says more of someone or something in the person's life, or what they make of it."""
    return bool(before and before.project < 0.5 and _ADDITION.match(sentence.own))


def _gives_home_or_job(sentence: Sentence) -> bool:
    is_own = _OWN_AFFAIRS.match(sentence.own)
    return bool(is_own and {"home", "employer", "occupation"}.intersection(describe(sentence.text, None).slots))
