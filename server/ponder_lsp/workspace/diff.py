"""Which lines differ between two texts."""

from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from ponder_lsp.workspace.text import bare, common_prefix

WORK_LIMIT = 1_000_000_000
"""Lines times changed lines. Past it a diff would stall the editor, so the change is one block."""


class Block(NamedTuple):
    """`old[start:end]` became `new[new_start:new_end]`."""

    start: int
    end: int
    new_start: int
    new_end: int


def changed_lines(old: Sequence[str], new: Sequence[str]) -> list[Block]:
    """Line endings do not count."""
    head = common_prefix(old, new)
    tail = common_prefix(old[head:][::-1], new[head:][::-1])
    blocks = changed_items(
        [bare(line) for line in old[head : len(old) - tail]],
        [bare(line) for line in new[head : len(new) - tail]],
    )
    return [Block(*(index + head for index in block)) for block in blocks]


def changed_items(old: Sequence[str], new: Sequence[str]) -> list[Block]:
    numbers: dict[str, int] = {}
    a, b = ([numbers.setdefault(item, len(numbers)) for item in side] for side in (old, new))
    size = max(len(a), len(b), 1)
    most = WORK_LIMIT // size
    if size > most and Levenshtein.distance(a, b, score_cutoff=most, score_hint=32) > most:
        return [Block(0, len(a), 0, len(b))]
    blocks: list[Block] = []
    for op in Levenshtein.opcodes(a, b, score_hint=32):
        if op.tag == "equal":
            continue
        block = Block(op.src_start, op.src_end, op.dest_start, op.dest_end)
        if blocks and (blocks[-1].end, blocks[-1].new_end) == (block.start, block.new_start):
            block = blocks.pop()._replace(end=block.end, new_end=block.new_end)
        blocks.append(block)
    return blocks
