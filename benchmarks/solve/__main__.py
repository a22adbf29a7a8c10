"""`python -m benchmarks.solve`: runs the attempts that have no saved result, and prints a table."""

import argparse
import asyncio
import json
import os
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.peers.packages import install, peers_folder
from benchmarks.report import ROOT, machine, publish, table
from benchmarks.solve.agents import AGENTS, TITLES, Terms
from benchmarks.solve.attempt import attempt
from benchmarks.solve.proxy import Endpoint
from benchmarks.solve.tasks import Task, load
from ponder_lsp.models.local import process
from ponder_lsp.models.local.embedded import DEFAULT

NOT_RUN = "not run"


class Printer:
    def delta(self, text: str) -> None:
        """No reply passes through here."""

    def notice(self, text: str, percent: int | None = None) -> None:
        if not percent or percent % 20 == 0:
            print(text, "" if percent is None else f"{percent}%")


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.solve")
    add = parser.add_argument
    add("--base-url", help="a Chat Completions endpoint; its key is read from SOLVE_API_KEY")
    add("--model", default=DEFAULT, help="the endpoint's model, or else the one to embed")
    add("--small", action="store_true", help="treat the endpoint's model like the embedded one")
    add("--window", type=int, default=8192, help="the context window, in tokens")
    add("--calls", type=int, default=10, help="the cap on model calls for each task")
    add("--jobs", type=int, default=4, help="how many attempts run at once")
    add("--set", choices=("scored", "tuning"), default="scored")
    add("--agents", nargs="+", choices=AGENTS, default=list(AGENTS))
    add("--tasks", nargs="+", metavar="NAME")
    add("--results", type=Path, default=peers_folder() / "solve", help="where results are kept")
    add("--again", action="store_true", help="replace saved results")
    add("--saved", action="store_true", help="run nothing, and show the results so far")
    add("--publish", action="store_true", help="write the table into docs/solve-rate.md")
    return parser.parse_args()


async def main() -> None:
    given = options()
    terms = Terms(given.small or not given.base_url, given.window, given.calls)
    label = f"{given.model}-{terms.window}-{terms.calls}{'-small' if terms.small else ''}"
    folder = given.results / re.sub(r"[^\w.-]", "-", label) / given.set
    tasks = [task for task in load(given.set) if not given.tasks or task.name in given.tasks]
    waiting = [
        (agent, task, path)
        for agent in given.agents
        for task in tasks
        if not (path := folder / agent / f"{task.name}.json").exists() or given.again
        if not given.saved
    ]
    endpoint = Endpoint(given.base_url, os.environ.get("SOLVE_API_KEY", "none"), given.model)
    server = None
    if waiting and not given.base_url:
        server = await process.start(given.model, terms.window, Printer(), given.jobs)
        endpoint = Endpoint(server.base_url, server.key, given.model)

    def play(agent: str, task: Task, path: Path) -> None:
        result = attempt(agent, task, endpoint, terms)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(result, indent=1))
        print(agent, task.name, cell(path), f"{result['seconds']} s", flush=True)

    try:
        for peer in {agent for agent, _, _ in waiting} - {"ponder"}:
            install(peer)
        with ThreadPoolExecutor(given.jobs) as pool:
            list(pool.map(lambda job: play(*job), waiting))
    finally:
        if server:
            await server.stop()
    text = summary(folder, given.agents, tasks)
    if given.publish:
        publish(given.set, f"{text}\n\n{machine()}", ROOT / "docs" / "solve-rate.md")
    else:
        print(text)
    print(f"Every request, reply and diff is in {folder}")


def cell(path: Path) -> str:
    if not path.exists():
        return NOT_RUN
    result = json.loads(path.read_text())
    return f"{'**yes**' if result['solved'] else 'no'} ({result['calls']})"


def summary(folder: Path, agents: Sequence[str], tasks: Sequence[Task]) -> str:
    cells = {t.name: [cell(folder / a / f"{t.name}.json") for a in agents] for t in tasks}
    totals = (
        f"**{sum('yes' in one for one in column)} of {len(column) - column.count(NOT_RUN)}**"
        for column in zip(*cells.values(), strict=True)
    )
    rows = [["**solved**", *totals]]
    rows += [[f"{task.kind}: {task.name}", *cells[task.name]] for task in tasks]
    return table(["task (model calls)", *(TITLES[agent] for agent in agents)], rows)


asyncio.run(main())
