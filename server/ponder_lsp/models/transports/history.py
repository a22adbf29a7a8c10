"""Makes a conversation fit to send to one model, whichever models wrote it."""

import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ponder_lsp.models.model import AssistantMessage, Call, Message, ToolResult, UserMessage
from ponder_lsp.models.presets import Quirks

VALID_NAME = re.compile(r"[\w-]{1,64}", re.ASCII)
NOTHING = "(empty)"
"""Stands for text that is blank, which several providers refuse."""


class _Converted:
    """The last request's messages: as given, made fit, and in the transport's form."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.given: list[Message] = []
        self.fit: list[Message] = []
        self.rendered: list[Any] = []
        self._ids: dict[str, str] = {}
        self._used: set[str] = set()

    def add(self, message: Message, target: Target) -> None:
        self.given.append(message)
        fit = self.fit
        last = fit[-1] if fit else None
        match message:
            case UserMessage() if isinstance(last, UserMessage):
                fit[-1] = UserMessage(message.content, last.content)
            case UserMessage():
                if target.alternating and isinstance(last, ToolResult):
                    fit.append(AssistantMessage("Noted."))
                fit.append(message)
            case AssistantMessage():
                own = message.origin == target.origin
                calls = tuple(_call(call, own, self._used) for call in message.calls)
                self._ids = {old.id: new.id for old, new in zip(message.calls, calls, strict=True)}
                keeps = own and not (target.spoilt and fingerprint(message) in target.spoilt)
                text = message.text if calls or message.text.strip() else NOTHING
                fit.append(AssistantMessage(text, calls, replay=message.replay if keeps else {}))
            case ToolResult():
                call_id = self._ids.get(message.call_id, message.call_id)
                fit.append(ToolResult(call_id, message.tool, message.text or NOTHING, message.ok))


@dataclass(frozen=True)
class Target:
    """The model that a request is for, and what its server has turned out to refuse."""

    model: str
    origin: str
    quirks: Quirks
    spoilt: frozenset[str] = frozenset()
    """The `fingerprint` of each replay that the server would not take back."""
    alternating: bool = False
    """It wants an assistant's message between a tool's result and a user's message."""
    has_system: bool = True
    output_limit: int = 32_000
    converted: _Converted = field(default_factory=_Converted, init=False, compare=False)


def fingerprint(message: AssistantMessage) -> str:
    return f"{zlib.crc32(ascii(message.replay).encode()):x}"


def portable[T](messages: Sequence[Message], target: Target, render: Callable[..., T]) -> list[T]:
    """No other model's reasoning, ids that are valid and unique, no two user turns in a row.

    Each message is rendered once while the history only grows, so the results must not be changed.
    """
    done = target.converted
    if list(messages[: len(done.given)]) != done.given:
        done.clear()
    # A user's message can join the last one, which is therefore rendered again.
    del done.rendered[-1:]
    for message in messages[len(done.given) :]:
        done.add(message, target)
    done.rendered += [render(message, target) for message in done.fit[len(done.rendered) :]]
    return list(done.rendered)


def _call(call: Call, own: bool, used: set[str]) -> Call:
    if not own or call.id in used:
        # The same in each request, so that the provider's cache stays warm.
        call = replace(call, id=f"h{len(used):08d}")
    used.add(call.id)
    if not VALID_NAME.fullmatch(call.name):
        call = replace(call, name=re.sub(r"[^A-Za-z0-9_-]", "_", call.name)[:64] or "unnamed")
    return call


def in_order(message: AssistantMessage) -> Iterator[tuple[str | Call | None, dict[str, Any]]]:
    """The message's text, calls and opaque items (None), in the order in which they were written.

    `replay["items"]` holds the opaque items whole. For a text or a call it holds only a slot,
    with any fields that go back with it, so the message stays the one source of both.
    """
    items = message.replay.get("items", [])
    text, calls = message.text, list(message.calls)
    texts = sum(item.get("slot") == "text" for item in items)
    for item in items:
        fields = item.get("fields", {})
        if "slot" not in item:
            yield None, item
        elif item["slot"] == "text":
            texts -= 1
            size = item["size"] if texts else len(text)
            part, text = text[:size], text[size:]
            if part.strip():
                yield part, fields
        elif calls:
            yield calls.pop(0), fields
    if text.strip():
        yield text, {}
    for call in calls:
        yield call, {}
