"""The curator that needs no model server."""
