"""Which secrets a command's output may show: those of the files that its approval named."""

import asyncio
import glob
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from ponder_lsp.settings.private_keys import holds_private_key
from ponder_lsp.settings.secrets import Secrets
from ponder_lsp.tools.command_reach import MOST_MATCHES
from ponder_lsp.tools.command_syntax import LONGEST
from ponder_lsp.tools.context import Context
from ponder_lsp.workspace.secret_tree import MAX_CONTENT_BYTES, read_file_head

READS_GIT_HISTORY = re.compile(r"\bgit\b(?! +(?:ls-files|rev-parse|status *(?:$|[;&|]|-s|--[ps])))")
EXCLUDING_OPTIONS = frozenset({"--exclude", "--exclude-dir", "--ignore", "-x", "-v", "-name"})


async def scan_for_command(context: Context, command: str, max_age: float = 0) -> None:
    """Find every secret that `command` could print."""
    reads_history = bool(READS_GIT_HISTORY.search(command))
    await context.workspace.secret_scanner.scan(context.secrets, True, reads_history, max_age)


async def exempt_named_files(context: Context, command: str) -> Secrets:
    """The redaction for the output of `command`, which the user has approved."""
    scanner = context.workspace.secret_scanner
    paths = await asyncio.to_thread(set, _list_named_paths(command, context.workspace.roots[0]))
    approved = [secret for path in paths for secret in scanner.list_secrets(path)]
    shows_key = await asyncio.to_thread(any, map(_is_key_file, paths))
    return context.secrets.exempt(approved, shows_key) if approved or shows_key else context.secrets


def _is_key_file(path: Path) -> bool:
    with suppress(OSError):
        return path.is_file() and holds_private_key(read_file_head(path, MAX_CONTENT_BYTES))
    return False


def _list_named_paths(command: str, directory: Path) -> Iterator[Path]:
    lexer = shlex.shlex(command[:LONGEST], posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        words = list(lexer)
    except ValueError:
        return
    for previous, word in zip(["", *words], words, strict=False):
        # As in `git show HEAD:.env`.
        name = os.path.expanduser(word if os.path.isabs(word) else word.rpartition(":")[2])
        if previous == "cd":
            directory /= name
        elif previous not in EXCLUDING_OPTIONS:
            # `cat .env*` names its files. `cat *` does not.
            is_specific_glob = re.search(r"\w", os.path.basename(name))
            matches = glob.iglob(name, root_dir=directory) if is_specific_glob else ()
            for match in (name, *islice(matches, MOST_MATCHES)):
                yield Path(os.path.realpath(directory / match))
