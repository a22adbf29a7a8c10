"""Which files belong to the project, by git's rules, with or without git."""

import os
from collections import deque
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from pathspec import GitIgnoreSpec

from ponder_lsp.workspace.git_root import find_git_root

NEVER = frozenset({".git", ".hg", ".svn", ".venv", "node_modules", "__pycache__"})
"""Folders that are no part of a project even where no `.gitignore` says so."""

Rules = tuple[tuple[str, GitIgnoreSpec], ...]
"""Each ignore file that applies, the nearest first, with the folder that it speaks for."""


class Ignores:
    """Reads each ignore file once, so make a new one for each job."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._top = find_git_root(root) or root
        self._rules: dict[Path, Rules] = {}

    def ignores(self, path: Path, is_folder: bool = False) -> bool:
        """Whether a path under the root is ignored, itself or through a folder above it."""
        if path == self._root:
            return False
        return self.ignores(path.parent, True) or _is_ignored(
            self._rules_in(path.parent), path.as_posix(), is_folder
        )

    def walk(self, start: Path | None = None) -> Iterator[Path]:
        """Files, lazily, the shallowest first. A link to a folder is named and not followed."""
        folders = deque([start or self._root])
        while folders:
            folder = folders.popleft()
            try:
                entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
            except OSError:
                continue
            rules = self._rules_in(folder)
            for entry in entries:
                is_folder = entry.is_dir(follow_symlinks=False)
                if _is_ignored(rules, entry.path.replace(os.sep, "/"), is_folder):
                    continue
                if is_folder:
                    folders.append(folder / entry.name)
                else:
                    yield folder / entry.name

    def _rules_in(self, folder: Path) -> Rules:
        if folder not in self._rules:
            files = [folder / ".gitignore"]
            inherited: Rules = ()
            if folder in (self._top, folder.parent):
                config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
                files += [folder / ".git/info/exclude", config / "git/ignore"]
            else:
                inherited = self._rules_in(folder.parent)
            prefix = folder.as_posix().rstrip("/") + "/"
            own = [(prefix, _spec(f.read_bytes())) for f in files if _is_readable(f)]
            self._rules[folder] = (*own, *inherited)
        return self._rules[folder]


def _is_readable(file: Path) -> bool:
    return os.path.isfile(file) and os.access(file, os.R_OK)


@lru_cache(maxsize=256)
def _spec(content: bytes) -> GitIgnoreSpec:
    patterns: list[Any] = []
    for line in content.decode("utf-8-sig", "replace").splitlines():
        try:
            patterns += GitIgnoreSpec.from_lines([line]).patterns
        except ValueError:
            continue  # git passes over a pattern that it cannot read.
    return GitIgnoreSpec(patterns)


def _is_ignored(rules: Rules, path: str, is_folder: bool) -> bool:
    if path.rpartition("/")[2] in NEVER:
        return True
    for prefix, spec in rules:
        verdict = spec.check_file(path[len(prefix) :] + "/" * is_folder).include
        if verdict is not None:
            return verdict
    return False
