"""The shell and the variables that a command gets: the project's own, and never ours."""

import os
import sys
import tomllib
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ponder_lsp.workspace.shadow.programs import (
    get_search_path,
    is_inside,
    join_search_path,
)
from ponder_lsp.workspace.shadow.programs import system_program as system_program
from ponder_lsp.workspace.shadow.venvs import SCRIPTS, find_venv_candidates, is_venv
lazy from ponder_lsp.workspace.shadow.keeper import SHELL_FLAG
lazy from ponder_lsp.workspace.shadow.venv_origin import is_user_venv

UNATTENDED = {
    "PAGER": "cat",
    "GIT_PAGER": "cat",
    "MANPAGER": "cat",
    "EDITOR": "false",
    "VISUAL": "false",
    "GIT_EDITOR": "false",
    "GIT_MERGE_AUTOEDIT": "no",
    "GIT_TERMINAL_PROMPT": "0",
    "TERM": "dumb",
    "NO_COLOR": "1",
    "PYTHONUNBUFFERED": "1",
    "PYTHONIOENCODING": "utf-8",
}

DROPPED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "CDPATH", "OLDPWD", "FORCE_COLOR")
"""These would lead a command out of its folder, or fill its output with escapes."""


def project_environment(
    root: Path, inherited: Mapping[str, str], staged_paths: Collection[Path] = ()
) -> dict[str, str]:
    """`staged_paths` are the files that the proposal changes."""
    environment = {name: value for name, value in inherited.items() if name not in DROPPED}

    def is_excluded(venv: Path) -> bool:
        """The server's own environment, or one that the repository or the model supplied."""
        if is_inside(venv, [root]):
            return _has_staged_programs(venv, staged_paths) or not is_user_venv(venv)
        return _same(sys.prefix, venv) and is_venv(venv)

    # An editor or direnv can activate a repository's environment without asking.
    path = [
        entry
        for entry in get_search_path(environment)
        if not (_is_scripts_directory(entry) and is_excluded(Path(entry).parent))
    ]
    if (active := environment.get("VIRTUAL_ENV")) and is_excluded(root / active):
        del environment["VIRTUAL_ENV"]
    for venv in find_venv_candidates(root, environment):
        if not (is_inside(venv, [root]) and is_excluded(venv)):
            environment["VIRTUAL_ENV"] = str(venv)
            environment.pop("PYTHONHOME", None)
            path.insert(0, str(venv / SCRIPTS))
            break
    environment |= _cargo_folder(root, environment)
    return environment | UNATTENDED | join_search_path(path) | {"PWD": str(root)}


def get_mcp_search_path(root: Path) -> list[str]:
    """Our own PATH without the workspace's directories, except an environment of the user's."""
    # The home directory is no repository's, and holds the user's own tools.
    roots = [] if Path.home().is_relative_to(root) else [root]
    return [
        entry
        for entry in get_search_path(os.environ)
        if not is_inside(Path(entry), roots)
        or (_is_scripts_directory(entry) and is_user_venv(Path(entry).parent))
    ]


def shell_program(roots: Sequence[Path]) -> tuple[str, str]:
    """The shell, and its flag that takes a command."""
    if sys.platform != "win32":
        return system_program("bash", roots) or "/bin/sh", "-c"
    # The bash.exe on PATH is WSL's, which is another machine.
    git = system_program("git.exe", roots)
    if git and (bash := Path(git).parent.parent / "bin" / "bash.exe").exists():
        return str(bash), "-c"
    return os.environ.get("COMSPEC", "cmd.exe"), SHELL_FLAG


def _cargo_folder(root: Path, environment: Mapping[str, str]) -> dict[str, str]:
    """The build folder that cargo's files name, as a variable, so that it is shadowed too."""
    if os.path.exists(root / "Cargo.toml") and "CARGO_BUILD_TARGET_DIR" not in environment:
        home = Path(environment.get("CARGO_HOME") or Path.home() / ".cargo")
        for folder in (*(parent / ".cargo" for parent in (root, *root.parents)), home):
            with suppress(OSError, ValueError, KeyError, TypeError):
                file = folder / "config.toml"
                text = file.read_text("utf-8") if file.is_file() else ""
                target = tomllib.loads(text)["build"]["target-dir"]
                return {"CARGO_BUILD_TARGET_DIR": os.path.realpath(folder.parent / target)}
    return {}


def _is_scripts_directory(entry: str) -> bool:
    return Path(entry).name == SCRIPTS and is_venv(Path(entry).parent)


def _has_staged_programs(venv: Path, staged_paths: Collection[Path]) -> bool:
    if not staged_paths:
        return False
    targets = [Path(os.path.realpath(venv / name)) for name in (SCRIPTS, "pyvenv.cfg")]
    return any(path.is_relative_to(target) for path in staged_paths for target in targets)


def _same(entry: str, folder: Path) -> bool:
    return bool(entry) and os.path.realpath(entry) == os.path.realpath(folder)
