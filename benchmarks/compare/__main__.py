"""`python -m benchmarks.compare`: install every agent, measure them in turns, update the docs."""

import argparse
import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import report
from benchmarks.compare.agents import AGENTS
from benchmarks.compare.chart import chart
from benchmarks.compare.measures import Results, figures_table, targets_table
from benchmarks.compare.servers import SERVERS
from benchmarks.peers import packages
from benchmarks.peers.isolation import isolated

TIMED = ("fix", "reads30", "rested", "hurried")
ONCE = ("memory", "server_memory", "reads100")
# Aider's prompt stands in for a server, but its memory there is that of its command line.
ONLY = {"rested": SERVERS, "hurried": SERVERS, "server_memory": set(SERVERS) - {"aider"}}
CHART = report.PAGE.parent / "images" / "performance.svg"


def install(name: str, scratch: Path) -> tuple[Path, Path]:
    """The program, and the folder that holds all of it. Ours comes from a freshly built wheel."""
    if name != "ponder":
        return packages.install(name), packages.peers_folder() / name
    packages.uv("build", "--wheel", "--out-dir", scratch / "dist", report.ROOT)
    packages.install_python(scratch / "venv", next((scratch / "dist").glob("*.whl")))
    return scratch / "venv" / "bin" / "ponder-lsp", scratch / "venv"


def trial(name: str, program: Path, scenario: str, scratch: Path) -> dict[str, float]:
    scratch.mkdir(exist_ok=True)
    command = [sys.executable, "-m", "benchmarks.compare.trial", name, program, scenario, scratch]
    quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    run = subprocess.run(isolated(command), cwd=report.ROOT, timeout=300, **quiet)
    if run.returncode:
        raise SystemExit(
            f"{run.stdout[-3000:].decode(errors='replace')}\n{name}: {scenario} failed"
        )
    figures = json.loads((scratch / "figures.json").read_text())
    print(name, scenario, {key: round(value, 1) for key, value in figures.items()}, file=sys.stderr)
    return figures


def measure(names: list[str], rounds: int, scratch: Path) -> Results:
    programs, results = {}, {}
    for name in names:
        programs[name], folder = install(name, scratch)
        results[name] = {"size": packages.installed_mib(folder)}
        trial(name, programs[name], "fix", scratch / name)  # Fills its caches; not counted.
    for scenario in (*TIMED * rounds, *ONCE):
        for name in (name for name in names if name in ONLY.get(scenario, names)):
            for key, value in trial(name, programs[name], scenario, scratch / name).items():
                results[name][key] = min(value, results[name].get(key, math.inf))
    return results


def publish(results: Results, rounds: int) -> None:
    versions = ", ".join(f"{AGENTS[n][0]} {one.version}" for n, one in packages.PACKAGES.items())
    note = f"{versions}. Best of {rounds} rounds. {report.machine()}"
    report.publish("compare", f"{figures_table(results)}\n\n{note}")
    report.publish("targets", targets_table(results))
    CHART.parent.mkdir(exist_ok=True)
    CHART.write_text(chart(results), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.compare")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", nargs="+", choices=AGENTS, help="and leave the docs alone")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        results = measure(options.only or list(AGENTS), options.rounds, Path(scratch))
    if options.only:
        print(figures_table(results), targets_table(results), sep="\n\n")
    else:
        publish(results, options.rounds)


if __name__ == "__main__":
    main()
