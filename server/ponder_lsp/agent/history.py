"""The messages of a conversation. They grow at the end, which keeps a provider's cache warm."""

import json
from bisect import bisect_left
from dataclasses import dataclass, replace

from ponder_lsp.models.model import AssistantMessage, Message, ToolResult, UserMessage

WORTH_MASKING = 200
MESSAGE_OVERHEAD = 60


@dataclass(frozen=True)
class Summary:
    upto: int = 0
    """It stands for the messages before this index."""
    text: str = ""


class History:
    def __init__(self) -> None:
        self.messages: list[Message] = []
        self.summary = Summary()
        self._sizes: list[int] = []
        self._savings: list[tuple[int, int]] = []

    def add(self, message: Message) -> None:
        self.messages.append(message)
        self._sizes.append(size(message))
        if isinstance(message, ToolResult):
            saved = max(self._sizes[-1] - MESSAGE_OVERHEAD - WORTH_MASKING, 0)
            self._savings.append((len(self.messages) - 1, saved))

    def view(self) -> list[Message]:
        """What the model is sent. The user's own words outlast any summary."""
        return [*self._past(), *self.messages[self.summary.upto :]]

    def size(self, end: int | None = None) -> int:
        """The view's size in bytes, roughly; with `end`, of its part before that message."""
        return sum(map(size, self._past())) + sum(self._sizes[self.summary.upto : end])

    def maskable(self) -> list[tuple[int, int]]:
        """Each observation in view, with the bytes that masking it would save."""
        return self._savings[bisect_left(self._savings, (self.summary.upto, 0)) :]

    def mask(self, upto: int) -> None:
        for index, message in enumerate(self.messages[:upto]):
            if isinstance(message, ToolResult) and len(message.text) > WORTH_MASKING:
                note = f"[Old output removed. Call {message.tool[:40]} again to see it.]"
                self.messages[index] = replace(message, text=note)
                self._sizes[index] = size(self.messages[index])
        self._savings = [(index, saved * (index >= upto)) for index, saved in self._savings]

    def truncate(self, length: int) -> None:
        del self.messages[length:], self._sizes[length:]
        del self._savings[bisect_left(self._savings, (length, 0)) :]
        if self.summary.upto > length:
            self.summary = Summary()

    def unanswered(self) -> list[ToolResult]:
        """Results for the calls that a killed process left without one."""
        for answered, message in enumerate(reversed(self.messages)):
            if not isinstance(message, ToolResult):
                calls = message.calls[answered:] if isinstance(message, AssistantMessage) else ()
                return [
                    ToolResult(c.id, c.name, "Interrupted before it ended.", False) for c in calls
                ]
        return []

    def _past(self) -> list[Message]:
        if not self.summary.upto:
            return []
        earlier = self.messages[: self.summary.upto]
        words = [UserMessage(m.text) for m in earlier if isinstance(m, UserMessage) and m.text]
        return [*words, UserMessage("", f"Summary of the work so far:\n{self.summary.text}")]


def size(message: Message) -> int:
    match message:
        case UserMessage():
            text = message.content
        case AssistantMessage():
            calls = [(call.id, call.name, call.arguments, " " * 60) for call in message.calls]
            text = message.text + json.dumps([calls, message.replay], ensure_ascii=False)
        case ToolResult():
            text = message.text
    return MESSAGE_OVERHEAD + len(text.encode(errors="replace"))
