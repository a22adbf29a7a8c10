"""What came of one reply."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Step:
    signature: int
    """Equal for steps with the same actions and the same results."""
    answer: str | None = None
    malformed: bool = False
