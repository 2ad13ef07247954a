"""Tidy-up: it proposes that one memory replace another, and writes no new text."""
