"""What an agent's tool calls did: the paths read or edited, and the commands run. Never their output."""

import re
import shlex

from afterword.capture.items import Action
from afterword.capture.values import fields_of, object_of, text_of
from afterword.domain.messages import ActionKind

# Agents name their tools alike, so a tool is known by a word of its name. Any other reads what it names.
_RUNS = frozenset({"bash", "shell", "powershell", "exec", "terminal", "command", "commands"})
_EDITS = frozenset({"edit", "multiedit", "write", "replace", "create", "patch", "insert", "editor"})
_COMMAND_KEYS = ("command", "cmd")
_PATH_KEYS = ("file_path", "filePath", "path", "notebook_path", "target_file", "absolute_path", "dir_path")
_PATCH_KEYS = ("input", "patchText", "patch")
_NAME_WORD = re.compile(r"[A-Z]?[a-z]+")
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)
_SCRIPT_FLAGS = ("-c", "-lc", "-Command")


def actions_in(tool: object, arguments: object) -> tuple[Action, ...]:
    """The arguments may be an object, its JSON, or a patch. An MCP server's tools give none: they may mean anything."""
    name = text_of(tool)
    words = set() if name.startswith(("mcp", "Slash")) else {word.lower() for word in _NAME_WORD.findall(name)}
    runs, edits = words & _RUNS or name == "PowerShell", words & _EDITS
    if not words:
        return ()
    given = fields_of(arguments) or object_of(arguments)
    if runs:
        command = _command(next(filter(None, map(given.get, _COMMAND_KEYS)), ""))
        if "*** Begin Patch" not in command:
            return (Action(ActionKind.COMMAND, command),) if command.strip() else ()
        paths = _PATCHED.findall(command)
    elif not edits or given.get("command") == "view":
        return tuple(Action(None, path) for key in _PATH_KEYS if (path := text_of(given.get(key)).strip()))
    else:
        patches = [text_of(given.get(key)) for key in _PATCH_KEYS] if given else [text_of(arguments)]
        paths = _PATCHED.findall("\n".join(patches)) or [text_of(given.get(key)) for key in _PATH_KEYS]
    return tuple(Action(ActionKind.EDIT, path.strip()) for path in dict.fromkeys(paths) if path.strip())


def after_failure(actions: tuple[Action, ...], *, refused: bool = False) -> tuple[Action, ...]:
    """An edit that failed changed nothing. A command that failed was still run, unless the person refused it."""
    return () if refused else tuple(action for action in actions if action.kind is ActionKind.COMMAND)


def _command(value: object) -> str:
    if not isinstance(value, list):
        return text_of(value)
    words = [text_of(word) for word in value if word != "-NoProfile"]
    return words[2] if len(words) == 3 and words[1] in _SCRIPT_FLAGS else shlex.join(words)
