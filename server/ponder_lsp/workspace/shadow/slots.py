"""A shadow's folder in the cache. One process holds it; a second window takes another."""

import os
import threading
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from ponder_lsp.folders import cache_folder, project_name
from ponder_lsp.workspace.shadow.files import remove

UNUSED_DAYS = 14


class Slot:
    def __init__(self, root: Path, kind: str) -> None:
        home = cache_folder() / "shadows"
        home.mkdir(parents=True, exist_ok=True, mode=0o700)
        for number in count():
            self.folder = home.resolve() / f"{project_name(root)[:10]}-{kind}{number}"
            self._lock = _lock(self.folder)
            with suppress(Timeout):
                self._lock.acquire()
                break
        # Ends the search for ignore files, which must not reach a repository above the cache.
        (self.folder / ".git").mkdir(parents=True, exist_ok=True)
        self.renew()
        threading.Thread(target=prune, args=(home,), daemon=True).start()

    def renew(self) -> bool:
        """Put off its removal. False if it is gone, as when the user has cleared the cache."""
        try:
            os.utime(self.folder)
        except FileNotFoundError:
            return False
        return True

    def release(self) -> None:
        self._lock.release()


def prune(home: Path) -> None:
    """Remove the shadows that no process holds, and that have long been unused."""
    for folder in list(home.glob("*/")):
        with suppress(OSError):
            status = folder.stat()
            if folder.is_dir() and time.time() - status.st_mtime > UNUSED_DAYS * 86_400:
                with _lock(folder):
                    remove(folder)


def _lock(folder: Path) -> FileLock:
    return FileLock(folder.with_suffix(".lock"), blocking=False, thread_local=False)
