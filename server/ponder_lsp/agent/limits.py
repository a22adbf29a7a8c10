"""What ends a run that is getting nowhere."""

from dataclasses import dataclass

from ponder_lsp.agent.step import Step
from ponder_lsp.events import Status, Usage
from ponder_lsp.settings.schema import Settings

MOST_MALFORMED = 3
WARN_AT, STOP_AT = 3, 5
LONGEST_CYCLE = 12


@dataclass(frozen=True)
class Ending:
    status: Status
    message: str = ""
    may_continue: bool = False


class Limits:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._steps = self._malformed = self._failed_checks = 0
        self._recent: list[int] = []

    def reached(self, usage: Usage) -> Ending | None:
        settings = self._settings
        if self._malformed >= MOST_MALFORMED:
            return Ending(
                "failed",
                f"The model sent {MOST_MALFORMED} malformed replies in a row. "
                "Try another model, or another `protocol`.",
            )
        if self._repeats() >= STOP_AT:
            return Ending(
                "stopped",
                f"Stopped: the model repeated the same actions {STOP_AT} times with the same "
                "results. Give it a hint, or try another model.",
            )
        if self._steps >= settings.max_steps:
            limit = f"{settings.max_steps} steps"
        elif settings.token_budget and usage.tokens >= settings.token_budget:
            limit = f"{settings.token_budget:,} tokens"
        else:
            return None
        return Ending("stopped", f'Stopped at the limit of {limit}. Ask "continue" to go on.', True)

    def count(self, step: Step) -> str | None:
        """Returns a warning for the model, if it has earned one."""
        self._steps += 1
        self._malformed = self._malformed + 1 if step.malformed else 0
        self._recent = [*self._recent, step.signature][-LONGEST_CYCLE * STOP_AT :]
        if step.answer is None and self._repeats() >= WARN_AT:
            return (
                "Warning: you are repeating the same actions with the same results. "
                "Do something else, or finish."
            )
        return None

    def forget_repeats(self) -> None:
        self._recent = []

    def may_retry_check(self) -> bool:
        self._failed_checks += 1
        return self._failed_checks <= self._settings.check_retries

    def _repeats(self) -> int:
        """How many times over the latest steps form one cycle."""
        recent, most = self._recent, 1
        for length in range(1, LONGEST_CYCLE + 1):
            times = 1
            while (times + 1) * length <= len(recent) and (
                recent[-(times + 1) * length : -times * length] == recent[-length:]
            ):
                times += 1
            most = max(most, times)
        return most
