"""JSON-RPC with the real server process, over its standard streams."""

import contextlib
import itertools
import json
import subprocess
import tempfile
import threading

from tests.harness.machine import PROGRAM

PATIENCE = 60
NO_REPLY = sentinel("NO_REPLY")


class RpcError(Exception):
    pass


class Connection:
    def __init__(self, environment, folder, command=(PROGRAM,)):
        self.messages = []
        """All requests and notifications from the server, in order."""
        self.changed = threading.Condition(threading.RLock())
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._ids, self._replies, self._failure = itertools.count(1), {}, None
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=environment,
            cwd=folder,
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    @property
    def stderr(self):
        self._log.seek(0)
        return self._log.read().decode(errors="replace")

    def notify(self, method, params):
        self.send({"method": method, "params": params})

    def begin(self, method, params):
        """Send a request without waiting; `result` takes the id that this returns."""
        id = next(self._ids)
        self.send({"id": id, "method": method, "params": params})
        return id

    def result(self, id):
        self.until(lambda: id in self._replies)
        reply = self._replies.pop(id)
        if "error" in reply:
            raise RpcError(reply["error"])
        return reply["result"]

    def request(self, method, params):
        return self.result(self.begin(method, params))

    def until(self, condition, seconds=PATIENCE):
        with self.changed:
            value = self.changed.wait_for(lambda: condition() or self._failure, seconds)
        assert value and value is not self._failure, (
            f"{self._failure or 'Timed out'}\n{self.stderr}"
        )
        return value

    def received(self, method):
        return [m.get("params") for m in list(self.messages) if m["method"] == method]

    def send(self, message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        with self.changed, contextlib.suppress(BrokenPipeError, ValueError):
            self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
            self.process.stdin.flush()

    def handle(self, message):
        """Called for each message, under the lock."""

    def kill(self):
        self.process.kill()
        self.close()

    def close(self):
        with self.changed, contextlib.suppress(BrokenPipeError):
            self.process.stdin.close()
        try:
            self.process.wait(20)
        finally:
            self.process.kill()
        self._reader.join(5)

    def _read(self):
        stream = self.process.stdout
        try:
            while header := stream.readline():
                while stream.readline().strip():
                    pass
                message = json.loads(stream.read(int(header.split(b":")[1])))
                with self.changed:
                    if "method" in message:
                        self.messages.append(message)
                        self.handle(message)
                    else:
                        self._replies[message["id"]] = message
                    self.changed.notify_all()
            raise EOFError("The server has ended")
        except Exception as error:
            with self.changed:
                self._failure = error
                self.changed.notify_all()
        finally:
            stream.close()
