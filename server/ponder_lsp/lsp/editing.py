"""Carries out an accept through the editor, so that it lands in the editor's own undo history."""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lsprotocol import types

from ponder_lsp.errors import PonderError
from ponder_lsp.lsp.buffers import Buffers
from ponder_lsp.lsp.client import Client
from ponder_lsp.workspace import disk
from ponder_lsp.workspace.document import Document
from ponder_lsp.workspace.editor import DiskEditor
from ponder_lsp.workspace.hunks import Patch
from ponder_lsp.workspace.text import Lines

OPEN_SECONDS = 3.0


class LspEditor(DiskEditor):
    """Falls back on the disk for the file operations that the editor lacks."""

    has_undo_history = True
    client: Client
    buffers: Buffers

    async def open(self, path: Path) -> bool:
        client, uri = self.client, self.buffers.uri(path)
        with contextlib.suppress(PonderError, TimeoutError):
            if client.wants("Files"):
                await client.request("ponder/open", {"uri": uri})
            elif client.quirks.shows_in_place:
                start = types.Position(0, 0)
                self.buffers.just_loaded.add(path)
                await self._edit(path, [types.TextEdit(types.Range(start, start), "")])
            elif client.can("window.show_document.support"):
                params = types.ShowDocumentParams(uri, take_focus=False)
                await client.request(types.WINDOW_SHOW_DOCUMENT, params, OPEN_SECONDS)
            else:
                return False
            return True
        return False

    async def edit(self, document: Document, lines: Lines, patches: Sequence[Patch]) -> None:
        ruler = self.buffers.ruler(document.path, lines)
        fixed = self.client.quirks.fixed_final_newline
        try:
            edits = [edit for patch in patches for edit in ruler.make_edits(lines, patch, fixed)]
            await self._edit(document.path, edits)
        finally:
            self.buffers.just_loaded.discard(document.path)

    async def create(self, path: Path, content: bytes, mode: int | None) -> None:
        if not self._can("create"):
            return await super().create(path, content, mode)
        options = types.CreateFileOptions(ignore_if_exists=True)
        await self._apply(path, types.CreateFile(self.buffers.uri(path), options=options))
        if not os.path.lexists(path):
            # Neovim only makes a buffer, which cannot be saved into a folder that is missing.
            disk.create(path, mode=mode)
        elif mode is not None and not path.stat().st_size:
            path.chmod(mode)
        return None

    async def delete(self, path: Path) -> None:
        if not self._can("delete"):
            return await super().delete(path)
        options = types.DeleteFileOptions(ignore_if_not_exists=True)
        return await self._apply(path, types.DeleteFile(self.buffers.uri(path), options=options))

    async def move(self, path: Path, target: Path) -> None:
        if not self._can("rename"):
            return await super().move(path, target)
        with disk.explained("move", path):
            target.parent.mkdir(parents=True, exist_ok=True)
        uris = self.buffers.uri(path), self.buffers.uri(target)
        options = types.RenameFileOptions(overwrite=False)
        return await self._apply(path, types.RenameFile(*uris, options=options))

    async def save(self, paths: Sequence[Path]) -> None:
        if self.client.wants("Files"):
            uris = [self.buffers.uri(path) for path in paths]
            await self.client.request("ponder/save", {"uris": uris}, 10 + len(uris))

    def _can(self, operation: str) -> bool:
        return operation in (self.client.can("workspace.workspace_edit.resource_operations") or ())

    async def _edit(self, path: Path, edits: list[types.TextEdit]) -> None:
        uri = self.buffers.uri(path)
        # Neovim takes versioned edits without saying so; that it has file operations tells.
        if self.client.can("workspace.workspace_edit.document_changes") or self._can("create"):
            name = types.OptionalVersionedTextDocumentIdentifier(uri, self.buffers.version(path))
            await self._apply(path, types.TextDocumentEdit(name, edits))
        else:
            await self._send(path, types.WorkspaceEdit(changes={uri: edits}))

    async def _apply(self, path: Path, change: Any) -> None:
        await self._send(path, types.WorkspaceEdit(document_changes=[change]))

    async def _send(self, path: Path, edit: types.WorkspaceEdit) -> None:
        params = types.ApplyWorkspaceEditParams(edit)
        result = await self.client.request(types.WORKSPACE_APPLY_EDIT, params)
        if not (result and result.applied):
            reason = (result and result.failure_reason) or "it may have changed just then"
            raise PonderError(
                f"The editor refused the change to {path.name}: {reason.rstrip('.')}. Try again."
            )
