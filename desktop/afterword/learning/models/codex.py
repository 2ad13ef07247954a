"""The person's own Codex, with their sign-in and provider, but no tools, hooks, other settings or transcript."""

import re
from pathlib import Path

from afterword.capture.values import text_of
from afterword.learning.models.codex_catalog import without_tools
from afterword.learning.models.codex_settings import CodexSettings
from afterword.learning.models.endpoints import Endpoint
from afterword.learning.models.errors import SetupError
from afterword.learning.models.headless import HeadlessModel, records_in
from afterword.learning.models.protocol import Answer, Request, compact, usage_from

# Codex has no one switch for this.
_FEATURES = "hooks shell_tool unified_exec view_image multi_agent goals apps plugins image_generation sleep_tool"
_ISOLATED = (
    *("--ephemeral", "--skip-git-repo-check", "--ignore-user-config", "--ignore-rules", "-s", "read-only"),
    *("-c", "web_search=disabled", "-c", "project_doc_max_bytes=0"),
    *("-c", "include_permissions_instructions=false", "-c", "include_environment_context=false"),
    *("-c", "skills.include_instructions=false"),
    *(word for feature in _FEATURES.split() for word in ("--disable", feature)),
)


class CodexModel(HeadlessModel):
    agent = "codex"
    title = "Codex"
    program = "codex"
    sign_in = "codex login"
    own_names = re.compile(r"gpt|codex|o\d")
    transcripts = "sessions"
    keys = ("CODEX_API_KEY", "CODEX_ACCESS_TOKEN")
    additions = "Codex adds your global AGENTS.md, if you have one, and its own identifiers."

    def endpoint_in(self, project: Path | None) -> Endpoint:
        return CodexSettings(self.places).endpoint()

    async def answer(self, request: Request) -> Answer:
        if self.unreadable:
            raise SetupError(f"Codex's settings in {self.unreadable} cannot be read.", "Correct that file, then retry.")
        settings = CodexSettings(self.places)
        carried, variables = settings.carried()
        arguments = [
            *("exec", "--json", "--output-schema", "schema.json", *_ISOLATED, *carried),
            *("-c", "model_instructions_file=instructions.md"),  # in place of its own, which are long and about code
            *("-c", "model_catalog_json=models.json"),
            *self.model_arguments,
            "-",
        ]
        files = {"schema.json": compact(request.schema), "instructions.md": request.instructions}
        files["models.json"] = without_tools(settings.catalog, text_of(settings.values.get("model")))
        ended = await self.run(arguments, request.text, files, variables)
        events = list(records_in(ended.output))
        completed = next((event for event in events if event.get("type") == "turn.completed"), None)
        if completed is None:
            failed = [compact(event) for event in events if event.get("type") == "turn.failed"]
            raise self.failure(" ".join(failed) or ended.errors)
        items = [event["item"] for event in events if isinstance(event.get("item"), dict)]
        said = [str(item.get("text") or "") for item in items if item.get("type") == "agent_message"]
        return Answer(said[-1] if said else "", usage_from(completed.get("usage"), ("input_tokens",), "output_tokens"))
