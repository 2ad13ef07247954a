"""One reader a format. To add one, write its file and list it here."""

from afterword.capture.readers import (
    chatgpt,
    claude_ai,
    claude_code,
    codex,
    dotclaw,
    gemini_cli,
    hybridclaw,
    memory_files,
    openclaw,
    opencode,
    plain,
    zip_archive,
)
from afterword.capture.readers.protocol import LiveSource

# The first that recognises a file reads it, so the least particular comes last.
_AGENTS = (claude_code, codex, openclaw, opencode, gemini_cli)
_IMPORTS = (chatgpt, claude_ai, hybridclaw, dotclaw, memory_files, plain)

READERS = {module.READER.name: module.READER for module in (zip_archive, *_AGENTS, *_IMPORTS)}
SOURCES: dict[str, LiveSource] = {name: reader.live for name, reader in READERS.items() if reader.live}
PASSED_OVER = frozenset({".git", ".venv", "node_modules", "__MACOSX"}).union(
    *(reader.passes_over for reader in READERS.values())
)


def holds_no_words(inner_path: str) -> bool:
    """For a file that was found in a folder or an archive, by its path from there."""
    return bool(chatgpt.UPLOADS.search(inner_path)) or not PASSED_OVER.isdisjoint(inner_path.split("/")[:-1])
