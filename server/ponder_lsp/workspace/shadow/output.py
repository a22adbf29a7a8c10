"""What a command prints: as plain text, with secrets redacted, and cut to a head and a tail."""

import asyncio
import codecs
import re
from collections.abc import Callable, Mapping

from ponder_lsp.settings.secrets import ReplacementStream, Secrets
from ponder_lsp.settings.value_index import ValueIndex

HEAD, TAIL = 5_000, 11_000
"""Characters kept. A test runner's verdict stands at the end."""
BATCH_SECONDS = 0.1
BATCH = 8_000
LIVE = 200_000
"""Characters shown while one command runs."""

ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-Z\\^-~])")
OPEN_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*|\][^\x07\x1b\n]*\x1b?|[ -/]*)\Z")
CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]+")


class Capture:
    def __init__(
        self,
        real_paths: Mapping[str, str],
        show: Callable[[str], None] | None = None,
        secrets: Secrets | None = None,
    ) -> None:
        """`real_paths` maps each path of the shadow to the path to print in its place."""
        self.unread = 0
        self._path_stream = ReplacementStream(ValueIndex(real_paths))
        self._secret_stream = ReplacementStream(secrets or Secrets())
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._escape = self._head = self._tail = self._batch = ""
        self._length = self._shown = 0
        self._show = show
        self._timer: asyncio.TimerHandle | None = None

    def add(self, data: bytes) -> None:
        self.unread += len(data)
        text = self._escape + self._decoder.decode(data)
        unfinished = OPEN_ESCAPE.search(text, max(0, len(text) - 2_000))
        self._escape = unfinished[0] if unfinished else ""
        self._keep(CONTROL.sub("", ESCAPE.sub("", text.removesuffix(self._escape))))

    def close(self) -> None:
        self._keep(self._decoder.decode(b"", final=True), is_last=True)
        self._flush()

    def take(self) -> str:
        """All since the last call."""
        missing = self._length - len(self._head) - len(self._tail)
        gap = f"\n[{missing:,} characters left out]\n" if missing else ""
        lines = (self._head + gap + self._tail).split("\n")
        self._head = self._tail = ""
        self._length = self.unread = 0
        # Of a progress bar, only the last state is worth reading.
        return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines).rstrip()

    def _keep(self, text: str, is_last: bool = False) -> None:
        text = self._secret_stream.push(self._path_stream.push(text, is_last), is_last)
        self._length += len(text)
        room = HEAD - len(self._head)
        self._head += text[:room]
        self._tail = (self._tail + text[room:])[-TAIL:]
        if self._show and text and self._shown < LIVE:
            self._batch += text
            if len(self._batch) > BATCH:
                self._batch = "\n[…]\n" + self._batch[-BATCH:]
            if not self._timer:
                self._timer = asyncio.get_running_loop().call_later(BATCH_SECONDS, self._flush)

    def _flush(self) -> None:
        if self._timer:
            self._timer.cancel()
        batch, self._batch, self._timer = self._batch, "", None
        self._shown += len(batch)
        if self._show and batch:
            self._show(batch if self._shown < LIVE else f"{batch}\n[the rest is not shown live]\n")
