"""Tools that change files. They only stage: nothing is written until the user accepts it."""

import contextlib
from pathlib import Path

from ponder_lsp.errors import PonderError
from ponder_lsp.settings.value_index import Span
from ponder_lsp.tools.context import Context
from ponder_lsp.tools.markers import refuse_markers, replace_redacted, restore_secrets
from ponder_lsp.tools.reading import approve_path, approved_text, is_shown_unredacted
from ponder_lsp.tools.tool import Effect, Flawed, Result, tool
from ponder_lsp.workspace import bounds
from ponder_lsp.workspace.disk import LARGEST_FILE
from ponder_lsp.workspace.hunks import applied, between
from ponder_lsp.workspace.matching.placeholders import refuse_placeholders
from ponder_lsp.workspace.secret_files import is_secret
from ponder_lsp.workspace.syntax import new_syntax_error
from ponder_lsp.workspace.text import BOM, Lines, split_lines


@tool(Effect.STAGE, aliases=("write_file", "create_file", "write"))
async def write_to_file(context: Context, file_path: str, content: str) -> Result:
    """Create or overwrite a file."""
    workspace = context.workspace
    path = _target(context, file_path)
    document = workspace.holder(path)
    if document is None:
        refuse_markers(context.secrets, content, "the file was not staged")
        workspace.stage(path, _lines(content))
        workspace.seen[path] = content
        return _report(f"Staged new file {workspace.name(path)}.", path, "", content)
    top = workspace.text(path)
    seen = workspace.seen.get(path, None if "".join(top).strip() else "".join(top))
    if seen is None:
        raise PonderError(f"{file_path} exists. Read all of it first, or use replace_in_file.")
    spans = _find_redacted_spans(context, path, seen, content)
    content = restore_secrets(context.secrets, seen, spans, content.removeprefix(BOM))
    merged = workspace.merge(path, split_lines(seen), _lines(content))
    if merged is None:
        raise PonderError(f"{file_path} changed in the same lines since you saw it. Read it again.")
    report = _stage(context, path, top, merged)
    workspace.seen[path] = content
    return report


@tool(Effect.STAGE, aliases=("edit_file", "str_replace", "edit", "replace"))
async def replace_in_file(
    context: Context, file_path: str, old_string: str, new_string: str, replace_all: bool = False
) -> Result:
    """Replace exact, unique text."""
    workspace = context.workspace
    path = _target(context, file_path)
    top = await approved_text(context, path)
    text = "".join(top)
    growth = text.count(old_string) * (len(new_string) - len(old_string))
    if replace_all and len(text) + growth > LARGEST_FILE:
        raise _too_large()

    def apply_edit(original: str) -> str:
        spans = _find_redacted_spans(context, path, original, old_string)
        edited = replace_redacted(original, spans, old_string, new_string, replace_all)
        return restore_secrets(context.secrets, original, spans, edited)

    result = apply_edit(text)
    report = _stage(context, path, top, _lines(result))
    # The model knows what it saw and what it changed, but not what the user typed in between.
    if (seen := workspace.seen.get(path)) is not None:
        with contextlib.suppress(PonderError):
            workspace.seen[path] = result if seen == text else apply_edit(seen)
    return report


@tool(Effect.STAGE, aliases=("rename_file", "move", "rename"))
async def move_file(context: Context, file_path: str, new_path: str) -> str:
    """Rename a file."""
    workspace = context.workspace
    path, target = _unlinked(context, file_path), _target(context, new_path)
    await approve_path(context, path)
    workspace.move(path, target)
    seen = workspace.seen.pop(path, None)
    # A secrets file in `seen` counts as the model's own, and would be shown unredacted.
    if seen is not None and (is_secret(path) or not is_secret(target)):
        workspace.seen[target] = seen
    return f"Staged the move of {workspace.name(path)} to {workspace.name(target)}."


@tool(Effect.STAGE, aliases=("remove_file", "delete"))
async def delete_file(context: Context, file_path: str) -> str:
    """Delete a file."""
    path = _unlinked(context, file_path)
    await approve_path(context, path)
    context.workspace.delete(path)
    return f"Staged the deletion of {context.workspace.name(path)}."


def _find_redacted_spans(context: Context, path: Path, text: str, quoted: str) -> list[Span]:
    """The spans of `text` that the model saw as markers. `quoted` is its own quote of `text`."""
    secrets = context.secrets
    if not (spans := secrets.find_spans(text)) or not is_shown_unredacted(context.workspace, path):
        return spans
    key_spans = secrets.find_key_spans(text)
    other_markers = {span.replacement for span in spans} - {s.replacement for s in key_spans}
    # It may know the file from a command's output only.
    return spans if any(marker in quoted for marker in other_markers) else key_spans


def _target(context: Context, name: str) -> Path:
    path = context.workspace.resolve(name)
    context.workspace.check_writable(path)
    return path


def _unlinked(context: Context, name: str) -> Path:
    """Moving or deleting a link must not reach the file behind it."""
    workspace = context.workspace
    if bounds.spelled(workspace.roots, workspace.documents, name).is_symlink():
        raise PonderError(f"{name} is a symbolic link. Change it with an in-place command.")
    return _target(context, name)


def _lines(text: str) -> Lines:
    if len(text) > LARGEST_FILE:
        raise _too_large()
    try:
        text.encode()
    except UnicodeEncodeError:
        raise PonderError(
            "The text holds half of a surrogate pair. Send whole characters."
        ) from None
    return split_lines(text)


def _too_large() -> PonderError:
    return PonderError(f"The file would be over the limit of {LARGEST_FILE // 10**6} MB.")


def _stage(context: Context, path: Path, top: Lines, wanted: Lines) -> Result:
    hunks = between(top, wanted)
    name = context.workspace.name(path)
    if not hunks:
        raise PonderError(f"{name} has this text already. (Line endings are never changed.)")
    refuse_placeholders(hunks)
    wanted = applied(top, hunks)
    context.workspace.stage(path, wanted)
    added, removed = sum(len(h.new) for h in hunks), sum(len(h.old) for h in hunks)
    summary = f"Staged {name} at line {hunks[0].start + 1}: +{added} -{removed}."
    return _report(summary, path, "".join(top), "".join(wanted))


def _report(summary: str, path: Path, before: str, after: str) -> Result:
    error = new_syntax_error(path, before, after)
    return Flawed(f"{summary}\n{error}") if error else summary
