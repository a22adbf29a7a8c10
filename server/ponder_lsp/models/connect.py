"""From settings to a model. Nothing here waits, connects or imports an SDK."""

from ponder_lsp.models.endpoint import Endpoint, resolve
from ponder_lsp.models.model import Model
from ponder_lsp.models.remote import RemoteModel
from ponder_lsp.models.text.protocol import Interpreted
from ponder_lsp.settings.schema import Settings
lazy from ponder_lsp.models.constrained import Constrained
lazy from ponder_lsp.models.local.embedded import EmbeddedModel


def connect(settings: Settings) -> Model:
    endpoint = resolve(settings)
    if endpoint.provider == "local":
        return EmbeddedModel((endpoint.model or "").partition(":")[2] or None, settings)
    return with_protocol(open_endpoint(endpoint, settings), settings)


def open_endpoint(endpoint: Endpoint, settings: Settings) -> Model:
    """The bare transport, with retries."""
    return RemoteModel(endpoint, settings)


def with_protocol(inner: Model, settings: Settings) -> Model:
    """A bare transport, wrapped for `settings.protocol`."""
    if settings.protocol == "constrained":
        return Constrained(inner, settings.check)
    return Interpreted(inner, settings.dialect, native=settings.protocol != "text")


async def list_models(settings: Settings) -> list[str]:
    endpoint = resolve(settings)
    if endpoint.provider == "local":
        return [endpoint.model or "local"]
    model = RemoteModel(endpoint, settings)
    try:
        return sorted(await model.models())
    finally:
        await model.close()
