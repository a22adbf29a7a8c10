"""OpenAI's Responses API, with nothing stored on the server."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from ponder_lsp.events import Usage
from ponder_lsp.models.faults import RefusalError
from ponder_lsp.models.model import (
    AssistantMessage,
    Call,
    Message,
    Request,
    ToolResult,
    UserMessage,
)
from ponder_lsp.models.transports.draft import Draft, DraftCall
from ponder_lsp.models.transports.history import Target, in_order, portable
from ponder_lsp.models.values import compact, count, dig


def body(request: Request, target: Target) -> dict[str, Any]:
    fields: dict[str, Any] = {"model": target.model, "stream": True, "store": False}
    fields |= {"include": ["reasoning.encrypted_content"], "reasoning": {"summary": "auto"}}
    if request.system:
        fields["instructions"] = request.system
    if request.tools:
        # Strict is the default here, and would make every optional argument required.
        fields["tools"] = [{"type": "function", **vars(t), "strict": False} for t in request.tools]
    groups = portable(request.messages, target, lambda message, _: list(_items(message)))
    return fields | {"input": list(chain.from_iterable(groups))}


def _items(message: Message) -> Iterator[dict[str, Any]]:
    match message:
        case UserMessage():
            yield {"role": "user", "content": message.content}
        case ToolResult(call_id=call_id, text=text):
            yield {"type": "function_call_output", "call_id": call_id, "output": text}
        case AssistantMessage():
            for part, fields in in_order(message):
                yield _item(part, "id" in fields) | fields


def _item(part: str | Call | None, echoed: bool) -> dict[str, Any]:
    match part:
        case str():
            content = [{"type": "output_text", "text": part, "annotations": []}] if echoed else part
            return {"type": "message", "role": "assistant", "content": content}
        case Call():
            named = {"type": "function_call", "call_id": part.id, "name": part.name}
            return named | {"arguments": compact(part.arguments)}
    return {}


class ResponsesDraft(Draft):
    def __init__(self) -> None:
        super().__init__()
        self._items: list[dict[str, Any]] = []
        self._streamed: set[str] = set()
        """The kinds of item whose text has come as deltas, and so must not be taken twice."""

    def feed(self, event: dict[str, Any]) -> None:
        match event.get("type", "").removeprefix("response."):
            case "output_text.delta" | "refusal.delta":
                self._streamed.add("message")
                self.say(event["delta"])
            case "reasoning_summary_text.delta" | "reasoning_text.delta":
                self._streamed.add("reasoning")
                self.think(event["delta"])
            case "reasoning_summary_part.added" if self.reasoning:
                self.think("\n\n")
            case "function_call_arguments.delta":
                self.size += len(event["delta"])
            case "output_item.done":
                self._done(event["item"])
            case "completed" | "incomplete" | "failed":
                self._end(event["response"], event["type"].removeprefix("response."))
            case "error":
                raise RefusalError(None, event)
            case "" if event.get("error") or "output" in event:
                self._end(event, event.get("status", "failed"))

    def replay(self) -> dict[str, Any]:
        items = list(self._items)
        while items and "slot" not in items[-1]:
            items.pop()  # Reasoning that led to nothing is refused.
        needed = any("slot" not in item or item["fields"] for item in items)
        return {"items": items} if needed else {}

    def _done(self, item: dict[str, Any]) -> None:
        kind = item.get("type")
        if kind == "function_call":
            call_id, arguments = item.get("call_id") or "", item.get("arguments") or ""
            self.calls.append(DraftCall(str(call_id), str(item["name"]), ["" + arguments]))
            self._items.append({"slot": "call", "fields": self._fields(item)})
        elif kind == "message":
            text = "".join(p.get("text") or p.get("refusal") or "" for p in item["content"])
            if kind not in self._streamed:
                self.say(text)
            self._items.append({"slot": "text", "size": len(text), "fields": self._fields(item)})
        elif kind == "reasoning":
            if kind not in self._streamed:
                self.think("\n\n".join(part["text"] for part in item.get("summary") or ()))
            # With nothing stored, an item that is only an id names nothing.
            if item.get("encrypted_content") or item.get("content"):
                self._items.append({name: v for name, v in item.items() if v is not None})

    def _fields(self, item: dict[str, Any]) -> dict[str, Any]:
        """An id ties an item to the reasoning before it, so it goes back only with that."""
        reasoned = any("slot" not in kept for kept in self._items)
        names = ("id", "status", "phase") if reasoned else ("phase",)
        return {name: item[name] for name in names if item.get(name)}

    def _end(self, response: dict[str, Any], status: str) -> None:
        if status == "failed" or response.get("error"):
            raise RefusalError(None, {"error": response.get("error") or "the response failed"})
        if not self._items:
            for item in response.get("output") or ():
                self._done(item)
        usage = response.get("usage")
        cached = count(usage, "input_tokens_details", "cached_tokens")
        self.usage = Usage(count(usage, "input_tokens"), count(usage, "output_tokens"), cached)
        self.usage += Usage(requests=1)
        if dig(response, "incomplete_details", "reason") == "content_filter":
            self.ending = "filtered"
        else:
            self.ending = "cut" if "incomplete" in (status, response.get("status")) else "complete"
