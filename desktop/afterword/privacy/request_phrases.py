"""Finds, in one message of the person's, the requests not to remember something.

Only a plain form, in a place where it can mean nothing else, is `sure`, and so erases. Whatever merely comes near one
hides and asks, so a wording that is missing from the plain forms costs one question.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from itertools import islice

from afterword.privacy.echoes import distinctive, gives_away, is_personal
from afterword.text.english import SPEAKER
from afterword.text.sentences import sentence_spans, sentences
from afterword.text.stems import gist
from afterword.text.words import words

_DONT = r"(?:don'?t|do not|never|no need to|i don'?t want you to|i'd rather you didn'?t|you must not|you mustn'?t)"
_THIS = (
    r"(?:(?:any of |all of |all )?th(?:is|at)(?: (?:conversation|chat|part|bit|detail|last (?:part|bit|message)))?"
    r"|(?:what|anything|everything) i (?:just )?(?:said|told you|wrote|say next|tell you next)|the above"
    r"|my (?:last|previous|next) message|what i'?m about to (?:say|tell you)|what follows|the following"
    r"|the next (?:part|bit|thing|message))"
)
_PLAIN = "|".join(
    (
        rf"{_DONT} (?:ever )?(?:remember|memori[sz]e) {_THIS}",
        rf"{_DONT} (?:save|store|keep|put|add|record|commit) (?:{_THIS}|it) (?:in|to|into) (?:your memory|afterword)",
        rf"{_DONT} (?:save|add|commit) {_THIS} to (?:long-term )?memory",
        rf"{_DONT} (?:save|store|record|keep|remember) (?:this (?:conversation|chat)|th(?:is|at) about me)",
        rf"{_DONT} (?:save|store|record|keep) what i (?:just )?(?:said|told you)",
        rf"(?:keep|leave) (?:{_THIS}|it) (?:off[ -]the[ -]record|out of your memory)",
        rf"(?:(?:{_THIS}(?: is|'s| was| stays)|it's|we're|let's go|going) )?(?:all |strictly )?off[ -]the[ -]record",
        r"forget (?:that )?i (?:ever |just )?(?:said|told you|mentioned) (?:that|this|it|anything)",
        r"forget what i just told you",
        r"merk dir das (?:bitte )?nicht|no recuerdes (?:esto|eso)|ne (?:retiens|mémorise) pas (?:ça|cela|ceci)",
        r"não (?:memorize|lembre) d?is[st]o|non (?:ricordare|memorizzare) questo|не запоминай(?: это)?",
    )
)
_CLAUSE_START = (
    r"(?:^|(?<=[,;:(—–-])|(?<=\bbut )|(?<=\band )|(?<=\bso )) ?"
    r"(?:(?:please|pls|oh|ok|okay|actually|also|just|btw|can you|could you) ){0,3}"
)
_CLAUSE_END = r"(?:,? (?:please|though|ok|okay|thanks|either|for later)){0,2}(?= ?(?:$|[.,;:!?)…—–]|- |but ))"
_WITH_ITS_FACT = r"off the record (?=(?:i|i'm|my|we|our) )"
_UNSPACED = "(?:不要|别)记住(?:这个|这件事|这些)|これは(?:覚えないで|記憶しないで)(?:ください)?"
_PLAIN_REQUEST = re.compile(
    rf"{_CLAUSE_START}(?:(?:{_PLAIN}){_CLAUSE_END}|{_WITH_ITS_FACT})|{_UNSPACED}", re.IGNORECASE
)
_IT = rf"(?:{_THIS}|it)"
_NOT = rf"(?:{_CLAUSE_START}{_DONT}|\byou (?:to )?not)"
_KEEP = r"(?:remember|memori[sz]e|retain)"
_FORGET = r"(?:forget|un-?(?:remember|memori[sz]e|learn|know|hear|see|read|say|send))"
_DROP = rf"(?:(?<!n't )(?<!dont )(?<!not )(?<!never ){_FORGET}|delete|erase|remove|wipe|strike|scratch|purge)"
_INSTEAD = r", (?:just )?\w+ (?:it|them|an?|the)\b"  # "don't store it, compute it" is about the code
_MY_WORDS = r"(?:what|everything|anything) i(?:'ve)? (?:just )?(?:said|told|wrote|mentioned)|my last message"
_HANDED_OVER = (
    r"(?:what|everything|anything|th(?:e|at|is|ose) \w+) i(?:'ve)? (?:just )?"
    r"(?:sent|pasted|shared|typed|attached|uploaded|showed|gave)\b"
)
_NEAR_REQUEST = re.compile(
    "|".join(
        (
            # Not keeping it, in any words, said to the agent.
            rf"{_NOT} (?:ever )?{_KEEP} (?:that (?=i |i'm |my )|{_IT}\b|(?=my |any))",
            rf"{_NOT} (?:save|store|record|keep) {_IT}(?: one| anywhere| lol)?{_CLAUSE_END}(?!{_INSTEAD})",
            rf"\bdon'?t want {_IT} (?:to be )?(?:remembered|recorded|on (?:the )?record)",
            # Dropping, or not keeping, together with the agent's memory or the person's own words.
            rf"\b(?:{_DROP}|{_DONT}(?! forget)|{_IT} out)\b[^,;]{{0,60}}"
            r"\b(?:your (?:memory|memories|notes|records)|from afterword)\b",
            rf"{_CLAUSE_START}{_DROP} (?:about )?"
            rf"(?:{_MY_WORDS}|this (?:conversation|chat)|{_IT} from (?:memory|the record){_CLAUSE_END})",
            rf"{_CLAUSE_START}{_FORGET} (?:(?:all |everything )?about |that )?(?=i |i'm |i've |my )",
            rf"{_CLAUSE_START}(?:{_FORGET}(?: about)?|{_DONT} {_KEEP}) {_HANDED_OVER}",
            r"\bplease forget (?:about )?(?:this|that|it)(?=[.,!]|$)|^forget this\W*$",
            rf"{_CLAUSE_START}(?=un){_FORGET} {_IT}\b",
            rf"{_CLAUSE_START}{_DONT} make a (?:memory|note) (?:out )?of {_IT}\b",
            rf"{_CLAUSE_START}pretend (?:that )?i (?:never|didn'?t) (?:say|said|tell|told|mention)",
            # Confidence.
            rf"\bkeep {_IT} to yourself\b",
            r"\b(?:(?:go|going|talk|speak|we're) )?off[ -]the[ -]record\b",
            r"\b(?:stays?|is|just|keep (?:this|that|it)) (?:between (?:us|you and me)|confidential)(?=[.,:!]|$)",
        )
    ),
    re.IGNORECASE,
)
# "Forget it" means "never mind", and "ignore that" even less. Beside a slip they are about what was sent.
_SENT = r"(?:sen[dt]|paste?d?|post(?:ed)?|typed?|shared?|sa(?:y|id)|tell|told|mention(?:ed)?)"
_SLIP = re.compile(
    r"\b(?:wrong (?:chat|window|tab|terminal|conversation|session|thread|channel|person|app|box|paste|clipboard)"
    r"|(?:\w+n'?t|not) (?:\w+ )?for (?:you|here|this chat)|(?:meant|intended) for (?:my|some|an?|another)"
    rf"|(?:(?:\w+n'?t|not|never) (?:meant?|have|supposed)|accidentally) (?:to )?{_SENT}"
    rf"|{_SENT} (?:\w+ ){{0,3}}by (?:mistake|accident)"
    r"|(?P<slight>(?:wh)?oops|tmi|too much|overshar\w+|private|personal|confidential|sensitive))\b",
    re.IGNORECASE,
)
_WITHDRAWAL = re.compile(
    rf"{_CLAUSE_START}(?:(?P<forget>forget)|{_DROP}|ignore|disregard|discard)"
    rf"(?: (?:all )?(?:about )?(?:{_IT}(?: all| one)?|(?:the|my) (?:last|previous) \w+))?{_CLAUSE_END}",
    re.IGNORECASE | re.MULTILINE,
)
_CLAUSE = re.compile(r"[^.,;:!?\n—–]+")
_HINTS = re.compile(
    r"remember|m[eé]mor|record|forget|afterword|retain|save |store |keep |pretend|note o|what i|your notes"
    r"|last message|this c|between (?:us|you)|confidential"
    r"|un-?(?:learn|know|hear|see|read|say|send)\b|disregard"
    r"|(?:ignore|discard|delete|erase|remove|scratch)(?: it| th[ia]| my| the last|\W*$)"
    r"|merk|recuerd|retiens|lembre|ricord|запомин|记住|覚え|記憶"
)
_NOT_OWN_WORDS = re.compile(
    r"```.*?(?:```|\Z)|`[^`\n]{1,400}`|\"[^\"\n]{1,400}\"|“[^“”\n]{1,400}”|^ {0,3}(?:>|//|#)[^\n]*",
    re.DOTALL | re.MULTILINE,
)
_CONDITION = re.compile(r"(?:if|when|whenever|unless) (?!i |you )", re.IGNORECASE)
_CANNOT_RECALL = re.compile(
    r"\b(?:hmm+|huh|weird|odd|strange|honestly|nope)\W{1,3}$"
    r"|^(?:i|we) (?:\w{1,20} )?(?:looked|checked|saw|read|wrote|did|might|may|must)\b.{0,80}\w,? (?:but|and) $"
)
_BACK_ON = re.compile(r"\bon[ -]the[ -]record\b|\bremember(?:ing)? (?:\w+ )?again\b|\bno longer off\b", re.IGNORECASE)
_MAYBE_BACK_ON = re.compile(
    r"\brecord(?:ing)?\b|\byou (?:can|may) (?:\w+ )?(?:remember|save|store|keep)|\bback to work\b", re.IGNORECASE
)
# After a colon or a "this", or in a list, it may be a label, an example or something to translate.
_SHOWS = re.compile(r"(?i):\s*$|:\s*\n|(?:^|\n)\s*[-*•]\s*$|\b(?:this|following)\b[^.?!\n]{0,80}[.?\n]\s*$")
# The "I" who asks, or who regrets having said it.
_ASKER = re.compile(
    r"(?i)\bi(?:'d \w+)?(?: that)? $|\bi (?:[\w']+ ){0,3}(?:told|tell|said|say|sen[dt]|mention\w*|shared?|pasted?) "
    r"(?:you|that|this|it)(?: that| this)?(?=[.,!]|$)"
)
_DENIAL = re.compile(r"(?:\b(?:not|never|nothing|none|dont)|n['’]t)\b[^,;]*$", re.IGNORECASE)
_ASKS_TO_RECALL = re.compile(r"\b(?:remember|recall|did you)\b[^.!?]*\?\W*$", re.IGNORECASE)
_MOVING_ON = re.compile(r"\W{0,5}(?:now|anyway|back to|let's|can you|next)\b", re.IGNORECASE)
_FORWARD = re.compile(r"\b(?:next|follows|following|about to)\b")
_BACKWARD = re.compile(r"\b(?:that|it|above|said|told|wrote|last|previous|mentioned|was|eso)\b")
_ONWARD = re.compile(r"\b(?:we're|go|going|talk|speak) off")
_WHOLE = re.compile(r"\bthis (?:conversation|chat)\b")
_CHATTER = frozenset(
    words(
        """oh ok okay actually please thanks thank you wait sorry btw and but so also hey just um lol oops whoops
        that this it s is was private personal"""
    )
)
_LONGEST_SENTENCE = 2000
_LONGEST_SURE = 1000  # characters before a request: more than that may be a document that was pasted
_NEAR = 100  # characters between a slip and the words that take it back
_MOST_CLAIMS = 20


class Extent(StrEnum):
    """What a request covers beside its own words."""

    HERE = "here"
    PREVIOUS = "previous"
    NEXT = "next"
    ONWARD = "onward"
    EARLIER = "earlier"  # since the last request, for a "back on the record" that ends no stretch
    CONVERSATION = "conversation"
    TAGGED = "tagged"  # the private parts of a message that format 9 stored


@dataclass(frozen=True, slots=True)
class Request:
    sentence: str  # in which it is made
    extent: Extent
    covers: str  # the words of its own message
    sure: bool
    names_fact: bool  # as in "forget that I live in Oslo"


def is_worth_reading(text: str) -> bool:
    return bool(requests_in(text)) or goes_back_on_record(text)


def goes_back_on_record(text: str) -> bool:
    return "back on the record" in text.lower()


def requests_in(text: str, answers: str = "") -> list[Request]:
    """`answers` is the assistant's message before it."""
    if not _HINTS.search(text.lower()):
        return []
    prose = _NOT_OWN_WORDS.sub(lambda quoted: "_" * len(quoted[0]), text).replace("’", "'")
    stated = [*_stated(text, prose, answers)]
    is_settled = any(one.sure or one.extent is Extent.PREVIOUS for one in stated)
    return stated if is_settled else [*stated, *islice(_withdrawals(text, prose), 1)]


def _withdrawals(text: str, prose: str) -> Iterator[Request]:
    for start, end in sentence_spans(prose):
        if end - start > _LONGEST_SENTENCE or not (found := _WITHDRAWAL.search(prose[start:end])):
            continue
        slips = _SLIP.finditer(prose, max(0, start + found.start() - _NEAR), start + found.end() + _NEAR)
        ends = [slip.end() for slip in slips if found["forget"] or not slip["slight"]]
        # With nothing to do instead, "forget that" may be meant as it is said.
        is_last = re.search("(?i)forget.* th", found[0]) and not _says_something(prose[start + found.end() :])
        if ends or is_last:
            extent = Extent.HERE if _tells_of_speaker(prose[: start + found.start()]) else Extent.PREVIOUS
            yield Request(text[start:end], extent, text[: max([end, *ends])], sure=False, names_fact=False)


def _stated(text: str, prose: str, answers: str) -> Iterator[Request]:
    for start, end in sentence_spans(prose):
        sentence = prose[start:end]
        if len(sentence) > _LONGEST_SENTENCE or not _HINTS.search(sentence.lower()) or _CONDITION.match(sentence):
            continue
        plain = _PLAIN_REQUEST.search(sentence)
        if not (found := plain or _NEAR_REQUEST.search(sentence)) or _cannot_recall(found):
            continue
        extent, covers = _extent(text, found, start)
        before, lead = prose[: start + found.start()], sentence[: found.start()]
        sure = bool(plain) and len(before) <= _LONGEST_SURE and not _SHOWS.search(before)
        sure &= extent is not Extent.CONVERSATION and not _ASKS_TO_RECALL.search(answers[-300:])
        sure &= not (_says_something(lead) and _says_something(sentence[found.end() :]))  # as an item of a list is
        # Between two sentences, "this" may mean either of them, or itself.
        sure &= not (covers == text and _says_something(prose[:start]) and _says_something(prose[end:]))
        # "Too much detail, don't remember that" holds nothing to forget, so it may mean the message before.
        points_back = extent is Extent.HERE and covers == text[:end] and not found[0].endswith(" ")
        rest = _ASKER.sub("", before) + sentence[found.end() :]
        is_telling = sure and not _says_something(lead) and distinctive(gist(rest) - gist(" ".join(_CHATTER)))
        if points_back and not is_telling and not _tells_of_speaker(rest):
            extent, sure = Extent.PREVIOUS, False
        yield Request(text[start:end], extent, covers, sure, found[0].endswith(" "))


def may_end_stretch(text: str) -> bool:
    return end_of_stretch(text, _MAYBE_BACK_ON) is not None and not any(one.sure for one in requests_in(text))


def end_of_stretch(text: str, ending: re.Pattern[str] = _BACK_ON) -> int | None:
    """Where the sentence starts that goes back on the record. Any wording counts, since a miss would go on erasing."""
    for start, end in sentence_spans(text):
        if (found := ending.search(text, start, end)) and not _DENIAL.search(text, start, found.start()):
            return start
    return None


def claims_in(text: str) -> list[str]:
    """The sentences that would give something away elsewhere too, without the request."""
    parts = [part[:_LONGEST_SENTENCE].replace("’", "'") for part in sentences(text)]
    bare = [_NEAR_REQUEST.sub("", _PLAIN_REQUEST.sub("", part)) for part in parts]
    return sorted(filter(gives_away, bare), key=is_personal, reverse=True)[:_MOST_CLAIMS]


def _cannot_recall(request: re.Match[str]) -> bool:
    """As in "Hmm, don't remember that" and "Don't remember that, is it new?", which only leave out their "I"."""
    sentence, said = request.string, request[0].lower()
    if "remember" not in said or "please" in said or "you" in said:
        return False
    asks = sentence.endswith("?") and "this" not in said and _says_something(sentence[request.end() :])
    return asks or bool(_CANNOT_RECALL.search(sentence[: request.start()].lower()))


def _extent(text: str, request: re.Match[str], start: int) -> tuple[Extent, str]:
    said, end = request[0].lower(), start + len(request.string)
    before, after = text[: start + request.start()], text[start + request.end() :]
    if _WHOLE.search(said):
        return Extent.CONVERSATION, text
    if _ONWARD.search(said):
        return Extent.ONWARD, text[start:]
    if _FORWARD.search(said):
        return (Extent.HERE if _says_something(after) else Extent.NEXT), text[start:]
    introduces = said.endswith(" ") or after.startswith((":", ", but ", " but "))
    if not introduces and (_BACKWARD.search(said) or _MOVING_ON.match(after)):
        return (Extent.HERE if _says_something(before) else Extent.PREVIOUS), text[:end]
    if _says_something(after):
        leads = introduces or _says_something(request.string[request.end() :]) or not _says_something(before)
        return Extent.HERE, text[start:] if leads else text
    if _says_something(before):
        return Extent.HERE, text
    return (Extent.NEXT if introduces or ("record" in said and "keep" not in said) else Extent.PREVIOUS), text


def _tells_of_speaker(text: str) -> bool:
    """Other than of their slip, as "I pasted that by mistake" does."""
    slips = ((clause, _SLIP.search(clause)) for clause in _CLAUSE.findall(text))
    return any(SPEAKER.search(clause) and not (slip and not slip["slight"]) for clause, slip in slips)


def _says_something(text: str) -> bool:
    return not _CHATTER.issuperset(words(text[:_LONGEST_SENTENCE]))
