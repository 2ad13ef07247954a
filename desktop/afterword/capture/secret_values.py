"""Whether what stands in a secret's place is one, rather than a placeholder, code or the rest of a sentence."""

import re

Match = re.Match[str]

_PLACEHOLDER = re.compile(
    r"""\$\{.*|\$\(.*|\$(?-i:[A-Z_][A-Z\d_]*|[a-z_]+)|%\w+%|%s|%\(.*|<[^>]*>?|\{.*|\[.*|[*x•._-]+|.*(?:\.\.\.|…|xxxx).*
    |(?:your|my|the|some|insert|replace|example|dummy|fake)[_ -].*(?:key|token|secret|password|here|me)
    |none|null|nil|true|false|undefined|str|string|bytes|int|bool|boolean|text|any|required|optional|password|redacted
    |(?:en|dis)abled|default""",
    re.IGNORECASE | re.VERBOSE,
)
_CODE = re.compile(
    r"[A-Za-z_$][\w$]*+(?:(?:\??\.|::|->)[A-Za-z_$][\w$]*+)*+[(\[<].*|[A-Za-z_]++(?:\??\.[A-Za-z_]\w*+)++!?|=.*"
)
_IDENTIFIER = re.compile(r"[A-Z]?[a-z]{2,}+\d*+(?:[A-Z_][a-z]{2,}+\d*+)++")
_PATH_OR_LINK = re.compile(r"(?:~|\.{1,2})?/[a-z.][\w.-]*/.*|\.{1,2}/.*|\w+://.*|[A-Z]:\\.*")
_NAME = re.compile(r"[a-z]+(?:[_-][a-z]+)+|[A-Z]+(?:_[A-Z]+)+|[A-Z]?[a-z]+(?:[A-Z][a-z]+)+")
_TERM = re.compile(
    r"(?:sha|md|aes|rsa|utf|base|argon|pbkdf|oauth|ed|hs|rs|es|v|wpa|x)-?\d+[a-z]{0,2}\d?|\d+(?:[./]\d+)+|[$€£]\d{1,4}(?:\.\d\d)?|2fa|\d{1,3}\+?"
    r"|\d+-[a-z\d]{1,10}|[a-z]+(?:['’/-][a-z]+)+",
    re.IGNORECASE,
)
_PREDICATE = re.compile(
    r"""\w+(?:ed|ing|ly|ble|ive|less)|wrong|(?:in)?correct|(?:in)?valid|empty|blank|weak|strong|long|short|(?:in)?secure
    |safe|secret|fine|ok|okay|good|bad|right|old|new|set|reset|sent|kept|lost|gone|known|unknown|hidden|shown|stolen
    |broken|forgotten|written|given|different|random|unique|simple|easy|hard|public|private|plaintext|mandatory|here
    |there|it|this|that|them|me|you|in|on|what|work|use|login|match|present|absent|important|necessary|temporary|stale""",
    re.IGNORECASE | re.VERBOSE,
)
_FUNCTION_WORDS = frozenset(
    """about above after again almost already also always and another any are because been before being below but can
    does even ever far for from has have how inside into its just like longer maybe more most much never not nothing
    now one only our out over probably quite rather same shorter something somewhere still such than that the their
    then they this too under very was way were what when where whatever which who why will with without
    you your""".split()  # noqa: SIM905
)
_CARD = re.compile(r"4\d{15}|(?:5[1-5]|2[2-7]|35|6[0245])\d{14}|3[47]\d{13}|3[068]\d{12}")
_RUN = re.compile(r"[A-Za-z\d]+")
_CASE_CHANGE = re.compile(r"[a-z][A-Z]")
_DIGIT_CHANGE = re.compile(r"\d[A-Za-z]|[A-Za-z]\d")
_ENDS_CLAUSE = re.compile(r"[ \t]*(?:$|[\n.,;!)]|(?:and|but|so|if|for|btw)\b|[-–—] )")
_ENVIRONMENT_NAME = re.compile(r"[A-Z\d_]+=[\"']?")
_OWNED = re.compile(r"\b(?:my|our|mein|mi|mon|minha|the \w+)(?: [\w-]+){0,2} $", re.IGNORECASE)


def without_punctuation(value: str) -> str:
    """What ends the sentence or the bracket around a value is not part of it."""
    return value if value.endswith("...") else value.rstrip(".,;:?)]}。，")


def is_given(value: str, _: Match) -> bool:
    return not _PLACEHOLDER.fullmatch(value)


def is_random(value: str, match: Match) -> bool:
    """Long, and changing between letters and digits, or between cases, more often than names do."""
    if len(value) < 16 or _IDENTIFIER.fullmatch(value) or not _is_literal(value, match):
        return False
    digits, cases = len(_DIGIT_CHANGE.findall(value)), len(_CASE_CHANGE.findall(value))
    return " " not in value and (digits >= 3 or (cases * 6 >= len(value) and not _NAME.fullmatch(value)))


def is_key(value: str, match: Match) -> bool:
    if len(value) < 8 or " " in value or _TERM.fullmatch(value) or not _is_literal(value, match):
        return False
    if _IDENTIFIER.fullmatch(value) and not _is_quoted(match):
        return False
    return bool(_DIGIT_CHANGE.search(value) or re.search(r"\d{5}|\w=$", value)) or is_random(value, match)


def is_link_code(value: str, match: Match) -> bool:
    return is_key(value, match) or (value.isdecimal() and len(value) >= 6)


def is_assigned_key(value: str, match: Match) -> bool:
    if _is_environment_line(match):
        return len(value) >= 6 and not value.isdecimal() and _is_literal(value, match)
    return is_key(value, match) and not value.isdecimal()


def is_named_key(value: str, match: Match) -> bool:
    """A bare "key" names many things, so it needs a value that no hash or UUID looks like."""
    if match[0][:3].lower() == "key" and re.fullmatch(r"[\da-fA-F-]+|.*[:/.].*", value):
        return False
    return is_random(value, match)


def is_password(value: str, match: Match) -> bool:
    """Not a word of any language: it holds a digit or a symbol, or mixes cases."""
    core = value.rstrip("!*")
    if len(core) < 4 or _TERM.fullmatch(core) or _NAME.fullmatch(core) or not _is_literal(value, match):
        return False
    return bool(_RUN.search(core) and re.search(r"[\d!@#$%^&*+=~]|[a-z][A-Z]", core))


def is_flag_password(value: str, match: Match) -> bool:
    return is_given(value, match) if _is_quoted(match) else is_password(value, match)


def is_assigned_password(value: str, match: Match) -> bool:
    if not _is_literal(value, match) or (match[0].startswith("PWD") and value.startswith("/")):
        return False
    if _is_environment_line(match):
        return True
    if match[0].lower().startswith(("pass:", "pass ")):  # as in "second pass: …"
        return is_password(value, match)
    if _is_quoted(match):
        return value.count(" ") < 4 and "password" not in value.lower().split()
    # `password=password` and `password: string` are code, so a lone word needs a line to itself.
    alone = match["bare"] == value and match.string[match.end() : match.end() + 1] in ("", "\n")
    alone = alone and " = " not in match[0]
    return is_password(value, match) or (alone and _is_odd_word(value) and not _NAME.fullmatch(value))


def is_spoken_password(value: str, match: Match) -> bool:
    if _is_quoted(match):
        return _is_literal(value, match)
    if is_password(value, match) or (_CODE.fullmatch(value) and re.search(r"\d.*[^\w.()\[\]]", value)):
        return True
    end = match.start("bare") + len(value.rstrip("!"))
    if not _is_owned(match) or not _is_literal(value, match):
        return False
    if value.count("-") >= 2:
        return not _PREDICATE.fullmatch(value.rpartition("-")[2])
    return _is_odd_word(value.rstrip("!")) and bool(_ENDS_CLAUSE.match(match.string, end))


def is_passphrase(value: str, match: Match) -> bool:
    *first, last = value.lower().split()
    described = sum(bool(_PREDICATE.fullmatch(word)) for word in first) > 1 or _PREDICATE.fullmatch(last)
    return _is_owned(match) and is_word_list(value, match) and not described and len(first) >= 3


def is_word_list(value: str, _: Match) -> bool:
    """Words that make no sentence. A long list may hold a small word by chance."""
    words = value.lower().split()
    return sum(word in _FUNCTION_WORDS for word in words) <= len(words) // 6


def is_adjacent_password(value: str, match: Match) -> bool:
    if match[0].lower().startswith("pass "):  # over a mountain, or to a server
        return False
    return (
        len(value) >= 6
        and bool(re.search(r"\d", value) and re.search(r"[A-Za-z]", value))
        and is_password(value, match)
    )


def is_card_number(value: str, _: Match) -> bool:
    digits = re.sub(r"\D", "", value)
    doubled = (sum(divmod(int(digit) * (1 + place % 2), 10)) for place, digit in enumerate(reversed(digits)))
    return bool(_CARD.fullmatch(digits)) and sum(doubled) % 10 == 0  # Luhn's check


def _is_owned(match: Match) -> bool:
    return bool(_OWNED.search(match.string[max(0, match.start() - 50) : match.start()]))


def _is_quoted(match: Match) -> bool:
    return bool(match.groupdict().get("quoted"))


def _is_literal(value: str, match: Match) -> bool:
    if _PLACEHOLDER.fullmatch(value) or _PATH_OR_LINK.fullmatch(value):
        return False
    return _is_quoted(match) or not _CODE.fullmatch(value)


def _is_odd_word(value: str) -> bool:
    is_common = value.lower() in _FUNCTION_WORDS or _PREDICATE.fullmatch(value)
    return len(value) >= 5 and bool(re.fullmatch(r"[^\W\d][\w-]*", value)) and not is_common


def _is_environment_line(match: Match) -> bool:
    name = match.string[match.start() : match.start("quoted" if _is_quoted(match) else "bare")]
    return bool(_ENVIRONMENT_NAME.fullmatch(name))
