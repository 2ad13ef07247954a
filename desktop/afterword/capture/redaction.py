"""Masks secrets before anything is stored.

A secret is known by its shape (a vendor's prefix, a key block, a card number) or by what stands before it
(`password =`, `Bearer`, `user:…@`). Randomness alone is never enough, so hashes and UUIDs stay.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from afterword.capture import secret_values as values
from afterword.domain.errors import SettingsError, UsageError
from afterword.system.options import parse_patterns

MASK = "[secret]"

Accepts = Callable[[str, re.Match[str]], bool]

_VENDOR_KEYS = (
    r"sk-(?:ant|proj|svcacct|admin|or|lf)-[\w-]{16,}",
    r"sk-(?=[\w-]{0,80}?[A-Za-z0-9]{16})(?=[a-z_-]{0,80}[A-Z\d])[\w-]{20,}",
    r"[sr]k_(?:live|test)_\w{10,}",
    r"(?:gh[pousr]|github_pat|whsec|hf|npm|gsk|r8|sbp|sb_secret|shp(?:at|ss|ca|pa)|do[opr]_v1|lin_api|ntn|figd"
    r"|lsv2_(?:pt|sk)|pcsk|glsa|sntry[su]|pscale_(?:tkn|pw)|nfp|rubygems|re|secret|sk)"
    r"_(?=\w{0,80}?[A-Za-z0-9]{16})(?=[a-z_]{0,80}[A-Z\d])\w{20,}",
    r"(?:gl(?:pat|rt|dt|ptt)|GOCSPX|xai|pplx|tvly|nvapi|tskey|pypi|PMAK|sq0(?:atp|csp)|xkeysib)"
    r"-(?=[a-z_-]{0,80}[A-Z\d])[\w-]{20,}",
    r"dckr_pat_[\w-]{20,}",
    r"(?:xox[abeoprs]|xapp)-\d[\w-]{9,}",
    r"(?:AKIA|ASIA)[A-Z\d]{16}\b",
    r"AIza[\w-]{30,}",
    r"ya29\.[\w-]{20,}",
    r"1//0[\w-]{30,}",
    r"SG\.[\w-]{16,}\.[\w-]{16,}",
    r"(?:hv[sb]|dp\.(?:pt|st))\.[\w-]{24,}",
    r"(?:dapi|key-|SK)[\da-f]{32}\b",
    r"ATATT[\w=-]{30,}",
    r"AGE-SECRET-KEY-1[A-Z\d]{50,}",
    r"eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
    r"[MNO][\w-]{23,27}\.[\w-]{6}\.(?=[a-z_-]{0,40}[A-Z])(?=[A-Za-z_-]{0,40}\d)[\w-]{27,}",
)
_PASSWORD = r"(?:pass(?:word|wd|phrase|code|wort)|pwd|(?<![a-z])(?:pass|pw)|contraseña|mot de passe|senha|пароль|密码)"
_KEY = (
    r"(?:(?<!\[)secret|token|credentials?|(?<![a-z])auth"
    r"|(?:api|access|secret|private|account|signing|encryption|master|licen[cs]e|auth|app|client)[ _-]?key(?:_base)?)"
)
_QUOTED = r"""\\?["'`“‘](?P<quoted>[^\n"'`”’]{1,4000}?)\\?["'`”’]"""
_ASSIGN = r"""[\\"'*\]]{0,2}(?:: ?(?:str|string)(?= ?=))?[ \t]{0,8}(?:=>|:=|[:=：])\*{0,2}[ \t]{0,8}"""
_IS = (
    r"(?: (?:for|to|of|on|at|de|für) [^\n,;:=]{1,50}?| \([^\n()]{1,50}\))?"
    r"(?:['’]s| (?:is|was|ist|es|est|é|to|as|will be|should be)|是)(?: now| still| just)?:?\s{0,3}"
)
_JUDGED = 256  # a longer value is judged by its start
_VALUE = rf"""(?:{_QUOTED}|(?P<bare>[^\s"'`]{{1,{_JUDGED}}}))"""
_REST_OF_VALUE = re.compile(r"""[^\s"'`]*""")
_SHORTEST_KEY = 15


@dataclass(frozen=True, slots=True)
class _Rule:
    """Masks the group `quoted` or `bare` of each match that `accepts` takes for a secret."""

    pattern: re.Pattern[str]
    accepts: Accepts

    def apply(self, text: str) -> str:
        kept, done, position = [], 0, 0
        while match := self.pattern.search(text, position):
            group = "quoted" if match.groupdict().get("quoted") else "bare"
            value = match[group] if group == "quoted" else values.without_punctuation(match[group])
            start = match.start(group)
            position = max(start, match.start() + 1)  # a value that stays may hold the next name
            if value and not match[group].startswith(MASK) and self.accepts(value, match):
                kept += [text[done:start], MASK]
                rest = _REST_OF_VALUE.match(text, match.end(group)) if len(match[group]) == _JUDGED else None
                done = position = rest.end() if rest else start + len(value)
            elif names := _names_in_a_row().match(text, position):  # or each would be judged with the next forty
                position = names.start("last")
        return "".join([*kept, text[done:]])


_Group = tuple[tuple[re.Pattern[str], ...], tuple[_Rule, ...]]


def mask_secrets(text: str) -> str:
    """Masking twice changes nothing more."""
    while (masked := _mask_once(text)) != text:
        text = masked
    return text


def own_patterns(setting: str) -> tuple[re.Pattern[str], ...]:
    """The person's own regular expressions, one a line."""
    try:
        return parse_patterns(setting)
    except UsageError as error:  # the file was edited by hand
        action = "Correct it with `afterword config set capture.secret_patterns PATTERN`. Until then nothing is read."
        raise SettingsError(error.title, action) from error


def masking_stages(text: str, patterns: Sequence[re.Pattern[str]]) -> list[str]:
    """The text as it came, then after each step that changed it. The last may be stored."""
    stages = [text]
    if (masked := mask_secrets(text)) != text:
        stages.append(masked)
    for pattern in patterns:
        pieces = (pattern.sub(lambda match: match[0] and MASK, piece) for piece in stages[-1].split(MASK))
        if (masked := MASK.join(pieces)) != stages[-1]:
            stages.append(masked)
    return stages


def _mask_once(text: str) -> str:
    lowered = text.lower()
    if "private key" in lowered:
        text = _key_block().sub(MASK, text)
    if _vendor_key().search(" ".join([word for word in text.split() if len(word) >= _SHORTEST_KEY])):
        text = _vendor_key().sub(MASK, text)
    for hints, rules in _rules():
        for hint in hints:
            if hint.search(lowered):
                for rule in rules:
                    text = rule.apply(text)
                break
    return text


@cache
def _names_in_a_row() -> re.Pattern[str]:
    """As in `token:token:`, where only the last can have a value."""
    return re.compile(rf"(?P<last>(?:{_PASSWORD}|{_KEY}|key)[:=])+", re.IGNORECASE)


@cache
def _key_block() -> re.Pattern[str]:
    """A block that was cut short ends with its last line of key material."""
    gap = r"(?:[\s>\"',+]|\\[nr])"
    return re.compile(
        r"-{4,5} ?BEGIN [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
        r"(?:(?:(?!-{4} ?BEGIN).){0,20000}?-{4,5} ?END [A-Z\d ]{0,40}-{4,5}"
        rf"|(?:{gap}*+(?:[A-Za-z\d+/=]{{16,}}|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*))+)",
        re.DOTALL,
    )


@cache
def _vendor_key() -> re.Pattern[str]:
    return re.compile(
        rf"(?:(?<![\w-])|(?<=\\n))(?:{'|'.join(_VENDOR_KEYS)})|(?<!\d)\d{{8,10}}:AA[\w-]{{30,}}", re.ASCII
    )


@cache
def _rules() -> tuple[_Group, ...]:
    """Groups of rules, each behind hints. A hint opens with a literal, which makes it quick to look for."""

    def group(hints: str, *rules: tuple[str, Accepts]) -> _Group:
        compiled = (_Rule(re.compile(pattern, re.IGNORECASE), accepts) for pattern, accepts in rules)
        return tuple(map(re.compile, hints.split())), tuple(compiled)

    in_link = r"""(?P<bare>[^\s"'`<>&#)\]]+)"""
    parameter = r"(?:[\w-]{0,30}(?:token|secret|signature|api_?key)|key|code|oobcode|sig|otp|ticket|jwt|auth|magic)"
    signing_in = r"(?:magic|reset|verify|confirm|invite|activate|log-?in|sign-?in|password)[\w-]{0,15}"
    short_code = r"(?:pin(?: code| number)?|cvv|cvc|otp|(?:security|verification|2fa|door|alarm|one-time|login) code)"
    card = r"[2-6]\d{3}(?P<gap>[ -]?)(?:\d{4}(?P=gap)\d{4}(?P=gap)\d{4}|\d{6}(?P=gap)\d{4,5})"
    return (
        group(
            "://",
            (r"""://[^\s:/@"']{0,100}:(?P<bare>[^\s/"']{1,250})@(?=[\w\[])""", values.is_given),
            (r"://(?P<bare>[\w-]{20,250})@", values.is_random),
            (rf"[?&#;]{parameter}={in_link}", values.is_link_code),
            (rf"/{signing_in}[/#](?:[\w-]{{1,15}}/){{0,2}}(?P<bare>[\w.~%=:+-]{{16,}})", values.is_random),
            (rf"(?:hooks\.slack\.com/\w+|discord(?:app)?\.com/api/webhooks)/{in_link}", values.is_random),
        ),
        group(
            "bearer authorization cookie",
            (r"\bbearer[ \t]+(?P<bare>[\w.~+/=-]{8,})", values.is_key),
            (rf"authorization{_ASSIGN}[\"']?\w{{3,10}} (?P<bare>[\w.~+/=-]{{8,}})", values.is_key),
            (r"(?:session|sess|sid)(?:_?id)?=(?P<bare>[\w.%+/=-]{16,})", values.is_random),
        ),
        group(
            r"curl\b mysql sshpass identified\sby",
            (r"""\s(?:-u|--user)[ =]["']?[^\s:"']{1,100}:(?P<bare>[^\s"']+)""", values.is_password),
            (rf"(?:mysql\w{{0,8}}\s[^\n]{{0,120}}?(?-i:(?<=\s)-p)|sshpass -p ?){_VALUE}", values.is_given),
            (rf"identified by {_QUOTED}", values.is_given),
        ),
        group(
            r"login\b credentials\b creds\b",
            (rf"\blogin [^\n]{{0,120}}?(?<=\s)-p {_VALUE}", values.is_password),
            (rf"(?:login|credentials|creds)(?:{_IS}| are |{_ASSIGN})[\w.@-]{{2,60}} ?/ ?{_VALUE}", values.is_password),
        ),
        group(
            r"pass(?:w|phrase|code|e?\b) pwd?\b contraseña senha пароль 密码",
            (rf"(?:--{_PASSWORD} |(?-i:PASSWORD) (?=')){_VALUE}", values.is_flag_password),
            (rf"{_PASSWORD}{_ASSIGN}{_VALUE}", values.is_assigned_password),
            (rf"{_PASSWORD}>(?P<bare>[^<\n]{{1,250}})</", values.is_given),
            (rf"{_PASSWORD}{_IS}(?P<bare>[a-z]{{3,12}}(?: [a-z]{{3,12}}){{2,7}})(?=$|[\n.,;!])", values.is_passphrase),
            (rf"{_PASSWORD}{_IS}(?<![a-z]){_VALUE}", values.is_spoken_password),
            (rf"{_PASSWORD} {_VALUE}", values.is_adjacent_password),
            (rf"(?<!\S){_VALUE} (?:as|is) (?:the|my|our) (?:new )?password\b", values.is_adjacent_password),
            (rf"""{_PASSWORD}["'], ?{_QUOTED}\s?\)""", values.is_password),
        ),
        group(
            r"key(?:_base)?\b token\b secret\b credentials?\b auth\b",
            (rf"{_KEY}{_ASSIGN}{_VALUE}", values.is_assigned_key),
            (rf"""{_KEY}["'], ?{_QUOTED}\s?\)""", values.is_random),
            (rf"{_KEY}>(?P<bare>[^<\s]{{1,250}})</", values.is_key),
            (rf"(?:{_KEY}|\bkey)(?:{_IS}|{_ASSIGN}| )(?<![a-z]){_VALUE}", values.is_named_key),
            (rf"(?-i:[A-Z]_KEY){_ASSIGN}{_VALUE}", values.is_random),
        ),
        group(
            r"pin\b cv[vc] otp\b code\b",
            (rf"\b{short_code}(?:{_IS}|{_ASSIGN}| )(?P<bare>\d{{3,8}})(?![\w-]|\.\d)", values.is_given),
        ),
        group(
            r"seed\sphrase recovery\sphrase mnemonic",
            (
                rf"(?:phrase|mnemonic)(?:{_IS}|{_ASSIGN})[\"']?(?P<bare>[a-z]{{3,8}}(?: [a-z]{{3,8}}){{11,23}})\b",
                values.is_word_list,
            ),
        ),
        group(
            r"[2-6][0-9]{3}[\s-]?[0-9]{4}",
            (rf"(?<![\w./#-])(?P<bare>{card})(?![\w-]|\.\d)", values.is_card_number),
        ),
    )
