"""Carries one file's accept or undo through the editor, and waits until the text shows it."""

import asyncio
from collections.abc import Awaitable, Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from ponder_lsp.errors import PonderError
from ponder_lsp.settings.stored_keys import require_no_stored_marker
from ponder_lsp.workspace import bounds, disk
from ponder_lsp.workspace.document import Document
from ponder_lsp.workspace.editor import Editor
from ponder_lsp.workspace.following import follow
from ponder_lsp.workspace.hunks import Hunk, State, in_order, patches
from ponder_lsp.workspace.operations import Create
from ponder_lsp.workspace.text import same_text
from ponder_lsp.workspace.workspace import Workspace

OPEN_WAIT = 0.7
CHANGE_WAIT = 2.0


class Landing:
    def __init__(self, workspace: Workspace, editor: Editor) -> None:
        self._workspace = workspace
        self._editor = editor

    async def open(self, path: Path) -> Document:
        """The document, in the editor's own text if the editor will give it."""
        workspace = self._workspace
        document = workspace.document(path)
        if not document.buffer and document.exists and await self._editor.open(path):
            await workspace.until(path, lambda: bool(workspace.document(path).buffer), OPEN_WAIT)
        return workspace.document(path)

    def check_ready(self, document: Document) -> None:
        name = self._workspace.name(document.path)
        self.check_place(document.path)
        if not document.has_text:
            raise PonderError(f"{name} {document.disk.problem.partition('. ')[0]}.")
        if document.buffer and document.buffer.stale:
            raise PonderError(f"{name} changed on disk. Reload it in the editor, then try again.")
        if document.buffer and any(hunk.state is State.SENT for hunk in document.hunks):
            raise PonderError(f"The editor has not yet shown the last edit to {name}. Try again.")

    def check_place(self, path: Path) -> None:
        if path.is_absolute() and bounds.real(path) != path:
            name = self._workspace.name(path)
            raise PonderError(f"{name} now leads through a link, so it was left alone.")

    async def flip(self, document: Document, ids: Collection[str], state: State) -> list[str]:
        """Accept those that are `PENDING`, or undo those that are `ACCEPTED`. Returns which."""
        self.check_ready(document)
        workspace, before = self._workspace, document.lines
        lines, hunks = document.shown()
        chosen = [hunk for hunk in hunks if hunk.id in ids and hunk.state is state]
        if not chosen:
            return []
        replacement = (line for hunk in chosen for line in hunk.sides[1])
        require_no_stored_marker(workspace.name(document.path), replacement)
        ids = document.awaited = frozenset(hunk.id for hunk in chosen)
        sent_before = ids & self._having(document, State.SENT)
        document.set_state(ids, State.PENDING, State.SENT)
        waiting = State.SENT if state is State.PENDING else State.ACCEPTED

        def unseen() -> frozenset[str]:
            return frozenset(ids) & self._having(document, waiting)

        try:
            await self._editor.edit(document, lines, patches(lines, chosen))
            workspace.document(document.path)
            document.set_state(sent_before, State.SENT, State.PENDING)
            await workspace.until(
                document.path, lambda: not unseen(), CHANGE_WAIT if document.buffer else OPEN_WAIT
            )
            if unseen() and not same_text(before, document.lines):
                name = workspace.name(document.path)
                raise PonderError(f"{name} changed before the edit arrived. Try again.")
        except TimeoutError:
            pass  # The editor may yet apply it, so it counts as sent.
        except PonderError:
            document.set_state(ids - sent_before, State.SENT, State.PENDING)
            raise
        finally:
            document.awaited = frozenset()
            workspace.changed(document)
        if state is State.ACCEPTED:
            # An undo that the editor took in silence is an edit like any other that was sent.
            silent = unseen()
            document.hunks = [
                replace(h, old=h.new, new=h.old, state=State.SENT) if h.id in silent else h
                for h in document.hunks
            ]
            workspace.changed(document)
        return [hunk.id for hunk in chosen]

    async def create(self, path: Path, operation: Create) -> None:
        workspace = self._workspace
        self.check_place(path)
        require_no_stored_marker(workspace.name(path), operation.lines)
        if not workspace.document(path).exists:
            await self._editor.create(path, disk.encode(operation.lines), operation.mode)
        document = await self.open(path) if operation.lines else workspace.document(path)
        if not same_text(document.lines, operation.lines):
            if document.sound_operation is not operation:
                raise PonderError(f"{workspace.name(path)} has appeared meanwhile, and was kept.")
            self.check_ready(document)
            fill = Hunk(0, len(document.lines), document.lines, operation.lines)
            document.operation, document.hunks = None, [fill.anchored(document.lines)]
            await self.flip(document, {fill.id}, State.PENDING)
        elif document.operation is operation:
            document.operation = None
        workspace.changed(document)

    async def delete(self, path: Path) -> None:
        self.check_place(path)
        await self._editor.delete(path)
        document = self._workspace.document(path)
        if document.disk.stamp is not None:
            raise PonderError(f"The editor did not delete {self._workspace.name(path)}.")
        document.operation, document.hunks = None, []
        if document.buffer:
            document.buffer = replace(document.buffer, stale=True)
        self._workspace.changed(document)

    async def move(self, path: Path, target: Path) -> None:
        """The hunks go with the file."""
        workspace = self._workspace
        self.check_place(target)
        source = workspace.document(path)
        if source.is_unsaved or self._having(source, State.SENT):
            raise PonderError(f"Save {workspace.name(path)} first: moving it could lose text.")
        if workspace.document(target).is_unsaved:
            raise PonderError(f"{workspace.name(target)} is open with unsaved text, and was kept.")
        await self._editor.move(path, target)
        moved = workspace.document(target)
        if moved.disk.stamp is None:
            raise PonderError(f"The editor did not move {workspace.name(path)}.")
        hunks = source.hunks
        if not moved.has_text:
            moved.lines = source.lines
        elif not same_text(source.lines, moved.lines):
            hunks = follow(hunks, source.lines, moved.lines)
        moved.hunks, source.hunks, source.operation = in_order(hunks), [], None
        source.refresh()
        workspace.changed(source)
        workspace.changed(moved)

    async def save_files(self, paths: Sequence[Path]) -> list[str]:
        """Returns the errors."""
        return await collect_errors([self._editor.save(paths)] if paths else [])

    @staticmethod
    def _having(document: Document, state: State) -> frozenset[str]:
        return frozenset(hunk.id for hunk in document.hunks if hunk.state is state)


async def collect_errors(jobs: Iterable[Awaitable[None]]) -> list[str]:
    """Run `jobs` concurrently. A refusal stops no other job, and is returned."""
    errors = []
    for outcome in await asyncio.gather(*jobs, return_exceptions=True):
        if isinstance(outcome, PonderError):
            errors.append(str(outcome))
        elif isinstance(outcome, TimeoutError):
            errors.append("The editor did not answer in time.")
        elif outcome is not None:
            raise outcome
    return list(dict.fromkeys(errors))
