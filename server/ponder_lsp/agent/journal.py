"""A conversation's file: one JSON record a line, only ever appended to, by one process."""

import contextlib
import json
import os
import re
import secrets
import shutil
import time
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any
lazy from compression import zstd

lazy from filelock import BaseFileLock, FileLock, Timeout

from ponder_lsp.errors import PonderError
from ponder_lsp.folders import write_private

FORMAT = 1
ATTACHMENTS_SUFFIX = ".attachments"


@dataclass(frozen=True)
class Listing:
    id: str
    title: str
    updated: float


class Journal:
    def __init__(self, folder: Path, id: str | None = None) -> None:
        self.id = id or f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}"
        if not re.fullmatch(r"[\w-]+", self.id):
            raise PonderError(f"There is no conversation {self.id[:60]!r}.")
        self.path = folder / f"{self.id}.jsonl"
        self._lock: BaseFileLock | None = None
        self._file: IO[bytes] | None = None
        self._size = 0
        """Of the complete lines in the file."""
        self._unwritten: deque[tuple[str, bool]] = deque()

    def take(self) -> Iterator[dict[str, Any]]:
        """Lock the file and read its records. A torn last line is cut off."""
        if not self.path.is_file():
            raise PonderError(f"There is no conversation {self.id!r}.")
        try:
            self._acquire()
            content = self.path.read_bytes()
            whole = content.rfind(b"\n") + 1
            records = self._parse_records(content[:whole].split(b"\n"))
            if whole < len(content):
                os.truncate(self.path, whole)
        except OSError as error:
            self.close()
            raise PonderError(f"Could not open {self.path}: {error.strerror}.") from None
        except PonderError:
            self.close()
            raise
        return records

    def read_records(self, *tags: str) -> Iterator[dict[str, Any]]:
        """The records whose first key is in `tags`, and those in attachments. Takes no lock."""
        prefixes = tuple(f'{{"{tag}"'.encode() for tag in ("format", "attachment", *tags))
        with self.path.open("rb") as lines:
            yield from self._parse_records(line for line in lines if line.startswith(prefixes))

    def append(self, line: str, as_attachment: bool = False) -> None:
        """After an `OSError` the line stays queued, and the next call writes it."""
        self._unwritten.append((line, as_attachment))
        self.flush()

    def flush(self, sync: bool = False) -> None:
        while self._unwritten:
            file = self._file or self._open()
            line, as_attachment = self._unwritten[0]
            line = self._write_attachment(line) if as_attachment else line
            header = "" if self._size else f'{{"format":{FORMAT}}}\n'
            self._write_line(file, f"{header}{line}\n".encode())
            self._unwritten.popleft()
        if sync and self._file:
            os.fsync(self._file.fileno())

    def relocate(self, folder: Path) -> None:
        """Has no effect once the file is in use."""
        if self._lock is None:
            self.path = folder / self.path.name

    @contextlib.contextmanager
    def keeping_its_date(self) -> Iterator[None]:
        """Housekeeping does not make a conversation the latest."""
        status = self.path.stat() if os.path.isfile(self.path) else None
        yield
        if status:
            with contextlib.suppress(OSError):
                os.utime(self.path, ns=(status.st_atime_ns, status.st_mtime_ns))

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self.flush()
        with contextlib.suppress(OSError):
            if self._file:
                self._file.close()
        if self._lock:
            self._lock.release()
        self._file = self._lock = None

    def _open(self) -> IO[bytes]:
        self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        self._acquire()
        self._file = open(self.path, "ab", buffering=0, opener=_private)  # noqa: SIM115
        self._size = self._file.tell()
        return self._file

    def _write_line(self, file: IO[bytes], content: bytes) -> None:
        remaining = memoryview(content)
        try:
            while remaining:
                remaining = remaining[file.write(remaining) :]
        except OSError:
            file.truncate(self._size)
            raise
        self._size += len(content)

    def _write_attachment(self, line: str) -> str:
        """Returns the journal line that refers to it."""
        write_private(self._get_attachment_path(self._size), zstd.compress(line.encode(), 1))
        return f'{{"attachment":{self._size}}}'

    def _get_attachment_path(self, number: int) -> Path:
        return self.path.with_suffix(ATTACHMENTS_SUFFIX) / f"{number}.json.zst"

    def _parse_records(self, lines: Iterable[bytes]) -> Iterator[dict[str, Any]]:
        records = _records(lines)
        version = next(records, {"format": FORMAT}).get("format")
        if version != FORMAT:
            raise PonderError(
                f"{self.path} has format {version}, and this release reads format {FORMAT}. "
                "Upgrade ponder-lsp."
            )
        return self._resolve_attachments(records)

    def _resolve_attachments(self, records: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
        for record in records:
            if isinstance(number := record.get("attachment"), int):
                with contextlib.suppress(OSError, zstd.ZstdError):
                    content = self._get_attachment_path(number).read_bytes()
                    yield from _records([zstd.decompress(content)])
            else:
                yield record

    def _acquire(self) -> None:
        if self._lock is None:
            lock = FileLock(self.path.with_suffix(".lock"), mode=0o600, thread_local=False)
            try:
                lock.acquire(timeout=0)
            except Timeout:
                raise PonderError(
                    "That conversation is open in another window. Close it there first."
                ) from None
            self._lock = lock


def find_journals(directory: Path) -> list[tuple[Path, os.stat_result]]:
    """The newest first. Whatever is no regular file, such as a dangling link, is skipped."""
    found = []
    for path in directory.glob("*.jsonl"):
        with contextlib.suppress(OSError):
            if path.is_file():
                found.append((path, path.stat()))
    return sorted(found, key=lambda item: (item[1].st_mtime_ns, item[0]), reverse=True)


def listings(folder: Path) -> Iterator[Listing]:
    """The newest first."""
    for path, status in find_journals(folder):
        try:
            with path.open("rb") as lines:
                texts = (
                    r["user"].get("text")
                    for r in _records(lines)
                    if isinstance(r.get("user"), dict)
                )
                title = next(filter(None, texts), "(pending edits)")
        except OSError:
            continue
        yield Listing(path.stem, " ".join(str(title).split())[:100], status.st_mtime)


def remove_orphaned_attachments(directory: Path) -> None:
    """Deleting a journal forgets its conversation."""
    for attachments in directory.glob(f"*{ATTACHMENTS_SUFFIX}"):
        if not os.path.lexists(attachments.with_suffix(".jsonl")):
            shutil.rmtree(attachments, ignore_errors=True)


def _records(lines: Any) -> Iterator[dict[str, Any]]:
    for line in lines:
        with contextlib.suppress(ValueError, RecursionError):
            if isinstance(record := json.loads(line), dict):
                yield record


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
