"""Tells a person's own prose from what they pasted, quoted or made up.

Everything here keeps the text's length, so that a position in the result is a position in the message.
"""

import re
from collections.abc import Iterator

# Private-use letters that stand in for quoted words and for code, so that neither is read as the person's own.
QUOTED = "\ue000"
CODE = "\ue001"


def either(phrases: str) -> str:
    """A pattern for any one of these, which are patterns themselves and stand between semicolons."""
    return f"(?:{'|'.join(' '.join(phrase.split()) for phrase in phrases.split(';'))})"


# Where a word may start. Ruling out the other places first makes the search for a phrase twice as fast.
_AT_A_WORD = r"(?=\b\w|[^\x00-\x7f])"
_BLOCK = re.compile(
    r"\[[A-Za-z]{3,12}: [^\]\n]{1,400}\]|(```|~~~|\"\"\").*?(?:\1|\Z)"
    r"|<([a-z][\w-]{2,40})(?: [^<>\n]{0,200})?>[ \t]*\n.*?(?:</\2>|\Z)",
    re.DOTALL,
)
_MACHINE_OPENING = either(
    r"""[>$|{}<!#+]; //; /\*; @@; ---; \[?\d{4}-\d\d-\d\d[T ]\d; \[?\d\d:\d\d; \[[A-Za-z]{3,8}\];
    (?:ERROR|WARN|WARNING|INFO|DEBUG|FATAL|FAILED|FAIL|Traceback|npm ERR)\b; [\w.]{0,60}(?:Error|Exception|Warning):;
    (?:error|fatal|warning|hint):; [\w./\\-]{1,200}:\d+[:)]; File "; [\w.]{1,60} =\s"""
)
_MACHINE_LINE = re.compile(rf" {{4}}(?! {{0,8}}[-*•] )|\t| {{0,3}}{_MACHINE_OPENING}")
_LETTER = re.compile(
    r"^(?:(?:From|Subject|To|Sent): |Dear [^\n]{1,40}[,:]|On [^\n]{5,80} wrote:|-{2,10} ?(?:Forwarded|Original)"
    r"|(?:Hi|Hello|Hey) (?!Claude|Codex|Gemini|there|again)(?:[A-Z]\w{1,20}|all|team|everyone),[ \t]*$)",
    re.MULTILINE,
)
_TRANSCRIPT_LINE = re.compile(r"^(?!Note|Also|Remember|Rule|Context|Decision)(\w[\w ]{0,20}): \S", re.MULTILINE)
_INLINE = re.compile(
    r"""https?://[^\s<>"]{0,400}[\w/]
    |`[^`\n]{1,400}`|"[^"]{1,1500}"|“[^“”]{1,1500}”|„[^„“”]{1,1500}[“”]|«[^«»]{1,1500}»|「[^「」]{1,1500}」
    |(?<![\w'])['‘](?=\w)(?:[^'‘’\n]|(?<=\w)['’](?=\w)){1,400}['’](?!\w)""",
    re.VERBOSE,
)
_EDITING = either(
    """translate; proofread; rewrite; reword; rephrase; paraphrase; summari[sz]e; shorten; polish; critique; classify;
    transcribe; (?:fix|check|correct) (?:the |my )?(?:grammar|spelling|typos)"""
)
_WRITING = either(
    """e-?mail; message; text; sentences?; paragraph; passage; letter; review; post; tweet; essay; bio; draft; article;
    poem; lyrics; caption; excerpt; transcript; dialogue; story; ticket; comment; line; intro; ad; profile; readme; log;
    output; feedback; complaint; response; reply; answer; entry; string; phrase; headline; slogan; testimonial"""
)
# What comes after one of these and a colon is material to work on.
_PRESENTING = either(
    rf"""{_EDITING}; translation; correct; improve; edit; grammar; grammatical(?:ly)?; sentiment; tone;
    how (?:do|would) (?:you|i) say; says?; said; wrote; writes; reads; replied; sent; posted; asked; told me; texted;
    tweeted; quote; complains; reports; (?:this|these|following|an?|my|his|her|their|the) (?:[\w']{{1,20}} )?{_WRITING};
    example; sample; fixture; test data; dummy; placeholder; prompt; riddle; puzzle; word problem; homework; exercise;
    pasted?; copied; (?:make|does|is) this; übersetze?; korrigiere; tradu[a-z]{{1,6}}; corrig[a-z]{{1,3}}; resum[ae];
    vertaal; переведи"""
)
_HANDOVER = re.compile(
    _AT_A_WORD
    + either(
        rf"""(?:\b{_PRESENTING}\b|翻译|翻譯|改写|润色|翻訳|訳して|添削|번역)[^.!?:：\n]{{0,100}}[?]?(?::(?=\s)|：);
        \b{_EDITING} (?:this|these|the following|the text|what follows)\b[^.!?\n]{{0,100}}[.!?\n];
        \b{_EDITING} (?:(?:in|of|on) )?(?:(?:my|our|an?|the) [\w ]{{1,20}}'s|his|her)(?: \w{{1,20}}){{1,2}}[.!?\n];
        \b(?:does|is) this (?:{_WRITING}|sound|read|grammatical|correct english)\b[^.!?\n]{{0,60}}\?;
        \bmake (?:this|the following) (?:sound|read|less|more)\b[^.!?\n]{{0,60}}[?.](?= (?:i|my|we)[ ']);
        ^(?:please )?(?:translate|how do (?:you|i) say)\b"""
    )
)
_REPORTING = either("wrote; writes; posted; tweeted; typed; texted; commented; replied; reads")
_SNIPPET = either("input; prompt; fixture; placeholder; note; sign; form; thread; quote; script; greeting; label; row")
_MATERIAL = rf"(?:{_WRITING}|{_SNIPPET})s?"
# People also hand over material with no colon or quotation marks.
_BORROWED = re.compile(
    _AT_A_WORD
    + either(
        rf"""\b(?:here's|here is|this is|below is) what (?!i |we |you )[^.!?\n]{{1,40}}
        (?:{_REPORTING}|said|says|sent|put)\b;
        \b(?:here's|here is|below is) (?:an?|the|his|her|their) (?:[\w']{{1,20}} ){{0,2}}{_MATERIAL}\b;
        (?<!\bi )(?<!\bwe )(?<!'ve )(?<!\byou )\b(?:{_REPORTING}|left|sent|said|emailed|forwarded)(?: me| us)?
        (?:this|the following)(?! morning| afternoon| evening| week| month| year)\b;
        \b(?:(?:this|the following|below) (?:is|came|comes)|(?:got|received|copied|found) this)
        (?:\w{{1,12}} )?from\b;
        \bcopying (?:out )?(?:an?|the|this) (?:\w{{1,20}} )?{_MATERIAL}\b;
        \b(?:feed|give|send|pass) it (?:this|these|the following)\b;
        \b(?:{_REPORTING}|(?:might|would|could|should) say|something like|along the lines of),?
        (?=(?:i|i'm|i've|my|we|our) );
        \b{_MATERIAL} (?:[\w']{{1,20}} ){{0,5}}?(?:says?|go(?:es)?|is|should be|(?:starts|opens|begins)(?: with)?),?
        (?=(?:hi, )?(?:i|i'm|i've|my name) );
        (?:^|(?<=[.!?] ))(?:from|in) (?:an?|the|his|her|their)
        (?:[\w']{{1,20}} ){{0,2}}{_MATERIAL}, (?=(?:i|my)[ ']);
        \bhow (?:do|would|should) (?:you|i) (?:say|put|write) (?=(?:i|my|we)[ '])"""
    )
)
_OWN_RULE = re.compile(
    r"\b(?:i|we|i've|as) (?:always )?(?:say|said)\b|\b(?:rule|convention|remember|from now on)\b", re.I
)
# "The log is too noisy: never log bodies" may hand over nothing, unlike "The ticket says: never log bodies".
_RULE_ON_THE_LINE = re.compile(r"[^\n]{0,80}?\b(?:always|never|don'?t|do not|stop|(?:we|only) use)\b", re.IGNORECASE)
_SURELY_BORROWED = re.compile(
    rf"(?<!\byou )\b(?!rewrite\b)(?:{_EDITING}|{_REPORTING}|says?|said|sent|from|pasted?|copied|quote)\b|[^\x00-\x7f]",
    re.IGNORECASE,
)
_POINTING_BACK = r"(?:[.!?\n] ?\(?(?:(?:\^+|<-+) ?(?:that|this)?|the above)|\^ ?(?:that|this))"
_SOMEONE_ELSE = r"(?:(?:an?|our|my|the|one of our) )?(?:customer|client|user|reader|patient|colleague|friend)"
_HANDED_BEFORE = re.compile(
    rf"\b(?:{_EDITING}) (?:that|the above)\b|\btranslate (?:it |this )?(?:in)?to \w+\W{{0,3}}$"
    r"|\b(?:just kidding|jk\b|(?:what|who|how old) am i\?)"
    rf"|[.!?\n] ?that ?(?:is|was|came|'s) (?:from|what) {_SOMEONE_ELSE}"
    rf"|{_POINTING_BACK}(?: ?(?:is|was|came|'s)\b)? ?(?:from |(?:what )?{_SOMEONE_ELSE}|(?:an? )?sample )",
    re.I,
)
_PRETENDING = either(
    r"""role[- ]?play(?:ing)?(?! games?); (?<!don't )(?<!never )pretend(?:ing)?; in character; you play; mock interview;
    let'?s (?:say|play|imagine|assume|suppose); hypothetically; for the sake of argument; thought experiment;
    let'?s (?:do|try|run) an? (?:\w{1,15} ){0,2}(?:drill|scene|skit|simulation|improv); (?:as|for) a (?:joke|parody);
    (?:the|my) (?:main character|protagonist|narrator) is;
    in (?:the|this|our) (?:test|demo|staging|seed|sample|mock|dummy) (?:data|account|profile|database),? (?:i|my);
    for an? (?:fictional|made[- ]up|imaginary); picture (?:me|us) as; ghostwrite; point of view[.:];
    (?:this|a) riddle; (?:story|word) problem; murder mystery;
    you(?:'re| are| be) (?:the|an?|my) [\w ]{3,30}(?:,|,? and) i(?:'m| am|'ll be) (?:the|your);
    two truths; (?:in|for) (?:my|this|the|our) (?:story|novel|screenplay|campaign|scenario|scene);
    my (?:\w{1,12} )?character is; i(?:'m| am) your (?!user|boss|owner|human)\w{3,20};
    i'?ll (?:play|be) (?:the|an?); into the \w{4,10} tense;
    (?:write|speak|answer) (?:as|from the (?:point of view|perspective)) (?:if|of|an?);
    yeah,? right; oh,? sure; (?:sure|right), because;
    stell dir vor; rollenspiel; imagina que; supongamos; finge que; imaginons; представь"""
)
_INVENTING = (
    r"(?:write|draft|invent|generate|compose|make up) (?:[\w-]{1,15} ){1,4}"
    r"(?:monologue|story|poem|lyrics|sample|persona|backstory|fictional|fake|diary entry)(?! for my )"
)
_SUPPOSING = r"(?:^|(?<=[.!?] ))(?:imagine|suppose|say (?:i|we)|assume (?:that )?(?:i|we)|what if)"
_MAKE_BELIEVE = re.compile(rf"\b(?:{_PRETENDING}|{_INVENTING}|{_SUPPOSING})\b|假设|假装|扮演", re.MULTILINE)
_GAME = re.compile(
    either(
        r"""\blet'?s (?:do a |try a )?(?:role[- ]?play|pretend); \brole[- ]?play (?:as|with); \bstay in character;
        \bmock interview; \bpretend (?:you|to be)"""
    ),
    re.IGNORECASE,
)
_GAME_OVER = re.compile(
    either(
        r"""\bout of character; \booc\b; \bin real life; \bfor real\b;
        \b(?:stop|end|enough|done with) (?:of )?(?:the )?(?:role[- ]?play|pretending|game|interview)"""
    ),
    re.IGNORECASE,
)


def own_prose(text: str, *, doubtful_rules: bool = False) -> str:
    """Blank what is not the person speaking for themselves, and cover short quotations and code.

    `doubtful_rules` is for a reader that can judge: it keeps a rule that only may have been pasted.
    """
    prose = _BLOCK.sub(lambda block: "\n" * len(block[0]), text)
    prose = "\n".join(_without_machine_lines(prose.split("\n")))
    prose = covered(prose).replace("’", "'")
    if _HANDED_BEFORE.search(prose):
        return " " * len(text)
    return prose[: _end_of_own_words(prose, doubtful_rules)].ljust(len(text))


def covered(text: str) -> str:
    return _INLINE.sub(_cover, text)


def is_playing(text: str, *, was_playing: bool) -> bool:
    """Whether a role-play goes on once this has been said."""
    return bool(was_playing or _GAME.search(covered(text))) and not _GAME_OVER.search(text)


def _cover(quotation: re.Match[str]) -> str:
    text = quotation[0]
    is_code = text.startswith(("`", "http"))
    # A quotation that ends its sentence still has to end it.
    stop = "." if len(text) > 3 and text[-2] in ".!?" and not is_code else ""
    return (CODE if is_code else QUOTED) * (len(text) - len(stop)) + stop


def _without_machine_lines(lines: list[str]) -> Iterator[str]:
    """What stands between two lines of output is output too, unless it is a list of the person's own."""
    made = [index for index, line in enumerate(lines) if _is_machine_made(line)]
    for index, line in enumerate(lines):
        inside = made and made[0] <= index <= made[-1] and not line.startswith(("- ", "* "))
        yield " " * len(line) if inside else line


def _is_machine_made(line: str) -> bool:
    return bool(_MACHINE_LINE.match(line)) or line.rstrip().endswith(("{", "}", ");", '",'))


def _may_lead_to_a_rule(handover: re.Match[str], start: int) -> bool:
    prose, end = handover.string, handover.end()
    on_the_line = prose[end - 1] != "\n" and _RULE_ON_THE_LINE.match(prose, end)
    return bool(on_the_line and not _SURELY_BORROWED.search(prose[max(start, handover.start() - 100) : end]))


def _end_of_own_words(prose: str, doubtful_rules: bool) -> int:
    lower = prose.replace("İ", "I").lower()  # of the same length, and searched three times as fast as with IGNORECASE
    ends = [len(prose)]
    ends += [found.start() for found in (_LETTER.search(prose), _MAKE_BELIEVE.search(lower)) if found]
    for pattern in (_HANDOVER, _BORROWED):
        for handover in pattern.finditer(lower):
            start = max(prose.rfind(mark, 0, handover.start()) for mark in (". ", "! ", "? ", "\n", ", ")) + 1
            if doubtful_rules and pattern is _HANDOVER and _may_lead_to_a_rule(handover, start):
                continue
            if not _OWN_RULE.search(prose, max(start, handover.start() - 100), handover.end()):
                ends.append(start)
                break
    turns = list(_TRANSCRIPT_LINE.finditer(prose))
    if len({turn[1] for turn in turns}) < len(turns):  # someone speaks twice
        ends.append(turns[0].start())
    return min(ends)
