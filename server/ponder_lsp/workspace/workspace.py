"""All documents together: what the tools read, and where they stage their edits."""

import asyncio
import contextlib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from weakref import WeakValueDictionary

from ponder_lsp.errors import PonderError
from ponder_lsp.workspace import bounds, disk
from ponder_lsp.workspace.document import Document
from ponder_lsp.workspace.following import follow
from ponder_lsp.workspace.hunks import PROPOSED, Patch, State, applied, between, restore_crs
from ponder_lsp.workspace.ignore import Ignores
from ponder_lsp.workspace.news import News
from ponder_lsp.workspace.operations import Create, Delete, Move
from ponder_lsp.workspace.secret_scanner import SecretScanner
from ponder_lsp.workspace.staged import Staged
from ponder_lsp.workspace.text import BOM, Lines, same_text, split_lines


class Workspace:
    def __init__(self, roots: Iterable[Path] = ()) -> None:
        self.roots = tuple(roots)
        self.documents: dict[Path, Document] = {}
        """Those that are open or hold hunks. Any other is read afresh when it is needed."""
        self._in_use: WeakValueDictionary[Path, Document] = WeakValueDictionary()
        self.seen: dict[Path, str] = {}
        """Each file's text as the model knows it."""
        self._read_so_far: dict[Path, tuple[int, int]] = {}
        self.news = News()
        self.secret_scanner = SecretScanner(self)
        self.staged_ids: set[str] = set()
        """Of what the agent has staged in this step. An accepted hunk leaves, even if undone."""
        self.on_change: Callable[[Document], None] = lambda document: None
        self._awaited: WeakValueDictionary[Path, asyncio.Event] = WeakValueDictionary()

    # Names and limits

    def resolve(self, name: str) -> Path:
        return bounds.resolved(self.roots, self.documents, name)

    def name(self, path: Path) -> str:
        return bounds.short_name(self.roots, path)

    def contains(self, path: Path) -> bool:
        if self.roots and path.is_absolute():
            return any(path.is_relative_to(root) for root in self.roots)
        return path in self.documents

    # Reading

    def document(self, path: Path) -> Document:
        document = self._in_use.get(path) or self._in_use.setdefault(path, Document(path))
        if document.refresh():
            self.changed(document)
        return document

    def refresh(self) -> None:
        for path in list(self.documents):
            self.document(path)

    def holder(self, path: Path) -> Document | None:
        """The document that would stand at a path if the proposal were accepted."""
        for document in self._with_operation():
            match document.operation:
                case Move(target=target) if target == path and document.sound_operation:
                    return self.document(document.path)
        document = self.document(path)
        match document.sound_operation:
            case Create():
                return document
            case None if document.exists:
                return document
        return None

    def text(self, path: Path) -> Lines:
        document = self.holder(path)
        if document is None:
            raise PonderError(f"{self.name(path)} does not exist. Use list_files to find it.")
        if not document.has_text and not isinstance(document.operation, Create):
            raise PonderError(f"{self.name(path)} {document.disk.problem}.")
        return document.top()

    def can_quote(self, document: Document) -> bool:
        """Whether a note to the model may contain lines of this file or its hunks."""
        return not self.secret_scanner.needs_approval(document.path)

    def saw(self, path: Path, lines: Lines, start: int, end: int) -> None:
        """The model was shown these lines. It knows a file once it has paged through all of it."""
        version, reached = self._read_so_far.pop(path, (0, 0))
        reached = reached if version == hash(lines) else 0
        reached = max(reached, end) if start <= reached else reached
        if reached >= len(lines):
            self.seen[path] = "".join(lines)
        else:
            self._read_so_far[path] = (hash(lines), reached)

    def walk(self, start: Path | None = None) -> Iterator[Path]:
        """The project's files with the proposal in, lazily. The iterator is safe in a thread."""
        layer = {
            path: document is not None
            for path, document in self.above_disk().items()
            if start is None or path.is_relative_to(start)
        }
        added = [path for path, there in layer.items() if there and not os.path.lexists(path)]
        if not self.roots:
            return iter([path for path in self.documents if layer.get(path, True)])
        tops = (
            [next((r for r in self.roots if start.is_relative_to(r)), start)]
            if start
            else self.roots
        )
        walks = [Ignores(top).walk(start) for top in tops]
        return (path for walk in (iter(added), *walks) for path in walk if layer.get(path, True))

    def folders(self, start: Path | None = None) -> list[Path]:
        """The project's folders directly within one, or within the roots."""
        found = [] if start else list(self.roots[1:])
        for top in [start] if start else self.roots[:1]:
            ignores = Ignores(top)
            with contextlib.suppress(OSError):
                children = sorted(top / entry.name for entry in os.scandir(top) if entry.is_dir())
                found += (child for child in children if not ignores.ignores(child, True))
        return found

    def above_disk(self) -> dict[Path, Document | None]:
        """Each path where the top layer differs from the disk; None where it has no file."""
        self.refresh()
        layer: dict[Path, Document | None] = {}
        for path, document in self.documents.items():
            match document.sound_operation:
                case Delete():
                    layer.setdefault(path, None)
                case Move(target=target):
                    layer.setdefault(path, None)
                    layer[target] = document
                case Create():
                    layer[path] = document
                case None if self.contains(path) and _differs(document):
                    layer.setdefault(path, document)
        return layer

    def overlay(self) -> dict[Path, Staged | None]:
        return {
            path: _staged(document) if document else None
            for path, document in self.above_disk().items()
            if path.is_absolute()
        }

    def pending(self) -> list[Path]:
        return [
            path
            for path, document in self.documents.items()
            if document.sound_operation or any(h.state is State.PENDING for h in document.hunks)
        ]

    def unsaved(self) -> list[Path]:
        self.refresh()
        return [
            path
            for path, document in self.documents.items()
            if self.contains(path)
            and not document.is_untitled
            and (document.is_unsaved or any(h.state is State.SENT for h in document.hunks))
        ]

    # Staging

    def stage(self, path: Path, lines: Lines, mode: int | None = None) -> None:
        """Propose that a file have this text."""
        self.check_writable(path)
        document = self.holder(path) or self._vacated(path)
        operation, known_ids = document.sound_operation, _get_ids(document)
        if isinstance(operation, Create) or not document.exists:
            kept_mode = operation.mode if isinstance(operation, Create) else None
            document.operation = Create(lines, mode or kept_mode)
            document.hunks = []
        elif not document.has_text:
            raise PonderError(f"{self.name(path)} {document.disk.problem}.")
        else:
            document.stage(lines)
            document.operation = operation if isinstance(operation, Move) else None
        self.staged_ids |= _get_ids(document) - known_ids
        self.changed(document)

    def merge(self, path: Path, basis: Lines, wanted: Lines) -> Lines | None:
        """Today's text with the change from `basis` to `wanted`; None if the two collide."""
        top = self.text(path)
        basis = restore_crs(top, basis)
        if same_text(basis, top):
            return wanted
        hunks = follow(between(basis, wanted), basis, top)
        if any(hunk.state is State.CONFLICT for hunk in hunks):
            return None
        return applied(top, [hunk for hunk in hunks if hunk.state is State.PENDING])

    def delete(self, path: Path) -> None:
        document = self._movable(path)
        if isinstance(document.operation, Create) and document.sound_operation:
            document.operation = None
        else:
            lines = document.lines if document.has_text else None
            document.operation = Delete(lines, document.disk.stamp)
            document.hunks = [h for h in document.hunks if h.state not in PROPOSED]
            self.staged_ids.add(document.operation.id)
        self.changed(document)

    def move(self, path: Path, target: Path) -> None:
        document = self._movable(path)
        self.check_writable(target)
        operation, there = document.sound_operation, self.holder(target)
        recased = there and there.disk.stamp and there.disk.stamp == document.disk.stamp
        if target == path or (there and not recased):
            raise PonderError(f"{self.name(target)} exists. Delete it first, or pick another name.")
        if target == document.path:
            document.operation = None
        elif isinstance(operation, Create) or (self.document(target).exists and not recased):
            self.stage(target, self.text(path), _mode(document))
            self.delete(path)
        else:
            document.operation = Move(target)
            self.staged_ids.add(document.operation.id)
        self.changed(document)

    def adopt(
        self, path: Path, before: bytes | None, after: bytes | None, mode: int | None = None
    ) -> None:
        """Add what a command did to a file, keeping what the user has done since it began."""
        try:
            basis, wanted = (
                None if side is None else split_lines(side.decode().removeprefix(BOM))
                for side in (before, after)
            )
        except UnicodeDecodeError:
            raise PonderError("it is not UTF-8 text") from None
        document = self.holder(path)
        if document is None:
            if basis is not None and wanted is not None:
                raise PonderError("it was removed while the command ran")
            return self.stage(path, wanted, mode) if wanted is not None else None
        if wanted is None:
            if basis is None or not same_text(basis, self.text(path)):
                raise PonderError("it changed while the command ran")
            return self.delete(path)
        if _differs(document) and wanted == document.disk.lines:
            raise PonderError("it would erase staged or unsaved text")
        if (lines := self.merge(path, basis or (), wanted)) is None:
            raise PonderError("the same lines changed while the command ran")
        return self.stage(path, lines, mode)

    # What the editor reports

    def opened(self, path: Path, lines: Lines) -> None:
        document = self.document(path)
        document.opened(lines)
        self.changed(document)

    def edited(self, path: Path, lines: Lines, changes: Sequence[Patch] | None) -> None:
        document = self.document(path)
        had_hunks = bool(document.under_review)
        if document.edited(lines, changes) and (had_hunks or path in self.seen):
            name = self.name(path)
            self.news.add(f"The user changed {name} by hand.")
            if any(hunk.state is State.CONFLICT for hunk in document.hunks):
                self.news.add(f"Where that conflicts with your edit to {name}, their text stands.")
        self.changed(document)

    def saved(self, path: Path) -> None:
        document = self.document(path)
        document.saved()
        self.changed(document)

    def closed(self, path: Path) -> None:
        document = self.document(path)
        document.closed()
        if document.is_untitled:
            document.hunks = []
        self.changed(document)

    def changed(self, document: Document) -> None:
        """Every change to a document ends here."""
        if document.is_idle:
            self.documents.pop(document.path, None)
        else:
            self.documents[document.path] = document
            self.secret_scanner.changed_paths.add(document.path)
        if reverted_ids := self.news.find_reverted_ids(document.hunks):
            self.news.record_undo(self.name(document.path), reverted_ids)
        if change := self._awaited.get(document.path):
            change.set()
        self.on_change(document)

    async def until(self, path: Path, condition: Callable[[], bool], seconds: float) -> None:
        """Only a change at `path` asks again: an accept waits for all its files at once."""
        change = self._awaited.setdefault(path, asyncio.Event())
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not condition():
                    change.clear()
                    await change.wait()

    def _with_operation(self) -> list[Document]:
        return [document for document in self.documents.values() if document.operation]

    def _vacated(self, path: Path) -> Document:
        """The document at a path that the proposal leaves empty, ready to be written to."""
        document = self.document(path)
        if isinstance(move := document.sound_operation, Move):
            # One file cannot be in both places, so the move becomes a copy.
            text, document.operation = self.text(move.target), None
            self.stage(move.target, text, document.disk.mode)
        return document

    def _movable(self, path: Path) -> Document:
        self.check_writable(path)
        document = self.holder(path)
        if document is None:
            raise PonderError(f"{self.name(path)} does not exist. Use list_files to find it.")
        if document.is_untitled or os.path.isdir(path):
            raise PonderError(f"{self.name(path)} is not a file. Name each file by itself.")
        if document.disk.stamp and not document.has_text and not os.path.isfile(document.path):
            raise PonderError(f"{self.name(path)} {document.disk.problem}.")
        if document.disk.stamp and document.disk.stamp[2] > disk.LARGEST_FILE:
            raise PonderError(f"{self.name(path)} is too large to stage. Use an in-place command.")
        return document

    def check_writable(self, path: Path) -> None:
        name = self.name(path)
        if not self.contains(path):
            raise PonderError(f"{name} is outside the workspace, so it cannot be changed.")
        if any(part.lower().rstrip(". ") == ".git" for part in path.parts):
            raise PonderError(f"{name} is under .git, so it cannot be changed.")
        if os.path.isfile(path) and not path.stat().st_mode & 0o222:
            raise PonderError(f"{name} is read-only. Ask the user to make it writable.")
        folder = next((parent for parent in path.parents if os.path.lexists(parent)), None)
        if path.is_absolute() and folder and not os.path.isdir(folder):
            raise PonderError(f"{self.name(folder)} is not a folder. Pick another path.")


def _get_ids(document: Document) -> set[str]:
    operations = [document.operation] if document.operation else []
    return {hunk.id for hunk in document.hunks} | {operation.id for operation in operations}


def _differs(document: Document) -> bool:
    proposed = document.has_text and any(hunk.state in PROPOSED for hunk in document.hunks)
    return proposed or document.is_unsaved


def _mode(document: Document) -> int | None:
    operation = document.operation
    return operation.mode if isinstance(operation, Create) else document.disk.mode


def _staged(document: Document) -> Staged:
    if isinstance(document.operation, Create) or _differs(document):
        return Staged(disk.encode(document.top(), document.disk.bom), _mode(document))
    with disk.explained("read", document.path):
        return Staged(document.path.read_bytes(), document.disk.mode)
