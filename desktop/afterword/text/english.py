"""Shared word lists, and contractions. Most are English alone: other languages lose a refinement, and no more."""

import re

STOP_WORDS = frozenset(
    """a about after again all also am an and any anything are as at be because been before being between both but by
    can could d did didn do does doesn doing don done during each ever for from get got had has have having he her here
    hers him his how i if in into is isn it its just kind kinds ll m many me might mine more most much my myself no not
    now of off on once only or other our ours out over own please re s same she should so some something such t than
    that the their theirs them then there these they thing things this those through to too type types until up us ve
    very was wasn we were what when where whether which while who whom whose why will with would you your yours
    """.split()  # noqa: SIM905
)

# Greetings, thanks and praise.
PLEASANTRIES = frozenset(
    """absolutely agree amazing anyway appreciate awesome bet bye certainly cheers congrats congratulations cool course
    definitely enjoy exactly excellent fantastic fun glad going good great guess haha happy hear hello help helpful
    helps hey hi hope idea incredible keep know let look looks lot love lovely luck means nice oh ok okay perfect
    question really right see sorry sound sounds sure thank thanks totally true welcome well wonderful wow yeah yep yes
    """.split()  # noqa: SIM905
)

# A question asks "what did I buy", and the answer says "bought", which no stemmer connects.
_IRREGULAR = """become/became begin/began/begun break/broke/broken bring/brought build/built buy/bought catch/caught
    child/children/kid choose/chose/chosen come/came draw/drew/drawn drink/drank drive/drove/driven eat/ate/eaten
    fall/fell/fallen feed/fed feel/felt fight/fought find/found fly/flew/flown forget/forgot/forgotten give/gave/given
    go/went/gone grow/grew/grown hear/heard hold/held keep/kept know/knew/known lead/led leave/left lend/lent lose/lost
    make/made meet/met pay/paid ride/rode/ridden run/ran say/said see/saw/seen sell/sold send/sent shoot/shot
    sing/sang/sung sleep/slept speak/spoke/spoken spend/spent steal/stole/stolen swim/swam take/took/taken teach/taught
    tell/told think/thought throw/threw/thrown wake/woke wear/wore/worn win/won write/wrote/written"""
FORMS = {form: tuple(group.split("/")) for group in _IRREGULAR.split() for form in group.split("/")}

MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905
_TIMES = "today tomorrow yesterday morning afternoon evening night spring summer autumn winter"
CALENDAR = frozenset([*_TIMES.split(), *MONTHS, *WEEKDAYS, *(f"{day}s" for day in WEEKDAYS)])
_NUMBERS = "one two three four five six seven eight nine ten eleven twelve"
NUMBERS = {word: number for number, word in enumerate(_NUMBERS.split(), 1)}

# The person, in their own sentence and in the assistant's.
SPEAKER = re.compile(r"(?i)\b(?:i|im|my|me|mine|myself)\b")
LISTENER = re.compile(r"(?i)\b(?:you|your|yours|yourself|user)\b")

COMPLAINT = re.compile(
    r"\b(?:stop|quit|again|enough|ugh+|no more|you (?:keep|forgot)|keep \w+ing|told you|i (?:already )?said)\b", re.I
)
# An opening that tells the assistant what it did, as "You edited the wrong file" does.
REPROACH = re.compile(
    r"you(?:(?:'ve| have)?(?: just| still)? \w+[^e\W]ed|(?:'?re| are| were)(?: still)? (?!going )\w{2,}ing)\b", re.I
)
NEGATION = re.compile(
    r"""\b(?:no|not|never|none|nothing|nobody|neither|nor|without|cannot|(?:do|does|ca|wo|is)nt|avoid\w*|dislikes?
    |hates?|quit|stop(?:s|ped)?|gave\ up|instead\ of|rather\ than|ban(?:s|ned)?|forbid\w*|skips?|drop(?:s|ped)?
    |used\ to|nicht|kein\w*|nie|niemals|ohne|nunca|sin|pas|jamais|sans|não|sem|non|mai|niet|geen
    |не|нет|никогда)\b|n't\b|[不没别]|ない|ません|않""",
    re.IGNORECASE | re.VERBOSE,
)


_CONTRACTIONS = [
    (re.compile(pattern, re.IGNORECASE), full)
    for pattern, full in (
        (r"\bcan(?:'?t|not)\b", "can not"),
        (r"\bwon'?t\b", "will not"),
        (r"\b(do|does|did|is|are|was|were|has|have|would|should|must)n'?t\b", r"\1 not"),
        (r"\b(i)'?m\b", r"\1 am"),
        (r"\b(i|we)'?ve\b", r"\1 have"),
        (r"\b(we|they)'re\b", r"\1 are"),
        (r"\b(s?he(?='?s\b)|it(?=')|that|who)'?s\b", r"\1 is"),
        (r"'ll\b", " will"),
        (r"'d\b", " would"),
    )
]


def written_out(text: str) -> str:
    """Without contractions, whether they were typed with an apostrophe or not."""
    text = text.replace("’", "'")
    for pattern, full in _CONTRACTIONS:
        text = pattern.sub(full, text)
    return text
