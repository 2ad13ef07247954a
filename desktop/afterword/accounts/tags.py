"""The comment that ends a memory's line, with what another computer needs to make it a memory. Readers do not see it.

    <!-- aw ID WHEN KIND TOPIC [about=NAME | of=NAME] [is=person] [pinned] [life] [replaces=ID,ID]
         [edited | edited=ID,ID] CHECK -->

WHEN is in hexadecimal milliseconds. CHECK is a hash of the line's words, which shows that someone has edited them.
`edited` says that the person changed the memory's wording, and names those of `replaces` that had the old one.
"""

import re
from dataclasses import dataclass
from urllib.parse import unquote

from afterword.domain.memories import Category, SubjectKind
from afterword.domain.time import Moment
from afterword.text.display import one_line, printable, shorten

ID = r"m[0-9a-z]{9,31}"
COMMENT = re.compile(rf" ?(?<!\\)<!--\s*aw (?P<fields>(?P<id>{ID}) [^<>]*?) (?P<check>[0-9a-f]{{4}})\s*-->")
MOST_REPLACED = 5

_NONE = "_"
_NAME_LENGTH = 100
_RESERVED = re.compile(r"[%+_<>:=]|-(?=-)")


@dataclass(frozen=True, slots=True)
class Tag:
    id: str  # random, so that it tells nothing once its line has gone
    said_at: Moment | None
    category: Category = Category.FACT
    topic: str = ""
    subject: str = ""
    subject_kind: SubjectKind | None = None
    prefixed: bool = False  # the line starts with its subject's name, and the memory does not
    pinned: bool = False
    life: bool = False
    replaces: tuple[str, ...] = ()
    edited: tuple[str, ...] | None = None

    @property
    def fields(self) -> str:
        when = _NONE if self.said_at is None else f"{self.said_at:x}"
        optional = (
            self.subject and f"{'of' if self.prefixed else 'about'}={_quoted(self.subject)}",
            self.subject_kind and f"is={self.subject_kind}",
            self.pinned and "pinned",
            self.life and "life",
            self.replaces and f"replaces={','.join(self.replaces)}",
            self.edited is not None and f"edited={','.join(self.edited)}".removesuffix("="),
        )
        return " ".join(
            [self.id, when, self.category, _quoted(self.topic) or _NONE, *(str(one) for one in optional if one)]
        )


def parse_tag(fields: str) -> Tag | None:
    """Fields that a later version adds are ignored."""
    try:
        note, when, category, topic, *rest = fields.split()
        named = dict(field.partition("=")[::2] for field in rest)
        return Tag(
            id=note,
            said_at=None if when == _NONE else max(int(when, 16), 0),
            category=Category(category),
            topic="" if topic == _NONE else _unquoted(topic),
            subject=_unquoted(named.get("of") or named.get("about", "")),
            prefixed="of" in named,
            subject_kind=SubjectKind(named["is"]) if "is" in named else None,
            pinned="pinned" in named,
            life="life" in named,
            replaces=tuple(re.findall(ID, named.get("replaces", ""))[:MOST_REPLACED]),
            edited=tuple(re.findall(ID, named["edited"])[:MOST_REPLACED]) if "edited" in named else None,
        )
    except ValueError:
        return None


def _quoted(name: str) -> str:
    return _RESERVED.sub(lambda found: f"%{ord(found[0]):02X}", shorten(name, _NAME_LENGTH)).replace(" ", "+")


def _unquoted(field: str) -> str:
    return shorten(one_line(printable(unquote(field.replace("+", " ")))), _NAME_LENGTH)
