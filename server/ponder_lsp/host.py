"""What the core needs from an edge."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from ponder_lsp.events import Event
from ponder_lsp.workspace.editor import Editor


@dataclass(frozen=True)
class Question:
    title: str
    detail: str
    """Untrusted text, such as a whole command. An edge shows it as text."""
    choices: tuple[str, ...]
    kind: Literal["approval", "question"] = "question"
    id: str = field(default_factory=lambda: secrets.token_hex(4))


@dataclass(frozen=True)
class Choice:
    choice: str | None
    """None when the question was dismissed, or nobody is there to answer."""
    reason: str = ""


class Host(Editor, Protocol):
    def emit(self, event: Event) -> None: ...

    def tell(self, text: str) -> None:
        """Show the user a warning that belongs to no run."""

    async def ask(self, question: Question) -> Choice: ...

    @property
    def serves_code(self) -> bool:
        """Whether `lookup` and `diagnostics` can be called."""

    async def lookup(self, path: Path, line: int, column: int) -> Sequence[Place]:
        """Definitions of, and references to, the symbol at a place in the user's text."""

    async def diagnostics(self, path: Path | None) -> Sequence[Place]: ...


@dataclass(frozen=True)
class Place:
    path: Path
    line: int
    """From 0."""
    label: str
