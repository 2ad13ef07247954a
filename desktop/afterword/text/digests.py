"""A short hash of some values. Ids, file names and marks on an account are made of it, so it never changes."""

import hashlib


def digest(*parts: object) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode()).hexdigest()[:16]
