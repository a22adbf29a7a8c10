"""A file as the shadow must hold it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Staged:
    content: bytes
    mode: int | None
    """Permission bits; None for a new file with the usual ones."""
