"""Pending hunks as any editor can show them: diagnostics, hovers and code lenses."""

from itertools import islice
from pathlib import Path

from lsprotocol import types

from ponder_lsp.agent.wording import fenced, one_line
from ponder_lsp.events import CheckView, FileView, HunkView, Proposal
from ponder_lsp.lsp.buffers import Buffers
from ponder_lsp.lsp.client import Client
from ponder_lsp.workspace.views import changed_lines
from ponder_lsp.workspace.workspace import Workspace

SOURCE = "ponder"
HOVER_LINES = 200
NOUNS = {"create": "new file", "delete": "deletion of", "move": "move of"}
CHECK_STATES = {
    "running": "is running",
    "passed": "passed",
    "failed": "failed",
    "stale": "is out of date",
}


def summary(hunk: HunkView, file: FileView, workspace: Workspace) -> str:
    if hunk.kind == "edit":
        sample = next((line for line in hunk.new or hunk.old if line.strip()), "")
        return f"+{len(hunk.new)} -{len(hunk.old)} {one_line(sample, 50)}".strip()
    target = f" to {workspace.name(Path(file.new_path))}" if file.new_path else ""
    return one_line(f"{NOUNS[hunk.kind]} {workspace.name(Path(file.path))}{target}", 200)


def check_text(check: CheckView) -> str:
    return f"the check {CHECK_STATES[check.state]}"


class Marks:
    def __init__(self, workspace: Workspace, buffers: Buffers, client: Client) -> None:
        self._workspace, self._buffers, self._client = workspace, buffers, client
        self._published: dict[str, tuple[FileView, CheckView | None]] = {}

    def publish(self, proposal: Proposal) -> None:
        client = self._client
        if client.can("workspace.code_lens.refresh_support"):
            client.post(types.WORKSPACE_CODE_LENS_REFRESH)
        if client.wants("Hunks"):
            return
        now = {self._buffers.uri(Path(f.path)): (f, proposal.check) for f in proposal.files}
        for uri in {*self._published, *now}:
            if now.get(uri) != self._published.get(uri):
                diagnostics = self._diagnostics(*now[uri]) if uri in now else []
                params = types.PublishDiagnosticsParams(uri, diagnostics)
                client.notify(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, params)
        self._published = now

    def hover(self, file: FileView, line: int) -> types.Hover | None:
        for hunk in file.hunks:
            place = self.place(file, hunk)
            if place.start.line <= line <= place.end.line:
                diff = fenced("\n".join(islice(changed_lines(hunk), HOVER_LINES)), "diff")
                text = f"Ponder: {hunk.state} {hunk.kind}\n{diff}"
                return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, text), place)
        return None

    def lenses(self, file: FileView, check: CheckView | None) -> list[types.CodeLens]:
        lenses = []
        for hunk in file.hunks:
            place = self.place(file, hunk)
            for verb, command in choices(hunk):
                title = verb if hunk.kind == "edit" else f"{verb} {hunk.kind}"
                lenses.append(
                    types.CodeLens(
                        place, types.Command(title, command, arguments=[{"hunk": hunk.id}])
                    )
                )
        if check and lenses:
            title = check_text(check).capitalize()
            lenses.append(types.CodeLens(lenses[0].range, types.Command(title, "ponder.check")))
        return lenses

    def place(self, file: FileView, hunk: HunkView) -> types.Range:
        path = Path(file.path)
        document = self._workspace.documents.get(path)
        lines = document.lines if document else ()
        end = hunk.end if hunk.kind == "edit" else 0
        return self._buffers.ruler(path, lines).span(lines, hunk.start, end)

    def _diagnostics(self, file: FileView, check: CheckView | None) -> list[types.Diagnostic]:
        result = []
        for hunk in file.hunks:
            what = summary(hunk, file, self._workspace)
            message = {
                "pending": f"Proposed: {what}" + (f" ({check_text(check)})" if check else ""),
                "conflict": f"Conflict: this changed since {what} was proposed",
                "sent": f"Sent to the editor: {what}",
            }[hunk.state]
            severity = types.DiagnosticSeverity
            level = severity.Warning if hunk.state == "conflict" else severity.Information
            place = self.place(file, hunk)
            result.append(
                types.Diagnostic(place, message, level, source=SOURCE, data={"hunk": hunk.id})
            )
        return result


def choices(hunk: HunkView) -> list[tuple[str, str]]:
    """What can be done with a hunk, each with its command."""
    reject = ("Reject", "ponder.reject")
    if hunk.state == "pending":
        return [("Accept", "ponder.accept"), reject]
    if hunk.state == "conflict":
        return [("Redo", "ponder.redo"), reject] if hunk.kind == "edit" else [reject]
    return []
