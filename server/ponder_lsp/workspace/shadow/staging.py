"""Writes staged text into a shadow, with time stamps that no build tool or cache can mistake.

make and cargo rebuild only what is newer than its output, and Python trusts a `.pyc` whose source
has the same size and the same whole second. So changed text is always stamped with the present,
in a new second, and that holds for the disk's own text too when an edit is rejected.
"""

import os
import stat
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from ponder_lsp.errors import PonderError
from ponder_lsp.workspace.shadow.files import names_in, status_of
from ponder_lsp.workspace.staged import Staged

SECOND = 10**9

Snapshot = Mapping[Path, Staged | None]


class Tree(Protocol):
    """A shadow's files, addressed by their real paths."""

    def locate(self, path: Path) -> Path: ...

    def put(self, path: Path, content: bytes, mode: int) -> None: ...

    def erase(self, path: Path) -> None: ...


@dataclass(frozen=True)
class Version:
    digest: int | None
    """Of the content; None for no file."""
    time: int
    by_command: bool = False


class Staging:
    def __init__(self, tops: Iterable[Path]) -> None:
        self._tops = set(tops)
        self._versions: dict[Path, Version] = {}
        """Every file that has differed from the disk since the shadow was last reset."""
        self._generated: set[Path] = set()
        self._last_command = 0

    def record(self, written: Mapping[Path, bytes | None], tree: Tree) -> None:
        """Remember what a command left in these files, for its outputs may be built from that."""
        self._last_command = time.time_ns()
        for path, content in written.items():
            status = status_of(tree.locate(path))
            when = min(status.st_mtime_ns, self._last_command) if status else self._last_command
            self._versions[path] = Version(_digest(content), when, by_command=True)
            self._generated.add(path)

    def lay(self, staged: Snapshot, tree: Tree, outputs_moved: bool) -> tuple[list[Path], float]:
        """Returns the paths that it wrote or erased, and the seconds that it waited.

        `outputs_moved` says that the user may have built the old text since the last time.
        """
        wanted = self._wanted(staged)
        changed = {
            path
            for path, file in wanted.items()
            if path not in self._versions
            or self._versions[path].digest != _digest(file and file[0])
        }
        gone = {p for p, file in wanted.items() if not file and (p in staged or p in changed)}
        erased = [*gone, *self._emptied(gone, wanted, staged, tree)]
        files = {path: file for path, file in wanted.items() if file}
        # A mirror's copy has a time of its own, which a cache may hold.
        floors = [s.st_mtime_ns for path in changed if (s := status_of(tree.locate(path)))]
        for path in erased:
            tree.erase(path)
        for path, file in files.items():
            tree.put(path, *file)

        by_command = {p for p in files if p in self._versions and self._versions[p].by_command}
        renew_all = by_command or (outputs_moved and staged)
        renewed = set(files) if renew_all else changed & set(files)
        floors += [
            self._versions[p].time for p in (changed | by_command) & renewed if p in self._versions
        ]
        floors += [status.st_mtime_ns for path in renewed if (status := status_of(path))]
        if changed and sys.platform == "darwin":
            floors.append(self._last_command)  # Its make compares whole seconds.
        waited = wait_past(floors)

        def age(path: Path) -> tuple[int, int]:
            """What was generated must not come out newer than what it is generated from."""
            if path not in changed:
                return 1, self._versions[path].time
            status = status_of(path)
            restored_output = path in self._generated and path not in staged
            return 0 if restored_output else 2 + (
                path in staged
            ), status.st_mtime_ns if status else 0

        for path, when in in_order(sorted(renewed, key=age)):
            self._versions[path] = Version(_digest(files[path][0]), when)
        for path in gone & changed:
            self._versions[path] = replace(self._versions.get(path, Version(None, 0)), digest=None)
        for path in files:
            when = self._versions[path].time
            if os.lstat(tree.locate(path)).st_mtime_ns != when:
                os.utime(tree.locate(path), ns=(when, when))
        return [*erased, *files], waited

    def _wanted(self, staged: Snapshot) -> dict[Path, tuple[bytes, int] | None]:
        wanted: dict[Path, tuple[bytes, int] | None] = {}
        for path in {*staged, *self._versions}:
            status = status_of(path)
            mode = stat.S_IMODE(status.st_mode) if status and stat.S_ISREG(status.st_mode) else None
            if path in staged:
                file = staged[path]
                wanted[path] = (
                    (file.content, stat.S_IMODE(file.mode or mode or 0o644)) if file else None
                )
            elif not status:
                wanted[path] = None
            elif mode is not None and os.access(path, os.R_OK):
                wanted[path] = path.read_bytes(), mode
        files = {path for path, file in wanted.items() if file}
        # A staged file and a folder, staged or saved since, can come to claim one name.
        folders = {above for file in files for above in file.parents}
        clashes = {path for path in files if path in folders or os.path.isdir(path)}
        clashes |= {path for path in folders - set(wanted) if os.path.isfile(path)}
        if clashes:
            raise PonderError(f"{min(clashes)} is both a file and a folder. Delete or move one.")
        return wanted

    def _emptied(
        self, gone: set[Path], wanted: Mapping[Path, object], staged: Snapshot, tree: Tree
    ) -> list[Path]:
        """Folders that these deletions leave empty: Python would import them as packages."""
        needed = {above for path, file in wanted.items() if file for above in path.parents}
        candidates = {
            above
            for path in gone
            for above in path.parents
            if (path in staged or not os.path.lexists(above))
            and not any(top.is_relative_to(above) for top in self._tops)
        }
        emptied: dict[Path, None] = {}
        for folder in sorted(candidates - needed, key=lambda path: -len(path.parts)):
            names = (names_in(folder) | names_in(tree.locate(folder))) - {"__pycache__"}
            if all(folder / name in gone or folder / name in emptied for name in names):
                emptied[folder] = None
        return list(emptied)


def wait_past(times: Iterable[int]) -> float:
    """Sleep until the present second is none of theirs, which takes a second at most."""
    now = time.time_ns()
    if all(when // SECOND != now // SECOND for when in times):
        return 0
    pause = 1.001 - now % SECOND / SECOND
    time.sleep(pause)
    return pause


def in_order[Name](paths: Sequence[Name]) -> Iterable[tuple[Name, int]]:
    """A rising time for each path, from the present on, all but a moment apart."""
    now = time.time_ns() // 1_000 * 1_000
    return ((path, now + 1_000 * index) for index, path in enumerate(paths))


def _digest(content: bytes | None) -> int | None:
    return None if content is None else hash(content)
