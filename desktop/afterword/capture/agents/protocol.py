"""What there is to say about an agent."""

import json
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Any

from afterword.capture.agents.entries import ConfigEntry, Hook
from afterword.capture.readers.protocol import Reader
from afterword.domain.sources import agent_of
from afterword.system.agent_folders import FOLDERS
from afterword.system.commands import own_command, shell_line
from afterword.system.paths import GRANT_VARIABLE, HOME_VARIABLE, Home, resource
from afterword.system.places import Places
from afterword.system.programs import find_program

NAME = "afterword"
EVENTS = ("SessionStart", "UserPromptSubmit", "Stop", "PreCompact", "SessionEnd")

# For each file, our entries in it, or its text if it is all ours.
Files = Mapping[Path, Sequence[ConfigEntry] | str]

_PLAIN_ID = re.compile(r"\w[\w.-]*", re.ASCII)


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """How an agent's hooks differ from Claude Code's. It goes on the command line, to keep the hook quick."""

    events: Mapping[str, str]  # Claude Code's name for each
    session: str = ""  # the field that names the conversation
    cwd: str = ""  # the field that holds the folder, or a list of them
    reply: str = ""  # the field that takes our text
    overlap: int = 0  # seconds for which the start hook may still run beside the first prompt's

    def options(self, event: str) -> list[str]:
        renamed = self.events[event] if self.events[event] != event else ""
        values = {"--event": renamed, "--session": self.session, "--cwd": self.cwd, "--reply": self.reply}
        values["--overlap"] = str(self.overlap or "") if self.events[event] == "UserPromptSubmit" else ""
        return [word for option in values.items() if option[1] for word in option]


@dataclass(frozen=True)
class Launch:
    """How an agent starts our MCP server and our hook. Both name the home, since a login has no shell's variables."""

    home: Home
    agent: str  # the name of its grant
    from_wsl: bool = False  # the agent runs there, and Afterword on Windows

    @property
    def command(self) -> list[str]:
        return [*self._own("afterword", "afterword"), "mcp", "--agent", self.agent]

    @property
    def env(self) -> dict[str, str]:
        passed_on = {"WSLENV": f"{HOME_VARIABLE}:{GRANT_VARIABLE}"} if self.from_wsl else {}
        return {HOME_VARIABLE: str(self.home.root), **passed_on}

    @property
    def server(self) -> dict[str, Any]:
        return {"command": self.command[0], "args": self.command[1:], "env": self.env}

    @property
    def hook(self) -> list[str]:
        return [*self._own("afterword-hook", "afterword.agents.hook"), self.agent, "--home", str(self.home.root)]

    @property
    def snippet(self) -> str:
        """What to paste into any MCP client."""
        return json.dumps({"mcpServers": {NAME: self.server}}, indent=2, ensure_ascii=False)

    def hooks(self, events: Sequence[str], **fields: object) -> list[ConfigEntry]:
        handler = {"type": "command", "command": self._line(self.hook), **fields}
        return [Hook(event, handler, grouped=True) for event in events]

    def flat_hooks(self, dialect: Dialect, **fields: object) -> list[ConfigEntry]:
        lines = {event: self._line([*self.hook, *dialect.options(event)]) for event in dialect.events}
        return [Hook(event, {**fields, "command": line}, grouped=False) for event, line in lines.items()]

    def server_in(self, folder: str) -> dict[str, Any]:
        return self.server | {"args": [*self.command[1:], "--folder", folder]}

    def plugin(self, name: str) -> str:
        header = f"// Written by `afterword agents add {self.agent}`.\nconst HOOK = {json.dumps(self.hook)};\n"
        return "\n".join([header, bundled("bridge.js"), bundled(name)])

    def _own(self, script: str, module: str) -> list[str]:
        program, *rest = own_command(script, module)
        if self.from_wsl and (path := PureWindowsPath(program)).drive:
            program = "/".join(["/mnt", path.drive[0].lower(), *path.parts[1:]])
        return [program, *rest]

    def _line(self, command: list[str]) -> str:
        return shlex.join(command) if self.from_wsl else shell_line(command)


@dataclass(frozen=True, kw_only=True)
class KnownAgent:
    name: str
    title: str
    program: str = ""  # by which it is found before it has a folder
    sign: str = ""  # a file that it makes in its folder, if others make that too
    files: Callable[[Path, Places, Launch], Files]  # given its folder
    next_step: str = "Memory arrives from its next conversation on."
    if_silent: str = "Restart it, and check that hooks are not turned off in its settings."
    writes_when_idle: bool = False  # its conversations' files change even when nothing is said
    one_off: Mapping[str, str] = field(default_factory=dict)  # variables that keep it from using a running service
    one_off_flag: str = ""  # or a flag for that, which only its versions with a service have
    reader: Reader | None = None
    resume: tuple[str, ...] = ()  # the command that goes on with a conversation, up to its id

    @property
    def variables(self) -> tuple[str, ...]:
        return FOLDERS[agent_of(self.name)].variables

    def folder(self, places: Places) -> Path:
        return FOLDERS[agent_of(self.name)].locate(places)

    def is_installed(self, places: Places) -> bool:
        return (self.folder(places) / self.sign).exists() or bool(self.program and find_program(self.program))

    def resume_command(self, conversation: str) -> list[str] | None:
        """To be run in the conversation's folder. An id comes from a file, so only a plain one is taken."""
        return [*self.resume, conversation] if self.resume and _PLAIN_ID.fullmatch(conversation) else None


def bundled(name: str) -> str:
    return resource("plugins", name).read_text(encoding="utf-8")
