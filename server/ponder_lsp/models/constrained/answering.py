"""Answers a question from the few pieces that bear on it."""

from itertools import groupby

from ponder_lsp.models.constrained.adding import excerpt
from ponder_lsp.models.constrained.asking import Asker, fenced
from ponder_lsp.models.constrained.lexing import language
from ponder_lsp.models.constrained.outline import Piece
from ponder_lsp.models.constrained.project import Project
from ponder_lsp.models.constrained.ranking import rank, uses

SHOWN_CHARACTERS = 2400
ATTACHED_CHARACTERS = 3000
MOST_PIECES = 4
MOST_TOKENS = 300


async def answer(asker: Asker, project: Project, attached: str = "") -> str:
    pieces = sorted(evidence(project), key=lambda piece: (piece.file, piece.start))
    parts = [
        f"File {file}:\n{fenced(excerpt(list(group))[: 2 * SHOWN_CHARACTERS], language(file))}"
        for file, group in groupby(pieces, key=lambda piece: piece.file)
    ]
    parts += [attached[-ATTACHED_CHARACTERS:]] if attached else []
    prompt = "\n\n".join([*parts, f"{project.request}\nAnswer briefly, from the code above."])
    text = await asker.prose(prompt if parts else project.request, MOST_TOKENS)
    return text or "The model gave no answer. Reword the question, or choose a stronger model."


def evidence(project: Project) -> list[Piece]:
    ranking = rank(project)
    chosen: list[Piece] = []
    for piece, score in ranking[:MOST_PIECES]:
        fits = sum(len(p.text) for p in (*chosen, piece)) <= SHOWN_CHARACTERS
        if not chosen or (fits and score >= 0.4 * ranking[0][1]):
            chosen.append(piece)
    used = {name for piece in chosen for name in uses(piece)}
    values = [p for p, _ in ranking if p.kind == "value" and p.name in used and len(p.text) < 200]
    return list(dict.fromkeys(chosen + values[:MOST_PIECES]))
