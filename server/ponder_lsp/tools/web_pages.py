"""Turns a fetched page into text that is worth its tokens."""

import re
from contextlib import suppress
from urllib.parse import urljoin

lazy from bs4 import BeautifulSoup
lazy from markdownify import MarkdownConverter

from ponder_lsp.errors import PonderError
from ponder_lsp.tools.web_client import Reply

CLUTTER = "script, style, noscript, template, svg, iframe, nav, [hidden], title"


def readable(reply: Reply) -> str:
    if "html" in reply.media_type:
        return _markdown(reply)
    try:
        text = reply.body.decode(reply.charset or "utf-8-sig", "replace")
    except LookupError:
        raise PonderError(f"The page's encoding, {reply.charset}, is unknown.") from None
    if "\0" in text or reply.media_type.startswith(("image/", "application/pdf")):
        raise PonderError(f"{reply.url} is {reply.media_type or 'binary'}, not text.")
    return text


def _markdown(reply: Reply) -> str:
    page = BeautifulSoup(reply.body, "html.parser", from_encoding=reply.charset)
    for clutter in page.select(CLUTTER):
        clutter.extract()
    content = page.select_one("main, [role=main]") or page
    for link in content.select("a[href]"):
        target = str(link.attrs.pop("href"))
        link.attrs.pop("title", None)
        if not target.startswith(("#", "javascript:", "data:")):
            with suppress(ValueError):
                link["href"] = urljoin(str(reply.url), target)
    for image in content.select("img"):
        image.replace_with(str(image.get("alt", "")))
    converter = MarkdownConverter(
        heading_style="ATX", escape_underscores=False, escape_asterisks=False
    )
    try:
        text = converter.convert_soup(content)
    except RecursionError:
        text = content.get_text("\n")
    return re.sub(r"\n{3,}", "\n\n", text).strip()
