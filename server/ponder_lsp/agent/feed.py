"""The one way out for events: redacted, streams batched, the proposal sent once per change."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ponder_lsp.agent.check import Check
from ponder_lsp.agent.fitting import clipped
from ponder_lsp.events import (
    Action,
    Delta,
    Event,
    FileView,
    Notice,
    Observation,
    Output,
    Proposal,
)
from ponder_lsp.host import Host
from ponder_lsp.logs import log
from ponder_lsp.settings.secrets import ReplacementStream, Secrets
from ponder_lsp.workspace.views import file_view
from ponder_lsp.workspace.workspace import Workspace

BATCH_SECONDS = 0.03
SECONDS_PER_FILE = 0.001
KEPT_EVENTS = 5000
KEPT_TEXT = 4000


class Feed:
    def __init__(
        self, host: Host, workspace: Workspace, check: Check, secrets: Callable[[], Secrets]
    ) -> None:
        self.events: deque[Event] = deque(maxlen=KEPT_EVENTS)
        """The conversation so far, for the transcript. Long observations are clipped."""
        self.proposal = Proposal(())
        self._host, self._workspace, self._check, self._secrets = host, workspace, check, secrets
        self._stream: list[str] = []
        self._redaction: ReplacementStream | None = None
        self._files: dict[Path, FileView] = {}
        self._changed: set[Path] = set()
        self._timers: dict[Callable[[], None], asyncio.TimerHandle] = {}

    def emit(self, event: Event) -> None:
        self._flush_stream(last=True)
        event = self._secrets().hide(event)
        if log.isEnabledFor(logging.DEBUG):
            log.debug("%.500r", self._secrets().hide(event, keep_approved=False))
        self._host.emit(event)
        self.remember(event)

    def remember(self, event: Event) -> None:
        match event:
            case Observation(tool, text, ok, id):
                self.events.append(Observation(tool, clipped(text, KEPT_TEXT), ok, id))
            case Action(tool, arguments, id):
                short = {
                    name: clipped(value, KEPT_TEXT) if isinstance(value, str) else value
                    for name, value in arguments.items()
                }
                self.events.append(Action(tool, short, id))
            case Delta() | Output() | Notice() | Proposal():
                pass
            case _:
                self.events.append(event)

    def listener(self, quiet: bool = False) -> _Listener:
        return _Listener((lambda text: None) if quiet else self._delta, self.emit)

    def proposal_changed(self, path: Path | None = None) -> None:
        if path:
            self._changed.add(path)
        # The event holds every file, so a large proposal is sent less often.
        self._soon(self.flush_proposal, max(BATCH_SECONDS, len(self._files) * SECONDS_PER_FILE))

    def current_proposal(self) -> Proposal:
        """Up to date, though perhaps not yet announced."""
        changed, self._changed = self._changed, set()
        for path in changed:
            document = self._workspace.documents.get(path)
            if view := document and file_view(document):
                self._files[path] = self._secrets().hide_keys(view)
            else:
                self._files.pop(path, None)
        files = tuple(sorted(self._files.values(), key=lambda file: file.path))
        return Proposal(files, self._check.view())

    def flush_proposal(self) -> None:
        self._unschedule(self.flush_proposal)
        if (proposal := self.current_proposal()) != self.proposal:
            self.proposal = proposal
            self._host.emit(proposal)

    def _delta(self, text: str) -> None:
        self._stream.append(text)
        self._soon(self._flush_stream)

    def _flush_stream(self, last: bool = False) -> None:
        self._unschedule(self._flush_stream)
        if self._stream or self._redaction:
            redaction = self._redaction or ReplacementStream(self._secrets())
            text = redaction.push("".join(self._stream), last)
            self._stream, self._redaction = [], None if last else redaction
            if text:
                self._host.emit(Delta(text))

    def _soon(self, flush: Callable[[], None], seconds: float = BATCH_SECONDS) -> None:
        if flush not in self._timers:
            self._timers[flush] = asyncio.get_running_loop().call_later(seconds, flush)

    def _unschedule(self, flush: Callable[[], None]) -> None:
        if timer := self._timers.pop(flush, None):
            timer.cancel()


@dataclass(frozen=True)
class _Listener:
    on_delta: Callable[[str], None]
    emit: Callable[[Event], None]

    def delta(self, text: str) -> None:
        self.on_delta(text)

    def notice(self, text: str, percent: int | None = None) -> None:
        self.emit(Notice(text, percent))
