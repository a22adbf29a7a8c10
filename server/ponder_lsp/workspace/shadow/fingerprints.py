"""Recognises a file's content in a copy of it, and in an archive."""

import zlib
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import Any
lazy import bz2
lazy import gzip
lazy import lzma
lazy import tarfile
lazy import zipfile
lazy from compression import zstd

MAX_ARCHIVE_BYTES = 50_000_000

Fingerprint = tuple[int, int]
"""The size and the CRC-32, which a zip file has for each member."""


def get_fingerprint(content: bytes) -> Fingerprint:
    return len(content), zlib.crc32(content)


def read_fingerprints(file: Path, sizes: Collection[int]) -> list[Fingerprint]:
    """Those of `file` and of the files archived in it. Only content of these `sizes` is read."""
    try:
        size = file.stat().st_size if file.is_file() else -1
        fingerprints = [get_fingerprint(file.read_bytes())] if size in sizes else []
    except OSError:
        return []
    if 0 < size <= MAX_ARCHIVE_BYTES:
        # Each decompressor has its own errors, and a damaged archive is no copy.
        with suppress(Exception):
            fingerprints += _read_archive(file, sizes)
    return fingerprints


def _read_archive(file: Path, sizes: Collection[int]) -> list[Fingerprint]:
    if file.suffix == ".zip":
        with zipfile.ZipFile(file) as archive:
            return [(member.file_size, member.CRC) for member in archive.infolist()]
    if file.suffix == ".tgz" or ".tar" in file.suffixes:
        with tarfile.open(file) as tar:
            streams = (tar.extractfile(m) for m in tar if m.isfile() and m.size in sizes)
            return [get_fingerprint(stream.read()) for stream in streams if stream]
    if file.suffix not in (".gz", ".bz2", ".xz", ".zst"):
        return []
    openers: dict[str, Callable[[Path], Any]] = {
        ".gz": gzip.open,
        ".bz2": bz2.open,
        ".xz": lzma.open,
        ".zst": zstd.open,
    }
    with openers[file.suffix](file) as stream:
        return [get_fingerprint(stream.read(max(sizes) + 1))]
