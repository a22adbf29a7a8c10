"""Which block a range of lines belongs to, by indentation alone, so in any language."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence

from ponder_lsp.workspace.text import Lines

NO_DEPTH = sys.maxsize
"""The depth of a blank line, which is deeper than any other and so encloses nothing."""
MAX_ANNOTATION_LINES = 40
MAX_KEY_CHARACTERS = 200
TAB_WIDTH = 4

COMMENT_PREFIXES = ("#", "//", "/*", "* ", "*/", "-- ", "---", ";", "<!--")
ATTRIBUTE = re.compile(r"@|\[[A-Z].*\]$")
BRACKETS = ")]}{"
IGNORED_IN_KEY = re.compile(r"[\s'\"]+")

Scope = tuple[str, ...]
"""The key of each owner, from the first line to the last."""


class Outline:
    """Finds owners: the headers of the enclosing blocks, and the line that a decorator is for."""

    def __init__(self, lines: Lines) -> None:
        self.lines = lines
        self._headers: dict[int, dict[int, int | None]] = defaultdict(dict)
        """The results of earlier searches, by depth and start index."""

    def find_owners(self, start: int, end: int, sides: Sequence[Lines]) -> list[int]:
        """The indexes of the owners of lines `start` up to `end`, which hold one of `sides`."""
        owners = []
        index, depth = min(start, len(self.lines)), get_first_depth(sides)
        while 0 < depth < NO_DEPTH and (header := self._find_header(index, depth)) is not None:
            owners.append(header)
            index, depth = header, get_depth(self.lines[header])
        target = self._find_target(end, get_annotation_depth(sides))
        return owners[::-1] + ([] if target is None else [target])

    def get_scope(self, start: int, end: int, sides: Sequence[Lines]) -> Scope:
        return tuple(get_key(self.lines[index]) for index in self.find_owners(start, end, sides))

    def _find_header(self, start: int, depth: int) -> int | None:
        """Stops at the start of an earlier search, so that searches in order take linear time."""
        header, known = None, self._headers[depth]
        width = (depth + 1) // 2
        too_deep = (" " * width, "\t" * -(-width // TAB_WIDTH), "\n", "\r")
        for index in range(start, 0, -1):
            if index in known:
                header = known[index]
                break
            line = self.lines[index - 1]
            if not line.startswith(too_deep) and get_depth(line) < depth and can_be_header(line):
                header = index - 1
                break
        known[start] = header
        return header

    def _find_target(self, start: int, depth: int) -> int | None:
        if depth == NO_DEPTH:
            return None
        for index, line in enumerate(self.lines[start : start + MAX_ANNOTATION_LINES], start):
            if not depth <= get_depth(line) < NO_DEPTH:
                break
            if get_depth(line) == depth and not _is_annotation(line):
                return index
        return None


def get_depth(line: str) -> int:
    """Twice the indentation, plus 1 for a leading bracket: `}` is part of the block it closes."""
    text = line.lstrip()
    if not text:
        return NO_DEPTH
    return 2 * len(line[: -len(text)].expandtabs(TAB_WIDTH)) + (text[0] in BRACKETS)


def get_first_depth(sides: Iterable[Lines]) -> int:
    """The greater depth of the sides' first non-blank lines."""
    first_lines = (next(filter(str.strip, side), "") for side in sides)
    return max((get_depth(line) for line in first_lines if line), default=NO_DEPTH)


def get_annotation_depth(sides: Iterable[Lines]) -> int:
    """The depth of the comment or decorator that a side ends with, or else `NO_DEPTH`."""
    for side in sides:
        # Of a decorator with several lines, the first has the least depth.
        last_line = min(reversed(side[-MAX_ANNOTATION_LINES:]), key=get_depth, default="")
        if _is_annotation(last_line) and side[-1].strip():
            is_continuation = last_line.lstrip().startswith("*")
            return get_depth(last_line) - 2 * is_continuation
    return NO_DEPTH


def can_be_header(line: str) -> bool:
    text = line.strip()
    return bool(text) and text[0] not in BRACKETS and not _is_comment(text)


def get_key(line: str) -> str:
    """The line without the spaces and quotes that a formatter changes."""
    return IGNORED_IN_KEY.sub("", line.lstrip()[:MAX_KEY_CHARACTERS])


def has_owner(scope: Iterable[str], key: str) -> bool:
    """A signature that is wrapped over several lines matches the same one on a single line."""
    pairs = (sorted((key, other), key=len) for other in scope)
    return any(a == b or (a.endswith(("(", ",")) and b.startswith(a)) for a, b in pairs)


def _is_comment(text: str) -> bool:
    return text.startswith(COMMENT_PREFIXES) or text in ("*", "--")


def _is_annotation(line: str) -> bool:
    text = line.strip()
    return _is_comment(text) or bool(ATTRIBUTE.match(text))
