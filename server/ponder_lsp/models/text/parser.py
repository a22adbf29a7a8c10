"""One pure parser for a reply's text: all five dialects, and native calls leaked as text."""

import re
from dataclasses import replace

from ponder_lsp.models.text.actions import OBSERVATION
from ponder_lsp.models.text.signatures import Signatures
from ponder_lsp.models.text.thinking import lone_closer, split_thinking
from ponder_lsp.models.text.walk import Acted, Answered, Malformed, Parsed, Walk


def parse(text: str, tools: Signatures, *, native: bool = False, ended: bool = True) -> Parsed:
    """With `native`, only leaked calls are looked for. Until `ended`, more text may follow."""
    if "\r\n" in text and text.count("\r\n") == text.count("\n"):
        plain = text.replace("\r\n", "\n")
        parsed = _parse(plain, tools, native, ended)
        if isinstance(parsed, Acted):
            return replace(parsed, end=parsed.end + plain.count("\n", 0, parsed.end))
        return parsed
    return _parse(text, tools, native, ended)


def _parse(text: str, tools: Signatures, native: bool, ended: bool) -> Parsed:
    reasoning, start = split_thinking(text)
    if start is None:
        return Malformed("it stops inside its reasoning", reasoning)
    parsed = _walk(text, start, tools, native, ended)
    if start == 0 and (closer := lone_closer(text)) and not _spans(parsed, closer.start(), text):
        # The chat template opened the reasoning, so only its closing tag is in the reply.
        later = _walk(text, closer.end(), tools, native, ended)
        if not isinstance(parsed, Malformed) or isinstance(later, Acted) or _is_marked(later):
            parsed, reasoning = later, text[: closer.start()].strip()
    return replace(parsed, reasoning=reasoning)


def _walk(text: str, start: int, tools: Signatures, native: bool, ended: bool) -> Parsed:
    parsed = Walk(text[start:], tools, native, ended).run()
    if isinstance(parsed, Malformed) or not parsed.end:
        return parsed
    return replace(parsed, end=parsed.end + start)


def _is_marked(parsed: Parsed) -> bool:
    return isinstance(parsed, Answered) and bool(parsed.end or parsed.thought)


def _spans(parsed: Parsed, at: int, text: str) -> bool:
    """Whether a place lies in the action or the answer, or in an observation made up for it."""
    if isinstance(parsed, Malformed):
        return False
    return at < parsed.end or bool(
        parsed.end and re.match(OBSERVATION, text[parsed.end :].lstrip())
    )
