"""The embedded model, with real weights: SmolLM2-135M, which is enough to prove the wiring."""

import asyncio
import contextlib
import hashlib
import json
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx2
import psutil
import pytest

from ponder_lsp.errors import PonderError
from ponder_lsp.models.connect import open_endpoint
from ponder_lsp.models.endpoint import Endpoint
from ponder_lsp.models.local import process, weights
from ponder_lsp.models.local.embedded import EmbeddedModel
from ponder_lsp.models.model import PromptTooLongError, Request, UserMessage
from ponder_lsp.settings.schema import Settings
from tests.harness import machine

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CAPITAL = [UserMessage("What is the capital of France?")]
QUESTION = Request("Be brief.", CAPITAL, options={"temperature": 0, "max_tokens": 16})
HOLD = """
import asyncio, sys
from unittest.mock import Mock
from ponder_lsp.models.local import process

async def main():
    server = await process.start(sys.argv[1], 512, Mock())
    input("ready\\n")
    await server.stop()

asyncio.run(main())
"""

pytestmark = [pytest.mark.xdist_group("local"), pytest.mark.timeout(600)]


class Heard:
    def __init__(self):
        self.text, self.notices, self.spoke = "", [], asyncio.Event()

    def delta(self, text):
        self.text += text
        self.spoke.set()

    def notice(self, text, percent=None):
        self.notices.append((text, percent))


def children(parent=None):
    found = psutil.Process(parent).children(recursive=True)
    return [c for c in found if c.status() != "zombie" and "local.serve" in str(c.cmdline())]


@pytest.fixture(scope="module")
def converted(tmp_path_factory):
    """Two windows ask for the model at once. The path, and what each was told."""
    cache, told = tmp_path_factory.mktemp("cache"), []
    with pytest.MonkeyPatch.context() as patch, ThreadPoolExecutor() as pool:
        patch.setattr(weights, "cache_folder", lambda: cache)
        paths = set(pool.map(lambda _: weights.fetch(SMALL, lambda *n: told.append(n)), "ab"))
    return paths.pop(), told


@pytest.fixture
def gguf(converted):
    return str(converted[0])


@pytest.fixture
async def embedded(gguf):
    model = EmbeddedModel(gguf, Settings(context_tokens=1024))
    yield model
    await model.close()
    assert not children()


@pytest.fixture
def hub(gguf):
    """A stand-in for Hugging Face, with the files of `owner/repo`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = server.files.get(self.path.rpartition("/")[2])
            if self.path.startswith("/api/models/owner/repo"):
                siblings = [{"rfilename": name} for name in server.files]
                listing = {"id": "owner/repo", "sha": "a" * 40, "siblings": siblings}
                body = json.dumps(listing).encode()
            self.send_response(404 if body is None else 200)
            self.send_header("Content-Length", str(len(body or b"")))
            self.send_header("ETag", hashlib.sha256(self.path.encode()).hexdigest())
            self.send_header("X-Repo-Commit", "a" * 40)
            self.end_headers()
            if body and self.command == "GET":
                self.wfile.write(body)

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files = {}
        server.environment = {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": None,
            "HF_HUB_CACHE": None,
            "HF_TOKEN": None,
        }
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def events(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_weights_are_converted_once_and_leave_no_draft(converted):
    path, told = converted

    assert told.count((f"Converting {SMALL}", 100)) == 1
    assert {file.suffix for file in path.parent.iterdir()} <= {".gguf", ".lock"}


def test_a_real_model_edits_through_the_command(cli, gguf, project):
    files = {"calc.py": "def add(a, b):\n    return a - b\n"}
    prompt = "Fix add(): it should return a + b."

    done = cli("ask", "--apply", "--json", "--model", f"local:{gguf}", prompt, files=files)

    assert done.returncode == 0, done.stdout
    assert "a + b" in (project / "calc.py").read_text()
    assert events(done)[0]["model"] == f"local:{gguf}"


def test_a_gguf_repository_is_downloaded_with_progress_and_then_works_offline(cli, hub, gguf):
    hub.files |= {"m-f16.gguf": b"not this one", "m-Q8_0.gguf": Path(gguf).read_bytes()}
    command = ("ask", "--json", "--model", "local:owner/repo", "What is the capital of France?")

    first = events(cli(*command, env=hub.environment))
    hub.files.clear()
    second = events(cli(*command, env=hub.environment))

    shares = [e["percent"] for e in first if "Downloading m-Q8_0" in e.get("text", "")]
    assert len(shares) > 2 and shares == sorted(shares) and shares[-1] == 100
    answers = [e["text"] for e in first + second if e["type"] == "answer"]
    assert "Paris" in answers[0]
    assert answers == [answers[0]] * 2


@pytest.mark.parametrize("variable", ["HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"])
def test_download_huge_timeout_succeeds(cli, hub, variable):
    hub.files["m-Q8_0.gguf"] = b"downloaded"
    timeouts = {"HF_HUB_ETAG_TIMEOUT": None, "HF_HUB_DOWNLOAD_TIMEOUT": None, variable: 10**30}

    done = cli("ask", "--json", "--model", "local:owner/repo", "Hi", env=hub.environment | timeouts)

    assert "m-Q8_0.gguf is not a GGUF file" in events(done)[-1]["message"]


@pytest.mark.parametrize(
    ("name", "served", "cause"),
    [
        ("missing.gguf", {}, "no model file"),
        ("text.gguf", {}, "not a GGUF file"),
        ("cut.gguf", {}, "could not be loaded"),
        ("llama", {}, "not a model's name"),
        ("owner/other", {}, "answered 404"),
        ("owner/repo", {"README.md": b"Hi"}, "neither GGUF nor safetensors"),
        ("owner/repo:Q2", {"m-Q8_0.gguf": b"x"}, "has: m-Q8_0.gguf"),
        (
            "owner/repo",
            {"config.json": b'{"model_type": "bert"}', "model.safetensors": b"x"},
            "not 'bert'",
        ),
    ],
)
def test_a_bad_model_gets_a_clear_error(cli, hub, gguf, name, served, cause):
    hub.files |= served
    with open(gguf, "rb") as file:
        files = {"text.gguf": "Hello", "cut.gguf": file.read(3_000_000)}

    done = cli("ask", "--json", "--model", f"local:{name}", "Hi", files=files, env=hub.environment)

    assert done.returncode == 1
    assert cause in events(done)[-1]["message"]


@pytest.mark.parametrize(
    ("files", "wanted", "chosen"),
    [
        (["a-Q8_0.gguf", "a-Q4_K_M.gguf", "mmproj-Q4_K_M.gguf"], "", ["a-Q4_K_M.gguf"]),
        (["a-Q8_0.gguf", "a-Q4_K_M.gguf"], "q8_0", ["a-Q8_0.gguf"]),
        (["a-00002-of-00002.gguf", "a-00001-of-00002.gguf"], "", None),
        (["a-00001-of-00001.gguf", "a.gguf"], "", ["a.gguf"]),
    ],
)
def test_one_quantisation_is_chosen_with_all_its_parts(files, wanted, chosen):
    assert weights.choose_gguf(files, wanted) == (chosen or sorted(files))


async def test_a_missing_extra_names_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "xllamacpp", None)

    with pytest.raises(PonderError, match=r'pip install "ponder-lsp\[local\] @ file://'):
        await EmbeddedModel(None, Settings()).window(Heard())


async def test_it_starts_when_needed_and_again_after_a_crash(embedded):
    await embedded.warm()
    assert not children()
    assert await embedded.window(Heard()) == 1024

    children()[0].kill()

    assert "Paris" in (await embedded.reply(QUESTION, Heard())).message.text
    with pytest.raises(PromptTooLongError) as raised:
        await embedded.reply(Request("", [UserMessage("word " * 2000)]), Heard())
    assert raised.value.window == 1024


async def test_cancelling_ends_a_start_and_frees_a_running_model(embedded):
    starting = asyncio.create_task(embedded.window(Heard()))
    while not children():
        await asyncio.sleep(0.01)
    starting.cancel()
    await asyncio.wait([starting])
    assert not children()

    heard = Heard()
    endless = Request("", CAPITAL, options={"ignore_eos": True})
    writing = asyncio.create_task(embedded.reply(endless, heard))
    await heard.spoke.wait()
    writing.cancel()

    assert "Paris" in (await embedded.reply(QUESTION, Heard())).message.text


def test_the_child_does_not_outlive_a_killed_parent(gguf, project, home):
    machine.make_files(project, {"xllamacpp.py": "raise SystemExit('the workspace was imported')"})
    command = [sys.executable, "-P", "-c", HOLD, gguf]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=project, env=machine.environment(home), **pipes) as parent:
        assert parent.stdout.readline() == "ready\n"
        (child,) = children(parent.pid)
        parent.kill()

    with contextlib.suppress(psutil.NoSuchProcess):
        deadline = time.monotonic() + 30
        while child.status() != "zombie":
            assert time.monotonic() < deadline
            time.sleep(0.02)


async def test_the_server_is_private_and_speaks_every_transport(gguf):
    server = await process.start(gguf, 1024, Heard())
    try:
        child = psutil.Process(server.process.pid)
        assert server.key not in str((child.cmdline(), child.environ()))
        assert {c.laddr.ip for c in child.net_connections()} == {"127.0.0.1"}
        async with httpx2.AsyncClient(base_url=server.address, trust_env=False) as client:
            assert (await client.post("/v1/chat/completions", json={})).status_code == 401
            client.headers["Authorization"] = f"Bearer {server.key}"
            assert not any([(await client.get(path)).is_success for path in ("/", "/slots")])

        for transport in ("chat", "responses", "messages"):
            endpoint = Endpoint("local", server.base_url, server.key, "small", transport)
            model, heard = open_endpoint(endpoint, Settings()), Heard()
            reply = await model.reply(
                Request("Be brief.", CAPITAL, options={"temperature": 0}), heard
            )
            await model.close()
            assert "Paris" in reply.message.text, transport
            assert (heard.text, reply.problem) == (reply.message.text, None), transport
            assert reply.usage.input_tokens and reply.usage.output_tokens, transport
    finally:
        await server.stop()
