"""One HTTP request, within limits of size and time. It never follows a redirect by itself."""

from __future__ import annotations  # Else a field's type would load its lazy import.

import asyncio
from typing import Any, NamedTuple

lazy import httpx2
lazy from httpx2 import URL, InvalidURL, Response

from ponder_lsp.errors import PonderError

SECONDS = 30.0
LARGEST = 3_000_000
"""Bytes read of a reply, after unpacking."""


class Reply(NamedTuple):
    url: URL
    status: int
    location: str | None
    media_type: str
    charset: str | None
    body: bytes
    cut: bool


def parse_url(text: str) -> URL:
    """By the parser that will send the request, so that the approval names the true host."""
    text = text.strip()
    try:
        url = URL(text if "://" in text else f"https://{text}")
        if url.scheme in ("http", "https") and url.host and 0 <= (url.port or 0) < 2**16:
            return url
    except InvalidURL, ValueError:
        pass
    raise PonderError(f"{text[:200]!r} is not an http or https URL.")


def site(url: URL) -> str:
    """Host and port, in ASCII, where a look-alike letter shows."""
    return url.netloc.decode("ascii")


async def request(
    method: str, url: URL, headers: dict[str, str] | None = None, json: Any = None
) -> Reply:
    sent = {"User-Agent": "ponder-lsp", "Accept-Encoding": "gzip", **(headers or {})}
    try:
        async with (
            asyncio.timeout(SECONDS),
            await asyncio.to_thread(httpx2.AsyncClient, timeout=None) as client,
            client.stream(method, url, headers=sent, json=json) as response,
        ):
            onward = response.next_request
            body = b"" if onward else await _body(response)
            return Reply(
                url,
                response.status_code,
                str(onward.url) if onward else None,
                response.headers.get("content-type", "").partition(";")[0].strip().lower(),
                response.charset_encoding,
                body[:LARGEST],
                len(body) > LARGEST,
            )
    except TimeoutError:
        raise PonderError(f"{site(url)} did not finish answering in {SECONDS:g} s.") from None
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
        raise PonderError(
            f"Could not reach {site(url)}: {error or type(error).__name__}."
        ) from None


async def _body(response: Response) -> bytes:
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > LARGEST:
            break
    return bytes(body)
