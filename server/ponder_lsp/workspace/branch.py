"""Which git branch a folder is on, read without starting git."""

import os
from pathlib import Path

from ponder_lsp.workspace.git_root import find_git_root


def branch(root: Path) -> str | None:
    """None with no repository, and on a detached HEAD, as in the middle of a rebase."""
    if (git_root := find_git_root(root)) is None:
        return None
    git = git_root / ".git"
    try:
        if git.is_file():
            git = git.parent / os.fsdecode(git.read_bytes()).removeprefix("gitdir:").strip()
        head = (git / "HEAD").read_text(errors="replace").strip()
    except OSError:
        return None
    return head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else None
