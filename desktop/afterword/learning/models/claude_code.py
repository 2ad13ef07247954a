"""The person's own Claude Code, with their sign-in, but no tools, hooks, servers or transcript."""

import re
from pathlib import Path

from afterword.learning.models import claude_code_settings
from afterword.learning.models.endpoints import Endpoint
from afterword.learning.models.errors import BusyError, SetupError
from afterword.learning.models.headless import HeadlessModel, records_in
from afterword.learning.models.protocol import ANTHROPIC_INPUTS, Answer, Request, compact, usage_from

# `--bare` would also drop a subscription's sign-in.
_ISOLATED = ("--safe-mode", "--tools", "", "--strict-mcp-config", "--no-session-persistence")


class ClaudeCodeModel(HeadlessModel):
    agent = "claude-code"
    title = "Claude Code"
    program = "claude"
    sign_in = "claude auth login"
    own_names = re.compile(r"claude|haiku|sonnet|opus")
    transcripts = "projects"
    keys = claude_code_settings.KEYS
    additions = "Claude Code adds the date, the system's name and its own identifiers."

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.own:
            self.destination = "Claude Code's model provider"  # stored rules name it so

    def endpoint_in(self, project: Path | None) -> Endpoint:
        return claude_code_settings.claude_code_endpoint(project, self.places)

    async def answer(self, request: Request) -> Answer:
        arguments = [
            *("-p", "--output-format", "json", "--json-schema", compact(request.schema), *_ISOLATED),
            *("--system-prompt-file", "instructions.md"),
            *self.model_arguments,
        ]
        files = {"instructions.md": request.instructions}
        ended = await self.run(arguments, request.text, files, claude_code_settings.without_declined_key(self.places))
        result = next((record for record in records_in(ended.output) if record.get("type") == "result"), {})
        usage = usage_from(result.get("usage"), ANTHROPIC_INPUTS, "output_tokens")
        ending, said = result.get("stop_reason"), str(result.get("result") or "")
        if not result:
            raise self.failure(ended.errors)
        if result.get("is_error"):
            # A run takes several requests, so a limit may be reached after some tokens were used.
            failure = self.failure(f"{result.get('api_error_status') or ''} {said}")
            if not usage or (isinstance(failure, BusyError | SetupError) and ending not in ("max_tokens", "refusal")):
                raise failure
        structured = None if result.get("is_error") else result.get("structured_output")
        return Answer(
            said if structured is None else compact(structured),
            usage,
            cut_off=ending == "max_tokens",
            refused=ending == "refusal",
        )
