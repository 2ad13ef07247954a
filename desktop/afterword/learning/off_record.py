"""Finds what the person asked us not to remember. It is erased, so only an unmistakable request counts."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto

from afterword.domain.messages import Message, Role
from afterword.domain.proposals import Excerpt
from afterword.domain.text import sentence_spans, sentences, words
from afterword.learning.statements import classes_in
from afterword.text.matching import repeats
from afterword.text.stems import gist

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
# These are also said of files and values, so they count only beside something about the person's life.
_AMBIGUOUS = rf"{_DONT} (?:(?:save|store|record) (?:any of )?th(?:is|at)(?: anywhere)?|remember it)"
_CLAUSE_START = (
    r"(?:^|(?<=[,;:(—–-])|(?<=\bbut )|(?<=\band )|(?<=\bso )) ?"
    r"(?:(?:please|pls|oh|ok|okay|actually|also|just|btw|can you|could you) ){0,3}"
)
_CLAUSE_END = r"(?:,? (?:please|though|ok|okay|thanks|either|for later)){0,2}(?= ?(?:$|[.,;:!?)…—–]|- |but ))"
_WITH_ITS_FACT = rf"(?:{_DONT} (?:remember|memori[sz]e) that|off the record) (?=(?:i|i'm|my|we|our) )"
_UNSPACED = "(?:不要|别)记住(?:这个|这件事|这些)|これは(?:覚えないで|記憶しないで)(?:ください)?"
_REQUEST = re.compile(
    rf"{_CLAUSE_START}(?:(?:{_PLAIN}|(?P<ambiguous>{_AMBIGUOUS})){_CLAUSE_END}|{_WITH_ITS_FACT})|{_UNSPACED}",
    re.IGNORECASE,
)
_HINTS = re.compile(
    r"remember|m[eé]mor|record|forget|afterword|save |store |keep "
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
_BACK_ON = re.compile(r"(?:(?:ok|okay|now|we're|and),? ){0,3}(?:back )?on the record(?: again| now)?(?:$|[.,:!])", re.I)
_MOVING_ON = re.compile(r"\W{0,5}(?:now|anyway|back to|let's|can you|next)\b", re.IGNORECASE)
_FORWARD = re.compile(r"\b(?:next|follows|following|about to)\b")
_BACKWARD = re.compile(r"\b(?:that|it|above|said|told|wrote|last|previous|mentioned|was|eso)\b")
_ONWARD = re.compile(r"\b(?:we're|go|going) off")
_WHOLE = re.compile(r"\bthis (?:conversation|chat)\b")
_CHATTER = frozenset(words("oh ok okay actually please thanks thank you wait sorry btw and but so also hey just um"))
_LONGEST_SENTENCE = 2000


class _Reach(Enum):
    HERE = auto()
    PREVIOUS = auto()
    NEXT = auto()
    ONWARD = auto()
    EVERYTHING = auto()


def find_off_record(messages: Sequence[Message]) -> list[Excerpt]:
    """The words to erase. Each request goes too, so that a second attempt finds nothing more."""
    hidden: dict[int, str] = {}
    for index, message in enumerate(messages):
        for reach, quote in _requests(message.text) if message.role is Role.USER else ():
            if reach is _Reach.EVERYTHING:
                return [Excerpt(each.id, each.text) for each in messages if each.text]
            hidden |= {other: messages[other].text for other in _referred_to(reach, messages, index)}
            hidden[index] = message.text if index in hidden else quote
            if hidden[index] == message.text and reach is _Reach.HERE:
                break
    return [*(Excerpt(messages[index].id, text) for index, text in hidden.items() if text), *_echoes(messages, hidden)]


def _requests(text: str) -> Iterator[tuple[_Reach, str]]:
    """How far each request reaches, and the words of this message that it takes."""
    if not _HINTS.search(text.lower()):
        return
    prose = _NOT_OWN_WORDS.sub(lambda quoted: "_" * len(quoted[0]), text).replace("’", "'")
    for start, end in sentence_spans(prose):
        sentence = prose[start:end]
        if len(sentence) > _LONGEST_SENTENCE or not _HINTS.search(sentence.lower()):
            continue
        request = _REQUEST.search(sentence)
        if request and _is_meant(request, prose[max(0, start - 200) : end + 200]):
            yield _reach(text, request, start)


def _is_meant(request: re.Match[str], around: str) -> bool:
    sentence, said = request.string, request[0].lower()
    if _CONDITION.match(sentence):  # it describes what a program should do
        return False
    if request["ambiguous"]:
        classes = classes_in(around)
        about_life = "self" in classes and classes & {"Health", "People", "Work", "Home"}
        return bool(about_life) and classes.isdisjoint({"code", "process"})
    if "remember" not in said or "please" in said or "you" in said:
        return True
    # "Hmm, don't remember that" and "Don't remember that, is it new?" only leave out their "I".
    asks = sentence.endswith("?") and "this" not in said and _says_something(sentence[request.end() :])
    return not asks and not _CANNOT_RECALL.search(sentence[: request.start()].lower())


def _reach(text: str, request: re.Match[str], start: int) -> tuple[_Reach, str]:
    said, end = request[0].lower(), start + len(request.string)
    before, after = text[: start + request.start()], text[start + request.end() :]
    if _WHOLE.search(said):
        return _Reach.EVERYTHING, text
    if _ONWARD.search(said):
        return _Reach.ONWARD, text[start:]
    if _FORWARD.search(said):
        return (_Reach.HERE if _says_something(after) else _Reach.NEXT), text[start:]
    introduces = said.endswith(" ") or after.startswith((":", ", but ", " but "))
    if not introduces and (_BACKWARD.search(said) or _MOVING_ON.match(after)):
        return (_Reach.HERE if _says_something(before) else _Reach.PREVIOUS), text[:end]
    if _says_something(after):
        leads = introduces or _says_something(request.string[request.end() :]) or not _says_something(before)
        return _Reach.HERE, text[start:] if leads else text
    if _says_something(before):
        return _Reach.HERE, text
    return (_Reach.NEXT if introduces or ("record" in said and "keep" not in said) else _Reach.PREVIOUS), text


def _says_something(text: str) -> bool:
    return not _CHATTER.issuperset(words(text[:_LONGEST_SENTENCE]))


def _referred_to(reach: _Reach, messages: Sequence[Message], index: int) -> list[int]:
    speaker = messages[index].speaker
    own = [at for at, message in enumerate(messages) if message.role is Role.USER and message.speaker == speaker]
    if reach is _Reach.HERE:
        return []
    if reach is _Reach.PREVIOUS:
        return [at for at in own if at < index][-1:]
    later = [at for at in own if at > index]
    back_on = next((at for at in later if _BACK_ON.match(messages[at].text)), None)
    if back_on is not None:
        return [at for at in later if at < back_on]
    return later if reach is _Reach.ONWARD else later[:1]


def _echoes(messages: Sequence[Message], hidden: dict[int, str]) -> Iterator[Excerpt]:
    """The assistant's answer to hidden words, and whatever repeats them later."""
    parts = [part[:_LONGEST_SENTENCE] for text in hidden.values() for part in sentences(text)][:100]
    claims = [claim for part in parts if len(claim := gist(_REQUEST.sub("", part))) > 1]
    answering = False
    for index in range(min(hidden, default=len(messages)), len(messages)):
        message = messages[index]
        if message.role is Role.USER:
            answering = index in hidden
        elif answering and message.text:
            yield Excerpt(message.id, message.text)
        elif claims:
            for sentence in sentences(message.text):
                said = gist(sentence)
                if any(repeats(said, claim) for claim in claims):
                    yield Excerpt(message.id, sentence)
