"""A file's hunks apart from its text, so that they can be stored and put back later."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from ponder_lsp.workspace.document import Document
from ponder_lsp.workspace.following import flipped, found_again, settled
from ponder_lsp.workspace.hunks import (
    BROKEN,
    UNDER_REVIEW,
    Hunk,
    Patch,
    State,
    anchor_hunks,
    patched,
)
from ponder_lsp.workspace.operations import Operation
from ponder_lsp.workspace.text import Lines, same_lines
from ponder_lsp.workspace.workspace import Workspace


@dataclass(frozen=True)
class Snapshot:
    digest: str
    """Of the text that the hunks' places refer to."""
    hunks: tuple[Hunk, ...]
    operation: Operation | None

    @property
    def pending(self) -> int:
        return sum(hunk.state in UNDER_REVIEW for hunk in self.hunks) + bool(self.operation)

    def undecided(self) -> Snapshot:
        return replace(self, hunks=tuple(h for h in self.hunks if h.state in UNDER_REVIEW))


def snapshot(document: Document) -> Snapshot | None:
    if not (document.hunks or document.operation):
        return None
    lines = document.lines
    hunks = tuple(anchor_hunks(document.hunks, lines))
    return Snapshot(compute_digest(lines), hunks, document.operation)


def restore(workspace: Workspace, snapshots: Mapping[Path, Snapshot]) -> None:
    """Add stored hunks to the proposal. One whose place is in doubt is a conflict."""
    for path, stored in snapshots.items():
        document = workspace.document(path)
        present = {hunk.id for hunk in document.hunks}
        hunks = [hunk for hunk in _placed(stored, document) if hunk.id not in present]
        document.hunks = settled(document.hunks + hunks, document.hunks)
        document.operation = document.operation or stored.operation
        workspace.changed(document)


def rewind(workspace: Workspace, snapshots: Mapping[Path, Snapshot], wanted: set[str]) -> None:
    """Make the proposal what it was, as far as the text allows. No text changes.

    `wanted` names every hunk that there was then.
    """
    for path in {*workspace.documents, *snapshots}:
        document = workspace.document(path)
        stored = snapshots.get(path, Snapshot("", (), None))
        kept = [
            hunk
            for hunk in document.hunks
            if hunk.id in wanted or hunk.state not in (State.PENDING, State.CONFLICT)
        ]
        missing = {h.id for h in stored.hunks if h.state is State.PENDING} - {h.id for h in kept}
        placed = _placed(stored, document) if missing else []
        back = [hunk for hunk in placed if hunk.id in missing and hunk.state is State.PENDING]
        document.hunks = settled(kept + back, kept)
        document.operation = stored.operation
        document.operation = document.sound_operation
        workspace.changed(document)


def toggle_written_hunks(stored: Snapshot, ids: Collection[str], lines: Lines) -> Snapshot:
    """`stored` with the hunks in `ids` accepted or undone, if exactly that gives `lines`."""
    toggled = [hunk for hunk in stored.hunks if hunk.id in ids and hunk.state not in BROKEN]
    inverse, growth = [], 0
    for hunk in toggled:
        current, replacement = hunk.sides
        start = hunk.start + growth
        if not same_lines(lines[start : start + len(replacement)], replacement):
            return stored
        inverse.append(Patch(start, start + len(replacement), current))
        growth += len(replacement) - len(current)
    before = patched(lines, inverse)
    if compute_digest(before) != stored.digest:
        return stored
    hunks = flipped(stored.hunks, {hunk.id for hunk in toggled}, before, lines)
    return Snapshot(compute_digest(lines), tuple(hunks), stored.operation)


def _placed(stored: Snapshot, document: Document) -> list[Hunk]:
    # Whatever the last editor did with a sent hunk, the text now tells.
    hunks = [replace(h, state=State.PENDING) if h.state is State.SENT else h for h in stored.hunks]
    if stored.digest == compute_digest(document.lines):
        return hunks
    return found_again(hunks, document.lines)


def compute_digest(lines: Lines) -> str:
    text = "".join(lines).replace("\r\n", "\n").removesuffix("\n")
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:24] + f":{len(lines)}"
