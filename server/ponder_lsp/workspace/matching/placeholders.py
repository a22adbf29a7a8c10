"""Refuses new text that swaps real code for a note such as "rest unchanged"."""

import re
from collections.abc import Iterable

from ponder_lsp.errors import PonderError
from ponder_lsp.workspace.hunks import Hunk

COMMENT = re.compile(
    r"(?:^|\s|\{)(?:#+|//+|/\*+|<!--|--|;+|%+)(.*)|^\s*([(\[<]?(?:\.\.\.|…).*|[(\[].*[)\]]\s*)$"
)
ELLIPSIS = re.compile(r"\.\.\.|…")
STANDS_FOR_CODE = re.compile(
    r"\b(rest|remainder|remaining|unchanged|existing|omitted|snip(ped)?|truncated|elided|same"
    r"|previous|original|other|more|before|above|etc|keep)\b"
)
SAYS_SO = re.compile(
    r"(the )?(rest|remainder) of (the |this |your )?\w+( \w+)?"
    r"( (is |stays |remains |goes )?(unchanged|the same|as before|as is|here|omitted))?"
    r"|(the |all |keep |your )*(rest|everything else"
    r"|(remaining|existing|other|previous|original)( \w+){1,2}|code|body|implementation)"
    r" ((is|are|stays?|remains?|goes|go|left) )?"
    r"(unchanged|(the )?same|as before|as is|here|omitted)"
    r"|(keep )?(the )?(existing|remaining|previous|original) (code|implementation|logic)"
    r"|unchanged( code| lines)?|(same )?as (before|above)|no changes (below|here)"
    r"|(\w+ ){0,3}(omitted|truncated|unchanged) for brevity"
)
LONGEST_PLACEHOLDER = 200


def refuse_placeholders(hunks: Iterable[Hunk]) -> None:
    for hunk in hunks:
        old, new = ({line.strip() for line in side} - {""} for side in (hunk.old, hunk.new))
        gone = [line for line in old - new if not _lines_stood_for(line)]
        for line in new - old if gone else ():
            if 0 < _lines_stood_for(line) <= len(gone):
                raise PonderError(
                    f"The line `{line}` would replace real code. "
                    "Send the full text, or quote only the lines that change."
                )


def _lines_stood_for(line: str) -> int:
    """How many lines must go for this one to count as their placeholder; 0 if it is none."""
    comment = COMMENT.search(line) if len(line) <= LONGEST_PLACEHOLDER else None
    if not comment:
        return 0
    note = (comment[1] or comment[2] or "").lower()
    words = " ".join(re.findall(r"\w+", note))
    if SAYS_SO.fullmatch(words) and (comment[1] or " " in words) and "," not in note:
        return 1
    if not ELLIPSIS.search(note):
        return 0
    if not words:
        return 2  # A lone `...` in the place of one line is a stub.
    is_spread = comment[2] and re.match(r"[(\[<]?\.\.\.\w", note)
    return int(bool(STANDS_FOR_CODE.search(words)) and not is_spread)
