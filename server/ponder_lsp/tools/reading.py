"""Tools that look at the workspace: the proposal first, then unsaved buffers, then the disk."""

import asyncio
import os
from itertools import islice
from pathlib import Path

from ponder_lsp.errors import PonderError
from ponder_lsp.settings.secrets import ApprovedText
from ponder_lsp.tools.approval import Permit
from ponder_lsp.tools.context import Context
from ponder_lsp.tools.tool import Effect, tool
from ponder_lsp.workspace.search import search
from ponder_lsp.workspace.secret_files import is_secret
from ponder_lsp.workspace.text import Lines
from ponder_lsp.workspace.workspace import Workspace

PAGE_LINES = 2000
PAGE_CHARACTERS = 60_000
MOST_FILES = 400
MOST_HITS = 100


def shareable_text(workspace: Workspace, path: Path) -> Lines | None:
    """A file's text, if a model may have it unasked."""
    try:
        return None if _guard(workspace, path) else workspace.text(path)
    except PonderError:
        return None


async def approved_text(context: Context, path: Path) -> Lines:
    await approve_path(context, path)
    return context.workspace.text(path)


def is_shown_unredacted(workspace: Workspace, path: Path) -> bool:
    """Whether `path` is a secrets file, which the model either wrote or reads with approval."""
    return is_secret(path) or workspace.secret_scanner.needs_approval(path)


async def approve_path(context: Context, path: Path) -> None:
    if reason := _guard(context.workspace, path):
        await _approve(context, path, reason)


def _guard(workspace: Workspace, path: Path) -> str | None:
    if not workspace.contains(path):
        return "a path outside the workspace"
    return "a secrets file" if workspace.secret_scanner.needs_approval(path) else None


async def _approve(context: Context, path: Path, what: str) -> None:
    await context.approvals.require(
        Permit(f"Let the model read {what}?", str(path), rules=(f"read {path}",))
    )


@tool(Effect.READ, aliases=("read", "view_file", "open_file", "cat"))
async def read_file(
    context: Context, file_path: str, start_line: int | None = None, end_line: int | None = None
) -> str:
    """Read a file."""
    workspace = context.workspace
    path = workspace.resolve(file_path)
    lines = await approved_text(context, path)
    if not lines:
        workspace.seen[path] = ""
        return "(empty file)"
    first = max(start_line or 1, 1)
    last = min(end_line if end_line and end_line > 0 else len(lines), len(lines))
    if first > last:
        raise PonderError(f"No such lines: {file_path} has lines 1-{len(lines)}.")
    page = "".join(lines[first - 1 : min(last, first - 1 + PAGE_LINES)])
    is_approved = is_shown_unredacted(workspace, path)
    page = context.secrets.hide(ApprovedText(page) if is_approved else page)
    cut = ""
    if len(page) > (most := min(PAGE_CHARACTERS, context.room())):
        whole = page.rfind("\n", 0, most) + 1
        page, cut = page[: whole or most], "" if whole else " The line is cut short."
    last = first - 1 + page.count("\n") + (not page.endswith("\n"))
    if not cut:
        workspace.saw(path, lines, first - 1, last)
    page = page.replace("\r\n", "\n")
    if (first, last, cut) != (1, len(lines), ""):
        more = f" Continue with start_line={last + 1}." if last < len(lines) else ""
        page = f"[Lines {first}-{last} of {len(lines)}.{cut}{more}]\n{page}"
    return ApprovedText(page) if is_approved else page


@tool(Effect.READ, aliases=("list_directory", "list_dir", "ls"))
async def list_files(context: Context, path: str | None = None) -> str:
    """List files, recursively."""
    workspace = context.workspace
    start = await _start(context, path)
    if start and os.path.isfile(start):
        return workspace.name(start)
    walk = workspace.walk(start)
    found = await asyncio.to_thread(lambda: list(islice(walk, MOST_FILES + 1)))
    names = sorted(map(workspace.name, found[:MOST_FILES]))
    if len(found) > MOST_FILES:
        listed = "\n" + "\n".join(names)
        folders = (f"{workspace.name(folder)}/" for folder in workspace.folders(start)[:MOST_FILES])
        names += [folder for folder in folders if f"\n{folder}" not in listed]
        names.append(f"[Over {MOST_FILES} files; the deepest are left out. List one folder.]")
    return "\n".join(names) or "(no files)"


@tool(Effect.READ, aliases=("grep", "search_code", "grep_search"))
async def search_files(context: Context, pattern: str, path: str | None = None) -> str:
    """Search file contents by regex."""
    workspace = context.workspace
    start = await _start(context, path)
    hits = await search(workspace, context.secrets, pattern, start, MOST_HITS + 1)
    rows = [f"{workspace.name(hit.path)}:{hit.line}:{hit.text}" for hit in hits[:MOST_HITS]]
    if len(hits) > MOST_HITS:
        rows.append(f"[Over {MOST_HITS} matches. Narrow the pattern or the path.]")
    return "\n".join(rows) or "No matches."


async def _start(context: Context, name: str | None) -> Path | None:
    """None for the whole workspace."""
    workspace = context.workspace
    if not name or name.strip() in ("", ".", "./", "/"):
        return None
    path = workspace.resolve(name)
    if not workspace.contains(path):
        await approve_path(context, path)
    if not os.path.lexists(path) and not any(
        document and staged.is_relative_to(path)
        for staged, document in workspace.above_disk().items()
    ):
        raise PonderError(f"{name} does not exist. Leave path out to look everywhere.")
    return path
