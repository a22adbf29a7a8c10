"""A user's machine with nothing on it: an empty home, and none of the developer's own keys."""

import os
import re
import subprocess
import sysconfig
from pathlib import Path

PROGRAM = str(Path(sysconfig.get_path("scripts")) / "ponder-lsp")
FOREIGN = re.compile(
    r"PONDER_|OPENAI_|ANTHROPIC_|XDG_|GIT_(?!SSL)|VIRTUAL_ENV$|OLLAMA_HOST$|AZURE_OPENAI_"
    r"|.*_(API_KEY|API_BASE|BASE_URL)$"
)


def environment(home, **variables):
    """A value of None removes a variable."""
    result = {name: value for name, value in os.environ.items() if not FOREIGN.match(name)}
    for name, folder in {"CONFIG": ".config", "CACHE": ".cache", "STATE": ".local/state"}.items():
        result[f"XDG_{name}_HOME"] = str(Path(home) / folder)
    # Toolchains that live in the real home must still be found.
    for name, folder in {"RUSTUP_HOME": ".rustup", "PYENV_ROOT": ".pyenv"}.items():
        result.setdefault(name, str(Path.home() / folder))
    result |= {"HOME": str(home), "USERPROFILE": str(home)} | variables
    return {name: str(value) for name, value in result.items() if value is not None}


def make_files(root, files):
    for name, content in files.items():
        path = Path(root) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def tree(root):
    """Every file's bytes, to compare before and after."""
    files = (path for path in Path(root).rglob("*") if path.is_file())
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in files}


def git(root, *arguments):
    who = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    done = subprocess.run(["git", *who, *arguments], cwd=root, check=True, capture_output=True)
    return done.stdout.decode()
