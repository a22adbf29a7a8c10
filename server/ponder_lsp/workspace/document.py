"""One file's three layers: disk, under the editor's buffer, under the proposal."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ponder_lsp.errors import PonderError
from ponder_lsp.workspace import disk
from ponder_lsp.workspace.following import flipped, follow, follow_patches
from ponder_lsp.workspace.hunks import (
    BROKEN,
    PROPOSED,
    UNDER_REVIEW,
    Hunk,
    Patch,
    State,
    applied,
    in_order,
    restaged,
)
from ponder_lsp.workspace.operations import Create, Delete, Move, Operation
from ponder_lsp.workspace.text import Lines, same_text


@dataclass(frozen=True)
class Buffer:
    lines: Lines
    touched: bool = False
    """Changed since it was opened or saved."""
    stale: bool = False
    """It has no unsaved changes, and the disk has moved on."""


class Document:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.disk = disk.DiskFile()
        self.buffer: Buffer | None = None
        self.lines: Lines = ()
        """The user's text, over which hunks lie. While there is none, the last that there was."""
        self.hunks: list[Hunk] = []
        self.operation: Operation | None = None
        self.awaited: frozenset[str] = frozenset()
        """Hunks that the editor has just been asked to apply or to take back."""
        self.is_rebased = False
        """The text was replaced under hunks that were pending."""
        self.refresh()

    @property
    def is_untitled(self) -> bool:
        return not self.path.is_absolute()

    @property
    def is_live(self) -> bool:
        """Whether the user's text is the editor's buffer, rather than the disk."""
        return self.buffer is not None and not self.buffer.stale

    @property
    def exists(self) -> bool:
        return self.is_live or self.disk.stamp is not None

    @property
    def has_text(self) -> bool:
        return self.is_live or self.disk.lines is not None

    @property
    def is_unsaved(self) -> bool:
        if self.buffer is None or self.buffer.stale:
            return False
        if self.disk.lines is None and self.disk.stamp is not None:
            return self.buffer.touched  # Only the editor can decode this file.
        return not same_text(self.buffer.lines, self.disk.lines or ())

    @property
    def is_idle(self) -> bool:
        return not (self.buffer or self.hunks or self.operation)

    @property
    def under_review(self) -> list[Hunk]:
        return [hunk for hunk in self.hunks if hunk.state in UNDER_REVIEW]

    @property
    def sound_operation(self) -> Operation | None:
        """The operation, unless the user has done something since that conflicts with it."""
        match self.operation:
            case Create():
                sound = same_text(self.lines, ()) if self.has_text else not self.exists
            case Delete(lines=None, stamp=stamp):
                sound = stamp == self.disk.stamp and not self.is_unsaved
            case Delete(lines=tuple() as lines):
                sound = self.has_text and same_text(lines, self.lines)
            case Move(target=target):
                # On some file systems a new letter case names the same file.
                free = not os.path.lexists(target) or (
                    str(target).lower() == str(self.path).lower()
                    and target.name not in os.listdir(target.parent)
                )
                sound = self.exists and free
            case _:
                sound = False
        return self.operation if sound else None

    def top(self) -> Lines:
        """The text with the proposal in it."""
        if isinstance(operation := self.sound_operation, Create):
            return operation.lines
        return applied(self.lines, self._in(PROPOSED))

    def shown(self) -> tuple[Lines, list[Hunk]]:
        """The text and hunks as the editor has them, given the edits it took without a word."""
        sent = self._in((State.SENT,))
        if not sent:
            return self.lines, self.hunks
        lines = applied(self.lines, sent)
        return lines, flipped(self.hunks, {hunk.id for hunk in sent}, self.lines, lines)

    def stage(self, top: Lines) -> None:
        hunks = restaged(self.lines, self._in(PROPOSED), top)
        ids = {hunk.id for hunk in hunks}
        if any(hunk.id not in ids for hunk in self._in((State.SENT,))):
            raise PonderError(
                "The editor has not confirmed an accepted edit to these lines. "
                "Ask the user to save the file, then try again."
            )
        fresh = ids - {hunk.id for hunk in self.hunks}
        redone = [hunk for hunk in hunks if hunk.id in fresh]
        kept = [
            hunk
            for hunk in self.hunks
            if hunk.id in ids
            or hunk.state not in UNDER_REVIEW
            or (hunk.state is State.CONFLICT and not any(_meets(hunk, new) for new in redone))
        ]
        self.hunks = in_order(kept + redone)

    def set_state(self, ids: Collection[str], was: State, state: State) -> None:
        self.hunks = [
            replace(hunk, state=state) if hunk.id in ids and hunk.state is was else hunk
            for hunk in self.hunks
        ]

    def refresh(self) -> bool:
        """Take in a change on disk, and say whether there was one."""
        now = self.disk if self.is_untitled else disk.read(self.path, self.disk)
        if now is self.disk:
            return False
        was_clean = not self.is_unsaved
        had_text, self.disk = self.disk.lines is not None, now
        if self.buffer:
            comparable = now.lines is not None or (now.stamp is None and had_text)
            differs = now.lines is None or not same_text(self.buffer.lines, now.lines)
            self.buffer = replace(self.buffer, stale=was_clean and comparable and differs)
        self._reload(revive=False)
        return True

    def opened(self, lines: Lines) -> None:
        self.refresh()
        self.buffer = Buffer(lines)
        self._reload(revive=False)
        if not self.awaited:
            # The editor now shows what it has, and a sent hunk is not in it.
            self.set_state([hunk.id for hunk in self.hunks], State.SENT, State.PENDING)

    def edited(self, lines: Lines, changes: Sequence[Patch] | None) -> bool:
        """The buffer changed, by these steps if they are known. True if that is news to us."""
        self.refresh()
        was_live, before = self.is_live, self.lines
        self.buffer = Buffer(lines, touched=True)
        if self._confirmed(lines):
            return False
        if not was_live or changes is None or not self.hunks:
            self._reload(revive=True)
        else:
            self.hunks, self.lines = follow_patches(self.hunks, before, lines, changes), lines
        return not same_text(before, lines)

    def saved(self) -> None:
        self.refresh()
        if self.buffer:
            self.buffer = replace(self.buffer, touched=False)

    def closed(self) -> None:
        self.refresh()
        discarded, self.buffer = self.is_unsaved, None
        self._reload(revive=discarded)

    def _in(self, states: Collection[State]) -> list[Hunk]:
        return [hunk for hunk in self.hunks if hunk.state in states]

    def _confirmed(self, lines: Lines) -> bool:
        """If this is just the text that the editor was asked for, no guessing is needed."""
        asked = [
            hunk
            for hunk in self.hunks
            if hunk.state is State.SENT or (hunk.id in self.awaited and hunk.state not in BROKEN)
        ]
        expected = applied(self.lines, asked)
        if not asked or not same_text(expected, lines):
            return False
        self.hunks = flipped(self.hunks, {hunk.id for hunk in asked}, self.lines, expected)
        self.lines, self.awaited = lines, frozenset()
        return True

    def _reload(self, revive: bool) -> None:
        """Move the hunks onto the user's text as it is now.

        An accepted hunk that was saved does not come back because, say, git restored the file.
        """
        lines = self.buffer.lines if self.buffer and self.is_live else self.disk.lines
        if lines is None or self._confirmed(lines):
            return
        if self.hunks and not same_text(self.lines, lines):
            decided = {hunk.id for hunk in self.hunks if hunk.state not in UNDER_REVIEW}
            self.is_rebased |= len(decided) < len(self.hunks)
            self.hunks = follow(self.hunks, self.lines, lines)
            if not revive:
                self.set_state(decided, State.PENDING, State.REWRITTEN)
        elif len(lines) != len(self.lines):
            self.hunks = [_over_blank(hunk, lines) for hunk in self.hunks]
        self.lines = lines


def _meets(conflict: Hunk, hunk: Hunk) -> bool:
    """Whether a new hunk redoes a conflict. One on the next line is about something else."""
    if conflict.old and hunk.old and conflict.start < conflict.end:
        return conflict.overlaps(hunk.start, hunk.end)
    return conflict.start <= hunk.end and hunk.start <= conflict.end


def _over_blank(hunk: Hunk, lines: Lines) -> Hunk:
    """An empty file is one blank line to Neovim, and no lines on disk."""
    hunk = replace(hunk, start=0, end=len(lines))
    if hunk.state is State.ACCEPTED:
        return replace(hunk, new=lines)
    return replace(hunk, old=lines) if hunk.state in PROPOSED else hunk
