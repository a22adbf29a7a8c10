"""`replace_in_file` as a pure function: exact first, then the named equivalences."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate, islice

from ponder_lsp.errors import PonderError
from ponder_lsp.workspace.matching.closest import closest
from ponder_lsp.workspace.matching.loose import Match, loose_matches, occurrences
from ponder_lsp.workspace.matching.readings import readings
from ponder_lsp.workspace.text import BOM, LINE_BREAKS, has_lone_cr

MOST_LISTED = 8


def replaced(text: str, old: str, new: str, replace_all: bool = False) -> str:
    """The text after the edit. A refusal says what would make the next try succeed."""
    if not old:
        raise PonderError("old_string is empty. Quote the text to replace, or use write_to_file.")
    as_given = old
    view = _View(text)
    old, new = (view.normalize(side.removeprefix(BOM)) for side in (old, new))
    if old == new:
        raise PonderError("old_string and new_string are the same, so nothing would change.")
    matches = _matches(view.text, old, new, None if replace_all else MOST_LISTED + 1)
    if not matches:
        raise PonderError(closest(view.text, old, new))
    if len(matches) > 1 and not replace_all:
        literal = [m for m in matches if text[view.real(m.start) : view.real(m.end)] == as_given]
        if len(literal) != 1 or len(matches) > MOST_LISTED:
            raise PonderError(_ambiguous(view.text, matches))
        matches = literal
    if all(_is_applied(view.text, match) for match in matches):
        raise PonderError(
            "new_string already stands there, so this edit seems to be made. "
            "To add it once more, quote more of the text around it."
        )
    return view.with_replaced(matches)


class _View:
    """The text with LF endings alone, so that no match can split a CRLF."""

    def __init__(self, real: str) -> None:
        self._real = real
        self._has_lone_cr = has_lone_cr(real)
        self.text = self.normalize(real)
        crlfs = (
            [m.span() for m in LINE_BREAKS.finditer(real) if m[0].endswith("\r\n")]
            if "\r" in real
            else []
        )
        self._cr_counts = [0, *accumulate(end - start - 1 for start, end in crlfs)]
        self._crlfs = [start - n for (start, _), n in zip(crlfs, self._cr_counts, strict=False)]

    def normalize(self, text: str) -> str:
        """A CR alone counts as a line break only if the file has one."""
        if "\r" not in text:
            return text
        return LINE_BREAKS.sub(self._normalize_break, text)

    def _normalize_break(self, match: re.Match[str]) -> str:
        if "\n" in match[0]:
            return "\n"
        return "\n" * len(match[0]) if self._has_lone_cr else match[0]

    def real(self, offset: int) -> int:
        return offset + self._cr_counts[bisect_left(self._crlfs, offset)]

    def with_replaced(self, matches: list[Match]) -> str:
        pieces: list[str] = []
        position = 0
        for match in matches:
            start, new = self.real(match.start), match.new
            if start < position:
                continue
            if "\n" in new and (self._crlfs or self._has_lone_cr):
                new = self._restore_endings(match)
            pieces += (self._real[position:start], new)
            position = self.real(match.end)
        return "".join(pieces) + self._real[position:]

    def _restore_endings(self, match: Match) -> str:
        """`match.new` with the endings of the lines that it replaces, and then the next one."""
        *lines, last = match.new.split("\n")
        offset, result = self.text.find("\n", match.start), []
        offset = offset if offset >= 0 else self.text.rfind("\n")
        for line in lines:
            result.append(line + self._real[self.real(offset) : self.real(offset + 1)])
            if offset < match.end:
                offset = max(offset, self.text.find("\n", offset + 1))
        return "".join(result) + last


def _matches(text: str, old: str, new: str, most: int | None) -> list[Match]:
    for reading in readings(old, new):
        exact: Iterator[Match] = (
            Match(at, at + len(reading.old), reading.new) for at in occurrences(text, reading.old)
        )
        for found in (exact, loose_matches(text, reading.old, reading.new)):
            if reading.whole_lines:
                found = (match for match in found if _is_whole_lines(text, match))
            if matches := list(islice(found, most)):
                return matches
    return []


def _is_whole_lines(text: str, match: Match) -> bool:
    before = text[text.rfind("\n", 0, match.start + 1) + 1 : match.start]
    return not before and ("\n" in text[match.end - 1 : match.end + 1] or match.end == len(text))


def _is_applied(text: str, match: Match) -> bool:
    """The edit only adds words around the match, and those very words are there already."""
    old = text[match.start : match.end]
    return any(
        at <= match.start
        and text.startswith(match.new, match.start - at)
        and re.search(r"\w", match.new[:at] + match.new[at + len(old) :])
        for at in occurrences(match.new, old)
    )


def _ambiguous(text: str, matches: list[Match]) -> str:
    lines = ", ".join(str(text.count("\n", 0, m.start) + 1) for m in matches[:MOST_LISTED])
    more = " and more" * (len(matches) > MOST_LISTED)
    return (
        f"old_string matches in several places (lines {lines}{more}). "
        "Add neighbouring lines to single one out, or set replace_all."
    )
