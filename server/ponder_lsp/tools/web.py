"""Searching and reading the web. Nothing is sent before the user has seen where it goes."""

import asyncio
import json
from typing import Any

lazy from httpx2 import URL

from ponder_lsp.errors import PonderError
from ponder_lsp.tools.approval import Permit
from ponder_lsp.tools.context import Context
from ponder_lsp.tools.tool import Effect, tool
from ponder_lsp.tools.web_client import Reply, parse_url, request, site
lazy from ponder_lsp.tools.web_pages import readable

MOST_REDIRECTS = 8
MOST_RESULTS = 6
PAGE = 20_000
"""Characters of a page in one observation."""


def _service(context: Context) -> tuple[str, URL]:
    settings = context.settings
    name, base = (
        ("SearXNG", settings.searxng_url)
        if settings.searxng_url
        else ("Tavily", settings.tavily_url)
    )
    url = parse_url(base)
    return name, url.copy_with(path=url.path.rstrip("/").removesuffix("/search") + "/search")


def _permit_search(context: Context, query: str) -> Permit:
    name, url = _service(context)
    return Permit(f"Send this search to {name} at {site(url)}?", query, (f"search {site(url)}",))


@tool(Effect.NETWORK, aliases=("search", "web_search"), permit=_permit_search)
async def search_web(context: Context, query: str) -> str:
    """Search the web."""
    name, url = _service(context)
    if name == "SearXNG":
        reply = await request("GET", url.copy_merge_params({"q": query, "format": "json"}))
        hint = "Check searxng_url, and that json is among the instance's search formats."
    else:
        key = context.settings.tavily_api_key
        headers = {"Authorization": f"Bearer {key}"} if key else {"X-Tavily-Access-Mode": "keyless"}
        body = {"query": query, "max_results": MOST_RESULTS}
        reply = await request("POST", url, headers=headers, json=body)
        hint = "Check TAVILY_API_KEY; without one, searches are rationed."
    if reply.status != 200:
        raise PonderError(f"{name} answered {reply.status}. {hint}")
    try:
        results = json.loads(reply.body)["results"][:MOST_RESULTS]
        results = context.secrets.hide(results)
        return "\n\n".join(map(_result, results)) or "No results."
    except ValueError, LookupError, TypeError, AttributeError:
        raise PonderError(f"{name} did not answer with search results. {hint}") from None


def _result(result: dict[str, Any]) -> str:
    title, content = (" ".join(str(result.get(key) or "").split()) for key in ("title", "content"))
    return f"{title[:200]}\n{str(result['url'])[:500]}\n{content[:600]}".strip()


def _permit_fetch(context: Context, url: str, start: int = 0) -> Permit:
    return _visit(parse_url(url), "Fetch this page from")


def _visit(url: URL, words: str) -> Permit:
    return Permit(f"{words} {site(url)}?", str(url), (f"fetch {site(url)}",))


@tool(Effect.NETWORK, aliases=("fetch", "web_fetch", "read_url"), permit=_permit_fetch)
async def fetch_url(context: Context, url: str, start: int = 0) -> str:
    """A web page, as Markdown."""
    reply = await _follow(context, parse_url(url))
    if reply.status >= 300:
        raise PonderError(f"{reply.url} answered {reply.status}.")
    text = context.secrets.hide(await asyncio.to_thread(readable, reply))
    start = max(start, 0)
    if start and start >= len(text):
        raise PonderError(f"The page has only {len(text):,} characters.")
    note = ""
    if (end := start + min(PAGE, context.room())) < len(text):
        note = f"\n[{len(text) - end:,} more characters: call again with start={end}]"
    elif reply.cut:
        note = "\n[The rest of the page is over the size limit.]"
    return str(text[start:end] or "The page has no text; it may need JavaScript.") + note


async def _follow(context: Context, url: URL) -> Reply:
    approved = {site(url)}
    for _ in range(MOST_REDIRECTS):
        reply = await request("GET", url)
        if not reply.location:
            return reply
        url = parse_url(reply.location)
        if site(url) not in approved:
            await context.approvals.require(_visit(url, f"{site(reply.url)} redirects. Go on to"))
            approved.add(site(url))
    raise PonderError(f"Gave up after {MOST_REDIRECTS} redirects.")
