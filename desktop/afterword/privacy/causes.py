"""Why something is hidden from all but the person."""

from enum import StrEnum


class Cause(StrEnum):
    UNAPPROVED = "unapproved"  # the person's words behind a waiting or rejected change
    PRIVATE = "private"  # a private memory
    EDITED = "edited"  # a detail that was edited out of a memory or a proposal
    LIFE_FACT = "life-fact"  # one that was not approved
    UNSCREENED = "unscreened"  # it may be a life fact, and the model has not read it yet
    REQUEST = "request"  # a request to forget it waits
    FORGOTTEN = "forgotten"  # it may retell something forgotten, but not surely enough to be erased
    NEVER_STORED = "never-stored"  # said in private tags, in a private pause or in an ignored folder
