"""Accept, reject and undo. They take turns, and only accepting writes below the proposal."""

import asyncio
import os
from collections.abc import Awaitable, Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ponder_lsp.errors import PonderError
from ponder_lsp.workspace import disk
from ponder_lsp.workspace.document import Document
from ponder_lsp.workspace.editor import Editor
from ponder_lsp.workspace.hunks import UNDER_REVIEW, State
from ponder_lsp.workspace.landing import Landing, collect_errors
from ponder_lsp.workspace.operations import Create, Delete, Move
from ponder_lsp.workspace.undo import Undo, remove_empty_directories
from ponder_lsp.workspace.undo_stack import Created, Deleted, FileChange, Moved, Step, UndoStack
from ponder_lsp.workspace.workspace import Workspace


@dataclass
class _Progress:
    """One accept: what it is to write, and what it has written."""

    ids: Collection[str]
    planned_files: dict[Path, FileChange] = field(default_factory=dict)
    hunks: list[str] = field(default_factory=list)
    files: list[FileChange] = field(default_factory=list)
    saves: list[Path] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


class Review:
    def __init__(self, workspace: Workspace, editor: Editor) -> None:
        self.workspace = workspace
        self.stack = UndoStack()
        self.turn = asyncio.Lock()
        self._editor = editor
        self._landing = Landing(workspace, editor)
        self._undo = Undo(workspace, self._landing, self.stack)

    def ids(self, path: Path | None = None) -> set[str]:
        """Of everything under review, or of what concerns one path."""
        found: set[str] = set()
        for document in self.workspace.documents.values():
            operation = document.operation
            if path in (None, document.path) or (
                isinstance(operation, Move) and operation.target == path
            ):
                found.update(hunk.id for hunk in document.under_review)
                found.update([operation.id] if operation else ())
        return found

    async def accept(self, ids: Collection[str]) -> str:
        """Returns what happened; raises if nothing could be accepted."""
        return await self._to_the_end(self._accept_all(ids))

    async def undo(self, skip_reverted: bool = True) -> str:
        """Without `skip_reverted`, a last step that is already reverted is only dropped."""
        return await self._to_the_end(self._undo_step(skip_reverted))

    async def reject(self, ids: Collection[str], reason: str = "") -> str:
        async with self.turn:
            workspace, count = self.workspace, 0
            for document in self._holding(ids):
                name, can_quote = workspace.name(document.path), workspace.can_quote(document)
                for hunk in document.under_review:
                    if hunk.id in ids:
                        workspace.news.record_reject(name, hunk, reason, can_quote)
                        count += 1
                document.hunks = [
                    h for h in document.hunks if h.id not in ids or h.state not in UNDER_REVIEW
                ]
                if document.operation and document.operation.id in ids:
                    workspace.news.record_reject(name, document.path, reason)
                    document.operation, count = None, count + 1
                workspace.changed(document)
            return f"Rejected {_count(count, 'change')}."

    async def _to_the_end(self, job: Awaitable[str]) -> str:
        """An edit that is on its way cannot be called back, so a cancel does not cut it short."""
        task = asyncio.ensure_future(job)
        task.add_done_callback(
            lambda done: (done.cancelled() or done.exception(), self.stack.store())
        )
        return await asyncio.shield(task)

    async def _undo_step(self, skip_reverted: bool) -> str:
        async with self.turn:
            if not skip_reverted and self._undo.pop_reverted_step():
                return "Nothing changed: the files are already as they were before the last accept."
            count = await self._undo.undo_last_step()
            return f"Took back {_count(count, 'change')}, now pending again."

    async def _accept_all(self, ids: Collection[str]) -> str:
        async with self.turn:
            progress, documents = _Progress(ids), self._holding(ids)
            step = self._plan_step(documents, progress)
            self.stack.begin_write(step)
            try:
                deletes = any(isinstance(change, Deleted) for change in step.files)
                if deletes or (step and not self._editor.has_undo_history):
                    self.stack.require_durable()
                await self._write_changes(documents, progress)
            finally:
                if (set(progress.hunks), len(progress.files)) != (set(step.hunks), len(step.files)):
                    step = replace(step, hunks=tuple(progress.hunks), files=tuple(progress.files))
                    remove_empty_directories(step.directories)
                self.stack.end_write(step)
            self._forget_old_hunks()
            return self._describe_accept(step, progress)

    def _plan_step(self, documents: Sequence[Document], progress: _Progress) -> Step:
        for document in documents:
            if document.operation and document.operation.id in progress.ids:
                try:
                    progress.planned_files[document.path] = self._plan_file_change(document)
                except PonderError as error:
                    progress.errors.append(str(error))
        files = tuple(progress.planned_files.values())
        paths = (change.target if isinstance(change, Moved) else change.path for change in files)
        parents = {parent for path in paths for parent in path.parents}
        return Step(
            tuple(id for document in documents for id in _get_pending_ids(document, progress.ids)),
            files,
            tuple(parent for parent in parents if not os.path.lexists(parent)),
        )

    def _plan_file_change(self, document: Document) -> FileChange:
        match document.sound_operation:
            case Create(lines=lines):
                return Created(document.path, lines)
            case Delete():
                accepted = tuple(h for h in document.hunks if h.state not in UNDER_REVIEW)
                return Deleted(document.path, _content(document), document.disk.mode, accepted)
            case Move(target=target):
                return Moved(document.path, target)
            case None:
                raise self._get_conflict_error(document)

    async def _write_changes(self, documents: Sequence[Document], progress: _Progress) -> None:
        """Deletions come last, and only after no error: a failed write may be their replacement."""
        planned = progress.planned_files
        deletions = [d for d in documents if isinstance(planned.get(d.path), Deleted)]
        others = (d for d in documents if not isinstance(planned.get(d.path), Deleted))
        progress.errors += await collect_errors(self._accept_file(d, progress) for d in others)
        progress.errors += await self._landing.save_files(progress.saves)
        if deletions and progress.errors:
            names = _join_names([self.workspace.name(document.path) for document in deletions])
            progress.errors.append(f"Not deleted, because another change failed: {names}.")
        else:
            progress.errors += await collect_errors(
                self._accept_file(document, progress) for document in deletions
            )

    async def _accept_file(self, document: Document, progress: _Progress) -> None:
        workspace, path = self.workspace, document.path
        name, was_clean = workspace.name(path), not document.is_unsaved
        if change := progress.planned_files.get(path):
            match workspace.document(path).sound_operation, change:
                case Create() as create, Created() if create.id in progress.ids:
                    await self._landing.create(path, create)
                case Delete() as delete, Deleted() if delete.id in progress.ids:
                    await self._landing.delete(path)
                case Move() as move, Moved() if move.id in progress.ids:
                    await self._landing.move(path, move.target)
                    path = move.target
                case _:
                    raise self._get_conflict_error(document)
            progress.files.append(change)
            workspace.news.record_accept(name, [change.path])
        elif document.operation and document.operation.id in progress.ids:
            return
        document, accepted_ids = workspace.document(path), []
        if _get_pending_ids(document, progress.ids):
            document = await self._landing.open(path)
            was_clean = was_clean and not document.is_unsaved
            accepted_ids = await self._landing.flip(document, progress.ids, State.PENDING)
            progress.hunks += accepted_ids
            workspace.staged_ids.difference_update(accepted_ids)
            workspace.news.record_accept(name, accepted_ids)
        if (
            (change or accepted_ids)
            and was_clean
            and not document.is_untitled
            and document.is_unsaved
        ):
            progress.saves.append(path)

    def _get_conflict_error(self, document: Document) -> PonderError:
        name = self.workspace.name(document.path)
        return PonderError(f"Left out {name}: it conflicts with a change made since.")

    def _describe_accept(self, step: Step, progress: _Progress) -> str:
        errors, accepted_ids = progress.errors, set(step.hunks)
        documents = self.workspace.documents.values()
        if conflict_count := sum(
            hunk.id in progress.ids and hunk.id not in accepted_ids
            for document in documents
            for hunk in document.hunks
            if hunk.state is State.CONFLICT
        ):
            errors.append(
                f"Left out {_count(conflict_count, 'conflict')}: "
                "you changed those lines since. Redo or reject."
            )
        if not step:
            raise PonderError(" ".join(errors) or "That is in the editor already.")
        touched = {d.path for d in documents if any(h.id in accepted_ids for h in d.hunks)}
        touched |= {change.path for change in step.files}
        names = [self.workspace.name(path) for path in self.workspace.unsaved() if path in touched]
        unsaved = [f"Unsaved: {_join_names(names)}."] if names else []
        return " ".join([f"Accepted {_count(len(step), 'change')}.", *errors, *unsaved])

    def _holding(self, ids: Collection[str]) -> list[Document]:
        self.workspace.refresh()
        documents = [
            document
            for document in self.workspace.documents.values()
            if (document.operation and document.operation.id in ids)
            or any(hunk.id in ids for hunk in document.under_review)
        ]
        if not documents:
            raise PonderError("That change is no longer pending." if ids else "Nothing is pending.")
        return documents

    def _forget_old_hunks(self) -> None:
        undoable = {id for step in self.stack.steps for id in step.hunks}
        for document in list(self.workspace.documents.values()):
            kept = [h for h in document.hunks if h.state in UNDER_REVIEW or h.id in undoable]
            if len(kept) < len(document.hunks):
                document.hunks = kept
                self.workspace.changed(document)


def _get_pending_ids(document: Document, ids: Collection[str]) -> list[str]:
    return [hunk.id for hunk in document.hunks if hunk.id in ids and hunk.state is State.PENDING]


def _content(document: Document) -> bytes:
    if document.is_unsaved or document.disk.stamp is None:
        return disk.encode(document.lines, document.disk.bom)
    with disk.explained("read", document.path):
        return document.path.read_bytes()


def _join_names(names: Sequence[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
