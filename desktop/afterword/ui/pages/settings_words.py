"""What the window calls each setting, and the section that it stands in."""

from dataclasses import dataclass
from typing import Any

from afterword.system import options

DESKTOP, ADVANCED = "On the desktop", "Advanced"


@dataclass(frozen=True, slots=True)
class Words:
    section: str
    title: str
    note: str
    unit: str = ""  # after a number
    nothing: str = ""  # in place of 0, or of empty text
    choices: tuple[str, ...] = ()  # in the order of the option's own


_TOKENS = "What agents get"
# All but the curator's, which have a section of their own, and the profiles, which stand among the agents.
WORDS: dict[options.Option[Any], Words] = {
    options.REMINDERS: Words(DESKTOP, "Remind me of what waits", "At most once a day, and by count alone."),
    options.TRAY_ICON: Words(
        DESKTOP, "Colour of the tray icon", "Choose one if it is hard to see.", choices=("Automatic", "Light", "Dark")
    ),
    options.KEEP_CONVERSATIONS: Words(
        "Learning", "Keep conversations", "So that you can read and search them. Otherwise each is erased after review."
    ),
    options.QUIET_SECONDS: Words(
        "Learning", "Wait before learning", "A conversation is learned once it has been quiet this long.", "seconds"
    ),
    options.SECRET_PATTERNS: Words(
        "Learning",
        "More secrets to mask",
        "Passwords and keys are masked already. Add forms of your own as regular expressions, one a line.",
    ),
    options.BRIEFING_TOKENS: Words(
        _TOKENS, "When a conversation starts", "The size of the briefing. A token is about four letters.", "tokens"
    ),
    options.PROMPT_TOKENS: Words(
        _TOKENS, "With each prompt", "At most, and only what bears on it.", "tokens", "Nothing"
    ),
    options.RECALL_TOKENS: Words(_TOKENS, "For each search", "Unless the agent asks for another size.", "tokens"),
    options.CONVERSATION_TOKENS: Words(
        _TOKENS, "In one conversation", "In all, until the agent compacts that conversation.", "tokens"
    ),
    options.MIRROR_FOLDER: Words(
        "Markdown folder",
        "Keep a copy as Markdown",
        "Pages that stay up to date, for a notes app.",
        nothing="No folder",
    ),
    options.MIRROR_PRIVATE: Words(
        "Markdown folder", "Include what is private", "Any program that reads the folder then sees it."
    ),
    options.BACKUP_DAYS: Words(
        "Backups", "Days between backups", "They are made on this computer.", nothing="No backups"
    ),
    options.BACKUPS_KEPT: Words("Backups", "Backups to keep", "Of each kind. Older ones are deleted."),
    options.SCAN_SECONDS: Words(
        ADVANCED, "Look for new messages every", "In the agents that you learn from.", "seconds"
    ),
    options.ATTEMPT_SECONDS: Words(
        ADVANCED, "Time limit for learning", "For one attempt at a conversation. A slow model may need more.", "seconds"
    ),
    options.EMBEDDING_MODEL: Words(
        ADVANCED, "Model for search by meaning", "A name on Hugging Face, a folder, or “off” to search by words alone."
    ),
}
