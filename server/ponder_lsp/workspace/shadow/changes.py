"""Sorts what a command wrote: into the proposal, kept in the shadow alone, or dropped."""

import os
import stat
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from ponder_lsp.workspace.ignore import NEVER, Ignores
from ponder_lsp.workspace.shadow.areas import Area
from ponder_lsp.workspace.shadow.caches import Caches, has_cache_name
from ponder_lsp.workspace.shadow.files import is_folder, status_of
from ponder_lsp.workspace.shadow.staging import Snapshot

LARGEST_TEXT = 5_000_000


@dataclass(frozen=True)
class Change:
    path: Path
    before: bytes | None
    after: bytes | None
    mode: int | None
    """Set for a new file, and where the permission to execute changed."""
    disk: bytes | None
    was_staged: bool


@dataclass
class Written:
    changes: list[Change] = field(default_factory=list)
    ignored: set[Path] = field(default_factory=set)
    binary: list[Path] = field(default_factory=list)
    """Those two stay in the shadow."""
    dropped: dict[Path, str] = field(default_factory=dict)
    """With the reason."""
    git: set[str] = field(default_factory=set)
    """The names of the files that it changed in a repository."""
    outputs: dict[Path, Path | None] = field(default_factory=dict)
    """The files that it wrote and that are no change: their shadow locations, None if dropped."""
    caches: dict[Path, set[Path]] = field(default_factory=dict)
    """The shadow locations of caches, packages and builds, whose files are not in `outputs`."""


class Sorter:
    """Judges the files of one area after one command."""

    def __init__(
        self,
        area: Area,
        shadow: Path,
        staged: Snapshot,
        written: Written,
        saved_since: Callable[[Path], bool],
        real_content: Callable[[bytes], bytes] = bytes,
    ) -> None:
        self._area = area
        self._shadow = shadow
        self._staged = staged
        self._written = written
        self._saved_since = saved_since
        self._real_content = real_content
        # The shadow has rules of its own where a .gitignore is staged or generated.
        self._ignores = Ignores(area.path), Ignores(shadow)
        self._caches = Caches(area.path)
        self._is_generated: dict[Path, bool] = {}
        self._outermost: dict[Path, Path | None] = {
            area.path: area.path if area.kind == "output" else None
        }
        self.texts: dict[Path, bytes | None] = {}
        """What the command left in each project file; the next command gets them anew."""

    def is_git(self, path: Path) -> bool:
        if self._area.kind != "project":
            return self._area.kind == "git"
        parts = path.parts[len(self._area.path.parts) :]
        return ".git" in parts and not self._ignored_at(
            self._area.path.joinpath(*parts[: parts.index(".git")]), True
        )

    def keeps_ignored(self, path: Path, folder: bool = False) -> bool:
        """Whether this changed path is ignored, and so stays in the shadow as it is."""
        outermost = None if path in self._staged else self._ignored_at(path, folder)
        if outermost is None:
            return False
        is_directory = folder or outermost != path
        if not has_cache_name(outermost, is_directory):
            self._written.ignored.add(outermost)
        if self.is_generated(outermost, is_directory):
            self._written.caches.setdefault(outermost, set()).add(self._locate(path))
        elif not folder:
            self.add_ignored_output(path)
        return True

    def is_generated(self, path: Path, is_directory: bool) -> bool:
        """Whether an ignored path is a cache, installed packages or a marked build directory."""
        if path not in self._is_generated:
            self._is_generated[path] = (
                self._area.kind == "output"
                or path.name in NEVER
                or has_cache_name(path, is_directory)
                or (is_directory and self._caches.is_output(path, self._locate(path)))
            )
        return self._is_generated[path]

    def add_ignored_output(self, path: Path) -> None:
        status = status_of(location := self._locate(path))
        is_file = status and (stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode))
        if is_file and not has_cache_name(path, False):
            self._written.outputs[path] = location

    def keeps(self, path: Path, exists: bool) -> bool:
        """Take in a changed file that is not ignored. True if it is to stay in the shadow."""
        stays = self._sort_file(path, exists)
        if exists and (path in self._written.dropped or path in self._written.binary[-1:]):
            self._written.outputs[path] = self._locate(path) if stays else None
        return stays

    def _sort_file(self, path: Path, exists: bool) -> bool:
        old = status_of(path)
        new = status_of(self._locate(path)) if exists else None
        if new and is_folder(old) and not is_folder(new):
            return self._leave_out(path, False, "a file cannot take the place of a folder")
        old, new = (None if is_folder(status) else status for status in (old, new))
        is_staged = path in self._staged
        is_new = not old and not is_staged
        if not all(stat.S_ISREG(status.st_mode) for status in (old, new) if status):
            return self._leave_out(path, is_new, "links are not proposed")
        try:
            disk, after = _read(path, old), _read(self._locate(path), new)
        except OSError as error:
            return self._leave_out(path, False, error.strerror or "it cannot be read")
        staged = self._staged.get(path)
        before = staged.content if staged else None if is_staged else disk
        if not is_staged and b"\0" in (after or before or b""):
            return after == before or self._leave_out(path, True, "")
        if max(len(before or b""), len(after or b"")) > LARGEST_TEXT:
            return self._leave_out(path, is_new, "it is too large to review")
        after = after and self._real_content(after)
        self.texts[path] = after
        old_mode = (staged and staged.mode) or (old.st_mode if old else 0)
        mode = None
        if new and (before is None or (new.st_mode ^ old_mode) & stat.S_IXUSR):
            mode = stat.S_IMODE(new.st_mode)
        if after == before and mode is None:
            pass
        elif not is_staged and self._saved_since(path):
            self._written.dropped[path] = "the user saved it meanwhile"
        else:
            self._written.changes.append(Change(path, before, after, mode, disk, is_staged))
        return False

    def _leave_out(self, path: Path, stays: bool, reason: str) -> bool:
        if stays:
            self._written.binary.append(path)
        else:
            self._written.dropped[path] = reason
        return stays

    def _ignored_at(self, path: Path, folder: bool) -> Path | None:
        """The outermost ignored path that holds this one."""
        if path not in self._outermost:
            outer = self._ignored_at(path.parent, True)
            self._outermost[path] = outer or (path if self._is_ignored(path, folder) else None)
        return self._outermost[path]

    def _is_ignored(self, path: Path, folder: bool) -> bool:
        shadow = self._locate(path)
        return (
            self._ignores[0].ignores(path, folder)
            or self._ignores[1].ignores(shadow, folder)
            or self._caches.is_cache(path, folder)
            or (folder and self._caches.is_output(path, shadow))
        )

    def _locate(self, path: Path) -> Path:
        return self._shadow.joinpath(*path.parts[len(self._area.path.parts) :])


def _read(file: Path, status: os.stat_result | None) -> bytes | None:
    """Enough of a file to tell that it is too large."""
    if status is None:
        return None
    with file.open("rb") as stream:
        return stream.read(min(status.st_size, LARGEST_TEXT) + 1)
