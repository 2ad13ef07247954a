"""The curator that needs no model server."""

from afterword.learning.curators.builtin.curator import BuiltinCurator
from afterword.learning.curators.builtin.statements import describe

__all__ = ["BuiltinCurator", "describe"]
