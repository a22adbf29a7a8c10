"""Failures of the embedded model's process, injected through a fake `xllamacpp` module."""

import json
import textwrap

import pytest

from tests.harness.machine import make_files

FAKE_MODULE = """
import os, signal, sys, threading, time
from http.server import BaseHTTPRequestHandler, HTTPServer
from unittest.mock import MagicMock

CommonParams = common_speculative_type = MagicMock()
stage = {stage!r}

def fail_at(current_stage):
    if current_stage == stage:
{failure}

class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        fail_at("describe")
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{{"data": [{{"id": "fake"}}]}}')

    def do_POST(self):
        fail_at("reply")

    def log_message(self, *_):
        pass

class HttpServer(HTTPServer):
    def handle_error(self, *_):
        raise

class Server:
    def __init__(self, parameters):
        fail_at("load")
        server = HttpServer(("127.0.0.1", 0), Handler)
        self.listening_address = f"http://127.0.0.1:{{server.server_port}}"
        threading.Thread(target=server.serve_forever).start()

fail_at("import")
"""
RAISE_IN_THREAD = "threading.Thread(target=lambda: 1 / 0).start(); time.sleep(600)"
KILL = "print('last words', file=sys.stderr); os.kill(os.getpid(), signal.SIGKILL)"
EXIT_AFTER_FORK = "os._exit(3) if os.fork() else (os.read(0, 1), os._exit(0))"


@pytest.mark.timeout(60)
@pytest.mark.parametrize(
    ("stage", "failure", "expected"),
    [
        ("import", "import absent_module", "No module named 'absent_module'"),
        ("import", "print('not JSON', flush=True); raise KeyError('gpu')", "KeyError: 'gpu'"),
        ("load", "raise OverflowError('too large' + '!' * 10**5)", "OverflowError: too large"),
        ("load", RAISE_IN_THREAD, "ZeroDivisionError"),
        ("load", "sys.exit(0)", "SystemExit: 0"),
        ("load", "os._exit(0)", "exit code 0"),
        ("load", EXIT_AFTER_FORK, "exit code 3"),
        ("load", KILL, "terminated by signal SIGKILL; last words"),
        ("describe", KILL, "terminated by signal SIGKILL"),
        ("reply", KILL, "terminated by signal SIGKILL"),
        ("reply", "raise MemoryError('no cache')", "MemoryError: no cache"),
    ],
)
def test_ask_child_fails_reports_cause(cli, home, stage, failure, expected):
    source = FAKE_MODULE.format(stage=stage, failure=textwrap.indent(failure, " " * 8))
    make_files(home, {"modules/xllamacpp.py": source})

    result = cli(
        *("ask", "--json", "--model", "local:fake.gguf", "What is a tuple?"),
        files={"fake.gguf": "GGUF"},
        env={"PYTHONPATH": home / "modules"},
    )

    assert result.returncode == 1
    assert expected in json.loads(result.stdout.splitlines()[-1])["message"]
