"""Characters that look alike, and how the file keeps its own where the model only quoted them."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Sequence

from ponder_lsp.workspace.diff import changed_items
from ponder_lsp.workspace.matching.indentation import SPACE, indent_of

LOOKALIKES = {
    "'": "‘’‚‛",
    '"': "“”„‟",
    "-": "‐‑‒–—―−",
    " ": "\u00a0\u2007\u2009\u202f",
    "...": "…",
}
PLAIN = {fancy: plain for plain, group in LOOKALIKES.items() for fancy in group}
FANCY = re.compile(f"[{''.join(PLAIN)}]")
TOKEN = re.compile(r"\.\.\.|[\w\u0300-\u036f\u3099\u309a]+|.", re.DOTALL)


def fold(text: str) -> str:
    if text.isascii():
        return text
    return FANCY.sub(lambda fancy: PLAIN[fancy[0]], unicodedata.normalize("NFC", text))


def real_column(line: str, column: int) -> int:
    """Where a column of the folded, unindented line lies in the line itself."""
    target = len(indent_of(fold(line))) + column
    if line.isascii():
        return target
    at = bisect_left(range(len(line) + 1), target, key=lambda end: len(fold(line[:end])))
    while at < len(line) and len(fold(line[: at + 1])) == target:
        at += 1  # Accents belong to the letter before them.
    return at


def keep_quoted(real: Sequence[str], old: Sequence[str], new: Sequence[str]) -> str:
    """Apply the change from `old` to `new` to the real lines, which `old` only resembles."""
    # Curly quotes that the model made up, say, are straight in its new text too.
    real_text, old_text = "".join(real), "".join(old)
    made_up = {PLAIN[c] for c in FANCY.findall(old_text)} - {
        PLAIN[c] for c in FANCY.findall(real_text)
    }
    repair = str.maketrans({fancy: plain for fancy, plain in PLAIN.items() if plain in made_up})
    pieces: list[str] = []
    position = 0
    for start, end, new_start, new_end in changed_items(old, new):
        pieces += (line + "\n" for line in real[position:start])
        ours, quoted = _tokens(real[start:end]), _tokens(old[start:end])
        wanted = _tokens(new[new_start:new_end])
        if len(ours) != len(quoted):
            ours = quoted
        token = 0
        for block in changed_items(quoted, wanted):
            pieces += ours[token : block.start]
            pieces += (t.translate(repair) for t in wanted[block.new_start : block.new_end])
            token = block.end
        pieces += ours[token:]
        position = end
    pieces += (line + "\n" for line in real[position:])
    return "".join(pieces).removesuffix("\n")


def _tokens(lines: Sequence[str]) -> list[str]:
    tokens: list[str] = []
    for line in lines:
        body = line.rstrip(SPACE)
        indent = indent_of(body)
        tokens += (indent, *TOKEN.findall(body, len(indent)), line[len(body) :] + "\n")
    return tokens
