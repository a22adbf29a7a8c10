"""Finds the body of a PEM, OpenSSH or PGP private key in any text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

BLOCK_PREFIX = "-----BEGIN "
MIN_BODY_LINE_LENGTH = 16
MAX_SHORT_LINES = 6
"""Consecutive lines that may be short: headers, a blank line, the last line, a PGP checksum."""

BEGIN = re.compile(r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----")
BLOCK_START = re.compile(BEGIN.pattern + r"(?:\\n|\s)+[\w+/:]{8}")
LINE_END = re.compile(r"(?:\\{1,4}r)?\\{1,4}n|\n|(?P<last>-----(?:END|BEGIN) )|\Z")
HEADER = re.compile(r"\b(?:Proc-Type|DEK-Info|Version|Comment): ")
REVERSED_BODY = re.compile(r"""[\s"'`,;\\)$]*(?:\+\s+["'`]\s*)?([\w+/=-]*[\w/=])?""")
"""Matched against a reversed line, which skips any prefix from grep, a diff or a comment."""
SPACE_SEPARATED_BODY = re.compile(r"[A-Za-z0-9+/=]{40}[A-Za-z0-9+/= ]*")


class KeyBlock(NamedTuple):
    start: int
    body_lines: list[tuple[int, int]]
    """The start and end offsets of each."""
    is_open: bool
    """Whether appended text could continue the block."""


def find_key_blocks(text: str) -> Iterator[KeyBlock]:
    if BLOCK_PREFIX in text:
        for begin in BEGIN.finditer(text):
            yield _parse_block(text, begin)


def holds_private_key(text: str) -> bool:
    return BLOCK_PREFIX in text and (
        bool(BLOCK_START.search(text)) or any(block.body_lines for block in find_key_blocks(text))
    )


def _parse_block(text: str, begin: re.Match[str]) -> KeyBlock:
    body_lines: list[tuple[int, int]] = []
    short_lines: list[tuple[int, int]] = []
    position, is_open = begin.end(), False
    is_certain = bool(BLOCK_START.match(text, begin.start()))
    for line_end in LINE_END.finditer(text, position):
        line, is_open = text[position : line_end.start()], not line_end[0]
        start, end = (0, 0) if HEADER.search(line) else _find_body(line)
        span = (position + start, position + end)
        if end - start >= MIN_BODY_LINE_LENGTH and (is_certain or _is_base64(line[start:end])):
            if not (body_lines or is_certain) and any(first < last for first, last in short_lines):
                break  # Source code that mentions the BEGIN line.
            body_lines += [*short_lines, span]
            short_lines = []
        elif position > begin.end():
            # Only a later body line or the END line shows that a short line is part of the key.
            short_lines.append(span)
        if line_end["last"] == "-----END " and (body_lines or is_certain):
            body_lines += short_lines
        if line_end["last"] or len(short_lines) > MAX_SHORT_LINES:
            break
        position = line_end.end()
    return KeyBlock(begin.start(), [span for span in body_lines if span[0] < span[1]], is_open)


def _is_base64(word: str) -> bool:
    """False for most identifiers."""
    return "_" not in word and bool(re.search(r"[A-Z0-9]", word))


def _find_body(line: str) -> tuple[int, int]:
    match = REVERSED_BODY.match(line[::-1])
    if not match or not match[1]:
        return 0, 0
    start, end = len(line) - match.end(1), len(line) - match.start(1)
    # An unquoted shell variable prints the key on one line.
    if (joined := SPACE_SEPARATED_BODY.search(line, 0, end)) and joined.end() == end:
        start = min(start, joined.start())
    return start, end
