"""A scripted model, played over real HTTP as streaming Chat Completions."""

import itertools
import json
import threading
from collections import deque
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-scripted-0123456789"


@dataclass
class Call:
    name: str
    arguments: dict | str


@dataclass
class Status:
    """An HTTP error in the place of a reply."""

    code: int
    message: str


def call(name, /, **arguments):
    return Call(name, arguments)


def replace(path, old, new, **more):
    return call("replace_in_file", file_path=path, old_string=old, new_string=new, **more)


def write(path, content):
    return call("write_to_file", file_path=path, content=content)


def read(path, **more):
    return call("read_file", file_path=path, **more)


def finish(answer="Done."):
    return call("finish", answer=answer)


class Gate:
    """Holds a reply back until the test opens it."""

    def __init__(self, reply):
        self.reply = reply
        self.reached, self.opened = threading.Event(), threading.Event()

    def __call__(self, request):
        self.reached.set()
        self.opened.wait(60)
        return self.reply

    def wait(self):
        assert self.reached.wait(60), "the request never came"

    def open(self):
        self.opened.set()


class ScriptedModel:
    """A reply is text, a `Call`, a list of those, a `Status`, or a function of the request."""

    def __init__(self):
        self.requests = []
        self.headers = []
        self.otherwise = Status(400, "The script has run out.")
        self._replies = deque()
        self._ids = itertools.count(1)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self._server.handle_error = lambda *_: None
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        self.environment = {
            "OPENAI_BASE_URL": self.url,
            "OPENAI_API_KEY": KEY,
            "PONDER_MODEL": "scripted",
        }
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def script(self, *replies):
        """Replaces whatever was left of the last script."""
        self._replies = deque(replies)

    def sent(self, index=None):
        """The text of every message in one request, or in all of them."""
        requests = self.requests if index is None else [self.requests[index]]
        return "\n".join(str(m.get("content")) for r in requests for m in r["messages"])

    def respond(self, request):
        if fault := _unpaired(request["messages"]):
            return Status(400, fault)
        reply = self._replies.popleft() if self._replies else self.otherwise
        while callable(reply):
            reply = reply(request)
        if isinstance(reply, Status):
            return reply
        deltas, calls = [], 0
        for part in reply if isinstance(reply, list | tuple) else [reply]:
            if isinstance(part, str):
                deltas.append({"content": part})
                continue
            text = part.arguments if isinstance(part.arguments, str) else json.dumps(part.arguments)
            function = {"name": part.name, "arguments": text}
            item = {"index": calls, "id": f"call_{next(self._ids)}", "type": "function"}
            deltas.append({"tool_calls": [item | {"function": function}]})
            calls += 1
        chunks = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
        end = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if calls else "stop"}
        return [*chunks, {"choices": [end]}]


def _unpaired(messages):
    waiting = []
    for message in messages:
        if message["role"] == "tool":
            if message["tool_call_id"] not in waiting:
                return "A tool result answers no call."
            waiting.remove(message["tool_call_id"])
        elif waiting:
            break
        waiting += [item["id"] for item in message.get("tool_calls") or ()]
    return "A tool call has no result." if waiting else None


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def do_GET(self):
        if self.path.endswith("/models"):
            self._send(200, json.dumps({"data": [{"id": "scripted"}, {"id": "other"}]}))
        else:
            self._send(404, "{}")

    def do_POST(self):
        model, body = self.server.model, self.rfile.read(int(self.headers["Content-Length"]))
        request = json.loads(body)
        model.headers.append({name.lower(): value for name, value in self.headers.items()})
        model.requests.append(request)
        reply = model.respond(request)
        if isinstance(reply, Status):
            return self._send(reply.code, json.dumps({"error": {"message": reply.message}}))
        reply[-1]["usage"] = {"prompt_tokens": len(body) // 4, "completion_tokens": 10}
        events = [*map(json.dumps, reply), "[DONE]"]
        return self._send(200, "".join(f"data: {e}\n\n" for e in events), "text/event-stream")

    def _send(self, code, text, kind="application/json"):
        body = text.encode()
        self.send_response(code)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
