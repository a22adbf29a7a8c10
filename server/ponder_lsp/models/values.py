"""JSON that a model or a server wrote: the limits on it, and how it is read and sent back."""

import json
import math
import re
import secrets
from typing import Any

import pydantic_core

MAX_REPLY = 4_000_000
"""Characters in one reply, several times what any model can write."""
MAX_DEPTH = 64
"""Levels of lists and objects in a call's arguments."""

SURROGATE = re.compile("[\ud800-\udfff]")
DECODER = json.JSONDecoder(strict=False)  # Models put real line breaks in strings.


def well_formed(text: str) -> str:
    """Joins the halves of characters that a stream split, and replaces any half left alone."""
    if text.isascii() or not SURROGATE.search(text):
        return text
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def encode(body: dict[str, Any]) -> bytes:
    try:
        return pydantic_core.to_json(body)
    except ValueError:
        # A file name or a command's output held a lone surrogate, which UTF-8 cannot carry.
        return compact(body).encode(errors="replace")


def flaw(value: Any, depth: int = 0) -> str | None:
    """Why this value cannot be used as arguments, or stored and sent back as JSON."""
    match value:
        case str():
            return "they hold half of a Unicode character" if SURROGATE.search(value) else None
        case float():
            return None if math.isfinite(value) else "they hold a number that is not finite"
        case list() | dict() if depth >= MAX_DEPTH:
            return f"they nest deeper than {MAX_DEPTH} levels"
        case list() | dict():
            items = [*value, *value.values()] if isinstance(value, dict) else value
            return next(filter(None, (flaw(item, depth + 1) for item in items)), None)
    return None


def read_arguments(written: str) -> tuple[dict[str, Any], str | None]:
    """The arguments, or none and what is wrong with them. Broken JSON is never repaired."""
    try:
        value = DECODER.decode(written) if written.strip() else {}
        if isinstance(value, str):
            value = DECODER.decode(value)
        fault = flaw(value) if isinstance(value, dict | None) else "they are not a JSON object"
    except RecursionError:
        fault = f"they nest deeper than {MAX_DEPTH} levels"
    except ValueError as error:
        fault = f"they are not valid JSON ({error})"
    if fault:
        return {}, f"Bad arguments: {fault}. Call the tool again with one complete JSON object."
    return value or {}, None


def new_id() -> str:
    """Nine letters and digits, the one form of id that every provider takes."""
    return "c" + secrets.token_hex(4)


def dig(value: Any, *path: str) -> Any:
    """The value at the end of a path of keys, or None."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def count(value: Any, *path: str) -> int:
    found = dig(value, *path)
    return found if type(found) is int and found > 0 else 0
