"""A model behind HTTP. It retries what may pass, and adapts to what the server refuses."""

import asyncio
import random
import re
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from ponder_lsp.errors import PonderError
from ponder_lsp.models import faults
from ponder_lsp.models.endpoint import Endpoint
from ponder_lsp.models.faults import PassingError, RefusalError, ToolsRefusedError
from ponder_lsp.models.model import AssistantMessage, Listener, PromptTooLongError, Reply, Request
from ponder_lsp.models.presets import CUSTOM, PRESETS
from ponder_lsp.models.survey import Survey, catalogue, survey
from ponder_lsp.models.transports.exchange import BYTES_PER_TOKEN, TRANSPORTS, exchange
from ponder_lsp.models.transports.history import Target, fingerprint
from ponder_lsp.models.values import encode
from ponder_lsp.settings.schema import Settings
lazy from ponder_lsp.models.client import Client

FIRST_WAIT = 0.5
HOSTED_STALL = 300
LOCAL_STALL = 900
"""Seconds of silence. A hosted model may think unseen, and a laptop reads a prompt slowly."""


def _open(endpoint: Endpoint) -> Client:
    try:
        return Client(endpoint)
    except (ImportError, OSError, ValueError) as error:
        raise PonderError(
            f"No connection to {endpoint.address} can be set up ({type(error).__name__}). "
            "Check `base_url`, the proxy variables (HTTPS_PROXY, ALL_PROXY) and SSL_CERT_FILE."
        ) from error


class RemoteModel:
    def __init__(self, endpoint: Endpoint, settings: Settings) -> None:
        self._endpoint = endpoint
        self._settings = settings
        self._opening: asyncio.Future[Client] | None = None
        self._target: Target | None = None
        self._dropped: set[str] = set()
        self._survey: Survey | None = None
        self._ceiling: int | None = None
        """The window that an overflow revealed, which no setting can enlarge."""
        self._last_size = 0
        self._warned = False

    @property
    def name(self) -> str:
        return self._endpoint.model or self._endpoint.address

    async def warm(self) -> None:
        await self._client()

    async def window(self, listener: Listener) -> int:
        quirks = self._endpoint.preset.quirks
        # Elsewhere, a larger window matters only late, and a smaller one shows in an error.
        late = self._last_size > quirks.window // 3 and not self._settings.context_tokens
        if quirks.own_machine or late:
            await self._look(listener)
        told = self._survey.window if self._survey else None
        window = self._settings.context_tokens or self._ceiling or told or quirks.window
        return min(window, self._ceiling or window)

    async def reply(self, request: Request, listener: Listener) -> Reply:
        try:
            return await self._persist(lambda: self._attempt(request, listener), listener)
        except PromptTooLongError as error:
            self._ceiling = error.window or self._ceiling
            raise

    async def models(self) -> list[str]:
        client = await self._client()
        return list(await self._persist(lambda: catalogue(client, self._endpoint), None))

    async def close(self) -> None:
        opening, self._opening = self._opening, None
        if opening and opening.done() and not opening.cancelled() and not opening.exception():
            await opening.result().close()

    async def _client(self) -> Client:
        if self._opening is None:
            self._opening = asyncio.ensure_future(asyncio.to_thread(_open, self._endpoint))
        return await asyncio.shield(self._opening)

    async def _persist[T](
        self, attempt: Callable[[], Awaitable[T]], listener: Listener | None
    ) -> T:
        """With no listener to show a wait to, the first failure is the last."""
        failures = 0
        while True:
            try:
                return await attempt()
            except RefusalError as refusal:
                fault = faults.explain(refusal, self._endpoint)
            except PassingError as passing:
                fault = passing
            if isinstance(fault, PonderError):
                raise fault
            if listener is None or failures >= fault.retries:
                raise PonderError(f"{fault.what}. {fault.advice}.")
            wait = fault.wait
            if wait is None:
                wait = FIRST_WAIT * 2**failures * random.uniform(1, 1.2)
            failures += 1
            listener.notice(f"{fault.what}. Retry {failures} of {fault.retries} in {wait:.1f} s.")
            await asyncio.sleep(wait)

    async def _attempt(self, request: Request, listener: Listener) -> Reply:
        client = await self._client()
        if self._endpoint.preset.quirks.own_machine:
            await self._look(listener)
        while True:
            target = await self._aim(listener)
            transport = TRANSPORTS[self._endpoint.transport]
            fields = transport.body(request, target) | dict(request.options)
            body = encode({name: v for name, v in fields.items() if name not in self._dropped})
            self._last_size = len(body) // BYTES_PER_TOKEN
            self._check_fit(request)
            try:
                draft = await exchange(
                    client, transport, body, request.until, listener, self._stall
                )
            except RefusalError as refusal:
                optional = [n for n in fields if n not in (*transport.essential, *self._dropped)]
                if not self._adapt(refusal, target, request, optional, listener):
                    raise
            else:
                await self._recognise(draft.fingerprint, request, listener)
                self._check_truncation(draft.usage.input_tokens, listener)
                return draft.reply(target.origin)

    @property
    def _stall(self) -> float:
        slow = self._endpoint.preset.quirks.own_machine or self._endpoint.loopback
        return self._settings.stall_timeout or (LOCAL_STALL if slow else HOSTED_STALL)

    async def _aim(self, listener: Listener) -> Target:
        if self._target is None:
            model = self._endpoint.model or await self._only_model(listener)
            self._endpoint = endpoint = replace(self._endpoint, model=model)
            origin = f"{endpoint.transport} {endpoint.provider} {model}"
            self._target = Target(model, origin, endpoint.preset.quirks)
        return self._target

    async def _only_model(self, listener: Listener) -> str:
        client, endpoint = await self._client(), self._endpoint

        async def listed() -> dict[str, int | None]:
            try:
                return await catalogue(client, endpoint)
            except RefusalError as refusal:
                if refusal.status in (200, 404, 405, 501):
                    return {}
                raise

        # Azure lists what could be deployed, not what is.
        models = {} if endpoint.provider == "azure" else await self._persist(listed, listener)
        if len(models) == 1:
            [(name, window)] = models.items()
            if window and not endpoint.preset.quirks.own_machine:
                self._survey = Survey(window)
            return name
        some = ", ".join(list(models)[:8]) + (", …" if len(models) > 8 else "")
        raise PonderError(
            f"No model is named, and {endpoint.address} lists "
            f"{f'{len(models)} ({some})' if models else 'none'}. "
            "Set `model` (PONDER_MODEL), or run `ponder-lsp setup`."
        )

    def _adapt(
        self,
        refusal: RefusalError,
        target: Target,
        request: Request,
        optional: list[str],
        listener: Listener,
    ) -> bool:
        """Changes what is sent from now on, if that answers the refusal. Each change comes once."""
        if refusal.status not in (400, 404, 422, 500):  # A chat template complains with a 500.
            return False
        text = refusal.text
        limit = re.search(r"max_tokens: \d+ > (\d{1,9})", text)
        replays = {
            fingerprint(message)
            for message in request.messages
            if isinstance(message, AssistantMessage) and message.replay
        }
        if self._endpoint.transport == "chat" and "v1/responses" in text:
            listener.notice(f"{target.model} needs the Responses API, so switching to it.")
            self._endpoint, self._target = replace(self._endpoint, transport="responses"), None
            self._dropped.clear()
        elif limit and int(limit[1]) < target.output_limit:
            self._target = replace(target, output_limit=int(limit[1]))
        elif faults.STRICT_TURNS.search(text) and not target.alternating:
            self._target = replace(target, alternating=True)
        elif faults.NO_SYSTEM.search(text) and target.has_system:
            self._target = replace(target, has_system=False)
        elif faults.SPOILT_REPLAY.search(text) and not replays <= target.spoilt:
            listener.notice("The endpoint refuses the model's earlier reasoning; leaving it out.")
            self._target = replace(target, spoilt=target.spoilt | replays)
        elif name := faults.refused_parameter(refusal, optional):
            listener.notice(f"The endpoint refuses `{name}`; leaving it out.")
            self._dropped.add(name)
        else:
            return False
        return True

    async def _look(self, listener: Listener) -> None:
        if self._survey is None:
            await self._aim(listener)
            self._survey = await survey(await self._client(), self._endpoint, listener)
            if not self._endpoint.preset.quirks.own_machine:
                self._survey = self._survey or Survey()  # Not worth a wait at each step.

    async def _recognise(self, mark: Any, request: Request, listener: Listener) -> None:
        """A server that gives itself away gets its preset's checks, on this reply too."""
        if self._endpoint.preset is CUSTOM and mark:
            for preset in PRESETS.values():
                if preset.quirks.signature == mark:
                    self._endpoint = replace(self._endpoint, provider=preset.name)
                    self._survey = None
                    await self._look(listener)
                    self._check_fit(request)

    def _check_fit(self, request: Request) -> None:
        """Refuses what the server would take and then spoil in silence."""
        preset, known = self._endpoint.preset, self._survey or Survey()
        if request.tools and not known.tools:
            raise ToolsRefusedError(
                f"{preset.label} ignores tools for {self.name}, as its chat template has none. "
                "Set `protocol` to `text`."
            )
        if preset.quirks.truncates and known.window and self._last_size > known.window:
            raise faults.too_long(self._endpoint, known.window)

    def _check_truncation(self, counted: int, listener: Listener) -> None:
        preset, window = self._endpoint.preset, (self._survey or Survey()).window
        if not (preset.quirks.truncates and counted):
            return
        if window and counted >= window - 1:
            raise faults.too_long(self._endpoint, window)
        if counted < self._last_size // 2 and self._last_size > 2048 and not self._warned:
            self._warned = True
            listener.notice(
                f"{preset.label} read {counted:,} tokens of about {self._last_size:,}, so it may "
                f"have truncated the prompt. If answers lose the thread, {preset.quirks.enlarge}."
            )
