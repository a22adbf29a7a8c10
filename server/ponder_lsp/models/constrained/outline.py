"""Cuts a file into pieces that a small model can rewrite whole. It goes by indentation."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from ponder_lsp.models.constrained.lexing import indent_of, language, masked, split_lines

LONGEST_PASSAGE = 25
"""Lines in a piece that is no definition."""

_MODIFIERS = (
    r"(?:(?:export|default|pub(?:\(\w+\))?|async|static|public|private|protected|abstract|final)"
    r"\s+)*"
)
_CLASS = re.compile(
    rf"\s*{_MODIFIERS}(?:class|impl(?:<.*?>)?(?:.* for)?|trait|interface|struct|enum|mod)\s+(\w+)"
)
_FUNCTION = re.compile(
    rf"\s*{_MODIFIERS}(?:(?:def|function\*?|fn|fun|func(?: \(.*?\))?)\s+(\w+)"
    r"|(?:const|let|var)\s+(\w+)\s*=\s*(?:async\s*)?(?:function\b|\(.*\)[^=]*=>|\w+\s*=>)"
    r"|(?:[\w<>\[\],*&:]+\s+){0,5}\*?(?!(?:if|for|while|switch|catch|with)\b)(\w+)\([^;=]*\{\s*$)"
)
_VALUE = re.compile(rf"{_MODIFIERS}(?:(?:const|let|var)\s+)?(\w+)\s*(?::[^=]+)?=(?!=)")
_CLOSER = re.compile(r"[)\]}{]|end\b")

Kind = Literal["class", "function", "value", "passage"]


@dataclass(frozen=True)
class Piece:
    file: str
    kind: Kind
    name: str
    start: int
    end: int
    """The lines `start` up to `end`, from 0. A class spans its members."""
    text: str
    owner: Piece | None = None

    @property
    def title(self) -> str:
        if not self.name:
            return f"lines {self.start + 1}-{self.end}"
        return f"{self.owner.name}.{self.name}" if self.owner else self.name

    @property
    def header(self) -> str:
        return self.text.partition("\n")[0]


def outline(file: str, text: str) -> list[Piece]:
    """In the file's order; a class comes before its members."""
    lines = split_lines(text)
    code = masked(file, text).split("\n") if language(file) else [""] * len(lines)
    return list(_pieces(file, lines, code, range(len(lines)), None))


def _pieces(
    file: str, lines: list[str], code: list[str], span: range, owner: Piece | None
) -> Iterator[Piece]:
    loose = at = span.start
    while at < span.stop:
        kind, name = _definition(code[at], owner)
        end = _block_end(lines, code, at, span.stop) if code[at].strip() else at + 1
        if name:
            yield from _passages(file, lines, range(loose, at), owner)
            piece = Piece(file, kind, name, at, end, "".join(lines[at:end]), owner)
            yield piece
            if kind == "class":
                yield from _pieces(file, lines, code, range(at + 1, end), piece)
            loose = end
        at = end
    yield from _passages(file, lines, range(loose, span.stop), owner)


def _definition(line: str, owner: Piece | None) -> tuple[Kind, str]:
    line = line[:300]
    if found := _CLASS.match(line):
        return "class", found[1]
    if found := _FUNCTION.match(line):
        return "function", found[found.lastindex or 0]
    if not owner and (found := _VALUE.match(line)):
        return "value", found[1]
    return "passage", ""


def _block_end(lines: list[str], code: list[str], start: int, limit: int) -> int:
    depth, end = len(indent_of(lines[start])), start + 1
    for at in range(start + 1, limit):
        deeper = len(indent_of(lines[at])) > depth
        if not code[at].strip() or code[at].startswith(" " * (len(indent_of(lines[at])) + 1)):
            # A string or a comment: at the margin, it belongs to the block only if more follows.
            inside = deeper or lines[at].rstrip().endswith(('"""', "'''", "`;"))
            end = at + 1 if inside and lines[at].strip() else end
        elif deeper or (len(indent_of(lines[at])) == depth and _CLOSER.match(code[at].lstrip())):
            end = at + 1
        else:
            break
    return end


def _passages(file: str, lines: list[str], span: range, owner: Piece | None) -> Iterator[Piece]:
    filled = [at for at in span if lines[at].strip()]
    while filled:
        taken = [at for at in filled[:LONGEST_PASSAGE] if at < filled[0] + LONGEST_PASSAGE]
        start, end = taken[0], taken[-1] + 1
        yield Piece(file, "passage", "", start, end, "".join(lines[start:end]), owner)
        del filled[: len(taken)]
