"""Keeps a conversation within the model's window: masking first, and only then a summary."""

import json
from collections.abc import Awaitable, Callable, Sequence

from ponder_lsp.models.model import (
    AssistantMessage,
    Message,
    PromptTooLongError,
    ToolResult,
    UserMessage,
)
lazy from ponder_lsp.agent.conversation import Conversation

KEPT_WHOLE = 10
BATCH = 110_000
"""Masking breaks the provider's cache, so it waits until it saves this many bytes at once."""
BYTES_PER_TOKEN = 3.5
SUMMARISE = (
    "Summarise this log of a coding agent's work, for the agent to carry on from: what was "
    "found, what was changed and where, what failed, what is left. Keep names and paths exact. "
    "Be brief, and reply with the summary alone."
)

Summariser = Callable[[str, str], Awaitable[str]]


class Window:
    """One model's context window, with what has been learned of it."""

    def __init__(self) -> None:
        self.stated = 128_000
        self._learned: int | None = None
        self._bytes_per_token = BYTES_PER_TOKEN

    @property
    def budget(self) -> int:
        """Bytes for the request, leaving room for the reply."""
        tokens = min(self.stated, self._learned or self.stated)
        return int((tokens - min(tokens // 6, 16_000)) * self._bytes_per_token)

    @property
    def room(self) -> int:
        """Characters for one observation or attached file."""
        return min(max(self.budget // 4, 1000), 100_000)

    def calibrate(self, size: int, tokens: int) -> None:
        if tokens and size > 8000:
            self._bytes_per_token = min(max(size / tokens, 2.0), BYTES_PER_TOKEN)

    def shrink(self, refused_size: int, tokens: int | None) -> None:
        self._learned = tokens or self._learned
        if self.budget > refused_size * 0.8:
            self._learned = int(refused_size * 0.8 / self._bytes_per_token)

    async def fit(self, conversation: Conversation, fixed: int, summarise: Summariser) -> bool:
        """True if it took a summary. `fixed` is the size of the prompt and the tools."""
        history = conversation.history
        budget = self.budget - fixed
        observations = history.maskable()
        recent = observations[-KEPT_WHOLE:][0][0] if observations else len(history.messages)
        # Nothing is masked before the model has seen it, unless it cannot fit at all.
        latest = _step_start(history.messages, len(history.messages) - 1)
        recent = min(recent, latest)
        saving = sum(saved for index, saved in observations if index < recent)
        is_over = history.size() > budget
        if saving and (is_over or saving >= BATCH):
            conversation.mask(recent)
        if not is_over or history.size() <= budget * 0.85:
            return False

        before = history.summary
        past = _step_start(history.messages, recent)
        if history.size(past) > budget * 0.3:
            await self._summarise(conversation, past, budget, summarise)
        if history.size() > budget:
            _mask_down(conversation, budget * 0.7, latest)
        if history.size() > budget and history.size(latest) > budget * 0.2:
            await self._summarise(conversation, latest, budget, summarise)
        if history.size() > budget and (observations := history.maskable()):
            _mask_down(conversation, budget, observations[-1][0])
        if history.size() > budget and self._learned:
            _mask_down(conversation, budget, len(history.messages))
        return history.summary is not before

    async def _summarise(
        self, conversation: Conversation, upto: int, budget: int, summarise: Summariser
    ) -> None:
        history = conversation.history
        if upto <= history.summary.upto:
            return
        rows = [history.summary.text, *map(_row, history.messages[history.summary.upto : upto])]
        log = "\n".join(filter(None, rows))
        try:
            text = await summarise(SUMMARISE, clipped(log, max(int(budget * 0.8), 1000)))
        except PromptTooLongError:
            text = ""
        conversation.summarise(upto, clipped(text.strip() or log, max(budget // 8, 300)))


def clipped(text: str, most: int) -> str:
    """The head and the tail."""
    if len(text) <= most:
        return text
    half = max(most // 2, 1)
    return f"{text[:half]}\n[{len(text) - 2 * half} characters left out]\n{text[-half:]}"


def _mask_down(conversation: Conversation, target: float, stop: int) -> None:
    excess, upto = conversation.history.size() - target, 0
    for index, saved in conversation.history.maskable():
        if excess > 0 and index < stop and saved:
            excess, upto = excess - saved, index + 1
    if upto:
        conversation.mask(upto)


def _step_start(messages: Sequence[Message], index: int) -> int:
    """A cut must not part a call from its result, nor the latest results from a note on them."""
    while index > 0 and (
        index >= len(messages)
        or isinstance(message := messages[index], ToolResult)
        or (isinstance(message, UserMessage) and not message.text)
    ):
        index -= 1
    return index


def _row(message: Message) -> str:
    match message:
        case UserMessage():
            return f"User: {clipped(message.context, 2000)}\n{message.text}"
        case AssistantMessage():
            calls = (f"{c.name} {clipped(json.dumps(c.arguments), 300)}" for c in message.calls)
            return "\n".join([f"Agent: {message.text}", *calls])
        case ToolResult():
            return f"Result: {clipped(message.text, 400)}"
