"""Distinguishes a virtual environment that the user created from one that came with the project.

Activating an environment puts its programs ahead of the system's, so a repository must not be able
to supply one.
"""

import os
import re
import subprocess
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from ponder_lsp.workspace.git_root import find_git_root
from ponder_lsp.workspace.shadow.programs import system_program
from ponder_lsp.workspace.shadow.venvs import SCRIPTS

CODE_PATHS = ("pyvenv.cfg", "bin", "Scripts", "lib", "lib64")
"""What decides which code runs. A tracked `.gitkeep` or `.gitignore` does not."""
PATH_AT_LINE_END = re.compile(r"""(?<=[ "'=])(?=((?:/|[A-Za-z]:\\).{1,1024}$))""", re.MULTILINE)
GIT_TIMEOUT_SECONDS = 5
MAX_READ_BYTES = 16_384


def is_user_venv(venv: Path) -> bool:
    """Whether `venv` was created on this machine, and git tracks no code in it or link to it."""
    target = Path(os.path.realpath(venv))
    if not _has_interpreter(target):
        return False
    if venv.is_symlink() and _is_tracked(Path(os.path.realpath(venv.parent)), [venv.name]):
        return False
    is_tracked = _is_tracked(target, CODE_PATHS)
    if is_tracked:
        return False
    return _records_own_path(venv, target) or (is_tracked is False and _postdates_checkout(target))


def _has_interpreter(venv: Path) -> bool:
    """A real one is a link or a binary, which an accepted edit cannot create."""
    python = venv / SCRIPTS / ("python.exe" if SCRIPTS == "Scripts" else "python")
    return python.is_symlink() or b"\0" in _read_head(python)


def _records_own_path(venv: Path, target: Path) -> bool:
    """venv, virtualenv and uv write down the absolute path, which an archive cannot foresee."""
    text = b"\n".join(_read_head(target / name) for name in ("pyvenv.cfg", f"{SCRIPTS}/activate"))
    own_paths = {os.path.normcase(path) for path in (venv, target)}
    return any(
        os.path.normcase(os.path.normpath(path.rstrip("\"')\r"))) in own_paths
        for path in PATH_AT_LINE_END.findall(os.fsdecode(text))
    )


def _postdates_checkout(venv: Path) -> bool:
    """Covers a relocatable or moved environment. An unpacked one is older than `git init`."""
    git_path = venv.parent / ".git"
    try:
        entries = [git_path] if git_path.is_file() else list(git_path.iterdir())
        created = min(entry.lstat().st_ctime_ns for entry in entries)
        return (venv / "pyvenv.cfg").stat().st_ctime_ns > created
    except OSError, ValueError:
        return False


def _is_tracked(directory: Path, names: Sequence[str]) -> bool | None:
    """Whether git tracks one of `names` in `directory`. None without git or a repository."""
    top = find_git_root(directory)
    if top is None:
        return None
    pointer = os.fsdecode(_read_head(top / ".git")).removeprefix("gitdir:").strip()
    git_directory = top / (pointer or ".git")
    try:
        status = (git_directory / "index").stat()
    except OSError, ValueError:
        return None
    paths = tuple((directory / name).relative_to(top).as_posix() for name in names)
    return _query_index(top, git_directory, paths, (status.st_ino, status.st_ctime_ns))


@lru_cache(maxsize=32)
def _query_index(
    top: Path, git_directory: Path, paths: tuple[str, ...], index_version: tuple[int, int]
) -> bool | None:
    """`index_version` is only part of the cache key."""
    git = system_program("git", [top])
    if git is None:
        return None
    # Reading the index starts the repository's fsmonitor hook, and can start a lazy fetch.
    command = [git, "-c", "core.fsmonitor=", f"--git-dir={git_directory}", "--work-tree=."]
    command += ["ls-files", "--", *(f":(literal,icase){path}" for path in paths)]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    try:
        result = subprocess.run(
            command,
            cwd=top,
            env=environment | {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=GIT_TIMEOUT_SECONDS,
            check=True,
        )
    except OSError, subprocess.SubprocessError:
        return None
    return bool(result.stdout)


def _read_head(path: Path) -> bytes:
    """Empty unless `path` is a readable regular file."""
    if path.is_symlink() or not os.path.isfile(path) or not os.access(path, os.R_OK):
        return b""
    with path.open("rb") as file:
        return file.read(MAX_READ_BYTES)
