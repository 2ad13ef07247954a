"""Finds secrets by a cue beside them: a word for a secret, an account's name, a command, a link.

The closer a value is tied to its cue, the less random it has to look. Randomness alone is never enough.
Stored fingerprints depend on what these rules masked, so they may only gain. Raise `upgrades.MASKING_RULES` for a
new finder, and list it with that edition.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import islice

from afterword.capture.secret_shapes import has_shape, shapes_at
from afterword.capture.secret_values import (
    BESIDE,
    FAR,
    INTRODUCED,
    PLACEHOLDER,
    ValueKind,
    is_bare_key,
    is_invented,
    is_key,
    is_made_up,
    is_password,
    value_kind,
)
from afterword.store.upgrades import MASKING_RULES

MASK = "[secret]"

Span = tuple[int, int]
Accepts = Callable[[str, int], bool]  # a value, at a distance from its cue

# Matched in lower case, at the end of a run of letters. With `<` it must be the whole run; `*` is any ending.
_CUES = {
    "password": """passw[dor]* passphrase passcode passord* storepass keypass securestring pwd <pass <pw <mdp <passe
        <senhas? <creds credentials? <log-?in identified kennw[oö]rt* wachtwoord contrase[ñn]as? l[öo]senord*
        adgangskode* salasan* jelsz[óa]* <has[łl][oa] hesl[oa] parol[aă] şifre* <sandi khẩu κωδικ* парол* סיסמ*
        مرور رمز पासवर्ड รหัสผ่าน
        密[码碼] 口令 パスワード 비밀번호 암호""",
    "key": r"""secret[oa]?s?(?!]) tokens? <auth authorization bearer jeton
        токен* секрет* 令牌 密[钥鑰] 秘钥 トークン 토큰""",
    "cookie": "sess(?:ion)?(?:_?id)?(?==) sid(?==)",
    "any_key": """keys?(?:_base)? <cl[ée]f?s? <claves? <chaves? chiave schl[üu]ssel sleutel nyckel klucz anahtar* kunci
        ключ* مفتاح מפתח キー 키""",
    "digits": "<pin <cv[vc] <otp <code <codes",
    "words": "phrase mnemonic",
    "sign_in": r"<log(?:ged|ging)? <sign(?:ed|ing)? <sign-?in <authenticate auth(?=\() <unlock <decrypt <ssh",
    "account": "<admin <root user(?:name)? <account",
    "input": "<echo <printf [<]<<",
}
_STEMS = [(kind, stem) for kind, stems in _CUES.items() for stem in stems.split()]
_KINDS = [*(kind for kind, _ in _STEMS), "option", "option", "link", "account"]
# Each choice opens with a literal, which makes the search quick, and ends in an empty group that tells which it was.
_CUE = re.compile(
    "|".join(re.sub(r"^<(.)", r"\1(?<![a-z].)", stem).replace("*", r"[^\W\d_]*+") + "(?![a-z])()" for _, stem in _STEMS)
    + r"|-(?<!..)(?:p|[awu]$|-user\b)()|sudo$()|://()|@(?<=\w.)(?=[\w-]+\.[a-z])()"
)
_OPENS_SECRET_KEY = re.compile(
    r"(?:api|access|secret|private|account|signing|encryption|master|licen[cs]e|auth|app|client)[ _-]?$|(?-i:[A-Z]_$)",
    re.IGNORECASE,
)
_OPENS_CODE = re.compile(r"(?:pin|security|verification|2fa|door|alarm|one-time|login) $", re.IGNORECASE)
_OWNED = re.compile(r"\b(?:my|our|mein|mi|mon|minha|the \w+)(?: [\w-]+){0,2} $", re.IGNORECASE)
_OPENS_SPARE_CODES = re.compile(r"(?:backup|recovery) $", re.IGNORECASE)
_TAKES_INPUT = re.compile(r"(?i)log-?in|passw|passphrase|secret|token|_key\b|crypt|kinit|unlock|keyring")
_TAKES_PASSWORD = re.compile(r"(?:mysql|mariadb|mongo|sshpass|redis|sqlcmd|ldap|login|curl|zip|7z|rar)[^\n]*$")
# What it names is no secret, however near to one it stands.
_NO_SECRET = (
    r"(?:name|commit|hash|sha\d*|uuid|digest|version|branch|model|fingerprint|cache|primary|public|idempotency)"
)
_OTHER_LABEL = re.compile(
    r"(?:(?<![a-z])(?:for|on|at|of|in|from|ids?|sub|user|host|port|db|-[uhd])|(?-i:[a-z]I[dD])"
    rf"""|{_NO_SECRET}(?: is| was)?)[\s"'`*:=(]*$""",
    re.IGNORECASE,
)
_OTHER_KEY = re.compile(rf"{_NO_SECRET}[ _-]?$", re.IGNORECASE)

_QUOTED = r"""\\?["'`“‘](?P<quoted>[^\n"'`”’]{1,4000}?)\\?["'`”’]"""
_VALUE = rf"""(?:{_QUOTED}|(?P<bare>[^\s"'`]{{1,256}}))"""  # a longer one is judged by its start
_ASSIGNED = re.compile(
    r"""(?:[\\"'*\]]{0,2}(?:: ?(?:str|string)(?= ?=))?[ \t]{0,8}(?:=>|:=|[:=：])\*{0,2}[ \t]{0,8}"""
    rf"""|["']?\s+value: ?|(?: by)? (?=')){_VALUE}|>(?P<element>[^<\n]{{1,250}})</""",
    re.IGNORECASE,
)
_IS = r"(?: (?:for|to|of|on|at) [^\n,;:=]{1,50}?)?(?:['’]s| (?:is|was|ist|es|est|é|to|as))(?: now| still| just)?:? "
_SPOKEN = re.compile(
    rf"{_IS}(?:{_QUOTED}|(?P<bare>[^\W\d_]{{3,}}(?:(?: [a-z]{{3,12}}){{3,7}}|(?:-[a-z]+){{2,}})?|\d{{4,}})"
    r"(?=$|[\n.,;!)]| (?:and|but|so|if|for|btw|[-–—]) ?))",
    re.IGNORECASE,
)
_FOLLOWING = re.compile(rf"""(?:{_IS}|["'], ?| ){_VALUE}""", re.IGNORECASE)
_DIGITS = re.compile(rf"(?: number)?(?:{_IS}|\W{{1,4}})(?P<bare>\d{{3,8}})(?![\w-]|\.\d)", re.IGNORECASE)
_WORDS = re.compile(rf"(?:{_IS}|\W{{1,5}})(?P<bare>[a-z]{{3,8}}(?: [a-z]{{3,8}}){{11,23}})\b", re.IGNORECASE)
_ARGUMENT = re.compile(rf"""(?:(?<=[ur])[ =]["']?[^\s:"']{{1,100}}:|(?<![ur]) ?){_VALUE}""")
_GROUPS = re.compile(rf"(?:{_IS}|(?: \w+){{0,3}}: )(?P<bare>[a-z]{{4}}(?: [a-z]{{4}}){{3}})(?![\w ])", re.IGNORECASE)
_ACCOUNT = r"""[`"']?[A-Za-z][\w.@+\\-]{1,60}+"""
_PAIRED = (
    r"""[`"']?(?P<joint> [/:] |[/:]|(?<=["']), ?(?=["'])|,? (?:and|with|using) | )[`"']?(?P<bare>[^\s"'`]{6,99})"""
)
_AFTER_ACCOUNT = re.compile(rf"[\w.@-]{{0,80}}+{_PAIRED}")
_AFTER_LABEL = re.compile(rf"(?: is| are)?[^\w\n]{{1,4}}?{_ACCOUNT}{_PAIRED}")
_OPENS_ACCOUNT = re.compile(r"\b(?:as|with|using|type|enter) |(?<=\w)\(")
_AFTER_SIGN_IN = re.compile(_ACCOUNT + _PAIRED)
_TYPED_IN = re.compile(r"""(?!as)\w+ [`"']?(?P<bare>[^\s"'`]{8,99})""")
_GOES_IN = re.compile(r"(?i)[ -]?(?:in|on)(?:to)?\b")
_ADDS_USER = re.compile(r"(?:net |add_?|create[_-]?)$")
_PIPED = re.compile(
    rf"""(?: -\w+| ["']?%s\S*)* {_VALUE} ?\|(?! ?(?:[a-z]?grep|rg|sed|awk)\b)(?P<command>[^\n|;&]{{1,150}})"""
)
_IN_LINK = re.compile(
    r"""(?<=://)[^\s:/@"']{0,100}:(?P<quoted>[^\s/"']{1,250})@(?=[\w\[])|(?<=://)(?P<element>[\w-]{20,250})@
    |(?:[?&\#;](?:[\w-]{0,30}(?:token|secret|signature|api_?key)|key|code|oobcode|sig|otp|ticket|jwt|auth|magic)=
      |/(?:magic|reset|verify|confirm|invite|activate|log-?in|sign-?in|password)[\w-]{0,15}[/\#](?:[\w-]{1,15}/){0,2}
      |hooks\.slack\.com/\w+/|/api/webhooks/)(?P<bare>[^\s"'`<>&\#?)\]]{6,})""",
    re.IGNORECASE | re.VERBOSE,
)
_TOKEN = re.compile(r"""(?:[A-Za-z_-][\w-]{1,40}[=:](?![=/])|[(=:]+|\*\*)?(?P<bare>[^\s"'`“”‘’«»|<>\u2e80-\uffef]+)""")
_LONE = re.compile(
    r"""\n(?:\s|```\w*\n){0,99}+(?:[-*>] |\d+[.)] )?[`"'*]{0,2}(?P<bare>[^\s"'`]{1,4000})[`"',.]{0,2}[ \t]*(?=\n|$)"""
)
_INTRODUCES = re.compile(r"""(?:\b(?:is|was|be|now|to|ist|lautet|es|est|é|è|это)|[:=>|/–—"'`])[\s"'`*]*$""")
_VALUE_LIKE = re.compile(r"[\d!@#$%^&+~]|[a-z][A-Z]")
_SPARE_CODE = r"(?:(?=[\w-]{0,12}\d)[A-Za-z\d]{4,6}(?:-[A-Za-z\d]{4,6}){1,5}|\d{8,10})"
_SPARE_CODES = re.compile(rf"(?:{_IS}|:)?(?:[\s,`*-]{{0,9}}{_SPARE_CODE}\b){{1,20}}", re.IGNORECASE)
_LINE = re.compile(r"[^\n]{1,600}")
_REST_OF_HEADING = re.compile(r"(?: #?\d{1,2})?:? *\n")  # of "Key #1", which can name only the line below
_TABLE = re.compile(r"(?:\n\|[^\n]{0,600}){1,50}")
_REST = re.compile(r"""[^\s"'`]*""")

_WORDS_AFTER = 14
_WORDS_BEFORE = 6
_SIGN_IN_REACH = 60  # characters
_NEED_IN = ("log", "logged", "logging", "sign", "signed", "signing")


@lru_cache(maxsize=4096)
def _cues_in(word: str) -> tuple[tuple[str, int, int], ...]:
    lowered = word.replace("İ", "I").lower()  # the one letter whose lower case is longer
    return tuple((_KINDS[(cue.lastindex or 0) - 1], *cue.span()) for cue in _CUE.finditer(lowered))


def may_matter(word: str) -> bool:
    """False for most words. Only the others need to be passed to `secrets_at`."""
    return bool(_CUE.search(word.lower()) or has_shape(word))


def secrets_at(text: str, start: int, end: int, edition: int = MASKING_RULES) -> Iterator[Span]:
    """The secrets that the word at this place is, or points to, by that edition of the rules."""
    if has_shape(word := text[start:end]):
        yield from shapes_at(text, start, end)
    done = 0
    for kind, first, last in _cues_in(word) if len(word) < 100 else _cues_in.__wrapped__(word):
        if kind == "link":
            yield from _in_link(text, start + last, end)
            return
        if start + first >= done and word[first - 1 : first] != "/":  # not in a secret, a path or a closing tag
            for finder, since in _FINDERS[kind].items():
                for span in finder(text, start + first, start + last) if since <= edition else ():
                    done = span[1] if span[0] < end else done
                    yield span


def values_at(text: str, start: int, end: int) -> Iterator[Span]:
    """Whatever follows a cue in this word, secret or not. An earlier version may have masked it."""
    for kind, _, last in _cues_in(text[start : min(end, start + 100)]):
        if kind in ("password", "key", "any_key", "cookie"):
            found = _ASSIGNED.match(text, start + last) or _FOLLOWING.match(text, start + last)
            if found and (kind == "password" or not found[0].strip().isalpha()):
                yield (span := _span(found))
                if text.startswith("**", span[1]):
                    yield span[0], span[1] + 2


def asks_for_secret(reply: str, last_words: Iterable[str]) -> bool:
    """Whether its end names one, so that what the person says next may be the value alone."""
    kinds = {kind for word in last_words for kind, _, _ in _cues_in(word)}
    return not kinds.isdisjoint(("password", "key", "any_key")) or ("sign_in" in kinds and reply.endswith("?"))


def secrets_in_answer(text: str) -> Iterator[Span]:
    def accepts(value: str, distance: int) -> bool:
        is_name = value.islower() and value_kind(value) is ValueKind.NAME  # of a model or a branch
        return (is_password(value, max(distance, BESIDE)) and not is_name) or is_key(value, INTRODUCED)

    tokens = list(islice(_TOKEN.finditer(text, 0, 4000), _WORDS_BEFORE + 1))
    return _judged(text, tokens if len(tokens) <= _WORDS_BEFORE else [], accepts)


def _password(text: str, start: int, end: int) -> Iterator[Span]:
    cue = text[start:end].lower()
    is_sure = not cue.startswith(("log", "cred")) and (
        cue not in ("pass", "passe") or text.endswith(("_", " de "), 0, start)
    )
    tied = _ASSIGNED.match(text, end)
    if tied and (cue != "identified" or " by " in tied[0].lower()) and _is_assigned(text, start, tied, is_sure):
        yield _span(tied)
    elif is_sure and cue != "identified" and (spoken := _SPOKEN.match(text, end)) and _is_spoken(text, start, spoken):
        yield _span(spoken)
    elif is_sure or re.match(r"\w*(?::| is| are| ist| est)", text[end : end + 6]):
        if cue != "identified":
            yield from _near(text, start, end, lambda value, far: is_password(value, far) or is_key(value, far))
    elif cue != "identified" and (following := _ARGUMENT.match(text, end)):  # as in "wifi pass"
        yield from _judged(text, [following] if following["bare"] else [], lambda v, _: len(v) > 9 and is_password(v))


def _credentials(text: str, start: int, end: int) -> Iterator[Span]:
    if text[start:end].lower().startswith(("log", "cred")):
        yield from _sign_in(text, start, end)
        yield from _paired(text, _AFTER_LABEL.match(text, end))
    elif (groups := _GROUPS.match(text, end)) and is_made_up(groups["bare"].split()):  # an app password
        yield _span(groups)


def _sign_in(text: str, start: int, end: int) -> Iterator[Span]:
    """As in "log in as admin / X", "unlock it with X" and `login("admin", "X")`."""
    if text[start:end].lower() in _NEED_IN and not _GOES_IN.match(text, end):
        return
    line_end = min(_end_of(_LINE, text, end), end + _SIGN_IN_REACH)
    for opening in _OPENS_ACCOUNT.finditer(text, end, line_end):
        yield from _paired(text, _AFTER_SIGN_IN.match(text, opening.end()), in_prose=True)
        if (typed := _TYPED_IN.match(text, opening.start())) and is_invented(_value(typed)):
            yield _span(typed)


def _account(text: str, start: int, end: int) -> Iterator[Span]:
    """The cue is the account's name, as in "admin / X", or comes before it, as in "user: kim / X"."""
    if not text[start:end].lower().startswith(("user", "account")):
        is_whole = text[start] == "@" or text[start - 1 : start] != "_"  # unlike that of REPO_ROOT
        return _paired(text, _AFTER_ACCOUNT.match(text, end) if is_whole else None)
    is_command = bool(_ADDS_USER.search(text, max(0, start - 7), start))
    return _paired(text, _AFTER_LABEL.match(text, end), in_command=is_command)


def _paired(
    text: str, found: re.Match[str] | None, *, in_prose: bool = False, in_command: bool = False
) -> Iterator[Span]:
    """What follows an account's name. A path, a label or a sentence has the same joints, so most need more of it."""
    if found and not _OTHER_LABEL.search(text, max(0, found.start("bare") - 24), found.start("bare")):
        value, joint = _value(found), found["joint"]
        if joint == " / " or (joint.strip() == "," and in_prose):
            is_secret = "(" not in value and (is_password(value, INTRODUCED) or is_key(value, BESIDE))
        else:
            is_secret = (in_command if joint == " " else in_prose or not joint[-2:-1].isalpha()) and is_invented(value)
        if is_secret:
            yield _span(found)


def _input(text: str, start: int, end: int) -> Iterator[Span]:
    """What is piped into a command that takes a secret."""
    if text[start] == "<":
        given, command = _ARGUMENT.match(text, end), text[max(0, start - 150) : start].rpartition("\n")[2]
    else:
        command = given["command"] if (given := _PIPED.match(text, end)) else ""
    if given and _TAKES_INPUT.search(command) and (is_password(value := _value(given), 0) or is_key(value, 0)):
        first, last = _span(given)
        yield first + (value.find(":") + 1 if "chpasswd" in command else 0), last


def _is_assigned(text: str, start: int, tied: re.Match[str], is_sure: bool) -> bool:
    value = _value(tied)
    kind = value_kind(value)
    if tied["bare"] is None and is_sure:
        is_literal = not PLACEHOLDER.fullmatch(value) and not value.startswith(("/", "./", "~/"))
        return is_literal and value.count(" ") < 4 and "password" not in value.lower().split()
    if kind >= ValueKind.MIXED or kind is ValueKind.CODE or not is_sure:
        return kind >= ValueKind.MIXED or (kind > ValueKind.CODE and _is_variable(text, start, tied))
    # `password=password` and `password: string` are code, so a plain word needs a line to itself.
    is_alone = text[tied.end() : tied.end() + 1] in ("", "\n") and " = " not in tied[0] and tied["bare"] == value
    is_word = is_alone and len(value) >= 5 and kind is ValueKind.WORD and is_made_up([value])
    return is_word or _is_variable(text, start, tied) or is_password(value, 0) or bool(re.fullmatch(r"\d{4,}", value))


def _is_spoken(text: str, start: int, spoken: re.Match[str]) -> bool:
    if value := spoken["quoted"]:
        return value_kind(value) is not ValueKind.CODE
    words = re.split("[ -]", value := spoken["bare"])
    is_owned = _OWNED.search(text, max(0, start - 50), start) and not PLACEHOLDER.fullmatch(value)
    return value.isdecimal() or bool(is_owned and len(value) >= 5 and is_made_up(words))


def _key(text: str, start: int, end: int) -> Iterator[Span]:
    if tied := _ASSIGNED.match(text, end):
        value = _value(tied)
        kind = value_kind(value)
        if not value.isdecimal() and (
            (len(value) >= 8 and kind >= ValueKind.MIXED and any(map(str.isdecimal, value)))
            or (len(value) >= 6 and kind > ValueKind.CODE and _is_variable(text, start, tied))
        ):
            yield _span(tied)
            return
    yield from _near(text, start, end, is_key)


def _any_key(text: str, start: int, end: int) -> Iterator[Span]:
    """A bare "key" names many things, so it needs a value that no hash, UUID or path looks like."""
    if _OPENS_SECRET_KEY.search(text, max(0, start - 12), start) or re.match(
        r"(?i)\W+(?:de )?api", text[end : end + 8]
    ):
        return _key(text, start, end)
    if _OTHER_KEY.search(text, max(0, start - 14), start):
        return iter(())
    is_heading = text[start - 1 : start] in ("", "\n") and _REST_OF_HEADING.match(text, end)
    return _near(text, start, end, is_key if is_heading else is_bare_key)


def _cookie(text: str, start: int, end: int) -> Iterator[Span]:
    """Elsewhere a session's id is only a name."""
    return _key(text, start, end) if "cookie" in text[max(0, start - 300) : start].lower() else iter(())


def _option(text: str, start: int, end: int) -> Iterator[Span]:
    if text[start] in "sS":
        if text.startswith(" -S", end):
            yield from _near(text, start, end, is_password)
    elif given := _ARGUMENT.match(text, end):
        value = _value(given)
        command = _TAKES_PASSWORD.search(text, max(0, start - 150), start)
        is_attached = text[start:end] == "-p" and text[end] != " "
        if command and (command[0].startswith("sshpass") or (is_attached and command[0].startswith("m"))):
            is_secret = not PLACEHOLDER.fullmatch(value)
        elif command:
            if command[0].startswith(("mysql", "mariadb")):  # it asks for the password, and this is the database
                return
            is_secret = is_password(value, 0) or value_kind(value) is ValueKind.HEX
        else:
            is_secret = not is_attached and len(value) >= 8 and is_password(value) and not re.search("[/.:]", value)
        if is_secret:
            yield _span(given)


def _digits(text: str, start: int, end: int) -> Iterator[Span]:
    is_cue = not text[start:end].lower().startswith("code") or _OPENS_CODE.search(text, max(0, start - 14), start)
    if is_cue and (found := _DIGITS.match(text, end)):
        yield _span(found)


def _spare_codes(text: str, start: int, end: int) -> Iterator[Span]:
    if _OPENS_SPARE_CODES.search(text, max(0, start - 9), start):
        for token in _TOKEN.finditer(text, end, _end_of(_SPARE_CODES, text, end)):
            yield from [_span(token)] if re.fullmatch(_SPARE_CODE, _value(token)) else []


def _words(text: str, _: int, end: int) -> Iterator[Span]:
    if (found := _WORDS.match(text, end)) and is_made_up(found["bare"].split()):
        yield _span(found)


def _in_link(text: str, start: int, end: int) -> Iterator[Span]:
    for found in _IN_LINK.finditer(text, start, end):
        value = _value(found)
        is_code = value_kind(value) >= (ValueKind.MIXED if "=" in found[0] else ValueKind.HEX) or value.isdecimal()
        if not PLACEHOLDER.fullmatch(value) and (found["quoted"] or is_code):
            yield _span(found)
    for name in re.finditer("(?i)(?:password|pwd)(?==)", text[start:end]):
        yield from _password(text, start + name.start(), start + name.end())


def _near(text: str, start: int, end: int, accepts: Accepts) -> Iterator[Span]:
    """In the words around a cue on its line, alone on the lines below it, or in the table that it heads."""
    if not _VALUE_LIKE.search(text, max(0, start - 120), end + 300):
        return
    line_start = text.rfind("\n", max(0, start - 200), start) + 1 or max(0, start - 200)
    line_end = _end_of(_LINE, text, end)
    after = list(islice(_TOKEN.finditer(text, end, line_end), _WORDS_AFTER))
    if after and after[0].start("bare") == end and text[start:end].isascii():  # the rest of the cue's own word
        del after[0]
    before = [token for token in _TOKEN.finditer(text, line_start, start) if token.end() < start][-_WORDS_BEFORE:]
    if MASK not in text[end:line_end]:
        found = [*_judged(text, after, accepts)] or [*_judged(text, before[::-1], accepts, FAR)]
        yield from (span for index, span in enumerate(found) if not index or is_key(text[slice(*span)]))
    if text.startswith("|", line_start) and text.startswith(("\n|-", "\n| -", "\n|:"), line_end):
        column = text.count("|", line_start, start)
        for row in _LINE.finditer(text, line_end, _end_of(_TABLE, text, line_end)):
            cells = [t for t in _TOKEN.finditer(text, *row.span()) if text.count("|", row.start(), t.end()) == column]
            yield from _judged(text, cells, accepts, FAR)
    for _ in range(_WORDS_AFTER if len(after) < _WORDS_AFTER else 0):
        if not (lone := _LONE.match(text, line_end)) or not [*_judged(text, [lone], accepts)]:
            break
        yield _span(lone)
        line_end = lone.end()


def _judged(text: str, tokens: list[re.Match[str]], accepts: Accepts, first_gap: int = 0) -> Iterator[Span]:
    for gap, token in enumerate(tokens, first_gap):
        if len(word := token["bare"]) >= 6 and not (word.isalpha() and word[1:].islower()):
            lead = (text, max(0, token.start("bare") - 24), token.start("bare"))
            distance = gap if gap <= BESIDE else INTRODUCED if _INTRODUCES.search(*lead) else FAR
            if accepts(_value(token), distance) and not _OTHER_LABEL.search(*lead):
                yield _span(token)


def _is_variable(text: str, start: int, tied: re.Match[str]) -> bool:
    return bool(re.fullmatch(r"[A-Z\d_]+=[\"']?|\w+\"?\s+value: ?[\"']?", text[start : tied.start(_group(tied))]))


def _group(found: re.Match[str]) -> str:
    return next(name for name in ("quoted", "element", "bare") if found.groupdict().get(name))


def _value(found: re.Match[str]) -> str:
    """What ends the sentence or the bracket around a bare value is not part of it."""
    value = found[group := _group(found)]
    return value if group != "bare" or value.endswith("...") else value.rstrip(".,;:?)]}。，").removesuffix("**")


def _span(found: re.Match[str]) -> Span:
    start, end = found.span(group := _group(found))
    if group == "bare" and end - start >= 256:
        return start, _end_of(_REST, found.string, end)
    return start, start + len(_value(found))


def _end_of(pattern: re.Pattern[str], text: str, start: int) -> int:
    return found.end() if (found := pattern.match(text, start)) else start


# Each with the edition that brought it. The fingerprints of what an earlier one stored must allow for its lack.
_FINDERS: dict[str, dict[Callable[[str, int, int], Iterator[Span]], int]] = {
    "password": {_password: 1, _credentials: 2},
    "key": {_key: 1},
    "any_key": {_any_key: 1},
    "cookie": {_cookie: 1},
    "option": {_option: 1},
    "digits": {_digits: 1, _spare_codes: 2},
    "words": {_words: 1},
    "sign_in": {_sign_in: 2},
    "account": {_account: 2},
    "input": {_input: 2},
}
