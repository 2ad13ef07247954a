"""Finds what the person asked us not to remember. It is erased, so only an unmistakable request counts."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto

from afterword.domain.echo import gist, repeats
from afterword.domain.messages import Message, Role
from afterword.domain.proposals import Excerpt
from afterword.domain.text import sentence_spans, sentences, words

_DONT = r"(?:don'?t|do not|never|no need to|i don'?t want you to|i'd rather you didn'?t|you (?:must not|mustn'?t|shouldn'?t))(?: ever)?"
_THIS = (
    r"(?:(?:any of |all of |all )?(?:this|that|it)(?: (?:conversation|chat|part|bit|detail|last (?:part|bit|message)))?|the above"
    r"|(?:what|anything|everything) i (?:just )?(?:said|told you|wrote|say next|tell you next)|my (?:last|previous|next) message"
    r"|what i'?m about to (?:say|tell you)|what follows|the following|the next (?:part|bit|thing|message))"
)
_PHRASES = "|".join(
    (
        rf"{_DONT} (?:remember|memori[sz]e) {_THIS}",
        rf"{_DONT} (?:save|store|keep|put|add|record|commit) {_THIS} (?:in|to|into) (?:your memor(?:y|ies)|afterword)",
        rf"{_DONT} (?:save|add|commit) {_THIS} to (?:long-term )?memory",
        rf"{_DONT} (?:save|store|record|keep|remember) (?:this (?:conversation|chat)|th(?:is|at) about me)",
        rf"{_DONT} (?:save|store|record|keep) what i (?:just )?(?:said|told you)",
        rf"(?:keep|leave) {_THIS} (?:off[ -]the[ -]record|out of your memory)",
        rf"(?:(?:{_THIS}(?: is|'s| was| stays)|we're|let's go|going) )?(?:all |strictly )?off[ -]the[ -]record",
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
_WITH_ITS_FACT = rf"(?:{_DONT} (?:remember|memori[sz]e) that|off the record) (?=(?:i|i'm|my|we|our) )"
_UNSPACED = "(?:不要|别)记住(?:这个|这件事|这些)|これは(?:覚えないで|記憶しないで)(?:ください)?"
_REQUEST = re.compile(rf"{_CLAUSE_START}(?:(?:{_PHRASES}){_CLAUSE_END}|{_WITH_ITS_FACT})|{_UNSPACED}", re.IGNORECASE)
_HINT = re.compile(
    r"remember|memor|m[ée]mori|record|forget|afterword|this c|said|told|about me|merk|recuerd|retiens|lembre|ricord|запомин|记住|覚え|記憶",
    re.I,
)
_NOT_OWN_WORDS = re.compile(
    r"```.*?(?:```|\Z)|`[^`\n]{1,400}`|\"[^\"\n]{1,400}\"|“[^“”\n]{1,400}”|^[ ]{0,3}>[^\n]*", re.DOTALL | re.MULTILINE
)
_BACK_ON = re.compile(
    r"^\W{0,3}(?:(?:ok|okay|now|we're|we are|and),? ){0,3}(?:back )?on the record(?: again| now)?(?:$|[.,:!])", re.I
)
_FORWARD = re.compile(r"\b(?:next|follows|following|about to)\b", re.IGNORECASE)
_BACKWARD = re.compile(r"\b(?:that|it|above|said|told|wrote|last|previous|mentioned|was|das|eso)\b", re.IGNORECASE)
_ONWARD = re.compile(r"\b(?:we're|go|going) off", re.IGNORECASE)
_WHOLE = re.compile(r"\bthis (?:conversation|chat)\b", re.IGNORECASE)
_CHATTER = frozenset(
    "oh ok okay actually please thanks thank you wait sorry btw and but so also hey just um can could".split()
)  # noqa: SIM905


class _Reach(Enum):
    HERE = auto()
    PREVIOUS = auto()
    NEXT = auto()
    ONWARD = auto()
    EVERYTHING = auto()


def find_off_record(messages: Sequence[Message]) -> list[Excerpt]:
    """The words to erase. Each request goes too, so that a second attempt finds nothing more."""
    own = [index for index, message in enumerate(messages) if message.role is Role.USER]
    hidden: dict[int, str] = {}
    for position, index in enumerate(own):
        text = messages[index].text
        for reach, quote in _requests(text):
            if reach is _Reach.EVERYTHING:
                return [Excerpt(message.id, part) for message in messages for part in sentences(message.text)]
            if quote:
                hidden[index] = quote if index not in hidden else text
            for other in _referred_to(reach, messages, own, position):
                hidden[other] = messages[other].text
    excerpts = [Excerpt(messages[index].id, part) for index, text in hidden.items() for part in sentences(text)]
    return list(dict.fromkeys([*excerpts, *_echoes(messages, hidden)]))


def _requests(text: str) -> Iterator[tuple[_Reach, str]]:
    """How far each request reaches, and the words of this message that it takes."""
    if not _HINT.search(text):
        return
    prose = _NOT_OWN_WORDS.sub(lambda quoted: "_" * len(quoted[0]), text).replace("’", "'")
    for start, end in sentence_spans(prose):
        sentence = prose[start:end]
        request = _REQUEST.search(sentence) if _HINT.search(sentence) else None
        if request and not _is_about_recall(sentence, request):
            yield _reach(text, request[0], (start, end), (start + request.start(), start + request.end()))


def _is_about_recall(sentence: str, request: re.Match[str]) -> bool:
    """As in "I looked, but don't remember it"."""
    said = request[0].lower()
    if "remember" not in said or "please" in said or "you" in said:
        return False
    before = sentence[: request.start()].lower()
    return bool(re.search(r"\b(?:hmm+|huh|weird|odd|strange|sorry|honestly)\W{1,3}$", before)) or (
        bool(
            re.search(
                r"^(?:i|we) (?:\w+ )?(?:\w+ed|saw|read|wrote|did|might|may|must)\b.{0,80}\w (?:but|and) $", before
            )
        )
        and "this" not in said
    )


def _reach(text: str, request: str, sentence: tuple[int, int], span: tuple[int, int]) -> tuple[_Reach, str]:
    if _WHOLE.search(request):
        return _Reach.EVERYTHING, text
    before, after = _says_something(text[: span[0]]), _says_something(text[span[1] :])
    rest = text[sentence[0] :]
    if _ONWARD.search(request):
        return _Reach.ONWARD, rest
    if _FORWARD.search(request):
        return (_Reach.HERE if after else _Reach.NEXT), rest
    introduces = _says_something(text[span[1] : sentence[1]]) or text[: sentence[1]].endswith(":")
    if _BACKWARD.search(request) and not request.endswith("that ") and not text[span[1] :].startswith(":"):
        return (_Reach.HERE if before else _Reach.PREVIOUS), text[: sentence[1]]
    if after and (introduces or not before):
        return _Reach.HERE, rest
    if before or after:
        return _Reach.HERE, text
    return (_Reach.NEXT if "record" in request.lower() and "keep" not in request.lower() else _Reach.PREVIOUS), text


def _says_something(text: str) -> bool:
    return not _CHATTER.issuperset(words(text[:2000]))


def _referred_to(reach: _Reach, messages: Sequence[Message], own: list[int], position: int) -> Iterator[int]:
    speaker = messages[own[position]].speaker
    if reach is _Reach.PREVIOUS:
        yield from [index for index in own[:position] if messages[index].speaker == speaker][-1:]
    elif reach in (_Reach.NEXT, _Reach.ONWARD):
        later = [index for index in own[position + 1 :] if messages[index].speaker == speaker]
        back_on = next((index for index in later if _BACK_ON.match(messages[index].text)), None)
        if back_on is not None:
            yield from (index for index in later if index < back_on)
        else:
            yield from later if reach is _Reach.ONWARD else later[:1]


def _echoes(messages: Sequence[Message], hidden: dict[int, str]) -> Iterator[Excerpt]:
    """The assistant's answer to hidden words, and whatever repeats them later."""
    claims = [
        claim
        for text in hidden.values()
        for part in sentences(text)[:50]
        if len(claim := gist(_REQUEST.sub("", part))) > 1
    ]
    answering = False
    for index in range(min(hidden, default=len(messages)), len(messages)):
        message = messages[index]
        if message.role is Role.USER:
            answering = index in hidden
            continue
        for sentence in sentences(message.text):
            if answering or any(repeats(gist(sentence), claim) for claim in claims):
                yield Excerpt(message.id, sentence)
