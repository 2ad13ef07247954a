"""Context Use's rules for addresses, Markdown and temporal coverage. Shares no code with the product."""

import calendar
import re
import unicodedata
from datetime import date

from markdown_it import MarkdownIt

ID = r"[a-z0-9]+(?:-[a-z0-9]+)*"
_LINK = re.compile(rf"context-use://(?:(?:entity|record|asset)/{ID}|page/{ID}(?:#{ID})?)")
_LINK_ORDER = ("record", "entity", "page", "asset")
_DATE = re.compile(r"(\d{4})(?:-(\d\d)(?:-(\d\d))?)?[?~]?")


class DomainError(Exception):
    def __init__(self, code, **extra):
        super().__init__(code)
        self.error = {"code": code, "message": code.replace("_", " "), **extra}


def readable_id(name):
    letters = [c for c in unicodedata.normalize("NFKD", name) if unicodedata.category(c)[0] != "M"]
    words = re.findall("[a-z0-9]+", "".join(letters).lower().replace("'", "").replace("’", ""))
    words = words or ["u", *(format(ord(c), "x") for c in unicodedata.normalize("NFKC", name).strip())]
    return "-".join(words)[:120].rstrip("-")


def check_markdown(markdown, *, later):
    """Return the title, the excerpt and the addresses that it links to, or raise."""
    if len(markdown) > 4000 if later else len(markdown.encode()) > 1_000_000:
        raise DomainError("invalid_markdown")
    environment = {}
    parser = MarkdownIt("commonmark").enable(["table"] if later else [])
    tokens = parser.parse(markdown, environment)
    blocks = [token for token in tokens if token.type not in ("fence", "code_block")]
    headings = [token for token in blocks if token.type == "heading_open" and token.tag == "h1" and token.level == 0]
    if len(headings) != 1 or blocks[0] is not headings[0]:
        raise DomainError("invalid_markdown")
    title = readable(blocks[1])
    bodies = [readable(b) for a, b in zip(blocks, blocks[1:], strict=False) if b.children and a.type != "heading_open"]  # noqa: RUF007
    bodies = list(filter(None, bodies))
    if not (1 <= len(title) <= 240 and bodies) or any(child.type != "text" for child in blocks[1].children):
        raise DomainError("invalid_markdown")
    links = [link for block in blocks for link in _links(block)]
    if any(_is_stray(d["href"]) and d["href"] not in links for d in environment.get("references", {}).values()):
        raise DomainError("invalid_markdown")
    excerpt = bodies[0] if len(bodies[0]) <= 280 else bodies[0][:279] + "…"
    targets = dict.fromkeys(link.partition("#")[0] for link in links)
    return title, excerpt, sorted(targets, key=lambda address: _LINK_ORDER.index(address.split("/")[2]))


def readable(inline):
    return "".join(
        " " if child.type == "softbreak" else child.content
        for child in inline.children or ()
        if child.type != "html_inline"
    ).strip()


def check_coverage(coverage):
    if coverage is None:
        return
    first, slash, last = coverage.partition("/")
    start, _ = _bounds(first)
    if len(coverage) > 23 or (slash and last != ".." and _bounds(last)[1] < start):
        raise DomainError("invalid_temporal_coverage")


def _bounds(text):
    try:
        year, month, day = (part and int(part) for part in _DATE.fullmatch(text).groups())
        last_month = 12 if month is None else month
        last_day = calendar.monthrange(year, last_month)[1] if day is None else day
        return date(year, month or 1, day or 1), date(year, last_month, last_day)
    except (AttributeError, ValueError):
        raise DomainError("invalid_temporal_coverage") from None


def _links(block):
    if block.type == "html_block" and _is_stray(block.content):
        raise DomainError("invalid_markdown")
    children = block.children or []
    for index, child in enumerate(children):
        if child.type != "code_inline" and _is_stray(child.content + child.attrs.get("title", "")):
            raise DomainError("invalid_markdown")
        if child.type == "image":
            if not (child.content and re.fullmatch(f"context-use://asset/{ID}", child.attrs["src"])):
                raise DomainError("invalid_markdown")
            yield child.attrs["src"]
        elif child.type == "link_open" and _is_stray(target := child.attrs["href"]):
            if not _LINK.fullmatch(target) or child.markup == "autolink" or children[index + 1].type == "link_close":
                raise DomainError("invalid_markdown")
            yield target


def _is_stray(text):
    return "context-use:" in text.lower()
