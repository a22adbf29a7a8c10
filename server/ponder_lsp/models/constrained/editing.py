"""Proposes one edit. If the check turns it down, takes it back and tries the next likeliest."""

import asyncio
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ponder_lsp.errors import PonderError
from ponder_lsp.models.constrained import adding
from ponder_lsp.models.constrained.asking import Asker
from ponder_lsp.models.constrained.edits import Change, call, difference
from ponder_lsp.models.constrained.lexing import essence
from ponder_lsp.models.constrained.outline import Piece
from ponder_lsp.models.constrained.project import Project, is_test
from ponder_lsp.models.constrained.ranking import rank, telling_tests
from ponder_lsp.models.constrained.rewriting import LONGEST_PIECE, rewrite
from ponder_lsp.models.constrained.turn import Turn
from ponder_lsp.models.model import Call

MOST_TRIES = 8
PATIENCE = 0.5
"""The share of its suspicion that a piece keeps after a try in vain."""
ADVICE = "Name the function and say what is wrong with it, or choose a stronger model."


@dataclass(frozen=True)
class Step:
    thought: str
    calls: Sequence[Call] = ()
    notes: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Draft:
    change: Change
    title: str


def finish(answer: str) -> Call:
    return call("finish", answer=answer)


async def edit(asker: Asker, project: Project, turn: Turn, job: str) -> Step:
    last = None if turn.refusal else turn.notes.get("staged")
    if last and not _worth_another_try(turn, job, last):
        answer = f"{last['summary']} The check still fails; see its output."
        return Step("", [finish(answer)], {"settled": True})
    base = project if not last or turn.improved else _without(project, last)
    tried, seen = list(turn.notes.get("tried", ())), list(turn.notes.get("seen", ()))
    draft = None
    while draft is None and len(tried) < MOST_TRIES:
        draft = await (_add if job == "add" else _rewrite)(asker, base, turn, job, tried)
        if draft and (mark := _mark(draft.change)) in seen:
            draft = None
        elif draft:
            seen.append(mark)
    wanted = dict(base.texts) | ({draft.change.file: draft.change.after} if draft else {})
    changes = (Change(file, project.texts.get(file, ""), text) for file, text in wanted.items())
    calls = [change.call() for change in changes if change.after != change.before]
    notes: dict[str, Any] = {"tried": tried, "seen": seen, "staged": None}
    if draft is None:
        if calls:
            return Step("That edit did not help, so I take it back.", calls, notes)
        cause = turn.refusal or f"The model found no working edit in {len(tried)} tries."
        raise PonderError(f"{cause} {ADVICE}")
    change = draft.change
    old, new = difference(change.before, change.after)
    summary = f"{'Added' if job == 'add' else 'Changed'} {draft.title} in {change.file}."
    if last and turn.improved:
        summary = f"{last['summary']} {summary}"
    notes["staged"] = {"file": change.file, "old": old, "new": new, "summary": summary}
    thought = f"{draft.title} in {change.file} is the place to edit."
    if job == "add":
        thought = f"{draft.title} belongs in {change.file}."
    if last:
        thought = f"{'Fewer tests fail' if turn.improved else 'That did not pass'}. Next: {thought}"
    return Step(thought, [*calls, finish(summary)], notes)


def _worth_another_try(turn: Turn, job: str, last: dict[str, str]) -> bool:
    """A test that has nothing to do with the request is no reason to edit more."""
    if turn.notes.get("settled") or not turn.verdict or not last["old"]:
        return False
    if turn.improved:
        return job == "fix" and "test" in turn.request.lower()
    names = re.findall(r"(?:Added|Changed) (?:\w+\.)?(\w+)", last["summary"])
    return job == "fix" or any(name in turn.verdict for name in names)


def _without(project: Project, staged: dict[str, str]) -> Project:
    text = project.texts.get(staged["file"], "")
    if text.count(staged["new"]) != 1:
        raise PonderError(f"{staged['file']} changed while the model worked on it. Ask again.")
    restored = text.replace(staged["new"], staged["old"])
    return replace(project, texts={**project.texts, staged["file"]: restored})


def _mark(change: Change) -> int:
    return zlib.crc32(ascii((change.file, essence(change.file, change.after))).encode())


async def _add(
    asker: Asker, project: Project, turn: Turn, job: str, tried: list[str]
) -> Draft | None:
    where = await asyncio.to_thread(adding.place, project)
    if where is None:
        raise PonderError("There is no file to add that to. Name one, such as `in util.py`.")
    tests = [
        piece
        for piece in project.pieces
        if is_test(piece.file) and piece.kind == "function" and where.name
        if re.search(rf"\b{where.name}\b", piece.text)
    ]
    asker.listener.notice(f"Writing {where.title}")
    change = await adding.add(asker, project, where, tests[:2], len(tried))
    tried.append(where.file)
    return Draft(change, where.title) if change else None


async def _rewrite(
    asker: Asker, project: Project, turn: Turn, job: str, tried: list[str]
) -> Draft | None:
    tests = telling_tests(project, turn.failure) if job == "fix" else []
    ranking = await asyncio.to_thread(rank, project, tests, turn.failure)
    if not ranking:
        raise PonderError("There is no code here that fits the request. Name the file to change.")
    # A fix may lie anywhere that the test reaches; a change stays where it was asked for.
    patience = PATIENCE if job == "fix" else 1
    piece, _ = max(ranking, key=lambda entry: entry[1] * patience ** tried.count(_key(entry[0])))
    if len(piece.text) > LONGEST_PIECE:
        raise PonderError(
            f"{piece.title} in {piece.file} is too long for a small model to rewrite. "
            "Choose a stronger one with `ponder-lsp setup`."
        )
    asker.listener.notice(f"Rewriting {piece.title}")
    tries = tried.count(_key(piece))
    tried.append(_key(piece))
    shown = [test for test in tests if piece.name in test.text] or tests
    change = await rewrite(asker, project, piece, shown[:2], job == "fix", tries)
    return Draft(change, piece.title) if change else None


def _key(piece: Piece) -> str:
    return f"{piece.file}:{piece.title}"
