"""Finds every version of a repository's secrets files, in its commits and in its index."""

import asyncio
import os
import re
import subprocess
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath

from ponder_lsp.errors import PonderError
from ponder_lsp.workspace.secret_files import SAMPLES, is_secret
from ponder_lsp.workspace.secret_parsing import ParsedFile, parse_private_keys, parse_secrets_file
from ponder_lsp.workspace.secret_tree import MAX_PARSED_BYTES, decode_content

MAX_COMMITS = 20_000
TIMEOUT_SECONDS = 120
SAFE_OPTIONS = ("-c", "core.fsmonitor=false", "-c", "protocol.allow=never")
"""The repository's configuration must start no program and fetch no object."""
LOG_OPTIONS = (
    *("--raw", "-z", "--root", "--no-abbrev", "--format=", "--diff-merges=first-parent"),
    *("--no-show-signature", "--no-ext-diff", "--no-textconv", "--no-relative", "--no-color"),
    *("--stdin", "--ignore-missing", f"--max-count={MAX_COMMITS}", "-l200"),
)
RAW_CHANGE = re.compile(r":\d+ \d+ (\w+) (\w+) (?:R\d*\0([^\0]*)|[A-Z]\d*)\0([^\0]*)\0")
INDEX_ENTRY = re.compile(r"\d+ (\w+) \d\t([^\0]*)\0")


class SecretHistory:
    """Each call reads only the commits that are new since the last."""

    def __init__(self, git: str, repository: Path) -> None:
        self._git, self._repository = git, repository
        self._tips: set[str] = set()
        self._index_hash = 0
        self._blobs_by_path: dict[str, set[str]] = defaultdict(set)
        self._renames: dict[str, set[str]] = defaultdict(set)
        self._secret_paths: set[str] = set()
        self._parsed_blobs: dict[str, tuple[Path, ParsedFile]] = {}

    async def read_versions(self, known_files: Collection[Path]) -> list[tuple[Path, ParsedFile]]:
        """`known_files` adds the files that are secret by their content, whatever their name."""
        references, index = await asyncio.gather(
            self._run_git("rev-list", "--no-walk", "--all", "--reflog"),
            self._run_git("ls-files", "--stage", "-z"),
        )
        tips, log = set(references.decode().split()), b""
        if new_tips := tips - self._tips:
            revisions = "".join(f"{r}\n" for r in (*new_tips, *(f"^{t}" for t in self._tips)))
            # A partial clone lacks the blobs that inexact rename detection reads.
            log = await self._run_git("log", *LOG_OPTIONS, "-M", stdin=revisions) or (
                await self._run_git("log", *LOG_OPTIONS, "-M100%", stdin=revisions)
            )
        await asyncio.to_thread(self._record_changes, log, index)
        self._tips = tips
        if blobs := dict(self._list_unparsed_blobs(known_files)):
            batch = await self._run_git("cat-file", "--batch", stdin="\n".join(blobs) + "\n")
            await asyncio.to_thread(self._parse_blobs, batch, blobs)
        return list(self._parsed_blobs.values())

    def _record_changes(self, log: bytes, index: bytes) -> None:
        for old_blob, new_blob, old_path, path in RAW_CHANGE.findall(os.fsdecode(log)):
            self._record_blob(old_path or path, old_blob)
            self._record_blob(path, new_blob)
            if old_path:
                self._renames[old_path].add(path)
                self._renames[path].add(old_path)
        if hash(index) != self._index_hash:
            for blob, path in INDEX_ENTRY.findall(os.fsdecode(index)):
                self._record_blob(path, blob)
            self._index_hash = hash(index)

    def _record_blob(self, path: str, blob: str) -> None:
        if path not in self._blobs_by_path and is_secret(PurePosixPath(path)):
            self._secret_paths.add(path)
        self._blobs_by_path[path].add(blob)

    def _list_unparsed_blobs(
        self, known_files: Collection[Path]
    ) -> Iterator[tuple[str, tuple[str, str]]]:
        """Each blob with its path, and with the secrets file that a rename links it to."""
        known_paths = [
            path.relative_to(self._repository).as_posix()
            for path in known_files
            if path.is_relative_to(self._repository)
        ]
        queue = [(path, path) for path in (*known_paths, *self._secret_paths)]
        visited: set[str] = set()
        while queue:
            path, origin = queue.pop()
            if path not in visited and not path.lower().endswith(SAMPLES):
                visited.add(path)
                queue += ((other, origin) for other in self._renames.get(path, ()))
                for blob in self._blobs_by_path.get(path, ()):
                    if blob not in self._parsed_blobs and blob.strip("0"):
                        yield blob, (path, origin)

    def _parse_blobs(self, batch: bytes, blobs: dict[str, tuple[str, str]]) -> None:
        position = 0
        while (header_end := batch.find(b"\n", position)) >= 0:
            blob, *fields = batch[position:header_end].decode().split()
            position = header_end + 1
            if len(fields) == 2:  # Otherwise the object is missing.
                size, (path, origin) = int(fields[1]), blobs[blob]
                text = decode_content(batch[position : position + min(size, MAX_PARSED_BYTES)])
                position += size + 1
                parsed = (
                    parse_secrets_file(PurePosixPath(origin), text)
                    if origin in self._secret_paths
                    else parse_private_keys(text)
                )
                self._parsed_blobs[blob] = (self._repository / path, parsed)

    async def _run_git(self, *arguments: str, stdin: str = "") -> bytes:
        """The output, or nothing if git fails, as it does outside a valid repository."""
        environment = {
            name: value
            for name, value in os.environ.items()
            if name not in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
        }
        process = await asyncio.create_subprocess_exec(
            *(self._git, "-C", str(self._repository), *SAFE_OPTIONS, *arguments),
            env=environment | {"GIT_NO_LAZY_FETCH": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                output, _ = await process.communicate(stdin.encode())
        except TimeoutError:
            raise PonderError(
                f"Reading the git history of {self._repository} for secrets to redact took over "
                f"{TIMEOUT_SECONDS} s. Run `git gc` there, and try again."
            ) from None
        finally:
            if process.returncode is None:
                process.kill()
                await process.wait()
        return b"" if process.returncode else output
