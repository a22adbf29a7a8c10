"""Lists what a mirror should hold of one real folder."""

import os
from pathlib import Path

from ponder_lsp.errors import PonderError
from ponder_lsp.folders import cache_folder
from ponder_lsp.workspace.ignore import Ignores
from ponder_lsp.workspace.shadow.areas import Area
from ponder_lsp.workspace.shadow.backend import Job
from ponder_lsp.workspace.shadow.files import FOLDER, Listing, scan
from ponder_lsp.workspace.shadow.git_index import GitIndex

BORROWED = 2
"""The stamp of the file by which a private repository borrows the real one's objects."""
WHOLE = 4
"""How many times the limit for one ignored folder a whole project may hold."""
CMAKE_OUTPUT = ("CMakeFiles", "CMakeCache.txt", "Makefile", "build.ninja", "CTestTestfile.cmake")


class Survey:
    def __init__(self, area: Area, job: Job, too_large: set[str]) -> None:
        """Folders are named by what follows the area's path: "", or "/src/app"."""
        self.listings: dict[str, Listing] = {}
        """Each folder before those inside it."""
        self.configured: list[str] = []
        """Build folders that are left out, because they are tied to the real path."""
        self._area = area
        self._top = str(area.path)
        self._job = job
        self._limit = job.limit_mb * 1_000_000
        self._too_large = too_large
        self._ignores = Ignores(area.path)
        self._index = GitIndex(area.path)
        self._cache = os.path.realpath(cache_folder())
        if "" in too_large or self._walk("") is None:
            self.listings = {"": {}}

    def _walk(self, folder: str) -> int | None:
        """The bytes under a folder, or None if it is left out."""
        self._job.check()
        listing, folders, size = scan(self._top + folder)
        is_configured = bool(folder) and ("CMakeCache.txt" in listing or "meson-private" in listing)
        if ("CMakeFiles" in listing and "CMakeLists.txt" in listing) or (
            is_configured and self._index.contains(Path(self._top + folder))
        ):
            self.configured.append(folder)
            listing = {name: mark for name, mark in listing.items() if name not in CMAKE_OUTPUT}
        elif is_configured:
            self.configured.append(folder)
            return None
        first = len(self.listings)
        self.listings[folder] = listing
        if "objects" in listing and "refs" in listing and "HEAD" in listing:
            for name in ("lfs", "index.lock"):
                listing.pop(name, None)
            objects = folder + os.sep + "objects"
            self.listings[objects] = {"info": FOLDER}
            self.listings[objects + os.sep + "info"] = {"alternates": BORROWED}
        for name in folders:
            inner = folder + os.sep + name
            if name not in listing or inner in self.listings:
                continue
            if size > self._limit and self._is_ignored(folder):
                break
            left_out = inner in self._too_large or self._top + inner == self._cache
            if left_out or (more := self._walk(inner)) is None:
                del listing[name]
            elif (size := size + more) > WHOLE * self._limit:
                break
        return size if size <= self._limit else self._judge(folder, size, first)

    def _judge(self, folder: str, size: int, first: int) -> int | None:
        if not self._is_ignored(folder):
            if size > WHOLE * self._limit:
                raise PonderError(
                    f"{self._top} holds more than {WHOLE * self._job.limit_mb:,} MB, too much to "
                    "copy for a command. Have git ignore its large folders, or raise "
                    "mirror_limit_mb."
                )
            return size
        if folder and self._is_ignored(folder.rpartition(os.sep)[0]):
            return size  # Half an environment is worse than none, so the outermost goes.
        self._too_large.add(folder)
        while len(self.listings) > first:
            self.listings.popitem()
        return None

    def _is_ignored(self, folder: str) -> bool:
        if self._area.kind != "project":
            return self._area.kind == "output"
        return self._ignores.ignores(Path(self._top + folder), True)
