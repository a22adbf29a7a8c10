"""Imports an SDK's client without the hundreds of typed models that its packages list.

They are most of its import time and memory, and requests here are plain dicts. A deferred package
runs its `__init__` when a name is first asked of it, so the SDK stays whole.
"""

import importlib
import sys
import threading
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

LEAN_IMPORTS = {
    "openai": ("openai.types", "openai", "openai"),
    "anthropic": ("anthropic", "anthropic._client", "anthropic._exceptions"),
}
"""The packages to defer, the client's module and the errors' module."""

_IMPORTING = threading.Lock()


class _OnFirstUse(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        run = super().exec_module

        def first_use(name: str) -> Any:
            del vars(module)["__getattr__"]
            run(module)
            return getattr(module, name)

        vars(module)["__getattr__"] = first_use


class _Finder:
    def __init__(self, prefix: str) -> None:
        self.prefix, self.active = prefix, True

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not (self.active and name.startswith(self.prefix)):
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and spec.submodule_search_locations and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _OnFirstUse(name, spec.loader.path)
        return spec


def import_sdk(sdk: str) -> tuple[Any, Any]:
    """The modules that hold its client and its errors."""
    prefix, client, errors = LEAN_IMPORTS[sdk]
    with _IMPORTING:
        finder = _Finder(prefix)
        if sdk not in sys.modules:
            # It stays listed: removing it could make another thread's import skip a finder.
            sys.meta_path.insert(0, finder)
        try:
            return importlib.import_module(client), importlib.import_module(errors)
        except ImportError:
            # A later release may be laid out otherwise, or depend on its usual order of imports.
            for name in [name for name in list(sys.modules) if name.partition(".")[0] == sdk]:
                del sys.modules[name]
        finally:
            finder.active = False
        whole = importlib.import_module(sdk)
        return whole, whole
