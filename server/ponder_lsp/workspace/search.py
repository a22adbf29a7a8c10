"""Searches the top layer: ripgrep for the disk where it is installed, and `regex` for the rest."""

import asyncio
import os
import subprocess
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from threading import Event

lazy import regex
lazy from regex import Pattern

from ponder_lsp.errors import PonderError
from ponder_lsp.settings.secrets import Secrets
from ponder_lsp.workspace import disk
from ponder_lsp.workspace.ignore import NEVER
from ponder_lsp.workspace.secret_files import is_secret
from ponder_lsp.workspace.secret_scanner import SecretScanner
from ponder_lsp.workspace.shadow.environment import system_program
from ponder_lsp.workspace.workspace import Workspace

RIPGREP = "rg.exe" if os.name == "nt" else "rg"
SECONDS = 30
LONGEST_LINE = 300
MAX_RIPGREP_COLUMNS = 10_000
"""Far over `LONGEST_LINE`, so that a secret at the cut is read whole and can be redacted."""
MAX_INLINE_BYTES = 100_000
"""A larger file is checked for secrets in a thread."""
TOO_SLOW = f"The search took over {SECONDS} s. Narrow the path, or simplify the pattern."

type _Expression = Pattern[str]
"""An alias, because a dataclass field of type `Pattern` would load the lazy import."""


@dataclass(frozen=True, order=True)
class Hit:
    path: Path
    line: int
    text: str


@dataclass(frozen=True)
class _Query:
    expression: _Expression
    max_hits: int
    secrets: Secrets
    scanner: SecretScanner
    abandoned: Event = field(default_factory=Event)


async def search(
    workspace: Workspace, secrets: Secrets, pattern: str, start: Path | None, most: int
) -> list[Hit]:
    """Up to `most` matching lines, redacted. Secrets files and links are passed over."""
    query = _Query(_compiled(pattern), most, secrets, workspace.secret_scanner)
    layer = workspace.above_disk()
    # The editor's text also counts where only the editor can decode the file.
    layer |= {
        path: document
        for path, document in workspace.documents.items()
        if document.is_live and document.disk.lines is None and path not in layer
    }
    scanner = workspace.secret_scanner
    layer |= {
        path: document
        for path in scanner.redacted_paths.difference(layer)
        if (document := workspace.document(path)).has_text
    }
    texts = [
        (path, "".join(document.top()))
        for path, document in layer.items()
        if document
        and workspace.contains(path)
        and (start is None or path.is_relative_to(start))
        and not scanner.needs_approval(path)
    ]
    ripgrep = system_program(RIPGREP, workspace.roots) if workspace.roots else None
    try:
        async with asyncio.timeout(SECONDS):
            hits = await _scanned(query, texts, is_checked=True) if texts else []
            starts = [start] if start else list(workspace.roots)
            found = ripgrep and await _ripgrep(ripgrep, query, starts, set(layer))
            if not isinstance(found, list):
                paths = [start] if start and os.path.isfile(start) else workspace.walk(start)
                files = _read(path for path in paths if path not in layer and not is_secret(path))
                found = await _scanned(query, files, is_checked=False)
    except TimeoutError:
        raise PonderError(TOO_SLOW) from None
    finally:
        query.abandoned.set()
    return sorted((hits + found)[:most])


def _compiled(pattern: str) -> Pattern[str]:
    try:
        return regex.compile(pattern, regex.MULTILINE)
    except regex.error, RecursionError:
        # Models often search for text such as `add(` without escaping it.
        return regex.compile(regex.escape(pattern, literal_spaces=True))


def _read(paths: Iterable[Path]) -> Iterator[tuple[Path, str]]:
    for path in paths:
        lines = None if path.is_symlink() else disk.read(path, disk.DiskFile()).lines
        yield path, "".join(lines or ())


async def _scanned(query: _Query, texts: Iterable[tuple[Path, str]], is_checked: bool) -> list[Hit]:
    """Searches the redacted `texts`. Unless `is_checked`, some may need approval."""
    deadline = time.monotonic() + SECONDS

    def scan() -> Iterator[Hit]:
        for path, raw_text in texts:
            if query.abandoned.is_set():
                return
            text, line, position = query.secrets.hide(raw_text).replace("\r\n", "\n"), 1, 0
            while position < len(text):
                left = max(deadline - time.monotonic(), 0.01)
                match = query.expression.search(text, position, concurrent=True, timeout=left)
                needs_check = line == 1 and not is_checked
                if not match or (needs_check and query.scanner.is_secret_content(path, raw_text)):
                    break
                first = max(text.rfind("\n", 0, match.start()) + 1, position)
                last = text.find("\n", match.start())
                last = len(text) if last < 0 else last
                line += text.count("\n", position, first)
                yield Hit(path, line, text[first : min(last, first + LONGEST_LINE)])
                line, position = line + 1, last + 1

    return await asyncio.to_thread(lambda: list(islice(scan(), query.max_hits)))


async def _ripgrep(
    program: str, query: _Query, starts: list[Path], hidden: set[Path]
) -> list[Hit] | None:
    """None if ripgrep cannot read the pattern."""
    pattern, most = query.expression.pattern, query.max_hits
    process = await asyncio.create_subprocess_exec(
        *(program, "--no-config", "--hidden", "--no-require-git", "--no-messages", "--crlf"),
        *("--null", "--line-number", "--with-filename", "--no-heading", "--color=never"),
        *(f"--max-columns={MAX_RIPGREP_COLUMNS}", "--max-columns-preview", f"--max-count={most}"),
        *(f"--glob=!{{{','.join(sorted(NEVER))}}}", f"--regexp={pattern}", "--"),
        *(start for start in starts if os.path.isdir(start) or os.path.isfile(start)),
        os.devnull,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )
    assert process.stdout and process.stderr
    hits: list[Hit] = []
    allowed: dict[Path, bool] = {}
    try:
        while len(hits) < most and (row := await process.stdout.readline()):
            name, _, rest = row.partition(b"\0")
            number, _, text = rest.partition(b":")
            path = Path(os.fsdecode(name))
            if path not in allowed:
                allowed[path] = (
                    number.isdigit() and path not in hidden and await _is_shareable(query, path)
                )
            if allowed[path] and number.isdigit():
                line = text.decode(errors="replace").rstrip("\r\n")
                if (redacted := query.secrets.hide(line)) != line:
                    # ripgrep matched the secret itself, so repeated searches could spell it out.
                    query.scanner.redacted_paths.add(path)
                    if not await _scanned(query, [(path, redacted)], is_checked=True):
                        continue
                hits.append(Hit(path, int(number), redacted[:LONGEST_LINE]))
        return hits if hits or not await process.stderr.read() else None
    finally:
        if process.returncode is None and not process.stdout.at_eof():
            process.kill()
        await process.communicate()


async def _is_shareable(query: _Query, path: Path) -> bool:
    with suppress(OSError):
        if path.stat().st_size <= MAX_INLINE_BYTES:
            return not query.scanner.is_secret_on_disk(path)
        return not await asyncio.to_thread(query.scanner.is_secret_on_disk, path)
    return False
