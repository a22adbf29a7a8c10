"""The small repository that every agent works in."""

import random
import re
import shutil
import subprocess
from pathlib import Path

BROKEN = 'def add(a, b):\n    """Add two numbers."""\n    return a - b\n'
FIXED = BROKEN.replace("a - b", "a + b")
MARKS_IN_A_FILE = 50


def module(number: int) -> str:
    """200 lines and 8,300 bytes, with a mark on every fourth line to show up any cut."""
    pick = random.Random(number).randrange
    return "".join(
        f"def scale_{number:02}_{line:02}(value, offset={pick(100, 999)}, factor={pick(10, 99)}):\n"
        f"    # mark_{number:02}_{line:02} keeps the result within safe bounds\n"
        f"    return min(value * factor + offset, {pick(10**18, 10**19)}) - 1\n\n"
        for line in range(MARKS_IN_A_FILE)
    )


def whole_files(body: bytes) -> set[int]:
    """The numbers of the modules that a request holds uncut."""
    marks: dict[bytes, set[bytes]] = {}
    for number, line in re.findall(rb"# mark_(\d\d)_(\d\d) keeps", body):
        marks.setdefault(number, set()).add(line)
    return {int(number) for number, lines in marks.items() if len(lines) == MARKS_IN_A_FILE}


def create(root: Path, modules: int, environment: dict[str, str]) -> list[str]:
    """Make it afresh, with one commit. Returns the modules' paths."""
    shutil.rmtree(root, ignore_errors=True)
    (root / "pkg").mkdir(parents=True)
    (root / "calc.py").write_text(BROKEN)
    paths = [f"pkg/mod_{number:02}.py" for number in range(modules)]
    for number, path in enumerate(paths):
        (root / path).write_text(module(number))
    steps = "init -q -b main", "config user.name Bench", "config user.email bench@example.com"
    for step in (*steps, "add .", "commit -q -m Start"):
        subprocess.run(["git", *step.split()], cwd=root, env=environment, check=True)
    return paths
