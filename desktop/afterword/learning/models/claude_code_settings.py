"""Claude Code's provider. Variables choose it, and its settings files override those of the environment."""

import json
import re
import sys
from contextlib import suppress
from pathlib import Path

from afterword.capture.providers import ANTHROPIC, CUSTOM_ENDPOINT, custom_endpoint_with
from afterword.capture.values import fields_of, text_of
from afterword.domain.time import Moment
from afterword.learning.models.endpoints import Endpoint, UnreadableSettingsError, host_and_address, read_settings
from afterword.system.agent_folders import FOLDERS, claude_code_state
from afterword.system.places import Places

# By what follows CLAUDE_CODE_USE_: the name in transcripts, the party, and the variable of another address.
_CLOUDS = {
    "BEDROCK": ("bedrock", "Amazon Bedrock", "ANTHROPIC_BEDROCK_BASE_URL"),
    "VERTEX": ("vertex", "Google Vertex AI", "ANTHROPIC_VERTEX_BASE_URL"),
    "FOUNDRY": ("foundry", "Microsoft Foundry", "ANTHROPIC_FOUNDRY_BASE_URL"),
    "MANTLE": ("mantle", "Amazon Bedrock", "ANTHROPIC_BEDROCK_MANTLE_BASE_URL"),
    "ANTHROPIC_AWS": ("anthropicAws", "Anthropic on AWS", "ANTHROPIC_AWS_BASE_URL"),
    "ANTHROPIC_GOOGLE_CLOUD": ("anthropicGoogleCloud", "Anthropic on Google Cloud", "ANTHROPIC_GOOGLE_CLOUD_BASE_URL"),
}
_DIRECT = (ANTHROPIC, "Anthropic", "ANTHROPIC_BASE_URL")
_MANAGED = {"darwin": "/Library/Application Support/ClaudeCode", "win32": "C:/Program Files/ClaudeCode"}
_SMALL_MODEL = "haiku"
_CLAUDE = re.compile(r"claude|haiku|sonnet|opus|default|^$")
KEYS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN")
_KEY_END = 20  # the characters by which Claude Code remembers a key


def claude_code_endpoint(project: Path | None, places: Places) -> Endpoint:
    variables: dict[str, str] = dict(places.variables)
    set_at: dict[str, Moment | None] = {}
    models, signs_in = set(), False
    of_project = [project / ".claude" / name for name in ("settings.json", "settings.local.json") if project]
    for path in _settings_files(of_project, places):
        file = read_settings(path, json.loads)
        given = {name: str(value) for name, value in fields_of(file.values.get("env")).items()}
        variables |= given
        set_at |= dict.fromkeys(given, file.changed_at)
        models.add(text_of(file.values.get("model")))
        signs_in |= path in of_project and bool(file.values.get("apiKeyHelper") or any(map(given.get, KEYS)))
    clouds = (cloud for name, cloud in _CLOUDS.items() if _is_on(variables.get(f"CLAUDE_CODE_USE_{name}", "")))
    provider, party, variable = next(clouds, _DIRECT)
    host, address = host_and_address(variables.get(variable, ""))
    if not variables.get(variable) or (provider, host) == (ANTHROPIC, "api.anthropic.com"):
        return Endpoint(provider, party, small_model=_SMALL_MODEL, project_signs_in=signs_in)
    models |= {value for name, value in variables.items() if name.startswith("ANTHROPIC_") and name.endswith("_MODEL")}
    has_small = variables.get("ANTHROPIC_DEFAULT_HAIKU_MODEL") or all(map(_CLAUDE.search, models))
    return Endpoint(
        CUSTOM_ENDPOINT,
        host,
        address,
        aliases=frozenset(map(custom_endpoint_with, models)),
        set_at=set_at.get(variable),
        small_model=_SMALL_MODEL if has_small else "",
        project_signs_in=signs_in,
    )


def without_declined_key(places: Places) -> dict[str, str]:
    """Headless, it would bill a key in the environment even if the person had told it to use their plan instead."""
    key = places.variables.get("ANTHROPIC_API_KEY", "").strip()
    with suppress(UnreadableSettingsError):
        answers = fields_of(read_settings(claude_code_state(places), json.loads).values.get("customApiKeyResponses"))
        if key and isinstance(declined := answers.get("rejected"), list) and key[-_KEY_END:] in declined:
            return {"ANTHROPIC_API_KEY": ""}
    return {}


def _settings_files(of_project: list[Path], places: Places) -> list[Path]:
    """Each overrides those before it."""
    managed = Path(_MANAGED.get(sys.platform, "/etc/claude-code"))
    return [
        claude_code_state(places),
        FOLDERS["claude-code"].locate(places) / "settings.json",
        *of_project,
        managed / "managed-settings.json",
        *sorted(managed.glob("managed-settings.d/*.json")),
    ]


def _is_on(value: str) -> bool:
    return value.strip().lower() in ("1", "true", "yes", "on")
