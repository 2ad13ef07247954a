"""What an agent's tool calls did: the paths read or edited, and the commands run. Never their output."""

import re
import shlex

from afterword.capture.items import Action
from afterword.capture.values import object_of, text_of
from afterword.domain.messages import ActionKind

# Agents name their tools alike, so a tool is known by a word of its name.
_RUNS = frozenset({"bash", "shell", "powershell", "exec", "terminal", "command", "commands"})
_EDITS = frozenset({"edit", "multiedit", "write", "replace", "create", "patch", "insert", "editor"})
_COMMAND_KEYS = ("command", "cmd")
_PATH_KEYS = ("file_path", "filePath", "path", "notebook_path", "target_file", "absolute_path", "dir_path")
_PATH_KEY = re.compile(r"(?i)(?:path|file|dir|directory|directories|folder|cwd|root)s?$")
_PATCH_KEYS = ("input", "patchText", "patch")
_NAME_WORD = re.compile(r"[A-Z]?[a-z]+")
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)
_SCRIPT_FLAGS = ("-c", "-lc", "-Command")


def actions_in(tool: object, arguments: object, *, of_server: bool = False) -> tuple[Action, ...]:
    """The arguments may be an object, its JSON, or a patch. An MCP server's tool may do anything, so it only reads."""
    name, given = text_of(tool), object_of(arguments)
    words = {word.lower() for word in _NAME_WORD.findall(name)}
    runs, edits = bool(words & _RUNS), bool(words & _EDITS)
    done: list[Action] = []
    if not (of_server or "__" in name or name.startswith(("mcp", "Slash"))):
        paths = []
        if runs:
            command = _command(next(filter(None, map(given.get, _COMMAND_KEYS)), ""))
            if "*** Begin Patch" in command:
                paths, edits = _PATCHED.findall(command), True
            elif command.strip():
                done.append(Action(ActionKind.COMMAND, command))
        elif edits and given.get("command") != "view":
            patches = [text_of(given.get(key)) for key in _PATCH_KEYS] if given else [text_of(arguments)]
            paths = _PATCHED.findall("\n".join(patches)) or [text_of(given.get(key)) for key in _PATH_KEYS]
        done += [Action(ActionKind.EDIT, path.strip()) for path in dict.fromkeys(paths) if path.strip()]
    return *reads_in(given or arguments, writes=edits), *done


def reads_in(arguments: object, *, writes: bool = False) -> tuple[Action, ...]:
    """Each argument, at any depth, that may name a path. What a tool `writes` into a file is read from nowhere."""
    found, left = [], [("", arguments)]
    while left:
        key, value = left.pop()
        if isinstance(value, dict):
            left += value.items()
        elif isinstance(value, list):
            left += [(key, item) for item in value]
        elif not writes and text_of(value).startswith("{") and (inner := object_of(value)):
            left.append((key, inner))
        elif text := text_of(value).strip():
            is_content = writes and (" " in text or "\n" in text)
            if _PATH_KEY.search(key) or (not is_content and ("/" in text or "\\" in text)):
                found.append(Action(None, text))
    return tuple(found)


def after_failure(actions: tuple[Action, ...], *, refused: bool = False) -> tuple[Action, ...]:
    """An edit that failed changed nothing. Any other call may have done a part, unless the person refused it."""
    return () if refused else tuple(action for action in actions if action.kind is not ActionKind.EDIT)


def _command(value: object) -> str:
    if not isinstance(value, list):
        return text_of(value)
    words = [text_of(word) for word in value if word != "-NoProfile"]
    return words[2] if len(words) == 3 and words[1] in _SCRIPT_FLAGS else shlex.join(words)
