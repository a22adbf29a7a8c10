"""A scripted turn, as each of the three APIs streams it, and what each API refuses.

The refusals follow the providers' documentation and their SDKs' types.
"""

import json
import re
from dataclasses import dataclass

NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


@dataclass(frozen=True)
class Turn:
    text: str = ""
    calls: tuple = ()
    """Pairs of a name and its arguments: a dict, or the text to send for them."""
    reasoning: str = ""
    cut: bool = False
    prompt_tokens: int = 100


class RefusedError(Exception):
    pass


def require(condition, complaint):
    if not condition:
        raise RefusedError(complaint)


def pieces(text, size=5):
    return [text[at : at + size] for at in range(0, len(text), size)]


def seal(model, reasoning):
    """A signature that fits one model and one text."""
    return f"sealed/{model}/{reasoning.encode().hex()}"


def _calls(turn, serial):
    for place, (name, arguments) in enumerate(turn.calls):
        written = arguments if isinstance(arguments, str) else json.dumps(arguments)
        yield place, f"{serial}_{place}", name, written


def _is_object(text):
    try:
        return isinstance(json.loads(text), dict)
    except ValueError:
        return False


def delta(finish_reason=None, **fields):
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish_reason}]}


def chat_events(turn, model, serial):
    """Reasoning comes in the way of the provider that the model's name points to."""
    yield {"choices": []}
    yield delta(role="assistant", content=None)
    for piece in pieces(turn.reasoning):
        detail = {"type": "reasoning.text", "text": piece, "index": 0}
        routed = {"reasoning": piece, "reasoning_details": [detail]}
        yield delta(**routed) if "/" in model else delta(reasoning_content=piece)
    if turn.reasoning and "/" in model:
        signed = {"type": "reasoning.text", "signature": seal(model, turn.reasoning), "index": 0}
        yield delta(reasoning_details=[signed])
    yield from (delta(content=piece) for piece in pieces(turn.text))
    gemini = model.startswith("gemini")
    for place, call_id, name, written in _calls(turn, serial):
        if gemini:
            call = {"id": "", "function": {"name": name, "arguments": written}}
            signature = {"extra_content": {"google": {"thought_signature": seal(model, name)}}}
            yield delta(tool_calls=[call if place else call | signature])
            continue
        opening = {"index": place, "id": f"functions.call:{call_id}", "function": {"name": name}}
        yield delta(tool_calls=[opening])
        for piece in pieces(written):
            yield delta(tool_calls=[{"index": place, "function": {"arguments": piece}}])
    yield delta("length" if turn.cut else "tool_calls" if turn.calls and not gemini else "stop")
    usage = {"prompt_tokens": turn.prompt_tokens, "completion_tokens": 7, "cost": 0.25}
    yield {"choices": [], "usage": usage | {"prompt_tokens_details": {"cached_tokens": 60}}}
    yield "[DONE]"


def check_chat(body, issued):
    model, waiting = body["model"], []
    for message in body["messages"]:
        if message["role"] == "tool":
            require(message["tool_call_id"] in waiting, "a tool message answers no call")
            waiting.remove(message["tool_call_id"])
            continue
        require(not waiting, "tool_calls must be followed by tool messages")
        calls = message.get("tool_calls", [])
        require(message["content"] or calls, "a message needs content or calls")
        waiting = [call["id"] for call in calls]
        require(all(waiting) and len(set(waiting)) == len(waiting), "ids must be unique")
        for call in calls:
            require(NAME.fullmatch(call["function"]["name"]), "bad function name")
            require(_is_object(call["function"]["arguments"]), "arguments must be a JSON object")
        for detail in message.get("reasoning_details", ()):
            require(detail.get("signature") == seal(model, detail["text"]), "the seal is broken")
        if calls and model.startswith("gemini"):
            sent = calls[0].get("extra_content", {}).get("google", {}).get("thought_signature")
            valid = (seal(model, calls[0]["function"]["name"]), "skip_thought_signature_validator")
            require(sent in valid, "Function call is missing a thought_signature")
        else:
            require(not any("extra_content" in call for call in calls), "an unknown call field")
        if calls and model.startswith("deepseek"):
            require("reasoning_content" in message, "The reasoning_content must be passed back")
        if calls and "/" in model and issued.get(waiting[0].partition(":")[2]) == model:
            require("reasoning_details" in message, "the reasoning must be preserved")
    require(not waiting, "tool_calls must be followed by tool messages")


def responses_events(turn, model, serial):
    def event(kind, **fields):
        return {"type": f"response.{kind}", **fields}

    yield event("created", response={"status": "in_progress"})
    if turn.reasoning:
        item = {"type": "reasoning", "id": f"rs_{serial}", "summary": []}
        yield event("output_item.added", item=item | {"encrypted_content": "partial"})
        yield from (event("reasoning_summary_text.delta", delta=p) for p in pieces(turn.reasoning))
        item = item | {"summary": [{"type": "summary_text", "text": turn.reasoning}]}
        sealed = {"encrypted_content": seal(model, turn.reasoning), "status": None}
        yield event("output_item.done", item=item | sealed)
    if turn.text:
        yield from (event("output_text.delta", delta=piece) for piece in pieces(turn.text))
        item = {"type": "message", "id": f"msg_{serial}", "role": "assistant"}
        item |= {"status": "completed", "phase": "commentary" if turn.calls else "final_answer"}
        content = [{"type": "output_text", "text": turn.text}]
        yield event("output_item.done", item=item | {"content": content})
    for _, call_id, name, written in _calls(turn, serial):
        yield from (event("function_call_arguments.delta", delta=p) for p in pieces(written))
        item = {"type": "function_call", "id": f"fc_{call_id}", "call_id": f"call:{call_id}"}
        yield event("output_item.done", item=item | {"name": name, "arguments": written})
    usage = {"input_tokens": turn.prompt_tokens, "output_tokens": 7}
    response = {"usage": usage | {"input_tokens_details": {"cached_tokens": 60}}}
    if turn.cut:
        response["incomplete_details"] = {"reason": "max_output_tokens"}
    yield event("incomplete" if turn.cut else "completed", response=response)


def check_responses(body, issued):
    require(body.get("store") is False, "this organisation keeps no data")
    require(all(tool["strict"] is False for tool in body.get("tools", ())), "not a strict schema")
    items, calls, outputs, reasoned = body["input"], [], [], set()
    for item, following in zip(items, [*items[1:], {}], strict=True):
        require(None not in item.values(), "a field is null")
        match item.get("type", "message"):
            case "reasoning":
                sealed = seal(body["model"], item["summary"][0]["text"])
                require(item["encrypted_content"] == sealed, "the seal is broken")
                require(following.get("id"), "reasoning lacks its required following item")
                reasoned.add(item["id"].removeprefix("rs_"))
            case "function_call":
                require(NAME.fullmatch(item["name"]), "bad function name")
                require(_is_object(item["arguments"]), "arguments must be a JSON object")
                serial = item["call_id"].removeprefix("call:")
                needs = "id" in item or issued.get(serial) == body["model"]
                require(not needs or serial.split("_")[0] in reasoned, "a call lacks its reasoning")
                calls.append(item["call_id"])
            case "function_call_output":
                require(item["call_id"] in calls, "No tool call found for function call output")
                outputs.append(item["call_id"])
            case kind:
                require(kind == "message" and item["content"], "bad item")
                require(isinstance(item["content"], str) or "id" in item, "output needs its id")
    require(sorted(set(calls)) == sorted(outputs), "No tool output found for function call")


def messages_events(turn, model, serial):
    usage = {"input_tokens": turn.prompt_tokens - 90, "output_tokens": 1}
    usage |= {"cache_read_input_tokens": 60, "cache_creation_input_tokens": 30}
    yield {"type": "message_start", "message": {"usage": usage}}
    yield {"type": "ping"}
    blocks = []
    if turn.reasoning:
        deltas = [{"type": "thinking_delta", "thinking": p} for p in pieces(turn.reasoning)]
        deltas.append({"type": "signature_delta", "signature": seal(model, turn.reasoning)})
        blocks.append(({"type": "thinking", "thinking": "", "signature": ""}, deltas))
    if turn.text:
        deltas = [{"type": "text_delta", "text": piece} for piece in pieces(turn.text)]
        blocks.append(({"type": "text", "text": ""}, deltas))
    for _, call_id, name, written in _calls(turn, serial):
        deltas = [{"type": "input_json_delta", "partial_json": p} for p in ["", *pieces(written)]]
        block = {"type": "tool_use", "id": f"toolu_{call_id}", "name": name, "input": {}}
        blocks.append((block, deltas))
    for index, (block, deltas) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield from ({"type": "content_block_delta", "index": index, "delta": d} for d in deltas)
        yield {"type": "content_block_stop", "index": index}
    reason = "max_tokens" if turn.cut else "tool_use" if turn.calls else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 7}}
    yield {"type": "message_stop"}


def check_messages(body, issued):
    require(body.get("max_tokens"), "a field is required")
    require(json.dumps(body).count('"cache_control"') <= 4, "at most four blocks can be cached")
    turns, waiting, used = body["messages"], [], set()
    require(turns[0]["role"] == turns[-1]["role"] == "user", "a user turn comes first and last")
    for turn in turns:
        blocks = turn["content"]
        require(blocks, "a turn is empty")
        leading = [block.get("tool_use_id") for block in blocks[: len(waiting)]]
        require(leading == waiting, "tool_use ids were found without tool_result blocks after")
        require(all(b["type"] != "tool_result" for b in blocks[len(waiting) :]), "a stray result")
        waiting = []
        for block in blocks:
            if block["type"] == "text":
                require(block["text"].strip(), "text content blocks must be non-empty")
            elif block["type"] == "thinking":
                sealed = seal(body["model"], block["thinking"])
                require(block["signature"] == sealed, "the seal is broken")
            elif block["type"] == "tool_use":
                require(NAME.fullmatch(block["id"]) and block["id"] not in used, "bad tool_use id")
                require(
                    NAME.fullmatch(block["name"]) and isinstance(block["input"], dict), "bad use"
                )
                if issued.get(block["id"].removeprefix("toolu_")) == body["model"]:
                    require(blocks[0]["type"] == "thinking", "expected a thought first")
                used.add(block["id"])
                waiting.append(block["id"])


APIS = {
    "/v1/chat/completions": (check_chat, chat_events),
    "/v1/responses": (check_responses, responses_events),
    "/v1/messages": (check_messages, messages_events),
}
