"""Which paths git tracks, read from the index file: we never run git."""

import os
import re
from bisect import bisect_left
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path

from ponder_lsp.workspace.shadow.areas import find_git_directory
from ponder_lsp.workspace.shadow.files import stamp_of

HEADER_BYTES = 12
STAT_BYTES = 40
EXTENDED_FLAG = 0x4000


class GitIndex:
    def __init__(self, root: Path) -> None:
        self._root = root

    def contains(self, path: Path) -> bool:
        """For a directory, a file such as `.gitkeep` does not count."""
        names = self._names
        name = os.fsencode(path.relative_to(self._root).as_posix())
        index = bisect_left(names, name)
        if names[index : index + 1] == [name]:
            return True
        inside = islice(names, bisect_left(names, name + b"/"), bisect_left(names, name + b"0"))
        return any(not entry.rpartition(b"/")[2].startswith(b".git") for entry in inside)

    @cached_property
    def _names(self) -> list[bytes]:
        directory = find_git_directory(self._root)
        return _read_names(directory, stamp_of(directory / "index"))


@lru_cache(maxsize=4)
def _read_names(git_directory: Path, stamp: int | None) -> list[bytes]:
    """Sorted. `stamp` is that of the index, and only a key for the cache."""
    names: list[bytes] = []
    with suppress(OSError, ValueError, IndexError):
        hash_bytes = 32 if _uses_sha256(git_directory) else 20
        # A split index keeps most of its entries in a shared one.
        for file in (git_directory / "index", *git_directory.glob("sharedindex.*")):
            names += _parse_names(file.read_bytes(), hash_bytes) if file.is_file() else []
    return sorted(names)


def _uses_sha256(git_directory: Path) -> bool:
    is_worktree = git_directory.parent.name == "worktrees"
    config = (git_directory.parents[1] if is_worktree else git_directory) / "config"
    return config.is_file() and bool(
        re.search(rb"(?i)objectformat\s*=\s*sha256", config.read_bytes())
    )


def _parse_names(data: bytes, hash_bytes: int) -> list[bytes]:
    """The paths in an index of version 2, 3 or 4, as `gitformat-index` specifies."""
    version, entry_count = int.from_bytes(data[4:8]), int.from_bytes(data[8:12])
    names, name, offset = [], b"", HEADER_BYTES
    for _ in range(entry_count):
        start = offset + STAT_BYTES + hash_bytes
        start += 4 if int.from_bytes(data[start : start + 2]) & EXTENDED_FLAG else 2
        prefix = b""
        if version == 4:
            # A varint gives the number of bytes to remove from the previous path.
            strip_count = data[start] & 0x7F
            while data[start] & 0x80:
                start += 1
                strip_count = (strip_count + 1) << 7 | data[start] & 0x7F
            prefix, start = name[: len(name) - strip_count], start + 1
        end = data.index(0, start)
        names.append(name := prefix + data[start:end])
        offset = end + 1 if version == 4 else offset + (end - offset + 8) // 8 * 8
    return names
