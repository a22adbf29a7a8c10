"""Finds a hunk's lines and context in a text."""

from collections import defaultdict

from ponder_lsp.workspace.hunks import CONTEXT, Hunk, keys
from ponder_lsp.workspace.text import Lines, bare


class LineIndex:
    """Finds runs of lines within a stretch of a text."""

    def __init__(self, lines: Lines, start: int, end: int) -> None:
        self._start, self._end, self._first = start, end, start - CONTEXT
        self._keys = keys(lines, self._first, end + CONTEXT)
        self._places: dict[str, list[int]] = defaultdict(list)
        for place, key in enumerate(self._keys):
            self._places[key].append(place)

    def find(self, hunk: Hunk, body: Lines, width: tuple[int, int], limit: int = 2) -> list[int]:
        """Up to `limit` places where `body` stands within that much of the hunk's context."""
        above, below = hunk.above[CONTEXT - width[0] :], hunk.below[: width[1]]
        needle = (*above, *map(bare, body), *below)
        rarest = min(range(len(needle)), key=lambda i: len(self._places.get(needle[i], ())))
        found = []
        for place in self._places.get(needle[rarest], ()):
            first = place - rarest
            start = self._first + first + len(above)
            inside = self._start <= start <= self._end - len(body)
            if inside and self._keys[first : first + len(needle)] == needle:
                found.append(start)
                if len(found) == limit:
                    break
        return found
