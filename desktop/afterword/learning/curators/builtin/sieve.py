"""Claims that cannot last, whatever they are about. These rules come before the classifier, and cost far less."""

import re

from afterword.learning.curators.builtin.lexicon import classes_in, grammar, with_apostrophes
from afterword.learning.curators.prose import either

STANDING = frozenset({"standing", "always", "codebase", "anywhere"})

_WE = (
    r"(?:i|we)(?:'m| am|'re| are|'ve been| have been| was| were)?"
    r"(?: (?:also|still|just|really|actually|kind of|\w{3,12}ly)){0,2}"
)
_UNREAL = either(
    r"""(?:even )?if (?:i|we|my \w{1,20}) (?:were|was|had|ever|\w{2,20}[^e]ed); assuming; (?:had|were) (?:i|we);
    in an ideal world; someday; one day; then; otherwise; that way; (?:i|we) (?:almost|nearly) \w{1,20}(?:ed|ght);
    (?:i|we)(?:'d| would) (?:probably|maybe|likely|be|hate|love to);
    in (?:the|a) (?:hypothetical|(?:case|situation|scenario) where)"""
)
_UNKNOWN = either(
    rf"""maybe; perhaps; probably; apparently; not sure; no idea; rumou?r; if i (?:understand|remember|recall);
    {_WE} (?:wish|wonder|wondering|guess|suspect|bet|heard|hope|hoping|might|may|could|not sure);
    i(?:'ve| have)(?: also)? (?:heard|read|been told) (?:that|about|of|good|great); i think i might"""
)
_UNSETTLED = either(
    rf"""{_WE} (?:thinking (?:of|about)|considering|debating|deciding|evaluating|leaning|tempted|toying|torn);
    {_WE} (?:think (?:i|we)(?:'ll| will| should|'d)|meaning to|haven't (?:yet )?decided);
    {_WE} (?!living|working)\w{{2,20}}ing .{{0,60}}right now"""
)
_REQUEST = either(
    rf"""{_WE} (?:looking (?:for|to|into|at)|curious|(?:particularly|especially|most) interested);
    {_WE} interested in (?:the|that|this|those|(?:learn|know|hear|try|visit|attend|explor|see)ing);
    i(?:'d| would) (?:\w{{3,12}}ly |also )?(?:like|love) to (?:ask|know|try|hear|see|learn more|explore);
    i have (?:a|another|one more|a few) (?:\w{{1,12}} )?questions?; if you (?:understand|agree);
    forget (?:that|about|what)"""
)
_REACTION = either(
    rf"""{_WE} (?:agree|apologi[sz]e|glad|grateful|thankful|sorry|wanted to|excited to|looking forward);
    {_WE} don't (?:know (?:why|what|how|if)|understand|see); i(?:'ll| will) (?:definitely|make sure|try|check);
    {_WE} (?:love|like|prefer|hate) (?:your?|that|the (?:ideas?|suggestions?|sound)); {_WE} (?:love|like) it(?! when);
    {_WE} (?:love|like|prefer|hate) the (?:first|second|third|last|revised);
    i (?:can't wait|never (?:knew|thought|reali[sz]ed)|ha(?:ve|d) no idea)"""
)
_WAY_IN = r"(?:as for|speaking of|regarding|prior to|according to|in terms of)(?!.{0,60} (?:i|we)[ '])"
_FLEETING = re.compile(rf"(?:{_UNREAL}|{_UNKNOWN}|{_UNSETTLED}|{_REQUEST}|{_REACTION}|{_WAY_IN})\b", re.IGNORECASE)
_HEADING = re.compile(r"(?!(?:I|My|We|Our|No|Always|Never) )[A-Z][A-Za-z]{1,20}(?: [A-Z][A-Za-z]{1,20})?:?")
_TRAILS_OFF = re.compile(r"\b(?:when|if|because|but|that|and) ?(?:\.{3}|…)\W{0,3}$", re.IGNORECASE)
_UNFINISHED = re.compile(r"\b(?:is|are|and|the|a)\W{0,3}$")
_ERROR_LINE = re.compile(r"\b[A-Z][A-Za-z]{1,40}(?:Error|Exception|Warning): ")
# Unless they name the person or a rule, these are pieces of a request or a bug report.
_FRAGMENT = re.compile(
    r"(?:including|such as|like|with|without|via|or|e\.g\.|\w{3,12}ly (?:across|with|via|from)) ", re.I
)
_MALFUNCTION = re.compile(r"\b(?:fails|crashes|hangs|throws|raises|errors out|blows up) (?:when|if|on|with)\b", re.I)
_WANTED_VALUE = re.compile(r"i (?:want|need) \S{1,40}=", re.IGNORECASE)
_ANCHORS = frozenset({"self", "own", "team", "standing", "anywhere", "rule"})


def could_last(text: str, *, is_order: bool) -> bool:
    text = with_apostrophes(text)
    if _FLEETING.match(text) or (_UNFINISHED.search(text) and len(text.split()) < 4):
        return False
    if _HEADING.fullmatch(text) or _TRAILS_OFF.search(text) or not any(map(str.isalpha, text)):
        return False
    if _ERROR_LINE.search(text):
        return False
    if not is_order:
        return not _is_about_the_task(text)
    # An order is for the task at hand, unless something in it says otherwise.
    classes, openings = classes_in(text), (clause.strip().partition(" ")[0] for clause in text.lower().split(","))
    verb = next((word for word in openings if word in grammar("orders")), "")
    if verb in grammar("making"):
        return bool(classes & {"standing", "anywhere"} or {"always", "codebase"} <= classes)
    return bool(classes & {*STANDING, "every", "rule", "habit", "answers"})


def _is_about_the_task(text: str) -> bool:
    if _WANTED_VALUE.match(text):
        return STANDING.isdisjoint(classes_in(text))
    if _FRAGMENT.match(text):
        return (_ANCHORS | STANDING).isdisjoint(classes_in(text))
    return bool(_MALFUNCTION.search(text)) and _ANCHORS.isdisjoint(classes_in(text))
