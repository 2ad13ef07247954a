"""What a sentence says about itself: its category, subject, topic, slots and dates."""

from afterword.domain.memories import Statement
from afterword.domain.time import Moment
from afterword.learning.curators.builtin.statements import _statement, describe

__all__ = ["describe", "statement_of"]


def statement_of(sentence: str, said_at: Moment | None, speaker: str = "", *, about_project: bool) -> Statement:
    """The sentence in its own words, with its relative dates resolved."""
    return _statement(sentence, sentence, said_at, speaker, about_project=about_project)
