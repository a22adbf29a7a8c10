"""Hunks: how they are cut from two texts, and the text that they make."""

import enum
import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from ponder_lsp.workspace.diff import Block, changed_lines
from ponder_lsp.workspace.outline import Outline, Scope
from ponder_lsp.workspace.text import (
    Lines,
    bare,
    ending,
    ending_near,
    has_lone_cr,
    replace_lone_crs,
    split_lines,
    with_ending,
)

CONTEXT = 3
EDGE = "\0"
"""Stands for the lines beyond either end of a file."""


class State(enum.StrEnum):
    PENDING = "pending"
    SENT = "sent"
    """The editor took it, and has not yet shown the result."""
    CONFLICT = "conflict"
    """It was pending, and then its own lines changed."""
    ACCEPTED = "accepted"
    REWRITTEN = "rewritten"
    """It was accepted, and then its own lines changed."""


PROPOSED = (State.PENDING, State.SENT)
UNDER_REVIEW = (*PROPOSED, State.CONFLICT)
BROKEN = (State.CONFLICT, State.REWRITTEN)


def new_id() -> str:
    return secrets.token_hex(5)


@dataclass(frozen=True, slots=True)
class Hunk:
    """Lines `start` up to `end` of the user's text hold `old`, or `new` once it is accepted."""

    start: int
    end: int
    old: Lines
    new: Lines
    state: State = State.PENDING
    above: tuple[str, ...] = ()
    below: tuple[str, ...] = ()
    """The lines around it when it was last whole, by which it is recognised if they return."""
    id: str = field(default_factory=new_id)
    scope: Scope = ()
    """Its owners, such as the header of its function. It is recognised under no others."""
    newline: str = ""
    """The adjacent line's ending when it was cut. Until that changes, its lines keep theirs."""

    @property
    def sides(self) -> tuple[Lines, Lines]:
        """What stands in the text, and what accepting or undoing would put there."""
        return (self.old, self.new) if self.state in UNDER_REVIEW else (self.new, self.old)

    def shifted(self, by: int) -> Hunk:
        return replace(self, start=self.start + by, end=self.end + by) if by else self

    def anchored(self, lines: Lines) -> Hunk:
        above = keys(lines, self.start - CONTEXT, self.start)
        below = keys(lines, self.end, self.end + CONTEXT)
        is_same = (above, below) == (self.above, self.below)
        return self if is_same else replace(self, above=above, below=below)

    def find_owners(self, outline: Outline) -> list[int]:
        return outline.find_owners(self.start, self.end, (self.old, self.new))

    def get_scope(self, outline: Outline) -> Scope:
        return outline.get_scope(self.start, self.end, (self.old, self.new))

    def overlaps(self, start: int, end: int) -> bool:
        return self.start < end and start < self.end


@dataclass(frozen=True)
class Patch:
    """Lines `start` up to `end` are to become `lines`."""

    start: int
    end: int
    lines: Lines


def keys(lines: Lines, start: int, end: int) -> tuple[str, ...]:
    return tuple(bare(lines[i]) if 0 <= i < len(lines) else EDGE for i in range(start, end))


def in_order(hunks: Iterable[Hunk]) -> list[Hunk]:
    """Stable, because two insertions can come to share a place."""
    return sorted(hunks, key=lambda hunk: (hunk.start, hunk.end))


def anchor_hunks(hunks: Iterable[Hunk], lines: Lines) -> list[Hunk]:
    """Record the context and scope in `lines` of each hunk that is not in a `BROKEN` state."""
    outline = Outline(lines)
    return [
        h if h.state in BROKEN else replace(h.anchored(lines), scope=h.get_scope(outline))
        for h in hunks
    ]


def between(old: Lines, new: Lines, within: Block | None = None) -> list[Hunk]:
    """The hunks that turn one text into another. None consists of line endings alone."""
    return anchor_hunks(_cut_hunks(old, new if within else restore_crs(old, new), within), old)


def restore_crs(old: Lines, new: Lines) -> Lines:
    """`new` with the line breaks of `old`, if some of those are a CR alone.

    Such a CR does not end one of our lines. For this diff it is encoded as an ending that does.
    """
    if not has_lone_cr("".join(old)):
        return new
    marker = "\r" * max(len(ending(line)) or 1 for line in (*old, *new)) + "\n"
    old, new = (split_lines(replace_lone_crs("".join(side), marker)) for side in (old, new))
    return split_lines("".join(applied(old, _cut_hunks(old, new))).replace(marker, "\r"))


def _cut_hunks(old: Lines, new: Lines, within: Block | None = None) -> list[Hunk]:
    start, end, new_start, new_end = within or (0, len(old), 0, len(new))
    hunks: list[Hunk] = []
    for block in changed_lines(old[start:end], new[new_start:new_end]):
        first, last = start + block.start, start + block.end
        lines = _re_ended(
            new[new_start + block.new_start : new_start + block.new_end], old, first, last
        )
        at_the_end = last == len(old) and new_start + block.new_end == len(new)
        unterminated = not all(ending(text[-1]) for text in (old, new) if text)
        if at_the_end and unterminated and first and not (lines and first < last):
            # The line before gains or loses its newline, so it is part of the change.
            first -= 1
            newline = (ending_near(old, first) or "\n") if lines or ending(new[-1]) else ""
            lines = (with_ending(old[first], newline), *lines)
        if hunks and _is_trivial(gap := old[hunks[-1].end : first]):
            previous = hunks.pop()
            first, lines = previous.start, previous.new + gap + lines
        newline = _get_adjacent_ending(old, first, last)
        hunks.append(Hunk(first, last, old[first:last], lines, newline=newline))
    return hunks


def patches(lines: Lines, hunks: Sequence[Hunk]) -> list[Patch]:
    """What puts the other side of each hunk into the text. The hunks are in order."""
    result: list[Patch] = []
    for hunk in hunks:
        standing, coming = hunk.sides
        is_converted = lines[hunk.start : hunk.end] != standing or (
            not standing and hunk.newline != _get_adjacent_ending(lines, hunk.start, hunk.end)
        )
        if is_converted:
            coming = _re_ended(coming, lines, hunk.start, hunk.end)
        start = hunk.start
        if result and result[-1].end == start:
            previous = result.pop()
            start, coming = previous.start, previous.lines + coming
        result.append(Patch(start, hunk.end, coming))
    return [_terminated(patch, lines, hunks[-1]) for patch in result]


def patched(lines: Lines, changes: Iterable[Patch]) -> Lines:
    result: list[str] = []
    position = 0
    for patch in changes:
        result += lines[position : patch.start]
        result += patch.lines
        position = patch.end
    return (*result, *lines[position:])


def applied(lines: Lines, hunks: Sequence[Hunk]) -> Lines:
    return patched(lines, patches(lines, hunks)) if hunks else lines


def restaged(base: Lines, hunks: Sequence[Hunk], top: Lines) -> list[Hunk]:
    """The hunks that make `top` out of `base`, keeping each of `hunks` that it leaves alone."""
    before = applied(base, hunks)
    fresh = _cut_hunks(before, restore_crs(before, top))
    top = applied(before, fresh)
    spans: list[tuple[int, int, Hunk, bool]] = [(h.start, h.end, h, True) for h in fresh]
    growth = 0
    for hunk in hunks:
        spans.append((hunk.start + growth, hunk.start + growth + len(hunk.new), hunk, False))
        growth += len(hunk.new) - len(hunk.old)
    spans.sort(key=lambda span: span[:2])

    result: list[Hunk] = []
    to_base = to_top = index = 0
    while index < len(spans):
        start = end = spans[index][0]
        base_start, top_start = start + to_base, start + to_top
        kept, touched = [], False
        while index < len(spans) and spans[index][0] <= end:
            _, span_end, hunk, is_fresh = spans[index]
            end, index = max(end, span_end), index + 1
            if is_fresh:
                to_top, touched = to_top + len(hunk.new) - len(hunk.old), True
            else:
                to_base += len(hunk.old) - len(hunk.new)
                kept.append(hunk)
        area = Block(base_start, end + to_base, top_start, end + to_top)
        result += _cut_hunks(base, top, area) if touched else kept
    return anchor_hunks(result, base)


def _is_trivial(gap: Lines) -> bool:
    """Blank lines and lone brackets do not make two changes of one."""
    return len(gap) <= 2 and not any(c.isalnum() for line in gap for c in line)


def _get_adjacent_ending(lines: Lines, start: int, end: int) -> str:
    return ending("".join(lines[start - 1 : start] if start else lines[end : end + 1]))


def _re_ended(new: Lines, lines: Lines, start: int, end: int) -> Lines:
    """New lines, each with the ending of the line that it replaces or of a neighbour."""
    local = ending_near(lines, max(end - 1, 0))
    if not local:
        return new
    if any(has_lone_cr(line) for line in lines[start:end]):
        return new  # `restore_crs` has set them, and these lines do not correspond one to one.
    replaced = {bare(line): ending(line) for line in lines[start:end]}
    replaced_endings = set(replaced.values())
    nearby = {ending(line) for line in lines[max(start - 1, 0) : end + 1]}
    result = []
    for index, line in enumerate(new, start):
        is_moved = index >= end or bare(lines[index]) != bare(line)
        if is_moved and ending(line) and (own := replaced.get(bare(line))):
            line = with_ending(line, own)
        elif is_moved and len(new) != end - start and ending(line) in replaced_endings:
            pass  # Which of the lines it replaces is unknown.
        elif ending(line) and (index < end or ending(line) not in nearby):
            line = with_ending(line, ending(lines[index]) or local if index < end else local)
        result.append(line)
    return tuple(result)


def _terminated(patch: Patch, lines: Lines, last: Hunk) -> Patch:
    """Only a file's last line may lack a newline, and only a hunk that says so changes that."""
    start, new = patch.start, patch.lines
    at_the_end = patch.end == len(lines)
    if at_the_end and start and not (new and start < patch.end):
        start, new = start - 1, (lines[start - 1], *new)
    newline = ending_near(lines, start) or "\n"
    last_line = new[-1] if new else ""
    new = tuple(line if ending(line) else line + newline for line in new)
    if at_the_end and new and bare(new[-1]):
        standing, coming = last.sides
        final = ending(lines[-1]) if lines else ""
        if coming and (not lines or (standing and bool(ending(standing[-1])) == bool(final))):
            final = ending(coming[-1])
        if not final:
            new = (*new[:-1], with_ending(last_line, ""))
    return Patch(start, patch.end, new)
