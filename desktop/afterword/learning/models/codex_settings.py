"""Codex's provider and sign-in. It runs without its settings, so these parts of them are handed to it again."""

import os
import tomllib
from typing import Any

from afterword.capture.values import Fields, fields_of, text_of
from afterword.learning.models import codex_catalog
from afterword.learning.models.endpoints import Endpoint, host_and_address, read_settings
from afterword.system.agent_folders import FOLDERS
from afterword.system.paths import expanded
from afterword.system.places import Places

OPENAI = "openai"

_CARRIED = (
    *("model_provider", "openai_base_url", "chatgpt_base_url"),
    *("cli_auth_credentials_store", "forced_login_method", "forced_chatgpt_workspace_id"),
    *("features.secret_auth_storage", "features.respect_system_proxy", "analytics.enabled", "feedback.enabled"),
)


class CodexSettings:
    def __init__(self, places: Places) -> None:
        self._folder = FOLDERS["codex"].locate(places)
        file = read_settings(self._folder / "config.toml", tomllib.loads)
        # With the default profile that older versions could name.
        named = fields_of(fields_of(file.values.get("profiles")).get(text_of(file.values.get("profile"))))
        self.values, self._changed_at = {**file.values, **named}, file.changed_at
        self._provider = text_of(self.values.get("model_provider")) or OPENAI
        # The person's own list of models, or else the one that Codex last fetched for their account.
        self.catalog = self._folder / expanded(text_of(self.values.get("model_catalog_json")) or "models_cache.json")

    def endpoint(self) -> Endpoint:
        """A thread does not record its profile. So if one gives the provider another address, no name is its own."""
        provider, url = self._provider, self._url_in(self.values)
        profiles = (read_settings(path, tomllib.loads).values for path in self._folder.glob("*.config.toml"))
        name = "" if any(self._url_in(other) not in ("", url) for other in profiles) else provider
        variable = os.environ.get("OPENAI_BASE_URL", "") if provider == OPENAI else ""  # older versions follow it
        host, address = host_and_address(url or variable)
        if provider != OPENAI and not url:
            return Endpoint(name, provider)
        if provider == OPENAI and (not (url or variable) or host == "api.openai.com"):
            return Endpoint(name, "OpenAI", small_model=codex_catalog.small_model(self.catalog))
        set_at = self._changed_at if url else None
        return Endpoint(name, host, address, set_at=set_at, named_by_person=provider != OPENAI)

    def carried(self) -> tuple[list[str], dict[str, str]]:
        """Arguments, and the variables that hold their secrets, since any program can read another's arguments."""
        settings = {key: value for key in _CARRIED if (value := _at(self.values, key)) is not None}
        variables: dict[str, str] = {}
        if table := dict(self._table_in(self.values)):
            if token := text_of(table.pop("experimental_bearer_token", "")):
                variables[table.setdefault("env_key", "AFTERWORD_CODEX_TOKEN")] = token
            for number, (header, value) in enumerate(fields_of(table.pop("http_headers", None)).items()):
                variables[variable := f"AFTERWORD_CODEX_HEADER_{number}"] = str(value)
                table["env_http_headers"] = {header: variable, **fields_of(table.get("env_http_headers"))}
            settings["model_providers"] = {self._provider: table}
        if self.endpoint().party != "OpenAI" and "model" in self.values:  # it may have none of OpenAI's
            settings["model"] = self.values["model"]
        arguments = [word for key, value in settings.items() for word in ("-c", f"{key}={_inline(value)}")]
        return arguments, {name: value for name, value in variables.items() if not os.environ.get(name)}

    def _table_in(self, config: Fields) -> Fields:
        return fields_of(fields_of(config.get("model_providers")).get(self._provider))

    def _url_in(self, config: Fields) -> str:
        own = self._table_in(config).get("base_url")
        return text_of(config.get("openai_base_url") if self._provider == OPENAI else own)


def _at(config: dict[str, Any], key: str) -> object:
    section, _, name = key.rpartition(".")
    return (fields_of(config.get(section)) if section else config).get(name)


def _inline(value: Any) -> str:
    """As TOML on one line. An array writes the tables in it inline."""
    import tomlkit

    array = tomlkit.array()
    array.append(value)
    return array.as_string()[1:-1]
