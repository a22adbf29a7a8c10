"""Finds the repository around a directory, without starting git."""

import os
from pathlib import Path


def find_git_root(directory: Path) -> Path | None:
    """The nearest of `directory` and its parents that contains `.git`."""
    return next((p for p in (directory, *directory.parents) if os.path.exists(p / ".git")), None)
