"""Claims that cannot last, whatever they are about. These rules come before the classifier, and cost far less."""

import re

from afterword.learning.curators.builtin.lexicon import classes_in, grammar, with_apostrophes

STANDING = frozenset({"standing", "always", "codebase", "anywhere"})

_WE = (
    r"(?:i|we)(?:'m| am|'re| are|'ve been| have been| was| were)?"
    r"(?: (?:also|still|just|really|actually|kind of|\w{3,12}ly)){0,2}"
)
_FLEETING = re.compile(
    "|".join(
        (
            # not so
            r"(?:even )?if (?:i|we|my \w{1,20}) (?:were|was|had|ever|\w{2,20}[^e]ed)\b",
            r"(?:assuming|(?:had|were) (?:i|we)|in an ideal world|someday|one day|then|otherwise|that way)\b",
            # not known
            r"(?:maybe|perhaps|probably|apparently|not sure|no idea|rumou?r)\b",
            rf"{_WE} (?:wish|wonder|wondering|guess|suspect|bet|heard|hope|hoping|might|may|could|not sure)\b",
            # not settled
            rf"{_WE} (?:thinking (?:of|about)|considering|debating|evaluating|leaning|tempted|toying|torn)\b",
            rf"{_WE} (?:think (?:i|we)(?:'ll| will| should|'d)|meaning to|haven't (?:yet )?decided)\b",
            # the request itself, or a reaction to the answer
            rf"{_WE} (?:looking (?:for|to|into|at)|curious|interested in (?:learning|knowing|hearing))\b",
            rf"{_WE} (?:agree|apologi[sz]e|glad|grateful|thankful|sorry|wanted to)\b",
            rf"{_WE} (?:don't (?:know (?:why|what|how|if)|understand"
            r"|see))\b",
            rf"{_WE} (?:love|like|prefer|hate) (?:your?|that|it(?! when)|the (?:idea|sound|first|second|third|last))\b",
        )
    ),
    re.IGNORECASE,
)
_HEADING = re.compile(r"(?!(?:I|My|We|Our|No|Always|Never) )[A-Z][A-Za-z]{1,20}(?: [A-Z][A-Za-z]{1,20})?:?")
_UNFINISHED = re.compile(r"\b(?:is|are|and|the|a)\W{0,3}$")


def could_last(text: str, *, is_order: bool) -> bool:
    text = with_apostrophes(text)
    if _FLEETING.match(text) or (_UNFINISHED.search(text) and len(text.split()) < 4):
        return False
    if _HEADING.fullmatch(text):
        return False
    if not is_order:
        return True
    # An order is for the task at hand, unless something in it says otherwise.
    classes, openings = classes_in(text), (clause.strip().partition(" ")[0] for clause in text.lower().split(","))
    verb = next((word for word in openings if word in grammar("orders")), "")
    if verb in grammar("making"):
        return bool(classes & {"standing", "anywhere"} or {"always", "codebase"} <= classes)
    return bool(classes & {*STANDING, "every", "rule", "habit", "answers"})
