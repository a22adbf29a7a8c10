"""The editor at the other end: what it can do, and requests to it that cannot hang."""

import asyncio
from dataclasses import dataclass
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from ponder_lsp.agent.wording import inert
from ponder_lsp.errors import PonderError

REQUEST_SECONDS = 10.0


@dataclass(frozen=True)
class Quirks:
    only_lf_breaks_lines: bool = False
    fixed_final_newline: bool = False
    """An edit can neither add nor remove the newline at the end of a buffer."""
    skips_version_zero: bool = False
    """It checks no edit against version 0. Version 1 passes only while nothing was typed."""
    shows_in_place: bool = False
    """`showDocument` takes or splits the user's view, so an empty edit loads a file instead."""


QUIRKS = {
    "neovim": Quirks(True, True, True, True),
    "helix": Quirks(only_lf_breaks_lines=True, shows_in_place=True),
}


class Client:
    def __init__(self, server: LanguageServer, params: types.InitializeParams) -> None:
        self._protocol = server.protocol
        self._capabilities = params.capabilities
        self.quirks = QUIRKS.get(
            params.client_info.name.lower() if params.client_info else "", Quirks()
        )
        encoding = server.workspace.position_encoding
        self.encoding = types.PositionEncodingKind(encoding or "utf-16").value

    def can(self, path: str) -> Any:
        """A capability by its dotted name, or None."""
        value: Any = self._capabilities
        for name in path.split("."):
            value = value.get(name) if isinstance(value, dict) else getattr(value, name, None)
        return value

    def wants(self, flag: str) -> bool:
        return bool(self.can(f"experimental.ponder{flag}"))

    def notify(self, method: str, params: Any) -> None:
        self._protocol.notify(method, params)

    def post(self, method: str, params: Any = None) -> None:
        """A request whose answer does not matter."""
        future = self._protocol.send_request(method, params)
        asyncio.get_running_loop().call_later(REQUEST_SECONDS, future.cancel)

    async def request(
        self, method: str, params: Any, seconds: float | None = REQUEST_SECONDS
    ) -> Any:
        return await self.answer_to(self.send(method, params), seconds)

    def send(self, method: str, params: Any) -> asyncio.Future[Any]:
        return asyncio.wrap_future(self._protocol.send_request(method, params))

    async def answer_to(
        self, sent: asyncio.Future[Any], seconds: float | None = REQUEST_SECONDS
    ) -> Any:
        """Raises `TimeoutError` if there is no answer, and `PonderError` for an error."""
        try:
            async with asyncio.timeout(seconds):
                return await sent
        except JsonRpcException as error:
            raise PonderError(f"The editor answered: {str(error.message).rstrip('.')}.") from None

    def show(self, text: str, kind: types.MessageType = types.MessageType.Info) -> None:
        self.notify(types.WINDOW_SHOW_MESSAGE, types.ShowMessageParams(kind, unlinked(inert(text))))

    def log(self, text: str) -> None:
        params = types.LogMessageParams(types.MessageType.Info, inert(text))
        self.notify(types.WINDOW_LOG_MESSAGE, params)


def unlinked(text: str) -> str:
    """VS Code draws `[text](target)` in a message as a link that hides its target."""
    return text.replace("](", "] (")
