"""The stat signatures of the project's files, to tell later which of them have changed."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from ponder_lsp.workspace.disk import Stamp, get_stamp
from ponder_lsp.workspace.ignore import Ignores

MAX_SCANNED_FILES = 500_000


class DiskState:
    """Creating and comparing one walks the tree, so do both in a thread."""

    def __init__(self, roots: Sequence[Path]) -> None:
        self._roots = roots
        self._stamps = {root: _scan_files(root) for root in roots}

    def is_unchanged(self, path: Path, stamp: Stamp | None) -> bool:
        """Also true for a file in an ignored directory, which is not scanned."""
        known = (stamps[str(path)] for stamps in self._stamps.values() if str(path) in stamps)
        if (scanned := next(known, None)) or not stamp:
            return scanned == stamp
        return all(Ignores(root).ignores(path) for root in self._roots if path.is_relative_to(root))

    def find_changed_paths(self) -> set[Path]:
        """Files that were created, deleted or modified since, and are not ignored."""
        changed: set[Path] = set()
        for root, stamps in self._stamps.items():
            ignores = Ignores(root)
            paths = {Path(name) for name, _ in stamps.items() ^ _scan_files(root).items()}
            changed.update(path for path in paths if not ignores.ignores(path))
        return changed


def _scan_files(root: Path) -> dict[str, Stamp]:
    return dict(islice(_walk_files(root), MAX_SCANNED_FILES))


def _walk_files(root: Path) -> Iterator[tuple[str, Stamp]]:
    """Matches only directories against the ignore rules: a match costs more than a `stat`."""
    ignores, directories = Ignores(root), deque([root])
    while directories:
        with suppress(OSError), os.scandir(directories.popleft()) as entries:
            for entry in entries:
                try:
                    if not entry.is_dir(follow_symlinks=False):
                        yield entry.path, get_stamp(os.lstat(entry.path))
                    elif not ignores.ignores(directory := Path(entry.path), True):
                        directories.append(directory)
                except OSError:
                    continue
