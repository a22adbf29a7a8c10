"""A strict provider on loopback, which speaks all three APIs and plays a script."""

import json
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.models.wire import APIS, RefusedError, Turn


@dataclass(frozen=True)
class Status:
    """A whole answer, usually an error."""

    code: int
    body: object
    headers: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Stream:
    """Events as given (bytes go out as they are), or a turn's first `keep` events."""

    events: object
    then: str = "end"
    """`end` cleanly, `drop` the connection, or `hang` on keep-alives until the client leaves."""
    keep: int | None = None


@dataclass(frozen=True)
class Received:
    path: str
    headers: dict
    body: dict | None
    port: int


def error(status, message, **fields):
    return Status(status, {"error": {"message": message, **fields}})


class Service(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script = deque()
        self.documents = {}
        """What other paths answer: a document, or a function that gives one."""
        self.received = []
        self.refused = []
        self.product = "mock"
        self.reasoned = {}
        """The model behind each call that came with reasoning."""
        self.hanging, self.left = threading.Event(), threading.Event()
        self.stopping = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def play(self, *steps):
        self.script.extend(steps)

    @property
    def bodies(self):
        return [request.body for request in self.received if request.path in APIS]

    @property
    def paths(self):
        return [request.path for request in self.received]

    def stop(self):
        self.stopping.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        """A client may leave at any moment."""
        self.left.set()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def version_string(self):
        return self.server.product

    def do_GET(self):
        self.do_POST()

    def do_POST(self):
        service, path = self.server, self.path.partition("?")[0]
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = json.loads(content.decode()) if content else None
        headers = {name.lower(): value for name, value in self.headers.items()}
        service.received.append(Received(path, headers, body, self.client_address[1]))
        if path not in APIS:
            found = service.documents.get(path, Status(404, "404 page not found"))
            found = found() if callable(found) else found
            return self._send(found if isinstance(found, Status) else Status(200, found))
        check, write = APIS[path]
        try:
            check(body, service.reasoned)
        except (RefusedError, KeyError) as refusal:
            service.refused.append(repr(refusal))
            return self._send(error(400, str(refusal), type="invalid_request_error"))
        step = service.script.popleft() if service.script else error(400, "the script ran out")
        if isinstance(step, Status):
            return self._send(step)
        stream = Stream(step) if isinstance(step, Turn) else step
        events = stream.events
        if isinstance(events, Turn):
            serial = len(service.received)
            if events.reasoning:
                service.reasoned[f"{serial}_0"] = body["model"]
            events = list(write(events, body["model"], serial))[: stream.keep]
        return self._stream(events, stream.then)

    def _send(self, status):
        text = status.body if isinstance(status.body, str) else json.dumps(status.body)
        self.send_response(status.code)
        for name, value in {"Content-Length": len(text.encode()), **status.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def _stream(self, events, then):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for event in events:
            self._chunk(event if isinstance(event, bytes) else _framed(event))
        if then == "end":
            self._chunk(b"")
        self.close_connection = then != "end"
        while then == "hang" and not self.server.stopping.wait(0.02):
            self._chunk(b': keep-alive\n\nevent: ping\ndata: {"type": "ping"}\n\n')
            self.server.hanging.set()

    def _chunk(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))


def _framed(event):
    if isinstance(event, str):
        return f"data: {event}\n\n".encode()
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n".encode()


class Heard:
    """A listener that keeps what it hears."""

    def __init__(self):
        self.text, self.notices = "", []

    def delta(self, text):
        self.text += text

    def notice(self, text, percent=None):
        self.notices.append(text)
