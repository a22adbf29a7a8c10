"""Asks before anything runs, leaves the machine, or reads what is not the workspace's to give."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ponder_lsp.errors import PonderError
from ponder_lsp.host import Host, Question
from ponder_lsp.settings.project import Decisions

ONCE, ALWAYS, DENY = "Allow once", "Always allow in this project", "Deny"


@dataclass(frozen=True)
class Permit:
    title: str
    detail: str
    """The whole of what would be run, fetched or read."""
    rules: tuple[str, ...] = ()
    """What "always" stores, such as `command pytest`. With none, "always" is not offered."""
    covered: Callable[[Sequence[str]], bool] | None = None
    """Whether the stored rules allow this. By default they must hold each of `rules`."""


class Approvals:
    def __init__(self, host: Host, decisions: Decisions) -> None:
        self._host = host
        self._decisions = decisions
        self._turn = asyncio.Lock()

    async def require(self, permit: Permit) -> None:
        """Return if the user allows it. A denial is raised, and so becomes an observation."""
        async with self._turn:
            if self.is_covered(permit):
                return
            choices = (ONCE, ALWAYS, DENY) if permit.rules else (ONCE, DENY)
            answer = await self._host.ask(
                Question(permit.title, permit.detail, choices, "approval")
            )
        if answer.choice == ALWAYS and permit.rules:
            self._decisions.add("allowed", *permit.rules)
        elif answer.choice != ONCE:
            how = "Denied by the user" if answer.choice else "Denied: the approval was cancelled"
            raise PonderError(f"{how}. {answer.reason or 'Do not retry it; go on without it.'}")

    def is_covered(self, permit: Permit) -> bool:
        stored = self._decisions.get("allowed")
        if permit.covered:
            return permit.covered(stored)
        return bool(permit.rules) and set(permit.rules) <= set(stored)
