"""The shadow that copies nothing: on Linux, bubblewrap lays a folder over the real workspace."""

import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

from ponder_lsp.errors import PonderError
from ponder_lsp.workspace.shadow import files
from ponder_lsp.workspace.shadow.areas import Area
from ponder_lsp.workspace.shadow.backend import Job, Launch
from ponder_lsp.workspace.shadow.changes import Written
from ponder_lsp.workspace.shadow.layer import Layer
from ponder_lsp.workspace.shadow.slots import Slot
from ponder_lsp.workspace.shadow.staging import Snapshot, Staging

assert sys.platform == "linux"

MOUNTS = Path("/proc/self/mounts")


class Overlay:
    """Each command gets a new mount, for a kept one would go on showing files since replaced."""

    shared = False

    def __init__(self, bwrap: str, roots: Sequence[Path], areas: tuple[Area, ...]) -> None:
        """Raises `PonderError`, with the reason, where this workspace cannot be overlaid."""
        self.areas = areas
        self._bwrap = bwrap
        self._roots = roots
        self.slot = Slot(roots[0], "o")
        self._home = self.slot.folder / "layers"
        self._numbers = count()
        self._checked = 0
        try:
            self.reset()
            self._probe()
        except BaseException:
            self.close()
            raise

    def refresh(self, job: Job) -> list[str]:
        since, self._checked = self._checked, time.time_ns()
        self._layer.yield_to_disk(since)
        return []

    def launch(self, real: Launch, staged: Snapshot, background: bool) -> Launch:
        for area in self.areas:
            if area.kind == "output":
                with suppress(OSError):
                    area.path.mkdir(parents=True, exist_ok=True)
        layer, below = self._layer, None
        if background:
            # Two mounts cannot share a writable layer, so it gets a frozen likeness of ours.
            layer, below = self._new_layer(), self._new_layer()
            shutil.copytree(
                self._layer.tree, below.tree, True, copy_function=os.link, dirs_exist_ok=True
            )
        started = time.time_ns()
        laid, waited = self._staging.lay(staged, layer, outputs_moved=True)
        layer.account_for(laid)

        def collect() -> Written:
            written = layer.collect(staged, started, self._staging)
            if below:
                self._layer.take_over(layer)
                files.remove(layer.folder)
                files.remove(below.folder)
                written.outputs = {
                    p: old and self._layer.locate(p) for p, old in written.outputs.items()
                }
                written.caches = {path: {self._layer.locate(path)} for path in written.caches}
            return written

        program = [*self._mounts(layer, below), "--chdir", str(real.folder), "--", *real.program]
        return replace(real, program=program, collect=collect, waited=waited)

    def reset(self) -> None:
        files.remove(self._home)
        self._layer = self._new_layer()
        self._staging = Staging(self._roots)
        self._checked = time.time_ns()

    def close(self) -> None:
        try:
            files.remove(self._home)
        finally:
            self.slot.release()

    def _new_layer(self) -> Layer:
        return Layer(self._home / str(next(self._numbers)), self.areas)

    def _mounts(self, layer: Layer, below: Layer | None) -> list[str]:
        words: list[str | Path] = [self._bwrap, "--dev-bind", "/", "/"]
        words += ["--unshare-pid", "--die-with-parent", "--proc", "/proc"]
        for number, area in enumerate(self.areas):
            if not area.path.is_dir():
                continue
            work = layer.folder / f"work{number}"
            work.mkdir(exist_ok=True)
            words += ["--overlay-src", area.path]
            words += ["--overlay-src", below.locate(area.path)] if below else []
            words += ["--overlay", layer.locate(area.path), work, area.path]
        return list(map(str, words))

    def _probe(self) -> None:
        for line in MOUNTS.read_bytes().splitlines():
            octal = re.sub(rb"\\(\d{3})", lambda m: bytes([int(m[1], 8)]), line.split()[1])
            point = Path(os.fsdecode(octal))
            if any(area.path in point.parents for area in self.areas):
                raise PonderError(f"an overlay would hide what is mounted at {point}")
        for area in self.areas:
            # A user namespace maps one user and one group; nobody else's files can be written.
            status = files.status_of(area.path)
            if (
                status
                and os.geteuid()
                and (status.st_uid, status.st_gid) != (os.geteuid(), os.getegid())
            ):
                raise PonderError(f"{area.path} belongs to another user or group")
        self._layer.prove()
        try:
            result = subprocess.run(
                [*self._mounts(self._layer, None), "--", "/bin/sh", "-c", ":"],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                env={},
                timeout=30,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise PonderError("bubblewrap did not answer") from None
        if result.returncode:
            raise PonderError(result.stderr.decode(errors="replace").strip() or "bubblewrap failed")
