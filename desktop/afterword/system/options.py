"""Every setting: its key, default and allowed values. The keys are public interface."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from afterword.domain.addresses import parse_address
from afterword.domain.errors import UsageError

Value = TypeVar("Value", bool, int, str)


@dataclass(frozen=True)
class Option(Generic[Value]):
    key: str
    default: Value
    help: str
    choices: tuple[str, ...] = ()
    bounds: tuple[int, int] = (0, 1_000_000_000)
    lines: tuple[re.Pattern[str], str] | None = None  # the form of each line, and that form in words
    check: Callable[[str], object] | None = None  # raises a UsageError for text that could only fail later

    def allows(self, value: object) -> bool:
        if type(value) is not type(self.default):
            return False
        if type(value) is int:
            return self.bounds[0] <= value <= self.bounds[1]
        if self.lines:
            return all(map(self.lines[0].fullmatch, filter(None, map(str.strip, str(value).splitlines()))))
        return not self.choices or value in self.choices

    @property
    def expected(self) -> str:
        if isinstance(self.default, bool):
            return "true or false"
        if isinstance(self.default, int):
            return f"a whole number from {self.bounds[0]:,} to {self.bounds[1]:,}"
        if self.lines:
            return f"lines that read {self.lines[1]}"
        return "one of " + ", ".join(self.choices) if self.choices else "text"

    def validate(self, value: object) -> None:
        if not self.allows(value):
            raise UsageError(f"{self.key} must be {self.expected}, not {value!r}.")
        if self.check and value:
            self.check(str(value))


def parse_patterns(text: str) -> tuple[re.Pattern[str], ...]:
    patterns = []
    for number, line in enumerate(filter(None, map(str.strip, text.splitlines())), 1):
        try:
            patterns.append(re.compile(line))
        except (re.error, OverflowError, RecursionError) as error:
            title = f"Pattern {number} of capture.secret_patterns is not a regular expression: {error}."
            raise UsageError(title, "Nothing was changed.") from error
    return tuple(patterns)


PROFILE_LINE = re.compile(r"([a-z-]+\.[a-z0-9][a-z0-9_-]{0,29}) ([A-Z_]+)=(.+)")

KEEP_CONVERSATIONS = Option("keep_conversations", True, "Keep decided conversations as a searchable archive")
SCAN_SECONDS = Option("capture.scan_seconds", 20, "Seconds between looks at the sources", bounds=(1, 86_400))
SECRET_PATTERNS = Option(
    "capture.secret_patterns", "", "More secrets to mask: regular expressions, one a line", check=parse_patterns
)
QUIET_SECONDS = Option(
    "learning.quiet_seconds", 120, "Seconds that a conversation must be quiet before it is learned", bounds=(0, 86_400)
)
ATTEMPT_SECONDS = Option(
    "learning.attempt_seconds", 600, "Time limit for one attempt at a job, or one answer of a model", bounds=(1, 86_400)
)
CURATOR_KIND = Option(
    "curator.kind",
    "builtin",
    "What proposes memories",
    choices=("builtin", "own-agent", "openai", "anthropic", "claude-code", "codex"),
)
CURATOR_URL = Option(
    "curator.url", "", "The model's server. Empty: Ollama on this computer, or Anthropic's API", check=parse_address
)
CURATOR_MODEL = Option(
    "curator.model", "", "The model's name. Empty: the agent's own choice, or with own-agent its small one"
)
CONTEXT_TOKENS = Option(
    "curator.context_tokens",
    0,
    "How many tokens the model holds at once. 0: 32,000 at OpenAI and Anthropic, else 4,096",
    bounds=(0, 10_000_000),
)
DAILY_TOKENS = Option("curator.daily_tokens", 500_000, "Most tokens that the model may use in a day. 0: no cap")
RECALL_TOKENS = Option("recall.tokens", 1000, "Default budget of one recall", bounds=(1, 1_000_000))
EMBEDDING_MODEL = Option(
    "recall.model", "Xenova/all-MiniLM-L6-v2", "Embedding model: a Hugging Face name, a folder, or `off`"
)
PROFILES = Option(
    "agents.profiles",
    "",
    "Further profiles of agents, as `profiles add` writes them",
    lines=(PROFILE_LINE, "AGENT.LABEL VARIABLE=FOLDER"),
)
BRIEFING_TOKENS = Option("agents.briefing_tokens", 1500, "Budget of the briefing when a conversation starts")
PROMPT_TOKENS = Option("agents.prompt_tokens", 500, "Budget of what is sent with each prompt")
CONVERSATION_TOKENS = Option("agents.conversation_tokens", 8000, "Budget of one conversation between compactions")
MIRROR_FOLDER = Option("mirror.folder", "", "A folder to keep up to date with Markdown pages. Empty: none")
MIRROR_PRIVATE = Option("mirror.private", False, "Also write private memories and conversations to that folder")
BACKUP_DAYS = Option("backups.every_days", 1, "Days between automatic backups. 0: none", bounds=(0, 365))
BACKUPS_KEPT = Option("backups.keep", 3, "How many backups of each kind are kept", bounds=(1, 100))
REMINDERS = Option("notifications.reminders", True, "Remind me of waiting work, at most once a day")
TRAY_ICON = Option("tray.icon", "auto", "Colour of the tray icon", choices=("auto", "light", "dark"))

# Their defaults keep or send more than the person may have chosen, so a slip in their keys must not bring those back.
PROTECTIVE = (KEEP_CONVERSATIONS, SECRET_PATTERNS, PROFILES, DAILY_TOKENS)
OPTIONS: dict[str, Option[Any]] = {value.key: value for value in list(vars().values()) if isinstance(value, Option)}
