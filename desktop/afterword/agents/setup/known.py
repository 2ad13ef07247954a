"""The agents that we can wire ourselves: where each keeps its settings, and what goes in them."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from afterword.agents.hook import GRANT_VARIABLE
from afterword.agents.setup.entries import Allowed, ConfigEntry, Hook, Table
from afterword.agents.setup.files import PluginFile, SettingsFile, backup_of
from afterword.capture.readers.openclaw import folder_name
from afterword.system.commands import own_command, shell_line
from afterword.system.paths import HOME_VARIABLE, Home, resource
from afterword.system.programs import find_program

NAME = "afterword"

Environment = Mapping[str, str]
Files = Sequence[SettingsFile | PluginFile]


@dataclass(frozen=True)
class Launch:
    """How an agent starts our MCP server and our hook. Both name the home, since a login has no shell's variables."""

    home: Home
    agent: str

    @property
    def command(self) -> list[str]:
        return [*own_command("afterword", "afterword"), "mcp", "--agent", self.agent]

    @property
    def env(self) -> dict[str, str]:
        return {HOME_VARIABLE: str(self.home.root)}

    @property
    def server(self) -> dict[str, Any]:
        return {"command": self.command[0], "args": self.command[1:], "env": self.env}

    @property
    def hook(self) -> list[str]:
        return [*own_command("afterword-hook", "afterword.agents.hook"), self.agent, "--home", str(self.home.root)]

    @property
    def snippet(self) -> str:
        """What to paste into any MCP client."""
        return json.dumps({"mcpServers": {NAME: self.server}}, indent=2, ensure_ascii=False)

    def hooks(self, events: Sequence[str], **fields: object) -> list[ConfigEntry]:
        return [Hook(event, {"type": "command", "command": shell_line(self.hook), **fields}) for event in events]

    def plugin(self, name: str) -> str:
        header = f"// Written by `afterword agents add {self.agent}`.\nconst HOOK = {json.dumps(self.hook)};\n"
        return "\n".join([header, _bundled("bridge.js"), _bundled(name)])


@dataclass(frozen=True)
class KnownAgent:
    name: str
    title: str
    program: str
    variables: tuple[str, ...]  # those that move its settings
    folder: Callable[[Environment], Path]
    files: Callable[[Path, Environment, Launch], Files]
    next_step: str

    def is_installed(self, environment: Environment) -> bool:
        return self.folder(environment).is_dir() or find_program(self.program) is not None


_EVENTS = ("SessionStart", "UserPromptSubmit", "Stop", "PreCompact", "SessionEnd")
_GEMINI_EVENTS = ("SessionStart", "BeforeAgent", "AfterAgent", "PreCompress", "SessionEnd")


def _claude_code(folder: Path, environment: Environment, launch: Launch) -> Files:
    state = _moved(environment, "CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json"
    return [
        SettingsFile(folder / "settings.json", launch.hooks(_EVENTS, timeout=3)),
        SettingsFile(state, [Table(("mcpServers", NAME), {"type": "stdio", **launch.server})]),
    ]


def _codex(folder: Path, _: Environment, launch: Launch) -> Files:
    # Codex hands an MCP server only the variables that are named.
    server = {"env_vars": [GRANT_VARIABLE], **launch.server}
    return [
        SettingsFile(folder / "hooks.json", launch.hooks(_EVENTS, timeout=3)),
        SettingsFile(folder / "config.toml", [Table(("mcp_servers", NAME), server)]),
    ]


def _gemini_cli(folder: Path, _: Environment, launch: Launch) -> Files:
    hooks = launch.hooks(_GEMINI_EVENTS, name=NAME, timeout=3000)
    entries: list[ConfigEntry] = [Table(("mcpServers", NAME), launch.server), Allowed(("mcp", "allowed"), NAME), *hooks]
    return [SettingsFile(folder / "settings.json", entries)]


def _opencode(folder: Path, _: Environment, launch: Launch) -> Files:
    plain, commented = folder / "opencode.json", folder / "opencode.jsonc"
    server = {"type": "local", "command": launch.command, "environment": launch.env}
    use_commented = backup_of(commented).exists() or (commented.exists() and not plain.exists())
    return [
        SettingsFile(commented if use_commented else plain, [Table(("mcp", NAME), server)]),
        PluginFile(folder / "plugins" / f"{NAME}.js", launch.plugin("opencode.js")),
    ]


def _openclaw(folder: Path, environment: Environment, launch: Launch) -> Files:
    plugin = folder / "extensions" / NAME
    entries: list[ConfigEntry] = [
        Table(("mcp", "servers", NAME), launch.server),
        Table(("plugins", "entries", NAME), {"enabled": True, "hooks": {"allowConversationAccess": True}}),
        Allowed(("plugins", "allow"), NAME),
    ]
    return [
        PluginFile(plugin / "index.js", launch.plugin("openclaw/index.js")),
        *(PluginFile(plugin / name, _bundled(f"openclaw/{name}")) for name in ("package.json", "openclaw.plugin.json")),
        SettingsFile(_moved(environment, "OPENCLAW_CONFIG_PATH", folder / "openclaw.json"), entries),
    ]


def _moved(environment: Environment, variable: str, default: Path) -> Path:
    return Path(environment.get(variable) or default).expanduser().absolute()


def _bundled(name: str) -> str:
    return resource("plugins", name).read_text(encoding="utf-8")


_AGENTS = (
    KnownAgent(
        "claude-code",
        "Claude Code",
        "claude",
        ("CLAUDE_CONFIG_DIR",),
        lambda env: _moved(env, "CLAUDE_CONFIG_DIR", Path.home() / ".claude"),
        _claude_code,
        "Memory arrives from its next conversation on.",
    ),
    KnownAgent(
        "codex",
        "Codex",
        "codex",
        ("CODEX_HOME",),
        lambda env: _moved(env, "CODEX_HOME", Path.home() / ".codex"),
        _codex,
        "Codex runs a hook only once you trust it: start Codex, and trust Afterword's hooks when it asks.",
    ),
    KnownAgent(
        "gemini-cli",
        "Gemini CLI",
        "gemini",
        ("GEMINI_CLI_HOME",),
        lambda env: _moved(env, "GEMINI_CLI_HOME", Path.home()) / ".gemini",
        _gemini_cli,
        "Memory arrives from its next conversation on.",
    ),
    KnownAgent(
        "opencode",
        "OpenCode",
        "opencode",
        ("XDG_CONFIG_HOME",),
        lambda env: _moved(env, "XDG_CONFIG_HOME", Path.home() / ".config") / "opencode",
        _opencode,
        "Restart OpenCode to load the plug-in.",
    ),
    KnownAgent(
        "openclaw",
        "OpenClaw",
        "openclaw",
        ("OPENCLAW_STATE_DIR", "OPENCLAW_HOME", "OPENCLAW_PROFILE", "OPENCLAW_CONFIG_PATH"),
        lambda env: _moved(env, "OPENCLAW_STATE_DIR", _moved(env, "OPENCLAW_HOME", Path.home()) / folder_name(env)),
        _openclaw,
        "Restart OpenClaw's gateway to load the plug-in.",
    ),
)
KNOWN = {agent.name: agent for agent in _AGENTS}
