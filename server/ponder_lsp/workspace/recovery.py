"""Reconciles the stored proposal with the disk after a process died during an accept or undo."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ponder_lsp.workspace import disk
from ponder_lsp.workspace.operations import Create, Delete, Move, Operation
from ponder_lsp.workspace.snapshots import Snapshot, compute_digest, toggle_written_hunks
from ponder_lsp.workspace.undo import is_applied, is_reverted, remove_empty_directories
from ponder_lsp.workspace.undo_stack import Created, Deleted, FileChange, Moved, Step
from ponder_lsp.workspace.workspace import Workspace


def recover_snapshots(
    workspace: Workspace, stored: Mapping[Path, Snapshot], step: Step
) -> dict[Path, Snapshot]:
    """`stored`, with each change of the interrupted `step` accepted if written, else pending."""
    snapshots, hunk_ids = dict(stored), set(step.hunks)
    for change in step.files:
        disk.remove_temporary_files(change.path)
        _recover_file_change(workspace, snapshots, change)
    for path, snapshot in snapshots.items():
        if any(hunk.id in hunk_ids for hunk in snapshot.hunks):
            disk.remove_temporary_files(path)
            lines = workspace.document(path).lines
            snapshots[path] = toggle_written_hunks(snapshot, hunk_ids, lines)
    remove_empty_directories(step.directories)
    return snapshots


def _recover_file_change(
    workspace: Workspace, snapshots: dict[Path, Snapshot], change: FileChange
) -> None:
    path, operation = change.path, None
    if is_reverted(workspace, change):
        operation = _get_operation(workspace, change)
    elif not is_applied(workspace, change):
        return
    empty = Snapshot("", (), None)
    snapshot = snapshots.pop(path, empty)
    match change:
        case Moved(target=target):
            # The hunks follow the file, and were stored under one of its two names.
            moved = snapshots.pop(target, empty)
            snapshot = snapshot if snapshot.hunks else replace(moved, operation=snapshot.operation)
            path = path if operation else target
        case Deleted(hunks=hunks):
            digest = compute_digest(workspace.document(path).lines)
            snapshot = Snapshot(digest, hunks, snapshot.operation) if operation else empty
        case Created() if operation:
            snapshot = replace(snapshot, hunks=())
    is_stored = type(snapshot.operation) is type(operation)
    snapshots[path] = snapshot if is_stored else replace(snapshot, operation=operation)


def _get_operation(workspace: Workspace, change: FileChange) -> Operation:
    match change:
        case Created(lines=lines):
            return Create(lines)
        case Deleted(path=path):
            file = workspace.document(path).disk
            return Delete(file.lines, file.stamp)
        case Moved(target=target):
            return Move(target)
