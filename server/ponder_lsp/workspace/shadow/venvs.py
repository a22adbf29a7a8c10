"""Finds a project's Python environment from files alone: asking its tools would run them."""

import base64
import hashlib
import os
import sys
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import platformdirs

SCRIPTS = "Scripts" if sys.platform == "win32" else "bin"


def is_venv(folder: Path) -> bool:
    return os.path.isfile(folder / "pyvenv.cfg")


def find_venv_candidates(root: Path, environment: Mapping[str, str]) -> list[Path]:
    """In order of preference."""
    candidates = [root / ".venv", root / "venv", root / "env"]
    # Poetry and Pipenv find theirs by the project's path, and would find none from a mirror.
    if "VIRTUAL_ENV" not in environment:
        with suppress(OSError, ValueError):
            candidates += _poetry(root, environment)
            candidates += _pipenv(root, environment)
    return list(filter(is_venv, candidates))


def _poetry(root: Path, environment: Mapping[str, str]) -> Iterator[Path]:
    if os.path.exists(root / "poetry.lock"):
        cache = environment.get("POETRY_CACHE_DIR") or platformdirs.user_cache_path(
            "pypoetry", False
        )
        home = Path(environment.get("POETRY_VIRTUALENVS_PATH") or Path(cache, "virtualenvs"))
        digest = hashlib.sha256(os.fsencode(os.path.normcase(root))).digest()
        mark = base64.urlsafe_b64encode(digest).decode()[:8]
        if (choices := home / "envs.toml").is_file():
            for name, chosen in tomllib.loads(choices.read_text("utf-8")).items():
                if name.endswith(mark):
                    yield home / f"{name}-py{chosen.get('minor')}"
        yield from sorted(home.glob(f"*-{mark}-py*"), key=os.path.getmtime, reverse=True)


def _pipenv(root: Path, environment: Mapping[str, str]) -> Iterator[Path]:
    if os.path.exists(root / "Pipfile"):
        data = Path(environment.get("XDG_DATA_HOME") or Path.home() / ".local/share")
        usual = Path.home() / ".virtualenvs" if os.name == "nt" else data / "virtualenvs"
        for mark in Path(environment.get("WORKON_HOME") or usual).expanduser().glob("*/.project"):
            if os.path.realpath(os.fsdecode(mark.read_bytes()).strip()) == str(root):
                yield mark.parent
