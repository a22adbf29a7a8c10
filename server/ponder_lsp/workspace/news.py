"""What became of the model's edits since it was last told."""

from collections.abc import Iterable
from pathlib import Path

from ponder_lsp.workspace.hunks import Hunk, State

MOST_ITEMS = 30
MAX_QUOTE_CHARS = 80

type ChangeKey = str | Path
"""A hunk's id, or the path of a file operation, whose id changes with each undo."""


class News:
    def __init__(self) -> None:
        self._items: dict[ChangeKey, str] = {}
        """In the order of the events. A later decision on a change replaces the earlier one."""
        self._accepted: set[ChangeKey] = set()

    def add(self, text: str) -> None:
        self._set_items([text], text)

    def record_accept(self, name: str, keys: Iterable[ChangeKey]) -> None:
        self._set_items(keys := list(keys), f"The user accepted your change to {name}.")
        self._accepted.update(keys)

    def record_undo(self, name: str, keys: Iterable[ChangeKey]) -> None:
        self._set_items(keys, f"The user undid your change to {name}; it is pending again.")

    def record_reject(
        self, name: str, change: Hunk | Path, reason: str, can_quote: bool = False
    ) -> None:
        quote = _quote_hunk(change) if can_quote and isinstance(change, Hunk) else ""
        why = f" Reason: {reason}" if reason else ""
        self._items.pop(change.id if isinstance(change, Hunk) else change, None)
        # Keyed by its text, so that a later operation on the same path does not replace it.
        self.add(f"The user rejected your change to {name}{quote}.{why}")

    def find_reverted_ids(self, hunks: Iterable[Hunk]) -> list[str]:
        """Hunks that are recorded as accepted, but pending again, as after the editor's undo."""
        accepted = self._accepted
        return [h.id for h in hunks if h.id in accepted and h.state is State.PENDING]

    def take(self) -> str:
        items = list(dict.fromkeys(reversed(self._items.values())))[::-1]
        self._items, self._accepted = {}, set()
        if len(items) > MOST_ITEMS:
            items.sort(key=lambda item: "Reason: " not in item)
            items[MOST_ITEMS:] = [f"And {len(items) - MOST_ITEMS} more like these."]
        return "\n".join(items)

    def _set_items(self, keys: Iterable[ChangeKey], text: str) -> None:
        for key in keys:
            self._accepted.discard(key)
            self._items.pop(key, None)
            self._items[key] = text


def _quote_hunk(hunk: Hunk) -> str:
    """A line is quoted whole or not at all: redaction would not recognize half of a secret."""
    line = next(filter(None, map(str.strip, hunk.new or hunk.old)), "")
    return f" (`{line}`)" if 0 < len(line) <= MAX_QUOTE_CHARS else f" (line {hunk.start + 1})"
