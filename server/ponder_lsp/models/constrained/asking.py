"""The three kinds of question that a small model can answer: a choice, some code, some prose."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from ponder_lsp.events import Usage
from ponder_lsp.models.model import (
    AssistantMessage,
    Listener,
    Message,
    Model,
    Reply,
    Request,
    UserMessage,
)

SYSTEM = "You are an expert programmer."
Example = tuple[str, str]
"""A prompt, and the reply that it should get."""


@dataclass(frozen=True)
class Quiet:
    """Drafts are not for the user's eyes; waits are."""

    listener: Listener

    def delta(self, text: str) -> None:
        pass

    def notice(self, text: str, percent: int | None = None) -> None:
        self.listener.notice(text, percent)


@dataclass
class Asker:
    model: Model
    listener: Listener
    usage: Usage = field(default_factory=Usage)

    async def choose(
        self, prompt: str, options: Sequence[str], examples: Sequence[Example] = ()
    ) -> str:
        """Decoded under a schema. The first option stands in where a server ignores that."""
        if len(options) == 1:
            return options[0]
        schema = {"name": "choice", "schema": {"type": "string", "enum": list(options)}}
        reply = await self._ask(
            _dialogue([(asked, json.dumps(answer)) for asked, answer in examples], prompt),
            Quiet(self.listener),
            max_tokens=80,
            response_format={"type": "json_schema", "json_schema": schema},
        )
        said = reply.message.text.strip().strip('"')
        return said if said in options else options[0]

    async def code(
        self,
        prompt: str,
        opening: str,
        fence: str,
        most: int,
        seed: int = 0,
    ) -> str | None:
        """The first code block of a reply that starts with `opening`; None if it was cut off.

        A seed samples, the same way each time.
        """
        block = re.compile(rf"^{fence}[^\n]*\n(.*?)^{fence}", re.DOTALL | re.MULTILINE)

        def whole(text: str) -> str:
            """A server repeats the opening, carries on from it, or starts afresh."""
            repeats = opening.startswith(text) or text.startswith(opening)
            afresh = re.search(rf"^{fence}\w", text, re.MULTILINE)
            return text if repeats or afresh else opening + text

        reply = await self._ask(
            [UserMessage(prompt), AssistantMessage(opening)],
            Quiet(self.listener),
            lambda text: len(text) if block.search(whole(text)) else None,
            max_tokens=most,
            **({"temperature": 1.0, "seed": seed} if seed else {}),
        )
        found = block.search(whole(reply.message.text))
        return found[1] if found else None

    async def prose(self, prompt: str, most: int) -> str:
        reply = await self._ask([UserMessage(prompt)], self.listener, max_tokens=most)
        text = reply.message.text.strip()
        return f"{text} […]" if text and reply.problem else text

    async def _ask(
        self,
        messages: Sequence[Message],
        listener: Listener,
        until: Callable[[str], int | None] | None = None,
        **options: Any,
    ) -> Reply:
        request = Request(SYSTEM, messages, options={"temperature": 0} | options, until=until)
        reply = await self.model.reply(request, listener)
        self.usage += reply.usage
        return reply


def fence_for(*texts: str) -> str:
    """Longer than any fence that starts a line of the texts, which would end the block early."""
    runs = (run for text in texts for run in re.findall(r"^\s*(`{3,})", text, re.MULTILINE))
    return "`" * (max(map(len, runs), default=2) + 1)


def fenced(text: str, language: str = "") -> str:
    fence = fence_for(text)
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def _dialogue(examples: Sequence[Example], prompt: str) -> list[Message]:
    messages: list[Message] = []
    for asked, answer in examples:
        messages += (UserMessage(asked), AssistantMessage(answer))
    return [*messages, UserMessage(prompt)]
