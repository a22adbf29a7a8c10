"""Where the product keeps its own files: always outside the workspace."""

import hashlib
import os
from pathlib import Path
lazy import tempfile

import platformdirs

APP = "ponder-lsp"


def config_folder() -> Path:
    return platformdirs.user_config_path(APP, appauthor=False)


def cache_folder() -> Path:
    return platformdirs.user_cache_path(APP, appauthor=False)


def state_folder() -> Path:
    return platformdirs.user_state_path(APP, appauthor=False)


def project_name(root: Path) -> str:
    """A folder name that is this workspace's alone."""
    return hashlib.sha256(os.fsencode(root)).hexdigest()[:16]


def write_private(path: Path, content: str | bytes) -> None:
    """Replace a file in one step, readable by the user alone."""
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    descriptor, temporary_name = tempfile.mkstemp(dir=path.parent)
    try:
        with open(descriptor, "wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(descriptor)
        os.replace(temporary_name, path.resolve())
    finally:
        Path(temporary_name).unlink(missing_ok=True)
