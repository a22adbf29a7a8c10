"""Moves what a command changed into the proposal, and says what became of the rest."""

import asyncio
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from pathlib import Path

from ponder_lsp.errors import PonderError
from ponder_lsp.events import Event, Notice
from ponder_lsp.workspace.shadow.changes import Change, Written
from ponder_lsp.workspace.shadow.replacements import History, ReplacementFinder
lazy from ponder_lsp.workspace.workspace import Workspace

MOST_FILES = 2_000
UNPROPOSED = "permissions and line endings change only with in_place=true"
GIT = r"(?<![\w.-])git(?:\s+-\S+(?:\s+[^\s-]\S*)??)*\s+"
GIT_STASH = re.compile(GIT + r"stash\b(?!\s+(?:list|show)\b)")
GIT_RESTORE = re.compile(GIT + r"(?:checkout|restore|reset|clean|switch)\b")
GIT_INDEX = re.compile(GIT + r"(?:add|rm|mv|reset|restore|apply|update-index)\b")
TOKEN = re.compile(rb"\w+|[^\w\s'\"]")


async def adopt(
    workspace: Workspace,
    command: str,
    written: Written,
    finished: bool,
    history: History,
    emit: Callable[[Event], None],
) -> list[str]:
    """Returns notes for the model. Those on what is left out go to the user too, by `emit`."""
    taken, dropped = await _stage_changes(workspace, command, written, finished, history)
    joined = []
    staged = workspace.overlay() if taken else {}
    for change in taken:
        now = staged.get(change.path)
        content = now.content if now else None if change.path in staged else change.disk
        new_mode = change.mode is not None and change.disk is None
        if content != change.before or new_mode:
            joined.append(change.path)
        if change.path not in joined[-1:] or (change.mode is not None and not new_mode):
            dropped[UNPROPOSED].append(change.path)
    for path, reason in written.dropped.items():
        dropped[reason].append(path)

    def names(paths: Iterable[Path]) -> str:
        ordered = sorted(paths)
        more = f" and {len(ordered) - 8} more" if len(ordered) > 8 else ""
        return ", ".join(map(workspace.name, ordered[:8])) + more

    notes = [
        f"Its changes to {names(paths)} were dropped: {why}."
        for why, paths in list(dropped.items())[:5]
    ]
    if rest := [path for paths in list(dropped.values())[5:] for path in paths]:
        notes.append(f"So were those to {names(rest)}.")
    if aside := {*written.ignored, *written.binary} - history.reported:
        history.reported |= aside
        notes.append(
            f"Its changes to {names(aside)} (ignored or not text) stay in the shadow only."
        )
    # Even `git diff` rewrites the index.
    if written.git - {"index"} or (written.git and GIT_INDEX.search(command)):
        notes.append("Its changes in .git were dropped; in_place=true makes them for real.")
    if notes:
        emit(Notice(f"Not all of the command's changes are proposed. {' '.join(notes)}"))
    return [f"Its changes to {names(joined)} joined the proposal.", *notes] if joined else notes


async def _stage_changes(
    workspace: Workspace, command: str, written: Written, finished: bool, history: History
) -> tuple[list[Change], dict[str, list[Path]]]:
    """Returns the changes that were staged, and the paths of the others by reason."""
    taken = []
    dropped: dict[str, list[Path]] = defaultdict(list)
    refusal = _refusal(command, written, finished)
    history.add_step(command, written)
    finder = ReplacementFinder(history, workspace.roots, written.changes)
    staged = workspace.overlay() if written.changes else {}
    files = {path for path, file in staged.items() if file}
    folders = {above for path in files for above in path.parents}
    changed_paths = {change.path for change in written.changes}
    staged_contents = {f.content for p, f in staged.items() if f and p not in changed_paths}
    dropped_contents: dict[bytes | None, Path] = {}
    for change in _order_changes(written.changes):
        await asyncio.sleep(0)  # A formatter may have changed hundreds.
        reason = refusal
        if not reason and _erases_staged_text(change, command):
            reason = "that would undo text not yet accepted or saved; use the edit tools"
        if not reason and (change.path in folders or any(p in files for p in change.path.parents)):
            reason = "a file and a folder cannot share a name"
        if not reason and change.before is not None and change.before not in staged_contents:
            replacement = dropped_contents.get(change.before) or await asyncio.to_thread(
                finder.find_replacement, change
            )
            if replacement:
                history.replacements[change.path] = replacement
                reason = (
                    f"the content may have moved to {workspace.name(replacement)}, which cannot "
                    "be proposed; use in_place=true, or the edit tools if it has not moved"
                )
        if not reason:
            try:
                workspace.adopt(change.path, change.before, change.after, change.mode)
                taken.append(change)
                staged_contents.update([change.after] if change.after is not None else [])
                continue
            except PonderError as error:
                reason = str(error).rstrip(".")
        dropped[reason].append(change.path)
        if change.after is not None and change.after != change.before:
            dropped_contents[change.after] = change.path
            history.add_output(change.path)
    return taken, dropped


def _order_changes(changes: list[Change]) -> Iterator[Change]:
    """Deletions come last, and the source of a move comes after its target."""
    remaining = [change for change in changes if change.after is not None]
    while remaining:
        targets = {change.after for change in remaining if change.after != change.before}
        ready = [change for change in remaining if change.before not in targets] or remaining
        yield from sorted(ready, key=lambda change: change.before is not None)
        remaining = [] if ready is remaining else [c for c in remaining if c.before in targets]
    yield from (change for change in changes if change.after is None)


def _refusal(command: str, written: Written, finished: bool) -> str:
    if not finished:
        return "it did not finish"
    if GIT_STASH.search(command):
        # The stash itself is dropped, so this would propose to throw the user's work away.
        return "a stash lasts for one command only"
    if len(written.changes) > MOST_FILES:
        return f"more than {MOST_FILES:,} files are too many to review; use in_place=true"
    return ""


def _erases_staged_text(change: Change, command: str) -> bool:
    if not change.was_staged or change.before in (change.disk, change.after):
        return False
    if change.after in (None, change.disk) or GIT_RESTORE.search(command):
        return True
    if change.before is None or change.disk is None:
        return False
    # By pairs of tokens, so that a formatter's new line breaks and quotes count for nothing.
    after, disk, staged = (
        Counter(pairwise(TOKEN.findall(text or b"")))
        for text in (change.after, change.disk, change.before)
    )
    added, removed = staged - disk, disk - staged
    return bool(added or removed) and added <= staged - after and removed <= after - staged
