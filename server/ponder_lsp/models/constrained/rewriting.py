"""Has the model rewrite one piece, seeing little else. The rest of the file cannot be lost."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from ponder_lsp.models.constrained.asking import Asker, fence_for, fenced
from ponder_lsp.models.constrained.edits import (
    Change,
    does_the_same,
    indented_like,
    is_sound,
    shifted,
    spliced,
    with_imports,
)
from ponder_lsp.models.constrained.lexing import indent_of, language
from ponder_lsp.models.constrained.outline import Piece, outline
from ponder_lsp.models.constrained.project import Project
from ponder_lsp.models.constrained.ranking import likeness, uses

LONGEST_PIECE = 6000
"""Characters. A small model cannot copy more without slips."""

_SHORTENS = re.compile(r"remov|delet|drop|simplif|shorte|rewrit|refactor|replac", re.IGNORECASE)


async def rewrite(
    asker: Asker, project: Project, piece: Piece, tests: Sequence[Piece], fixing: bool, tries: int
) -> Change | None:
    """Each further try asks in another way. None if the reply is of no use."""
    tongue, body = language(piece.file), flush_left(piece)
    shown = "".join(constants(project, piece)) + body
    test = "\n".join(map(flush_left, tests))
    fence = fence_for(shown)
    most = 120 + len(body) // 2
    if fixing and test and tries == 1:
        # No worked example: a small model copies an example's code into unrelated fixes.
        prompt = _case(test, shown, project.request, tongue)
        prompt += "\nName the bug in one sentence, then give the fixed code."
        code = await asker.code(prompt, "Bug:", "```", most + 60)
    else:
        what = f"`{piece.name}`" if piece.name else "this text"
        prompt = f"{fenced(shown, tongue)}\n\n{project.request}\n"
        prompt += f"This test must pass:\n{fenced(test, tongue)}\n" if test else ""
        prompt += f"Fix the bug in {what}." if fixing else f"Rewrite {what} with that change."
        noun = "function" if piece.kind == "function" else "version"
        opening = f"Here is the {'corrected' if fixing else 'updated'} {noun}:\n{fence}{tongue}\n"
        code = await asker.code(prompt, opening + _start(piece), fence, most, seed=tries)
    return _accepted(project, piece, code, fixing) if code else None


def flush_left(piece: Piece) -> str:
    return shifted(piece.file, piece.text.rstrip("\n") + "\n", indent_of(piece.text), "")


def constants(project: Project, piece: Piece) -> list[str]:
    """The file's values that the piece uses, or that the request seems to speak of."""
    values = [p for p in project.pieces if p.file == piece.file and p.kind == "value"]
    values = [value for value in values if len(value.text) < 200]
    used, scores = uses(piece), likeness(project.words, values)
    near = [v for v, s in zip(values, scores, strict=True) if v.name in used or s >= 0.4]
    return [*(v.text for v in near[:4]), "\n"] if near and piece.kind == "function" else []


def _case(test: str, code: str, request: str, tongue: str) -> str:
    return f"Failing test:\n{fenced(test, tongue)}\nBuggy code:\n{fenced(code, tongue)}\n{request}"


def _start(piece: Piece) -> str:
    """Up to the name, so that the reply is this very definition."""
    header = piece.header.strip()
    found = re.search(rf"\b{piece.name}\b\(?", header) if piece.name else None
    return header[: found.end()] if found else ""


def definition(file: str, code: str, name: str) -> str | None:
    """Models like to go on with examples of use, which are left out."""
    found = [piece for piece in outline(file, code) if piece.name == name]
    return flush_left(found[0]) if found else None


def _accepted(project: Project, piece: Piece, reply: str, fixing: bool) -> Change | None:
    file, before, old = piece.file, project.texts[piece.file], flush_left(piece)
    new = definition(file, reply, piece.name) if piece.name else reply.strip("\n") + "\n"
    if new is None or (does_the_same(file, old, new) if fixing else new == old):
        return None
    if _drops_code(old, new) and not _SHORTENS.search(project.request):
        return None
    placed = shifted(file, indented_like(before, new), "", indent_of(piece.text))
    after = spliced(before, piece.start, piece.end, placed)
    if after == before or not (is_sound(file, after) or not is_sound(file, before)):
        return None
    return Change(file, before, with_imports(file, before, after))


def _drops_code(old: str, new: str) -> bool:
    rows = [[row.strip() for row in text.split("\n") if row.strip()] for text in (old, new)]
    steps = SequenceMatcher(None, rows[0], rows[1], autojunk=False).get_opcodes()
    lost = sum(max(0, (i2 - i1) - (j2 - j1)) for _, i1, i2, j1, j2 in steps)
    return lost > 2
