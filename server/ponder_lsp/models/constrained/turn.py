"""Where the work on the latest request stands. It is read from the history, and nowhere kept."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ponder_lsp.models.model import AssistantMessage, Message, ToolResult, UserMessage

ORIGIN = "constrained"
EDITS = ("replace_in_file", "write_to_file")

_DIAGNOSTICS = re.compile(r"^Diagnostics:\n((?:[^<\n].*\n?){1,3})", re.MULTILINE)
_PIPED = re.compile(r"^<input>\n(.*)\n</input>", re.MULTILINE | re.DOTALL)
_COUNT = re.compile(r"(\d+) fail(?:ed|ing)\b|failures=(\d+)|\bfail (\d+)")


@dataclass
class Turn:
    request: str = ""
    context: str = ""
    earlier: str = ""
    """The request before this one, to which "it" may refer."""
    notes: dict[str, Any] = field(default_factory=dict)
    """What earlier steps wrote down, the later over the earlier."""
    hits: str = ""
    failure: str = ""
    """The output of the test run with the fewest failures."""
    verdict: str = ""
    """Why the check turned down the last edit."""
    improved: bool = False
    """Fewer tests fail with the last edit than without it."""
    refusal: str = ""
    """Why the last edit could not be staged."""

    @property
    def problems(self) -> str:
        """The editor's diagnostics."""
        return "".join(_DIAGNOSTICS.findall(self.context)[-1:]).strip()

    @property
    def piped(self) -> str:
        return "".join(_PIPED.findall(self.context.rpartition("</file>")[2]))

    @property
    def found(self) -> list[str]:
        return list(dict.fromkeys(re.findall(r"^(.+?):\d+:", self.hits, re.MULTILINE)))

    @property
    def found_all(self) -> bool:
        return not self.hits.rpartition("\n")[2].startswith("[")


def current_turn(messages: Sequence[Message]) -> Turn:
    turn, finished = Turn(), False
    for message in messages:
        match message:
            case UserMessage(text, context) if text:
                turn, finished = Turn(text, context, turn.request), False
                turn.failure = turn.piped
            case UserMessage() if finished:
                turn.verdict = message.context
                before, after = _failures(turn.failure), _failures(turn.verdict)
                turn.improved = 0 < after < before
                if turn.improved or not turn.failure:
                    turn.failure = turn.verdict
                finished = False
            case AssistantMessage(origin=origin):
                turn.notes |= message.replay if origin == ORIGIN else {}
                turn.verdict, turn.refusal, turn.improved = "", "", False
                finished = any(call.name == "finish" for call in message.calls)
            case ToolResult(tool="search_files", ok=True):
                turn.hits = message.text
            case ToolResult(tool="run_terminal_command", ok=False):
                turn.failure = message.text
            case ToolResult(ok=False) if message.tool in EDITS:
                turn.refusal, finished = turn.refusal or message.text, False
    return turn


def _failures(output: str) -> int:
    counts = _COUNT.findall(output)
    return int("".join(counts[-1])) if counts else 0
