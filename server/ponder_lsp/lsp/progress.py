"""Each run as one cancellable `$/progress`."""

import asyncio
from collections.abc import Callable

from lsprotocol import types

from ponder_lsp.errors import PonderError
from ponder_lsp.lsp.client import Client, unlinked
from ponder_lsp.workspace.hunks import new_id

Report = types.WorkDoneProgressBegin | types.WorkDoneProgressReport | types.WorkDoneProgressEnd


class Progress:
    """The run does not wait for the editor's consent; reports queue up until that comes."""

    def __init__(self, client: Client, prompt: str, spawn: Callable[..., object]) -> None:
        self.token = f"ponder-{new_id()}"
        self._client = client
        self._is_shown = False
        self._queued: list[Report] | None = None
        if client.can("window.work_done_progress"):
            self._queued = [
                types.WorkDoneProgressBegin("Ponder", cancellable=True, message=unlinked(prompt))
            ]
            params = types.WorkDoneProgressCreateParams(self.token)
            spawn(self._begin(client.send(types.WINDOW_WORK_DONE_PROGRESS_CREATE, params)))

    def report(self, text: str) -> None:
        self._send(types.WorkDoneProgressReport(cancellable=True, message=unlinked(text)))

    def end(self, text: str) -> None:
        self._send(types.WorkDoneProgressEnd(message=unlinked(text)))

    async def _begin(self, consent: asyncio.Future[object]) -> None:
        try:
            await self._client.answer_to(consent)
            self._is_shown = True
        except PonderError, TimeoutError:
            pass
        queued, self._queued = self._queued or [], None
        for report in queued:
            self._send(report)

    def _send(self, report: Report) -> None:
        if self._queued is not None:
            self._queued.append(report)
        elif self._is_shown:
            self._client.notify(types.PROGRESS, types.ProgressParams(self.token, report))
