"""Which questions a statement answers. A newer answer retires an older one, so in doubt there is no slot."""

import re
from collections.abc import Iterator

from afterword.domain.text import words
from afterword.learning.curators.builtin.lexicon import classes_in, table

_ADVERBS = r"(?:(?:now|currently|recently|just|finally|also|still|always|only|actually|really|mostly|has) )*"
_NAME = r"(?-i:[^\Wa-z\d_])"
_STOPPED = r"(?:no longer|doesn't|does not|never|stopped|quit|gave up|has stopped|has quit|used to)"
_UNSURE = re.compile(
    r"\b(?:thinks?|might|may|maybe|probably|perhaps|not sure|if|would|wants? to|plans?|hopes?|will)\b", re.I
)
_PART_TIME = re.compile(
    r"\b(?:also|too|as well|sometimes|weekends?|summers?|winters?|part[- ]time|on the side|half|during|when"
    r"|as a (?:kid|child))\b",
    re.I,
)
_OLD_NEWS = re.compile(r"\b(?:19|20)\d\d\b")
_SECOND_SENTENCE = re.compile(r"(?<=\w{3})\. ")
_OBJECT_END = re.compile(
    r"[,;:(]|\.? (?:for|in|on|at|as|to|with|and|but|since|because|now|instead|rather|over|not|anymore|any more"
    r"|these days|everywhere|here|from|last|after)\b|\. ",
    re.I,
)
_PURPOSE = re.compile(r"\b(?:for|in|on|at) (?!(?:19|20)\d\d|\d|the week|\w{3,9} \d{4})([^,;.(]{1,60})", re.IGNORECASE)
_NO_PURPOSE = frozenset(
    words(
        """the a an this their all our now here project repo repository codebase code everything package packages
        management manager dependencies installs test tests testing linting lint ci tickets issues indentation hosting
        payments bundling builds editing"""
    )
)

_EMPLOYER = (
    r"works (?:as an? [\w -]{1,40} )?(?:at|for) ",
    r"(?:started|got|took|has) (?:a new job|a job|working) (?:at|with|for) ",
    r"is an? (?!.{0,30}(?:volunteer|student|member|regular|patient|customer|coach))[\w -]{1,40} at ",
    r"joined (?=[\w&-]{1,30}(?:$| (?:as|in|on|last) ))",
)
_SINGLE = [
    (slot, re.compile(_ADVERBS + pattern, re.IGNORECASE))
    for slot, pattern in (
        ("employer", rf"(?:{'|'.join(_EMPLOYER)}){_NAME}|works (?:at|for) (?!home|night|weekends)\w+$"),
        ("occupation", r"works as an? "),
        ("name", r"(?:wants to be called|goes by) "),
        ("age", r"(?:is|turned) \d{1,2}(?: years old)?$"),
        ("car", r"drives an? "),
        ("marital status", r"(?:is |got )?(?:married|divorced|single|engaged|widowed)$"),
        ("diet", r"(?:is |went |became )?(?:an? )?(?:vegetarian|vegan|pescatarian)(?: now)?$"),
        ("language of answers", rf"(?:answer|reply|respond|write|talk|speak)(?: to them)? in {_NAME}\w+$"),
        ("indentation", r"prefers (?:tabs|spaces)(?: now| (?:over|to) (?:tabs|spaces))?$"),
        ("units", r"(?:wants|prefers|uses) (?:\w{1,20} in )?(?:metric|imperial)(?: units)?$"),
    )
]
_ROLE = re.compile(
    rf"is {_ADVERBS}an? (?:(?:senior|junior|lead|freelance|full-time) )?"
    r"(?P<role>[\w -]{3,30}?)(?: now| these days)?$",
    re.IGNORECASE,
)
_HOME = re.compile(
    rf"{_ADVERBS}(?:lives in |(?:moved|relocated) (?:back "
    rf"|house )?(?:from [\w ]{{1,30}} )?to )(?:the )?(?P<place>[^\W\d][\w-]*)"
    r"|(?:ich (?:wohne|lebe) (?:jetzt )?in|j'habite à|(?:ahora )?vivo en|(?:eu )?moro (?:em|no|na)|abito a|ik woon in"
    r"|я живу в) \w|我(?:现在)?住在",
    re.IGNORECASE,
)
_NOT_PLACES = frozenset("a an their his her another new terminal fear constant".split())  # noqa: SIM905
_ENDS_HERE = re.compile(r"$|,| (?:now|in|on|last|with|since)\b")
_NOT_A_MOVE = re.compile(r"\b(?:team|department|plan|for (?:notes|email|hosting)|time)\b", re.IGNORECASE)
_ATTRIBUTE = re.compile(
    r"(?:the )?(?:new |current )?(?P<what>[\w' -]{2,40}?) (?:is|are|(?:has |was )?(?:moved|changed) to) (?:now "
    r"|on (?=\d))?(?P<value>.+)",
    re.I,
)
_COMPLAINT = re.compile(r"(?:not|an? |very|too|so|on|in|from|\w+ing)\b", re.IGNORECASE)
_VALUES = [
    (slot, re.compile(pattern, re.IGNORECASE))
    for slot, pattern in (
        ("allergy", r"(?:(?:is|isn't|not|no longer|also|very|a bit|\w{2,12}ly) ){0,3}allergic to (.+)"),
        ("allergy", r"(?:has|outgrew|no longer has|doesn't have) (?:an?|their) (?:severe |mild )?(\w+) allergy"),
        (
            "diet",
            r"(?:is |isn't |went |became |stopped being )?(?:no longer |not )?(?:an? )?(vegetarian|vegan"
            r"|pescatarian)(?: now| any ?more)?$",
        ),
        (
            "likes",
            rf"{_ADVERBS}(?:{_STOPPED} )?(?:likes?|loves?|enjoys?|hates?|dislikes?"
            rf"|can't stand) ([\w -]{{1,30}}?)(?: now| any ?more)?$",
        ),
        ("lives in", rf"{_ADVERBS}(?:{_STOPPED} )?lives? in ([\w -]{{1,30}}?)(?: now| any ?more)?$"),
        ("works at", rf"{_ADVERBS}(?:(?:{_STOPPED} )?works? (?:at|for)|left|quit(?: their job at)?) ({_NAME}.*)"),
        *(
            (verb, rf"{_ADVERBS}(?:{_STOPPED} )?(?:{forms}) ([\w -]{{1,30}}?)(?: now| again| any ?more)?$")
            for verb, forms in (
                ("eats", "eats?|eating"),
                ("drinks", "drinks?|drinking"),
                ("takes", "takes?|taking"),
                ("plays", "plays?|playing"),
                ("has", "has|have|owns?|sold"),
                ("speaks", "speaks?"),
                ("wears", "wears?|wearing"),
                ("teaches", "teach(?:es|ing)?"),
                ("supports", "supports?|supporting"),
            )
        ),
    )
]
# A habit is ended by the same words with a "no longer", whatever follows the verb.
_HABIT = re.compile(
    rf"{_ADVERBS}(?:{_STOPPED} )?(?P<verb>smok|vap|driv|commut|deploy|releas|ship|work|run|swim|cycl)"
    r"(?:e|es|s|[nmp]?ing)?"
    r"(?P<rest> [\w -]{1,40}?)??(?: now| again| any ?more| (?:in|on) (?:the week of )?[\w ]{0,13}\d{4})?$",
    re.IGNORECASE,
)
_SWITCH = r"(?:switched|moved|migrated|changed|upgraded)(?: over| back)?"
_TOOL_CHOICES = [
    re.compile(_ADVERBS + pattern, re.IGNORECASE)
    for pattern in (
        rf"{_SWITCH}(?: [\w ]{{1,30}}?)? (?:from|off) (?P<old>.{{1,40}}?) (?:to|onto) (?P<new>.+)",
        rf"{_SWITCH} to (?P<new>.{{1,40}}?) from (?P<old>.+)",
        r"(?:replaced|swapped|dropped|ditched) (?P<old>.{1,40}?) (?:with|for|in favou?r of) (?P<new>.+)",
        r"uses? (?P<new>.{1,60}?),? (?:now,? )?(?:instead of|rather than) (?P<old>.+)",
        rf"(?:{_STOPPED} (?:uses?|using)|(?:don't|do not) use|dropped|ditched|moved off) (?P<old>.+)",
        rf"(?:(?:this|the) (?:project|repo|codebase|team) (?:now )?)?(?:uses?|{_SWITCH} to|is going with"
        r"|decided (?:on|to use)|chose|settled on|deploys to|hosts on|runs on) (?P<new>.+)",
    )
]


def slots_of(predicate: str, *, this_year: int | None = None) -> tuple[str, ...]:
    """The predicate is a neutral statement without the name of whom it is about."""
    if _UNSURE.search(predicate.replace(" May ", " ")):
        return ()
    found = [*_per_value(predicate), *_tools(predicate)]
    if not found and (habit := _HABIT.match(predicate)) and not _is_dated_plan(predicate):
        found.append(f"habit {habit['verb']}{habit['rest'] or ''}".lower())
    # "Moved to Leeds in 2009" does not say where they live now.
    first = _SECOND_SENTENCE.split(predicate)[0]
    long_ago = this_year and any(int(year) < this_year - 1 for year in _OLD_NEWS.findall(first))
    if not _PART_TIME.search(predicate) and not (long_ago and "since" not in first):
        found += _single_valued(first)
    return tuple(dict.fromkeys(found))


def _single_valued(predicate: str) -> Iterator[str]:
    yield from (slot for slot, pattern in _SINGLE if pattern.match(predicate))
    if (role := _ROLE.match(predicate)) and role["role"].lower() in table("slots")["occupations"]:
        yield "occupation"
    if (home := _HOME.match(predicate)) and _is_place(home):
        yield "home"
        if home["place"] and home.string.count(" ", home.end()) == 0:
            yield f"lives in {home['place'].lower().removesuffix('s')}"
    if (attribute := _ATTRIBUTE.match(predicate)) and not _COMPLAINT.match(attribute["value"]):
        what, value = attribute["what"].lower(), attribute["value"]
        # "Manager is Priya" names one; "Manager is strict" does not.
        names_one = not value.islower() or any(map(str.isdigit, value)) or "/" in value or "tool" in classes_in(value)
        if what.startswith(("favourite ", "favorite ")):
            yield "favourite " + what.partition(" ")[2].replace("color", "colour")
        elif what in table("slots")["single"] and (names_one or what.endswith(("name", "branch"))):
            yield what.replace("time zone", "timezone")


def _is_dated_plan(predicate: str) -> bool:
    """ "Ships on 3 May 2027" and "Ships on 9 June 2027" are two occasions, not one habit."""
    return bool(_OLD_NEWS.search(predicate)) and not re.match(_ADVERBS + _STOPPED, predicate, re.IGNORECASE)


def _is_place(home: re.Match[str]) -> bool:
    """People also move to a new team, a Mac or Vim."""
    place = home["place"]
    if not place:
        return True
    if place.islower() and (
        place in _NOT_PLACES or " the " in home[0] or not _ENDS_HERE.match(home.string, home.end())
    ):
        return False
    return not _is_tool(place.lower()) and not classes_in(place) and not _NOT_A_MOVE.search(home.string, home.end())


def _per_value(predicate: str) -> Iterator[str]:
    for slot, pattern in _VALUES:
        if (found := pattern.match(predicate)) and " and " not in found[1]:
            value = _object(found[1])
            is_whole = slot in ("allergy", "works at") or value == " ".join(words(found[1])).removeprefix("a ")
            if value and is_whole:
                yield f"{slot} {value.removesuffix('s')}"
                return


def _tools(predicate: str) -> Iterator[str]:
    choice = next(filter(None, (pattern.match(predicate) for pattern in _TOOL_CHOICES)), None)
    if choice is None:
        return
    named = choice.groupdict()
    found = _PURPOSE.search(named.get("new") or named["old"])
    purpose = " ".join(word for word in words(found[1]) if word not in _NO_PURPOSE) if found else ""
    suffix = f" for {purpose}" if purpose else ""
    for role, phrase in named.items():
        tool = _object(phrase)
        if not tool or len(tool.split()) > 3 or (role == "new" and re.match(r"\S+ (?:and|to|with) ", phrase)):
            continue
        has_many_uses = tool in table("slots")["versatile"] or (" " in tool and not _is_tool(tool))
        yield f"uses {tool}{suffix if has_many_uses else ''}"
        if role == "new" and not _PART_TIME.search(predicate):
            yield from (kind + suffix for kind, tools in table("tools").items() if tool in tools)
            if version := re.fullmatch(r"([a-z]+) v?\d[\d .]*", tool):
                yield f"{version[1]} version{suffix}"


def _is_tool(name: str) -> bool:
    return name in table("slots")["versatile"] or any(name in tools for tools in table("tools").values())


def _object(phrase: str) -> str:
    named = _OBJECT_END.split(phrase, maxsplit=1)[0].lower().strip("`\"' .")
    return re.sub(r"^(?:an?|the|their) ", "", named)
