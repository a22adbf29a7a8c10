"""Hunks follow the text under them. Where the place is in doubt, a hunk is a conflict."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from ponder_lsp.workspace.anchors import Anchors
from ponder_lsp.workspace.diff import Block, changed_lines
from ponder_lsp.workspace.hunks import (
    BROKEN,
    CONTEXT,
    PROPOSED,
    UNDER_REVIEW,
    Hunk,
    Patch,
    State,
    in_order,
    patched,
)
from ponder_lsp.workspace.line_index import LineIndex
from ponder_lsp.workspace.outline import Outline, can_be_header, get_depth, get_key, has_owner
from ponder_lsp.workspace.text import Lines, common_prefix, same_lines

BOTH_SIDES = ((CONTEXT, CONTEXT), (1, 1))
ANY_SIDE = (*BOTH_SIDES, (CONTEXT, 0), (0, CONTEXT), (0, 0))
"""How many lines above and below must agree, from the surest to the least."""

NARROW_CHANGE = 1000
MAX_CANDIDATES = 50
"""With this many matches of its text, a hunk is a conflict without a comparison of scopes."""


def follow(
    hunks: Sequence[Hunk], before: Lines, after: Lines, span: tuple[int, int] | None = None
) -> list[Hunk]:
    """Carry hunks over a change. `span` is the lines of `before` that it replaced, if known."""
    change = _Change(before, after, span or (0, len(before)))
    near = [hunk for hunk in hunks if change.is_near(hunk)]
    if own := next((hunk for hunk in near if change.is_result_of(hunk)), None):
        return flipped(hunks, {own.id}, before, after)
    if not near:
        shifted = [h if h.start < change.start else h.shifted(change.growth) for h in hunks]
        checked = _check_anchors(hunks, shifted, change)
        return shifted if checked == shifted else settled(checked, hunks)
    result = []
    for hunk in hunks:
        if hunk.state in BROKEN:
            touched = change.start <= hunk.end and hunk.start <= change.end
            result.append(_revived(hunk, change) if touched else _stepped_aside(hunk, change))
        elif span and not hunk.overlaps(*span):
            result.append(_stepped_aside(hunk, change))
        elif span and (change.start == change.end or change.start == change.end + change.growth):
            result.append(_broken(hunk, change))  # Lines were put in or taken out, just there.
        else:
            result.append(_relocated(hunk, change))
    return settled(_check_anchors(hunks, result, change), hunks)


def follow_patches(
    hunks: Sequence[Hunk], before: Lines, after: Lines, steps: Sequence[Patch]
) -> list[Hunk]:
    """Carry hunks over the `steps` of one edit, which together turn `before` into `after`."""
    result, lines = list(hunks), before
    removed: set[str] = set()
    added: set[str] = set()
    for step in steps:
        if len(steps) > 1:
            old, new = (set(map(get_key, s)) for s in (lines[step.start : step.end], step.lines))
            removed, added = removed | (old - new), added | (new - old)
        next_lines = after if step is steps[-1] else patched(lines, [step])
        result, lines = follow(result, lines, next_lines, (step.start, step.end)), next_lines
    if not removed & added - {""}:
        return result
    # Lines have moved. A minimal diff swaps two similar functions by editing their headers.
    originals = {hunk.id: hunk for hunk in hunks}
    change = _Change(before, after, (0, len(before)))
    return settled(_check_anchors([originals[h.id] for h in result], result, change), hunks)


def flipped(hunks: Sequence[Hunk], ids: Collection[str], before: Lines, after: Lines) -> list[Hunk]:
    """The hunks once those with these ids are accepted or undone, which turned out `after`."""
    moved, blocks, growth = [], [], 0
    for hunk in hunks:
        moved.append(hunk.shifted(growth))
        if hunk.id in ids:
            moved[-1] = _flip(hunk, hunk.start + growth)
            blocks.append(Block(hunk.start, hunk.end, moved[-1].start, moved[-1].end))
            growth = moved[-1].end - hunk.end
    change = _Change(before, after, (0, len(before)))
    change.blocks = blocks
    for index, hunk in enumerate(hunks):
        if hunk.id not in ids and change.touching(hunk, hunk.state in BROKEN):
            moved[index] = (_revived if hunk.state in BROKEN else _broken)(hunk, change)
        elif hunk.state in BROKEN and change.anchors.can_affect(hunk):
            moved[index] = change.anchors.update_scope(hunk, moved[index])
    return settled(moved, hunks)


def found_again(hunks: Sequence[Hunk], lines: Lines) -> list[Hunk]:
    """Place stored hunks in a text that has changed since, by their own lines and context."""
    index, outline = LineIndex(lines, 0, len(lines)), Outline(lines)
    matches = [
        _recognised(hunk, index, BOTH_SIDES if hunk.state in BROKEN else ANY_SIDE, outline)
        for hunk in hunks
    ]
    exempt_keys = _get_replaced_keys(zip(hunks, matches, strict=True))
    result = []
    for hunk, match in zip(hunks, matches, strict=True):
        place = min(hunk.start, len(lines))
        lost = replace(hunk, start=place, end=place, state=_broken_state(hunk))
        result.append(match if match and _is_in_scope(match, outline, exempt_keys) else lost)
    return settled(result, hunks)


class _Change:
    def __init__(self, before: Lines, after: Lines, span: tuple[int, int]) -> None:
        self.before, self.after = before, after
        self.start, self.end = span
        self.growth = len(after) - len(before)
        self._indexes: dict[tuple[bool, int, int], LineIndex] = {}

    @cached_property
    def blocks(self) -> list[Block]:
        old = self.before[self.start : self.end]
        new = self.after[self.start : self.end + self.growth]
        return [Block(*(i + self.start for i in block)) for block in changed_lines(old, new)]

    @cached_property
    def anchors(self) -> Anchors:
        return Anchors(self.before, self.after, self.blocks)

    def keeps_outline(self) -> bool:
        """Whether it only edits the text of one line, as most keystrokes do."""
        if self.growth or self.end - self.start != 1:
            return False
        old, new = self.before[self.start], self.after[self.start]
        return get_depth(old) == get_depth(new) and can_be_header(old) == can_be_header(new)

    def index(self, start: int, end: int, *, before: bool = False) -> LineIndex:
        if (before, start, end) not in self._indexes:
            lines = self.before if before else self.after
            self._indexes[before, start, end] = LineIndex(lines, start, end)
        return self._indexes[before, start, end]

    def is_near(self, hunk: Hunk) -> bool:
        reach = max(len(hunk.old), len(hunk.new), CONTEXT)
        return hunk.start - reach <= self.end and self.start <= hunk.end + reach

    def is_result_of(self, hunk: Hunk) -> bool:
        """Among repeated lines an editor may report the hunk's own change at another place."""
        standing, coming = hunk.sides
        if hunk.state in BROKEN or self.growth != len(coming) - len(standing):
            return False
        start, end = min(hunk.start, self.start), max(hunk.end, self.end)
        return end - start - len(standing) <= NARROW_CHANGE and same_lines(
            self.before[start : hunk.start] + coming + self.before[hunk.end : end],
            self.after[start : end + self.growth],
        )

    def get_adjacent_blocks(self, hunk: Hunk) -> list[Block]:
        """The blocks that overlap a hunk's lines or border on them."""
        end = bisect_right(self.blocks, hunk.end, key=lambda block: block.start)
        return self.blocks[self._first_block(hunk.start) : end]

    def touching(self, hunk: Hunk, absorb: bool) -> list[Block]:
        """The blocks within a hunk's lines; with `absorb`, also insertions at its edges."""
        return [
            block
            for block in self.get_adjacent_blocks(hunk)
            if hunk.overlaps(block.start, block.end) or (absorb and block.start == block.end)
        ]

    def projected(self, hunk: Hunk, absorb: bool) -> tuple[int, int]:
        """What has become of a hunk's lines."""
        if blocks := self.touching(hunk, absorb):
            first, last = blocks[0], blocks[-1]
            return (
                first.new_start - max(first.start - hunk.start, 0),
                last.new_end + max(hunk.end - last.end, 0),
            )
        earlier = self._first_block(hunk.start + 1)
        shift = self.blocks[earlier - 1].new_end - self.blocks[earlier - 1].end if earlier else 0
        return hunk.start + shift, hunk.end + shift

    def _first_block(self, line: int) -> int:
        return bisect_left(self.blocks, line, key=lambda block: block.end)


def _check_anchors(hunks: Sequence[Hunk], moved: list[Hunk], change: _Change) -> list[Hunk]:
    """Break each of `moved` that has lost an anchor, and restore each that has regained it."""
    keeps_outline = change.keeps_outline()
    result = list(moved)
    exempt_keys = None
    for index, (old, new) in enumerate(zip(hunks, moved, strict=True)):
        if (keeps_outline and old.state not in BROKEN) or not change.anchors.can_affect(old):
            continue
        anchors = change.anchors
        if new.state not in BROKEN and old.state not in BROKEN:
            if exempt_keys is None:
                exempt_keys = _get_replaced_keys(zip(hunks, moved, strict=True))
            if old.start == old.end and old.state is new.state:
                new = result[index] = anchors.keep_in_block(old, new)
            if anchors.is_detached(old, new, exempt_keys):
                result[index] = replace(_broken(old, change), start=new.start, end=new.end)
        elif new.state in BROKEN and old.state in BROKEN:
            new = anchors.update_scope(old, new)
            if anchors.is_owner_retyped(new):
                new = replace(new.anchored(change.after), scope=new.get_scope(anchors.after))
            result[index] = _restore(new, change)
    return result


def _get_replaced_keys(pairs: Iterable[tuple[Hunk, Hunk | None]]) -> set[str]:
    """The keys of the lines that hunks have replaced by being accepted or undone."""
    return {
        get_key(line)
        for old, new in pairs
        if new and new.state not in BROKEN and old.sides != new.sides
        for line in old.sides[0]
    }


def _is_in_scope(hunk: Hunk, outline: Outline, exempt_keys: Collection[str] = ()) -> bool:
    scope = hunk.get_scope(outline) if hunk.scope else ()
    return all(key in exempt_keys or has_owner(scope, key) for key in hunk.scope)


def _stepped_aside(hunk: Hunk, change: _Change) -> Hunk:
    """A hunk that the change did not enter."""
    moved = hunk.shifted(change.growth) if hunk.start >= change.end else hunk
    if hunk.start < hunk.end or hunk.state in BROKEN or not change.is_near(hunk):
        return moved
    for block in change.touching(hunk, absorb=True):
        # Lines arrive at an insertion's very place. If they are its old neighbours, they go below.
        return max(
            (hunk.shifted(index - hunk.start) for index in (block.new_end, block.new_start)),
            key=lambda h: common_prefix(h.anchored(change.after).below, hunk.below),
        )
    return moved if change.growth else moved.anchored(change.after)


def _relocated(hunk: Hunk, change: _Change) -> Hunk:
    """A whole hunk within replaced text. The diff and its own, unique lines must agree."""
    hunk = hunk.anchored(change.before)
    standing, coming = hunk.sides
    start, end = change.projected(hunk, absorb=not standing)
    first, last = min(change.start, hunk.start), max(change.end, hunk.end)
    was, now = change.index(first, last, before=True), change.index(first, last + change.growth)
    # One side of context locates an insertion, unless the other has lines that may be its own.
    is_located = bool(standing) or not any(
        block.new_end - block.new_start > block.end - block.start
        or (block.start < hunk.start < block.end)
        for block in change.get_adjacent_blocks(hunk)
    )
    for width in ANY_SIDE:
        if (coming or all(width)) and not was.find(hunk, coming, width):
            places = now.find(hunk, coming, width)
            if len(places) == 1 and start - len(coming) <= places[0] <= end:
                gone = not all(width) or not now.find(hunk, standing, width)
                # With less context, nothing else may stand in its place: not half of a split line.
                alone = (places[0], places[0] + len(coming)) == (start, end)
                if gone and (all(width) or (alone and change.touching(hunk, absorb=True))):
                    return _flip(hunk, places[0])
        has_needle = standing or all(width) or (is_located and any(width))
        if has_needle and len(was.find(hunk, standing, width)) == 1:
            places = now.find(hunk, standing, width)
            if len(places) == 1 and start <= places[0] <= end - len(standing):
                return hunk.shifted(places[0] - hunk.start)
    broken = _broken(hunk, change)
    if standing and same_lines(change.after[start:end], standing):
        # Its lines stand in several places, so even this one is a guess. It must not come back.
        return replace(broken, above=(), below=())
    return broken


def _broken(hunk: Hunk, change: _Change) -> Hunk:
    start, end = change.projected(hunk, absorb=hunk.start == hunk.end)
    hunk = replace(hunk.anchored(change.before), scope=hunk.get_scope(change.anchors.before))
    return replace(hunk, start=start, end=end, state=_broken_state(hunk))


def _broken_state(hunk: Hunk) -> State:
    return State.CONFLICT if hunk.state in UNDER_REVIEW else State.REWRITTEN


def _revived(hunk: Hunk, change: _Change) -> Hunk:
    start, end = change.projected(hunk, absorb=True)
    return _restore(replace(hunk, start=start, end=end), change)


def _restore(hunk: Hunk, change: _Change) -> Hunk:
    """A broken hunk, whole again if either of its sides has returned under its own owners."""
    if not hunk.above:
        return hunk
    for body, state in ((hunk.old, State.PENDING), (hunk.new, State.ACCEPTED)):
        if body and same_lines(change.after[hunk.start : hunk.end], body):
            match: Hunk | None = replace(hunk, state=state)
            break
    else:
        match = _recognised(
            hunk, change.index(hunk.start, hunk.end), BOTH_SIDES, change.anchors.after
        )
    return match if match and _is_in_scope(match, change.anchors.after) else hunk


def _recognised(
    hunk: Hunk, index: LineIndex, widths: Sequence[tuple[int, int]], outline: Outline
) -> Hunk | None:
    sides = [(hunk.old, State.PENDING), (hunk.new, State.ACCEPTED)]
    # The longer side first: the shorter may be a part of it.
    sides.sort(key=lambda side: -len(side[0]))
    for width in widths if hunk.above else ():
        for body, state in sides:
            places = index.find(hunk, body, width, MAX_CANDIDATES) if body or all(width) else []
            matches = [replace(hunk, start=i, end=i + len(body), state=state) for i in places]
            if 1 < len(matches) < MAX_CANDIDATES:
                matches = [match for match in matches if _is_in_scope(match, outline)]
            if places:
                return matches[0] if len(matches) == 1 else None
    return None


def _flip(hunk: Hunk, start: int) -> Hunk:
    state = State.ACCEPTED if hunk.state in PROPOSED else State.PENDING
    return replace(hunk, start=start, end=start + len(hunk.sides[1]), state=state)


def settled(hunks: list[Hunk], earlier: Sequence[Hunk]) -> list[Hunk]:
    """Proposed hunks never overlap: one that returns yields to one that was there all along."""
    was_proposed = {hunk.id for hunk in earlier if hunk.state in PROPOSED}
    result = in_order(hunks)
    last = None
    for index, hunk in enumerate(result):
        if hunk.state not in PROPOSED:
            continue
        if last is not None and hunk.overlaps(result[last].start, result[last].end):
            loser, last = (last, index) if hunk.id in was_proposed else (index, last)
            result[loser] = replace(result[loser], state=State.CONFLICT)
        else:
            last = index
    return result
