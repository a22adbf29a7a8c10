"""Renames by rule. The model only says that a rename is wanted."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePath

from ponder_lsp.models.constrained.edits import Change
from ponder_lsp.models.constrained.lexing import NAME, is_remark, language, literals, masked
from ponder_lsp.models.constrained.outline import Piece
from ponder_lsp.models.constrained.project import Project, without_paths
from ponder_lsp.models.constrained.ranking import FILLER

_NEW_NAME = re.compile(
    r"(?:\b(?:to|as|into|called|named|be|it|with|becomes?)|->|=>|→)\s+[`'\"]?(?:\w+\.)?([^\W\d]\w*)",
    re.IGNORECASE,
)
_TALK = FILLER | {"name", "rename", "called", "named", "class", "variable", "call", "change"}
_TALK |= {"parameter", "argument", "constant", "update", "match", "field", "attribute"}


@dataclass(frozen=True)
class Rename:
    old: str
    new: str
    scope: Piece | None = None
    """The function that a local name belongs to."""


def readings(project: Project) -> list[Rename]:
    """The renames that the request may mean, the likeliest first."""
    code = {
        name
        for file, text in project.texts.items()
        if language(file)
        for name in NAME.findall(masked(file, text))
    }
    words = without_paths(project.request, project.named)
    starts = (match.start() for match in re.finditer(r"\b\w|[-=]>|→", words))
    news = [found[1] for at in starts if (found := _NEW_NAME.match(words, at))]
    news = [word for word in news if word.lower() not in _TALK] or [
        word for word in news if re.search(rf"\b(to|as) `?{word}\W*$", words)
    ]
    if not news:
        return []
    new = max(news, key=project.looks_like_code)
    earlier = project.words[: project.words.index(new)] if new in project.words else project.words
    olds = [word for word in earlier if word in code and not re.search(rf"\b{word}\.\w", words)]
    olds = [w for w in olds if w.lower() not in _TALK or project.looks_like_code(w)] or [
        word for word in olds if word in project.defined
    ]
    places = [w for w in olds if re.search(rf"(?i:in|inside|within) (the )?(\w+ )?`?{w}\b", words)]
    olds = [word for word in olds if word not in places] or olds
    olds.sort(key=lambda word: -(word in project.defined) - project.looks_like_code(word))
    strong = [word for word in olds if word in project.defined or project.looks_like_code(word)]
    return [Rename(old, new, _scope(project, old)) for old in strong or olds]


def _scope(project: Project, old: str) -> Piece | None:
    holders = [
        piece
        for piece in project.pieces
        if piece.kind == "function"
        and re.search(rf"(?<![\w.]){old}\b", masked(piece.file, piece.text))
        and (piece.name in project.words or project.selected(piece))
    ]
    return holders[0] if holders and old not in project.defined else None


def renamed(project: Project, rename: Rename) -> list[Change]:
    changes = []
    for file, text in project.texts.items():
        if language(file):
            parts: list[str] = []
            position = 0
            for at in sorted(_places(project, rename, file, text)):
                parts += (text[position:at], rename.new)
                position = at + len(rename.old)
            if parts:
                changes.append(Change(file, text, "".join(parts) + text[position:]))
    return changes


def clashes(rename: Rename, change: Change) -> bool:
    """Whether the new name has a meaning there already."""
    text = rename.scope.text if rename.scope else change.before
    return bool(re.search(rf"(?<![\w.]){rename.new}\b", masked(change.file, text)))


def is_ambiguous(project: Project, rename: Rename) -> bool:
    """Without types, a method called `get` cannot be told from a dictionary's."""
    member = any(piece.owner and piece.name == rename.old for piece in project.pieces)
    return member and any(hasattr(kind, rename.old) for kind in (dict, list, set, str))


def _places(project: Project, rename: Rename, file: str, text: str) -> Iterator[int]:
    word = re.compile(rf"(?<![\w$]){rename.old}(?![\w$])")
    homes = [piece for piece in project.pieces if piece.name == rename.old]
    pointed = project.named or (project.focus[:1] if project.focus else ())
    sources = [name for name in pointed if word.search(project.texts.get(name, ""))]
    is_local = not homes and not any(f".{rename.old}" in t for t in project.texts.values())
    if is_local and not rename.scope and sources and file not in sources:
        return
    code = list(masked(file, text))
    for literal in literals(file, text):
        start, lead = literal.start(), text[max(literal.start() - 2, 0) : literal.start()]
        if re.search(r"(?i)f$|fr$", lead) or literal[0].startswith("`"):
            for field in re.finditer(r"\{[^{}]*\}", literal[0]):
                code[start + field.start() : start + field.end()] = masked(file, field[0])
        elif not rename.scope and _speaks_of(rename.old, literal, text):
            yield from (start + found.start() for found in word.finditer(literal[0]))
    visible = "".join(code)
    for found in word.finditer(visible):
        use = _Use(file, visible, *found.span())
        if _in_scope(use, rename.scope) if rename.scope else _is_ours(use, homes):
            yield found.start()


@dataclass(frozen=True)
class _Use:
    file: str
    code: str
    start: int
    end: int

    @property
    def lead(self) -> str:
        """The line up to the name."""
        return self.code[self.code.rfind("\n", 0, self.start) + 1 : self.start]

    @property
    def keyword_of(self) -> str | None:
        """The function that this is a keyword argument to, or the `def` that gives it a default."""
        if language(self.file) != "python" or not re.match(r" *=[^=]", self.code[self.end :]):
            return None
        depth = 0
        for at in range(self.start, max(self.start - 2000, -1), -1):
            depth += (self.code[at] == ")") - (self.code[at] == "(")
            if depth < 0:
                return re.split(r"\W", self.code[max(at - 100, 0) : at])[-1]
        return None


def _speaks_of(name: str, literal: re.Match[str], text: str) -> bool:
    """A plain word in a remark is just a word, and a string is data unless it lists exports."""
    if is_remark(literal[0]):
        return bool(re.search(r"_|[a-z][A-Z]", name))
    exports = r"__all__[^\])]*\Z"
    return literal[0][1:-1] == name and bool(re.search(exports, text[: literal.start()]))


def _in_scope(use: _Use, scope: Piece) -> bool:
    if (callee := use.keyword_of) is not None:
        return callee == scope.name
    inside = (
        use.file == scope.file and scope.start <= use.code.count("\n", 0, use.start) < scope.end
    )
    return inside and not use.lead.endswith(".")


def _is_ours(use: _Use, homes: list[Piece]) -> bool:
    """Leaves alone modules, and members of other things, that only share the name."""
    if language(use.file) != "python":
        return True
    if re.fullmatch(r"\s*(from|import) [\w.]*", use.lead):
        return False
    if len({bool(home.owner) for home in homes}) != 1:
        return True
    owner = re.search(r"(\w*)\.$", use.lead)
    if homes[0].owner:
        return bool(owner or re.search(r"(def |class |@)$", use.lead))
    modules = {PurePath(home.file).stem for home in homes}
    if owner:
        aliases = {alias for m in modules for alias in re.findall(rf"\b{m} as (\w+)", use.code)}
        return owner[1] in modules | aliases
    is_module = use.code[use.end : use.end + 1] == "." and homes[0].name in modules
    return not is_module and use.keyword_of is None
