"""Cuts a message into claims: the stretches of a sentence that could each be a memory, without its requests."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum

from afterword.domain.text import sentence_spans, words
from afterword.learning.curators.builtin.lexicon import classes_in, grammar, table, with_apostrophes
from afterword.learning.curators.builtin.sieve import STANDING, could_last
from afterword.learning.curators.prose import CODE, either, own_prose

LONGEST_SENTENCE = 600
CONTEXT = 160  # characters on each side of a claim
LONG_MESSAGE = 2000  # more often pasted than typed

_PERSON = r"(?:i|i'm|im|i've|ive|we|we're|we've|my|our)"
_BREAK = re.compile(
    rf"""(?:[,;:]\ |\ [-–—]{{1,2}}\ |—|[，；、]|\ \((?={_PERSON}\ ))\ {{0,3}}(?:(?:and|but|so|because|since)\ )?
    |\ (?:and|but|because|cause|given(?:\ that)?)
      \ (?=(?:now\ )?(?:(?:i|we)(?:'?m|'?ve|'re)?\ |(?:my|our)\ \w{{1,20}}\ \w))
    |(?:(?<=good|fine|nice)|(?<=great))\ but\ (?=\w)
    |\ and\ (?=note\ that\ |s?he(?:'s)?\ )
    |\ but\ (?=(?:please\ )?(?:keep|make|give|tell|show)\ )
    |\ (?:since|as)\ (?=(?:i|we)(?:'m|'re|\ am|\ are|\ have|\ don't|\ live|\ work|\ use)\ )
    |(?<=for\ me|for\ us)\ (?:since|as)\ (?=(?:i|we)[\ '])
    |\ so\ (?!that|far|much|many|long)
    |\ (?=(?:can|could|would)\ you\ |how\ (?:do|can|should)\ i\ |what\ (?:should|can|do)\ i\ )
    |\ and\ (?=(?:need|want|would\ like|was\ wondering)\ )""",
    re.IGNORECASE | re.VERBOSE,
)
_FILLING = either(
    r"""oh; ok; okay; so; well; and; but; also; btw; by the way; fyi; fwiw; actually; anyway; hey; hi; hello; yeah; yes;
    yep; ah; um; hmm; sorry; thanks; plus; honestly; basically; (?:now )?(?:please|pls); again; heads[- ]up;
    in any case; (?:just )?so you know; (?:just )?for (?:context|reference|background|the record); for what it's worth;
    to be (?:clear|honest); (?:on a )?side note; (?:if|in case) (?:it|that) (?:helps|matters); before i forget;
    (?:i'd|i would) (?:be grateful|appreciate it) if you(?:'d| would| could)?; (?:do )?note that;
    you should know(?: that)?; reminder that; (?:bear|keep) in mind(?: that)?;
    (?:i )?(?:should(?: have|'ve)?|forgot to) (?:said|say|mention(?:ed)?)(?: earlier| before| at the start| that)?;
    (?:it )?turns out(?: that)?;
    (?:as|like) i (?:said|mentioned)(?: before| earlier)?;
    (?:since|because|given(?: that)?|as)(?= (?:(?:i|we)(?:'\w{1,2})?|my|our|this) )"""
)
_LABEL = either(
    """no; nope; right; look; now; note; nb; ps; reminder; context; background; correction; typo; oops; wait;
    unrelated; important; (?:quick |small |life )?update; (?:good|big) news; one more thing; after all(?: that)?"""
)
_FILLER = re.compile(rf"(?:[-*•] |\d{{1,2}}[.)] |(?:{_FILLING}|{_LABEL}(?=[,:!]))(?:[,:!] {{0,3}}| {{1,3}}))+", re.I)
_POLITELY = either(r"(?:can|could|will|would) you(?: please)?; i(?: want| need|'d like) you to; just; always")
_LATER = r"(?: for (?:later|next time|the future|future \w{1,20}))?"
_DEMAND = either(
    rf"""(?:remember(?!, (?:it|you|there|life|the key)\b)|memori[sz]e)(?: this| that)?{_LATER}(?: ?[:,]| -);
    remember{_LATER} that;
    remember(?= (?:i|i'm|i've|we|we're|my|our|to always|to never) )(?: to)?;
    (?:don'?t|do not|never) forget(?: that| ?[:,]|(?= (?:i|i'm|we|my|our) ));
    (?:make a note|note for (?:later|the future)|for future reference)(?: that| ?[:,]);
    (?:save|add|commit) (?:this )?to (?:your )?memory ?[:,];
    merk dir[:,](?: dass)?; recuerda que; lembre-se (?:de )?que; lembra que; (?:souviens|rappelle)-toi que; retiens que;
    ricorda(?:ti)? che; onthoud dat; запомни[:,](?: что)?"""
)
_REMEMBER = re.compile(
    rf"(?:{_POLITELY} )?{_DEMAND} {{1,3}}|请?记住[:：，]?|覚えておいて(?:ください)?[:：、]", re.IGNORECASE
)
_LIST_TO_KEEP = re.compile(r"\b(?:conventions|house rules|standing rules|remember(?: these| the following)?):$", re.I)
_BULLET = re.compile(r"[-*•] |\d{1,2}[.)] ")
_REMEMBER_THAT = re.compile(
    r"(?:please )?(?:remember|memori[sz]e|don'?t forget|make a note of) (?:that|this|it)"
    r"(?:,? please| for (?:later|next time|the future))?[.! ]{0,5}",
    re.IGNORECASE,
)
_ASIDE = re.compile(
    r"\b(?:my|our) (?:[\w-]{1,20} ){0,2}?([\w-]{2,20})(?: (?-i:[A-Z])\w{1,20})?,? who(?:'s)? [^,?.]{5,150}", re.I
)
_OPENS_CLAIM = re.compile(rf"(?:now )?{_PERSON} |s?he\b|(?:ich|je|j'ai|soy|tengo|eu) |我", re.IGNORECASE)
_INTRODUCTION = re.compile(
    r"(?:when|whenever|if|unless|before|after|once|in|on|for|at|from|going|every|each time|any ?time|until|next|last"
    r"|this|these|whatever|whichever|wherever|no matter)\b",
    re.I,
)
_SCENE_AND_FACT = re.compile(r"(?:in|on|at|for|these) .{1,40}? (?:i|we)[ ']", re.IGNORECASE)
_NAME = re.compile(r"[A-ZÀ-Þ][^\W\d_]{1,20}(?: [A-ZÀ-Þ][^\W\d_]{1,20})?")
_APPOSITION = re.compile(r"(?:my|our) (?:[\w-]{1,20} )?[\w-]{2,20}")
_AFTER_APPOSITION = re.compile(rf", (?:{_APPOSITION.pattern}|{_NAME.pattern}), (?:is .|was |are )$")
_HAS_VERB = re.compile(r"\b(?:is|are|was|were|has|have|doesn't|isn't|won't)\b|'s\b", re.IGNORECASE)
_DOUBT = re.compile(
    r"i(?:'m| am)? (?:not (?:\w{1,10} )?(?:sure|certain)|think|believe|guess)(?: yet| though| so)?\W*$", re.I
)
_ASKS = re.compile(r"(?:any|anything|is there|thoughts|ideas|tips|suggestions|recommendations)\b", re.IGNORECASE)
_WANTS = re.compile(r"(?:i )?(?:need|want|would like|was wondering|looking for) ", re.IGNORECASE)
_PURPOSE = re.compile(r"(?:i|we|you|my \w{1,20}(?: and i)?) (?:can|could)(?!'t| ?not| only)\b", re.IGNORECASE)
_OF_THE_PROJECT = re.compile(
    r"(?:this|the) (?:(?:whole|entire) \w{2,20}|project|repo|repository|codebase|team|app|company) \w"
    r"|(?:everything|all (?:of )?(?:our|my)) \w",
    re.IGNORECASE,
)
_AFTERTHOUGHT = re.compile(r"(?<=\w),? (?:by the way|btw|fyi)\W{0,3}$", re.IGNORECASE)
# A word on the assistant's work, which would make the fact after it seem to point back.
_VERDICT = re.compile(
    r"(?:(?:that|it|those)(?:'s| is| are| was| won't| doesn't)"
    r"|(?:(?:that|this|it|those) (?:\w{1,15} )?)?(?:look|sound)s?)"
    r" [\w' ]{2,30}",
    re.IGNORECASE,
)
_FORBIDS_IT = re.compile(r"(?:don'?t|do not) \w{1,20} (?:it|them)\b", re.IGNORECASE)
_NAMED_RELATIVE = re.compile(r"\b(?i:my) ([\w-]{2,20}),? [A-ZÀ-Þ][^\W\d_]{1,20}(?![\w'])")
_IN_PASSING = re.compile(
    r",? (?:just )?(?:wants|would|needs|asks|asked|says|said|sent|thinks|told|found|recommended|suggested"
    r"|is (?:ask|visit|wonder|com)ing)\b"
)
_ONE_NOT_ANOTHER = re.compile(r"it(?:'?s| is) ([\w.]{1,20})(?: here| now)?, not \w", re.IGNORECASE)
_WHEREABOUTS = re.compile(
    r"i(?:['’]?m| am) in (?P<place>(?-i:[A-ZÀ-Þ]\w{1,20}(?: [A-ZÀ-Þ]\w{1,20})?))"
    r" (?P<when>now|these days|nowadays|(?:now )?for good)\W{0,3}",
    re.IGNORECASE,
)
_A_MOVE = re.compile(
    r"\b(?:i|we)(?:['’]ve| have)?(?: just)? (?:moved(?: house)?(?=[,.!]| last | recently| and | so )|relocated"
    r"|used to live|no longer live|don['’]?t live)",
    re.IGNORECASE,
)
_SUBJECTS = frozenset(words("i you u we it there this that they he she the my our a an these those"))
_NOT_AFTER_ORDER = frozenset(
    words(
        """is are was were has must should go goes live lives stays runs happen happens gets need needs require belong
        sit sits uses comes takes follows requires belongs"""
    )
)


class Mood(StrEnum):
    STATEMENT = "statement"
    ORDER = "order"
    QUESTION = "question"


@dataclass(frozen=True, slots=True)
class Claim:
    start: int
    end: int
    text: str  # with quotations and code covered
    mood: Mood
    sentence: tuple[int, int]
    before: str = ""  # the words that lead up to it
    after: str = ""
    demanded: bool = False  # the person said to remember it
    follows: bool = False  # it is what comes of the claim before, after a "so"
    company: frozenset[str] = frozenset()  # what else the message holds, such as a question


def claims_in(text: str) -> list[Claim]:
    prose = own_prose(text)
    claims: list[Claim] = []
    previous: tuple[int, int] | None = None
    listing = False
    for span in sentence_spans(prose):
        sentence = prose[span[0] : span[1]]
        if len(sentence) > LONGEST_SENTENCE:
            continue
        listing = listing and bool(_BULLET.match(sentence))
        if _LIST_TO_KEEP.search(sentence):
            listing = True
        elif asks_to_remember(sentence):
            claims = [replace(claim, demanded=True) if claim.sentence == previous else claim for claim in claims]
        else:
            claims += _claims_of(prose, span, listed=listing)
        previous = span
    company = _company(prose, claims)
    return [
        replace(claim, company=company)
        for claim in claims
        if claim.demanded or could_last(claim.text, is_order=claim.mood is Mood.ORDER)
    ]


def _company(prose: str, claims: list[Claim]) -> frozenset[str]:
    signs = {
        "order": any(claim.mood is Mood.ORDER for claim in claims) and len(claims) > 1,
        "code": CODE in prose or "_" in prose,
        "question": "?" in prose or "？" in prose,
        "nothing": len(claims) == 1,
        "much": len(claims) > 2,
        "very much": len(claims) > 4,
        "great length": len(prose) > LONG_MESSAGE,
    }
    return frozenset(sign for sign, holds in signs.items() if holds)


def asks_to_remember(sentence: str) -> bool:
    """Whether this is a bare "Remember that.", which points back."""
    return bool(_REMEMBER_THAT.fullmatch(sentence, _after_filler(sentence, 0, len(sentence))))


def _claims_of(prose: str, sentence: tuple[int, int], *, listed: bool) -> Iterator[Claim]:
    start, end = _after_filler(prose, *sentence), sentence[1]
    demand = _REMEMBER.match(prose, start, end)
    # "Remember that bug from Monday?" asks, unlike "Can you remember that…?"
    demanded = listed or bool(demand and (prose[end - 1] != "?" or "you" in demand[0].lower()))
    if demand and not demanded:
        return
    parts = _joined(
        prose, list(_clauses(prose, demand.end() if demand else start, end, asks=not demand)), whole=demanded
    )
    closing_demand = len(parts) > 1 and asks_to_remember(prose[parts[-1][0] : end])
    for index, (first, last, mood) in enumerate(parts[:-1] if closing_demand else parts):
        wanted = closing_demand or (demanded and (index == 0 or mood is Mood.STATEMENT))
        if not wanted and (aside := _aside(prose, first, last, mood)):
            (first, last), mood = aside, Mood.STATEMENT
        follows = index > 0 and "so" in prose[parts[index - 1][1] : first].split()
        if mood is not Mood.QUESTION and not (follows and _PURPOSE.match(prose, first, last)):
            before, after = prose[max(0, first - CONTEXT) : first], prose[last : last + CONTEXT]
            text = as_home(_spelled_out(prose[first:last]), before + after)
            yield Claim(first, last, text, mood, sentence, before, after, wanted, follows)


def _spelled_out(text: str) -> str:
    """The words "As a nurse" say "I'm a nurse", but "As a workaround" do not."""
    text = re.sub(r"(?i)^been ", "I've been ", as_choice_of_tool(_AFTERTHOUGHT.sub("", text)))
    role = re.match(r"as (?=an? |someone )", text, re.IGNORECASE)
    return f"I'm {text[role.end() :]}" if role and not classes_in(text).isdisjoint(table("topics")) else text


def as_choice_of_tool(text: str) -> str:
    """ "It's yarn, not npm" points at nothing: it says what is used."""
    choice = _ONE_NOT_ANOTHER.match(text)
    return f"we use {text[choice.start(1) :]}" if choice and "tool" in classes_in(choice[1]) else text


def as_home(text: str, around: str) -> str:
    """ "I'm in Bristol now" may be said on a day trip. It names a home only beside a sign of a move."""
    where = _WHEREABOUTS.fullmatch(text)
    if where and (where["when"].lower() != "now" or _A_MOVE.search(around)):
        return f"I live in {where['place']}"
    return text


def _after_filler(prose: str, start: int, end: int) -> int:
    filler = _FILLER.match(prose, start, end)
    return filler.end() if filler else start


def _aside(prose: str, start: int, end: int, mood: Mood) -> tuple[int, int] | None:
    """The fact in "What can I give my aunt, who keeps bees?", or in "My aunt Rosa asks what time it is"."""
    found = _ASIDE.search(prose, start, end) if mood is not Mood.STATEMENT else None
    if found is None:
        found = _NAMED_RELATIVE.search(prose, start, end)
        if found and mood is Mood.STATEMENT and not (found.start() == start and _IN_PASSING.match(prose, found.end())):
            return None
    return found.span() if found and found[1].lower() in grammar("relations") else None


def _clauses(prose: str, start: int, end: int, *, asks: bool) -> Iterator[tuple[int, int, Mood]]:
    opening = start
    breaks = [found.span() for found in _BREAK.finditer(prose, start, end)]
    asks = asks and prose[start:end].rstrip("!) ").endswith(("?", "？", "吗", "か。"))
    for last, following in [*breaks, (end, end)]:
        first = _after_filler(prose, start, following)
        if first < last:
            resumes = not asks and _AFTER_APPOSITION.search(prose, max(opening, first - 50), first + 4)
            mood = Mood.STATEMENT if resumes else _mood(prose[first:last], asks=asks, final=last == end)
            asks = asks and mood is not Mood.QUESTION
            yield first, last, mood
        start = following


def _mood(clause: str, *, asks: bool, final: bool) -> Mood:
    first, second, third = [*with_apostrophes(clause).lower().split(), "", "", ""][:3]
    inverted = first in grammar("helping") and second in _SUBJECTS
    if first in ("do", "have"):  # which also start orders
        inverted = second in ("i", "you", "we")
    if (asks and (final or _ASKS.match(clause))) or inverted or first.startswith("¿"):
        return Mood.QUESTION
    is_relative = second in ("i", "we") or (first == "which" and second in ("is", "means", "makes"))
    if first in grammar("asking") and not is_relative:
        return Mood.QUESTION if asks or not first.startswith("who") else Mood.STATEMENT
    if first == "work" and second in ("as", "at", "for"):  # only the "I" is left out
        return Mood.STATEMENT
    if first in grammar("orders") and _NOT_AFTER_ORDER.isdisjoint((second, third)):
        return Mood.ORDER
    return Mood.ORDER if second in ("please", "pls") and not third else Mood.STATEMENT


def _joined(prose: str, clauses: list[tuple[int, int, Mood]], *, whole: bool) -> list[tuple[int, int, Mood]]:
    """Put back together what only makes sense together."""
    parts: list[tuple[int, int, Mood]] = []
    for start, end, mood in clauses:
        if not parts:
            parts.append((start, end, mood))
            continue
        first, last, earlier = parts[-1]
        before, link, clause = prose[first:last], prose[last:start], prose[start:end]
        stands_alone = mood is Mood.QUESTION and _SCENE_AND_FACT.match(before)
        if earlier is Mood.STATEMENT and not stands_alone and _leads_in(before, link, clause):
            parts[-1] = (first, end, mood)
        elif not whole and _VERDICT.fullmatch(before) and mood is Mood.STATEMENT:
            parts.append((start, end, mood))
        elif _continues(earlier, link, clause, mood) or (whole and "so" in link.split()):
            parts[-1] = (first, end, earlier)
        else:
            parts.append((start, end, mood))
    return parts


def _leads_in(before: str, link: str, clause: str) -> bool:
    """Whether these words only set the scene for the next, as in "In this repo, …" or "My wife and I …"."""
    if before.count(",") > 1:
        return False
    if link == ", " and _NAME.fullmatch(before) and _APPOSITION.fullmatch(clause):
        return True
    if _INTRODUCTION.match(before):
        is_whole = _HAS_VERB.search(before) or "so" in link.split() or ", and" in link
        return before.lower().startswith(("if", "wh", "unless", "no matter")) or not is_whole
    if link == " and " and before.lower().startswith("my "):
        return len(before.split()) <= 3 and not _HAS_VERB.search(before)
    return ":" in link and len(before.split()) <= 4 and not (_OPENS_CLAIM.match(before) or _OPENS_CLAIM.match(clause))


def _continues(earlier: Mood, link: str, clause: str, mood: Mood) -> bool:
    if mood is Mood.QUESTION:
        return earlier is Mood.QUESTION or clause.lower().startswith("who ")
    if _DOUBT.match(clause) or clause.startswith(("who ", "who's ")):
        return True
    if _OPENS_CLAIM.match(clause) or _WANTS.match(clause) or asks_to_remember(clause):
        return False
    if earlier is Mood.ORDER and _OF_THE_PROJECT.match(clause):
        return False
    if mood is Mood.ORDER:
        if _FORBIDS_IT.match(clause) and "so" not in link.split():
            return True
        return earlier is not Mood.STATEMENT or not STANDING.isdisjoint(classes_in(clause))
    return "so" not in link.split() and not clause.lower().startswith(("as a ", "as an "))
