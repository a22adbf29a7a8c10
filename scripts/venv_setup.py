"""The checkout's own virtual environment, made with nothing but Python."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")


def is_current() -> bool:
    """Whether it has pip, and was made for this release of Python."""
    python = shutil.which("python", path=BIN)
    test = f"import pip, sys; sys.exit(sys.version_info[:2] != {sys.version_info[:2]})"
    return bool(python) and not subprocess.run([python, "-c", test], capture_output=True).returncode


def install(*extras: str) -> None:
    if sys.version_info < (3, 15):
        sys.exit("ponder-lsp needs Python 3.15 or later.")
    if not is_current():
        made = subprocess.run([sys.executable, "-m", "venv", "--clear", VENV], check=False)
        if made.returncode:
            sys.exit("Could not make .venv. On Debian or Ubuntu, install python3-venv first.")
    target = f".[{','.join(extras)}]" if extras else "."
    print(f"Installing {target} into .venv", flush=True)
    command = [BIN / "python", "-m", "pip", "install", "-q", "--disable-pip-version-check"]
    if subprocess.run([*command, "-e", target], cwd=ROOT, check=False).returncode:
        sys.exit("pip failed; its message is above.")
