"""Short digests, by which the app notices a change or draws a random order."""

import hashlib


def keyed(seed: int, text: str) -> str:
    """A digest of `text` that differs with the seed. Sorting by it gives a random order."""
    return hashlib.sha256(f"{seed} {text}".encode("utf-8", "replace")).hexdigest()[:16]


def digest_of(value: object) -> str:
    """A digest of a value's `repr`. Projects store these, so it must never change."""
    return keyed(0, ascii(value))
