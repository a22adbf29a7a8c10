"""File operations for a shadow's own tree. None of them writes through a link."""

import ctypes
import os
import shutil
import stat
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

FOLDER = 0
"""The stamp of every folder."""

Listing = dict[str, int]
"""The stamp of each entry of one folder."""


def stamp(status: os.stat_result) -> int:
    """Differs after any write, also one that keeps the size and puts the time back."""
    # On Windows the change time is the time of creation, which a listing reports loosely.
    changed = 0 if sys.platform == "win32" else status.st_ctime_ns
    return hash((status.st_mtime_ns, changed, status.st_size)) | 1


def status_of(path: str | Path) -> os.stat_result | None:
    try:
        return os.lstat(path)
    except OSError:
        return None


def stamp_of(path: str | Path) -> int | None:
    status = status_of(path)
    return None if status is None else FOLDER if is_folder(status) else stamp(status)


def is_link(status: os.stat_result) -> bool:
    if sys.platform == "win32" and status.st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT:
        return True
    return stat.S_ISLNK(status.st_mode)


def is_folder(status: os.stat_result | None) -> bool:
    return status is not None and stat.S_ISDIR(status.st_mode) and not is_link(status)


def scan(folder: str) -> tuple[Listing, list[str], int]:
    """A folder's entries, the folders among them, and the bytes in its files.

    Each copy of Python compiles for itself, so `__pycache__` is passed over.
    """
    listing: Listing = {}
    folders = []
    size = 0
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            try:
                if entry.is_dir(follow_symlinks=False) and not (
                    sys.platform == "win32" and is_link(entry.stat(follow_symlinks=False))
                ):
                    if entry.name != "__pycache__":
                        listing[entry.name] = FOLDER
                        folders.append(entry.name)
                else:
                    status = entry.stat(follow_symlinks=False)
                    listing[entry.name] = stamp(status)
                    size += status.st_size
            except OSError:
                continue
    return listing, folders, size


def names_in(folder: Path) -> set[str]:
    try:
        return set(os.listdir(folder))
    except OSError:
        return set()


def list_files(path: Path) -> Iterator[Path]:
    """`path` if it is no directory, and otherwise the files and links under it."""
    if is_folder(status := status_of(path)):
        for directory, _, names in path.walk():
            yield from (directory / name for name in names)
    elif status:
        yield path


def remove(path: str | Path) -> None:
    """Whatever is there, also when a command left it read-only."""
    status = status_of(path)
    if is_folder(status):
        os.chmod(path, 0o700)
        for name in os.listdir(path):
            remove(os.path.join(path, name))
        os.rmdir(path)
    elif status:
        if sys.platform == "win32" and not is_link(status):
            os.chmod(path, stat.S_IWRITE)
        os.unlink(path)


def make_way(top: Path, folder: Path) -> None:
    """Make each step from `top` down to `folder` a true folder that we may write in."""
    path = str(top)
    for part in folder.parts[len(top.parts) :]:
        path = os.path.join(path, part)
        status = status_of(path)
        if not status or not is_folder(status):
            remove(path)
            os.mkdir(path)
        elif status.st_mode & 0o700 != 0o700:
            os.chmod(path, status.st_mode | 0o700)


def write(path: Path, content: bytes, mode: int) -> None:
    remove(path)
    path.write_bytes(content)
    path.chmod(mode)


def holds(path: Path, content: bytes, mode: int) -> bool:
    status = status_of(path)
    alike = status and (status.st_mode, status.st_size) == (stat.S_IFREG | mode, len(content))
    return bool(alike) and path.read_bytes() == content


def link(target: str, path: str, like: os.stat_result) -> None:
    if sys.platform == "win32" and not stat.S_ISLNK(like.st_mode):
        import _winapi

        _winapi.CreateJunction(target, path)
    else:
        os.symlink(target, path, bool(getattr(like, "st_file_attributes", 0) & 0x10))


class Cloner:
    """Copies files, sharing their blocks for as long as the file system agrees to."""

    def __init__(self) -> None:
        self._clones = True

    def copy(self, source: str, target: str) -> None:
        self._clones = self._clones and _clone(source, target)
        if not self._clones:
            shutil.copyfile(source, target)


def _clone(source: str, target: str) -> bool:
    if sys.platform == "darwin":
        return not ctypes.CDLL(None).clonefile(os.fsencode(source), os.fsencode(target), 0)
    if sys.platform == "linux":
        import fcntl

        ficlone = 0x40049409
        with open(source, "rb") as old, open(target, "wb") as new, suppress(OSError):
            fcntl.ioctl(new, ficlone, old.fileno())
            return True
    return False
