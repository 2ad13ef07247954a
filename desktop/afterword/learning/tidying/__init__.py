"""Tidy-up: it proposes that one memory take the place of another, and never writes a word of its own."""
