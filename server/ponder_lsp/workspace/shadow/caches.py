"""Tells caches and build outputs from sources, where no ignore rule does."""

import os
import re
from pathlib import Path

from ponder_lsp.workspace.ignore import NEVER
from ponder_lsp.workspace.shadow.files import names_in
from ponder_lsp.workspace.shadow.git_index import GitIndex

TOOL_DIRECTORIES = frozenset(
    {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox"}
)
GENERIC_DIRECTORIES = frozenset({".cache", ".gradle"})
"""Some projects keep sources under these names."""
CACHE_FILE = re.compile(r"\.coverage(\..+\.(pid)?\d+\..+)?|\.eslintcache|.*\.(pyc|tsbuildinfo)")
"""In parallel mode, coverage.py appends a host, a process id and a random string."""
OUTPUT_MARKERS = ("CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt")


def has_cache_name(path: Path, is_directory: bool) -> bool:
    if is_directory:
        is_known = path.name in TOOL_DIRECTORIES or path.name in GENERIC_DIRECTORIES
        return is_known or path.suffix == ".egg-info"
    return bool(CACHE_FILE.fullmatch(path.name))


class Caches:
    """Each method takes a real `path` under `root`, and `shadow` is that path in the shadow."""

    def __init__(self, root: Path) -> None:
        self._index = GitIndex(root)

    def is_cache(self, path: Path, is_directory: bool) -> bool:
        if not has_cache_name(path, is_directory):
            return False
        if path.name in GENERIC_DIRECTORIES:
            return not names_in(path)
        return path.name in NEVER or not self.is_tracked(path)

    def is_output(self, path: Path, shadow: Path) -> bool:
        """Whether a directory has a build's or an environment's marker file, and no sources."""
        markers = [name for name in OUTPUT_MARKERS if os.path.exists(path / name)]
        if not markers and not any(os.path.exists(shadow / name) for name in OUTPUT_MARKERS):
            return False
        if any(os.path.exists(directory / "CMakeLists.txt") for directory in (path, shadow)):
            return False
        had_files = not markers and any(not name.startswith(".") for name in names_in(path))
        return not had_files and not self.is_tracked(path)

    def is_tracked(self, path: Path) -> bool:
        return os.path.lexists(path) and self._index.contains(path)
