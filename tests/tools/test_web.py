"""Against servers that each test starts on loopback."""

import gzip
import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from ponder_lsp.tools import web_client
from ponder_lsp.tools.approval import ALWAYS, DENY, ONCE
from tests.workspace.shadow.conftest import mirror, rigs  # noqa: F401

HTML = {"Content-Type": "text/html"}
RESULTS = json.dumps(
    {"results": [{"title": "A  title", "url": "http://a.invalid/", "content": "x"}]}
)


class Pages(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.path, self.headers, body))
        status, headers, content = self.server.pages.get(self.path.partition("?")[0], (404, {}, ""))
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(OSError):
            while content is None and not self.server.closing.wait(0.02):
                self.wfile.write(b"drip")
            self.wfile.write(content.encode() if isinstance(content, str) else content or b"")

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def serve():
    servers = []

    def start(pages):
        server = ThreadingHTTPServer(("127.0.0.1", 0), Pages)
        server.pages, server.requests, server.closing = pages, [], threading.Event()
        server.site = f"127.0.0.1:{server.server_port}"
        server.url = f"http://{server.site}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.closing.set()
        server.shutdown()
        server.server_close()


@pytest.fixture
def rig(mirror):  # noqa: F811
    return mirror


async def test_a_page_becomes_markdown_without_its_clutter(rig, serve):
    page = (
        "<head><meta charset=latin-1><title>t</title><style>p{}</style></head><nav>menu</nav>"
        "<main><h1>Café</h1><script>evil()</script><p>Use <a href='../api'>my_api</a>"
        "<img alt=' now' src='data:AAAA'><pre>a  = 1</pre></main>footer"
    )
    server = serve({"/docs/x": (200, HTML, page.encode("latin-1"))})
    text = await rig.call("fetch_url", url=f"{server.url}/docs/x")
    assert text == f"# Café\n\nUse [my_api]({server.url}/api) now\n\n```\na  = 1\n```"


async def test_the_approval_names_the_true_host_and_a_denial_sends_nothing(rig, serve):
    server = serve({"/": (200, {}, "text")})
    rig.answers = [DENY, ALWAYS]
    await rig.refused("fetch_url", url=f"http://docs.invalid@{server.site}/")
    assert rig.questions[0].title == f"Fetch this page from {server.site}?"
    assert not server.requests
    assert [await rig.call("fetch_url", url=f"{server.url}/?{n}") for n in "12"] == ["text"] * 2
    assert len(rig.questions) == 2


async def test_a_redirect_to_another_host_asks_again(rig, serve):
    other = serve({"/": (200, {}, "there")})
    first = serve({"/a": (302, {"Location": "/b"}, ""), "/b": (301, {"Location": other.url}, "")})
    rig.answers = [ONCE, DENY]
    assert "Denied" in await rig.refused("fetch_url", url=f"{first.url}/a")
    assert rig.questions[1].title == f"{first.site} redirects. Go on to {other.site}?"
    assert not other.requests
    assert await rig.call("fetch_url", url=f"{first.url}/a") == "there"


async def test_a_long_page_comes_in_parts_up_to_the_limit(rig, serve):
    packed = gzip.compress(b"x" * 30_000_000)
    url = serve({"/": (200, {"Content-Encoding": "gzip"}, packed)}).url
    first = await rig.call("fetch_url", url=url)
    assert first.endswith("[2,980,000 more characters: call again with start=20000]")
    last = await rig.call("fetch_url", url=url, start=2_999_999)
    assert last == "x\n[The rest of the page is over the size limit.]"


async def test_a_page_that_never_ends_is_given_up(rig, serve, monkeypatch):
    monkeypatch.setattr(web_client, "SECONDS", 0.3)
    assert "in 0.3 s" in await rig.refused("fetch_url", url=serve({"/": (200, {}, None)}).url)


async def test_deeply_nested_markup_still_gives_its_text(rig, serve):
    server = serve({"/": (200, HTML, "<div>" * 3_000 + "deep")})
    assert await rig.call("fetch_url", url=server.url) == "deep"


@pytest.mark.parametrize(
    ("page", "error"),
    [
        ((404, {}, ""), "answered 404"),
        ((200, {"Content-Type": "application/zip"}, b"PK\0"), "application/zip, not text"),
        ((302, {"Location": "/"}, ""), "redirects"),
        ((302, {"Location": "file:///nothing"}, ""), "not an http"),
        ((200, {"Content-Encoding": "gzip"}, "plain"), "Could not"),
    ],
)
async def test_a_bad_reply_is_a_clear_error(rig, serve, page, error):
    assert error in await rig.refused("fetch_url", url=serve({"/": page}).url)


@pytest.mark.parametrize(
    "url", ["file:///nothing", "", "http://", "http://a:b:c", "ftp://a.invalid"]
)
def test_only_web_addresses_are_taken(url):
    with pytest.raises(Exception, match="not an http or https URL"):
        web_client.parse_url(url)


@pytest.mark.parametrize("key", [None, "tvly-made-up-key"])
async def test_tavily(rig, serve, key):
    server = serve({"/search": (200, {}, RESULTS)})
    rig.settings |= {"tavily_url": server.url, "tavily_api_key": key}
    assert await rig.call("search", query="é & b") == "A title\nhttp://a.invalid/\nx"
    assert rig.questions[0].title == f"Send this search to Tavily at {server.site}?"
    ((_, headers, body),) = server.requests
    assert json.loads(body)["query"] == "é & b"
    assert headers["Authorization"] == (key and f"Bearer {key}")
    assert headers["X-Tavily-Access-Mode"] == (None if key else "keyless")


async def test_a_search_key_follows_no_redirect(rig, serve):
    other = serve({})
    server = serve({"/search": (307, {"Location": other.url}, "")})
    rig.settings |= {"tavily_url": server.url, "tavily_api_key": "tvly-made-up-key"}
    assert "Tavily answered 307" in await rig.refused("search_web", query="q")
    assert not other.requests


async def test_searxng(rig, serve):
    server = serve({"/x/search": (200, {}, RESULTS)})
    rig.settings |= {"searxng_url": f"{server.url}/x/", "tavily_api_key": "tvly-made-up-key"}
    assert "A title" in await rig.call("search_web", query="a&b")
    ((path, headers, _),) = server.requests
    assert (path, headers["Authorization"]) == ("/x/search?q=a%26b&format=json", None)
    server.pages["/x/search"] = (200, HTML, "<html>")
    assert "json is among" in await rig.refused("search_web", query="a")
