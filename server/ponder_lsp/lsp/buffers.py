"""The editor's open files, by URI. pygls's own copy goes wrong on form feeds and U+2028."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote, urlsplit

from lsprotocol import types

from ponder_lsp.lsp.client import Client
from ponder_lsp.lsp.positions import LONE_CR, Ruler
from ponder_lsp.workspace.bounds import UNTITLED, real
from ponder_lsp.workspace.hunks import Patch
from ponder_lsp.workspace.text import BOM, Lines, split_lines
from ponder_lsp.workspace.workspace import Workspace


def file_name(uri: str, windows: bool = os.name == "nt") -> str | None:
    """The path in a `file:` URI, however eagerly the editor has escaped it."""
    parts = urlsplit(uri.replace("#", "%23").replace("?", "%3F"))
    name = unquote(parts.path, errors="surrogateescape")
    if parts.scheme != "file" or not name or "\0" in name:
        return None
    if parts.netloc not in ("", "localhost"):
        return f"//{unquote(parts.netloc)}{name}"
    return name[1].upper() + name[2:] if windows and re.match(r"/[A-Za-z]:", name) else name


def path_of(uri: str) -> Path | None:
    if uri.startswith(UNTITLED):
        return Path(uri)
    name = file_name(uri)
    return real(name) if name else None


@dataclass
class OpenFile:
    uri: str
    path: Path
    version: int
    lines: Lines
    ruler: Ruler


class Buffers:
    def __init__(self, workspace: Workspace, client: Client) -> None:
        self.latest: Path | None = None
        """Where the user last was, for an editor that sends a bare prompt."""
        self.just_loaded: set[Path] = set()
        """By an empty edit, which has made a version that the editor has not yet reported."""
        self._workspace, self._client = workspace, client
        self._by_uri: dict[str, OpenFile] = {}
        self._by_path: dict[Path, OpenFile] = {}
        """A file can be open under two names, through a link. The one last typed in counts."""

    def path(self, uri: str) -> Path | None:
        return self._by_uri[uri].path if uri in self._by_uri else path_of(uri)

    def uri(self, path: Path) -> str:
        """In the editor's own spelling, where it has used one."""
        if path in self._by_path:
            return self._by_path[path].uri
        return path.as_uri() if path.is_absolute() else str(path)

    def version(self, path: Path) -> int | None:
        file = self._by_path.get(path)
        if file is None or path in self.just_loaded:
            return None
        return file.version or int(self._client.quirks.skips_version_zero)

    def ruler(self, path: Path, lines: Lines) -> Ruler:
        if path in self._by_path:
            return self._by_path[path].ruler
        return self._ruler_for("".join(lines))

    def opened(self, item: types.TextDocumentItem) -> None:
        if (path := path_of(item.uri)) is None:
            return
        lines = split_lines(item.text.removeprefix(BOM))
        file = OpenFile(item.uri, path, item.version, lines, self._ruler_for(item.text))
        self._by_uri[item.uri] = file
        self.latest = path if self._workspace.contains(path) or not self.latest else self.latest
        other = self._by_path.get(path)
        if other is None or other.uri == item.uri or not self._workspace.document(path).is_unsaved:
            self._by_path[path] = file
            self._workspace.opened(path, lines)

    def changed(
        self, uri: str, version: int, changes: Sequence[types.TextDocumentContentChangeEvent]
    ) -> None:
        if (file := self._by_uri.get(uri)) is None:
            return
        lines = list(file.lines)
        steps: list[Patch] | None = [] if self._by_path.get(file.path) is file else None
        for change in changes:
            if isinstance(change, types.TextDocumentContentChangePartial):
                patch = file.ruler.changed(lines, change.range, change.text)
                lines[patch.start : patch.end] = patch.lines
                if self._ruler_for("".join(patch.lines)).breaks_at_cr:
                    file.ruler = replace(file.ruler, breaks_at_cr=True)
                if lines and lines[0].startswith(BOM):
                    lines[:1], steps = split_lines(lines[0][1:]), None
                    file.ruler = replace(file.ruler, bom=True)
                if steps is not None:
                    steps.append(patch)
            else:
                lines, steps = list(split_lines(change.text.removeprefix(BOM))), None
                file.ruler = self._ruler_for(change.text)
        file.lines, file.version, self.latest = tuple(lines), version, file.path
        self._by_path[file.path] = file
        self.just_loaded.discard(file.path)
        self._workspace.edited(file.path, file.lines, steps)

    def saved(self, uri: str) -> None:
        if file := self._by_uri.get(uri):
            self._workspace.saved(file.path)

    def closed(self, uri: str) -> None:
        file = self._by_uri.pop(uri, None)
        if file is None or self._by_path.get(file.path) is not file:
            return
        del self._by_path[file.path]
        self.just_loaded.discard(file.path)
        self._workspace.closed(file.path)
        if other := next((f for f in self._by_uri.values() if f.path == file.path), None):
            self._by_path[file.path] = other
            self._workspace.opened(file.path, other.lines)

    def _ruler_for(self, text: str) -> Ruler:
        client = self._client
        breaks = "\r" in text and not client.quirks.only_lf_breaks_lines and LONE_CR.search(text)
        return Ruler(client.encoding, bool(breaks), text.startswith(BOM))
