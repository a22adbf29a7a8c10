"""The proposal as the user sees it: as data for events, and as a diff."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from ponder_lsp.events import FileKind, FileView, HunkView
from ponder_lsp.workspace.document import Document
from ponder_lsp.workspace.hunks import CONTEXT, Hunk, State
from ponder_lsp.workspace.operations import Create, Delete, Move
from ponder_lsp.workspace.text import Lines, bare

KINDS: dict[type, FileKind] = {Create: "create", Delete: "delete", Move: "move"}


def file_view(document: Document) -> FileView | None:
    hunks = [hunk_view(hunk, document) for hunk in document.under_review]
    if operation := operation_view(document):
        hunks.insert(0, operation)
    if not hunks:
        return None
    path = document.path
    target = str(document.operation.target) if isinstance(document.operation, Move) else None
    uri = str(path) if document.is_untitled else path.as_uri()
    return FileView(str(path), uri, hunks[0].kind, tuple(hunks), target)


def hunk_view(hunk: Hunk, document: Document) -> HunkView:
    sound = hunk.state is not State.CONFLICT and document.exists
    return HunkView(
        hunk.id,
        "conflict" if not sound else "sent" if hunk.state is State.SENT else "pending",
        hunk.start,
        hunk.end,
        _bare(hunk.old),
        _bare(hunk.new),
    )


def operation_view(document: Document) -> HunkView | None:
    if (operation := document.operation) is None:
        return None
    old = operation.lines or () if isinstance(operation, Delete) else ()
    new = operation.lines if isinstance(operation, Create) else ()
    return HunkView(
        operation.id,
        "pending" if document.sound_operation else "conflict",
        0,
        len(old),
        _bare(old),
        _bare(new),
        KINDS[type(operation)],
    )


def changed_lines(hunk: HunkView) -> Iterator[str]:
    yield from (f"-{line}" for line in hunk.old)
    yield from (f"+{line}" for line in hunk.new)


def diff_header(view: FileView, name: Callable[[Path], str]) -> list[str]:
    old = "/dev/null" if view.kind == "create" else f"a/{name(Path(view.path))}"
    new = "/dev/null" if view.kind == "delete" else f"b/{name(Path(view.new_path or view.path))}"
    return [f"--- {old}", f"+++ {new}"]


def diff_sections(view: FileView, lines: Lines) -> Iterable[tuple[HunkView, list[str]]]:
    """Each hunk in unified form. Neighbours share out the context between them."""
    growth = shown = 0
    for index, hunk in enumerate(view.hunks):
        if hunk.kind == "move":
            yield hunk, []
            continue
        later = view.hunks[index + 1 : index + 2]
        limit = (hunk.end + later[0].start + 1) // 2 if later else len(lines)
        context = CONTEXT if hunk.kind == "edit" else 0
        first = min(max(hunk.start - context, shown), hunk.start)
        shown = max(min(hunk.end + context, limit), hunk.end)
        above, below = _bare(lines[first : hunk.start]), _bare(lines[hunk.end : shown])
        old, new = (len(above) + len(side) + len(below) for side in (hunk.old, hunk.new))
        note = "" if hunk.state == "pending" else f" {hunk.state}"
        head = f"@@ -{first + bool(old)},{old} +{first + growth + bool(new)},{new} @@{note}"
        growth += new - old
        body = [*(f" {x}" for x in above), *changed_lines(hunk), *(f" {x}" for x in below)]
        yield hunk, [head, *body]


def _bare(lines: Lines) -> tuple[str, ...]:
    return tuple(map(bare, lines))
