"""A reply while it streams in. Each transport fills one from its own events."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, Literal

from ponder_lsp.errors import PonderError
from ponder_lsp.events import Usage
from ponder_lsp.models.model import AssistantMessage, Call, Reply
from ponder_lsp.models.values import compact, new_id, read_arguments, well_formed

CUT_OFF = (
    "Your reply was cut off at the output limit, so nothing in it was run. "
    "Reply more briefly, and make a large change in several small edits."
)
BROKEN_CALL = "Your tool call was malformed, so it was not run. Make the call again."
EMPTY = "Your reply was empty. Call a tool, or give your answer."

Ending = Literal["complete", "cut", "filtered", "malformed"]


@dataclass
class DraftCall:
    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)


class Draft(ABC):
    def __init__(self) -> None:
        self.text = ""
        self.reasoning: list[str] = []
        self.calls: list[DraftCall] = []
        self.usage = Usage(requests=1)
        self.ending: Ending | None = None
        """None until the server says that the reply is over."""
        self.fingerprint: Any = None
        self.size = 0
        self._unshown: list[str] = []
        self._unjoined: list[str] = []

    @abstractmethod
    def feed(self, event: dict[str, Any]) -> None: ...

    @abstractmethod
    def replay(self) -> dict[str, Any]:
        """What the provider wants back with this message."""

    def say(self, piece: str) -> None:
        self._unjoined.append(piece)
        self._unshown.append(piece)
        self.size += len(piece)

    def think(self, piece: str) -> None:
        self.reasoning.append(piece)
        self._unshown.append(piece)
        self.size += len(piece)

    def argue(self, call: DraftCall, piece: Any) -> None:
        """Some servers send the arguments as an object, and not as its text."""
        call.arguments.append(piece if isinstance(piece, str) else compact(piece))
        self.size += len(call.arguments[-1])

    def flush(self) -> str:
        """Brings `text` up to date, and returns what the user has not yet seen."""
        # With no other reference to it, a string grows in place.
        text, self.text = self.text, ""
        text += "".join(self._unjoined)
        self.text = text
        unshown = "".join(self._unshown)
        self._unjoined, self._unshown = [], []
        if "\ud800" <= unshown[-1:] <= "\udbff":
            unshown, self._unshown = unshown[:-1], [unshown[-1]]
        return well_formed(unshown)

    def reply(self, origin: str) -> Reply:
        if self.ending == "filtered":
            raise PonderError(
                "The provider's content filter stopped the reply. "
                "Reword the request, or choose another model."
            )
        text, reasoning = well_formed(self.text), well_formed("".join(self.reasoning)).strip()
        problem = {"cut": CUT_OFF, "malformed": BROKEN_CALL}.get(self.ending or "")
        if not (problem or self.calls or text.strip()):
            problem = EMPTY
        if problem:
            return Reply(AssistantMessage(text, origin=origin), self.usage, reasoning, problem)
        message = AssistantMessage(text, self._finished_calls(), origin, self.replay())
        return Reply(message, self.usage, reasoning)

    def _finished_calls(self) -> tuple[Call, ...]:
        calls: dict[str, Call] = {}
        for draft in self.calls:
            call_id = well_formed(draft.id) if draft.id and draft.id not in calls else new_id()
            arguments, problem = read_arguments(well_formed("".join(draft.arguments)))
            calls[call_id] = Call(call_id, well_formed(draft.name), arguments, problem)
        return tuple(calls.values())
