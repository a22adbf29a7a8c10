"""Code actions. Each carries a command and never an edit: editors do not version-check those."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from lsprotocol import types

from ponder_lsp.agent.wording import one_line
from ponder_lsp.events import FileView, HunkView, Proposal
from ponder_lsp.host import Question
from ponder_lsp.lsp.marks import SOURCE, check_text, choices, summary
from ponder_lsp.lsp.names import ANSWER, ASK, FIX, REVIEW
from ponder_lsp.lsp.questions import in_brief
from ponder_lsp.workspace.text import Lines
from ponder_lsp.workspace.workspace import Workspace

MARKER = re.compile(r"(?:#|//|/\*|--|;|<!--|%)\s*ponder:\s*(\S.*)", re.IGNORECASE)
ON_A_SELECTION = (
    ("explain this", "Explain the selected code.", "plan"),
    ("document this", "Document the selected code, in this project's style.", "edit"),
    ("write tests for this", "Write tests for the selected code, in this project's style.", "edit"),
    ("improve this", "Improve the selected code, and keep its behaviour.", "edit"),
)
NEAREST_HUNKS = 5
MOST_FILE_OPERATIONS = 25


def answering(questions: Sequence[Question]) -> Iterator[types.CodeAction]:
    for question in questions:
        for choice in question.choices:
            title = f"{one_line(choice, 40)}: {in_brief(question)}"
            yield _action(title, ANSWER, "ponder.answer", {"id": question.id, "choice": choice})


def reviewing(
    proposal: Proposal, here: FileView | None, uri: str, line: int, workspace: Workspace
) -> Iterator[types.CodeAction]:
    """The hunk under the cursor first, then those near it, this file, other files, everything."""
    if here:
        for hunk in sorted(here.hunks, key=lambda h: _distance(h, line))[:NEAREST_HUNKS]:
            yield from _for_hunk(hunk, here, workspace)
        if len(here.hunks) > 1:
            yield from _both(f"this file ({len(here.hunks)} changes)", "", {"uri": uri})
    elsewhere = [
        f for f in proposal.files if f.kind != "edit" and (not here or f.path != here.path)
    ]
    for file in elsewhere[:MOST_FILE_OPERATIONS]:
        yield from _for_hunk(file.hunks[0], file, workspace)
    if count := sum(len(file.hunks) for file in proposal.files):
        check = f"; {check_text(proposal.check)}" if proposal.check else ""
        yield from _both(
            f"all ({count} in {len(proposal.files)} file{'s' * (len(proposal.files) > 1)}{check})",
            "All",
        )
        yield _action("Ponder: show the pending diff", REVIEW, "ponder.show")
        if proposal.check and proposal.check.state != "running":
            yield _action("Ponder: run the check again", REVIEW, "ponder.check")


def asking(params: types.CodeActionParams, lines: Lines) -> Iterator[types.CodeAction]:
    uri, place = params.text_document.uri, params.range
    where = {"uri": uri, "range": place}
    for line in lines[place.start.line : min(place.end.line, place.start.line + 20) + 1]:
        if marker := MARKER.search(line[:1000]):
            wish = marker[1].strip().removesuffix("*/").removesuffix("-->").strip()
            prompt = f"Do what this comment asks, then remove it: ponder: {wish}"
            yield _action(
                f"Ponder: {one_line(wish, 60)}", FIX, "ponder.ask", where | {"prompt": prompt}
            )
    for diagnostic in [d for d in params.context.diagnostics if d.source != SOURCE][:5]:
        message = (
            diagnostic.message if isinstance(diagnostic.message, str) else diagnostic.message.value
        )
        argument = {
            "prompt": f"Fix this problem: {message}",
            "uri": uri,
            "range": diagnostic.range,
            "diagnostics": [diagnostic],
        }
        yield _action(f"Ponder: fix “{one_line(message, 60)}”", FIX, "ponder.ask", argument)
    # Helix has no bare cursor: it always selects one character.
    if place.start.line < place.end.line or place.end.character - place.start.character > 1:
        for title, prompt, mode in ON_A_SELECTION:
            yield _action(
                f"Ponder: {title}", ASK, "ponder.ask", where | {"prompt": prompt, "mode": mode}
            )


def wanted(action: types.CodeAction, only: Sequence[str] | None) -> bool:
    return not only or any(
        f"{action.kind}.".startswith(f"{kind}." if kind else "")
        for kind in (getattr(k, "value", k) for k in only)
    )


def _distance(hunk: HunkView, line: int) -> tuple[bool, int]:
    return hunk.kind != "edit", max(hunk.start - line, line - max(hunk.end - 1, hunk.start), 0)


def _for_hunk(hunk: HunkView, file: FileView, workspace: Workspace) -> Iterator[types.CodeAction]:
    what = summary(hunk, file, workspace)
    if hunk.kind == "edit":
        what = (
            f"{'conflict' if hunk.state == 'conflict' else 'hunk'} at line {hunk.start + 1}: {what}"
        )
    for verb, command in choices(hunk):
        yield _action(f"{verb} {what}", REVIEW, command, {"hunk": hunk.id})


def _both(what: str, suffix: str, *arguments: dict[str, Any]) -> Iterator[types.CodeAction]:
    for verb in ("Accept", "Reject"):
        yield _action(f"{verb} {what}", REVIEW, f"ponder.{verb.lower()}{suffix}", *arguments)


def _action(title: str, kind: str, command: str, *arguments: Any) -> types.CodeAction:
    return types.CodeAction(
        title, kind, command=types.Command(title, command, arguments=list(arguments))
    )
