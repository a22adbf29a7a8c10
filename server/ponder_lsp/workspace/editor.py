"""Whoever holds the user's text, and so carries out an accept: an editor, or the bare disk."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from ponder_lsp.workspace import disk
from ponder_lsp.workspace.document import Document
from ponder_lsp.workspace.hunks import Patch, patched
from ponder_lsp.workspace.text import Lines


class Editor(Protocol):
    """A refusal is a `PonderError`. Returning proves nothing: only the text that follows does."""

    has_undo_history: bool
    """Whether the user can revert an edit without our undo record."""

    async def open(self, path: Path) -> bool:
        """Ask for a file to be loaded. False if there is no point in waiting for its text."""

    async def edit(self, document: Document, lines: Lines, patches: Sequence[Patch]) -> None:
        """Patch a document, whose text in the editor is `lines`."""

    async def create(self, path: Path, content: bytes, mode: int | None) -> None:
        """Make the file. It may be left empty, and is then filled by an edit."""

    async def delete(self, path: Path) -> None: ...

    async def move(self, path: Path, target: Path) -> None: ...

    async def save(self, paths: Sequence[Path]) -> None:
        """Save these buffers, if that can be asked for."""


class DiskEditor:
    has_undo_history = False

    async def open(self, path: Path) -> bool:
        return False

    async def edit(self, document: Document, lines: Lines, patches: Sequence[Patch]) -> None:
        content = disk.encode(patched(lines, patches), document.disk.bom)
        disk.rewrite(document.path, content, document.disk)

    async def create(self, path: Path, content: bytes, mode: int | None) -> None:
        disk.create(path, content, mode)

    async def delete(self, path: Path) -> None:
        disk.delete(path)

    async def move(self, path: Path, target: Path) -> None:
        disk.move(path, target)

    async def save(self, paths: Sequence[Path]) -> None:
        return None
