"""Has the model write one new definition, or one new file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath

from ponder_lsp.models.constrained.asking import Asker, fence_for, fenced
from ponder_lsp.models.constrained.edits import (
    Change,
    indented_like,
    is_sound,
    shifted,
    spliced,
    with_imports,
)
from ponder_lsp.models.constrained.lexing import NAME, indent_of, language, masked, split_lines
from ponder_lsp.models.constrained.outline import Piece, outline
from ponder_lsp.models.constrained.project import Project, is_test, paths_in
from ponder_lsp.models.constrained.ranking import FILLER, rank
from ponder_lsp.models.constrained.rewriting import definition, flush_left

MOST_TOKENS = 400
SHOWN_CHARACTERS = 900
_DOCUMENTS = (".md", ".txt", ".toml", ".json", ".yaml", ".yml", ".html", ".css")
_TALK = FILLER | {"new", "helper", "python", "class", "called", "named", "small", "simple"}


@dataclass(frozen=True)
class Place:
    file: str
    name: str
    """Empty if the model is to choose one."""
    owner: Piece | None = None

    @property
    def title(self) -> str:
        return self.name or "new code"


def new_name(project: Project) -> str:
    """The name that the request gives to something that does not exist yet."""
    known = {
        name
        for file, text in project.texts.items()
        if not is_test(file)
        for name in NAME.findall(masked(file, text))
    }
    known &= project.defined | {w for w in project.words if f"{w}(" not in project.request}
    fresh = [w for w in project.words if w not in known and w.lower() not in _TALK]
    kinds = "function|method|class|property"
    for pattern in (r"\b{}\(", r"(called|named) `?{}\b", rf"({kinds}) `?{{}}\b", "`{}`"):
        if found := [w for w in fresh if re.search(pattern.format(w), project.request)]:
            return found[0]
    found = [w for w in fresh if re.search(rf"\b{w} ({kinds})", project.request)]
    return next(filter(project.looks_like_code, fresh), found[0] if found else "")


def is_wanted(project: Project) -> bool:
    """Whether the request speaks of something new, and not of an addition to what exists."""
    name, verb = new_name(project), "add|write|create|implement|define|give|needs?|want|make"
    things = "function|method|class|property|helper|script|file|tests?"
    between = r"(?: (?!(?:to|in|for|of|the|this) )\S+){0,4}"
    wishes = [rf"\b(?:{verb}){between} (?:{things})\b"]
    wishes += [rf"\b(?:{verb})\b.*\b{name}\(", rf"\b(?:{verb}) `?{name}\b"] if name else []
    is_new_file = _new_file(project) and re.search(rf"(?i)\b(?:{verb})\b", project.request)
    return bool(is_new_file or re.search("|".join(wishes), project.request, re.IGNORECASE))


def _new_file(project: Project) -> str | None:
    for path in paths_in(project.request):
        is_file = language(path) or path.lower().endswith(_DOCUMENTS)
        if is_file and not any(f"/{n}".lower().endswith(f"/{path.lower()}") for n in project.named):
            return path
    return None


def place(project: Project) -> Place | None:
    name = new_name(project)
    if path := _new_file(project):
        return Place(path, name)
    ranking = rank(project)
    sources = [file for file in project.named if not is_test(file)]
    if re.search(r"\b(write|add|create)( \w+){0,2} tests?\b", project.request, re.IGNORECASE):
        if tests := [file for file in project.named if is_test(file)]:
            return Place(tests[0], name)
        if ranking and not name:
            source = PurePath(ranking[0][0].file)
            pattern = "test_{}{}" if source.suffix == ".py" else "{}.test{}"
            return Place(
                source.with_name(pattern.format(source.stem, source.suffix)).as_posix(), ""
            )
    classes = [piece for piece in project.pieces if piece.kind == "class"]
    owners = [piece for piece in classes if piece.name in project.words or project.selected(piece)]
    if wants_method := re.search(r"\b(method|property)\b", project.request):
        owners += [c for c in classes if c.name.lower() in map(str.lower, project.words)]
        owners += [piece.owner for piece, _ in ranking if piece.owner]
    if owners and (wants_method or not re.search(r"\b(function|a class)\b", project.request)):
        return Place(owners[0].file, name, owners[0])
    files = [*sources, *(project.focus[:1] if project.focus else ()), *(p.file for p, _ in ranking)]
    return Place(files[0], name) if files else None


async def add(
    asker: Asker, project: Project, where: Place, tests: Sequence[Piece], tries: int
) -> Change | None:
    file, tongue = where.file, language(where.file)
    before = project.texts.get(file, "")
    shown = _surroundings(project, where)
    test = "\n".join(map(flush_left, tests))
    prompt = f"{fenced(shown, tongue)}\n\n" if shown else ""
    prompt += f"{project.request}\n"
    prompt += f"This test must pass:\n{fenced(test, tongue)}\n" if test else ""
    noun = "method" if where.owner else "code" if before else f"file {file}"
    fence = fence_for(shown) if tongue else "````"
    opening = f"Here is the new {noun}:\n{fence}{tongue}\n"
    if tongue == "python" and is_test(file) and not before and (ranking := rank(project)):
        subject = ranking[0][0]
        opening += f"from {PurePath(subject.file).stem} import {(subject.owner or subject).name}"
        opening += "\n\n\ndef test_"
    elif tongue == "python" and before:
        kind = "class" if where.name[:1].isupper() else "def"
        opening += f"{kind} {where.name}".strip() + ("(" if where.name and kind == "def" else "")
        opening += "self" if where.name and where.owner else ""
    prompt += f"Write only the new {noun}."
    code = await asker.code(prompt, opening, fence, MOST_TOKENS, seed=tries)
    if not code or not code.strip():
        return None
    if not before and (imported := re.match(r"from (\w+) import .*", code)):
        # It is given the one name under test, and uses its neighbours too.
        home = [p for p in project.pieces if PurePath(p.file).stem == imported[1] and not p.owner]
        if names := sorted({piece.name for piece in home} & set(NAME.findall(code))):
            code = f"from {imported[1]} import {', '.join(names)}{code[imported.end() :]}"
    after = _inserted(project, where, code) if before.strip() else code
    if after is None or not (is_sound(file, after) or not is_sound(file, before)):
        return None
    return Change(file, before, with_imports(file, before, after))


def _surroundings(project: Project, where: Place) -> str:
    """The definitions that the new code is likeliest to need, in their class."""
    ranked = [piece for piece, _ in rank(project) if piece.name]
    if where.file in project.texts and not is_test(where.file):
        ranked = [piece for piece in ranked if piece.file == where.file]
    elif not is_test(where.file):
        ranked = [piece for piece in ranked if piece.name in project.words]
    members = [piece for piece in project.pieces if where.owner and piece.owner == where.owner]
    chosen: list[Piece] = []
    for piece in dict.fromkeys([*members[:2], *ranked]):
        fits = sum(len(p.text) for p in (*chosen, piece)) <= SHOWN_CHARACTERS
        if fits and len(chosen) < (5 if where.owner else 1 if is_test(where.file) else 3):
            chosen.append(piece)
    return excerpt(sorted(chosen, key=lambda p: (p.owner == where.owner, p.file, p.start)))


def excerpt(pieces: Sequence[Piece]) -> str:
    parts, owner = [], None
    for piece in pieces:
        header = f"{piece.owner.header}\n" if piece.owner and piece.owner != owner else ""
        parts.append(header + piece.text.rstrip("\n") + "\n")
        owner = piece.owner
    return "\n".join(parts)


def _inserted(project: Project, where: Place, code: str) -> str | None:
    file, before = where.file, project.texts[where.file]
    lines = split_lines(before)
    if not language(file):
        return spliced(before, len(lines), len(lines), "\n" + code)
    peers = [p for p in project.pieces if p.file == file and p.owner == where.owner]
    taken = {piece.name for piece in peers} | {"", where.owner.name if where.owner else ""}
    names = [piece.name for piece in outline(file, code) if piece.name not in taken]
    new = definition(file, code, where.name if where.name in names else names[0]) if names else None
    if new is None:
        return None
    if where.owner:
        braced = lines[where.owner.end - 1].lstrip().startswith(("}", "end"))
        at = where.owner.end - braced
        indent = indent_of(peers[0].text) if peers else indent_of(where.owner.text) + "    "
    else:
        at = max((p.end for p in peers if p.kind in ("function", "class")), default=len(lines))
        indent = ""
    gap = "\n\n" if language(file) == "python" and not where.owner else "\n"
    return spliced(before, at, at, gap + shifted(file, indented_like(before, new), "", indent))
