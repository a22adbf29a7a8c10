"""`python -m benchmarks.features`: time each feature at two sizes, and update the docs."""

import argparse
import gc
import math
import shutil
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benchmarks import report
from benchmarks.features.bench import Bench
from benchmarks.features.scenarios import SCENARIOS, Timings

FILES, LINES = "5,000 files", "5,000 lines"
CHANGED, STEPS, REPLY = "25 files", "100 steps", "100 kB"


@dataclass(frozen=True)
class Row:
    key: str
    label: str
    size: str
    budget: float | None = None


ROWS = (
    Row("initialize", "Launch to the answer to `initialize`", FILES, 400),
    Row("first_ask", "First ask to its request", FILES),
    Row("later_ask", "Later ask to its request", FILES),
    Row("step", "One step, median", STEPS),
    Row("steps", "All steps", STEPS),
    Row("stream", "A streamed reply", REPLY),
    Row("resume", "Resume", STEPS),
    Row("mention", "Complete `@`", FILES),
    Row("idle_action", "Code action, idle", FILES),
    Row("streaming", "Code action while streaming, p99", REPLY, 20),
    Row("searching", "Code action while searching, p99", FILES, 20),
    Row("syncing", "Code action while the mirror is first copied, p99", FILES, 20),
    Row("cancel", "Cancel: the slowest of waiting, streaming, searching, copying", FILES, 1000),
    Row("cancel_stubborn", "Cancel a command that ignores SIGTERM", FILES, 1000),
    Row("keystroke", "Keystroke and code action, 50 hunks", LINES, 10),
    Row("enter", "The same for Enter, which moves every hunk", LINES, 10),
    Row("read", "`read_file`, the last 1,000 lines", LINES),
    Row("replace", "`replace_in_file`", LINES),
    Row("loose", "`replace_in_file`, inexact", LINES),
    Row("hunks", "`replace_in_file`, 50 times in one file", LINES),
    Row("write", "`write_to_file`", LINES),
    Row("list", "`list_files`", FILES),
    Row("search", "`search_files`", FILES),
    Row("ripgrep", "ripgrep alone", FILES),
    Row("search_ratio", "`search_files` ÷ ripgrep alone", FILES, 1.5),
    Row("stage", "Stage an edit in each file", CHANGED),
    Row("show", "Show the diff", CHANGED),
    Row("accept", "Accept one hunk", LINES),
    Row("accept_all", "Accept all: open, edit and save", CHANGED),
    Row("undo", "Undo that", CHANGED),
    Row("cli_start", "Command line: launch to request", FILES),
    Row("cli_continue", "Command line: the same with `--continue`", STEPS),
    Row("cli_steps", "Command line: all steps", STEPS),
    Row("cli_apply", "Command line: a whole run with `--apply`", CHANGED),
    Row("cli_stream", "Command line: a streamed reply, to exit", REPLY),
)


def measure(
    scale: int, rounds: int, scenarios: list[Callable[[Bench], Timings]]
) -> dict[str, float]:
    best: dict[str, float] = {}
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder).resolve(), scale)
        for scenario in scenarios * rounds:
            bench.forget()
            gc.collect()
            for key, value in scenario(bench):
                print(f"{scale}x {key} {value:.1f}", file=sys.stderr)
                best[key] = min(value, best.get(key, math.inf))
    if "search" in best:
        best["search_ratio"] = best["search"] / best["ripgrep"]
    return best


def cells(row: Row, usual: float, large: float) -> list[str]:
    verdict = "met" if row.budget and max(usual, large) < row.budget else "**missed**"
    budget = f"{row.budget}: {verdict}" if row.budget else ""
    return [
        row.label,
        row.size,
        *map(report.figure, (usual, large)),
        f"{large / usual:.1f}×",
        budget,
    ]


def main() -> None:
    named = {scenario.__name__: scenario for scenario in SCENARIOS}
    parser = argparse.ArgumentParser(prog="python -m benchmarks.features")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=named, help="and leave the docs alone")
    options = parser.parse_args()
    if not shutil.which("rg"):
        raise SystemExit("Search is compared with ripgrep. Put `rg` on PATH.")
    # This process plays the editor and the model. Its own pauses would count against the server.
    gc.disable()
    sys.setswitchinterval(0.0005)
    scenarios = [named[name] for name in options.only or named]
    usual, large = (measure(scale, options.rounds, scenarios) for scale in (1, 10))
    rows = [cells(row, usual[row.key], large[row.key]) for row in ROWS if row.key in usual]
    text = report.table(["", "usual size", "usual, ms", "ten times, ms", "growth", "budget"], rows)
    if options.only:
        print(text)
    else:
        report.publish("features", f"{text}\n\nBest of {options.rounds} rounds. {report.machine()}")


if __name__ == "__main__":
    main()
