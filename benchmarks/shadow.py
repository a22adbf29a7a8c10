"""What the shadow adds to a command. Run with `python -m benchmarks.shadow`."""

import asyncio
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.report import figure, machine, publish, table
from ponder_lsp.settings.schema import Settings
from ponder_lsp.settings.secrets import Secrets
from ponder_lsp.workspace.shadow.environment import shell_program
from ponder_lsp.workspace.shadow.shell import Order, Shell, describe
from ponder_lsp.workspace.workspace import Workspace

SIZES = (5_000, 50_000)
RUNS = 9
COMMAND = "true"
METHOD = f"""\
Milliseconds that the shadow adds to `{COMMAND}`, over the same shell started bare: the best of \
{RUNS} runs, with the median in brackets. The project is a git repository of 2 kB files, 20 to a \
folder, none of them ignored, with five files staged. Waiting for a fresh time stamp is left out \
of the other rows; it arises only when a file changes twice within one second. The budgets are 50 \
on the overlay, and 150 and 1,000 on a warm mirror."""


def make_project(root: Path, size: int) -> list[Path]:
    paths = [root / f"src/p{n // 400}/m{n // 20}/f{n}.py" for n in range(size)]
    for number, path in enumerate(paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"value = {number}\n" + "# filler\n" * 220)
    git = ["git", "-c", "user.name=b", "-c", "user.email=b@example.invalid", "-c", "gc.auto=0"]
    for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "first"]):
        subprocess.run(git + arguments, cwd=root, check=True)
    return paths


def bare(root: Path) -> float:
    start = time.perf_counter()
    subprocess.run([*shell_program([root]), COMMAND], cwd=root, check=True)
    return time.perf_counter() - start


def summary(seconds: list[float]) -> str:
    return f"{figure(min(seconds) * 1e3)} ({figure(statistics.median(seconds) * 1e3)})"


async def measure(root: Path, paths: list[Path], backend: str) -> dict[str, str]:
    workspace = Workspace([root])
    shell = Shell(workspace)
    order = Order(
        COMMAND, Settings(shadow=backend), dict(os.environ), Secrets(), lambda event: None
    )
    baseline = min(bare(root) for _ in range(RUNS))
    waits = []

    def edit(run: int) -> None:
        for path in paths[:: len(paths) // 5]:
            workspace.stage(path, (f"value = {run}.5\n", *workspace.text(path)[1:]))

    async def added() -> float:
        start = time.perf_counter()
        result = await shell.run(order, 600)
        elapsed = time.perf_counter() - start
        assert result.ok, result.text
        waits.append(result.waited)
        return elapsed - result.waited - baseline

    async def repeated(before: Callable[[int], None]) -> str:
        times = []
        for run in range(RUNS):
            before(run)
            times.append(await added())
        return summary(times)

    rows = {"first command ever (one run)": figure(await added() * 1e3)}
    waits.clear()
    rows["after an edit to each of the five"] = await repeated(edit)
    rows["longest wait for a fresh time stamp"] = figure(max(waits) * 1e3)
    await added()
    rows["with nothing changed"] = await repeated(lambda run: None)
    await shell.close()
    shell = Shell(workspace)
    rows["first command after a restart (one run)"] = figure(await added() * 1e3)
    await shell.close()
    return {f"{backend}: {label}": value for label, value in rows.items()}


def main() -> None:
    columns = []
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["XDG_CACHE_HOME"] = f"{folder}/cache"
            root = Path(folder).resolve() / "project"
            paths = make_project(root, size)
            columns.append({})
            for backend in ("overlay", "mirror"):
                if (found := describe(root, Settings(shadow=backend))[0]).startswith(backend):
                    columns[-1] |= asyncio.run(measure(root, paths, backend))
                else:
                    print(found)
    rows = [(label, *(column[label] for column in columns)) for label in columns[0]]
    header = ("", *(f"{size:,} files" for size in SIZES))
    publish("shadow", f"{METHOD}\n\n{table(header, rows)}\n\n{machine()}")


if __name__ == "__main__":
    main()
