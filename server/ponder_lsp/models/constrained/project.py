"""The files that bear on a request, in pieces."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath

from ponder_lsp.models.constrained.lexing import NAME, language
from ponder_lsp.models.constrained.outline import Piece, outline
from ponder_lsp.models.model import Files

MOST_FILES = 60
MOST_CHARACTERS = 600_000

_PATH = re.compile(r"[\w./\\-]*\w\.[A-Za-z]\w{0,9}\b")
_TEST_FILE = re.compile(r"(^|/)(tests?/|test_|conftest\.)|[._](test|spec)\.\w+$")

Focus = tuple[str, int, int]


@dataclass(frozen=True)
class Project:
    texts: Mapping[str, str]
    """With line feeds alone, as the editing tools take them."""
    request: str
    named: tuple[str, ...] = ()
    """The files that the request names."""
    focus: Focus | None = None

    @cached_property
    def pieces(self) -> list[Piece]:
        return [piece for file, text in self.texts.items() for piece in outline(file, text)]

    @cached_property
    def defined(self) -> set[str]:
        return {piece.name for piece in self.pieces if piece.name}

    @cached_property
    def words(self) -> list[str]:
        """The request's words, without the names of files."""
        return request_words(self.request, self.named)

    def selected(self, piece: Piece) -> bool:
        file, start, end = self.focus or ("", 0, 0)
        return piece.file == file and piece.start < end and start < piece.end

    def looks_like_code(self, word: str) -> bool:
        marked = re.search(rf"[`.]{word}\b|\b{word}\(", self.request)
        return bool(marked or re.search(r"_|[a-z][A-Z]", word))


def gather(files: Files, request: str, found: Iterable[str], focus: Focus | None) -> Project:
    """Reads the likeliest files first: those named, open, and `found` by a search."""
    listed = [*found, *files.names()]
    named: list[str] = []
    for path in paths_in(request):
        matching = [n for n in listed if f"/{n}".lower().endswith(f"/{path}".lower())]
        named += [path] if path in matching or not matching else matching[:1]
    likely = [*named, *(focus[:1] if focus else ()), *found, *filter(language, listed)]
    texts: dict[str, str] = {}
    room = MOST_CHARACTERS
    for name in list(dict.fromkeys(likely))[:MOST_FILES]:
        text = files.text(name)
        if text is not None and len(text) <= room:
            texts[name] = text.replace("\r\n", "\n")
            room -= len(text)
    return Project(texts, request, tuple(name for name in named if name in texts), focus)


def paths_in(request: str) -> list[str]:
    """What might be a file's name; `Cart.total` is among them."""
    return [path.replace("\\", "/").removeprefix("./") for path in _PATH.findall(request)]


def request_words(request: str, files: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(NAME.findall(without_paths(request, files))))


def without_paths(request: str, files: Iterable[str]) -> str:
    endings = {PurePath(file).suffix.lower() for file in files}

    def unless_file(path: re.Match[str]) -> str:
        return " " if language(path[0]) or PurePath(path[0]).suffix.lower() in endings else path[0]

    return _PATH.sub(unless_file, request)


def is_test(file: str) -> bool:
    return bool(_TEST_FILE.search(file))
