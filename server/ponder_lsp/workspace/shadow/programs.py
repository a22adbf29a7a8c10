"""Program lookup that never depends on the current directory."""

import os
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path


def system_program(name: str, roots: Sequence[Path]) -> str | None:
    """A program that we start unasked, so never one that the workspace brought."""
    for entry in (*get_search_path(os.environ), *get_search_path({})):
        found = find_program(name, [entry])
        if found and not is_inside(Path(entry), roots) and not is_inside(Path(found), roots):
            return found
    return None


def find_program(name: str, directories: Iterable[str]) -> str | None:
    """Given a bare name, `shutil.which` would search the current directory first on Windows."""
    matches = (shutil.which(os.path.join(directory, name)) for directory in directories)
    return next(filter(None, matches), None)


def get_search_path(environment: Mapping[str, str]) -> list[str]:
    """The absolute entries of PATH. An empty or relative one resolves to the workspace."""
    entries = environment.get("PATH", os.defpath).split(os.pathsep)
    # bash expands a leading tilde in PATH by itself.
    return list(filter(os.path.isabs, map(os.path.expanduser, entries)))


def join_search_path(directories: Sequence[str]) -> dict[str, str]:
    """The variables that make a child search `directories` only."""
    # An empty PATH means the current directory.
    variables = {"PATH": os.pathsep.join(directories or get_search_path({}))}
    if sys.platform == "win32":
        variables["NoDefaultCurrentDirectoryInExePath"] = "1"
    return variables


def is_inside(path: Path, roots: Sequence[Path]) -> bool:
    """Whether `path` is under one of `roots`, before or after links are resolved."""
    variants = [Path(os.path.abspath(path)), Path(os.path.realpath(path))]
    return any(spelling.is_relative_to(root) for spelling in variants for root in roots)
