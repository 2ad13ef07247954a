"""Search, and all that is composed from it: replies, briefings and hand-overs."""
