"""The pygls server: which message goes to which handler, and the process's life."""

import asyncio
import contextlib
import os
import signal
import sys
import threading
from collections.abc import Callable
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcServerNotInitialized
from pygls.io_ import StdoutWriter, run_async
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol

from ponder_lsp import __version__
from ponder_lsp.lsp.converting import make_converter, prepare
from ponder_lsp.lsp.incoming import Incoming
from ponder_lsp.lsp.names import ACTION_KINDS, COMMANDS
lazy from ponder_lsp.lsp.window import Window

HANDLERS: dict[str, tuple[str, Any]] = {
    types.INITIALIZED: ("initialized", None),
    types.TEXT_DOCUMENT_DID_OPEN: ("did_open", None),
    types.TEXT_DOCUMENT_DID_CHANGE: ("did_change", None),
    types.TEXT_DOCUMENT_DID_SAVE: ("did_save", types.SaveOptions(include_text=False)),
    types.TEXT_DOCUMENT_DID_CLOSE: ("did_close", None),
    types.WORKSPACE_DID_CHANGE_CONFIGURATION: ("did_change_configuration", None),
    types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS: ("did_change_folders", None),
    types.WINDOW_WORK_DONE_PROGRESS_CANCEL: ("cancel_progress", None),
    types.TEXT_DOCUMENT_CODE_ACTION: ("code_action", types.CodeActionOptions(ACTION_KINDS)),
    types.TEXT_DOCUMENT_CODE_LENS: ("code_lens", types.CodeLensOptions()),
    types.TEXT_DOCUMENT_HOVER: ("hover", None),
}


class _Protocol(LanguageServerProtocol):
    def _execute_handler(self, msg_id: Any, *arguments: Any, **options: Any) -> None:
        """pygls would keep each command's task, and with it the result, for good."""
        super()._execute_handler(msg_id, *arguments, **options)
        if future := self._request_futures.get(msg_id):
            future.add_done_callback(lambda _: self._request_futures.pop(msg_id, None))


class Server(LanguageServer):
    def __init__(self) -> None:
        self._converter = make_converter()
        super().__init__(
            "ponder-lsp",
            __version__,
            converter_factory=lambda: self._converter,
            protocol_cls=_Protocol,
        )
        self.was_shut_down = False
        self.stopping = asyncio.Event()
        self._params: types.InitializeParams | None = None
        self._window: Window | None = None
        self._take(types.INITIALIZE, lambda params: setattr(self, "_params", params), instead=False)
        self._take(types.SHUTDOWN, lambda _: setattr(self, "was_shut_down", True), instead=False)
        self._take(types.EXIT, lambda _: self.stopping.set())
        for method, (name, options) in HANDLERS.items():
            self._take(method, self._forward(name), options)
        for command in COMMANDS:
            self.command(command)(self._command(command))

    async def close(self) -> None:
        if self._window:
            await self._window.close()

    def report_server_error(self, error: Exception, source: Any) -> None:
        """pygls has logged it. An editor that sends an unknown request needs no message."""

    def _take(
        self, method: str, handler: Callable[[Any], Any], options: Any = None, instead: bool = True
    ) -> None:
        if instead:
            self.protocol.fm.builtin_features.pop(method, None)
        self.feature(method, options)(handler)

    def _forward(self, name: str) -> Callable[[Any], Any]:
        return lambda params: getattr(self._opened(), name)(params)

    def _command(self, command: str) -> Callable[..., Any]:
        async def execute(*arguments: Any) -> dict[str, Any]:
            return await self._opened().commands.execute(command, arguments)

        return execute

    def _opened(self) -> Window:
        """Built on the first message after `initialize`, whose answer must not wait for imports."""
        if self._params is None:
            raise JsonRpcServerNotInitialized
        if self._window is None:
            self._window = Window(self, self._params)
            self._preparing = asyncio.create_task(prepare(self._converter))
        return self._window


def serve() -> None:
    # The protocol gets a stream of its own, so that no library's `print` can corrupt it.
    output = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    clean = asyncio.Runner().run(_serve(StdoutWriter(output)))
    # Threads that are still importing or reading must not hold up the exit.
    os._exit(0 if clean else 1)


async def _serve(writer: StdoutWriter) -> bool:
    server, loop = Server(), asyncio.get_running_loop()
    server.protocol.set_writer(writer)
    for name in ("SIGTERM", "SIGINT", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(
                getattr(signal, name), lambda *_: loop.call_soon_threadsafe(server.stopping.set)
            )
    reading = asyncio.create_task(run_async(threading.Event(), Incoming(), server.protocol))
    reading.add_done_callback(lambda _: server.stopping.set())
    await server.stopping.wait()
    with contextlib.suppress(TimeoutError, BrokenPipeError):
        await asyncio.wait_for(server.close(), 5)
    return server.was_shut_down or reading.done()
