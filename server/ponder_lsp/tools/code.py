"""Tools that ask the editor's other language servers. Those know nothing of the proposal."""

import re
from collections.abc import Sequence

from ponder_lsp.errors import PonderError
from ponder_lsp.host import Place
from ponder_lsp.tools.context import Context
from ponder_lsp.tools.reading import approved_text, shareable_text
from ponder_lsp.tools.tool import Effect, tool

MOST_PLACES = 60


def _served(context: Context) -> bool:
    return context.host.serves_code


@tool(Effect.READ, offered=_served, aliases=("find_definition", "find_references"))
async def lookup(context: Context, symbol: str, file_path: str) -> str:
    """Definition and references of a symbol used in a file."""
    workspace = context.workspace
    path = workspace.resolve(file_path)
    await approved_text(context, path)
    name = re.split(r"\.|::", symbol.strip().removesuffix("()"))[-1]
    word = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
    uses = [
        (line.lstrip().startswith(("#", "//", "/*", "*", '"', "--")), number, match.start())
        for number, line in enumerate(workspace.document(path).lines)
        if name and (match := word.search(line))
    ]
    if not uses:
        raise PonderError(f"{symbol} is not in the accepted text of {file_path}. Use search_files.")
    # A mention in a comment leads nowhere, so code comes first.
    for _, line, column in sorted(uses)[:3]:
        if places := await context.host.lookup(path, line, column):
            return _listed(context, places, quote=True)
    return f"No language server knows {symbol}. Use search_files."


@tool(Effect.READ, offered=_served, aliases=("get_diagnostics",))
async def diagnostics(context: Context, file_path: str | None = None) -> str:
    """The editor's errors and warnings."""
    workspace = context.workspace
    path = workspace.resolve(file_path) if file_path else None
    places = [
        place
        for place in await context.host.diagnostics(path)
        if shareable_text(workspace, place.path) is not None
    ]
    if places:
        return _listed(context, places, quote=False)
    pending = [p for p in workspace.pending() if path in (None, p)]
    return "No problems reported" + (
        ", for the text without your pending edits." if pending else "."
    )


def _listed(context: Context, places: Sequence[Place], quote: bool) -> str:
    workspace, rows = context.workspace, []
    shown = list(dict.fromkeys(places))[:MOST_PLACES]
    for place in shown:
        row = f"{workspace.name(place.path)}:{place.line + 1}: {place.label}"
        if quote and shareable_text(workspace, place.path):
            text = workspace.document(place.path).lines[place.line : place.line + 1]
            row += f": {context.secrets.hide(''.join(text)).strip()[:200]}"
        rows.append(row)
    if len(places) > MOST_PLACES:
        rows.append(f"[And {len(places) - MOST_PLACES} more.]")
    if outdated := {place.path for place in shown} & set(workspace.pending()):
        names = ", ".join(sorted(map(workspace.name, outdated)))
        rows.append(f"[For {names}, this describes the text without your pending edits.]")
    return "\n".join(rows)
