"""Where the workspace ends, and what its files are called."""

import os
import sys
from collections.abc import Collection
from pathlib import Path

from ponder_lsp.errors import PonderError

UNTITLED = "untitled:"
"""An untitled buffer's path is its URI, and the only kind of path that is not absolute."""


def real(path: str | Path) -> Path:
    return Path(os.path.realpath(path))


def spelled(roots: tuple[Path, ...], known: Collection[Path], name: str) -> Path:
    """The path that a name stands for, with its links not yet followed."""
    name = name.strip()
    if not name or "\0" in name or "\n" in name or len(name) > 4096:
        raise PonderError("That is not a file's path. Give one relative to the workspace.")
    path = Path(os.path.expanduser(name))
    if name.startswith(UNTITLED):
        if path not in known:
            raise PonderError(f"{name} is no longer open.")
        return path
    if not roots:
        return next((file for file in known if file.name == name), path.absolute())
    for root in roots:
        by_folder = len(roots) > 1 and path.parts[:1] == (root.name,)
        if by_folder and not os.path.lexists(roots[0] / root.name):
            return root.parent / path
    elsewhere = (root / path for root in roots if os.path.lexists(root / path))
    return next(elsewhere, roots[0] / path) if len(roots) > 1 else roots[0] / path


def resolved(roots: tuple[Path, ...], known: Collection[Path], name: str) -> Path:
    path = spelled(roots, known, name)
    if not path.is_absolute():
        return path
    path = real(path)
    if sys.platform == "darwin" and path not in known and os.path.exists(path):
        # macOS ignores letter case, and `realpath` does not restore it.
        alike = (file for file in known if str(file).lower() == str(path).lower())
        return next((file for file in alike if file.exists() and file.samefile(path)), path)
    return path


def short_name(roots: tuple[Path, ...], path: Path) -> str:
    """The shortest name that `resolved` turns back into this path."""
    if not roots:
        return path.name if path.is_absolute() else str(path)
    for index, root in enumerate(roots):
        if path.is_relative_to(root):
            inside = path.relative_to(root).as_posix()
            if index == 0:
                return inside
            namesakes = [other for other in roots if other.name == root.name]
            if len(namesakes) == 1 and not os.path.lexists(roots[0] / root.name):
                return f"{root.name}/{inside}"
    return path.as_posix()
