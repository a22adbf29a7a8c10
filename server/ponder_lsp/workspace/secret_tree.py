"""Finds the secrets files on disk. It blocks, and caches by modification time."""

import os
import stat
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ponder_lsp.settings.private_keys import holds_private_key
from ponder_lsp.workspace.git_root import find_git_root
from ponder_lsp.workspace.ignore import NEVER
from ponder_lsp.workspace.secret_files import FOLDERS, is_secret, is_secret_name
from ponder_lsp.workspace.secret_parsing import ParsedFile, parse_private_keys, parse_secrets_file

QUICK_SCAN_ENTRIES, FULL_SCAN_ENTRIES = 20_000, 500_000
MAX_CONTENT_FILES = 2_000
"""Files searched for a private key, shallowest first, apart from those without a suffix."""
MAX_CONTENT_BYTES = 1_000_000
MAX_PARSED_BYTES = 5_000_000
BLOCK_BYTES, BLOCK_OVERLAP_BYTES = 1 << 20, 1 << 14
MTIME_RESOLUTION_NS = 50_000_000


@dataclass
class ScanResult:
    files: dict[Path, ParsedFile] = field(default_factory=dict)
    repositories: list[Path] = field(default_factory=list)
    has_outside_link: bool = False


@dataclass
class _Listing:
    mtime_ns: int
    entry_count: int = 0
    is_repository: bool = False
    directories: list[str] = field(default_factory=list)
    links: list[str] = field(default_factory=list)
    secrets_files: list[str] = field(default_factory=list)
    suffixless_files: list[str] = field(default_factory=list)
    other_files: list[str] = field(default_factory=list)


class SecretTree:
    def __init__(self) -> None:
        self._listings: dict[str, _Listing] = {}
        self._parsed_files: dict[tuple[str, bool], tuple[object, ParsedFile | None]] = {}

    def scan(self, roots: Sequence[Path], is_full: bool) -> ScanResult:
        """A quick scan goes by file names. A full scan also searches contents for private keys."""
        result, content_file_count = ScanResult(), 0
        for directory, listing in self._walk(roots, is_full):
            prefix = os.path.join(directory, "")
            secrets_files = [prefix + name for name in listing.secrets_files]
            content_files = []
            if listing.is_repository:
                result.repositories.append(Path(directory))
                secrets_files += _find_git_configs(Path(directory, ".git"))
            for name in listing.links:
                target = Path(os.path.realpath(prefix + name))
                if is_secret_name(name):
                    secrets_files.append(prefix + name)
                if not any(map(target.is_relative_to, roots)) and os.path.exists(target):
                    result.has_outside_link = True
                    secrets_files += self._find_linked_files(target)
                    content_files.append(str(target))
            for path in secrets_files:
                self._add_file(result, path, is_secrets_file=True)
            if is_full:
                names = listing.other_files[: MAX_CONTENT_FILES - content_file_count]
                content_file_count += len(names)
                content_files += (prefix + name for name in (*listing.suffixless_files, *names))
                for path in content_files:
                    self._add_file(result, path, is_secrets_file=False)
        return result

    def _walk(self, roots: Sequence[Path], is_full: bool) -> Iterator[tuple[str, _Listing]]:
        remaining_entries = FULL_SCAN_ENTRIES if is_full else QUICK_SCAN_ENTRIES
        visited: set[str] = set()
        # git reads the whole repository, even when the workspace is one of its subdirectories.
        for starts in (roots, filter(None, map(_find_repository, roots))):
            queue = deque(map(str, starts))
            while queue and remaining_entries > 0:
                directory = queue.popleft()
                if directory not in visited and (listing := self._list_directory(directory)):
                    visited.add(directory)
                    remaining_entries -= listing.entry_count
                    queue += listing.directories
                    yield directory, listing

    def _list_directory(self, directory: str) -> _Listing | None:
        try:
            mtime_ns = os.stat(directory).st_mtime_ns
            if (cached := self._listings.get(directory)) and cached.mtime_ns == mtime_ns:
                return cached
            listing = _read_directory(directory, mtime_ns)
        except OSError:
            return None
        # A second change within one clock tick would leave the same mtime.
        if abs(time.time_ns() - mtime_ns) > MTIME_RESOLUTION_NS:
            self._listings[directory] = listing
        return listing

    def _find_linked_files(self, target: Path) -> Iterator[str]:
        """The secrets files at or directly under `target`, which could be the home directory."""
        if is_secret(target):
            yield str(target)
        for directory in (target, *(target / name for name in FOLDERS - {".git"})):
            if listing := self._list_directory(str(directory)):
                yield from (str(directory / name) for name in listing.secrets_files)

    def _add_file(self, result: ScanResult, path: str, is_secrets_file: bool) -> None:
        try:
            status = os.stat(path)
        except OSError:
            return
        stamp = (status.st_mtime_ns, status.st_ctime_ns, status.st_size)
        cached = self._parsed_files.get((path, is_secrets_file))
        if not cached or cached[0] != stamp:
            parsed = None
            if stat.S_ISREG(status.st_mode):
                with suppress(OSError):
                    parsed = _parse_file(path, is_secrets_file)
            cached = self._parsed_files[path, is_secrets_file] = (stamp, parsed)
        if cached[1]:
            result.files.setdefault(Path(os.path.realpath(path)), cached[1])


def decode_content(content: bytes) -> str:
    """Dropping NUL bytes makes the ASCII of a UTF-16 file readable, as it is in command output."""
    return content.replace(b"\0", b"").decode("utf-8-sig", "ignore")


def read_file_head(path: str | Path, byte_count: int = MAX_PARSED_BYTES) -> str:
    with open(path, "rb") as file:
        return decode_content(file.read(min(byte_count, os.fstat(file.fileno()).st_size)))


def file_contains_private_key(path: Path) -> bool:
    """Searches a file of any size in constant memory."""
    with path.open("rb") as file:
        overlap = b""
        while block := file.read(BLOCK_BYTES):
            if holds_private_key(decode_content(overlap + block)):
                return True
            overlap = block[-BLOCK_OVERLAP_BYTES:]
    return False


def _parse_file(path: str, is_secrets_file: bool) -> ParsedFile | None:
    if is_secrets_file:
        return parse_secrets_file(Path(path), read_file_head(path))
    parsed = parse_private_keys(read_file_head(path, MAX_CONTENT_BYTES))
    return parsed if parsed.secrets else None


def _read_directory(directory: str, mtime_ns: int) -> _Listing:
    entries = sorted(os.scandir(directory), key=lambda entry: entry.name)
    listing = _Listing(mtime_ns, len(entries))
    is_secrets_directory = not FOLDERS.isdisjoint(directory.lower().split(os.sep))
    for entry in entries:
        name = entry.name
        if name == ".git":
            listing.is_repository = True
        elif entry.is_symlink():
            listing.links.append(name)
        elif entry.is_dir():
            if name not in NEVER:
                listing.directories.append(entry.path)
        elif is_secrets_directory or is_secret_name(name):
            listing.secrets_files.append(name)
        else:
            (listing.other_files if "." in name[1:] else listing.suffixless_files).append(name)
    if "pyvenv.cfg" in listing.other_files:
        # Only its packages are skipped: `python -m venv .` makes the project an environment.
        packages = (os.path.join(directory, name) for name in ("lib", "Lib", "lib64", "bin"))
        listing.directories = sorted(set(listing.directories).difference(packages))
    return listing


def _find_repository(root: Path) -> Path | None:
    found = find_git_root(root)
    return None if found is None or Path.home().is_relative_to(found) else found


def _find_git_configs(git_directory: Path) -> list[str]:
    """In a worktree or a submodule, `.git` is a file that names the real directory."""
    with suppress(OSError):
        if git_directory.is_file():
            name = read_file_head(git_directory, 4_096).removeprefix("gitdir:").strip()
            git_directory = git_directory.parent / name
        if (common := git_directory / "commondir").is_file():
            git_directory /= read_file_head(common, 4_096).strip()
    return [str(git_directory / name) for name in ("config", "config.worktree", "credentials")]
