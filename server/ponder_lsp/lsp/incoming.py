"""What the editor sends on standard input, as pygls reads it."""

import asyncio
import contextlib
import os
import sys
import threading

CHUNK = 1 << 20


class Incoming:
    def __init__(self) -> None:
        self._reader, self._loop = asyncio.StreamReader(), asyncio.get_running_loop()
        self._input = sys.stdin.fileno()
        try:
            # A thread would wait many milliseconds for its turn while the loop is busy.
            self._loop.add_reader(self._input, lambda: self._feed(self._read()))
        except NotImplementedError, OSError:  # Windows can watch no pipe, and Linux no file.
            threading.Thread(target=self._pump, daemon=True).start()

    async def readline(self) -> bytes:
        # A command starts before the message after it is handled, so that their order holds.
        await asyncio.sleep(0)
        return await self._reader.readline()

    async def readexactly(self, n: int) -> bytes:
        # Neovim sends a binary buffer's bytes as they are, and a dropped change would be lost text.
        return (await self._reader.readexactly(n)).decode(errors="replace").encode()

    def _read(self) -> bytes:
        with contextlib.suppress(OSError):
            return os.read(self._input, CHUNK)
        return b""

    def _feed(self, chunk: bytes) -> None:
        if chunk:
            self._reader.feed_data(chunk)
        else:
            self._reader.feed_eof()
            with contextlib.suppress(NotImplementedError):
                self._loop.remove_reader(self._input)

    def _pump(self) -> None:
        while chunk := self._read():
            self._loop.call_soon_threadsafe(self._feed, chunk)
        self._loop.call_soon_threadsafe(self._feed, b"")
