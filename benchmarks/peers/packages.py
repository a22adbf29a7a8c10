"""Each agent's package, from its makers, at a pinned version.

`python -m benchmarks.peers.packages [NAME ...]` installs them ahead of a benchmark.
"""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import platformdirs

from benchmarks.peers.isolation import isolated, scratch_environment

NODE = 26


@dataclass(frozen=True)
class Package:
    registry: Literal["pypi", "npm"]
    name: str
    version: str
    program: str
    python: str = sys.executable


PACKAGES = {
    "mini": Package("pypi", "mini-swe-agent", "2.4.6", "bin/mini"),
    "codex": Package("npm", "@openai/codex", "0.177.4", "node_modules/.bin/codex"),
    "cline": Package("npm", "cline", "3.0.76", "node_modules/cline/bin/cline"),
    "opencode": Package("npm", "opencode-ai", "1.19.5", "node_modules/.bin/opencode"),
    "aider": Package("pypi", "aider-chat", "0.86.2", "bin/aider", python=">=3.10,<3.13"),
}


def peers_folder() -> Path:
    """`PONDER_PEERS`, or a folder in the user's cache."""
    cache = platformdirs.user_cache_path("ponder-lsp-peers")
    return Path(os.environ.get("PONDER_PEERS") or cache).resolve()


def install(name: str, folder: Path | None = None) -> Path:
    """The path of an agent's program, installed in `folder`/`name` unless it is there already."""
    package = PACKAGES[name]
    target = (folder or peers_folder()) / name
    if package.registry == "pypi":
        install_python(target, f"{package.name}=={package.version}", package.python)
        return target / package.program
    require_node()
    stamp = target / f"installed-{package.version}"
    if not stamp.exists():
        install_node(target, package)
        stamp.touch()
    return target / package.program


def install_python(venv: Path, requirement: str | Path, python: str = sys.executable) -> None:
    """With bytecode, as pip would leave it."""
    if not (venv / "pyvenv.cfg").exists():
        uv("venv", "--no-project", "--python", python, venv)
    uv("pip", "install", "--compile-bytecode", "--python", venv / "bin" / "python", requirement)


def uv(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *arguments], check=True)


def install_node(target: Path, package: Package) -> None:
    target.mkdir(parents=True, exist_ok=True)
    quiet = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
    wanted = f"{package.name}@{package.version}"
    subprocess.run(["npm", "install", "--prefix", target, *quiet, wanted], check=True)
    # The script puts the binary in place, and needs no network for that.
    script = target / "node_modules" / package.name / "postinstall.mjs"
    if script.exists():
        home = target.with_name(f"{target.name}-home")
        environment = scratch_environment(home)
        subprocess.run(isolated(["node", script]), cwd=script.parent, env=environment, check=True)
        shutil.rmtree(home)


def require_node() -> None:
    found = shutil.which("node") and subprocess.check_output(["node", "--version"], text=True)
    if not found or int(found[1:].split(".")[0]) < NODE:
        raise SystemExit(f"Codex, Cline and opencode need Node {NODE} or later. Put it on PATH.")


def installed_mib(folder: Path) -> float:
    """Space on disk, without the Python or Node runtime."""
    return int(subprocess.check_output(["du", "-sk", folder]).split()[0]) / 1024


if __name__ == "__main__":
    for wanted in sys.argv[1:] or PACKAGES:
        print(install(wanted))
