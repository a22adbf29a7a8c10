"""Chat Completions, which nearly every server speaks, each in its own way."""

from collections.abc import Mapping
from typing import Any

from ponder_lsp.events import Usage
from ponder_lsp.models.faults import RefusalError
from ponder_lsp.models.model import AssistantMessage, Message, Request, ToolResult, UserMessage
from ponder_lsp.models.transports.draft import Draft, DraftCall, Ending
from ponder_lsp.models.transports.history import Target, portable
from ponder_lsp.models.values import compact, count, dig, read_arguments

ENDINGS: dict[str, Ending] = {
    "length": "cut",
    "max_tokens": "cut",
    "model_length": "cut",
    "content_filter": "filtered",
}
CALL_FIELDS = ("index", "id", "type", "function")
OPAQUE_FIELDS = ("extra_content", "reasoning_opaque", "thought_signature")


def body(request: Request, target: Target) -> dict[str, Any]:
    messages, system = request.messages, []
    if request.system and target.has_system:
        system = [{"role": "system", "content": request.system}]
    elif request.system:
        messages = [UserMessage("", request.system), *messages]
    fields: dict[str, Any] = {"model": target.model, "stream": True}
    fields["stream_options"] = {"include_usage": True}
    if target.model.startswith(target.quirks.cached_models):
        fields["cache_control"] = {"type": "ephemeral"}
    if request.tools:
        fields["tools"] = [{"type": "function", "function": vars(tool)} for tool in request.tools]
    return fields | {"messages": system + portable(messages, target, _message)}


def _message(message: Message, target: Target) -> dict[str, Any]:
    match message:
        case UserMessage():
            return {"role": "user", "content": message.content}
        case ToolResult():
            return {"role": "tool", "tool_call_id": message.call_id, "content": message.text}
        case AssistantMessage():
            fields = {"role": "assistant", "content": message.text or None}
            if message.calls:
                fields |= {"tool_calls": _calls(message, target), **target.quirks.message_stand_in}
            return fields | dict(message.replay.get("message", {}))


def _calls(message: AssistantMessage, target: Target) -> Any:
    extras: list[Mapping[str, Any]] = message.replay.get("calls") or [target.quirks.call_stand_in]
    return [
        {
            "id": call.id,
            "type": "function",
            "function": {"name": call.name, "arguments": compact(call.arguments)},
            **(extras[place] if place < len(extras) else {}),
        }
        for place, call in enumerate(message.calls)
    ]


class ChatDraft(Draft):
    def __init__(self) -> None:
        super().__init__()
        self._at_index: dict[Any, int] = {}
        self._call_extras: list[dict[str, Any]] = []
        self._details: list[dict[str, Any]] = []
        self._opaque: dict[str, Any] = {}
        self._reasoning_field: str | None = None

    def feed(self, event: dict[str, Any]) -> None:
        if event.get("error") or event.get("object") == "error":
            raise RefusalError(None, event)
        if usage := event.get("usage"):
            self.usage = _usage(usage)
        self.fingerprint = event.get("system_fingerprint") or self.fingerprint
        for choice in (event.get("choices") or ())[:1]:
            self._delta(choice.get("delta") or choice.get("message") or {})
            if reason := str(choice.get("finish_reason") or "").lower():
                if reason in ("error", "insufficient_system_resource"):
                    raise RefusalError(None, {"error": choice.get("error") or reason})
                self.ending = "malformed" if "malformed" in reason else ENDINGS.get(reason)
                self.ending = self.ending or "complete"

    def replay(self) -> dict[str, Any]:
        fields = dict(self._opaque)
        if self._details:
            fields["reasoning_details"] = self._details
        elif self._reasoning_field:
            fields[self._reasoning_field] = "".join(self.reasoning)
        calls = self._call_extras if any(self._call_extras) else None
        return {name: kept for name, kept in (("message", fields), ("calls", calls)) if kept}

    def _delta(self, delta: dict[str, Any]) -> None:
        thought = ""
        for name in ("reasoning_content", "reasoning"):
            if not thought and isinstance(delta.get(name), str):
                thought = delta[name]
                # DeepSeek wants its field back even when empty.
                if thought or name == "reasoning_content":
                    self._reasoning_field = name
        details = delta.get("reasoning_details") or ()
        for detail in details:
            self._detail(detail)
        if thought := thought or "".join(d.get("text") or d.get("summary") or "" for d in details):
            self.think(thought)
        if content := delta.get("content") or delta.get("refusal"):
            self._content(content)
        for piece in delta.get("tool_calls") or ():
            self._call(piece)
        self._opaque |= {name: delta[name] for name in OPAQUE_FIELDS if delta.get(name)}

    def _content(self, content: Any) -> None:
        if isinstance(content, str):
            self.say(content)
            return
        for part in content:
            if part.get("type") == "thinking":
                self.think("".join(inner["text"] for inner in part["thinking"]))
            else:
                self.say(part.get("text") or "")

    def _detail(self, detail: dict[str, Any]) -> None:
        """Pieces of one block of reasoning join up again, since its signature covers the whole."""
        last = self._details[-1] if self._details else {}
        key = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(detail.get("type", ""))
        same = all(last.get(name) == detail.get(name) for name in ("type", "index"))
        if key and same and not (last.get("signature") and detail.get(key)):
            whole = (last.get(key) or "") + (detail.get(key) or "")
            last |= {name: value for name, value in detail.items() if value} | {key: whole}
        else:
            self._details.append(dict(detail))
            self.size += len(detail.get("data") or "")

    def _call(self, piece: dict[str, Any]) -> None:
        function = piece.get("function") or {}
        call_id, name = str(piece.get("id") or ""), str(function.get("name") or "")
        index, arguments = piece.get("index"), function.get("arguments")
        place = self._at_index.get(index)
        if place is None and index is None and self.calls:
            place = len(self.calls) - 1
        if place is None or _starts_another(self.calls[place], call_id, name, arguments):
            place = self._at_index[index] = len(self.calls)
            self.calls.append(DraftCall())
            self._call_extras.append({})
            self.size += 100
        call = self.calls[place]
        call.id, call.name = call.id or call_id, call.name or name
        if arguments:
            self.argue(call, arguments)
        self._call_extras[place] |= {k: v for k, v in piece.items() if v and k not in CALL_FIELDS}


def _starts_another(call: DraftCall, call_id: str, name: str, arguments: Any) -> bool:
    """Gemini gives parallel calls one index or none, and at times no id."""
    if not (name and call.name):
        return False
    if name != call.name or (call_id and call.id and call_id != call.id):
        return True
    # Some servers repeat the name with each piece, so only whole arguments end a call.
    opens = isinstance(arguments, dict) or str(arguments).startswith("{") or not call_id
    closed = "".join(call.arguments[-1:]).rstrip().endswith("}")
    return opens and closed and read_arguments("".join(call.arguments))[1] is None


def _usage(usage: Any) -> Usage:
    cached = count(usage, "prompt_tokens_details", "cached_tokens")
    cost = dig(usage, "cost")
    return Usage(
        count(usage, "prompt_tokens"),
        count(usage, "completion_tokens"),
        cached or count(usage, "prompt_cache_hit_tokens"),
        float(cost) if type(cost) in (int, float) and 0 <= cost < 1e9 else None,
        requests=1,
    )
