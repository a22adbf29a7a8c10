"""Runs in an agent's namespaces: `inside.py SOCKET PORT COMMAND...`.

It hides the tasks, makes the checkout read-only, and leads the port to the proxy's socket.
"""

import contextlib
import socket
import socketserver
import subprocess
import sys
import threading
from pathlib import Path

HERE = Path(__file__).resolve().parent


class Relay(socketserver.BaseRequestHandler):
    def handle(self) -> None:
        with socket.socket(socket.AF_UNIX) as proxy:
            proxy.connect(sys.argv[1])
            threading.Thread(target=pump, args=(self.request, proxy), daemon=True).start()
            pump(proxy, self.request)


def pump(source: socket.socket, sink: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)


def main() -> None:
    checkout = HERE.parent.parent
    subprocess.run(["mount", "--bind", "-o", "ro", checkout, checkout], check=True)
    subprocess.run(["mount", "-t", "tmpfs", "none", HERE], check=True)
    server = socketserver.ThreadingTCPServer(("127.0.0.1", int(sys.argv[2])), Relay)
    server.daemon_threads = True
    threading.Thread(target=server.serve_forever, daemon=True).start()
    sys.exit(subprocess.run(sys.argv[3:]).returncode)


if __name__ == "__main__":
    main()
