"""The `check` setting. A result belongs to one state of the files: disk, buffers and proposal."""

import asyncio
import stat
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from ponder_lsp.errors import PonderError
from ponder_lsp.events import Action, CheckView, Observation
from ponder_lsp.tools.commands import run_in_shadow
from ponder_lsp.tools.context import Context
from ponder_lsp.workspace.disk_state import DiskState
from ponder_lsp.workspace.document import Document
from ponder_lsp.workspace.hunks import new_id
from ponder_lsp.workspace.operations import Create, Move
from ponder_lsp.workspace.text import Lines, same_text
from ponder_lsp.workspace.workspace import Workspace

POLL_DUTY_CYCLE = 0.05
"""The largest fraction of the time that is spent on scanning the disk for a shown result."""


@dataclass(frozen=True)
class _FileState:
    lines: Lines | None
    mtime_and_size: tuple[int, int] | None
    """These identify a file that has no text. A move keeps them."""
    is_executable: bool


@dataclass
class _CheckedState:
    disk: DiskState
    files: dict[Path, _FileState | None]
    """The top layer of the open and proposed files. An accept changes the disk, but not this."""
    paths_to_compare: set[Path] = field(default_factory=set)
    has_other_changes: bool = False
    """A file that is not in `files` differs on disk."""


class Check:
    def __init__(self, workspace: Workspace) -> None:
        self.on_change: Callable[[], None] = lambda: None
        self.reruns_if_stale = False
        """Run a passing check once more if files changed while it ran."""
        self._workspace = workspace
        self._result: CheckView | None = None
        self._failure: str | None = None
        self._state: _CheckedState | None = None
        self._next_poll_time = 0.0

    @property
    def has_passed(self) -> bool:
        """Whether the last execution passed, stale or not."""
        return self._result is not None and self._result.state == "passed"

    def view(self) -> CheckView | None:
        if self._result is None or self._result.state == "running" or self._is_current():
            return self._result
        return replace(self._result, state="stale")

    async def verify(self, context: Context) -> str | None:
        """Returns what to tell the model, if it fails. A current result is reused."""
        await self._scan_disk()
        is_known = self._result and self._result.command == context.settings.check
        if is_known and (self.has_passed or self._failure) and self._is_current():
            return self._failure
        if not await self._execute(context) and self.reruns_if_stale:
            await self._scan_disk()
            if not self._is_current():
                await self._execute(context)
        return self._failure

    async def poll_disk(self) -> None:
        if (start := time.monotonic()) >= self._next_poll_time:
            await self._scan_disk()
            self._next_poll_time = start + (time.monotonic() - start) / POLL_DUTY_CYCLE

    def changed(self, document: Document) -> None:
        state, path, file = self._state, document.path, document.disk
        if state is None or not self._workspace.contains(path):
            return
        if path not in state.files:
            if not state.disk.is_unchanged(path, file.stamp):
                self.invalidate()
                return
            # The check saw the file on disk. Only the editor can decode one that is not UTF-8.
            lines = document.lines if file.lines is None and document.is_live else file.lines
            state.files[path] = _describe_file(document, lines) if file.stamp else None
        state.paths_to_compare.add(path)
        if isinstance(move := document.operation, Move) and move.target in state.files:
            state.paths_to_compare.add(move.target)

    def invalidate(self) -> None:
        """Make the result stale for good, as after a command, which can change anything."""
        if self._state:
            self._state = None
            self.on_change()

    def expire_failure(self) -> None:
        """Between runs the user may fix its cause outside the project, so it is not reused."""
        self._failure = None

    def forget(self) -> None:
        self._state = None
        self._set(None)

    async def _execute(self, context: Context) -> str | None:
        command, id = context.settings.check, new_id()
        if not command:
            raise PonderError("No check is set. Set `check` to a command, such as `pytest -q`.")
        self._state = None
        self._set(CheckView(command, "running"))
        context.emit(Action("check", {"command": command}, id))
        ok, text, verdict = False, "Cancelled.", None
        try:
            self._state = await self._capture_state()
            result = await run_in_shadow(context, command)
            ok, text = result.ok, result.text
            verdict = CheckView(command, "passed" if ok else "failed")
        except PonderError as error:
            text, verdict = str(error), CheckView(command, "failed")
        finally:
            context.emit(Observation("check", text, ok, id))
            self._set(verdict)
        self._failure = None if ok else f"The check `{command}` failed. Fix that.\n{text}"
        return self._failure

    async def _capture_state(self) -> _CheckedState:
        workspace = self._workspace
        disk = await asyncio.to_thread(DiskState, workspace.roots)
        documents = list(workspace.documents.values())
        targets = [d.operation.target for d in documents if isinstance(d.operation, Move)]
        paths = (*workspace.documents, *targets)
        return _CheckedState(disk, {path: self._get_file_state(path) for path in paths})

    async def _scan_disk(self) -> None:
        if state := self._state:
            changed_paths = await asyncio.to_thread(state.disk.find_changed_paths)
            state.paths_to_compare |= changed_paths & state.files.keys()
            state.has_other_changes = bool(changed_paths - state.files.keys())
            self.on_change()

    def _is_current(self) -> bool:
        if (state := self._state) is None or state.has_other_changes:
            return False
        while state.paths_to_compare:  # Reading one path can add another.
            path = next(iter(state.paths_to_compare))
            if not _is_same_file(state.files[path], self._get_file_state(path)):
                return False
            state.paths_to_compare.discard(path)
        return True

    def _set(self, result: CheckView | None) -> None:
        self._result = result
        self.on_change()

    def _get_file_state(self, path: Path) -> _FileState | None:
        if (document := self._workspace.holder(path)) is None:
            return None
        if isinstance(operation := document.sound_operation, Create):
            return _FileState(operation.lines, None, _is_executable(operation.mode))
        return _describe_file(document, document.top() if document.has_text else None)


def _describe_file(document: Document, lines: Lines | None) -> _FileState:
    modified_time, _, size, _ = document.disk.stamp or (0, 0, 0, 0)
    return _FileState(lines, (modified_time, size), _is_executable(document.disk.mode))


def _is_same_file(before: _FileState | None, after: _FileState | None) -> bool:
    if before is None or after is None or before.is_executable != after.is_executable:
        return before is after
    if before.lines is None or after.lines is None:
        return before.mtime_and_size == after.mtime_and_size
    return same_text(before.lines, after.lines)


def _is_executable(mode: int | None) -> bool:
    return bool((mode or 0) & stat.S_IXUSR)
