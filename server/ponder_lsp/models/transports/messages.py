"""Anthropic's Messages API, with prompt caching."""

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
from ponder_lsp.models.transports.draft import Draft, DraftCall, Ending
from ponder_lsp.models.transports.history import NOTHING, Target, in_order, portable
from ponder_lsp.models.values import count

CACHED = {"cache_control": {"type": "ephemeral"}}
ENDINGS: dict[str, Ending] = {
    "max_tokens": "cut",
    "model_context_window_exceeded": "cut",
    "refusal": "filtered",
    "schema_enforcement_failed": "malformed",
}


def body(request: Request, target: Target) -> dict[str, Any]:
    fields: dict[str, Any] = {"model": target.model, "stream": True}
    fields["max_tokens"] = target.output_limit
    fields["thinking"] = {"type": "adaptive", "display": "summarized"}
    if request.tools:
        fields["tools"] = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
            for tool in request.tools
        ]
    if request.system:
        fields["system"] = [{"type": "text", "text": request.system, **CACHED}]
    turns: list[dict[str, Any]] = []
    for role, blocks in portable(request.messages, target, _turn):
        if not turns or turns[-1]["role"] != role:
            turns.append({"role": role, "content": []})
        turns[-1]["content"] += blocks
    # One mark writes the cache. The one before it finds the last request's, however many
    # blocks lie between: the server itself looks back only twenty.
    for turn in [turn for turn in turns if turn["role"] == "user"][-2:]:
        turn["content"][-1] = turn["content"][-1] | CACHED
    return fields | {"messages": turns}


def _turn(message: Message, target: Target) -> tuple[str, list[dict[str, Any]]]:
    return "assistant" if isinstance(message, AssistantMessage) else "user", _blocks(message)


def _blocks(message: Message) -> list[dict[str, Any]]:
    match message:
        case UserMessage(content=content):
            return [{"type": "text", "text": content if content.strip() else NOTHING}]
        case ToolResult(call_id=call_id, text=text, ok=ok):
            result = {"type": "tool_result", "tool_use_id": call_id, "content": text}
            return [result if ok else {**result, "is_error": True}]
        case AssistantMessage():
            return [_block(part) | fields for part, fields in in_order(message)]


def _block(part: str | Call | None) -> dict[str, Any]:
    match part:
        case str():
            return {"type": "text", "text": part}
        case Call():
            return {"type": "tool_use", "id": part.id, "name": part.name, "input": part.arguments}
    return {}


class MessagesDraft(Draft):
    def __init__(self) -> None:
        super().__init__()
        self._items: dict[int, dict[str, Any]] = {}
        self._calls: dict[int, DraftCall] = {}
        self._thinking: dict[int, list[str]] = {}
        self._counts: dict[str, int] = {}

    def feed(self, event: dict[str, Any]) -> None:
        match event.get("type"):
            case "content_block_delta":
                self._delta(event["index"], event["delta"])
            case "content_block_start":
                self._start(event["index"], event["content_block"])
            case "message_start":
                self._progress(event["message"].get("usage"), None)
            case "message_delta":
                self._progress(event.get("usage"), event["delta"].get("stop_reason"))
            case "message":
                for index, block in enumerate(event["content"]):
                    self._start(index, block)
                self._progress(event.get("usage"), event.get("stop_reason"))
            case _ if event.get("error"):
                raise RefusalError(None, event)

    def replay(self) -> dict[str, Any]:
        for index, pieces in self._thinking.items():
            self._items[index]["thinking"] = "".join(pieces)
        items = list(self._items.values())
        return {"items": items} if any("slot" not in item for item in items) else {}

    def _start(self, index: int, block: dict[str, Any]) -> None:
        self._items[index] = block
        match block["type"]:
            case "text":
                self._items[index] = {"slot": "text", "size": 0}
                self._delta(index, block)
            case "tool_use":
                self._items[index] = {"slot": "call"}
                self._calls[index] = DraftCall(str(block["id"]), str(block["name"]))
                self.calls.append(self._calls[index])
                if block.get("input"):
                    self.argue(self._calls[index], block["input"])
            case "thinking":
                self._thinking[index] = []
                self._delta(index, {"thinking": block.get("thinking")})

    def _delta(self, index: int, delta: dict[str, Any]) -> None:
        item = self._items[index]
        if text := delta.get("text"):
            item["size"] += len(text)
            self.say(text)
        elif piece := delta.get("partial_json"):
            self.argue(self._calls[index], piece)
        elif thought := delta.get("thinking"):
            self._thinking[index].append(thought)
            self.think(thought)
        elif signature := delta.get("signature"):
            item["signature"] = (item.get("signature") or "") + signature

    def _progress(self, usage: Any, stop_reason: str | None) -> None:
        self._counts |= {name: n for name in usage or () if (n := count(usage, name))}
        cached = count(self._counts, "cache_read_input_tokens")
        fresh = sum(count(self._counts, f"{kind}input_tokens") for kind in ("", "cache_creation_"))
        self.usage = Usage(fresh + cached, count(self._counts, "output_tokens"), cached, requests=1)
        if stop_reason:
            self.ending = ENDINGS.get(stop_reason, "complete")
