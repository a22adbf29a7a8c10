"""The closed set of events. Progress, panels, the terminal and the transcript are views of it."""

from dataclasses import dataclass, fields, is_dataclass
from typing import Any, Literal

Status = Literal["done", "cancelled", "stopped", "failed"]
FileKind = Literal["edit", "create", "delete", "move"]


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0
    """All that was sent, the cached part included."""
    output_tokens: int = 0
    cached_tokens: int = 0
    cost: float | None = None
    """In US dollars, where the provider reports it."""
    requests: int = 0

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: Usage) -> Usage:
        costs = [cost for cost in (self.cost, other.cost) if cost is not None]
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.cached_tokens + other.cached_tokens,
            sum(costs) if costs else None,
            self.requests + other.requests,
        )


@dataclass(frozen=True)
class HunkView:
    id: str
    state: Literal["pending", "conflict", "sent"]
    start: int
    end: int
    """The lines `start` up to `end`, from 0, of the text that the user sees."""
    old: tuple[str, ...]
    new: tuple[str, ...]
    """Lines without their endings."""
    kind: FileKind = "edit"


@dataclass(frozen=True)
class FileView:
    path: str
    uri: str
    kind: FileKind
    hunks: tuple[HunkView, ...]
    new_path: str | None = None


@dataclass(frozen=True)
class CheckView:
    command: str
    state: Literal["running", "passed", "failed", "stale"]


@dataclass(frozen=True)
class Started:
    prompt: str
    model: str


@dataclass(frozen=True)
class Delta:
    text: str


@dataclass(frozen=True)
class Thought:
    text: str


@dataclass(frozen=True)
class Action:
    tool: str
    arguments: dict[str, Any]
    id: str = ""


@dataclass(frozen=True)
class Output:
    """What a running command has just printed."""

    text: str


@dataclass(frozen=True)
class Observation:
    tool: str
    text: str
    ok: bool
    id: str = ""


@dataclass(frozen=True)
class Notice:
    """Why the run waits: a retry, a download, a copy."""

    text: str
    percent: int | None = None


@dataclass(frozen=True)
class Proposal:
    files: tuple[FileView, ...]
    check: CheckView | None = None


@dataclass(frozen=True)
class Answer:
    text: str


@dataclass(frozen=True)
class Finished:
    status: Status
    message: str
    usage: Usage


Event = (
    Started
    | Delta
    | Thought
    | Action
    | Output
    | Observation
    | Notice
    | Proposal
    | Answer
    | Finished
)


def to_json(event: Event) -> dict[str, Any]:
    return {"type": type(event).__name__.lower(), **plain(event)}


def plain(value: Any) -> Any:
    """Dataclasses as JSON values; unlike `asdict`, it copies no text or arguments."""
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, tuple) and value and is_dataclass(value[0]):
        return [plain(item) for item in value]
    return value
