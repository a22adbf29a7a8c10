"""Matches up to trailing space, indentation, typography and blank lines at the edges."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from ponder_lsp.workspace.matching.indentation import SPACE, indent_of, reindenter
from ponder_lsp.workspace.matching.typography import fold, keep_quoted, real_column

NEARBY = 30


@dataclass(frozen=True)
class Match:
    start: int
    end: int
    new: str


@dataclass(frozen=True)
class _Quote:
    """A string, as the lines that have content and the line breaks on either side of them."""

    lead: int
    lines: list[str]
    tail: int


def occurrences(text: str, part: str) -> Iterator[int]:
    """Overlapping ones too."""
    at = text.find(part)
    while at >= 0:
        yield at
        at = text.find(part, at + 1)


def loose_matches(text: str, old: str, new: str) -> Iterator[Match]:
    """All equivalences at once, so that a second place counts however it differs."""
    head, newline, last = old.rpartition("\n")
    if newline and last and not last.strip(SPACE):
        # The quote runs on into the next line's indentation.
        if not new.endswith(newline + last):
            return
        old, new = head + newline, new.removesuffix(last)
    quote, replacement = _quote(old), _quote(new)
    if not quote.lines:
        return
    lines = text.split("\n")
    bodies = [line.strip(SPACE) for line in fold(text).split("\n")]
    body_starts = [0, *accumulate(len(body) + 1 for body in bodies)]
    line_starts = [0, *accumulate(len(line) + 1 for line in lines)]
    needle = "\n".join(fold(line).strip(SPACE) for line in quote.lines)
    haystack = "\n".join(bodies)
    for at in occurrences(haystack, needle):
        first = bisect_right(body_starts, at) - 1
        final = first + len(quote.lines) - 1
        column, end_column = at - body_starts[first], at + len(needle) - body_starts[final]
        starts_line, ends_line = column == 0, end_column == len(bodies[final])
        must_start = quote.lead or quote.lines[0][0] in SPACE
        must_end = quote.tail or quote.lines[-1][-1] in SPACE
        if not starts_line and (must_start or _splits_word(haystack, at)):
            continue
        if not ends_line and (must_end or _splits_word(haystack, at + len(needle))):
            continue
        start = line_starts[first] + (0 if starts_line else real_column(lines[first], column))
        end = line_starts[final] + (
            len(lines[final]) if must_end else real_column(lines[final], end_column)
        )
        nearby = lines[max(first - NEARBY, 0) : final + NEARBY]
        core = _repaired(text[start:end].split("\n"), quote, replacement, starts_line, nearby)
        if core is not None:
            yield _with_edges(text, Match(start, end, core), quote, replacement)


def _quote(text: str) -> _Quote:
    lines = text.split("\n")
    filled = [index for index, line in enumerate(lines) if line.strip(SPACE)]
    if not filled:
        return _Quote(len(lines) - 1, [], 0)
    return _Quote(filled[0], lines[filled[0] : filled[-1] + 1], len(lines) - 1 - filled[-1])


def _splits_word(text: str, at: int) -> bool:
    return bool(re.fullmatch(r"\w\w", text[at - 1 : at + 1]))


def _repaired(
    real: list[str], old: _Quote, new: _Quote, starts_line: bool, nearby: list[str]
) -> str | None:
    """The replacement, repaired as the quote had to be. None if the indentation disagrees."""
    # A quote whose first line has no indentation may have begun after the real one.
    may_skip = not indent_of(old.lines[0]) and not old.lead
    for skip in (0, 1) if starts_line and may_skip else (0,) if starts_line else (1,):
        reindent = reindenter(old.lines[skip:], real[skip:], new.lines[skip:], nearby, not skip)
        if reindent is None:
            continue
        margin = indent_of(real[0]) if skip else ""
        quoted, wanted = (
            [margin + line for line in side[:skip]] + [reindent(line) for line in side[skip:]]
            for side in (old.lines, new.lines)
        )
        return keep_quoted(real, quoted, wanted) if wanted else margin
    return None


def _with_edges(text: str, core: Match, old: _Quote, new: _Quote) -> Match:
    """Widen a match over the quoted line breaks. Those that the file lacks leave both sides."""
    start, end, lead, tail = core.start, core.end, 0, 0
    while lead < old.lead and start:
        line_start = text.rfind("\n", 0, start - 1) + 1
        lead, start = lead + 1, start - 1
        if text[line_start:start].strip(SPACE):
            break
        start = line_start if lead < old.lead else start
    while tail < old.tail and (blank := re.compile(r"[ \t]*\n").match(text, end)):
        tail, end = tail + 1, blank.end()
    lacks_lead, lacks_tail = old.lead - lead, old.tail - tail
    # However few breaks the replacement has, a repair never joins two lines.
    keeps_lead = bool(lacks_lead and lead and start)
    keeps_tail = bool(lacks_tail and tail)
    if not new.lines:
        least = bool(lead and tail and start and (lacks_lead or lacks_tail))
        return Match(start, end, core.new + "\n" * max(new.lead - lacks_lead - lacks_tail, least))
    before = "\n" * max(new.lead - lacks_lead, keeps_lead)
    return Match(start, end, before + core.new + "\n" * max(new.tail - lacks_tail, keeps_tail))
