"""JSON-RPC over a child's standard streams, with the arrival time of each message."""

import json
import subprocess
import threading
from collections.abc import Callable
from itertools import count
from pathlib import Path
from time import perf_counter
from typing import IO, Any

Json = dict[str, Any]
PATIENCE = 120


class Connection:
    """`framed` messages have LSP's headers; the others take a line each."""

    def __init__(
        self,
        command: list[str],
        folder: Path,
        environment: dict[str, str],
        framed: bool,
        serve: Callable[[str, Any], object] = lambda method, params: None,
    ) -> None:
        self.launched = perf_counter()
        self.process = subprocess.Popen(
            command, cwd=folder, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.framed = framed
        self.serve = serve
        self.ids = count(1)
        self.heard: list[Json] = []
        self.news = threading.Condition()
        self.writing = threading.Lock()
        self.ended = False
        threading.Thread(target=self.listen, args=(self.process.stdout,), daemon=True).start()

    def send(self, message: Json) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        data = b"Content-Length: %d\r\n\r\n%b" % (len(body), body) if self.framed else body + b"\n"
        with self.writing:
            self.process.stdin.write(data)
            self.process.stdin.flush()

    def notify(self, method: str, params: Json) -> None:
        self.send({"method": method, "params": params})

    def request(self, method: str, params: Json | None) -> Any:
        since, number = len(self.heard), next(self.ids)
        self.send({"id": number, "method": method, "params": params})
        answer = self.wait(lambda m: m.get("id") == number and "method" not in m, since)
        if "error" in answer:
            raise RuntimeError(f"{method} failed: {answer['error']}")
        return answer.get("result")

    def wait(self, wanted: Callable[[Json], object], since: int) -> Json:
        """The first such message among `heard[since:]`."""
        with self.news:
            while self.news.wait_for(lambda at=since: at < len(self.heard) or self.ended, PATIENCE):
                if since == len(self.heard):
                    break
                if wanted(self.heard[since]):
                    return self.heard[since]
                since += 1
        raise RuntimeError(f"{self.process.args[0]} ended or fell silent: {self.heard[-1:]}")

    def listen(self, stream: IO[bytes]) -> None:
        while line := stream.readline():
            if self.framed:
                size = int(line.partition(b":")[2])
                while stream.readline().strip():
                    pass
                line = stream.read(size)
            arrived = perf_counter()
            message = json.loads(line) | {"arrived": arrived}
            if "method" in message:
                result = self.serve(message["method"], message.get("params"))
                if "id" in message:
                    self.send({"id": message["id"], "result": result})
            with self.news:
                self.heard.append(message)
                self.news.notify_all()
        with self.news:
            self.ended = True
            self.news.notify_all()

    def close(self) -> None:
        self.process.stdin.close()
        try:
            self.process.wait(5)
        except subprocess.TimeoutExpired:
            self.process.kill()
