"""The lowest layer: reading a file exactly, and writing one without risk to what is there."""

import os
import secrets
import shutil
import stat
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ponder_lsp.errors import PonderError
from ponder_lsp.workspace.in_place import overwrite_in_place
from ponder_lsp.workspace.text import BOM, Lines, split_lines

LARGEST_FILE = 20_000_000

Stamp = tuple[int, int, int, int]


@dataclass(frozen=True)
class DiskFile:
    stamp: Stamp | None = None
    """None when there is no such file."""
    lines: Lines | None = None
    bom: bool = False
    mode: int | None = None
    problem: str = "does not exist"
    """Why there are no lines, as the end of a sentence that starts with the file's name."""


def get_stamp(status: os.stat_result) -> Stamp:
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


def read(path: Path, known: DiskFile) -> DiskFile:
    """The file as it is now: `known` itself, for the price of a `stat`, if it has not changed."""
    try:
        status = os.stat(path)
    except FileNotFoundError, NotADirectoryError:
        return known if known.stamp is None else DiskFile()
    except OSError as error:
        return DiskFile((0, 0, 0, 0), problem=f"cannot be read ({error.strerror})")
    stamp = get_stamp(status)
    if stamp == known.stamp:
        return known
    mode = stat.S_IMODE(status.st_mode)
    try:
        text = _text(path, status)
    except PonderError as error:
        return DiskFile(stamp, mode=mode, problem=str(error))
    return DiskFile(stamp, split_lines(text.removeprefix(BOM)), text.startswith(BOM), mode)


def _text(path: Path, status: os.stat_result) -> str:
    if stat.S_ISDIR(status.st_mode):
        raise PonderError("is a folder. Use list_files")
    if not stat.S_ISREG(status.st_mode):
        raise PonderError("is a pipe, socket or device, not a file")
    if status.st_size > LARGEST_FILE:
        raise PonderError(f"is over the limit of {LARGEST_FILE // 10**6} MB. Use search_files")
    try:
        content = path.read_bytes()
        if b"\0" in content and not content.startswith((b"\xff\xfe", b"\xfe\xff")):
            raise PonderError(f"is a binary file of {len(content)} bytes, and cannot be shown")
        return content.decode()
    except OSError as error:
        raise PonderError(f"cannot be read ({error.strerror})") from None
    except UnicodeDecodeError:
        raise PonderError(
            "is binary, or text that is not UTF-8. If it is text, ask the user to open it in "
            "the editor, which decodes it"
        ) from None


def encode(lines: Lines, bom: bool = False) -> bytes:
    return (BOM * bom + "".join(lines)).encode(errors="replace")


@contextmanager
def explained(action: str, path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise PonderError(f"Could not {action} {path.name}: {error.strerror}.") from None


def rewrite(path: Path, content: bytes, expected: DiskFile) -> None:
    """Replace the file's bytes and nothing else, unless it no longer matches `expected`."""

    def require_unchanged() -> None:
        if read(path, expected) is not expected:
            raise PonderError(f"{path.name} changed meanwhile, and was left as it is.")

    with explained("write", path):
        status = path.stat()
        if not os.access(path, os.W_OK) or not status.st_mode & 0o222:
            raise PonderError(f"{path.name} is read-only. Make it writable, and accept again.")
        if not _can_replace(path, status):
            return overwrite_in_place(path, content, require_unchanged)
        with _write_temporary_file(path, content, 0o600) as temporary_path:
            if hasattr(os, "chown"):
                os.chown(temporary_path, status.st_uid, status.st_gid)
            shutil.copystat(path, temporary_path)  # The mode, flags, ACLs and extended attributes.
            os.utime(temporary_path)
            require_unchanged()
            os.replace(temporary_path, path)
    return None


def create(path: Path, content: bytes = b"", mode: int | None = None) -> None:
    """The file appears with all of `content`, or not at all."""
    with explained("create", path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with _write_temporary_file(path, content, 0o666 if mode is None else 0o600) as temporary:
            if mode is not None:
                temporary.chmod(mode)
            if os.path.lexists(path):
                raise PonderError(f"{path.name} has appeared meanwhile, and was kept.")
            os.replace(temporary, path)


def delete(path: Path) -> None:
    with explained("delete", path):
        path.unlink()


def move(path: Path, target: Path) -> None:
    with explained("move", path):
        target.parent.mkdir(parents=True, exist_ok=True)
        path.rename(target)


def remove_temporary_files(path: Path) -> None:
    """Remove what a process left beside `path` when it was killed while writing that file."""
    with suppress(OSError):
        for temporary_path in path.parent.glob(f"{_get_temporary_prefix(path)}*"):
            temporary_path.unlink()


def _can_replace(path: Path, status: os.stat_result) -> bool:
    """Whether a new file can take the place of `path` with the same links, owner and group."""
    if status.st_nlink > 1 or not os.access(path.parent, os.W_OK):
        return False
    if not hasattr(os, "geteuid") or os.geteuid() == 0:
        return True
    return status.st_uid == os.geteuid() and status.st_gid in (os.getegid(), *os.getgroups())


@contextmanager
def _write_temporary_file(path: Path, content: bytes, mode: int) -> Iterator[Path]:
    temporary_path = path.with_name(_get_temporary_prefix(path) + secrets.token_hex(4))
    try:
        with open(temporary_path, "xb", opener=partial(os.open, mode=mode)) as file:
            file.write(content)
        yield temporary_path
    finally:
        temporary_path.unlink(missing_ok=True)


def _get_temporary_prefix(path: Path) -> str:
    return f".ponder-{zlib.crc32(os.fsencode(path.name)):08x}-"
