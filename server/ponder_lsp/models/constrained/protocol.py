"""One step of the agent: first look, then answer or edit."""

import asyncio
import re
import sys
from collections.abc import Collection
from dataclasses import replace

from ponder_lsp.errors import PonderError
from ponder_lsp.models.constrained import adding, renaming
from ponder_lsp.models.constrained.answering import answer
from ponder_lsp.models.constrained.asking import Asker
from ponder_lsp.models.constrained.editing import Step, edit, finish
from ponder_lsp.models.constrained.edits import Change, call, spliced
from ponder_lsp.models.constrained.intent import classify
from ponder_lsp.models.constrained.lexing import language, split_lines
from ponder_lsp.models.constrained.outline import Piece
from ponder_lsp.models.constrained.project import Project, gather, request_words
from ponder_lsp.models.constrained.ranking import FILLER, telling_tests
from ponder_lsp.models.constrained.turn import ORIGIN, Turn, current_turn
from ponder_lsp.models.model import AssistantMessage, Listener, Model, Reply, Request
from ponder_lsp.models.wrapper import Wrapper

MOST_SEARCH_WORDS = 12
_REFERS_BACK = re.compile(r"\b(it|that|this|again|too|also|now)\b", re.IGNORECASE)


class Constrained(Wrapper):
    """`check` is the user's test command, which a fix runs first to see what fails."""

    def __init__(self, inner: Model, check: str | None = None) -> None:
        super().__init__(inner)
        self._check = check

    async def reply(self, request: Request, listener: Listener) -> Reply:
        if not request.tools or request.files is None:
            return await self._inner.reply(replace(request, tools=()), listener)
        turn, asker = current_turn(request.messages), Asker(self._inner, listener)
        tools = {tool.name for tool in request.tools}
        project = gather(request.files, turn.request, turn.found, request.files.focus())
        project = await asyncio.to_thread(_in_context, project, turn)
        step = await self._step(asker, project, turn, tools)
        for made in step.calls:
            path = made.arguments.get("file_path", "")
            if made.name == "write_to_file" and (request.files.text(path) or "").strip():
                raise PonderError(f"{path} is too large for a small model. Choose a stronger one.")
        message = AssistantMessage(step.thought, tuple(step.calls), ORIGIN, step.notes)
        return Reply(message, asker.usage)

    async def _step(
        self, asker: Asker, project: Project, turn: Turn, tools: Collection[str]
    ) -> Step:
        if not turn.notes.get("searched") and (pattern := _definitions(project)):
            search = call("search_files", pattern=pattern)
            return Step("First I find the code that this is about.", [search], {"searched": True})
        job = turn.notes.get("job")
        is_fresh = job is None and not turn.failure
        if "replace_in_file" not in tools:
            job = "question"
        elif job is None:
            job = await classify(asker, turn.request, await asyncio.to_thread(_possible, project))
        match job:
            case "question":
                return Step(await answer(asker, project, turn.piped))
            case "rename":
                step = await _rename(asker, project, turn)
            case "remove":
                step = _remove(project, turn)
            case "fix" if (
                is_fresh and "run_terminal_command" in tools and (tests := self._tests(project))
            ):
                run = call("run_terminal_command", command=tests)
                step = Step("I run the tests, to see what fails.", [run])
            case _:
                step = await edit(asker, project, turn, job)
        return replace(step, notes=step.notes | {"job": job})

    def _tests(self, project: Project) -> str | None:
        """With no check, it is worth an approval only when any of several tests may be meant."""
        tests = [] if self._check else telling_tests(project, "")
        if len(tests) > 1 and all(language(test.file) == "python" for test in tests):
            return f"{'python' if sys.platform == 'win32' else 'python3'} -m pytest -q"
        return self._check


def _possible(project: Project) -> list[str]:
    rules = {"add": adding.is_wanted, "rename": renaming.readings, "remove": _doomed}
    return [job for job, rule in rules.items() if rule(project)]


def _in_context(project: Project, turn: Turn) -> Project:
    """Adds the diagnostics; and to a follow-up that names no code, what was named before."""
    if turn.problems:
        return replace(project, request=f"{turn.request}\n{turn.problems}")
    earlier = [word for word in request_words(turn.earlier, ()) if word in project.defined]
    if project.defined.isdisjoint(project.words) and earlier and _REFERS_BACK.search(turn.request):
        return replace(project, request=f"About `{earlier[-1]}`: {turn.request}")
    return project


def _definitions(project: Project) -> str:
    """A search for what the request names, since the list of files is short."""
    words = [word for word in project.words if len(word) > 2 and word.lower() not in FILLER]
    words.sort(key=lambda word: not project.looks_like_code(word))
    names = "|".join(words[:MOST_SEARCH_WORDS])
    return rf"(\b(def|class|function|fn|func|const) +|^)({names})\b" if names else ""


async def _rename(asker: Asker, project: Project, turn: Turn) -> Step:
    if turn.refusal:
        raise PonderError(f"The rename is incomplete. {turn.refusal}")
    if summary := turn.notes.get("summary"):
        return Step("", [finish(f"{summary} The check still fails; see its output.")])
    readings = {r.old: r for r in await asyncio.to_thread(renaming.readings, project)}
    if not readings:
        raise PonderError("Say `rename OLD to NEW`, where OLD is a name that stands in the code.")
    if (old := turn.notes.get("old")) not in readings:
        first = next(iter(readings.values()))
        prompt = f"{project.request}\nWhich name is replaced by {first.new}? Answer in quotes."
        old = await asker.choose(prompt, list(readings))
        if not readings[old].scope:
            search = call("search_files", pattern=rf"\b{old}\b")
            return Step(f"I find every use of {old}.", [search], {"old": old})
    rename = readings[old]
    if not rename.scope and not (turn.found_all and set(turn.found) <= set(project.texts)):
        raise PonderError(f"{old} is used too widely to rename here. Use your editor's rename.")
    if renaming.is_ambiguous(project, rename):
        raise PonderError(
            f"Built-in types have a {old} too. Use your editor's rename for this one."
        )
    changes = await asyncio.to_thread(renaming.renamed, project, rename)
    if taken := [change.file for change in changes if renaming.clashes(rename, change)]:
        raise PonderError(f"{rename.new} is in use in {taken[0]} already. Choose another name.")
    if not changes:
        raise PonderError(f"{old} is not a name in this project's code. Check its spelling.")
    summary = f"Renamed {old} to {rename.new} in {', '.join(change.file for change in changes)}."
    texts = dict(project.texts) | {change.file: change.after for change in changes}
    if left := [file for file, text in texts.items() if re.search(rf"\b{old}\b", text)]:
        summary += f" The word {old} still stands in {', '.join(left[:5])}."
    calls = [*(change.call() for change in changes), finish(summary)]
    return Step(f"{old} becomes {rename.new}.", calls, {"summary": summary})


def _doomed(project: Project) -> list[Piece]:
    """Only a definition that is the very object of the verb: not "remove the print from main"."""
    lead = (
        r"(?i:remove|delete|drop|get rid of)(?: (?:the|unused|old|function|method|class|constant))*"
    )
    return [
        piece
        for piece in project.pieces
        if piece.name
        and (not project.named or piece.file in project.named)
        and re.search(
            rf"{lead} `?(?:{piece.name}|{piece.title})(?:\(\))?`?"
            r"(?: function| method| class| constant)?(?: (?:from|in) \S+\.\w+)?[.!]?\s*$",
            project.request,
        )
    ]


def _remove(project: Project, turn: Turn) -> Step:
    if turn.refusal:
        raise PonderError(turn.refusal)
    if summary := turn.notes.get("summary"):
        return Step("", [finish(f"{summary} The check still fails; see its output.")])
    piece, *others = _doomed(project)
    if others:
        raise PonderError(f"{piece.name} is defined more than once. Say which: its file or class.")
    before, start = project.texts[piece.file], piece.start
    lines = split_lines(before)
    while start and lines[start - 1].lstrip().startswith("@"):
        start -= 1
    while start and not lines[start - 1].strip():
        start -= 1
    summary = f"Removed {piece.title} from {piece.file}."
    change = Change(piece.file, before, spliced(before, start, piece.end, ""))
    return Step(f"{piece.title} goes.", [change.call(), finish(summary)], {"summary": summary})
