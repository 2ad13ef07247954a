"""The curator that needs no model server."""

from afterword.learning.curators.builtin.curator import BuiltinCurator

__all__ = ["BuiltinCurator"]
