"""From stored messages to approved changes: queue, curators, checks, review."""
