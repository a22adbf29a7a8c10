"""What the mirror and the overlay have in common. Their methods block, and run in one thread."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from ponder_lsp.workspace.shadow.areas import Area
from ponder_lsp.workspace.shadow.changes import Written
from ponder_lsp.workspace.shadow.slots import Slot
from ponder_lsp.workspace.shadow.staging import Snapshot


class AbandonedError(Exception):
    """Nobody waits for this copy any more."""


@dataclass(frozen=True)
class Job:
    limit_mb: int
    progress: Callable[[str, int | None], None]
    abandoned: threading.Event = field(default_factory=threading.Event)

    def check(self) -> None:
        if self.abandoned.is_set():
            raise AbandonedError


@dataclass(frozen=True)
class Launch:
    """How to start one command."""

    program: Sequence[str]
    folder: Path
    environment: Mapping[str, str]
    real_paths: Mapping[str, str] = field(default_factory=dict)
    """The real path for each one that the command would print."""
    collect: Callable[[], Written] = Written
    """Finds what the command changed. It must be called before the shadow is used again."""
    waited: float = 0
    """Seconds spent waiting for a fresh time stamp."""


class Backend(Protocol):
    areas: tuple[Area, ...]
    slot: Slot
    shared: bool
    """Whether a background command works in the same files as later commands."""

    def refresh(self, job: Job) -> list[str]:
        """Catch up with the disk. Returns a sentence for each thing that the shadow lacks."""

    def launch(self, real: Launch, staged: Snapshot, background: bool) -> Launch:
        """Lay the staged files, and turn a launch in the real workspace into one in the shadow."""

    def reset(self) -> None:
        """Forget all that commands left behind."""

    def close(self) -> None: ...
