"""The child process: fetches the weights, runs llama.cpp, and ends when its input closes.

It reads one `Launch` as a line of JSON, and writes lines with `notice`, `error` or `ready`.
All the slow work is here, so that killing it cancels anything, and a native crash stays here.
"""

import json
import os
import re
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

# Lazy, so that `main` reports an import error like any other.
lazy import psutil
lazy import xllamacpp

from ponder_lsp.errors import PonderError
lazy from ponder_lsp.models.local.weights import fetch

DEFAULT_WINDOW = 32_768
"""The cache of a model's whole window can take more memory than its weights."""

PROMPT_CACHE_MIB = 2048
MAX_ERROR_CHARACTERS = 4000


def main() -> None:
    # llama.cpp prints too, so the reports get a descriptor of their own.
    reports = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)

    def report(**fields: Any) -> None:
        print(json.dumps(fields), file=reports, flush=True)

    def abort(error: BaseException | None) -> NoReturn:
        """Exits at once: a normal exit would wait for every thread."""
        try:
            is_explained = isinstance(error, PonderError)
            message = str(error) if is_explained else f"{type(error).__name__}: {error}"
            report(error=message[:MAX_ERROR_CHARACTERS], explained=is_explained)
        finally:
            os._exit(1)

    threading.excepthook = lambda failure: abort(failure.exc_value)
    try:
        _serve(report)
    except BaseException as error:
        abort(error)


def _serve(report: Callable[..., None]) -> None:
    launch = json.loads(sys.stdin.readline())
    watcher = threading.Thread(target=_end_with_parent)
    watcher.start()
    parameters = xllamacpp.CommonParams()  # A broken installation fails before the download.
    path = fetch(launch["name"], lambda text, percent: report(notice=text, percent=percent))
    report(notice=f"Loading {path.name}", percent=None)
    _set_parameters(parameters, path, launch["key"], launch["window"], launch["slots"])
    server = xllamacpp.Server(parameters)
    report(ready=server.listening_address)
    watcher.join()


def _end_with_parent() -> None:
    """The system closes the pipe however the parent dies."""
    sys.stdin.read()
    os._exit(0)


def _set_parameters(parameters: Any, path: Path, key: str, window: int | None, slots: int) -> None:
    parameters.model.path = str(path)
    parameters.n_parallel = slots
    parameters.n_ctx = slots * min(window or DEFAULT_WINDOW, _trained_window(path))
    parameters.hostnames = ["127.0.0.1"]
    parameters.api_keys = [key]
    parameters.ui = parameters.endpoint_slots = False
    parameters.cache_ram_mib = PROMPT_CACHE_MIB
    parameters.verbosity = 1
    cores = min(psutil.cpu_count(logical=False) or 1, os.cpu_count() or 1)
    parameters.cpuparams.n_threads = parameters.cpuparams_batch.n_threads = cores
    # An edit mostly copies its prompt, and checking a guessed run is faster than writing it.
    kinds = xllamacpp.common_speculative_type
    parameters.speculative.types = [kinds.COMMON_SPECULATIVE_TYPE_NGRAM_SIMPLE]
    parameters.speculative.ngram_simple.size_n = 4
    parameters.speculative.ngram_simple.size_m = 11


def _trained_window(path: Path) -> int:
    """From the head of the file: `gguf`'s reader takes seconds over the vocabulary."""
    with path.open("rb") as file:
        head = file.read(1 << 20)
    if not head.startswith(b"GGUF"):
        raise PonderError(f"{path} is not a GGUF file. Download it again, or name another model.")
    found = re.search(rb"\.context_length\x04\0\0\0(.{4})", head, re.DOTALL)
    return int.from_bytes(found[1], "little") if found else DEFAULT_WINDOW


if __name__ == "__main__":
    main()
