"""Changes JSON as people write it, with comments and the looser quoting of JSON5, and touches no other character."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

_GAP = re.compile(r"(?:\s+|//[^\r\n]*|/\*.*?\*/)*", re.DOTALL)
_REST_OF_LINE = re.compile(r"(?:[ \t]*(?://[^\r\n]*|/\*.*?\*/))*(?=[ \t]*\r?\n)")
_STRING = re.compile(r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'""", re.DOTALL)
_NAME = re.compile(r"(?!\d)[\w$]+")
_LITERAL = re.compile(r"true|false|null|[-+]?(?:0[xX][0-9a-fA-F]+|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|Infinity|NaN)")
_WORDS = {"true": True, "false": False, "null": None}
_MAX_DEPTH = 200


@dataclass
class _Node:
    start: int
    end: int
    value: Any
    members: list["_Node"] = field(default_factory=list)
    # As a member of an object or a list:
    key: str | None = None
    opening: int = 0  # where its key starts, or else its value
    comma: int | None = None  # where the one after it stands


def loads(text: str) -> Any:
    """Raises ValueError, which names the line."""
    return _parse(text).value


def rewritten(text: str, wanted: Any) -> str:
    """The text, changed as little as possible to hold `wanted`. What is new goes last, and can go again."""
    while (root := _parse(text)).value != wanted:
        text = _first_edit(text, root, wanted)
    return text


def _parse(text: str) -> _Node:
    root = _value(text, _skip(text, 0), 0)
    if (end := _skip(text, root.end)) < len(text):
        raise _fault(text, end, "nothing more")
    return root


def _skip(text: str, position: int) -> int:
    return gap.end() if (gap := _GAP.match(text, position)) else position


def _fault(text: str, position: int, expected: str) -> ValueError:
    line = text.count("\n", 0, position) + 1
    return ValueError(f"expected {expected} in line {line}")


def _value(text: str, start: int, depth: int) -> _Node:
    if depth > _MAX_DEPTH:
        raise _fault(text, start, f"at most {_MAX_DEPTH} levels")
    if text.startswith(("{", "["), start):
        return _container(text, start, depth)
    if string := _STRING.match(text, start):
        return _Node(start, string.end(), _unquoted(string.group()))
    if literal := _LITERAL.match(text, start):
        # Numbers are only ever compared with themselves, so the unusual ones can stay as they were typed.
        word = literal.group()
        return _Node(start, literal.end(), _WORDS.get(word, int(word) if word.isdecimal() else (word,)))
    raise _fault(text, start, "a value")


def _container(text: str, start: int, depth: int) -> _Node:
    closing = "}" if text[start] == "{" else "]"
    members: list[_Node] = []
    position = _skip(text, start + 1)
    while not text.startswith(closing, position):
        if members and members[-1].comma is None:
            raise _fault(text, position, f"a comma or {closing}")
        key, value_start = _key(text, position) if closing == "}" else (None, position)
        members.append(member := _value(text, value_start, depth + 1))
        member.key, member.opening, position = key, position, _skip(text, member.end)
        if text.startswith(",", position):
            member.comma, position = position, _skip(text, position + 1)
    value = {m.key: m.value for m in members} if closing == "}" else [m.value for m in members]
    return _Node(start, position + 1, value, members)


def _key(text: str, start: int) -> tuple[str, int]:
    string = _STRING.match(text, start)
    if not (key := string or _NAME.match(text, start)):
        raise _fault(text, start, "a key")
    if not text.startswith(":", colon := _skip(text, key.end())):
        raise _fault(text, colon, "a colon")
    return _unquoted(key.group()) if string else key.group(), _skip(text, colon + 1)


def _unquoted(string: str) -> str:
    try:
        return str(json.loads(string, strict=False)) if "\\" in string else string[1:-1]
    except ValueError:
        return string[1:-1]


def _first_edit(text: str, node: _Node, wanted: Any) -> str:
    if isinstance(node.value, dict) and isinstance(wanted, dict):
        for member in reversed(node.members):  # of two equal keys, the last one counts
            if member.key not in wanted:
                return _without(text, node, member)
            if node.value[member.key] != wanted[member.key]:
                return _first_edit(text, member, wanted[member.key])
        key = next(key for key in wanted if key not in node.value)
        return _with(text, node, f"{json.dumps(key, ensure_ascii=False)}: ", wanted[key])
    if isinstance(node.value, list) and isinstance(wanted, list):
        for index, member in enumerate(node.members):
            if index == len(wanted) or (member.value != wanted[index] and wanted[index] in node.value[index:]):
                return _without(text, node, member)
            if member.value != wanted[index]:
                return _first_edit(text, member, wanted[index])
        return _with(text, node, "", wanted[len(node.members)])
    return text[: node.start] + json.dumps(wanted, ensure_ascii=False) + text[node.end :]


def _with(text: str, node: _Node, label: str, value: Any) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    step = first.group(1) if (first := re.search(r"\n([ \t]+)\S", text)) else "  "
    outer = _indentation(text, node.start)
    last = node.members[-1] if node.members else None
    after = node.start + 1 if last is None else last.end if last.comma is None else last.comma + 1
    line_end = _REST_OF_LINE.match(text, after)
    if last and not line_end:
        position, added = after, " " + label + json.dumps(value, ensure_ascii=False)
    else:
        inner = _indentation(text, last.opening) if last and "\n" in text[node.start : last.opening] else outer + step
        position = line_end.end() if line_end else after
        added = f"\n{label}{json.dumps(value, ensure_ascii=False, indent=step)}".replace("\n", newline + inner)
        added += "" if line_end else newline + outer
    if last and last.comma is None:
        return f"{text[:after]},{text[after:position]}{added}{text[position:]}"
    return text[:position] + added + ("," if last else "") + text[position:]


def _without(text: str, node: _Node, member: _Node) -> str:
    before, after = text[: member.opening], text[member.end :]
    if member.comma is not None:
        after = text[member.end : member.comma] + text[member.comma + 1 :]
    elif len(node.members) > 1 and (comma := node.members[-2].comma) is not None:
        before = before[:comma] + before[comma + 1 :]
    # The line before may end in a comment, which must not swallow what follows.
    if after.lstrip(" \t").startswith(("\r", "\n")) or "\n" not in before[len(before.rstrip()) :]:
        before = before.rstrip()
    if len(before) == node.start + 1 and after.lstrip().startswith(("}", "]")):
        after = after.lstrip()
    return before + after


def _indentation(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]
