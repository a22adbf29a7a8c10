"""Overwrites a file that a rename cannot replace, such as one with a hard link.

Such a write is not atomic, so a backup is stored first, and the next start repairs a partial write.
"""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path

lazy from filelock import BaseFileLock, FileLock

from ponder_lsp.folders import project_name, state_folder, write_private


def overwrite_in_place(path: Path, content: bytes, require_unchanged: Callable[[], None]) -> None:
    backup_path = _get_backup_directory() / f"{project_name(path)}.backup"
    backup_path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with _get_lock():
        original = path.read_bytes()
        header = json.dumps({"path": str(path), "original_size": len(original)})
        write_private(backup_path, b"".join((header.encode(), b"\n", original, content)))
        try:
            require_unchanged()
            _write_bytes(path, content)
        finally:
            _repair_file(backup_path)


def repair_partial_writes(is_in_workspace: Callable[[Path], bool]) -> None:
    for backup_path in _get_backup_directory().glob("*.backup"):
        # After an error the backup stays, and the next start tries again.
        with suppress(OSError), _get_lock():
            _repair_file(backup_path, is_in_workspace)


def _repair_file(
    backup_path: Path, is_in_workspace: Callable[[Path], bool] = lambda path: True
) -> None:
    """Restore the original bytes if the write was partial, and delete the backup."""
    header_line, _, body = backup_path.read_bytes().partition(b"\n")
    header = json.loads(header_line)
    path, size = Path(header["path"]), header["original_size"]
    if not is_in_workspace(path):
        return
    if path.is_file() and _is_partial_write(path.read_bytes(), body[:size], body[size:]):
        _write_bytes(path, body[:size])
    backup_path.unlink()


def _is_partial_write(current: bytes, original: bytes, replacement: bytes) -> bool:
    """False for a complete version, and for a file that the user has edited since."""
    return (
        current not in (original, replacement)
        and len(current) >= len(original)
        and all(
            byte is None or byte in versions
            for byte, *versions in zip_longest(current, original, replacement)
        )
    )


def _write_bytes(path: Path, content: bytes) -> None:
    """Truncates last, so that restoring the original on a full disk needs no new blocks."""
    with path.open("r+b") as file:
        file.write(content)
        file.truncate()
        os.fsync(file.fileno())


def _get_backup_directory() -> Path:
    return state_folder() / "backups"


def _get_lock() -> BaseFileLock:
    return FileLock(_get_backup_directory() / "lock", mode=0o600)
