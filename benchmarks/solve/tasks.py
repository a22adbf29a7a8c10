"""A task: a small project with something to do in it, and the hidden tests that judge the result.

A project's folder holds its correct code, and `hidden.py`, which no agent sees.
"""

import re
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
Edit = Sequence[str]
"""A file, the text to find in it once, and the text to put there."""


@dataclass(frozen=True)
class Task:
    name: str
    kind: str
    project: str
    prompt: str
    visible: str = ""
    hidden: str = ""
    plant: Sequence[Edit] = ()
    solution: Sequence[Edit] = ()
    rename: Sequence[str] = ()
    right: str = ""
    wrong: str = ""
    """What a wrong answer says, or one that only pastes the file."""

    @property
    def sources(self) -> list[Path]:
        found = (HERE / "projects" / self.project).glob("*.py")
        return sorted(path for path in found if path.name != "hidden.py")

    @property
    def relevant_files(self) -> list[str]:
        """Those that the reference solution changes; for a question, all."""
        edited = {name for name, _, _ in (*self.plant, *self.solution)}
        edited |= {p.name for p in self.sources if self._renamed(p.read_text()) != p.read_text()}
        return sorted(edited or (path.name for path in self.sources))

    def lay_out(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        for source in self.sources:
            shutil.copy(source, folder)
        for name, old, new in self.plant:
            replace_once(folder / name, old, new)
        if self.visible:
            (folder / "test_task.py").write_text(self.visible)

    def solve(self, folder: Path) -> None:
        """The reference solution, which shows that the task can be done."""
        for source in self.sources:
            (folder / source.name).write_text(self._renamed(source.read_text()))
        for name, old, new in self.solution:
            replace_once(folder / name, old, new)

    def passes(self, folder: Path, answers: Sequence[str]) -> bool:
        """The whole project must still work, after a question too."""
        if self.right and not any(
            re.search(self.right, text) and not re.search(self.wrong, text) for text in answers
        ):
            return False
        for source in self.sources:
            path = folder / source.name
            if not path.is_file() or self._renamed(text := path.read_text()) != text:
                return False
        suite = self._renamed((HERE / "projects" / self.project / "hidden.py").read_text())
        (folder / "test_hidden.py").write_text("\n\n".join((suite, self.hidden)))
        (folder / "test_task.py").write_text(self.visible)
        command = [sys.executable, "-B", "-m", "pytest", "-q", "--noconftest", "-c", "/dev/null"]
        command += ["--disable-plugin-autoload", "-p", "no:cacheprovider", "--rootdir", "."]
        try:
            run = subprocess.run(
                [*command, "test_hidden.py", "test_task.py"],
                cwd=folder,
                capture_output=True,
                timeout=120,
            )
        except subprocess.TimeoutExpired:
            return False
        return run.returncode == 0

    def _renamed(self, text: str) -> str:
        return re.sub(rf"\b{self.rename[0]}\b", self.rename[1], text) if self.rename else text


def load(group: str) -> list[Task]:
    """`scored` or `tuning`."""
    table = tomllib.loads((HERE / f"{group}.toml").read_text())
    return [Task(name, **fields) for name, fields in table.items()]


def replace_once(path: Path, old: str, new: str) -> None:
    text = path.read_text()
    if text.count(old) != 1:
        raise ValueError(f"{path.name} holds {old!r} {text.count(old)} times, not once.")
    path.write_text(text.replace(old, new))
