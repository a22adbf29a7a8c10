"""One agent in one scenario. This is process 1 of its namespace, so all others are the agent's."""

import json
import math
import mmap
import os
import statistics
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from time import perf_counter, sleep

from benchmarks.compare import repository
from benchmarks.compare.agents import AGENTS, WINDOW
from benchmarks.compare.cost import weighted_kb
from benchmarks.compare.servers import SERVERS
from benchmarks.model import BYTES_PER_TOKEN, Model
from benchmarks.peers.isolation import require_isolation, scratch_environment

Figures = dict[str, float]
READ_PROMPT = "read every file in pkg/ and summarise"
PAUSE = 2
PORT = 8900
FORKED_ONLY = 0x40  # PF_FORKNOEXEC


class Trial:
    def __init__(self, name: str, program: Path, scratch: Path) -> None:
        self.name = name
        home, self.root = scratch / "home", scratch / "repo"
        environment = scratch_environment(home) | {"PWD": str(self.root)}
        self.agent = AGENTS[name][1](program, home, self.root, environment)
        self.model = Model(self.agent.aside, WINDOW, PORT)
        self.agent.configure(self.model.url)

    def prepare(self, modules: int = 30) -> list[str]:
        return repository.create(self.root, modules, self.agent.environment)

    def run(self, command: list[str], typed: str = "") -> int:
        self.started = perf_counter()
        environment = self.agent.environment
        return subprocess.run(
            command, input=typed.encode(), cwd=self.root, env=environment
        ).returncode

    def since_start(self) -> float:
        return (self.model.tasks()[0].arrived - self.started) * 1000

    def fix(self) -> Figures:
        self.prepare()
        script = self.agent.fix()
        self.model.play(script)
        status = self.run(self.agent.command("fix add() in calc.py"))
        whole = (perf_counter() - self.started) * 1000
        require(status == 0, "it failed")
        require((self.root / "calc.py").read_text() == repository.FIXED, "calc.py is not fixed")
        if len(script) == 1:
            shown = b"return a - b" in self.model.tasks()[0].body
            require(shown, "its only request did not show the file that the reply edits")
        sent = [len(request.body) for request in self.model.requests]
        sizes = {"fix_bytes": sum(sent), "fix_requests": len(sent)}
        return sizes | {"start": self.since_start(), "fix_whole": whole}

    def read(self, files: int) -> int:
        """How many files reached the model, each uncut before the next was read."""
        command, typed, script = self.agent.read_all(READ_PROMPT, self.prepare(files))
        self.model.play(script)
        status = self.run(command, typed)
        arrived = self.check_reads()
        refused = any(len(one.body) // BYTES_PER_TOKEN > WINDOW for one in self.model.requests)
        require((arrived == files and status == 0) or refused, f"it ended after {arrived} reads")
        return arrived

    def check_reads(self) -> int:
        self.held: list[set[int]] = []
        shown: set[int] = set()
        for request in self.model.requests:
            whole = repository.whole_files(request.body)
            shown |= whole  # A summary's request may be the one that carries the file.
            if request.task and request is not self.model.tasks()[0]:
                require(len(self.held) in shown, f"file {len(self.held)} did not arrive whole")
                self.held.append(whole)
        return len(self.held)

    def reads30(self) -> Figures:
        self.read(30)
        steps = sorted(self.model.steps())
        times = {"step": statistics.median(steps), "step_p95": steps[math.ceil(30 * 0.95) - 1]}
        return times | {"start": self.since_start(), "cost30": weighted_kb(self.model.requests)}

    def reads100(self) -> Figures:
        done = self.read(100)
        recent = [len(whole & {*range(at - 9, at + 1)}) for at, whole in enumerate(self.held)]
        billed = [one for one in self.model.requests if len(one.body) // BYTES_PER_TOKEN <= WINDOW]
        return {"cost100": weighted_kb(billed), "reads100": done, "kept": min(recent[9:])}

    def memory(self) -> Figures:
        gauge = Gauge(self.model)
        self.read(30)
        return {"memory": gauge.peak}

    def server_memory(self) -> Figures:
        self.model.play(self.agent.read_all(READ_PROMPT, self.prepare())[2])
        gauge = Gauge(self.model)
        server = SERVERS[self.name](self.agent)
        sleep(PAUSE)
        server.new()
        server.ask(READ_PROMPT)
        require(self.check_reads() == 30, "it did not read every file")
        return {"server_memory": gauge.peak}

    def resident(self, pause: float, prompts: int) -> tuple[float, list[float]]:
        """Milliseconds to the handshake, and from each prompt to its request."""
        self.prepare()
        launched = perf_counter()
        server = SERVERS[self.name](self.agent)
        handshake = (perf_counter() - launched) * 1000
        waits = []
        for number in range(prompts):
            self.model.play([self.agent.end()])
            sleep(0.25 if number else pause)
            self.started = perf_counter()
            if number == 0:
                server.new()
            server.ask("hi")
            waits.append(self.since_start())
        return handshake, waits

    def rested(self) -> Figures:
        handshake, (first, *later) = self.resident(PAUSE, 6)
        return {"handshake": handshake, "first": first, "later": statistics.median(later)}

    def hurried(self) -> Figures:
        handshake, (first,) = self.resident(0, 1)
        return {"handshake": handshake, "first_hurried": first}


class Gauge:
    """Peak resident MiB, summed over the agent's processes, every 10 ms and at each request."""

    def __init__(self, model: Model) -> None:
        self.peak = 0.0
        model.on_request = self.sample
        threading.Thread(target=self.watch, daemon=True).start()

    def sample(self) -> None:
        pages = 0
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                fields = (process / "stat").read_text().rpartition(")")[2].split()
                # Until a child executes a program, its pages are its parent's over again.
                if process.name != str(os.getpid()) and not int(fields[6]) & FORKED_ONLY:
                    pages += int(fields[21])
        self.peak = max(self.peak, pages * mmap.PAGESIZE / 2**20)

    def watch(self) -> None:
        while True:
            self.sample()
            sleep(0.01)


def require(condition: bool, fault: str) -> None:
    if not condition:
        raise SystemExit(f"The agent did not do the job: {fault}.")


def main(name: str, program: str, scenario: str, scratch: str) -> None:
    require_isolation()
    trial = Trial(name, Path(program), Path(scratch))
    try:
        figures = getattr(trial, scenario)()
    finally:
        bodies = b"\n".join(request.body for request in trial.model.requests)
        Path(scratch, "requests.jsonl").write_bytes(bodies)
    Path(scratch, "figures.json").write_text(json.dumps(figures))


if __name__ == "__main__":
    main(*sys.argv[1:])
