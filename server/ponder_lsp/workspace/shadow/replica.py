"""Keeps a copy of one real folder up to date, and knows where that copy has been changed."""

import os
import re
import stat
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from ponder_lsp.workspace.ignore import Ignores
from ponder_lsp.workspace.shadow import files
from ponder_lsp.workspace.shadow.areas import Area
from ponder_lsp.workspace.shadow.backend import Job
from ponder_lsp.workspace.shadow.files import FOLDER, Listing
from ponder_lsp.workspace.shadow.paths import Paths, place
from ponder_lsp.workspace.shadow.staging import SECOND, in_order, wait_past
from ponder_lsp.workspace.shadow.survey import BORROWED, Survey

PROGRESS_SECONDS = 0.5
LARGEST_REWRITE = 1_000_000
PACKAGES = re.compile(r"[/\\](?:node_modules|site-packages)[/\\]")
WIRING = re.compile(
    r"[/\\](?:(?:\.?bin|Scripts|site-packages|node_modules)[/\\][^/\\]+|direct_url\.json|RECORD"
    r"|installed-files\.txt|pyvenv\.cfg|\.git|gitdir|commondir|config|config\.worktree)$"
)
"""Files by which an environment or a repository finds the project, or files to uninstall."""
SCRIPTS = (".sh", ".bash", ".mk", "Makefile", "justfile")

Ledger = dict[str, Listing]


class Replica:
    """Paths in here are what follows the area's own: "", or "/src/app.py"."""

    def __init__(self, area: Area, tree: Path, paths: Paths, ledgers: list[Ledger]) -> None:
        self.area = area
        self.folder = place(tree, area.path)
        self.too_large: set[str] = set()
        self.configured: list[str] = []
        # The stamps of each real file and of its copy, from when that copy was made.
        self._sources, self._copies = ledgers
        self._tree = tree
        self._paths = paths
        self._real, self._mine = str(area.path), str(self.folder)
        self._known: dict[str, int | None] = {}
        """Departures from those copies that are accounted for."""
        self._untouched: dict[str, int] = {}
        self._cloner = files.Cloner()

    def pull(self, job: Job) -> bool:
        """Copy what has changed on disk. Returns whether anything had."""
        survey = Survey(self.area, job, self.too_large)
        self.configured = survey.configured
        stale = {f: new for f, new in survey.listings.items() if new != self._sources.get(f)}
        if not stale:
            return False
        first = not self._sources
        ignores = Ignores(self.area.path)
        sources: list[tuple[int, int, str]] = []
        total = sum(map(len, stale.values()))
        done, shown = 0, time.monotonic()
        try:
            for name, stamp in self._outdated(stale):
                job.check()
                previous = files.status_of(self._mine + name)
                if previous:
                    files.remove(self._mine + name)
                real = self._copy(name, stamp)
                if real and not first and self._is_source(name, ignores):
                    sources.append((real, previous.st_mtime_ns if previous else 0, name))
                self._enter(name, stamp)
                done += 1
                if time.monotonic() - shown > PROGRESS_SECONDS:
                    job.progress(f"Copying {self.area.path.name} for commands", 100 * done // total)
                    shown = time.monotonic()
        finally:
            self._renew(sources)
        return True

    def changed(self) -> dict[str, bool]:
        """The files that differ since the last call, each with whether it exists now."""
        now = {n: s for n, s, was in self._departures("") if {s, was} - {None, FOLDER}}
        old, self._known = self._known, now
        different = {name for name, _ in now.items() ^ old.items()}
        return {name: now.get(name) not in (None, FOLDER) for name in sorted(different)}

    def account_for(self, name: str) -> None:
        """We have written or erased this ourselves."""
        folder, _, entry = name.rpartition(os.sep)
        stamp, was = files.stamp_of(self._mine + name), self._copies.get(folder, {}).get(entry)
        if stamp != was and {stamp, was} - {None, FOLDER}:
            self._known[name] = stamp
        else:
            self._known.pop(name, None)

    def restore(self, name: str) -> None:
        """Remove this from the copy, so that the next pull brings the real one."""
        folder, _, entry = name.rpartition(os.sep)
        files.make_way(self._tree, Path(self._mine + folder))
        was_folder = files.stamp_of(self._mine + name) == FOLDER
        files.remove(self._mine + name)
        self._sources.get(folder, {}).pop(entry, None)
        self._copies.get(folder, {}).pop(entry, None)
        self._forget(name)
        if was_folder:
            self._known = {n: s for n, s in self._known.items() if not n.startswith(name + os.sep)}

    def restore_all(self) -> None:
        self._untouched.clear()
        self.too_large.clear()
        self._known.clear()
        self.restore_where(lambda path: True)

    def restore_where(self, chosen: Callable[[Path], bool]) -> None:
        outer = None
        for name, _, _ in list(self._departures("")):
            if not (outer and name.startswith(outer + os.sep)) and chosen(Path(self._real + name)):
                self.restore(outer := name)

    def saved_since(self, path: Path) -> bool:
        folder, _, entry = self.name(path).rpartition(os.sep)
        return files.stamp_of(path) != self._sources.get(folder, {}).get(entry)

    def name(self, path: Path) -> str:
        return str(path)[len(self._real) :]

    def rewrites(self, name: str) -> bool:
        """Whether a path to the real workspace in this file must lead to the mirror instead."""
        # Source code may well hold the text "/app" and mean something else by it.
        distinct = len(self.area.path.parts) > 2 or name.endswith(SCRIPTS)
        return (distinct and not PACKAGES.search(name)) or bool(WIRING.search(name))

    def _outdated(self, stale: Ledger) -> Iterator[tuple[str, int]]:
        for folder, listing in stale.items():
            files.make_way(self._tree, Path(self._mine + folder))
            known = self._sources.setdefault(folder, {})
            copies = self._copies.setdefault(folder, {})
            for entry, stamp in list(known.items()):
                if entry not in listing or (stamp == FOLDER) != (listing[entry] == FOLDER):
                    self.restore(folder + os.sep + entry)
            for entry, stamp in listing.items():
                if stamp == FOLDER:
                    known[entry] = copies[entry] = FOLDER
                elif known.get(entry) != stamp:
                    yield folder + os.sep + entry, stamp

    def _copy(self, name: str, stamp: int) -> int | None:
        """Returns the real time of a file that may be text."""
        source, target = self._real + name, self._mine + name
        if stamp == BORROWED:
            Path(target).write_bytes(os.fsencode(Path(source).parent.parent) + b"\n")
            return None
        status = files.status_of(source)
        if status and files.is_link(status):
            files.link(self._aim(source), target, status)
        if not status or not stat.S_ISREG(status.st_mode):
            return None
        _outwait_tick(status.st_ctime_ns)
        content = b""
        try:
            if status.st_size <= LARGEST_REWRITE and self.rewrites(name):
                with open(source, "rb", 0) as old, open(target, "wb") as new:
                    new.write(content := self._paths.content(old.read()))
            else:
                self._cloner.copy(source, target)
        except FileNotFoundError, PermissionError:
            return None  # A command could not have read it either.
        os.chmod(target, stat.S_IMODE(status.st_mode))
        os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))
        return None if b"\0" in content else status.st_mtime_ns

    def _aim(self, link: str) -> str:
        """Where a link's copy points: into the mirror if the link leads into the workspace."""
        target = os.readlink(link).removeprefix("\\\\?\\")
        named = os.path.normpath(os.path.join(os.path.dirname(link), target))
        if not os.path.isabs(target) and self._paths.mirrored(named):
            return target
        mirrored = self._paths.mirrored(named) or self._paths.mirrored(os.path.realpath(link))
        return str(mirrored or named)

    def _is_source(self, name: str, ignores: Ignores) -> bool:
        return (
            self.area.kind == "project"
            and not PACKAGES.search(name)
            and not ignores.ignores(Path(self._real + name))
        )

    def _renew(self, sources: list[tuple[int, int, str]]) -> None:
        """New text must be newer than all that was built here; outputs keep their real times."""
        wait_past(previous for _, previous, _ in sources)
        for name, when in in_order([name for _, _, name in sorted(sources)]):
            os.utime(self._mine + name, ns=(when, when))
            folder, _, entry = name.rpartition(os.sep)
            self._enter(name, self._sources[folder][entry])

    def _enter(self, name: str, stamp: int) -> None:
        folder, _, entry = name.rpartition(os.sep)
        self._sources[folder][entry] = stamp
        self._known.pop(name, None)
        if copy := files.stamp_of(self._mine + name):
            self._copies[folder][entry] = copy
        else:
            self._copies[folder].pop(entry, None)

    def _forget(self, name: str) -> None:
        self._known.pop(name, None)
        self._untouched.pop(name, None)
        self._copies.pop(name, None)
        for entry in self._sources.pop(name, ()):
            self._forget(name + os.sep + entry)

    def _departures(
        self, folder: str, exists: bool = True
    ) -> Iterator[tuple[str, int | None, int | None]]:
        """Each entry that is not as it was copied, with its stamp now and then."""
        copied = self._copies.get(folder, {})
        listing = self._list(folder, copied) if exists else {}
        same = listing == copied
        for entry in (
            [e for e, s in copied.items() if s == FOLDER] if same else {**copied, **listing}
        ):
            now, then = listing.get(entry), copied.get(entry)
            if now != then:
                yield folder + os.sep + entry, now, then
            if FOLDER in (now, then):
                yield from self._departures(folder + os.sep + entry, now == FOLDER)

    def _list(self, folder: str, copied: Listing) -> Listing:
        """Packages are most of the files and are never proposed, so the folder's time will do."""
        status = files.status_of(self._mine + folder) if PACKAGES.search(folder) else None
        if status and self._untouched.get(folder) == status.st_mtime_ns:
            return copied
        listing = files.scan(self._mine + folder)[0]
        if status and listing == copied:
            self._untouched[folder] = status.st_mtime_ns
        return listing


def _outwait_tick(changed: int) -> None:
    """A second write within one tick of the file system's clock would leave the same stamp."""
    tick = SECOND // 50 if changed % SECOND else SECOND
    if 0 < (left := changed + tick - time.time_ns()) <= tick:
        time.sleep(left / SECOND)
