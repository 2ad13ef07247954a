"""Secrets that need no cue, since their shape gives them away: vendors' keys, private key blocks and card numbers.

These rules may only gain, as those of `secret_places` may.
"""

import re
from collections.abc import Iterator

from afterword.capture.secret_values import is_card_number

_VENDOR_KEYS = (
    r"sk-(?:ant|proj|svcacct|admin|or|lf)-[\w-]{16,}|[sr]k_(?:live|test)_\w{10,}|dckr_pat_[\w-]{20,}",
    r"(?:(?:gh[pousr]|github_pat|whsec|hf|npm|gsk|r8|sbp|sb_secret|shp(?:at|ss|ca|pa)|do[opr]_v1|lin_api|ntn|figd"
    r"|lsv2_(?:pt|sk)|pcsk|glsa|sntry[su]|pscale_(?:tkn|pw)|nfp|rubygems|re|secret|sk)_(?=\w{0,80}?[A-Za-z0-9]{16})"
    r"|sk-(?=[\w-]{0,80}?[A-Za-z0-9]{16})|(?:gl(?:pat|rt|dt|ptt)|GOCSPX|xai|pplx|tvly|nvapi|tskey|pypi|PMAK"
    r"|sq0(?:atp|csp)|xkeysib)-)(?=[a-z_-]{0,80}[A-Z\d])[\w-]{20,}",
    r"(?:xox[abeoprs]|xapp)-\d[\w-]{9,}|(?:AKIA|ASIA)[A-Z\d]{16}\b|(?:AIza|1//0)[\w-]{30,}|ya29\.[\w-]{20,}",
    r"SG\.[\w-]{16,}\.[\w-]{16,}|(?:hv[sb]|dp\.(?:pt|st))\.[\w-]{24,}|(?:dapi|key-|SK)[\da-f]{32}\b|ATATT[\w=-]{30,}",
    r"AGE-SECRET-KEY-1[A-Z\d]{50,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
    r"[MNO][\w-]{23,27}\.[\w-]{6}\.(?=[a-z_-]{0,40}[A-Z])(?=[A-Za-z_-]{0,40}\d)[\w-]{27,}",
)
_VENDOR_KEY = re.compile(
    rf"(?:(?<![\w-])|(?<=\\n))(?:{'|'.join(_VENDOR_KEYS)})|(?<!\d)\d{{8,10}}:AA[\w-]{{30,}}", re.ASCII
)
# A block that was cut short ends with its last line of key material.
_KEY_BLOCK = re.compile(
    r"-{4,5} ?BEGIN [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
    r"(?:(?:(?!-{4} ?BEGIN).){0,20000}?-{4,5} ?END [A-Z\d ]{0,40}-{4,5}"
    r"|(?:(?:[\s>\"',+]|\\[nr])*+(?:[A-Za-z\d+/=]{16,}|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*))+)",
    re.DOTALL,
)
_BLOCK_OPENING = re.compile("-{4,5} ?BEGIN")
_SHAPE = re.compile(r"BEGIN|[2-6]\d{3}(?:$|-?\d{4})")
_CARD = re.compile(r"(?<![\w./#-])[2-6]\d{3}([ -]?)(?:\d{4}\1\d{4}\1\d{4}|\d{6}\1\d{4,5})(?![\w-]|\.\d)")
_SHORTEST_KEY = 15


def has_shape(word: str) -> bool:
    return bool(_SHAPE.search(word) or (len(word) >= _SHORTEST_KEY and _VENDOR_KEY.search(word)))


def shapes_at(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Those that the word at this place is, or begins."""
    yield from (found.span() for found in _VENDOR_KEY.finditer(text, start, end))
    yield from (card.span() for card in _CARD.finditer(text, start, end + 18) if is_card_number(card[0]))
    for opening in _BLOCK_OPENING.finditer(text, max(0, start - 6), end):
        yield from (block.span() for block in filter(None, [_KEY_BLOCK.match(text, opening.start())]))
