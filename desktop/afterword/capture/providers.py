"""Whose model an agent was talking to, as far as its transcript tells. Empty when it does not."""

from afterword.capture.values import Fields, fields_of, text_of


def of_claude_code(record: Fields) -> str:
    """For a record of the assistant's."""
    return "anthropic" if text_of(fields_of(record.get("message")).get("model")).startswith("claude-") else ""


def of_codex(record: Fields, so_far: str) -> str:
    """For every record of a thread, in order."""
    if record.get("type") == "session_meta" and not so_far:
        return text_of(fields_of(record.get("payload")).get("model_provider"))
    return so_far
