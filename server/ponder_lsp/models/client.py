"""HTTP to one endpoint, through the provider's SDK: JSON goes out, JSON events come back.

Bodies and events stay plain dicts. The SDKs' typed resources would cost import time and memory,
and their stream readers fail on keep-alives and say nothing when a stream is cut.
"""

import asyncio
import base64
import json
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import anyio.lowlevel
import httpx2
lazy from anthropic import AsyncAnthropic
lazy from openai import AsyncOpenAI

from ponder_lsp.models.deferred import import_sdk
from ponder_lsp.models.endpoint import Endpoint
from ponder_lsp.models.faults import PassingError, RefusalError, oversized
from ponder_lsp.models.values import MAX_REPLY, encode

CONNECT_TIMEOUT = 5
PIECE = 8192
MAX_EVENT = 8 * MAX_REPLY
"""Bytes in one event or document: a whole reply, escaped."""


class Client:
    """Slow to make, as it imports the SDK: make it off the event loop."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        url = urlsplit(endpoint.base_url)
        self._base = url._replace(netloc=endpoint.address, query="").geturl()
        http = httpx2.AsyncClient(
            # A proxy has no business with a server on this machine.
            trust_env=not endpoint.loopback,
            # Commands and approvals come between requests, so the usual 5 s would be too short.
            limits=httpx2.Limits(keepalive_expiry=90),
            event_hooks={"request": [self._set_headers]},
        )
        options: dict[str, Any] = {
            "api_key": endpoint.key or "none",
            "base_url": self._base,
            "default_query": dict(parse_qsl(url.query)),
            "http_client": http,
            "max_retries": 0,
            "timeout": httpx2.Timeout(None, connect=CONNECT_TIMEOUT),
        }
        self._headers = {"Content-Type": "application/json", "User-Agent": "ponder-lsp"}
        self._sdk: AsyncOpenAI | AsyncAnthropic
        self._errors: Any
        if endpoint.transport == "messages":
            anthropic, self._errors = import_sdk("anthropic")
            self._base = self._base.removesuffix("/v1") + "/v1"
            self._sdk = anthropic.AsyncAnthropic(**options, open_telemetry=False)
            self._headers["anthropic-version"] = "2023-06-01"
        else:
            openai, self._errors = import_sdk("openai")
            self._sdk = openai.AsyncOpenAI(**options)
        if endpoint.key:
            self._headers["Authorization"] = f"Bearer {endpoint.key}"
        elif url.password:
            pair = unquote(f"{url.username}:{url.password}").encode()
            self._headers["Authorization"] = f"Basic {base64.b64encode(pair).decode()}"
        # What the first request would otherwise import, on the event loop.
        asyncio.run(anyio.lowlevel.checkpoint())

    @asynccontextmanager
    async def stream(self, path: str, body: bytes) -> AsyncIterator[Events]:
        with self._translated():
            response = await self._sdk.post(
                self._url(path), cast_to=httpx2.Response, content=body, stream=True
            )
            try:
                yield Events(response)
            finally:
                await response.aclose()

    async def fetch(self, path: str, body: Any = None, timeout: float = 10) -> Any:
        """One JSON document. A path that starts with a slash lies beside /v1, not under it."""
        send = self._sdk.get if body is None else self._sdk.post
        fields: dict[str, Any] = {} if body is None else {"content": encode(body)}
        with self._translated():
            try:
                async with asyncio.timeout(timeout):
                    response = await send(self._url(path), cast_to=httpx2.Response, **fields)
            except TimeoutError:
                raise self._unreachable("no answer") from None
        return _document(response.content)

    async def close(self) -> None:
        await self._sdk.close()

    def _url(self, path: str) -> str:
        beside = path.startswith("/")
        return self._base.removesuffix("/v1") + path if beside else f"{self._base}/{path}"

    async def _set_headers(self, request: httpx2.Request) -> None:
        """Ours alone: the SDKs add accounts, tokens and headers from the environment."""
        framing = {
            n: request.headers[n] for n in ("Host", "Content-Length") if n in request.headers
        }
        request.headers = httpx2.Headers(framing | self._headers)

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except self._errors.APIStatusError as error:
            response = error.response
            body = _document(response.content)
            raise RefusalError(response.status_code, body, response.headers) from None
        except (self._errors.APIConnectionError, httpx2.RequestError) as error:
            cause = error if isinstance(error, httpx2.RequestError) else error.__cause__
            if isinstance(cause, httpx2.ConnectTimeout):
                raise self._unreachable("no answer", retries=1) from None
            if isinstance(cause, httpx2.ConnectError | httpx2.ProxyError):
                detail = str(cause).replace("All connection attempts failed", "")
                raise self._unreachable(detail or "cannot connect") from None
            raise PassingError(f"The connection to {self._endpoint.address} broke") from None

    def _unreachable(self, detail: str, retries: int = 2) -> PassingError:
        preset = self._endpoint.preset
        what = f"{preset.label} cannot be reached at {self._endpoint.address} ({detail})"
        return PassingError(what, preset.quirks.start, retries)


class Events:
    """A response's server-sent events, in the batches in which they arrive."""

    def __init__(self, response: httpx2.Response) -> None:
        self.server = response.headers.get("server", "")
        self._chunks = _in_pieces(response)
        self._line = bytearray()
        self._other = bytearray()
        self._streaming = False
        self._ended = False

    async def read(self) -> list[Any] | None:
        """The next batch, which is empty after a keep-alive, or None at the end."""
        if self._ended:
            return None
        chunk = await anext(self._chunks, None)
        self._ended = chunk is None
        head, newline, tail = (b"\n" if chunk is None else chunk).rpartition(b"\n")
        lines = []
        if newline:
            lines = (bytes(self._line) + head).split(b"\n")
            self._line.clear()
        self._line += tail
        events = [event for line in lines if (event := self._event(line)) is not None]
        if len(self._line) + len(self._other) > MAX_EVENT:
            raise oversized()
        if self._ended and not self._streaming and self._other.strip():
            # A server that ignores `stream` sends one document.
            document = _document(bytes(self._other))
            if not isinstance(document, dict):
                raise RefusalError(200, document)
            return [document]
        return events

    def _event(self, line: bytes) -> Any:
        field, _, data = line.partition(b":")
        if field not in (b"data", b"error"):
            if field == b"event" or line.startswith(b":"):
                self._streaming = True
            elif not self._streaming:
                self._other += line
            return None
        self._streaming = True
        if data.strip() in (b"", b"[DONE]"):
            return None
        event = _document(data)
        if field == b"error":
            return {"error": event}
        if isinstance(event, str):
            raise PassingError("The reply arrived garbled")
        return event


async def _in_pieces(response: httpx2.Response) -> AsyncIterator[bytes]:
    """A fast model fills the socket, and the editor must be served between its events."""
    async for chunk in response.aiter_bytes():
        for start in range(0, len(chunk), PIECE):
            if start:
                await asyncio.sleep(0)
            yield chunk[start : start + PIECE]


def _document(content: bytes) -> Any:
    """JSON, or else the text as it is."""
    text = content.decode(errors="replace")
    try:
        return json.loads(text)
    except ValueError, RecursionError:
        return text
