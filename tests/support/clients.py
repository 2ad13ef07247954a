"""The agents' real clients, set to talk to a scripted model and to nothing else."""

import json
import os
import platform
import shlex
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

SECONDS = 200

_PLATFORM = f"{sys.platform}-{'arm64' if platform.machine() in ('arm64', 'aarch64') else 'x64'}"
_PROGRAMS = {
    "claude-code": f"@anthropic-ai/claude-code-{_PLATFORM}/claude",
    "codex": ".bin/codex",
    "gemini-cli": ".bin/gemini",
    "opencode": f"opencode-{_PLATFORM}/bin/opencode",
    "opencode 2": f"@opencode/cli-{_PLATFORM}/bin/opencode",
    "copilot-cli": f"@github/copilot-{_PLATFORM}/copilot",
    "cline": f"@cline/cli-{_PLATFORM}/bin/cline",
    "openclaw": ".bin/openclaw",
    "inspector": ".bin/mcp-inspector",
}
_HEADLESS = {
    "claude-code": ["--allowedTools", "mcp__afterword", "-p"],
    "codex": ["exec", "--skip-git-repo-check"],
    "gemini-cli": ["--approval-mode", "yolo", "-p"],
    "opencode": ["run"],
    "opencode 2": ["run", "--standalone"],
    "copilot-cli": ["--allow-all-tools", "-p"],
    "cline": ["--provider", "openai-compatible", "--act"],
    "openclaw": ["agent", "--local", "--agent", "main", "-m"],
}
_SWITCHES = """CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC DISABLE_AUTOUPDATER DISABLE_TELEMETRY DISABLE_ERROR_REPORTING
    CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL OPENCODE_DISABLE_AUTOUPDATE OPENCODE_DISABLE_MODELS_FETCH
    OPENCODE_DISABLE_DEFAULT_PLUGINS OPENCODE_DISABLE_LSP_DOWNLOAD OPENCODE_DISABLE_CLAUDE_CODE DO_NOT_TRACK
    OPENCLAW_NO_AUTO_UPDATE OPENCLAW_OFFLINE OPENCLAW_DISABLE_BONJOUR OPENCLAW_SKIP_CHANNELS
    OPENCODE_DISABLE_FREE_MODELS CLINE_NO_AUTO_UPDATE"""
_CODEX = """model = "mock-model"
model_provider = "mock"
check_for_update_on_startup = false
web_search = "disabled"

# The scripted model.
[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
wire_api = "responses"
env_key = "MOCK_KEY"

[analytics]
enabled = false

[feedback]
enabled = false

[features]
plugins = false
apps = false
remote_plugin = false
daemon_auto_start = false
daemon_updates = false

[projects.{project}]
trust_level = "trusted"
"""


def agent_of(client):
    return client.partition(" ")[0]


class Clients:
    def __init__(self, installed, user_home, project, url):
        self._modules = Path(installed, "node_modules")
        self.project = project
        # As at login: nothing of Afterword's is on PATH or in the environment.
        path = [folder for folder in os.environ["PATH"].split(os.pathsep) if not Path(folder, "afterword").exists()]
        self.environment = dict.fromkeys(_SWITCHES.split(), "1") | {
            "HOME": str(user_home),
            "PATH": os.pathsep.join(path),
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_AUTH_TOKEN": "dummy",
            "MOCK_KEY": "dummy",
            "GEMINI_API_KEY": "dummy",
            "GOOGLE_GEMINI_BASE_URL": url,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
            "COPILOT_MODEL": "m",
            "CLINE_SESSION_BACKEND_MODE": "local",  # or it leaves a service running
            "npm_config_offline": "true",
            "MCP_INSPECTOR_SECRET_STORE": "memory",
            "DBUS_SESSION_BUS_ADDRESS": "disabled:",  # keeps them from the real keyring
            "AFTERWORD_HOOK_SECONDS": "2.5",  # a busy machine must not fail these tests
        }
        for name, content in _settings(url, project).items():
            (user_home / name).parent.mkdir(parents=True, exist_ok=True)
            (user_home / name).write_text(content if isinstance(content, str) else json.dumps(content, indent=2))

    def program(self, name):
        return str(self._modules / _PROGRAMS[name])

    def move_to(self, folder):
        folder.mkdir()
        self.project = folder

    def as_curators(self):
        """The environment in which Afterword finds Claude Code and Codex on PATH."""
        folder = Path(self.environment["HOME"], "bin")
        folder.mkdir()
        for name in ("claude-code", "codex"):
            (folder / name.removesuffix("-code")).symlink_to(self.program(name))
        return self.environment | {"PATH": f"{folder}{os.pathsep}{self.environment['PATH']}"}

    def run(self, *command):
        done = subprocess.run(
            command,
            env=self.environment,
            cwd=self.project,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=SECONDS,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def ask(self, name, prompt, *more, under=()):
        return self.run(*under, self.program(name), *_HEADLESS[name], prompt, *more)

    @contextmanager
    def terminal(self, name, socket, *arguments):
        terminal = Terminal(self, socket)
        terminal.tmux(
            "new-session",
            "-d",
            "-x",
            "160",
            "-y",
            "50",
            shlex.join([self.program(name), *arguments]) + "; echo ENDED; cat",
        )
        try:
            yield terminal
        finally:
            terminal.tmux("kill-server")


class Terminal:
    """A client on a terminal of its own, as a person has it."""

    def __init__(self, clients, socket):
        self._clients = clients
        self._socket = socket

    def tmux(self, *arguments):
        return self._clients.run("tmux", "-f", os.devnull, "-S", str(self._socket), *arguments)

    def wait_for(self, text, times=1):
        deadline = time.monotonic() + SECONDS / 4
        while (screen := self.tmux("capture-pane", "-p")).count(text) < times:
            assert time.monotonic() < deadline, f"{text!r} never showed:\n{screen}"
            time.sleep(0.3)
        time.sleep(1)  # clients ignore keys that come right after a screen does

    def press(self, *keys):
        for key in keys:
            self.tmux("send-keys", key)
            time.sleep(0.3)

    def type(self, text):
        self.tmux("send-keys", "-l", text)
        self.wait_for(text)
        self.press("Enter")


def _settings(url, project):
    endpoint = {"baseURL": f"{url}/v1", "apiKey": "dummy"}
    model = {"id": "m", "name": "m", "input": ["text"], "contextWindow": 200000, "maxTokens": 4000}
    provider = {"baseUrl": f"{url}/v1", "apiKey": "dummy", "api": "openai-completions", "models": [model]}
    compatible = {"provider": "openai-compatible", "apiKey": "dummy", "model": "m", "baseUrl": f"{url}/v1"}
    return {
        ".claude.json": {"hasCompletedOnboarding": True, "projects": {str(project): {"hasTrustDialogAccepted": True}}},
        ".codex/config.toml": _CODEX.format(url=url, project=json.dumps(str(project))),
        ".gemini/settings.json": {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "model": {"name": "gemini-2.5-flash"},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "tools": {"useRipgrep": False},
        },
        ".config/opencode/opencode.json": {
            "autoupdate": False,
            "share": "disabled",
            "model": "mock/m",
            "small_model": "mock/m",
            "enabled_providers": ["mock"],
            "provider": {"mock": {"npm": "@ai-sdk/openai-compatible", "options": endpoint, "models": {"m": {}}}},
        },
        ".cline/data/settings/global-settings.json": {"telemetryOptOut": True, "autoUpdateEnabled": False},
        ".cline/data/settings/providers.json": {
            "version": 1,
            "lastUsedProvider": "openai-compatible",
            "providers": {"openai-compatible": {"settings": compatible, "updatedAt": "2026-01-01T00:00:00Z"}},
        },
        ".openclaw/openclaw.json": {
            "update": {"checkOnStart": False},
            "telemetry": {"enabled": False},
            "plugins": {"allow": ["memory-core"], "slots": {"memory": "none"}},
            "agents": {"defaults": {"model": {"primary": "mock/m"}, "skipBootstrap": True}},
            "models": {"catalogRefresh": {"enabled": False}, "providers": {"mock": provider}},
        },
    }


def until(condition):
    deadline = time.monotonic() + SECONDS / 4
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.3)
    return result
