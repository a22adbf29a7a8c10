"""Which real folders a shadow stands in for. All is read from files: we never run git."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ponder_lsp.folders import cache_folder
from ponder_lsp.workspace.git_root import find_git_root
from ponder_lsp.workspace.ignore import Ignores

BUILD_VARIABLES = ("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR")
VENV_VARIABLES = ("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT")
OUTPUT_LINKS = (".venv", "venv", "node_modules", "target", "build", "dist")


@dataclass(frozen=True)
class Area:
    path: Path
    kind: Literal["project", "git", "output"]
    """`git` is a worktree's repository; `output` is a build folder or environment kept outside."""


def find_areas(roots: Sequence[Path], environment: Mapping[str, str]) -> tuple[Area, ...]:
    """None of them lies inside another."""
    tops = [_top(root) for root in roots]
    found = [Area(top, "project") for top in tops]
    found += [Area(folder, "git") for top in tops if (folder := _repository(top))]
    for root in roots:
        outputs = (Path(os.path.realpath(root / name)) for name in _outputs(root, environment))
        # A repository can aim these anywhere, so they must not take in the project or the home.
        found += [
            Area(output, "output")
            for output in outputs
            if not any(p.is_relative_to(output) for p in (*tops, Path.home(), cache_folder()))
            and not os.path.isfile(output)
        ]
    areas: list[Area] = []
    for area in sorted(found, key=lambda area: len(area.path.parts)):
        if not any(area.path.is_relative_to(outer.path) for outer in areas):
            areas.append(area)
    return tuple(areas)


def area_of(path: Path, areas: Sequence[Area]) -> Area | None:
    return next((area for area in areas if path.is_relative_to(area.path)), None)


def _top(root: Path) -> Path:
    """The repository around a folder: git, and a monorepo's tools, look upwards."""
    top = find_git_root(root) or root
    is_home = Path.home().is_relative_to(top)  # A repository of dotfiles is not the project.
    return root if is_home or Ignores(top).ignores(root, True) else top


def find_git_directory(top: Path) -> Path:
    pointer = _read(top / ".git")
    return top / (
        pointer.removeprefix("gitdir:").strip() if pointer.startswith("gitdir:") else ".git"
    )


def _repository(top: Path) -> Path | None:
    folder = find_git_directory(top)
    folder = Path(os.path.realpath(folder / _read(folder / "commondir").strip()))
    return folder if os.path.isfile(folder / "HEAD") else None


def _outputs(root: Path, environment: Mapping[str, str]) -> Iterator[str]:
    yield from filter(None, map(environment.get, BUILD_VARIABLES))
    for venv in filter(None, map(environment.get, VENV_VARIABLES)):
        if os.path.exists(root / venv / "pyvenv.cfg"):
            yield venv
    yield from (name for name in OUTPUT_LINKS if os.path.islink(root / name))


def _read(file: Path) -> str:
    try:
        return os.fsdecode(file.read_bytes()) if file.is_file() else ""
    except OSError:
        return ""
