"""The embedded model, which starts when it is first needed and again after a crash."""

import asyncio
from collections.abc import Awaitable
from dataclasses import dataclass

lazy import httpx2

from ponder_lsp.errors import PonderError
from ponder_lsp.models.connect import open_endpoint, with_protocol
from ponder_lsp.models.endpoint import Endpoint
from ponder_lsp.models.local import process
from ponder_lsp.models.model import Listener, Model, PromptTooLongError, Reply, Request
from ponder_lsp.models.values import count, dig
from ponder_lsp.settings.schema import Settings

DEFAULT = "HuggingFaceTB/SmolLM2-1.7B-Instruct"

RECOMMENDED = "local:unsloth/Qwen3-Coder-30B-A3B-Instruct-GGUF"
"""Trained for tool use on code, and quick on a CPU: 3B weights are active. A 19 GB download."""

SMALL = 3_500_000_000
"""Parameters. Below this, a model cannot steer an agent, whatever its template offers."""


@dataclass(frozen=True)
class Running:
    server: process.LlamaServer
    model: Model

    async def stop(self) -> None:
        await self.server.stop()
        await self.model.close()


class EmbeddedModel:
    def __init__(self, name: str | None, settings: Settings) -> None:
        self._name = name or DEFAULT
        self._settings = settings
        self._running: Running | None = None
        self._starting = asyncio.Lock()

    @property
    def name(self) -> str:
        return f"local:{self._name}"

    async def warm(self) -> None:
        """Gigabytes are neither fetched nor loaded before the user asks for something."""

    async def window(self, listener: Listener) -> int:
        running = await self._ready(listener)
        return await _await_while_alive(running.server, running.model.window(listener))

    async def reply(self, request: Request, listener: Listener) -> Reply:
        running = await self._ready(listener)
        try:
            return await _await_while_alive(running.server, running.model.reply(request, listener))
        except PonderError:
            if running.server.alive:
                raise
        running = await self._ready(listener)
        return await _await_while_alive(running.server, running.model.reply(request, listener))

    async def close(self) -> None:
        running, self._running = self._running, None
        if running:
            await running.stop()

    async def _ready(self, listener: Listener) -> Running:
        async with self._starting:
            if self._running and not self._running.server.alive:
                cause = await asyncio.shield(self._running.server.exit_cause)
                listener.notice(f"The embedded model is starting again. {cause}")
                await self.close()
            if self._running is None:
                server = await process.start(self._name, self._settings.context_tokens, listener)
                try:
                    model = await _await_while_alive(server, self._open(server))
                    self._running = Running(server, model)
                except BaseException:
                    await server.stop()
                    raise
            return self._running

    async def _open(self, server: process.LlamaServer) -> Model:
        # Its own window stands: the setting may be more than the model was trained for.
        settings = self._settings.model_copy(update={"context_tokens": None})
        if settings.protocol is None and await _needs_steering(server):
            settings = settings.model_copy(update={"protocol": "constrained"})
        # Only Chat Completions takes a schema and a prefilled reply.
        transport = None if settings.protocol == "constrained" else settings.transport
        endpoint = Endpoint("local", server.base_url, server.key, self._name, transport or "chat")
        return with_protocol(open_endpoint(endpoint, settings), settings)


async def _await_while_alive[T](server: process.LlamaServer, operation: Awaitable[T]) -> T:
    """If the child exits, raises the cause of that instead of a connection error or a timeout."""
    task = asyncio.ensure_future(operation)
    try:
        await asyncio.wait([task, server.exit_cause], return_when=asyncio.FIRST_COMPLETED)
        if task.done():
            if isinstance(task.exception(), PromptTooLongError | None):
                return task.result()
            # The connection closes before the exit is reported.
            await asyncio.wait([server.exit_cause], timeout=1)
            if server.alive:
                return task.result()
        raise PonderError(await asyncio.shield(server.exit_cause))
    finally:
        if task.cancel():
            await asyncio.wait([task])


async def _needs_steering(server: process.LlamaServer) -> bool:
    properties, models = await asyncio.to_thread(_describe, server)
    has_tools = dig(properties, "chat_template_caps", "supports_tools")
    return not has_tools or count(models["data"][0], "meta", "n_params") < SMALL


def _describe(server: process.LlamaServer) -> list[dict[str, list[object]]]:
    headers = {"Authorization": f"Bearer {server.key}"}
    try:
        with httpx2.Client(base_url=server.address, headers=headers, trust_env=False) as client:
            paths = ("/props", "/v1/models")
            return [client.get(path, timeout=60).raise_for_status().json() for path in paths]
    except httpx2.HTTPError as error:
        raise PonderError(f"The embedded model did not answer ({error}). Ask again.") from error
