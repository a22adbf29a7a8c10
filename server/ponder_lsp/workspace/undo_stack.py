"""The undo records of accepts. Each is stored before the first write that it describes."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from ponder_lsp.workspace.hunks import Hunk
from ponder_lsp.workspace.text import Lines

MAX_UNDO_STEPS = 200


@dataclass(frozen=True)
class Created:
    path: Path
    lines: Lines


@dataclass(frozen=True)
class Deleted:
    path: Path
    content: bytes
    mode: int | None
    hunks: tuple[Hunk, ...] = ()
    """The file's accepted hunks, which earlier steps need once the file is restored."""


@dataclass(frozen=True)
class Moved:
    path: Path
    target: Path


type FileChange = Created | Deleted | Moved


@dataclass(frozen=True, eq=False)
class Step:
    """What one accept did, or is about to do."""

    hunks: tuple[str, ...] = ()
    files: tuple[FileChange, ...] = ()
    directories: tuple[Path, ...] = ()
    """Parents of new and moved files that did not exist before."""
    timestamp: float = field(default_factory=time.time)

    def __len__(self) -> int:
        return len(self.hunks) + len(self.files)


class UndoStack:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.is_writing = False
        """The last step is being applied or undone, so any part of it may be on disk."""
        self.store: Callable[[], None] = lambda: None
        self.require_durable: Callable[[], None] = lambda: None
        """Raises `PonderError` unless what `store` was given has reached the disk."""

    def begin_write(self, step: Step) -> None:
        self.steps, self.is_writing = [*self.steps, step], True
        self.store()

    def end_write(self, result: Step) -> None:
        """Replace the step of `begin_write` with `result`, the part of it that is applied."""
        self.steps = [*self.steps[:-1], *([result] if result else [])][-MAX_UNDO_STEPS:]
        self.is_writing = False

    def merge_steps(self, steps: Iterable[Step]) -> None:
        self.steps = sorted([*steps, *self.steps], key=lambda step: step.timestamp)
