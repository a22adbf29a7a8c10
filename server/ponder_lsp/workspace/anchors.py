"""Whether a hunk still belongs where a change has left it.

Equal text does not prove that. An insertion has no lines of its own, and an editor may report the
deletion of a function as starting within the identical last lines of the function above it. So a
hunk is also anchored to its owners, which `outline.py` finds.
"""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from ponder_lsp.workspace.diff import Block
from ponder_lsp.workspace.hunks import Hunk
from ponder_lsp.workspace.outline import (
    MAX_ANNOTATION_LINES,
    NO_DEPTH,
    Outline,
    can_be_header,
    get_annotation_depth,
    get_depth,
    get_first_depth,
    get_key,
    has_owner,
)
from ponder_lsp.workspace.text import Lines

WORD = re.compile(r"\w+")


class Anchors:
    """Compares the owners of hunks before and after one change, which consists of `blocks`."""

    def __init__(self, before: Lines, after: Lines, blocks: Sequence[Block]) -> None:
        self.before, self.after = Outline(before), Outline(after)
        self._blocks = blocks
        self._removed = [line for b in blocks for line in _get_code(before, b.start, b.end)]
        self._added = [line for b in blocks for line in _get_code(after, b.new_start, b.new_end)]
        self._depth = min(map(get_depth, self._removed + self._added), default=NO_DEPTH)

    def can_affect(self, hunk: Hunk) -> bool:
        """A fast test that is false for most hunks: whether a changed line can be an anchor."""
        if self._depth == NO_DEPTH or hunk.end + MAX_ANNOTATION_LINES < self._blocks[0].start:
            return False
        sides = hunk.old, hunk.new
        if hunk.end <= self._blocks[-1].end and (
            get_annotation_depth(sides) < NO_DEPTH
            or (hunk.start == hunk.end and not self._is_small)
        ):
            return True
        if not self._blocks[0].start <= hunk.start <= self._limit:
            return False
        return self._depth < get_first_depth(sides)

    def is_detached(self, old: Hunk, new: Hunk, exempt_keys: Collection[str]) -> bool:
        """`old` is the hunk before the change. Owners in `exempt_keys` were replaced by hunks."""
        is_insertion = old.start == old.end
        if self._is_small and not is_insertion:
            return False
        old_owners, new_owners = old.find_owners(self.before), new.find_owners(self.after)
        scope = new.get_scope(self.after)
        if self._is_small and scope == old.scope:
            return False  # A line that was typed with too little indentation has been corrected.
        for index in old_owners:
            key, block = get_key(self.before.lines[index]), self._find_block(index)
            if has_owner(scope, key) or key in exempt_keys:
                continue
            if block is None:
                # The owner is unchanged, and a new line has come between it and the hunk.
                is_reindented = bool(self._removed) and self._removed_keys == self._added_keys
                if is_reindented or not (self._is_small or self._is_block_split(index, old)):
                    return True
            elif not self._is_edited_in_place(index, block, old, new_owners):
                return True
        return is_insertion and not self._is_small and self._lost_neighbours(old, old_owners)

    def keep_in_block(self, old: Hunk, new: Hunk) -> Hunk:
        """Put an insertion above new lines at its position that start another block."""
        lines = self.after.lines
        block = self._blocks[0]
        if len(self._blocks) > 1 or self._removed or new.start < block.new_end:
            return new
        depth = get_first_depth((old.old, old.new))
        starts_block = any(get_depth(line) < depth and can_be_header(line) for line in self._added)
        if depth == NO_DEPTH or not starts_block or _get_code(lines, block.new_end, new.start):
            return new
        index = block.new_start
        if block.start < block.end:
            # The header is being typed, so the blank lines and comments above it are new too.
            while index and (not lines[index - 1].strip() or get_depth(lines[index - 1]) < depth):
                if lines[index - 1].strip() and can_be_header(lines[index - 1]):
                    break
                index -= 1
        return new.shifted(index - new.start)

    def update_scope(self, old: Hunk, new: Hunk) -> Hunk:
        """Record a renamed owner in a conflict, which is restored only under its own scope."""
        if old.get_scope(self.before) != old.scope:
            return new
        scope = new.get_scope(self.after)
        owners = new.find_owners(self.after)
        is_renamed = len(scope) == len(old.scope) and all(
            has_owner(scope, key)
            or ((b := self._find_block(index)) and self._is_edited_in_place(index, b, old, owners))
            for key, index in zip(old.scope, old.find_owners(self.before), strict=True)
        )
        return replace(new, scope=scope) if is_renamed else new

    def is_owner_retyped(self, conflict: Hunk) -> bool:
        """Whether the change fills the line of an owner that was erased, and nothing else was."""
        block = self._blocks[0]
        is_one_line = block.end - block.start == block.new_end - block.new_start == 1
        if not (self._is_small and is_one_line) or self._removed:
            return False
        owners = conflict.find_owners(self.after)
        if block.start not in owners or len(owners) != len(conflict.scope):
            return False
        now = conflict.anchored(self.after.lines)
        indexes = [*owners, *range(now.start - len(now.above), now.start)]
        indexes += range(now.end, now.end + len(now.below))
        expected = (*conflict.scope, *conflict.above, *conflict.below)
        actual = (*now.get_scope(self.after), *now.above, *now.below)
        return len(expected) == len(actual) and all(
            a == b or index == block.start
            for index, a, b in zip(indexes, expected, actual, strict=True)
        )

    @cached_property
    def _is_small(self) -> bool:
        """One line was edited, added, deleted, split or joined."""
        removed, added = len(self._removed), len(self._added)
        return len(self._blocks) == 1 and removed + added <= 3 and abs(removed - added) <= 1

    @cached_property
    def _limit(self) -> int:
        """The end of the outermost block that a changed line can be the header of."""
        lines = self.before.lines
        for index in range(self._blocks[-1].end, len(lines)):
            if get_depth(lines[index]) <= self._depth and can_be_header(lines[index]):
                return index
        return len(lines)

    @cached_property
    def _removed_keys(self) -> set[str]:
        return set(map(get_key, self._removed))

    @cached_property
    def _added_keys(self) -> set[str]:
        return set(map(get_key, self._added))

    def _find_block(self, index: int) -> Block | None:
        position = bisect_right(self._blocks, index, key=lambda block: block.end)
        block = self._blocks[position] if position < len(self._blocks) else None
        return block if block and block.start <= index else None

    def _is_block_split(self, index: int, hunk: Hunk) -> bool:
        """Whether new lines came between a hunk and its header at `index`, and not below both."""
        start = self._blocks[0].start
        if len(self._blocks) > 1 or self._removed or not index < start <= hunk.start:
            return False
        old_code = _get_code(self.before.lines, start, hunk.end)
        new_code = _get_code(self.after.lines, start, self._blocks[0].new_end + hunk.end - start)
        return old_code != new_code[: len(old_code)]

    def _is_edited_in_place(self, index: int, block: Block, hunk: Hunk, owners: list[int]) -> bool:
        """Whether the owner at `index` was renamed, as opposed to moved or replaced."""
        before, after = self.before.lines, self.after.lines
        successors = [get_key(after[i]) for i in owners if block.new_start <= i < block.new_end]
        if get_key(before[index]) in self._added_keys or set(successors) <= self._removed_keys:
            return False
        body = range(index + 1, hunk.start) if index < hunk.start else range(index + 1, block.end)
        changed_count = sum(self._find_block(i) is not None for i in body)
        return not body or 2 * changed_count < len(body)

    def _lost_neighbours(self, insertion: Hunk, owners: list[int]) -> bool:
        """Whether the lines that an insertion continues, or else precedes, were deleted."""
        lines, start, text = self.before.lines, insertion.start, insertion.sides[1]
        above, below = self._find_block(start - 1), self._find_block(start)
        if owners:
            # The block above may have an identical header, as two `try:` statements do.
            block = above if above and above.start <= owners[-1] < start else None
        elif not text:
            block = None
        elif start and get_depth(lines[start - 1]) <= get_depth(text[0]) < NO_DEPTH:
            block = above
        elif below and get_depth(lines[start]) == get_depth(text[-1]) < NO_DEPTH:
            block = below
        else:
            block = None
        if block is None or len(removed := _get_code(lines, block.start, block.end)) < 2:
            return False
        old_words = _count_words(removed)
        new_words = _count_words(self.after.lines[block.new_start : block.new_end])
        return 2 * (old_words & new_words).total() < old_words.total()


def _get_code(lines: Lines, start: int, end: int) -> list[str]:
    return [line for line in lines[start:end] if line.strip()]


def _count_words(lines: Iterable[str]) -> Counter[str]:
    return Counter(WORD.findall("".join(lines)))
