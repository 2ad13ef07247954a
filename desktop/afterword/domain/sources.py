"""Sources that are treated apart from the rest."""

NOTES_SOURCE = "memory-files"  # its messages are another tool's notes, one memory each
TIDY_SOURCE = "tidy-up"  # a source in name only: it has proposals, and no messages
