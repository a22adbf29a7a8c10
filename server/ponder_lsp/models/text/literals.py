"""Reads literal values, as JSON or Python writes them. There are no expressions to evaluate."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ponder_lsp.models.values import DECODER, MAX_DEPTH

SPACE = re.compile(r"\s*")
QUOTE = re.compile(r"""([rR]?)(\"\"\"|'''|"|')""")
NUMBER = re.compile(r"-?[0-9]{1,30}(\.[0-9]{1,30})?([eE][-+]?[0-9]{1,2})?(?![\w.])")
CONSTANTS = {"true": True, "false": False, "none": None, "null": None}
CONSTANT = re.compile(r"([Tt]rue|[Ff]alse|None|null)\b")
KEYWORD = re.compile(r"([A-Za-z_]\w{0,63})\s*[=:](?!=)")
BARE_KEY = re.compile(r"[A-Za-z_]\w{0,63}(?=\s*:)")
STRING_ENDS = {
    quote: re.compile(rf"\\.|{quote}" + (f"(?!{quote[0]})" if len(quote) == 3 else ""), re.DOTALL)
    for quote in ('"', "'", '"""', "'''")
}
ESCAPE = re.compile(
    r"\\(?:u([dD][89abAB][0-9a-fA-F]{2})\\u([dD][c-fC-F][0-9a-fA-F]{2})"
    r"|(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5})|([0-3][0-7]{2}|0)|(.))",
    re.DOTALL,
)
SIMPLE_ESCAPES = dict(zip("ntrabfv\\'\"", "\n\t\r\a\b\f\v\\'\"", strict=True)) | {"\n": ""}
UNFINISHED = "it stops before its end"


class UnreadableError(Exception):
    """Completes the sentence "The action cannot be read: …"."""


@dataclass
class Cursor:
    text: str
    at: int = 0

    def skip(self) -> None:
        self.match(SPACE)

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Moves past the pattern if it stands here."""
        if found := pattern.match(self.text, self.at):
            self.at = found.end()
        return found

    def sees(self, *tokens: str) -> bool:
        return self.text.startswith(tokens, self.at)

    def take(self, token: str) -> bool:
        """Moves past any space, and past the token if it comes next."""
        self.skip()
        if found := self.sees(token):
            self.at += len(token)
        return found

    def expect(self, token: str) -> None:
        if not self.take(token):
            raise self.unexpected(f"`{token}`")

    @property
    def done(self) -> bool:
        return self.at >= len(self.text)

    def unexpected(self, wanted: str) -> UnreadableError:
        if self.done:
            return UnreadableError(UNFINISHED)
        return UnreadableError(f"expected {wanted} at {self.text[self.at : self.at + 30]!r}")


def literal(cursor: Cursor, depth: int = 0) -> Any:
    cursor.skip()
    if depth > MAX_DEPTH:
        raise UnreadableError(f"its values nest deeper than {MAX_DEPTH} levels")
    if quote := cursor.match(QUOTE):
        return _string(cursor, quote[2], raw=bool(quote[1]))
    if number := cursor.match(NUMBER):
        return float(number[0]) if number[1] or number[2] else int(number[0])
    if constant := cursor.match(CONSTANT):
        return CONSTANTS[constant[0].lower()]
    if depth == 0 and cursor.sees("{", "["):
        try:
            # JSON first, as only it reads `\/` as a slash.
            value, cursor.at = DECODER.raw_decode(cursor.text, cursor.at)
            return value
        except ValueError, RecursionError:
            pass
    if cursor.take("["):
        return [literal(cursor, depth + 1) for _ in _items(cursor, "]")]
    if cursor.take("{"):
        return dict(_pair(cursor, depth + 1) for _ in _items(cursor, "}"))
    raise cursor.unexpected("a quoted string, a number, true or false (never an expression)")


def argument_list(cursor: Cursor, closer: str) -> tuple[list[Any], dict[str, Any]]:
    """Positional and named literals, up to and past the closer."""
    positional, named = [], {}
    for _ in _items(cursor, closer):
        if not (keyword := cursor.match(KEYWORD)):
            positional.append(literal(cursor))
        elif keyword[1] in named:
            raise UnreadableError(f"{keyword[1]} is given twice")
        else:
            named[keyword[1]] = literal(cursor)
    return positional, named


def _items(cursor: Cursor, closer: str) -> Iterator[None]:
    """Yields with the cursor at each item of a list."""
    while not cursor.take(closer):
        yield
        if not cursor.take(",") and not cursor.sees(closer):
            raise cursor.unexpected(f"`,` or `{closer}` (escape quotes inside a string)")


def _pair(cursor: Cursor, depth: int) -> tuple[str, Any]:
    key = bare[0] if (bare := cursor.match(BARE_KEY)) else literal(cursor, depth)
    if not isinstance(key, str):
        raise UnreadableError("an object's keys must be strings")
    cursor.expect(":")
    return key, literal(cursor, depth)


def _string(cursor: Cursor, quote: str, raw: bool) -> str:
    for found in STRING_ENDS[quote].finditer(cursor.text, cursor.at):
        if found[0] == quote:
            written, cursor.at = cursor.text[cursor.at : found.start()], found.end()
            return written if raw else ESCAPE.sub(_unescape, written)
    raise UnreadableError(UNFINISHED)


def _unescape(escape: re.Match[str]) -> str:
    high, low, hexadecimal, octal, other = escape.groups()
    if high:
        return bytes.fromhex(high + low).decode("utf-16-be")
    if hexadecimal:
        return chr(int(hexadecimal[1:], 16))
    if octal:
        return chr(int(octal, 8))
    # Any other backslash is the model's own, as in a regular expression.
    return SIMPLE_ESCAPES.get(other, escape[0])
