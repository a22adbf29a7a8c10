"""What the agent knows of a model: messages go in, one reply comes out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from ponder_lsp.errors import PonderError
from ponder_lsp.events import Usage


@dataclass(frozen=True)
class Call:
    id: str
    name: str
    arguments: dict[str, Any]
    problem: str | None = None
    """Why the arguments could not be read. Such a call is answered with this, never run."""


@dataclass(frozen=True)
class UserMessage:
    text: str
    """The user's own words, which are never dropped. Empty in a note from the agent."""
    context: str = ""
    """What the agent adds: the editor's state, attached files, news of the review."""

    @property
    def content(self) -> str:
        return "\n\n".join(part for part in (self.context, self.text) if part)


@dataclass(frozen=True)
class AssistantMessage:
    text: str
    """The thought when there are calls, and otherwise the answer."""
    calls: tuple[Call, ...] = ()
    origin: str = ""
    """The transport and model that wrote it. `replay` goes back to that one alone."""
    replay: dict[str, Any] = field(default_factory=dict)
    """JSON that a provider wants back untouched: reasoning, signatures."""


@dataclass(frozen=True)
class ToolResult:
    call_id: str
    tool: str
    text: str
    ok: bool


Message = UserMessage | AssistantMessage | ToolResult


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: dict[str, Any]
    """A JSON schema. Its properties stand in the order of positional arguments."""


class Files(Protocol):
    """The workspace's text, for a protocol that has to steer a small model."""

    def names(self) -> Sequence[str]:
        """A short list of paths, the nearest to the root first."""

    def focus(self) -> tuple[str, int, int] | None:
        """The user's file, and the lines `start` up to `end` that they point at, if any."""

    def text(self, name: str) -> str | None:
        """The proposed text. None if it is missing or not for models."""


@dataclass(frozen=True)
class Request:
    system: str
    messages: Sequence[Message]
    tools: Sequence[ToolSpec] = ()
    """Empty when plain text is wanted, as for a summary."""
    aliases: Mapping[str, str] = field(default_factory=dict)
    """Other names that models use for the tools, each with the tool that it means."""
    files: Files | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    """More fields for this request's body. To prefill, end `messages` on the assistant's text."""
    until: Callable[[str], int | None] | None = None
    """Given the text so far, where its useful part ends, once that is known: the stream closes."""


@dataclass(frozen=True)
class Reply:
    message: AssistantMessage
    usage: Usage
    reasoning: str = ""
    """The provider's own reasoning, to show as a thought."""
    problem: str | None = None
    """Set when the reply is malformed or cut off: tells the model how to do better.

    The message then holds no calls.
    """


class Listener(Protocol):
    def delta(self, text: str) -> None:
        """More of the reply's text or reasoning has arrived."""

    def notice(self, text: str, percent: int | None = None) -> None:
        """Say why the user is waiting."""


class PromptTooLongError(PonderError):
    """The request does not fit. `window` is the real size in tokens, if the provider told it."""

    def __init__(self, message: str, window: int | None = None) -> None:
        super().__init__(message)
        self.window = window


class Model(Protocol):
    """Failures are `PonderError`s. To cancel a reply, cancel the task that awaits it."""

    @property
    def name(self) -> str: ...

    async def warm(self) -> None:
        """Do the slow imports now, off the event loop. Makes no connection."""

    async def window(self, listener: Listener) -> int:
        """The context window in tokens. Called before each request, so it remembers."""

    async def reply(self, request: Request, listener: Listener) -> Reply: ...

    async def close(self) -> None: ...
