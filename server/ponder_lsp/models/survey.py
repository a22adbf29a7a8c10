"""What a server tells about itself: its models, their windows, whether it has tools."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from ponder_lsp.models.endpoint import Endpoint
from ponder_lsp.models.faults import PassingError, RefusalError
from ponder_lsp.models.model import Listener
from ponder_lsp.models.values import count, dig
lazy from ponder_lsp.models.client import Client

WINDOW_FIELDS = ("max_model_len", "context_length", "context_window", "max_input_tokens")
LOAD_TIMEOUT = 600


@dataclass(frozen=True)
class Survey:
    window: int | None = None
    tools: bool = True


async def catalogue(client: Client, endpoint: Endpoint) -> dict[str, int | None]:
    """Each model that can chat, with its window if the list gives it."""
    listing = await client.fetch(
        "models?limit=1000" if endpoint.transport == "messages" else "models"
    )
    if not isinstance(listing, dict | list):
        raise RefusalError(200, listing)
    return {
        entry["id"].removeprefix("models/") if endpoint.provider == "gemini" else entry["id"]: (
            next(filter(None, (count(entry, name) for name in WINDOW_FIELDS)), None)
        )
        for entry in _entries(listing, "data")
        if isinstance(entry.get("id"), str) and "embed" not in entry["id"].lower()
    }


async def survey(client: Client, endpoint: Endpoint, listener: Listener) -> Survey | None:
    """None if the server did not answer. The request that follows will then say why."""
    try:
        return await SURVEYS.get(endpoint.provider, _listed)(client, endpoint, listener)
    except RefusalError as refusal:
        return None if (refusal.status or 0) >= 500 else Survey()
    except PassingError:
        return None


async def _listed(client: Client, endpoint: Endpoint, listener: Listener) -> Survey:
    return Survey((await catalogue(client, endpoint)).get(endpoint.model or ""))


async def _llamacpp(client: Client, endpoint: Endpoint, listener: Listener) -> Survey:
    props = await client.fetch("/props")
    window = count(props, "default_generation_settings", "n_ctx")
    return Survey(window or None, dig(props, "chat_template_caps", "supports_tools") is not False)


async def _lmstudio(client: Client, endpoint: Endpoint, listener: Listener) -> Survey:
    models = _entries(await client.fetch("/api/v0/models"), "data")
    windows = (count(m, "loaded_context_length") for m in models if m.get("id") == endpoint.model)
    return Survey(next(windows, None) or None)


async def _ollama(client: Client, endpoint: Endpoint, listener: Listener) -> Survey:
    """The window depends on the machine, so it is known only once the model is loaded."""
    names = [f"{endpoint.model}{tag}".lower() for tag in ("", ":latest")]

    async def running() -> int | None:
        models = _entries(await client.fetch("/api/ps"), "models")
        ours = (m for m in models if str(m.get("name") or m.get("model")).lower() in names)
        return next((count(model, "context_length") for model in ours), None)

    if (window := await running()) is None:
        listener.notice(f"Ollama is loading {endpoint.model}")
        await client.fetch("/api/generate", {"model": endpoint.model}, LOAD_TIMEOUT)
        window = await running()
    return Survey(window or None)


def _entries(document: Any, key: str) -> list[dict[str, Any]]:
    entries = document if isinstance(document, list) else dig(document, key)
    return [e for e in entries if isinstance(e, dict)] if isinstance(entries, list) else []


SURVEYS: dict[str, Callable[[Client, Endpoint, Listener], Awaitable[Survey]]] = {
    "llamacpp": _llamacpp,
    "local": _llamacpp,
    "lmstudio": _lmstudio,
    "ollama": _ollama,
}
