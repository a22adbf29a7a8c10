"""A command's arguments. Editors send one object, or bare strings, or nothing."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lsprotocol import types

from ponder_lsp.agent.briefing import Ask, Selection
from ponder_lsp.errors import PonderError
from ponder_lsp.lsp.buffers import Buffers
from ponder_lsp.lsp.marks import SOURCE
from ponder_lsp.workspace.workspace import Workspace


class Arguments:
    def __init__(self, given: Sequence[Any], buffers: Buffers) -> None:
        self._buffers = buffers
        self._words = " ".join(str(item) for item in given if isinstance(item, str | int | float))
        self._fields = {k: v for item in given if isinstance(item, dict) for k, v in item.items()}

    def get[T](self, name: str, kind: type[T]) -> T | None:
        value = self._fields.get(name)
        if value is None or isinstance(value, kind):
            return value
        if value in ({}, []):
            return None  # Lua has one empty table for both.
        raise PonderError(f"`{name}` has the wrong type: expected {kind.__name__}.")

    def main(self, name: str) -> str | None:
        """The field that bare strings stand for."""
        return self.get(name, str) or self._words or None

    def required(self, name: str) -> str:
        if (value := self.main(name)) is None:
            raise PonderError(f"This command needs `{name}`.")
        return value

    def path(self) -> Path | None:
        uri = self.get("uri", str)
        if uri == "file://":
            raise PonderError("This buffer has no name. Save it first.")
        return self._buffers.path(uri) if uri else None

    def ask(self, workspace: Workspace, last_typed_in: Path | None) -> Ask:
        mode = (self.get("mode", str) or "edit").lower()
        if mode not in ("edit", "plan"):
            raise PonderError("`mode` is `edit` or `plan`.")
        path = self.path() or (last_typed_in if self._words else None)
        try:
            place = self.get("range", dict)
            selection = self._selection(workspace, path, place) if path and place else None
            diagnostics = tuple(
                f"line {item['range']['start']['line'] + 1}: {item['message']}"
                for item in self.get("diagnostics", list) or ()
                if item.get("source") != SOURCE
            )
        except KeyError, TypeError, ValueError, AttributeError:
            raise PonderError("`range` and `diagnostics` must have LSP's own form.") from None
        return Ask(self.main("prompt") or "", path, selection, diagnostics, mode == "plan")

    def _selection(self, workspace: Workspace, path: Path, place: dict[str, Any]) -> Selection:
        lines = workspace.document(path).lines
        ruler = self._buffers.ruler(path, lines)
        (first, start), (last, end) = sorted(
            ruler.point(lines, types.Position(place[side]["line"], place[side]["character"]))
            for side in ("start", "end")
        )
        text = "".join(lines[first:last]) + "".join(lines[last : last + 1])[:end]
        last -= end == 0 and last > first
        return Selection(first, last, text[start:].replace("\r\n", "\n"))
