"""The agents that can stay running between prompts. Each is ready once it is constructed."""

import subprocess
from collections.abc import Callable
from typing import Protocol

from benchmarks.compare.agents import Agent, Aider
from benchmarks.editor import Editor
from benchmarks.rpc import Connection


class Server(Protocol):
    def new(self) -> None:
        """Start a conversation."""

    def ask(self, prompt: str) -> None:
        """Return when the run has ended."""


class PonderServer:
    def __init__(self, agent: Agent) -> None:
        self.editor = Editor(agent.root, agent.environment, agent.program)

    def new(self) -> None:
        self.editor.command("new")

    def ask(self, prompt: str) -> None:
        self.editor.ask(prompt)


class CodexServer:
    def __init__(self, agent: Agent) -> None:
        self.root = str(agent.root)
        command = [str(agent.program), "app-server"]
        self.server = Connection(command, agent.root, agent.environment, framed=False)
        self.server.request("initialize", {"clientInfo": {"name": "bench", "version": "0"}})
        self.server.notify("initialized", {})

    def new(self) -> None:
        params = {"cwd": self.root, "sandbox": "workspace-write", "approvalPolicy": "never"}
        self.thread = self.server.request("thread/start", params)["thread"]["id"]

    def ask(self, prompt: str) -> None:
        since = len(self.server.heard)
        turn = {"threadId": self.thread, "input": [{"type": "text", "text": prompt}]}
        self.server.request("turn/start", turn)
        self.server.wait(lambda message: message.get("method") == "turn/completed", since)


class OpencodeServer:
    def __init__(self, agent: Agent) -> None:
        self.root = str(agent.root)
        command = [str(agent.program), "acp"]
        self.server = Connection(command, agent.root, agent.environment, framed=False)
        self.server.request("initialize", {"protocolVersion": 1, "clientCapabilities": {}})

    def new(self) -> None:
        params = {"cwd": self.root, "mcpServers": []}
        self.session = self.server.request("session/new", params)["sessionId"]

    def ask(self, prompt: str) -> None:
        turn = {"sessionId": self.session, "prompt": [{"type": "text", "text": prompt}]}
        self.server.request("session/prompt", turn)


class AiderPrompt:
    def __init__(self, agent: Aider) -> None:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        self.process = subprocess.Popen(
            agent.interactive(), cwd=agent.root, env=agent.environment, **pipes
        )
        self.await_prompt()

    def new(self) -> None:
        """It starts in a conversation."""

    def ask(self, prompt: str) -> None:
        self.process.stdin.write(f"{prompt}\n".encode())
        self.await_prompt()

    def await_prompt(self) -> None:
        shown = b""
        while not shown.endswith(b"> "):
            if not (more := self.process.stdout.read(65536)):
                raise RuntimeError(f"Aider ended: {shown.decode()}")
            shown += more


SERVERS: dict[str, Callable[..., Server]] = {
    "ponder": PonderServer,
    "codex": CodexServer,
    "opencode": OpencodeServer,
    "aider": AiderPrompt,
}
