"""A generated workspace of a given size, with a scripted model and a scratch home."""

import subprocess
from collections.abc import Callable
from pathlib import Path
from time import perf_counter, sleep

from benchmarks.editor import PROGRAM, Editor, pointed_at
from benchmarks.model import Model, Reply, call
from benchmarks.peers.isolation import scratch_environment

DONE = Reply("Done.")
SETTINGS = {"PONDER_MAX_STEPS": "2000", "PONDER_CONTEXT_TOKENS": "2000000"}


def module(number: int) -> str:
    body = "".join(f"def step_{n}(value):\n    return value * {n}\n\n\n" for n in range(10))
    return f"{body}NUMBER = {number}\n"


def long_text(lines: int) -> str:
    return "".join(f"value_{line} = scale({line}, offset=7)\n" for line in range(lines))


def timed(action: Callable[[], object]) -> float:
    started = perf_counter()
    action()
    return (perf_counter() - started) * 1000


def require(condition: object, fault: str) -> None:
    if not condition:
        raise RuntimeError(f"The job was not done: {fault}.")


class Bench:
    def __init__(self, folder: Path, scale: int) -> None:
        self.folder, self.root = folder, folder / "workspace"
        self.files = self.lines = 5000 * scale
        self.changed, self.steps, self.streamed = 25 * scale, 100 * scale, 100_000 * scale
        self.model = Model()
        self.paths = [f"src/p{n // 2500}/m{n // 50}/f{n}.py" for n in range(self.files)]
        self.write_modules(self.files)
        self.long = self.root / "long.py"
        self.long.write_text(long_text(self.lines))
        self.homes = 0
        self.forget()
        subprocess.run(["git", "init", "-q"], cwd=self.root, env=self.environment, check=True)

    def write_modules(self, count: int) -> None:
        for number, path in enumerate(self.paths[:count]):
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_text(module(number))

    def forget(self) -> None:
        """Move to a home with no conversations and no mirror."""
        self.homes += 1
        home = scratch_environment(self.folder / f"home{self.homes}")
        self.environment = home | pointed_at(self.model.url) | SETTINGS

    def editor(self, **settings: object) -> Editor:
        """A server that has had a second to warm up."""
        editor = Editor(self.root, self.environment, settings=settings)
        sleep(1)
        return editor

    def terminal(self, script: list[Reply], *arguments: str) -> float:
        """Milliseconds for a whole `ponder-lsp ask`."""
        self.model.play(script)
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "check": True}
        self.started = perf_counter()
        subprocess.run([PROGRAM, "ask", *arguments], cwd=self.root, env=self.environment, **quiet)
        return (perf_counter() - self.started) * 1000

    def until_request(self, started: float) -> float:
        return (self.model.tasks()[0].arrived - started) * 1000

    def reads(self) -> list[Reply]:
        return [*(call("read_file", file_path=path) for path in self.paths[: self.steps]), DONE]

    def searches(self, count: int) -> list[Reply]:
        """Each has one match, so the whole workspace is read."""
        return [*(call("search_files", pattern=f"NUMBER = {n}$") for n in range(count)), DONE]

    def edits(self) -> list[Reply]:
        paths = self.paths[: self.changed]
        return [together([replace(path, "NUMBER =", "COUNT =") for path in paths]), DONE]

    def count_edited(self) -> int:
        return sum("COUNT" in (self.root / path).read_text() for path in self.paths[: self.changed])

    def stream(self) -> Reply:
        """Four characters to a chunk, as a model sends them, but with no pause between."""
        sentence = "The `scale` helper is called once for each row.\n\n"
        return Reply((sentence * (self.streamed // len(sentence))).strip(), piece=4)


def replace(path: str, old: str, new: str) -> Reply:
    return call("replace_in_file", file_path=path, old_string=old, new_string=new)


def together(replies: list[Reply]) -> Reply:
    return Reply(calls=tuple(one for reply in replies for one in reply.calls))
