"""The database and the private files beside it. `schema.sql` names the one module here that writes to each table."""
