"""Installs what the tests need, then runs lint, types, import rules and tests.

Further arguments go to pytest. What cannot be installed is named; its tests are then skipped,
or fail if CI is set.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from venv_setup import BIN, ROOT, install

TOOLS = ROOT / ".tools"
EXTENSION = ROOT / "vscode-client"
LINUX = sys.platform == "linux"

# Each program, with the package that holds it.
CONDA = {"nvim": "nvim", "hx": "helix", "rg": "ripgrep", "actionlint": "actionlint"}
CONDA |= {"cargo": "rust", "cmake": "cmake"}
CONDA |= {"code-server": "code-server", "bwrap": "bubblewrap"} if LINUX else {}
NODE = {"node": "nodejs>=26"}
APT = {"chromium": "chromium", "tmux": "tmux", "ip": "iproute2", "make": "make", "cc": "gcc"}
APT |= {"git": "git", "unshare": "util-linux"}
# rustup's `cargo` is on PATH even with no toolchain, and then prints no version.
OLDEST = {"nvim": (0, 11), "bwrap": (0, 11), "node": (26, 0), "cargo": (1, 0)}


def is_usable(program: str) -> bool:
    path = shutil.which(program)
    if path is None or program not in OLDEST:
        return path is not None
    said = subprocess.run([path, "--version"], capture_output=True, text=True).stdout
    version = re.search(r"(\d+)\.(\d+)", said)
    return bool(version) and tuple(map(int, version.groups())) >= OLDEST[program]


def install_from_conda(packages: dict[str, str], prefix: Path) -> None:
    conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    missing = [program for program in packages if not is_usable(program)]
    if not (conda and missing) or os.name == "nt":
        return
    print(f"Installing {', '.join(missing)} from conda-forge into .tools", flush=True)
    verb = "install" if (prefix / "conda-meta").exists() else "create"
    wanted = [packages[program] for program in missing]
    subprocess.run(
        [conda, verb, "-qy", "-p", prefix, "--override-channels", "-c", "conda-forge", *wanted]
    )
    # Only these go on PATH, and not all that came with them, such as another Python.
    (TOOLS / "bin").mkdir(parents=True, exist_ok=True)
    for program in [*missing, *["npm"] * ("node" in missing), *["rustc"] * ("cargo" in missing)]:
        if (prefix / "bin" / program).exists():
            (TOOLS / "bin" / program).unlink(missing_ok=True)
            (TOOLS / "bin" / program).symlink_to(prefix / "bin" / program)


def install_from_apt() -> None:
    packages = [package for program, package in APT.items() if not is_usable(program)]
    if packages and shutil.which("apt-get"):
        print(f"Installing {', '.join(packages)} with apt-get", flush=True)
        sudo = ["sudo"] if os.geteuid() and shutil.which("sudo") else []
        subprocess.run([*sudo, "apt-get", "update", "-qq"])
        subprocess.run([*sudo, "apt-get", "install", "-qqy", *packages], stdout=subprocess.DEVNULL)


def passes(command: list[str]) -> bool:
    folder = EXTENSION if command[0] == "npm" else ROOT
    print(f"\n$ {' '.join(command)}", flush=True)
    if program := shutil.which(command[0]):
        return subprocess.run([program, *command[1:]], cwd=folder).returncode == 0
    print(f"{command[0]} is missing, so this was not run.")
    return not os.environ.get("CI")


def main() -> int:
    install("local", "dev")
    system = [os.environ["PATH"], *(["/usr/sbin", "/sbin"] if LINUX else [])]
    os.environ["PATH"] = os.pathsep.join([str(BIN), str(TOOLS / "bin"), *system])
    install_from_apt()
    install_from_conda(CONDA, TOOLS / "conda")
    install_from_conda(NODE, TOOLS / "node")  # Apart, as code-server needs an older one.
    needed = (*CONDA, *NODE, *(APT if LINUX else ()))
    missing = [program for program in needed if not is_usable(program)]
    if missing:
        print(f"Could not get: {', '.join(missing)}. With micromamba on PATH, most are installed.")
    checks = [
        ["ruff", "check"],
        ["ruff", "format", "--check"],
        ["mypy"],
        ["lint-imports", "--no-logo"],
        ["actionlint"],
        ["npm", "ci", "--no-audit", "--no-fund"],
        ["npm", "run", "check"],
        ["pytest", "-q", "-n", "auto", "--dist", "loadgroup", *sys.argv[1:]],
    ]
    failed = [" ".join(command[:3]) for command in checks if not passes(command)]
    print(f"\nFailed: {'; '.join(failed)}" if failed else "\nNo check failed.")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
