"""A back end as the event loop sees it: its blocking work runs in one thread, job after job."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

from ponder_lsp.errors import PonderError
from ponder_lsp.events import Event, Notice
from ponder_lsp.settings.schema import Settings
from ponder_lsp.workspace.shadow.areas import Area, area_of, find_areas
from ponder_lsp.workspace.shadow.backend import AbandonedError, Backend, Job, Launch
from ponder_lsp.workspace.shadow.changes import Written
from ponder_lsp.workspace.shadow.choice import open_backend
from ponder_lsp.workspace.shadow.replacements import History
from ponder_lsp.workspace.shadow.staging import Snapshot

Plan = tuple[str, tuple[Path, ...], tuple[Area, ...]]


class Shadow:
    def __init__(self) -> None:
        self.backend: Backend | None = None
        self.avoid_overlay = False
        self.history = History()
        self._plan: Plan | None = None
        self._thread = ThreadPoolExecutor(1, "shadow")
        self._abandoned = threading.Event()
        self._emit: Callable[[Event], None] | None = None
        self._warm = False

    def warm(self, roots: Sequence[Path], real: Launch, settings: Settings) -> None:
        """Begin the first, slow sync. If it fails, the command meets the same failure."""
        if not self._warm and not self.backend:
            self._warm = True
            job = self._job(settings)
            self._thread.submit(lambda: self._refresh(self._planned(roots, real, settings), job))

    async def refresh(
        self,
        roots: Sequence[Path],
        real: Launch,
        settings: Settings,
        emit: Callable[[Event], None],
        before_change: Callable[[], Awaitable[None]],
    ) -> list[str]:
        """Catch up with the disk. Returns a sentence for each thing that the shadow lacks."""
        self._emit = emit
        try:
            plan = await self._call(partial(self._planned, roots, real, settings))
            if self._plan not in (None, plan):
                await before_change()
            return await self._call(partial(self._refresh, plan, self._job(settings)))
        except asyncio.CancelledError:
            self.abandon()
            raise
        finally:
            self._emit = None

    async def launch(
        self, real: Launch, staged: Snapshot, background: bool
    ) -> tuple[Launch, list[Path]]:
        """Also returns the staged paths that lie outside the shadow."""
        backend = self.backend
        assert backend
        inside = {path: file for path, file in staged.items() if area_of(path, backend.areas)}
        launching = self._thread.submit(backend.launch, real, inside, background)
        try:
            launch = await self._wait(asyncio.shield(asyncio.wrap_future(launching)))
        except BaseException:
            self._thread.submit(self._undo, launching.result)
            raise
        return launch, [path for path in staged if path not in inside]

    async def collect(self, launch: Launch) -> Written:
        collecting = self._thread.submit(self._collect, launch)
        return await self._wait(asyncio.shield(asyncio.wrap_future(collecting)))

    async def reset(self) -> None:
        self.history = History()
        await self._call(self._reset)

    def abandon(self) -> None:
        """Stop a copy that is under way. The next command takes it up again."""
        self._abandoned.set()
        self._abandoned = threading.Event()

    async def close(self) -> None:
        self.abandon()
        with suppress(PonderError):
            await self._call(self._close)

    def _planned(self, roots: Sequence[Path], real: Launch, settings: Settings) -> Plan:
        kind = "mirror" if self.avoid_overlay and settings.shadow == "auto" else settings.shadow
        return kind, tuple(roots), find_areas(roots, real.environment)

    def _refresh(self, plan: Plan, job: Job) -> list[str]:
        if not self.backend or plan != self._plan or not self.backend.slot.renew():
            self._close()
            self.backend, self._plan = open_backend(*plan), plan
        try:
            return self.backend.refresh(job)
        except OSError:
            self._close()
            raise

    def _collect(self, launch: Launch) -> Written:
        try:
            return launch.collect()
        except Exception:
            self._close()  # Its state is unknown, and a new one checks every file.
            raise

    def _undo(self, launched: Callable[[], Launch]) -> None:
        try:
            launched().collect()
        except Exception:
            self._close()

    def _reset(self) -> None:
        if self.backend:
            self.backend.reset()

    def _close(self) -> None:
        backend, self.backend, self._plan = self.backend, None, None
        if backend:
            backend.close()

    def _job(self, settings: Settings) -> Job:
        loop = asyncio.get_running_loop()

        def show(notice: Notice) -> None:
            if self._emit:
                self._emit(notice)

        def progress(text: str, percent: int | None) -> None:
            loop.call_soon_threadsafe(show, Notice(text, percent))

        return Job(settings.mirror_limit_mb, progress, self._abandoned)

    async def _call[T](self, work: Callable[[], T]) -> T:
        return await self._wait(asyncio.wrap_future(self._thread.submit(work)))

    async def _wait[T](self, result: asyncio.Future[T]) -> T:
        try:
            return await result
        except AbandonedError:
            raise PonderError("The copy of the workspace was stopped.") from None
        except OSError as error:
            raise PonderError(
                f"The shadow of the workspace failed: {error}. Check that the cache folder "
                "has room and can be written, or use in_place=true."
            ) from None
