"""An overlay's writable layer. Between commands it holds only what stays in the shadow alone."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from ponder_lsp.workspace.shadow import files
from ponder_lsp.workspace.shadow.areas import Area
from ponder_lsp.workspace.shadow.changes import Sorter, Written
from ponder_lsp.workspace.shadow.staging import Snapshot, Staging

assert sys.platform == "linux"

OPAQUE = "user.overlay.opaque"
"""Marks a folder that was removed and made again, and so hides the real one's files."""
WHITEOUT = 2
"""The stamp of the device file that marks a deletion."""


class Layer:
    def __init__(self, folder: Path, areas: tuple[Area, ...]) -> None:
        self.folder = folder
        self.tree = folder / "tree"
        self._areas = areas
        self._laid: dict[Path, int | None] = {}
        self._kept: dict[Path, int | None] = {}
        self._ready: set[Path] = set()
        self._true_folders: dict[str, bool] = {}
        self.tree.mkdir(parents=True)
        for area in areas:
            self._make_way(area.path)

    def locate(self, path: Path) -> Path:
        return Path(f"{self.tree}{path}")

    def put(self, path: Path, content: bytes, mode: int) -> None:
        if path.parent not in self._ready:
            self._make_way(path.parent)
            self._ready.add(path.parent)
        files.write(self.locate(path), content, mode)

    def erase(self, path: Path) -> None:
        if os.path.lexists(path) or os.path.lexists(self.locate(path)):
            self._make_way(path.parent)
            files.remove(self.locate(path))
            if os.path.lexists(path):
                os.mknod(self.locate(path), stat.S_IFCHR, 0)

    def prove(self) -> None:
        """Raises `OSError` where the kernel or the file system cannot mark deletions."""
        os.mknod(self.folder / "whiteout", stat.S_IFCHR, 0)
        os.setxattr(self.folder, "user.ponder", b"y")

    def account_for(self, laid: Iterable[Path]) -> None:
        self._ready.clear()
        self._true_folders.clear()
        self._laid = {path: self._stamp(path) for path in laid}

    def collect(self, staged: Snapshot, started: int, staging: Staging) -> Written:
        """What a command changed. Whatever would hide the user's later saves is removed."""
        written = Written()
        self._true_folders.clear()

        def saved_since(path: Path) -> bool:
            status = files.status_of(path)
            return status is not None and status.st_ctime_ns > started

        for area in self._areas:
            sorter = Sorter(area, self.locate(area.path), staged, written, saved_since)
            laid = {p: stamp for p, stamp in self._laid.items() if p.is_relative_to(area.path)}
            spent = list(laid)
            changed = {path for path, stamp in laid.items() if self._stamp(path) != stamp}
            changed |= set(self._walk(area.path, False, sorter, written, spent))
            for path in sorted(changed):
                stamp = self._stamp(path)
                exists = stamp not in (None, WHITEOUT, files.FOLDER)
                if sorter.keeps_ignored(path) or sorter.keeps(path, exists):
                    self._kept[path] = stamp
                else:
                    spent.append(path)
            staging.record(sorter.texts, self)
            for path in spent:
                if self._stamp(path) not in (None, files.FOLDER):
                    os.unlink(self.locate(path))
            for path in sorted({*spent, *(p.parent for p in spent)}, reverse=True):
                self._prune(path, area)
        self._laid = {}
        written.ignored = {path for path in written.ignored if _holds_changes(self.locate(path))}
        return written

    def yield_to_disk(self, since: int) -> None:
        """Drop our version of each file that has changed on disk since then."""

        def visit(real: str, ours: str) -> None:
            with os.scandir(ours) as entries:
                names = [(entry.name, entry.is_dir(follow_symlinks=False)) for entry in entries]
            for name, is_folder in names:
                if status := files.status_of(f"{real}/{name}"):
                    if is_folder and files.is_folder(status) and not _is_opaque(f"{ours}/{name}"):
                        with suppress(PermissionError):
                            visit(f"{real}/{name}", f"{ours}/{name}")
                    elif status.st_ctime_ns > since:
                        files.remove(f"{ours}/{name}")

        for area in self._areas:
            visit(str(area.path), str(self.locate(area.path)))

    def take_over(self, other: Layer) -> None:
        """Move in what a background command left in its own layer."""

        def merge(source: Path, target: Path) -> None:
            both = all(files.stamp_of(path) == files.FOLDER for path in (source, target))
            if both and not _is_opaque(source):
                for name in os.listdir(source):
                    merge(source / name, target / name)
            else:
                files.remove(target)
                source.rename(target)

        merge(other.tree, self.tree)
        self._true_folders.clear()
        self._kept |= {path: self._stamp(path) for path in other._kept}

    def _walk(
        self, folder: Path, opaque: bool, sorter: Sorter, written: Written, spent: list[Path]
    ) -> Iterator[Path]:
        """The changed files that are not ignored. Adds the marks that must go to `spent`."""
        ours = self.locate(folder)
        files.make_way(ours.parent, ours)
        spent.append(folder)
        names = files.names_in(ours)
        if _is_opaque(ours):
            os.removexattr(ours, OPAQUE)
            opaque = True
        for name in files.names_in(folder) - names if opaque else ():
            yield from _real_files(folder / name, sorter)
        for name in names:
            path = folder / name
            stamp = self._stamp(path)
            if sorter.is_git(path):
                inside = (entry for _, _, entries in os.walk(ours / name) for entry in entries)
                written.git.update(inside if stamp == files.FOLDER else [name])
                files.remove(ours / name)
            elif stamp in (self._laid.get(path), self._kept.get(path)):
                continue
            elif stamp == files.FOLDER:
                if not sorter.keeps_ignored(path, True):
                    yield from self._walk(path, opaque, sorter, written, spent)
                    if os.path.isfile(path):
                        yield path
                elif not sorter.is_generated(path, True):
                    self._add_ignored_outputs(path, sorter)
            elif files.stamp_of(path) != files.FOLDER:
                yield path
            elif not sorter.keeps_ignored(path, True):
                spent.append(path)
                yield from _real_files(path, sorter)

    def _add_ignored_outputs(self, directory: Path, sorter: Sorter) -> None:
        """The files in an ignored directory that have changed since the last command."""
        for location in files.list_files(self.locate(directory)):
            path = Path(str(location).removeprefix(str(self.tree)))
            if (stamp := self._stamp(path)) not in (self._laid.get(path), self._kept.get(path)):
                self._kept[path] = stamp
                sorter.add_ignored_output(path)

    def _prune(self, folder: Path, area: Area) -> None:
        """An empty likeness of a real folder would outlast that folder's deletion."""
        while (
            area.path in folder.parents
            and os.path.lexists(folder)
            and self._stamp(folder) == files.FOLDER
        ):
            if not os.path.isdir(folder):
                files.remove(self.locate(folder))
            elif files.names_in(self.locate(folder)) or _is_opaque(self.locate(folder)):
                return
            else:
                os.rmdir(self.locate(folder))
            folder = folder.parent

    def _make_way(self, folder: Path) -> None:
        ours = self.locate(folder)
        missing = [p for p in (folder, *folder.parents) if not os.path.lexists(self.locate(p))]
        files.make_way(self.tree, ours)
        for path in filter(os.path.isdir, missing):
            self.locate(path).chmod(stat.S_IMODE(path.stat().st_mode) | 0o700)

    def _stamp(self, path: Path) -> int | None:
        status = files.status_of(ours := f"{self.tree}{path}")
        if not status or not self._is_true_folder(os.path.dirname(ours)):
            return None
        if stat.S_ISCHR(status.st_mode):
            return WHITEOUT
        return files.FOLDER if files.is_folder(status) else files.stamp(status)

    def _is_true_folder(self, ours: str) -> bool:
        """Beyond a link that a command made lie files that are not ours."""
        if ours not in self._true_folders:
            self._true_folders[ours] = os.path.realpath(ours) == ours
        return self._true_folders[ours]


def _real_files(path: Path, sorter: Sorter) -> Iterator[Path]:
    if sorter.is_git(path):
        return
    if files.stamp_of(path) != files.FOLDER:
        yield path
    elif not sorter.keeps_ignored(path, True):
        for name in files.names_in(path):
            yield from _real_files(path / name, sorter)


def _holds_changes(ours: Path) -> bool:
    """Anything but bytecode, and the folders that were made to hold it or staged files."""
    if files.stamp_of(ours) != files.FOLDER:
        return os.path.lexists(ours)
    return any(_holds_changes(ours / name) for name in files.names_in(ours) - {"__pycache__"})


def _is_opaque(folder: str | Path) -> bool:
    try:
        return os.getxattr(folder, OPAQUE) == b"y"
    except OSError:
        return False
