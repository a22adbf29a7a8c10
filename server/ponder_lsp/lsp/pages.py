"""The transcript and the pending diff, as real files: only those open in every editor."""

import contextlib
from pathlib import Path

from lsprotocol import types

from ponder_lsp.agent.agent import Agent
from ponder_lsp.agent.wording import transcript
from ponder_lsp.errors import PonderError
from ponder_lsp.folders import write_private
from ponder_lsp.lsp.client import Client
from ponder_lsp.workspace import disk
from ponder_lsp.workspace.views import diff_header, diff_sections


class Pages:
    def __init__(self, agent: Agent, client: Client) -> None:
        self._agent, self._client = agent, client

    async def open_transcript(self) -> None:
        await self._open(self._write("transcript.md", transcript(self._agent.feed.events)))

    async def open_both(self) -> dict[str, str]:
        feed, workspace = self._agent.feed, self._agent.workspace
        feed.flush_proposal()
        rows: list[str] = []
        for file in feed.proposal.files:
            rows += diff_header(file, workspace.name)
            for _, section in diff_sections(file, workspace.document(Path(file.path)).lines):
                rows += section
        pages = {
            "transcript": self._write("transcript.md", transcript(feed.events)),
            "diff": self._write("pending.diff", "".join(f"{row}\n" for row in rows)),
        }
        for name in ("transcript", "diff") if rows else ("transcript",):
            await self._open(pages[name])
        return {name: path.as_uri() for name, path in pages.items()}

    def _write(self, name: str, text: str) -> Path:
        path = self._agent.conversations.current.journal.path.parent.parent / name
        text = self._agent.configuration.secrets().hide_keys(text).encode(errors="replace").decode()
        with disk.explained("write", path):
            write_private(path, text)
        return path

    async def _open(self, path: Path) -> None:
        # Helix opens a document without advertising that it can, so just ask.
        with contextlib.suppress(PonderError, TimeoutError):
            params = types.ShowDocumentParams(path.as_uri(), take_focus=False)
            result = await self._client.request(types.WINDOW_SHOW_DOCUMENT, params)
            if result and result.success:
                return
        self._client.show(f"See {path}")
