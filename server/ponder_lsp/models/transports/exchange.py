"""One request and its streamed reply, over any of the transports."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from ponder_lsp.models.faults import PassingError, oversized
from ponder_lsp.models.model import Listener, Request
from ponder_lsp.models.presets import TransportName
from ponder_lsp.models.transports import chat, messages, responses
from ponder_lsp.models.transports.draft import Draft
from ponder_lsp.models.transports.history import Target
from ponder_lsp.models.values import MAX_REPLY, dig
lazy from ponder_lsp.models.client import Client

BYTES_PER_TOKEN = 4
DRAIN = 1.0
"""Seconds to wait, once the reply is over, for its usage and for the connection to come free."""
GRACE = 0.3
"""Seconds to wait, once the useful part is over, for the model to stop by itself."""


@dataclass(frozen=True)
class Transport:
    path: str
    body: Callable[[Request, Target], dict[str, Any]]
    draft: Callable[[], Draft]
    essential: tuple[str, ...]
    """The fields that are never dropped."""


_ALWAYS = ("model", "stream", "tools")
TRANSPORTS: dict[TransportName, Transport] = {
    "chat": Transport("chat/completions", chat.body, chat.ChatDraft, (*_ALWAYS, "messages")),
    "responses": Transport(
        "responses", responses.body, responses.ResponsesDraft, (*_ALWAYS, "instructions", "input")
    ),
    "messages": Transport(
        "messages",
        messages.body,
        messages.MessagesDraft,
        (*_ALWAYS, "system", "messages", "max_tokens"),
    ),
}


async def exchange(
    client: Client,
    transport: Transport,
    body: bytes,
    until: Callable[[str], int | None] | None,
    listener: Listener,
    stall: float,
) -> Draft:
    """A draft that has ended. Reading to the very end of the stream keeps the connection."""
    draft, now = transport.draft(), asyncio.get_running_loop().time
    end, closing = None, None
    try:
        async with asyncio.timeout(stall) as timer, client.stream(transport.path, body) as events:
            draft.fingerprint = events.server
            while (batch := await events.read()) is not None:
                if shown := take(draft, batch):
                    listener.delta(shown)
                if until and end is None and (end := until(draft.text)) is not None:
                    closing = now() + GRACE
                if end is not None and not draft.ending:
                    if draft.text[end:].strip().strip("`"):
                        break
                    timer.reschedule(closing)
                elif any(dig(event, "type") not in ("ping", "keepalive") for event in batch):
                    timer.reschedule(now() + (DRAIN if draft.ending else stall))
    except TimeoutError:
        if draft.ending is None and end is None:
            advice = "Ask again, or raise `stall_timeout` if the model is just slow"
            raise PassingError(f"The model sent nothing for {stall:g} s", advice, 2) from None
    except PassingError:
        if draft.ending is None and end is None:
            raise
    if draft.ending is None:
        if end is None:
            raise PassingError("The stream ended before the model's reply was complete")
        # Usage comes last, so a stream that was closed early leaves only an estimate.
        sent = draft.usage.input_tokens or len(body) // BYTES_PER_TOKEN
        received = draft.size // BYTES_PER_TOKEN
        draft.usage = replace(draft.usage, input_tokens=sent, output_tokens=received)
        draft.ending = "complete"
    return draft


def take(draft: Draft, batch: list[Any]) -> str:
    """Feeds events to the draft, and returns what is new to show."""
    try:
        for event in batch:
            draft.feed(event)
        shown = draft.flush()
    except (AttributeError, LookupError, TypeError, RecursionError) as error:
        raise PassingError(
            "The reply was not in the format of this API",
            "Check `base_url` and `transport`",
            retries=1,
        ) from error
    if draft.size > MAX_REPLY:
        raise oversized()
    return shown
