"""Reverts the last accept with an inverse patch, so that later typing stays."""

import asyncio
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ponder_lsp.errors import PonderError
from ponder_lsp.workspace import disk
from ponder_lsp.workspace.document import Document
from ponder_lsp.workspace.hunks import State
from ponder_lsp.workspace.landing import Landing, collect_errors
from ponder_lsp.workspace.operations import Create, Delete, Move
from ponder_lsp.workspace.text import same_text
from ponder_lsp.workspace.undo_stack import Created, Deleted, FileChange, Moved, Step, UndoStack
from ponder_lsp.workspace.workspace import Workspace


class Undo:
    def __init__(self, workspace: Workspace, landing: Landing, stack: UndoStack) -> None:
        self._workspace, self._landing, self._stack = workspace, landing, stack

    def pop_reverted_step(self) -> bool:
        """Drop the last step if none of it is applied, as after an undo in the editor."""
        self._workspace.refresh()
        if not self._stack.steps or self._filter_applied(self._stack.steps[-1]):
            return False
        self._stack.steps.pop()
        return True

    async def undo_last_step(self) -> int:
        """Returns the number of changes. A conflict in any file refuses the whole step."""
        while self.pop_reverted_step():
            pass
        if not self._stack.steps:
            raise PonderError("There is no accepted change to undo.")
        step = self._filter_applied(self._stack.steps[-1])
        self._require_undoable(step, await self._open_documents(set(step.hunks)))
        files, hunk_ids = list(step.files), set(step.hunks)
        self._stack.begin_write(self._stack.steps.pop())
        try:
            if errors := await self._revert_changes(files, hunk_ids):
                raise PonderError(" ".join(errors))
        finally:
            remove_empty_directories(step.directories)
            self._stack.end_write(replace(step, hunks=tuple(hunk_ids), files=tuple(files)))
        return len(step)

    async def _revert_changes(self, files: list[FileChange], hunk_ids: set[str]) -> list[str]:
        """Removes each reverted change from its argument, and stops at the first failed phase.

        Moves precede hunks, because an unsaved file cannot move. Deleting comes last.
        """
        for kind in (Deleted, Moved):
            if errors := await self._revert_files(kind, files):
                return errors
        documents, saves = await self._open_documents(hunk_ids), list[Path]()
        errors = await collect_errors(self._revert_hunks(d, hunk_ids, saves) for d in documents)
        errors += await self._landing.save_files(saves)
        return errors or await self._revert_files(Created, files)

    async def _revert_hunks(self, document: Document, ids: set[str], saves: list[Path]) -> None:
        was_clean = not document.is_unsaved
        reverted = await self._landing.flip(document, ids, State.ACCEPTED)
        ids.difference_update(reverted)
        self._workspace.news.record_undo(self._workspace.name(document.path), reverted)
        if was_clean and not document.is_untitled and document.is_unsaved:
            saves.append(document.path)

    async def _revert_files(self, kind: type[FileChange], files: list[FileChange]) -> list[str]:
        changes = [change for change in files if isinstance(change, kind)]
        return await collect_errors(self._revert_file(change, files) for change in changes)

    async def _revert_file(self, change: FileChange, files: list[FileChange]) -> None:
        workspace, path = self._workspace, change.path
        document = workspace.document(path)
        match change:
            case Created():
                lines = change.lines if same_text(document.top(), ()) else document.top()
                operation = Create(lines, document.disk.mode)
                await self._landing.delete(path)
                document = workspace.document(path)
                document.operation = operation
            case Deleted():
                self._landing.check_place(path)
                disk.create(path, change.content, change.mode)
                document = workspace.document(path)
                document.hunks = list(change.hunks)
                document.operation = Delete(document.disk.lines, document.disk.stamp)
            case Moved():
                await self._landing.move(change.target, path)
                document = workspace.document(path)
                document.operation = Move(change.target)
        files.remove(change)
        workspace.changed(document)
        workspace.news.record_undo(workspace.name(path), [path])

    def _require_undoable(self, step: Step, documents: Iterable[Document]) -> None:
        workspace, ids = self._workspace, set(step.hunks)
        changed = [change.path for change in step.files if not self._can_revert(change)]
        for document in documents:
            self._landing.check_ready(document)
            if any(h.id in ids and h.state is State.REWRITTEN for h in document.hunks):
                changed.append(document.path)
        if changed:
            names = ", ".join(map(workspace.name, changed))
            raise PonderError(f"Nothing was undone: that would lose later changes to {names}.")

    def _can_revert(self, change: FileChange) -> bool:
        """An editor creates a file empty and then fills it, and may be interrupted in between."""
        document = self._workspace.document(change.path)
        is_empty = document.has_text and same_text(document.shown()[0], ())
        return is_applied(self._workspace, change) or (isinstance(change, Created) and is_empty)

    def _filter_applied(self, step: Step) -> Step:
        """`step` without the changes that are already reverted, or were never written."""
        applied_ids = {
            hunk.id
            for document in self._workspace.documents.values()
            for hunk in document.hunks
            if hunk.state not in (State.PENDING, State.CONFLICT)
        }
        return replace(
            step,
            hunks=tuple(id for id in step.hunks if id in applied_ids),
            files=tuple(c for c in step.files if not is_reverted(self._workspace, c)),
        )

    async def _open_documents(self, ids: Collection[str]) -> list[Document]:
        documents = self._workspace.documents.values()
        paths = [d.path for d in documents if any(hunk.id in ids for hunk in d.hunks)]
        return await asyncio.gather(*map(self._landing.open, paths))


def is_applied(workspace: Workspace, change: FileChange) -> bool:
    """Whether the files are as `change` left them."""
    document = workspace.document(change.path)
    match change:
        case Created():
            return document.has_text and same_text(document.shown()[0], change.lines)
        case Deleted():
            return not document.exists
        case Moved():
            return not document.exists and workspace.document(change.target).exists


def is_reverted(workspace: Workspace, change: FileChange) -> bool:
    """Whether the files are as they were before `change`."""
    document = workspace.document(change.path)
    match change:
        case Created():
            return not document.exists
        case Deleted():
            with suppress(OSError):
                return change.path.is_file() and change.path.read_bytes() == change.content
            return False
        case Moved():
            return document.exists and not workspace.document(change.target).exists


def remove_empty_directories(directories: Iterable[Path]) -> None:
    for directory in sorted(directories, reverse=True):
        with suppress(OSError):
            directory.rmdir()
