"""Codex's provider and sign-in. It runs without its settings, so these parts of them are handed to it again."""

import os
import tomllib
from pathlib import Path
from typing import Any

from afterword.capture.values import fields_of, text_of
from afterword.learning.models import codex_catalog
from afterword.learning.models.endpoints import Endpoint, ParsedSettings, host_and_address, read_settings
from afterword.system.agent_folders import FOLDERS
from afterword.system.paths import expanded
from afterword.system.places import Places

OPENAI = "openai"

_folder = FOLDERS["codex"].locate
_CARRIED = (
    *("model_provider", "openai_base_url", "chatgpt_base_url"),
    *("cli_auth_credentials_store", "forced_login_method", "forced_chatgpt_workspace_id"),
    *("features.secret_auth_storage", "features.respect_system_proxy", "analytics.enabled", "feedback.enabled"),
)


def codex_endpoint(places: Places) -> Endpoint:
    """A thread does not record its profile. So if a profile gives the provider another address, no name is its own."""
    config = _config(places)
    provider = text_of(config.values.get("model_provider")) or OPENAI
    url = _url_of(provider, config.values)
    profiles = (read_settings(path, tomllib.loads).values for path in _folder(places).glob("*.config.toml"))
    name = "" if any(_url_of(provider, other) not in ("", url) for other in profiles) else provider
    from_environment = os.environ.get("OPENAI_BASE_URL", "") if provider == OPENAI else ""  # older versions follow it
    host, address = host_and_address(url or from_environment)
    if not (url or from_environment) or (provider, host) == (OPENAI, "api.openai.com"):
        small = codex_catalog.small_model(_catalog(config.values, places))
        return Endpoint(name, "OpenAI", small_model=small) if provider == OPENAI else Endpoint(name, provider)
    return Endpoint(name, host, address, set_at=config.changed_at if url else None, named_by_person=provider != OPENAI)


def carried_settings(places: Places) -> tuple[list[str], dict[str, str]]:
    """Arguments, and the variables that hold their secrets, since any program can read another's arguments."""
    config = _config(places).values
    settings = {key: value for key in _CARRIED if (value := _at(config, key)) is not None}
    variables: dict[str, str] = {}
    provider = text_of(config.get("model_provider")) or OPENAI
    if table := dict(fields_of(fields_of(config.get("model_providers")).get(provider))):
        if token := text_of(table.pop("experimental_bearer_token", "")):
            variables[table.setdefault("env_key", "AFTERWORD_CODEX_TOKEN")] = token
        for number, (header, value) in enumerate(fields_of(table.pop("http_headers", None)).items()):
            variables[variable := f"AFTERWORD_CODEX_HEADER_{number}"] = str(value)
            table["env_http_headers"] = {header: variable, **fields_of(table.get("env_http_headers"))}
        settings["model_providers"] = {provider: table}
    if codex_endpoint(places).party != "OpenAI" and "model" in config:  # it may have none of OpenAI's
        settings["model"] = config["model"]
    arguments = [word for key, value in settings.items() for word in ("-c", f"{key}={_inline(value)}")]
    return arguments, {name: value for name, value in variables.items() if not os.environ.get(name)}


def catalog_without_tools(places: Places) -> str:
    config = _config(places).values
    return codex_catalog.without_tools(_catalog(config, places), text_of(config.get("model")))


def _catalog(config: dict[str, Any], places: Places) -> Path:
    """The person's own list of models, or else the one that Codex last fetched for their account."""
    named = text_of(config.get("model_catalog_json"))
    return _folder(places) / expanded(named or "models_cache.json")


def _config(places: Places) -> ParsedSettings:
    """With the default profile that older versions could name."""
    file = read_settings(_folder(places) / "config.toml", tomllib.loads)
    named = fields_of(fields_of(file.values.get("profiles")).get(text_of(file.values.get("profile"))))
    return ParsedSettings({**file.values, **named}, file.changed_at)


def _url_of(provider: str, config: dict[str, Any]) -> str:
    own = text_of(fields_of(fields_of(config.get("model_providers")).get(provider)).get("base_url"))
    return text_of(config.get("openai_base_url")) if provider == OPENAI else own


def _at(config: dict[str, Any], key: str) -> object:
    section, _, name = key.rpartition(".")
    return (fields_of(config.get(section)) if section else config).get(name)


def _inline(value: Any) -> str:
    """As TOML on one line. An array writes the tables in it inline."""
    import tomlkit

    array = tomlkit.array()
    array.append(value)
    return array.as_string()[1:-1]
