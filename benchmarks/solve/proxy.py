"""Stands between an agent and the model: counts the calls, caps them, and keeps the replies."""

import contextlib
import json
import socketserver
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any

import httpx2


@dataclass(frozen=True)
class Endpoint:
    base_url: str
    key: str = field(repr=False)
    model: str


class Proxy(socketserver.ThreadingUnixStreamServer):
    """On a Unix socket, which an agent's network namespace can reach. The key stays out here."""

    daemon_threads = True

    def __init__(self, path: Path, endpoint: Endpoint, calls: int, reply_cap: int | None) -> None:
        super().__init__(str(path), Forward)
        self.endpoint, self.calls, self.reply_cap = endpoint, calls, reply_cap
        self.exchanges: list[dict[str, Any]] = []
        self.unreachable = False

    def limited(self, body: dict[str, Any]) -> dict[str, Any]:
        body = body | {"model": self.endpoint.model}
        if self.reply_cap:
            cap = min(body.get("max_tokens") or self.reply_cap, self.reply_cap)
            body = {"temperature": 0} | body | {"max_tokens": cap}
        return body


class Forward(BaseHTTPRequestHandler):
    server: Proxy

    def do_GET(self) -> None:
        self.refuse(404, "Only chat completions are served.")

    def do_POST(self) -> None:
        proxy = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if not self.path.endswith("/chat/completions"):
            self.do_GET()
        elif len(proxy.exchanges) >= proxy.calls:
            self.refuse(400, "The cap on model calls is reached.")
        else:
            exchange = {"messages": body["messages"], "reply": ""}
            proxy.exchanges.append(exchange)
            try:
                exchange["reply"] = reply_text(self.relay(proxy.limited(body)))
            except httpx2.TransportError:
                proxy.unreachable = True

    def relay(self, body: dict[str, Any]) -> str:
        endpoint, received = self.server.endpoint, b""
        headers = {"Authorization": f"Bearer {endpoint.key}"}
        url = f"{endpoint.base_url.rstrip('/')}/chat/completions"
        with (
            httpx2.stream("POST", url, json=body, headers=headers, timeout=None) as response,
            contextlib.suppress(ConnectionError),
        ):
            self.server.unreachable |= response.status_code in (401, 402, 403, 404)
            self.begin(response.status_code, response.headers.get("Content-Type", "text/plain"))
            for chunk in response.iter_bytes():
                received += chunk
                self.wfile.write(chunk)
        return received.decode(errors="replace")

    def refuse(self, status: int, message: str) -> None:
        self.begin(status, "application/json")
        self.wfile.write(json.dumps({"error": {"message": message}}).encode())

    def begin(self, status: int, content_type: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.end_headers()

    def log_message(self, *arguments: object) -> None:
        """Quiet."""


def reply_text(body: str) -> str:
    """The text of a reply, streamed or not."""
    events = [line[5:] for line in body.split("\n") if line.startswith("data:")] or [body]
    text = ""
    for event in events:
        with contextlib.suppress(ValueError, LookupError):
            choice = json.loads(event)["choices"][0]
            text += (choice.get("delta") or choice["message"]).get("content") or ""
    return text
