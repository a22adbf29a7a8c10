"""LSP positions and edits, to and from lines of text. Pure."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from lsprotocol import types

from ponder_lsp.workspace.diff import changed_items
from ponder_lsp.workspace.hunks import Patch
from ponder_lsp.workspace.text import (
    BOM,
    Lines,
    bare,
    common_prefix,
    ending,
    has_lone_cr,
    split_lines,
)

CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
LONE_CR = re.compile(r"\r(?!\n)")

Point = tuple[int, int]
"""A line and an index into it."""


@dataclass(frozen=True)
class Ruler:
    """How one editor counts places in one text."""

    encoding: str = "utf-16"
    breaks_at_cr: bool = False
    """The text holds a lone CR, and the editor counts it as a line break."""
    bom: bool = False
    """The editor's text starts with a BOM, which ours never does."""

    def point(self, lines: Sequence[str], position: types.Position) -> Point:
        line, offset = self._line_start(lines, position.line)
        if line >= len(lines):
            unterminated = lines and not ending(lines[-1])
            return (len(lines) - 1, len(lines[-1])) if unterminated else (len(lines), 0)
        text = lines[line][offset:]
        text = text.partition("\r")[0] if self.breaks_at_cr else text
        text = text.removesuffix(ending(text))
        units = max(position.character - self._margin(position.line), 0)
        if text.isascii():
            return line, offset + min(units, len(text))
        codec, size = CODECS[self.encoding]
        index = min(units, len(text))
        while (excess := len(text[:index].encode(codec, "surrogatepass")) - units * size) > 0:
            index -= max(excess // 4, 1)
        return line, offset + index

    def position(self, lines: Sequence[str], point: Point) -> types.Position:
        line, index = point
        text = lines[line][:index] if line < len(lines) else ""
        if self.breaks_at_cr:
            line += len(LONE_CR.findall("".join(lines[:line]) + text))
            text = text.rpartition("\r")[2]
        return types.Position(line, self._margin(line) + self._width(text))

    def changed(self, lines: Sequence[str], place: types.Range, text: str) -> Patch:
        """A change as whole lines, without a first or last line that it only touches."""
        (first, start), (last, end) = sorted(self.point(lines, p) for p in (place.start, place.end))
        old = tuple(lines[first : last + 1])
        head, tail = "".join(old[:1])[:start], "".join(lines[last : last + 1])[end:]
        new = split_lines(head + text + tail)
        last = first + len(old)
        if end == 0 and tail and new[-1:] == old[-1:]:
            old, new, last = old[:-1], new[:-1], last - 1
        if old and new[:1] == old[:1] and start >= len(bare(old[0])):
            first, new = first + 1, new[1:]
        return Patch(first, last, new)

    def edit(self, lines: Lines, patch: Patch, keep_final_newline: bool) -> types.TextEdit:
        """The smallest edit that makes a patch, so that cursors and marks stay."""
        old, new = "".join(lines[patch.start : patch.end]), "".join(patch.lines)
        if not lines:
            # Neovim shows an empty file as one blank line; this range is exact in every editor.
            start = self.position(lines, (0, 0))
            return types.TextEdit(types.Range(start, types.Position(1, 0)), new)
        if keep_final_newline and patch.end == len(lines) and new:
            new = new.removesuffix(ending(new)) + ending(old)
        # At the end of a file the last newline stays put: Neovim adds a line for an edit past it.
        at_the_end = patch.end == len(lines)
        tail = len(ending(old)) if at_the_end and ending(old) == ending(new) else 0
        head = common_prefix(old[: len(old) - tail], new[: len(new) - tail])
        head -= old[head - 1 : head] == "\r" if head else 0
        tail = common_prefix(old[head:][::-1], new[head:][::-1])
        if tail and "\r" in (old[:-tail][-1:], new[:-tail][-1:]) and old[-tail] == "\n":
            tail -= 1
        start, end = (self._at(lines, patch.start, old[:i]) for i in (head, len(old) - tail))
        return types.TextEdit(types.Range(start, end), new[head : len(new) - tail])

    def make_edits(
        self, lines: Lines, patch: Patch, keep_final_newline: bool
    ) -> list[types.TextEdit]:
        """As `edit`, but split around unchanged CRs: Neovim turns a CR in new text into LF."""
        edit = self.edit(lines, patch, keep_final_newline)
        if self.breaks_at_cr or not has_lone_cr(edit.new_text):
            return [edit]
        (first, start), (last, end) = (
            self.point(lines, p) for p in (edit.range.start, edit.range.end)
        )
        text = ("".join(lines[first:last]) + "".join(lines[last : last + 1])[:end])[start:]
        old, new = (re.split(r"(\r+\n?)", side) for side in (text, edit.new_text))
        offsets = [0, *accumulate(map(len, old))]
        head = "".join(lines[first : first + 1])[:start]
        return [
            types.TextEdit(
                types.Range(
                    *(
                        self._at(lines, first, head + text[: offsets[i]])
                        for i in (block.start, block.end)
                    )
                ),
                "".join(new[block.new_start : block.new_end]),
            )
            for block in changed_items(old, new)
        ]

    def span(self, lines: Lines, start: int, end: int) -> types.Range:
        """Lines to mark. An insertion has none of its own, so it marks the line below it."""
        first = max(min(start, len(lines) - 1), 0)
        last = max(min(end, len(lines)) - 1, first)
        width = len(bare(lines[last])) if lines else 0
        return types.Range(self.position(lines, (first, 0)), self.position(lines, (last, width)))

    def _at(self, lines: Lines, line: int, text: str) -> types.Position:
        return self.position(lines, (line + text.count("\n"), len(text.rpartition("\n")[2])))

    def _line_start(self, lines: Sequence[str], number: int) -> Point:
        if not self.breaks_at_cr:
            return number, 0
        for index, line in enumerate(lines):
            starts = [0, *(cr.end() for cr in LONE_CR.finditer(line))]
            if number < len(starts):
                return index, starts[number]
            number -= len(starts)
        return len(lines), 0

    def _margin(self, line: int) -> int:
        return self._width(BOM) if self.bom and line == 0 else 0

    def _width(self, text: str) -> int:
        codec, size = CODECS[self.encoding]
        return len(text.encode(codec, "surrogatepass")) // size
