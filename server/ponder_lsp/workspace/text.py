"""Text as lines. Only LF ends a line: `str.splitlines` also breaks at form feeds and U+2028."""

import io
import re
from collections.abc import Sequence

Lines = tuple[str, ...]
"""Each with its own ending. The last may have none."""

BOM = "\ufeff"
LINE_BREAKS = re.compile(r"\r+\n?|\n")
"""One line ending, or a run of CRs that no LF follows, each of which is one."""


def split_lines(text: str) -> Lines:
    return tuple(io.StringIO(text, newline="\n"))


def bare(line: str) -> str:
    return line.rstrip("\r\n")


def ending(line: str) -> str:
    """The LF and every CR before it."""
    return line[len(bare(line)) :] if line.endswith("\n") else ""


def has_lone_cr(text: str) -> bool:
    return "\r" in text and re.search(r"\r(?![\r\n])", text) is not None


def replace_lone_crs(text: str, replacement: str) -> str:
    return LINE_BREAKS.sub(lambda m: m[0] if "\n" in m[0] else replacement * len(m[0]), text)


def with_ending(line: str, new: str) -> str:
    return line.removesuffix(ending(line)) + new


def ending_near(lines: Lines, index: int) -> str:
    """The ending in use at a line, or else just above it. Empty if the text shows none."""
    index = min(index, len(lines) - 1)
    return ending(lines[index]) or ending(lines[max(index - 1, 0)]) if lines else ""


def same_lines(a: Sequence[str], b: Sequence[str]) -> bool:
    """Equal but for line endings and the final newline, which editors change unasked."""
    return len(a) == len(b) and all(
        bare(a[index]) == bare(b[index]) for index in range(common_prefix(a, b), len(a))
    )


def same_text(a: Lines, b: Lines) -> bool:
    """As `same_lines`, for whole files: Neovim reports an empty one as a blank line."""
    return a is b or same_lines(a or ("",), b or ("",))


def common_prefix(a: Sequence[str], b: Sequence[str]) -> int:
    """Found by halving, so that the comparing is done in C."""
    low, high = 0, min(len(a), len(b))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if a[low:middle] == b[low:middle] else (low, middle - 1)
    return low
