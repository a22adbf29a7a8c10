"""A scripted model on loopback that answers at once, and notes when each request arrives."""

import json
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from time import perf_counter
from typing import Any

BYTES_PER_TOKEN = 4
Json = dict[str, Any]


@dataclass(frozen=True)
class Reply:
    text: str = ""
    calls: tuple[tuple[str, Json], ...] = ()
    piece: int = 0
    """Stream the text this many characters at a time."""


def call(tool: str, **arguments: object) -> Reply:
    return Reply(calls=((tool, arguments),))


@dataclass(frozen=True)
class Request:
    body: bytes
    arrived: float
    answered: float
    task: bool
    """False for a title, a summary or a commit message, and for a request that was refused."""


def summary_if_toolless(request: Json) -> Reply | None:
    return None if request.get("tools") else Reply(SUMMARY)


SUMMARY = "## Goal\nRead every file in pkg/ and summarise.\n## Progress\n" + "".join(
    f"- Group {number}: read. Small arithmetic helpers, with no imports and no side effects.\n"
    for number in range(20)
)


class Model(ThreadingHTTPServer):
    """Task requests take the script's next reply. `aside` answers all others."""

    def __init__(
        self,
        aside: Callable[[Json], Reply | None] = summary_if_toolless,
        window: int | None = None,
        port: int = 0,
    ) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.aside = aside
        self.window = window
        self.on_request: Callable[[], None] = lambda: None
        self.play([])
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def play(self, script: Iterable[Reply]) -> None:
        self.script = iter(script)
        self.requests: list[Request] = []

    def tasks(self) -> list[Request]:
        return [request for request in self.requests if request.task]

    def steps(self) -> list[float]:
        """Milliseconds from sending each reply to the arrival of the next task request."""
        tasks = self.tasks()
        return [(b.arrived - a.answered) * 1000 for a, b in pairwise(tasks)]

    def handle_error(self, request: object, client_address: object) -> None:
        """An agent that exits drops its connection, which is no fault."""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Model

    def do_GET(self) -> None:
        self.wfile.write(refusal(404, "not_found", "There is only one model."))

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        arrived = perf_counter()
        model, request, tokens = self.server, json.loads(body), len(body) // BYTES_PER_TOKEN
        model.on_request()
        task = False
        if model.window and tokens > model.window:
            limit = f"This model's maximum context length is {model.window} tokens."
            reason = f"{limit} However, your messages resulted in {tokens} tokens."
            response = refusal(400, "context_length_exceeded", reason)
        elif reply := (aside := model.aside(request)) or next(model.script, None):
            task = aside is None
            response = encode(reply, request, f"{len(model.requests)}_{int(arrived)}", tokens)
        else:
            response = refusal(400, "script_ended", "The script has no more replies.")
        model.requests.append(Request(body, arrived, perf_counter(), task))
        self.wfile.write(response)

    def log_message(self, format: str, *args: object) -> None:
        pass


def http(status: int, kind: str, parts: list[str]) -> bytes:
    body = "".join(parts)
    head = f"HTTP/1.1 {status} -\r\nContent-Type: {kind}\r\nContent-Length: {len(body)}"
    return f"{head}\r\n\r\n{body}".encode()


def refusal(status: int, code: str, message: str) -> bytes:
    error = {"message": message, "type": "invalid_request_error", "code": code}
    return http(status, "application/json", [json.dumps({"error": error})])


def encode(reply: Reply, request: Json, name: str, tokens: int) -> bytes:
    if "input" in request:
        events = response_events(reply, name, tokens)
        parts = [f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events]
        return http(200, "text/event-stream", parts)
    calls = [
        {
            "index": index,
            "id": f"call_{name}_{index}",
            "type": "function",
            "function": {"name": tool, "arguments": json.dumps(arguments)},
        }
        for index, (tool, arguments) in enumerate(reply.calls)
    ]
    message: Json = {"role": "assistant", "content": reply.text or None}
    message |= {"tool_calls": calls} if calls else {}
    last = {"index": 0, "finish_reason": "tool_calls" if calls else "stop"}
    head = {"id": f"chat_{name}", "created": 0, "model": request["model"]}
    usage = {"prompt_tokens": tokens, "completion_tokens": 20, "total_tokens": tokens + 20}
    if not request.get("stream"):
        choices = [last | {"message": message}]
        whole = head | {"object": "chat.completion", "choices": choices, "usage": usage}
        return http(200, "application/json", [json.dumps(whole)])
    deltas = [message]
    if reply.piece:
        starts = range(0, len(reply.text), reply.piece)
        deltas = [{"content": reply.text[at : at + reply.piece]} for at in starts]
        deltas.append(message | {"content": None})
    head |= {"object": "chat.completion.chunk"}
    chunks = [head | {"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    chunks.append(head | {"choices": [last | {"delta": {}}], "usage": usage})
    parts = [f"data: {json.dumps(chunk)}\n\n" for chunk in chunks]
    return http(200, "text/event-stream", [*parts, "data: [DONE]\n\n"])


def response_events(reply: Reply, name: str, tokens: int) -> Iterator[Json]:
    """The Responses API, which is all that Codex speaks."""
    items: list[Json] = [
        {
            "type": "function_call",
            "call_id": f"call_{name}_{index}",
            "name": tool,
            "arguments": json.dumps(arguments),
        }
        for index, (tool, arguments) in enumerate(reply.calls)
    ]
    if reply.text:
        content = [{"type": "output_text", "text": reply.text}]
        items.insert(0, {"type": "message", "role": "assistant", "content": content})
    yield {"type": "response.created", "response": {"id": f"resp_{name}"}}
    for index, item in enumerate(items):
        for stage in ("added", "done"):
            yield {"type": f"response.output_item.{stage}", "output_index": index, "item": item}
    usage = {"input_tokens": tokens, "output_tokens": 20, "total_tokens": tokens + 20}
    yield {"type": "response.completed", "response": {"id": f"resp_{name}", "usage": usage}}
