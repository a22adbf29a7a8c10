"""One agent's attempt at one task, in a fresh repository and fresh namespaces."""

import json
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import Any

from benchmarks.peers.isolation import isolated, scratch_environment
from benchmarks.solve.agents import AGENTS, PORT, TIME_LIMIT, Terms
from benchmarks.solve.proxy import Endpoint, Proxy
from benchmarks.solve.tasks import HERE, Task


def attempt(agent: str, task: Task, endpoint: Endpoint, terms: Terms) -> dict[str, Any]:
    with tempfile.TemporaryDirectory(prefix="solve-") as scratch:
        project, home, socket = (Path(scratch, name) for name in ("project", "home", "socket"))
        task.lay_out(project)
        environment = scratch_environment(home) | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}

        def git(*arguments: str) -> str:
            author = ["-c", "user.name=Solve", "-c", "user.email=solve@example.com"]
            command = ["git", *author, *arguments]
            return subprocess.check_output(command, cwd=project, env=environment, text=True)

        git("init", "-q", "-b", "main")
        git("add", ".")
        git("commit", "-qm", "Start")
        command, variables = AGENTS[agent](task, terms, home)
        command = isolated([sys.executable, HERE / "inside.py", socket, str(PORT), *command])
        started = time.monotonic()
        cap = reply_cap(agent, task) if terms.small else None
        with Proxy(socket, endpoint, terms.calls, cap) as proxy:
            threading.Thread(target=proxy.serve_forever, daemon=True).start()
            output = run(command, project, environment | variables)
            proxy.shutdown()
        seconds = round(time.monotonic() - started)
        if proxy.unreachable or not (proxy.exchanges or agent == "ponder"):
            raise SystemExit(f"{agent} did not reach the model, so nothing is scored:\n{output}")
        # A peer has no answer as such, so any of its replies may hold it.
        replies = [exchange["reply"] for exchange in proxy.exchanges]
        answers = final_answers(output) if agent == "ponder" else replies
        return {
            "diff": git("diff") if (project / ".git").exists() else "",
            "solved": task.passes(project, answers),
            "calls": len(proxy.exchanges),
            "seconds": seconds,
            "output": output,
            "exchanges": proxy.exchanges,
        }


def reply_cap(agent: str, task: Task) -> int:
    """Tokens enough to write out every file that has to change; it ends a reply that loops.

    Aider gets twice that: asked for whole files, the model may list the old text before the new.
    """
    size = sum(path.stat().st_size for path in task.sources if path.name in task.relevant_files)
    return (400 + size // 3) * (2 if agent == "aider" else 1)


def run(command: list[str], project: Path, environment: dict[str, str]) -> str:
    try:
        output = subprocess.run(
            command,
            cwd=project,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=TIME_LIMIT,
        ).stdout
    except subprocess.TimeoutExpired as expired:
        output = expired.stdout or b""
    return output.decode(errors="replace")


def final_answers(output: str) -> list[str]:
    events = (json.loads(line) for line in output.split("\n") if line.startswith("{"))
    return [event["text"] for event in events if event["type"] == "answer"]
