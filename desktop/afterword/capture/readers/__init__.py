"""One reader a format. To add one, write its file and list it here."""

from afterword.capture.readers import claude_code, codex, plain

# The first that recognises a file reads it, so the least particular comes last.
READERS = {reader.name: reader for reader in (claude_code.READER, codex.READER, plain.READER)}
SOURCES = {name: reader.live for name, reader in READERS.items() if reader.live}
