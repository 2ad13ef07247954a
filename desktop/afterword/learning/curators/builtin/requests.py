"""Requests to remember. What they ask for is proposed whatever it is about, so no model judges it."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from afterword.learning.curators.builtin.sentences import Sentence
from afterword.learning.prose import either
from afterword.text.matching import COMMON_VERBS

_POLITELY = either(r"(?:can|could|will|would) you(?: please)?; i(?: want| need|'d like) you to; just; always; bitte")
_LATER = r"(?: for (?:later|next time|the future|future \w{1,20}))?"
_VERB = either(";".join(sorted(COMMON_VERBS)))
# A subject with its verb: "the tests need Docker", unlike "the bug we had" or "the Docker build step".
_CLAUSE = (
    r"(?:(?:i|i'm|i've|we|we're|my|our) "
    r"|(?:the )?(?:(?!(?:the|to|i|we|you|it|th(?:is|at|ere)|wh\w+|how)\b)\S{1,40} ){1,4}"
    rf"(?:(?:is|are|has|have|does|do|must|should|can)(?:n?'t|not)?|{_VERB}e?s|(?<=s ){_VERB}) )"
)
_ENGLISH = either(
    rf"""(?:remember(?!, (?:it|you|there)\b)|memori[sz]e)(?: this| that)?{_LATER}(?: ?[:,]| -); remember{_LATER} that;
    remember(?= {_CLAUSE}); remember to(?= always | never );
    (?:don'?t|do not|never) forget(?: that| ?[:,]|(?= {_CLAUSE}));
    (?:make a note|note for (?:later|the future))(?: that| ?[:,]); for future reference(?: that| ?[:,])?;
    (?:save|add|commit) (?:this )?to (?:your )?memory ?[:,]"""
)
_OTHER = either(
    """merke? dir(?: bitte)?[:,](?: dass)?; recuerda(?: que|:); lembr[ae](?:-se)?(?: (?:de )?que|:);
    (?:souviens-toi|rappelle-toi|retiens)(?: que| ?:); ricorda(?:ti)?(?: che|:); onthoud(?: dat|:);
    запомни(?:те)?[:,](?: что)?"""
)
_REQUEST = re.compile(
    rf"(?:{_POLITELY} )?(?:{_ENGLISH}|{_OTHER}) {{1,3}}|(?:souviens-toi|rappelle-toi|retiens) qu'"
    r"|请?记住[:：，]? ?|覚えておいて(?:ください)?[:：、] ?",
    re.IGNORECASE,
)
_BARE = r"(?:please )?(?:remember|memori[sz]e|don'?t forget|make a note of) (?:that|this|it)"
_BARE_REQUEST = re.compile(rf"(?:^|,? (?:so|and) |[,;] | [-–—] ){_BARE}(?:,? please)?{_LATER}[.! ]{{0,5}}$", re.I)
_LIST = re.compile(r"\b(?:conventions|house rules|standing rules|remember(?: this| these| the following)?):$", re.I)
_WITH_CODE = re.compile(
    r"remember (?P<what>(?:this|these|the following)\b[^\n`]{0,100}\s*```.{1,600}?```)", re.I | re.S
)
_BULLET = re.compile(r"[-*•] |\d{1,2}[.)] ")
_GOES_ON = re.compile(r"(?:so|always|never|don'?t|do not|instead|only|except|unless|because|but|not)\b", re.I)
_NOT_A_FACT = re.compile(r"to (?!always|never)", re.IGNORECASE)


def is_bare_request(sentence: Sentence) -> bool:
    """As "Remember that." is, which means the sentence or the message before."""
    return bool(_BARE_REQUEST.match(sentence.without_filler.own))


def requested(sentences: Sequence[Sentence]) -> Iterator[tuple[Sentence, Sentence]]:
    """What one message asks to be remembered, each with the whole sentences in which it stands."""
    for index, sentence in enumerate(sentences):
        following, bare = sentences[index + 1 :], sentence.without_filler
        if with_code := _WITH_CODE.match(sentence.message.text, bare.start):
            yield sentence.part(*with_code.span("what")), sentence.part(sentence.start, with_code.end())
        elif _LIST.search(sentence.own):
            items = list(takewhile(lambda item: _BULLET.match(item.own) or _same_line(item), following))
            if not items and "remember" in sentence.own.lower():
                items = list(following[:1])
            yield from ((item.without_filler, item) for item in _lines(items) if not item.asks)
        elif is_bare_request(sentence):
            before = list(sentences[:index])
            while len(before) > 1 and before[-1].points_back and before[-1].follows(before[-2]):
                before[-2:] = [sentence.part(before[-2].start, before[-1].end)]
            yield from ((said.without_filler, said) for said in before[-1:] if not said.asks)
        elif closing := _BARE_REQUEST.search(bare.own):
            yield bare.part(bare.start, bare.start + closing.start()), sentence
        elif opening := _opening(sentence):
            fact = sentence.part(opening.end(), bare.end).without_question()
            # "Remember that bug from Monday?" asks, unlike "Can you remember that…?"
            if _NOT_A_FACT.match(fact.own) or (fact.asks and "you" not in opening[0].lower()):
                continue
            end = _end_of_request(sentence, following, to_line_end=":" in opening[0] or "：" in opening[0])
            whole = sentence.part(sentence.start, end)
            yield fact.part(fact.start, fact.end - fact.asks if end == sentence.end else end), whole


def _opening(sentence: Sentence) -> re.Match[str] | None:
    starts = (sentence.start, sentence.without_filler.start)
    return next(filter(None, (_REQUEST.match(sentence.prose, start, sentence.end) for start in starts)), None)


def _end_of_request(first: Sentence, following: Sequence[Sentence], *, to_line_end: bool) -> int:
    """It takes in the sentences that go on from it. After a colon, that is the rest of the line, up to a task."""
    last = first
    for sentence in following:
        if not sentence.follows(last) or sentence.asks or _opening(sentence) or is_bare_request(sentence):
            break
        on_the_line = to_line_end and _same_line(sentence) and not sentence.is_task
        if not (on_the_line or sentence.points_back or sentence.qualifies or _GOES_ON.match(sentence.own)):
            break
        last = sentence
    return last.end


def _same_line(sentence: Sentence) -> bool:
    return bool(sentence.prose[sentence.prose.rfind("\n", 0, sentence.start) + 1 : sentence.start].strip())


def _lines(sentences: Sequence[Sentence]) -> list[Sentence]:
    lines: list[Sentence] = []
    for sentence in sentences:
        start = lines.pop().start if lines and _same_line(sentence) else sentence.start
        lines.append(sentence.part(start, sentence.end))
    return lines
