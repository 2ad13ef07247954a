"""Which questions a statement answers. A newer answer retires an older one, so in doubt there is no slot.

Slots are stored with each memory, so their names must not change. Each verb is matched in the first and third person.
"""

import re
from collections.abc import Iterator
from datetime import date

from afterword.learning.statements.subjects import NAME, is_name
from afterword.learning.statements.vocabulary import classes_in, is_common, is_tool, listed, table
from afterword.text.english import written_out
from afterword.text.words import words

_ADVERBS = r"(?:(?:now|currently|recently|just|finally|also|still|always|only|actually|really|mostly|has|have) )*"
_CAPITAL = r"(?-i:[^\Wa-z\d_])"
_STOPPED = r"(?:no longer|do(?:es)? not|never|stopped|quit|gave up|used to)"
_THING = r"([\w -]{1,30}?)(?: now| again| any ?more| these days)?$"
_DIET = r"(?:an? )?(vegetarian|vegan|pescatarian)"
_SWITCH = r"(?:switched|moved|migrated|changed|upgraded)(?: over| back)?"


def _pattern(pattern: str) -> re.Pattern[str]:
    return re.compile(f"{_ADVERBS}(?:{pattern})", re.IGNORECASE)


_UNSURE = re.compile(
    r"\b(?:thinks?|might|(?-i:may)|maybe|probably|perhaps|not sure|if|would|wants? to(?! be called)"
    r"|plans?|hopes?|will)\b",
    re.IGNORECASE,
)
_PART_TIME = re.compile(
    r"\b(?:also|too|as well|sometimes|weekends?|summers?|winters?|part[- ]time|on the side|half|during|when"
    r"|as a (?:kid|child))\b",
    re.IGNORECASE,
)
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
_OBJECT_END = re.compile(
    r"[,;:(]|\.? (?:for|in|on|at|as|to|with|and|but|since|because|now|instead|rather|over|not|anymore|any more"
    r"|these days|everywhere|here|from|last|after)\b|\. ",
    re.IGNORECASE,
)
_PURPOSE = re.compile(r"\b(?:for|in|on|at) (?!\d|the week|\w{3,9} \d{4})([^,;.(]{1,60})", re.IGNORECASE)

# Questions with one answer.
_SINGLE = {
    "employer": _pattern(
        r"(?:works? (?:as an? [\w -]{1,40} )?(?:at|for) |(?:started|got|took|has|have) (?:a new job|a job|working) "
        r"(?:at|with|for) |is an? (?!.{0,30}(?:volunteer|student|member|regular|patient|customer|coach))"
        r"[\w -]{1,40} at "
        rf"|joined (?=[\w&-]{{1,30}}(?:$| (?:as|in|on|last) ))){_CAPITAL}"
        r"|works? (?:at|for) (?!home|night|weekends|me\b)\w+(?: now)?$"
    ),
    "occupation": _pattern(r"works? as an? "),
    "name": _pattern(r"(?:wants? to be called|go(?:es)? by|(?:you can )?call me) \w+(?:$|,)"),
    "age": _pattern(r"(?:is|turned) \d{1,2}(?: years old)?(?: now| \(as of .*)?$"),
    "car": _pattern(r"drives? an? "),
    "marital status": _pattern(r"(?:is |got )?(?:married|divorced|single|engaged|widowed)$"),
    "diet": _pattern(rf"(?:is |went |became )?{_DIET}(?: now)?$"),
    "language of answers": _pattern(
        rf"(?:answer|reply|respond|write|talk|speak)(?: to (?:them|me))? in {_CAPITAL}\w+$"
    ),
    "indentation": _pattern(r"prefers? (?:tabs|spaces)(?: now| (?:over|to) (?:tabs|spaces))?$"),
    "units": _pattern(r"(?:wants?|prefers?|uses?|give me) (?:\w{1,20} in )?(?:metric|imperial)(?: units)?$"),
}
_OCCUPATION = _pattern(rf"is {_ADVERBS}an? (?:(?:senior|junior|lead|freelance|full-time) )?{_THING}")
_HOME = _pattern(
    rf"(?:lives? in|(?:is {_ADVERBS})?(?:living|based|located) in|(?:moved|relocated) (?:back |house )?"
    r"(?:from [\w ]{1,30} )?to) (?:the )?(?P<place>[^\W\d][\w-]*)"
    r"|(?:ich (?:wohne|lebe) (?:jetzt )?in|j'habite à|(?:ahora )?vivo en|(?:eu )?moro (?:em|no|na)|abito a|ik woon in"
    r"|я живу в) \w|我(?:现在)?住在"
)
_WHEREABOUTS = re.compile(rf"(?:^is|\b[Ii] am) in ({NAME}) (now|these days|nowadays|(?:now )?for good)$")
_A_MOVE = re.compile(
    r"\b(?:i|we)(?: have)?(?: just)? (?:moved(?: house)?(?=[,.!]| last | recently| and | so )|relocated"
    r"|(?:used to|no longer|do not) live)",
    re.IGNORECASE,
)
_ATTRIBUTE = re.compile(
    r"(?:the )?(?:new |current )?(?P<what>[\w' -]{2,40}?) (?:is|are|(?:has |was )?(?:moved|changed) to) "
    r"(?:now |on (?=\d))?(?!(?:not|an?|very|too|so|on|in|from|\w+ing)\b)(?P<value>.+)",
    re.IGNORECASE,
)
_ROLE = re.compile(
    rf"(?:^|[,;.] | and | so )(?P<who>{NAME}|(?-i:[a-z]{{2,20}})(?= does the | .* now$)) (?:now )?"
    r"(?:does(?! not)|handles|owns|leads|manages|maintains|looks after|took over|is (?:now )?(?:doing|handling"
    r"|in charge of|responsible for)) (?P<definite>(?:all )?(?:the|our) )?(?P<duty>[\w -]{2,40}?)"
    r"(?: now| these days| from now on| instead(?: of \w+)?| from \w+)?(?:$|[,;.] )",
    re.IGNORECASE,
)

# Questions with a yes or no for each value, so that only a retraction of that value replaces it.
_VALUES = [
    ("allergy", _pattern(r"(?:(?:is|not|no longer|also|very|a bit|\w{2,12}ly) ){0,3}(?:allergic|an allergy) to (.+)")),
    ("allergy", _pattern(rf"(?:{_STOPPED} )?(?:has|have|got|outgrew) (?:an?|their) (?:severe |mild )?(\w+) allergy")),
    ("diet", _pattern(rf"(?:is |went |became |stopped being )?(?:no longer |not )?{_DIET}(?: now| any ?more)?$")),
    ("works at", _pattern(rf"(?:(?:{_STOPPED} )?works? (?:at|for)|left|quit(?: their job at)?) ({_CAPITAL}.*)")),
    *(
        (slot, _pattern(rf"(?:{_STOPPED} )?(?:{verbs}) {_THING}"))
        for slot, verbs in {
            "likes": "likes?|loves?|enjoys?|hates?|dislikes?|can not stand",
            "lives in": "lives? in",
            "eats": "eats?|eating",
            "drinks": "drinks?|drinking",
            "takes": "takes?|taking",
            "plays": "plays?|playing",
            "has": "(?:has|have)(?: got)?|owns?|sold",
            "speaks": "speaks?",
            "wears": "wears?|wearing",
            "teaches": "teach(?:es|ing)?",
            "supports": "supports?|supporting",
        }.items()
    ),
]
_HABIT = _pattern(
    rf"(?P<stopped>{_STOPPED} )?(?P<verb>smok|vap|driv|commut|deploy|releas|ship|work|run|swim|cycl)"
    r"(?:e|es|s|[nmp]?ing)?"
    r"(?P<rest> [\w -]{1,40}?)??(?: now| again| any ?more| (?:in|on) (?:the week of )?[\w ]{0,13}\d{4})?$"
)
_TOOL_CHOICES = [
    _pattern(rf"{_SWITCH}(?: [\w ]{{1,30}}?)? (?:from|off) (?P<old>.{{1,40}}?) (?:to|onto) (?P<new>.+)"),
    _pattern(rf"{_SWITCH} to (?P<new>.{{1,40}}?) from (?P<old>.+)"),
    _pattern(r"(?:replaced|swapped|dropped|ditched) (?P<old>.{1,40}?) (?:with|for|in favou?r of) (?P<new>.+)"),
    _pattern(r"uses? (?P<new>.{1,60}?),? (?:now,? )?(?:instead of|rather than) (?P<old>.+)"),
    _pattern(rf"(?:{_STOPPED} (?:uses?|using)|dropped|ditched|moved off) (?P<old>.+)"),
    _pattern(
        rf"(?:(?:this|the) (?:project|repo|codebase|team) (?:now )?)?(?:uses?|is {_ADVERBS}using|{_SWITCH} to"
        r"|is going with|decided (?:on|to use)|chose|settled on|deploys? to|hosts? on|runs? on"
        r"|it(?: i)?s(?= [\w.]+(?: now)?, not )) (?P<new>.+)"
    ),
]


def slots_of(predicate: str, today: date | None, context: str) -> tuple[str, ...]:
    """The predicate is a statement without whom it is about, and without contractions."""
    if _UNSURE.search(predicate):
        return ()
    found = [*_per_value(predicate), *_tools(predicate)]
    # "Ships on 3 May 2027" and "Ships on 9 June 2027" are two occasions, not one habit.
    if not found and (habit := _HABIT.match(predicate)) and (habit["stopped"] or not _YEAR.search(predicate)):
        found.append(f"habit {habit['verb']}{habit['rest'] or ''}".lower())
    # "Moved to Leeds in 2009" does not say where they live now.
    first = re.split(r"(?<=\w{3})\. ", predicate)[0]
    long_ago = today and "since" not in first and any(int(year) < today.year - 1 for year in _YEAR.findall(first))
    if not _PART_TIME.search(predicate) and not long_ago:
        found += _single_valued(first)
    # "I'm in Bristol now" may be said on a day trip.
    if (where := _WHEREABOUTS.search(predicate)) and (where[2] != "now" or _A_MOVE.search(written_out(context))):
        found += _single_valued(f"lives in {where[1]}")
    return tuple(dict.fromkeys(found))


def role_in(sentence: str, *, about_project: bool) -> str | None:
    """The slot of a duty that one person has, as in "Dana does the design reviews"."""
    text = written_out(sentence)
    role = _ROLE.search(text)
    if not role or not is_name(role["who"]) or _UNSURE.search(text) or _PART_TIME.search(role[0]):
        return None
    duty = role["duty"].lower()
    is_work = about_project or "process" in classes_in(duty)  # two friends can both do yoga
    if not is_work or duty != _object(duty) or duty.split()[0] in listed("common"):
        return None
    return f"who does {duty.removesuffix('s')}"


def _single_valued(predicate: str) -> Iterator[str]:
    yield from (slot for slot, pattern in _SINGLE.items() if pattern.match(predicate))
    if (job := _OCCUPATION.match(predicate)) and job[1].lower() in listed("occupations"):
        yield "occupation"
    if (home := _HOME.match(predicate)) and _is_place(home):
        yield "home"
        if home["place"] and " " not in predicate[home.end() :]:
            yield f"lives in {home['place'].lower().removesuffix('s')}"
    if attribute := _ATTRIBUTE.match(predicate):
        what, value = attribute["what"].lower(), attribute["value"]
        # "Manager is Priya" names one; "Manager is strict" does not.
        names_one = not value.islower() or re.search(r"[\d/]", value) or is_tool(_object(value))
        if what.startswith(("favourite ", "favorite ")):
            yield "favourite " + what.partition(" ")[2].replace("color", "colour")
        elif what in listed("single") and (names_one or what.endswith(("name", "branch"))):
            yield what.replace("time zone", "timezone")


def _is_place(home: re.Match[str]) -> bool:
    """People also move to a new team, a Mac or Vim."""
    place, rest = home["place"], home.string[home.end() :]
    if not place:
        return True
    if place.islower() and (" the " in home[0] or not re.match(r"$|,| (?:now|in|on|last|with|since)\b", rest)):
        return False
    is_other = re.search(r"\b(?:team|department|plan|for (?:notes|email|hosting)|time)\b", rest, re.IGNORECASE)
    return not is_other and (not is_common(place) or (place == "New" and rest[1:2].isupper()))


def _per_value(predicate: str) -> Iterator[str]:
    for slot, pattern in _VALUES:
        if (found := pattern.match(predicate)) and " and " not in found[1]:
            value = _object(found[1])
            if value and (slot in ("allergy", "works at") or value == " ".join(words(found[1])).removeprefix("a ")):
                yield f"{slot} {value.removesuffix('s')}"
                return


def _tools(predicate: str) -> Iterator[str]:
    choice = next(filter(None, (pattern.match(predicate) for pattern in _TOOL_CHOICES)), None)
    if choice is None:
        return
    named = choice.groupdict()
    found = _PURPOSE.search(named.get("new") or named["old"])
    purpose = " ".join(word for word in words(found[1]) if word not in listed("no_purpose")) if found else ""
    suffix = f" for {purpose}" if purpose else ""
    for role, phrase in named.items():
        tool = _object(phrase)
        if not tool or len(tool.split()) > 3 or (role == "new" and re.match(r"\S+ (?:and|to|with) ", phrase)):
            continue
        has_many_uses = tool in listed("versatile") or (" " in tool and not is_tool(tool))
        yield f"uses {tool}{suffix if has_many_uses else ''}"
        if role == "new" and not _PART_TIME.search(predicate):
            yield from (kind + suffix for kind, tools in table("tools").items() if tool in tools)
            if version := re.fullmatch(r"([a-z]+) v?\d[\d .]*", tool):
                yield f"{version[1]} version{suffix}"


def _object(phrase: str) -> str:
    named = _OBJECT_END.split(phrase, maxsplit=1)[0].lower().strip("`\"' .")
    return re.sub(r"^(?:an?|the|their) ", "", named)
