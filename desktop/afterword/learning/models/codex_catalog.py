"""Codex's list of models. An entry there gives its model tools that no switch takes away, so a run gets our copy."""

import json
from contextlib import suppress
from pathlib import Path

from afterword.capture.values import Fields, parts_of, text_of
from afterword.learning.models.endpoints import UnreadableSettingsError, read_settings

_SMALL_MODEL = "gpt-6-luna"  # when Codex has stored no list of the account's models
_SMALL_ENDINGS = ("-luna", "-mini")
_NO_TOOLS: Fields = {
    "tool_mode": None,
    "multi_agent_version": None,
    "apply_patch_tool_type": None,
    "shell_type": "disabled",
    "supports_search_tool": False,
    "experimental_supported_tools": [],
    "default_service_tier": None,  # the fast one uses more of the plan
}
_REQUIRED: Fields = {
    "display_name": "",
    "base_instructions": "",
    "visibility": "list",
    "priority": 0,
    "supported_in_api": True,
    "supported_reasoning_levels": [],
    "default_reasoning_summary": "none",
    "support_verbosity": False,
    "supports_reasoning_summaries": False,
    "supports_parallel_tool_calls": False,
    "truncation_policy": {"mode": "tokens", "limit": 10_000},
}


def small_model(catalog: Path) -> str:
    listed = (text_of(model.get("slug")) for model in _models_in(catalog) if model.get("visibility") == "list")
    return next((slug for slug in listed if slug.endswith(_SMALL_ENDINGS)), _SMALL_MODEL)


def without_tools(catalog: Path, usual_model: str) -> str:
    """As JSON. A model that is not in it gets no tools either. Codex takes no empty list."""
    models = _models_in(catalog) or [{**_REQUIRED, "slug": usual_model or _SMALL_MODEL}]
    return json.dumps({"models": [{**model, **_NO_TOOLS} for model in models]})


def _models_in(catalog: Path) -> list[Fields]:
    with suppress(UnreadableSettingsError):
        return [model for model in parts_of(read_settings(catalog, json.loads).values.get("models")) if "slug" in model]
    return []
