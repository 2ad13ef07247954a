"""From other programs' files to stored messages."""
