"""From a model's name to a GGUF file on disk. Once that is there, no connection is made."""

import io
import json
import os
import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from filelock import FileLock
lazy import httpx2
lazy import huggingface_hub as hub
lazy from huggingface_hub import constants
lazy from huggingface_hub.utils import tqdm  # type: ignore[attr-defined]

from ponder_lsp.errors import PonderError
from ponder_lsp.folders import cache_folder
lazy from ponder_lsp.models.local.convert import check_supported, convert

Progress = Callable[[str, int | None], None]

QUANTISATIONS = ("q4_k_m", "q4_k", "q5_k", "q4_0", "mxfp4", "q6_k", "q8_0")
"""In order of preference: four or five bits lose little, and fit a laptop."""

SOURCES = ("tokenizer.json", "tokenizer_config.json", "chat_template.jinja", "model*.safetensors")
MAX_TIMEOUT_SECONDS = 86_400
"""Sockets reject a timeout whose milliseconds overflow a C int, which is about 25 days."""

FORMS = "Name a .gguf file, or a Hugging Face repository as OWNER/NAME or OWNER/NAME:QUANTISATION."


def fetch(name: str, progress: Progress) -> Path:
    if name.lower().endswith(".gguf"):
        path = Path(name).expanduser()
        if not path.is_file():
            raise PonderError(f"There is no model file at {path.absolute()}. {FORMS}")
        return path
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*(:[\w.-]+)?", name):
        raise PonderError(f"{name!r} is not a model's name. {FORMS}")
    stem = name.replace("/", "--").replace(":", "--")
    converted = cache_folder() / "models" / f"{stem}.gguf"
    converted.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(converted.with_suffix(".lock"))
    try:
        lock.acquire(blocking=False)
    except TimeoutError:
        progress(f"Waiting for another window to fetch {name}", None)
        lock.acquire()
    try:
        return _cached(converted) or _from_hub(name, converted, progress)
    finally:
        lock.release()


def choose_gguf(files: Sequence[str], wanted: str) -> list[str]:
    """The files of one quantisation, the first part first."""
    weights = sorted(f for f in files if f.endswith(".gguf") and "mmproj" not in f.lower())
    tags = [wanted.lower()] if wanted else [*QUANTISATIONS, ""]
    for tag in tags:
        if matching := [file for file in weights if tag in file.lower()]:
            whole = _without_part(min(matching, key=len))
            parts = [file for file in matching if _without_part(file) == whole]
            return [whole] if whole in parts else parts
    if weights:
        raise PonderError(f"There is no {wanted} file. The repository has: {', '.join(weights)}.")
    return []


def _without_part(file: str) -> str:
    return re.sub(r"-\d{5}-of-\d{5}", "", file)


def _cached(converted: Path) -> Path | None:
    """A downloaded GGUF stays in Hugging Face's cache, and a note beside ours says where."""
    note = converted.with_suffix(".path")
    path = Path(note.read_text("utf-8")) if note.exists() else converted
    return path if path.is_file() else None


def _from_hub(name: str, converted: Path, progress: Progress) -> Path:
    repository, _, wanted = name.partition(":")
    progress(f"Looking up {repository} on Hugging Face", None)
    _clamp_hub_timeouts()
    try:
        info = hub.model_info(repository, timeout=constants.HF_HUB_ETAG_TIMEOUT)
        files = [sibling.rfilename for sibling in info.siblings or ()]

        def download(file: str) -> Path:
            bar = _reporting_bar(f"Downloading {file} of {repository}", progress)
            return Path(hub.hf_hub_download(repository, file, revision=info.sha, tqdm_class=bar))

        if parts := choose_gguf(files, wanted):
            first, *_ = [download(part) for part in parts]
            converted.with_suffix(".path").write_text(str(first), "utf-8")
            return first
        sources = [file for file in files if any(fnmatch(file, pattern) for pattern in SOURCES)]
        if "config.json" not in files or not any(f.endswith(".safetensors") for f in sources):
            raise PonderError(f"{repository} holds neither GGUF nor safetensors weights. {FORMS}")
        config = download("config.json")
        check_supported(json.loads(config.read_bytes()))
        for file in sources:
            download(file)
    except hub.errors.HfHubHTTPError as error:
        raise PonderError(
            f"Hugging Face answered {error.response.status_code} for {repository}. "
            "Check the name, and set HF_TOKEN if the model is gated."
        ) from error
    except (httpx2.HTTPError, ConnectionError, hub.errors.LocalEntryNotFoundError) as error:
        raise PonderError(
            f"{repository} could not be downloaded ({error}). Check the connection and ask again."
        ) from error
    draft = converted.with_suffix(".draft")
    try:
        convert(config.parent, draft, lambda percent: progress(f"Converting {name}", percent))
        os.replace(draft, converted)
    finally:
        draft.unlink(missing_ok=True)
    return converted


def _clamp_hub_timeouts() -> None:
    """The library reads these variables at import, and they override its timeout arguments."""
    for name in ("HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"):
        setattr(constants, name, min(getattr(constants, name), MAX_TIMEOUT_SECONDS))


def _reporting_bar(text: str, progress: Progress) -> Any:
    class Bar(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            options |= {"file": io.StringIO(), "disable": False, "name": None}
            self.done = options.get("initial", 0)
            super().__init__(*arguments, **options)  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            self.done += n or 0
            progress(text, min(100, int(100 * self.done / self.total)) if self.total else None)

    return Bar
