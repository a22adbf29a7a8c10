"""What a protocol leaves to the model that it wraps: everything but the reply."""

from ponder_lsp.models.model import Listener, Model


class Wrapper:
    def __init__(self, inner: Model) -> None:
        self._inner = inner

    @property
    def name(self) -> str:
        return self._inner.name

    async def warm(self) -> None:
        await self._inner.warm()

    async def window(self, listener: Listener) -> int:
        return await self._inner.window(listener)

    async def close(self) -> None:
        await self._inner.close()
