"""Events in words, for progress, logs, the terminal and the transcript."""

import json
import re
from collections.abc import Iterable, Iterator

from ponder_lsp.events import (
    Action,
    Answer,
    Event,
    Finished,
    Notice,
    Observation,
    Started,
    Thought,
    Usage,
)
from ponder_lsp.models.model import AssistantMessage, Message, ToolResult, UserMessage

CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
BULKY = frozenset({"content", "old_string", "new_string"})


def inert(text: str) -> str:
    """Escapes and direction overrides are spelled out, so that they can hide nothing."""
    return CONTROL.sub(lambda c: ascii(c[0])[1:-1], text.replace("\r\n", "\n"))


def fenced(text: str, language: str = "") -> str:
    """Markdown in which the text stays text."""
    fence = "`" * max((len(run) + 1 for run in re.findall("```+", text)), default=3)
    return f"{fence}{language}\n{inert(text)}\n{fence}"


def one_line(text: str, most: int = 120) -> str:
    line = inert(" ".join(text[: most * 4].split()))
    return line if len(line) <= most else f"{line[: most - 1]}…"


def headline(action: Action) -> str:
    values = (
        f"({name})" if value is True else str(value)
        for name, value in action.arguments.items()
        if name not in BULKY and value is not False
    )
    return one_line(f"{action.tool} {' '.join(values)}")


def usage_text(usage: Usage) -> str:
    cached = f" ({usage.cached_tokens:,} cached)" if usage.cached_tokens else ""
    cost = f", ${usage.cost:.4f}" if usage.cost is not None else ""
    return f"{usage.input_tokens:,} tokens in{cached}, {usage.output_tokens:,} out{cost}"


def full_text(event: Event) -> str | None:
    match event:
        case Started(prompt, model):
            return f"Ask{f' ({model})' if model else ''}: {prompt}"
        case Thought(text):
            return f"Thought: {text}"
        case Action(tool, arguments):
            return f"Action: {tool} {json.dumps(arguments, ensure_ascii=False)}"
        case Observation(_, text, ok):
            return f"Observation{'' if ok else ' (failed)'}: {text}"
        case Notice(text, None):
            return text
        case Answer(text):
            return f"Answer: {text}"
        case Finished(status, message, usage):
            return f"Finished: {status}, {usage_text(usage)}. {message}".strip()
    return None


def short_text(event: Event) -> str | None:
    match event:
        case Action():
            return f"Action: {headline(event)}"
        case Notice(text, percent):
            return one_line(text if percent is None else f"{text} {percent}%")
        case Thought() | Observation():
            return one_line(full_text(event) or "")
    return None


def transcript(events: Iterable[Event]) -> str:
    """Markdown. What the model or a tool wrote is fenced, so a preview loads and runs nothing."""
    parts = []
    for event in events:
        if isinstance(event, Started):
            parts.append("---")
        if text := full_text(event):
            label, _, body = text.partition(": ")
            parts.append(f"**{label.partition(' (')[0]}**\n{fenced(body.rstrip())}")
    return "\n\n".join(["# Ponder", *parts]) + "\n"


def retold(messages: Iterable[Message]) -> Iterator[Event]:
    """The events of a conversation that was stored."""
    for message in messages:
        match message:
            case UserMessage(text) if text:
                yield Started(text, "")
            case AssistantMessage(text, calls):
                if text:
                    yield Thought(text) if calls else Answer(text)
                for call in calls:
                    if call.name == "finish":
                        yield Answer(str(call.arguments.get("answer", "")))
                    else:
                        yield Action(call.name, call.arguments, call.id)
            case ToolResult(id, tool, text, ok) if tool != "finish":
                yield Observation(tool, text, ok, id)
