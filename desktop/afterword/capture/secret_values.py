"""What a value looks like, and whether that is enough for a secret at some distance from its cue."""

import re
from enum import IntEnum
from itertools import pairwise


class ValueKind(IntEnum):
    """The lower it is, the stronger a cue it needs to count as a secret."""

    CODE = 0  # also a placeholder, a path or a link
    NAME = 1  # an identifier, a version or a technical term
    WORD = 2  # or a number
    MIXED = 3  # words with digits or symbols, as people make passwords
    HEX = 4  # a key, but just as often a commit or a UUID
    RANDOM = 5


PLACEHOLDER = re.compile(
    r"""\$\{.*|\$\(.*|\$(?-i:[A-Z_][A-Z\d_]*|[a-z_]+(?:[A-Z][a-z]+)*|env:\w+|\d)|%\w+%|%s|%\(.*|<[^>]*>?|\{.*|\[.*|[*x•._-]+|.*(?:\.\.\.|…|xxxx).*
    |(?:your|my|the|some|insert|replace|example|dummy|fake)[_ -].*(?:key|token|secret|password|here|me)
    |none|null|nil|true|false|undefined|str|string|bytes|int|bool|boolean|text|any|required|optional|password|redacted
    |(?:en|dis)abled|default""",
    re.IGNORECASE | re.VERBOSE,
)
_PATH_OR_LINK = re.compile(r"(?:~|\.{1,2})?/[a-z.][\w.-]*/.*|(?:~|\.{1,2})/.*|[\w.]+://.*|[A-Z]:\\.*")
_CODE = re.compile(
    r"[!&*.]?[A-Za-z_$][\w$]*+(?:(?:\??\.|::|->)[A-Za-z_$][\w$]*+)*+[(\[<].*|!?[A-Za-z_]++(?:\??\.[A-Za-z_]\w*+)++!?|[A-Za-z_-]*=(?!=?$).*|--.*|\^[(\[].*"
)
_NAME = re.compile(
    r"""[@#&*_-]{0,2}(?:[A-Za-z]+|(?=\w*[a-z]\d*[A-Z_])(?:[A-Z]?[a-z]{2,}+\d*+|[A-Z]++\d*+|_)++(?<!\d\d)|[A-Z\d]+(?:[_-][A-Z\d]+)+
    |[A-Za-z][\w.]*(?:[/-][\w.]+){2,}+
    |[a-z\d]+(?:[_/.:+-][a-z\d]+)+|[A-Za-z]+(?:[_/.:+'’-]+[A-Za-z]+)+(?:[-:]\d[\d.:-]*)?|[\w.+-]+@[\w-]+(?:\.[\w-]+)+
    |(?i:(?:sha|md|aes|rsa|utf|base|argon|pbkdf|o?auth|ed|[her]s|v|wpa|x|tls|rfc|iso|u?int)-?\d[\d.]*[a-z]{0,2}\d?)
    |\d+(?:[./:T-]\d+)+Z?|[$€£~<>]?\d{1,3}(?:\.\d+)?[+%]?|\d+-?[A-Za-z]{1,10}|(?i:pr|issue)\#\d+)[*/.-]*""",
    re.VERBOSE,
)
_WORD = re.compile(r"[^\W\d_]+|\d{4,}")
_HEX = re.compile(r"(?:0x|(?:[a-z]+[_-])+)?[\da-f]{16,}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}", re.IGNORECASE)
# However random they look: a constant, a pod, a model with its size, a file.
_GENERATED_NAME = re.compile(
    r"(?:[A-Z]{2,8}\d{0,3}[_-])+[A-Z]*\d{0,4}|(?:[a-z]{3,}-)+[\da-f]{8,10}-[a-z\d]{5}"
    r"|[A-Za-z]{3}[\w./-]{0,40}-[\d.x]{1,5}[Bb](?:-[\w.]{1,12})*|[A-Za-z]{3}[\w.-]{0,60}\.[a-z]{2,4}"
)
_RUN = re.compile(r"[A-Za-z\d]+")
# A letter, then those that follow it in 95% of English and of names in code.
_USUAL_PAIRS = frozenset(
    letters[0] + second
    for letters in """abcdfgiklmnprstuvwxy baceijlorsuy cacehiklmorstuy dadeilorstu eabcdefgiklmnopqrstvwxy faefilorstu
    gaehilnorsu haeiort iabcdefglmnoprstvxz jaeosu kaeis lacdeilopstuy mabdeimopsu nacdefgiklnopstuv
    oabcdfgiklmnoprstuvw paehiloprstuy qu racdefgiklmnoprstuvy sacehiklmnopstuwy tacdefhilmnoprstuy uabcdefgilmnprst
    vaeio waehinors xceipt ynpst zaei""".split()  # noqa: SIM905
    for second in letters[1:]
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
_NUMBERED = re.compile(r"(?=.*\d\d|.*[A-Z].*\d|.*-.*-.*\d)(?:[A-Z]?[a-z]{2,}|\d+|[_-]){3,}+")
_ODD_CASES = re.compile(r"(?=.*[a-z][A-Z])(?![A-Z]*[a-z]{2,}(?:[A-Z]+[a-z]{2,}|[A-Z][a-z])*[A-Z]*$)[A-Za-z]{8,40}")

# How far a value stands from its cue.
BESIDE, INTRODUCED, FAR = 1, 2, 3  # at most a word between; further, but after "is" or a colon; neither


def value_kind(value: str) -> ValueKind:
    if PLACEHOLDER.fullmatch(value) or _PATH_OR_LINK.fullmatch(value):
        return ValueKind.CODE
    if _HEX.fullmatch(value):
        return ValueKind.HEX
    if _GENERATED_NAME.fullmatch(value):
        return ValueKind.NAME
    if _is_random(value):
        return ValueKind.RANDOM
    if _CODE.fullmatch(value) and not re.search(r"^(?!\^).*\d.*[^\w.,=()\[\]<>/-]", value):
        return ValueKind.CODE
    core = value.rstrip("!")
    if _WORD.fullmatch(core) and not re.search("[a-z][A-Z]", core):
        return ValueKind.WORD
    is_mixed = len(core) >= 4 and " " not in core and _RUN.search(core) and re.search(r"[\d!@#$%^&*+=~]", core)
    return ValueKind.MIXED if is_mixed and not _NAME.fullmatch(core) else ValueKind.NAME


def is_password(value: str, distance: int = FAR) -> bool:
    if len(value) < 6 or not value.isascii() or not re.search("[A-Za-z]", value):
        return False
    if re.fullmatch(r"[\da-f]{7,12}", value):  # a short commit
        return distance == 0 or (distance < FAR and bool(re.fullmatch(r"[a-f]{3,}\d+", value)))
    if (kind := value_kind(value)) is ValueKind.NAME:
        return distance < FAR and bool(_NUMBERED.fullmatch(value) or _ODD_CASES.fullmatch(value))
    is_version = distance == FAR and re.fullmatch(r"[A-Za-z]+\d{1,3}", value)
    return kind is ValueKind.RANDOM or (kind is ValueKind.MIXED and not is_version)


def is_key(value: str, distance: int = FAR) -> bool:
    kind = value_kind(value) if len(value) >= (10 if distance <= BESIDE else 12) else ValueKind.CODE
    if kind is ValueKind.HEX:  # one of 40 digits is a commit, or with "0x" an address
        return len(value) >= 24 and distance <= (BESIDE if len(value) in (40, 42) else INTRODUCED)
    if kind is ValueKind.MIXED:
        return distance <= BESIDE and all(re.search(needed, value) for needed in ("[a-z]", "[A-Z]", "[!@#%^&*+]"))
    return kind is ValueKind.RANDOM and not re.search(r"[/@][\da-f]{7}", value)


def is_bare_key(value: str, distance: int) -> bool:
    return len(value) >= 16 and is_key(value, distance if len(value) == 32 else FAR) and not re.search("[.:]", value)


def is_invented(value: str) -> bool:
    """A password by its look alone, and no path, version or id with a prefix."""
    if len(value) < 8 or re.search(r"[/.:(=]|^[a-z]+_", value) or not is_password(value):
        return False
    return value_kind(value) is ValueKind.RANDOM or bool(re.search(r"[!@#$%^&*+]", value))


def is_made_up(words: list[str]) -> bool:
    """Whether words make no sentence, as those of a passphrase do not. A long list may hold a small word by chance."""
    words = [word.lower() for word in words]
    if sum(word in _FUNCTION_WORDS for word in words) > len(words) // 6:
        return False
    return len(words) >= 12 or not (_PREDICATE.fullmatch(words[-1]) or len([*filter(_PREDICATE.fullmatch, words)]) > 1)


def is_card_number(value: str) -> bool:
    digits = re.sub(r"\D", "", value)
    doubled = (sum(divmod(int(digit) * (1 + place % 2), 10)) for place, digit in enumerate(reversed(digits)))
    return bool(_CARD.fullmatch(digits)) and sum(doubled) % 10 == 0  # Luhn's check


def _is_random(value: str) -> bool:
    """Of neighbouring characters, three pairs in four are unusual in a generated string, and one in five in a name."""
    runs = _RUN.findall(value)
    pairs = [pair for run in runs for pair in pairwise(run) if not (pair[0] + pair[1]).isdecimal()]
    if len(value) < 8 or len(pairs) < 4 or " " in value or not value.isascii():
        return False
    unusual = sum((a + b).lower() not in _USUAL_PAIRS or (a.islower() and b.isupper()) for a, b in pairs)
    return unusual >= 2 + len(pairs) * 0.33
