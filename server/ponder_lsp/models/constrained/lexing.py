"""Tells code from strings and comments, in any language with the usual quotes."""

import re
from collections.abc import Iterator
from pathlib import PurePath

NAME = re.compile(r"[^\W\d]\w*")

_DOUBLE = r'"(?:\\.|[^"\\\n])*"'
_SINGLE = r"'(?:\\.|[^'\\\n])*'"
_TRIPLE = r'"""(?:\\.|[^\\])*?(?:"""|\Z)' + r"|'''(?:\\.|[^\\])*?(?:'''|\Z)"
_SLASHES = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
_HASH = re.compile(rf"#[^\n]*|{_TRIPLE}|{_DOUBLE}|{_SINGLE}", re.DOTALL)
_SCRIPT = re.compile(rf"{_SLASHES}|`(?:\\.|[^`\\])*`|{_DOUBLE}|{_SINGLE}", re.DOTALL)
_COMPILED = re.compile(rf"{_SLASHES}|{_DOUBLE}|'(?:\\.|[^'\\\n])'", re.DOTALL)

LANGUAGES = {
    ".py": ("python", _HASH),
    ".pyi": ("python", _HASH),
    ".rb": ("ruby", _HASH),
    ".sh": ("bash", _HASH),
    ".js": ("javascript", _SCRIPT),
    ".jsx": ("javascript", _SCRIPT),
    ".mjs": ("javascript", _SCRIPT),
    ".cjs": ("javascript", _SCRIPT),
    ".ts": ("typescript", _SCRIPT),
    ".tsx": ("typescript", _SCRIPT),
    ".go": ("go", _SCRIPT),
    ".php": ("php", _SCRIPT),
    ".rs": ("rust", _COMPILED),
    ".c": ("c", _COMPILED),
    ".h": ("c", _COMPILED),
    ".cpp": ("cpp", _COMPILED),
    ".cs": ("csharp", _COMPILED),
    ".java": ("java", _COMPILED),
    ".kt": ("kotlin", _COMPILED),
    ".swift": ("swift", _COMPILED),
}


def language(file: str) -> str:
    """Empty for prose and data."""
    return LANGUAGES.get(PurePath(file).suffix.lower(), ("", None))[0]


def literals(file: str, text: str) -> Iterator[re.Match[str]]:
    """The strings and comments."""
    if known := LANGUAGES.get(PurePath(file).suffix.lower()):
        yield from known[1].finditer(text)


def is_remark(literal: str) -> bool:
    return literal.startswith(("#", "//", "/*", '"""', "'''"))


def masked(file: str, text: str) -> str:
    """The same length and lines, with spaces in the place of strings and comments."""
    parts: list[str] = []
    position = 0
    for literal in literals(file, text):
        parts += (text[position : literal.start()], re.sub(r"[^\n]", " ", literal[0]))
        position = literal.end()
    return "".join(parts) + text[position:]


def essence(file: str, text: str) -> str:
    """What is left without remarks and spacing, to tell whether an edit changes behaviour."""
    for literal in reversed(list(literals(file, text))):
        kept = "" if is_remark(literal[0]) else f'"{literal[0][1:-1]}"'.replace(" ", "␣")
        text = text[: literal.start()] + kept + text[literal.end() :]
    rows = (re.sub(r"(?<=\S)\s+", "", row.rstrip()) for row in text.split("\n"))
    return "\n".join(filter(None, rows))


def split_lines(text: str) -> list[str]:
    """At line feeds alone, and keeping them."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]
