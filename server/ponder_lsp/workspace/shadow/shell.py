"""Runs one workspace's commands: in the shadow, in place, or in the background."""

from __future__ import annotations  # Else a field's type would load its lazy import.

import asyncio
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import NamedTuple

from ponder_lsp.errors import PonderError
from ponder_lsp.events import Event, Notice, Output
from ponder_lsp.settings.schema import Settings
from ponder_lsp.settings.secrets import Secrets
from ponder_lsp.workspace.shadow.environment import project_environment, shell_program
from ponder_lsp.workspace.shadow.output import Capture
from ponder_lsp.workspace.shadow.process import Process
from ponder_lsp.workspace.shadow.programs import find_program, get_search_path
lazy from ponder_lsp.workspace.shadow.adopting import adopt
lazy from ponder_lsp.workspace.shadow.areas import find_areas
lazy from ponder_lsp.workspace.shadow.backend import Launch
lazy from ponder_lsp.workspace.shadow.changes import Written
lazy from ponder_lsp.workspace.shadow.choice import try_overlay
lazy from ponder_lsp.workspace.shadow.shadow import Shadow
lazy from ponder_lsp.workspace.shadow.staging import Snapshot
lazy from ponder_lsp.workspace.workspace import Workspace

MOST_BACKGROUND = 8
OVERLAY_LIMITS = re.compile(r"cross-device link|Value too large for defined data type", re.I)
"""What a program prints when it renames a folder, or writes a file of another group."""
DETACHES = re.compile(r"(?<![&>|<\\])&\s*(?:$|\n|\))")


@dataclass(frozen=True)
class Order:
    command: str
    settings: Settings
    environment: Mapping[str, str]
    secrets: Secrets
    """Redacts the output."""
    emit: Callable[[Event], None]
    in_place: bool = False


@dataclass(frozen=True)
class Result:
    ok: bool
    text: str
    waited: float = 0
    """Seconds spent waiting for a fresh time stamp."""


class Running(NamedTuple):
    order: Order
    process: Process
    launch: Launch
    staged: Snapshot


class Shell:
    def __init__(self, workspace: Workspace) -> None:
        self.background: dict[int, Running] = {}
        """Each stays until its last output has been read."""
        self._workspace = workspace
        self._foreground: set[Process] = set()
        self._uncollected: list[Running] = []
        self._ending: asyncio.Task[None] | None = None
        self._numbers = count(1)
        self._turn = asyncio.Lock()
        self._notes: list[str] = []
        self._lacks: list[str] = []

    def warm(self, order: Order) -> None:
        """Start on the shadow while the user reads the approval."""
        self._shadow.warm(self._workspace.roots, self._real_launch(order), order.settings)

    async def run(self, order: Order, seconds: float) -> Result:
        async with self._turn:
            running = await self._start(order, background=False)
            process = running.process
            self._foreground.add(process)
            try:
                if not await process.wait(seconds):
                    await process.stop(
                        f"it timed out after {seconds:g} s. Pass a longer timeout, or "
                        "background=true for a server"
                    )
            finally:
                # A second cancel must not cut this short: the shadow would keep stale files.
                self._ending = asyncio.create_task(self._end(running))
                await asyncio.shield(self._ending)
            if DETACHES.search(order.command):
                self._notes.append("What it left running was ended; background=true keeps it.")
            self._notes += [
                _stale(number) for number, job in self.background.items() if self._is_stale(job)
            ]
            return self._report(running)

    async def start(self, order: Order) -> Result:
        """Leave a command running."""
        if (
            sum(not job.process.ended.is_set() for job in self.background.values())
            >= MOST_BACKGROUND
        ):
            raise PonderError(f"{MOST_BACKGROUND} background commands run already. Stop one first.")
        async with self._turn:
            running = await self._start(order, background=True)
            self.background[number := next(self._numbers)] = running
            self._uncollected.append(running)
        try:
            return await self.read(number)
        except asyncio.CancelledError:
            await self.read(number, stop=True)  # The model would never learn of it.
            raise

    async def read(self, number: int, stop: bool = False) -> Result:
        if not (running := self.background.get(number)):
            known = ", ".join(map(str, self.background)) or "none"
            raise PonderError(f"There is no background command {number}. There are: {known}.")
        process = running.process
        await (process.stop("you asked for it") if stop else process.settle())
        async with self._turn:
            await self._collect_background()
            if process.ended.is_set():
                self.background.pop(number, None)
            else:
                self._notes.append(f"It runs on, as background command {number}.")
                self._notes += [_stale(number)] * self._is_stale(running)
            result = self._report(running)
            return Result(result.ok or stop, result.text)

    async def reset(self) -> None:
        """A new conversation: end the background commands, and forget what commands left."""
        async with self._turn:
            await self._stop_all()
            self._notes, self._lacks = [], []
            if "_shadow" in vars(self):
                await self._shadow.reset()

    async def close(self) -> None:
        await self._stop_all()
        if "_shadow" in vars(self):
            await self._shadow.close()

    @cached_property
    def _shadow(self) -> Shadow:
        return Shadow()

    def _real_launch(self, order: Order) -> Launch:
        if not (roots := self._workspace.roots):
            raise PonderError("Commands need a folder, and only a file is open. Open its folder.")
        staged_paths = () if order.in_place else self._workspace.pending()
        environment = project_environment(roots[0], order.environment, staged_paths)
        return Launch([*shell_program(roots), order.command], roots[0], environment)

    async def _start(self, order: Order, background: bool) -> Running:
        launch = self._real_launch(order)
        staged: Snapshot = {}
        if not order.in_place:
            await self._collect_background()
            lacks = await self._shadow.refresh(
                self._workspace.roots, launch, order.settings, order.emit, self._stop_all
            )
            for lack in (lack for lack in lacks if lack not in self._lacks):
                order.emit(Notice(lack))
                self._notes.append(lack)
            self._lacks = lacks
            staged = self._workspace.overlay()
            launch, outside = await self._shadow.launch(launch, staged, background)
            if outside:
                names = ", ".join(map(self._workspace.name, outside[:8]))
                self._notes.append(f"It saw only the saved text of {names}: not in the project.")
        show = None if background else lambda text: order.emit(Output(text))
        output = Capture(launch.real_paths, show, order.secrets)
        try:
            process = await Process.start(launch.program, launch.folder, launch.environment, output)
        except BaseException:
            if not order.in_place:
                await self._shadow.collect(launch)
            raise
        return Running(order, process, launch, staged)

    async def _end(self, running: Running) -> None:
        await running.process.stop("it was cancelled")
        self._foreground.discard(running.process)
        await self._collect(running, finished=not running.process.stopped_because)

    async def _last_ended(self) -> None:
        if self._ending:
            await asyncio.wait([self._ending])

    async def _collect(self, running: Running, finished: bool) -> None:
        if not running.order.in_place and self._shadow.backend:
            written = await self._shadow.collect(running.launch)
            order, history = running.order, self._shadow.history
            _drop_written_markers(written, order.secrets)
            self._notes += await adopt(
                self._workspace, order.command, written, finished, history, order.emit
            )

    async def _collect_background(self) -> None:
        """In a shared shadow the next sync would overwrite what a live command has written."""
        await self._last_ended()
        for running in list(self._uncollected):
            if ended := running.process.ended.is_set():
                self._uncollected.remove(running)
            if ended or (self._shadow.backend and self._shadow.backend.shared):
                await self._collect(running, finished=True)

    def _is_stale(self, running: Running) -> bool:
        live = not running.order.in_place and not running.process.ended.is_set()
        return live and running.staged != self._workspace.overlay()

    def _report(self, running: Running) -> Result:
        process, text = running.process, running.process.output.take()
        ok = not process.code and not process.stopped_because
        notes, self._notes = self._notes, []
        if process.stopped_because:
            notes.insert(0, f"Stopped: {process.stopped_because}.")
        elif process.code:
            notes.insert(0, f"Exit code {process.code}.")
        if not ok and not running.order.in_place:
            notes += self._lacks
            if "Could not find an activated virtualenv" in text:
                notes.append("Install outside a virtual environment with in_place=true.")
            backend = self._shadow.backend
            if backend and not backend.shared and OVERLAY_LIMITS.search(text):
                self._shadow.avoid_overlay = running.order.settings.shadow == "auto"
                notes.append(
                    "The shadow cannot do that as an overlay, and is a new copy from now on. "
                    "Run it again."
                    if self._shadow.avoid_overlay
                    else "An overlay cannot rename folders (use mv) or write another group's files."
                )
        lines = [text or "(no output)", *(f"[{note}]" for note in dict.fromkeys(notes))]
        return Result(ok, "\n".join(lines), running.launch.waited)

    async def _stop_all(self) -> None:
        processes = [*self._foreground, *(job.process for job in self.background.values())]
        await asyncio.gather(*(process.stop("its shadow was closed") for process in processes))
        await self._last_ended()
        self._notes += [f"Background command {number} was stopped." for number in self.background]
        self.background.clear()
        self._uncollected.clear()


def _drop_written_markers(written: Written, secrets: Secrets) -> None:
    """Drops every change if the command added a marker: a partial move would lose a file."""

    def count_markers(contents: Iterable[bytes | None]) -> Counter[str]:
        texts = (content.decode(errors="replace") for content in contents if content)
        return Counter(marker[0] for text in texts for marker in secrets.find_markers(text))

    after = count_markers(change.after for change in written.changes)
    if added := after and after - count_markers(change.before for change in written.changes):
        reason = f"it wrote {min(added)}, which is a redaction marker and not the secret's value"
        written.dropped |= {change.path: reason for change in written.changes}
        written.changes.clear()


def _stale(number: int) -> str:
    return f"Background command {number} started before the latest edits; restart it to run them."


def describe(root: Path, settings: Settings) -> tuple[str, str]:
    """The back end and why; the shell and the Python that commands get. Nothing of them is run."""
    environment = project_environment(root, os.environ)
    try:
        overlay = try_overlay(settings.shadow, [root], find_areas([root], environment))
    except PonderError as error:
        backend = f"none: {error}"
    else:
        backend = f"mirror ({overlay})"
        if not isinstance(overlay, str):
            overlay.close()
            backend = "overlay (bubblewrap mounted it)"
    pythons = (find_program(name, get_search_path(environment)) for name in ("python", "python3"))
    return backend, f"{shell_program([root])[0]}, with {next(filter(None, pythons), 'no Python')}"
