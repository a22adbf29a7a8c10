"""Runs at the start of each Python in a mirror, and points editable installs at that mirror.

An environment that lies outside the project (Poetry, conda, pyenv) is not copied, and would
import the real, unedited source. This runs in the project's interpreter, which may be old.
"""

import os
import sys

_PLACES = os.environ.get("_PONDER_MIRRORS", "").split(os.pathsep)


def _mirrored(path: str) -> str:
    if os.path.isabs(path):
        resolved = os.path.realpath(path)
        for at in range(1, len(_PLACES), 2):
            real, mirror = _PLACES[at - 1], _PLACES[at]
            if os.path.normcase(resolved + os.sep).startswith(os.path.normcase(real + os.sep)):
                return mirror + resolved[len(real) :]
    return path


class _Redirect:
    """Stands before the finder of an editable install, and moves what that one finds."""

    def __init__(self, finder: object) -> None:
        self._find = getattr(finder, "find_spec", lambda *_: None)

    def find_spec(self, name: str, path: object = None, target: object = None) -> object:
        from importlib.util import spec_from_file_location

        spec = self._find(name, path, target)
        if spec and spec.origin and _mirrored(spec.origin) != spec.origin:
            return spec_from_file_location(name, _mirrored(spec.origin))
        return None


def _start() -> None:
    here = os.path.dirname(__file__)
    sys.path[:] = [_mirrored(entry) for entry in sys.path if entry != here]
    for finder in list(sys.meta_path):
        if "editable" in getattr(finder, "__module__", ""):
            sys.meta_path.insert(sys.meta_path.index(finder), _Redirect(finder))  # type: ignore[arg-type]
    # The environment may have a module of this name, which this one has hidden.
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = this


if __name__ == "sitecustomize":
    _start()
