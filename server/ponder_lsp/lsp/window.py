"""One editor window: the handlers for what it sends once it is initialised."""

import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from ponder_lsp.agent.configuration import EDITOR, FLAGS
from ponder_lsp.agent.wording import fenced
from ponder_lsp.errors import PonderError
from ponder_lsp.events import FileView
from ponder_lsp.lsp import actions
from ponder_lsp.lsp.buffers import path_of
from ponder_lsp.lsp.client import Client
from ponder_lsp.lsp.commands import Commands
from ponder_lsp.lsp.host import LspHost
from ponder_lsp.workspace.bounds import real


class Window:
    def __init__(self, server: LanguageServer, params: types.InitializeParams) -> None:
        uris = [folder.uri for folder in params.workspace_folders or ()]
        roots = _folders(uris or [params.root_uri or ""])
        if not roots and params.root_path:
            roots = [real(params.root_path)]
        self._client = Client(server, params)
        self._host = LspHost(self._client, roots)
        self._agent, self._buffers = self._host.agent, self._host.buffers
        self.commands = Commands(self._host)
        self._configure(params.initialization_options)

    def initialized(self, params: types.InitializedParams) -> None:
        self._agent.configuration.settings()
        self._agent.start()
        self._host.send_state()

    async def close(self) -> None:
        await self._agent.close()

    def did_open(self, params: types.DidOpenTextDocumentParams) -> None:
        self._buffers.opened(params.text_document)

    def did_change(self, params: types.DidChangeTextDocumentParams) -> None:
        document = params.text_document
        self._buffers.changed(document.uri, document.version, params.content_changes)

    def did_save(self, params: types.DidSaveTextDocumentParams) -> None:
        self._buffers.saved(params.text_document.uri)

    def did_close(self, params: types.DidCloseTextDocumentParams) -> None:
        self._buffers.closed(params.text_document.uri)

    def did_change_configuration(self, params: types.DidChangeConfigurationParams) -> None:
        settings = params.settings
        if isinstance(settings, dict) and "ponder" in settings:
            self._agent.configuration.override(FLAGS, {})
            self._configure(settings)
        elif not settings and self._client.can("workspace.configuration"):
            self._agent.spawn(self._pull_configuration())
        self._agent.configuration.settings()
        self._host.send_state()

    def did_change_folders(self, params: types.DidChangeWorkspaceFoldersParams) -> None:
        removed = [path_of(folder.uri) for folder in params.event.removed]
        kept = [root for root in self._agent.workspace.roots if root not in removed]
        added = _folders([folder.uri for folder in params.event.added])
        self._agent.set_roots(list(dict.fromkeys(kept + added)))

    def cancel_progress(self, params: types.WorkDoneProgressCancelParams) -> None:
        if self._host.progress and self._host.progress.token == params.token:
            self._agent.spawn(self._agent.cancel())

    def code_action(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        uri, workspace = params.text_document.uri, self._agent.workspace
        path = self._buffers.path(uri)
        document = workspace.documents.get(path) if path else None
        lines = document.lines if document else ()
        line = self._buffers.ruler(path, lines).point(lines, params.range.start)[0] if path else 0
        self._buffers.latest = path if path and workspace.contains(path) else self._buffers.latest
        offered = (
            *actions.answering(self._host.questions.pending),
            *actions.reviewing(
                self._agent.feed.current_proposal(), self._file(uri), uri, line, workspace
            ),
            *actions.asking(params, lines),
        )
        return [action for action in offered if actions.wanted(action, params.context.only)]

    def code_lens(self, params: types.CodeLensParams) -> list[types.CodeLens]:
        file = self._file(params.text_document.uri)
        return self._host.marks.lenses(file, self._agent.feed.proposal.check) if file else []

    def hover(self, params: types.HoverParams) -> types.Hover | None:
        if not self._client.wants("Questions") and (pending := self._host.questions.pending):
            text = fenced(f"{pending[0].title}\n\n{pending[0].detail}")
            return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, text))
        file = self._file(params.text_document.uri)
        return self._host.marks.hover(file, params.position.line) if file else None

    def _file(self, uri: str) -> FileView | None:
        path = str(self._buffers.path(uri))
        return next((f for f in self._agent.feed.current_proposal().files if f.path == path), None)

    def _configure(self, options: Any) -> None:
        table = options.get("ponder", options) if isinstance(options, dict) else None
        self._agent.configuration.override(EDITOR, table if isinstance(table, dict) else {})

    async def _pull_configuration(self) -> None:
        params = types.ConfigurationParams([types.ConfigurationItem(section="ponder")])
        with contextlib.suppress(PonderError, TimeoutError):
            found = await self._client.request(types.WORKSPACE_CONFIGURATION, params)
            if found and found[0]:
                self._configure(found[0])
                self._host.send_state()


def _folders(uris: Sequence[str]) -> list[Path]:
    """Some editors name a lone file as the root."""
    return list(dict.fromkeys(p for uri in uris if (p := path_of(uri)) and not p.is_file()))
