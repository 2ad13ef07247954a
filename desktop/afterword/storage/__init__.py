"""The database, its migrations and backups, and the private files beside it."""
