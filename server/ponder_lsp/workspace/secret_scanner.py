"""A workspace's secrets: the values to redact, and the files whose text needs approval."""

import asyncio
import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from math import inf
from pathlib import Path

from ponder_lsp.errors import PonderError
from ponder_lsp.settings.private_keys import holds_private_key
from ponder_lsp.settings.secret_values import Secret, find_variable_secrets
from ponder_lsp.settings.secrets import Secrets
from ponder_lsp.workspace.operations import Move
from ponder_lsp.workspace.secret_files import SAMPLES, is_secret
from ponder_lsp.workspace.secret_parsing import (
    ParsedFile,
    compute_digest,
    list_content_lines,
    parse_private_keys,
    parse_secrets_file,
)
from ponder_lsp.workspace.secret_tree import (
    MAX_CONTENT_BYTES,
    ScanResult,
    SecretTree,
    file_contains_private_key,
    read_file_head,
)
lazy from ponder_lsp.workspace.secret_history import SecretHistory
lazy from ponder_lsp.workspace.shadow.environment import system_program
lazy from ponder_lsp.workspace.workspace import Workspace

COPY_NAME = Path("secrets")
"""Selects the parsing rules for a copy of a secrets file, whose own name says nothing."""


class SecretScanner:
    """Forgets nothing: a value is still a secret after its file is edited, moved or deleted."""

    def __init__(self, workspace: Workspace) -> None:
        self.has_outside_link = False
        self.redacted_paths: set[Path] = set()
        """Ordinary files in which a search has matched a line that contains a secret."""
        self.changed_paths: set[Path] = set()
        """Of the documents that `scan_documents` has yet to read."""
        self.on_copy: Callable[[str], None] = lambda record: None
        """Stores a record for `restore_copies`."""
        self._workspace = workspace
        self._tree = SecretTree()
        self._histories: dict[Path, SecretHistory] = {}
        self._lock = asyncio.Lock()
        self._versions: dict[Path, set[ParsedFile]] = defaultdict(set)
        self._secret_lines: set[str] = set()
        self._digests: dict[str, ParsedFile | None] = {}
        self._copy_paths: set[Path] = set()
        self._copy_records: set[str] = set()
        self._last_result = ScanResult()
        self._full_scan_time = -inf

    def needs_approval(self, path: Path, text: str | None = None) -> bool:
        """Whether the model may see the text of `path` only with the user's approval.

        `text` is checked in addition to the user's text and the proposed text.
        """
        workspace = self._workspace
        document = workspace.holder(path)
        proposed = "".join(document.top()) if document else ""
        if document and not document.exists and workspace.seen.get(path) == proposed:
            return False  # The model wrote this new file.
        original = document or workspace.document(path)
        if is_secret(path) or is_secret(original.path):
            return True
        texts = {proposed, "".join(original.lines), text or ""}
        return any(self.is_secret_content(path, candidate) for candidate in texts)

    def is_secret_content(self, path: Path, text: str) -> bool:
        """Whether `text` holds a private key or copies a secrets file. Safe in a thread."""
        return holds_private_key(text) or self._is_copy(path, text)

    def is_secret_on_disk(self, path: Path) -> bool:
        """As `needs_approval`, for the saved bytes of a file of any size. Safe in a thread."""
        try:
            if is_secret(path) or not os.path.isfile(path):
                return is_secret(path)
            if path.stat().st_size > MAX_CONTENT_BYTES:
                return file_contains_private_key(path)
            return self.is_secret_content(path, read_file_head(path))
        except OSError:
            return False  # No command or search can read it either.

    def list_secrets(self, path: Path) -> list[Secret]:
        """The secrets in every known version of `path`."""
        return [secret for parsed in self._versions.get(path, ()) for secret in parsed.secrets]

    def restore_copies(self, records: Iterable[str]) -> None:
        """Recognise the copies that an earlier process saw, although the originals may be gone."""
        for record in records:
            digest, _, name = record.partition(" ")
            self._digests.setdefault(digest, None)
            self._copy_records.add(record)
            self._copy_paths.add(Path(name))

    async def scan(
        self, secrets: Secrets, is_full: bool = False, history: bool = False, max_age: float = 0
    ) -> None:
        """Add the secrets on disk, in the environment and in documents to `secrets`.

        A full scan of the disk that is at most `max_age` seconds old is not repeated.
        """
        async with self._lock:
            if time.monotonic() - self._full_scan_time >= max_age:
                await self._scan_disk(is_full)
            if history:
                await self._scan_history(self._last_result)
        for path in list(self._copy_paths):
            self._scan_text(path, "".join(self._workspace.document(path).lines))
        secrets.add(find_variable_secrets(os.environ))
        self.scan_documents(secrets)

    def scan_documents(self, secrets: Secrets) -> None:
        """Add the secrets in unsaved and staged text to `secrets`. It does not read the disk."""
        paths, self.changed_paths = self.changed_paths, set()
        for path in paths:
            if document := self._workspace.documents.get(path):
                for text in {"".join(document.lines), "".join(document.top())}:
                    self._scan_text(path, text)
                    if isinstance(document.operation, Move):
                        self._scan_text(document.operation.target, text)
        for versions in self._versions.values():
            for parsed in versions:
                secrets.add(parsed.secrets)

    async def _scan_disk(self, is_full: bool) -> None:
        result = await asyncio.to_thread(self._tree.scan, self._workspace.roots, is_full)
        for path, parsed in self._last_result.files.items():
            if path not in result.files and parsed.digest and not os.path.exists(path):
                self._store_copy(parsed.digest, path)  # It may have been moved.
        for path, parsed in result.files.items():
            self._record_version(path, parsed)
        self._last_result, self.has_outside_link = result, result.has_outside_link
        self._full_scan_time = time.monotonic() if is_full else -inf

    async def _scan_history(self, result: ScanResult) -> None:
        if git := system_program("git", self._workspace.roots):
            for repository in result.repositories:
                history = self._histories.setdefault(repository, SecretHistory(git, repository))
                for path, parsed in await history.read_versions(result.files):
                    self._record_version(path, parsed)

    def _scan_text(self, path: Path, text: str) -> None:
        if is_secret(path):
            self._record_version(path, parse_secrets_file(path, text))
        elif self._is_copy(path, text):
            digest = compute_digest(list_content_lines(text))
            parsed = self._digests.get(digest) or parse_secrets_file(COPY_NAME, text)
            self._record_version(path, parsed)
            self._copy_paths.add(path)
            self._store_copy(digest, path)
        elif (parsed := parse_private_keys(text)).secrets:
            self._record_version(path, parsed)

    def _store_copy(self, digest: str, path: Path) -> None:
        if (record := f"{digest} {path}") not in self._copy_records:
            self._copy_records.add(record)
            with suppress(PonderError):
                self.on_copy(record)

    def _record_version(self, path: Path, parsed: ParsedFile) -> None:
        if parsed not in self._versions[path]:
            self._versions[path].add(parsed)
            self._secret_lines |= parsed.secret_lines
            if parsed.digest and parsed.secrets:
                self._digests[parsed.digest] = parsed

    def _is_copy(self, path: Path, text: str) -> bool:
        """Whether `text` equals a secrets file, or consists mostly of lines with secrets."""
        if not self._digests or not text or len(text) > MAX_CONTENT_BYTES:
            return False
        lines = list_content_lines(text)
        matching_lines = [line for line in lines if line in self._secret_lines]
        if path.name.lower().endswith(SAMPLES):  # `.env` usually starts as a copy of its sample.
            with suppress(OSError):
                saved_text = read_file_head(path) if os.path.isfile(path) else ""
                return not set(matching_lines).issubset(list_content_lines(saved_text))
        return 2 * len(matching_lines) > len(lines) or compute_digest(lines) in self._digests
