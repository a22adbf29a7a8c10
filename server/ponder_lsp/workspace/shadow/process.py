"""A running program with no input and no terminal, under a keeper that ends all it starts."""

import asyncio
import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ponder_lsp.errors import PonderError
from ponder_lsp.workspace.shadow.output import Capture

FLOOD = 64_000_000
"""Bytes of unread output at which a command is stopped."""


@cache
def keeper() -> tuple[str, ...]:
    """The words to put before a program, so that nothing of it outlives this process."""
    psutil = find_spec("psutil")
    assert psutil and psutil.origin
    script = Path(__file__).with_name("keeper.py")
    packages = Path(psutil.origin).parent.parent
    return (sys.executable, "-I", "-S", str(script), str(os.getpid()), str(packages))


class Process(asyncio.SubprocessProtocol):
    _transport: asyncio.SubprocessTransport

    def __init__(self, output: Capture) -> None:
        self.output = output
        self.ended = asyncio.Event()
        self._printed = asyncio.Event()
        self.code: int | None = None
        self.stopped_because = ""

    @classmethod
    async def start(
        cls, program: Sequence[str], folder: Path, environment: Mapping[str, str], output: Capture
    ) -> Process:
        apart: dict[str, Any] = {"start_new_session": True}
        if sys.platform == "win32":
            apart = {"creationflags": subprocess.CREATE_NO_WINDOW}
        process = cls(output)
        starting = asyncio.ensure_future(
            asyncio.get_running_loop().subprocess_exec(
                lambda: process,
                *keeper(),
                *program,
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stderr=subprocess.STDOUT,
                **apart,
            )
        )
        try:
            # A cancel at this point would kill the keeper outright, and orphan its program.
            await asyncio.shield(starting)
        except asyncio.CancelledError:
            await starting
            await process.stop("it was cancelled")
            raise
        except (OSError, ValueError) as error:
            raise PonderError(f"The command could not start: {error}.") from None
        return process

    async def wait(self, seconds: float) -> bool:
        """Whether it ended within that time."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self.ended.wait()
        return self.ended.is_set()

    async def settle(self) -> None:
        """Wait a little for new output, and then for the rest of that burst."""
        if not self.output.unread and not self.ended.is_set():
            self._printed.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(3):
                    await self._printed.wait()
        await self.wait(0.3)

    async def stop(self, because: str) -> None:
        self._terminate(because)
        if not await self.wait(6):
            self._finish()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.SubprocessTransport)
        self._transport = transport

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if self.output.unread > FLOOD:
            self._terminate(f"it printed more than {FLOOD // 1_000_000} MB")
        else:
            self.output.add(data)
            self._printed.set()

    def process_exited(self) -> None:
        # A daemon that was handed the pipe can hold it open for ever.
        asyncio.get_running_loop().call_later(1, self._finish)

    def connection_lost(self, exc: Exception | None) -> None:
        self._finish()

    def _terminate(self, because: str) -> None:
        if self._transport.get_returncode() is None and not self.stopped_because:
            self.stopped_because = because
            # Not through the transport: it polls first, and so can steal the exit code.
            with suppress(OSError):
                os.kill(self._transport.get_pid(), signal.SIGTERM)

    def _finish(self) -> None:
        if not self.ended.is_set():
            self.code = self._transport.get_returncode()
            self._transport.close()
            self.output.close()
            self.ended.set()
            self._printed.set()
