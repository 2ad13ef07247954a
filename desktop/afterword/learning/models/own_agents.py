"""The agents that can learn from their own conversations, and the model that each one is asked for."""

import re

from afterword.learning.models.claude_code import ClaudeCodeModel
from afterword.learning.models.codex import CodexModel
from afterword.learning.models.headless import HeadlessModel

OWN_AGENT_KIND = "own-agent"
AGENTS: dict[str, type[HeadlessModel]] = {kind.agent: kind for kind in (ClaudeCodeModel, CodexModel)}


def model_named_for(agent: str, setting: str) -> str:
    """`curator.model` is `AGENT=NAME, …`, or one name. Then one agent's own kind of name is not given to another."""
    if "=" in setting:
        return str(dict(re.findall(r"([\w-]+)\s*=\s*([^\s,]+)", setting)).get(agent, ""))
    owners = [name for name, kind in AGENTS.items() if kind.own_names.match(setting)]
    return setting if not owners or agent in owners else ""
