"""Holds back accepts after a switch of git branch, until the user decides on the pending hunks."""

import asyncio
from collections.abc import Callable, Coroutine, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

from ponder_lsp.errors import PonderError
from ponder_lsp.host import Host, Question
from ponder_lsp.workspace.branch import branch
from ponder_lsp.workspace.document import Document
from ponder_lsp.workspace.review import Review

KEEP, DISCARD = "Keep them", "Discard them"

type Spawn = Callable[[Coroutine[Any, Any, None]], asyncio.Task[None]]


class Branches:
    def __init__(self, review: Review, host: Host, spawn: Spawn) -> None:
        self.origins: dict[Path, str] = {}
        """By workspace root, the branch for which the pending hunks or the current run started."""
        self._review, self._host, self._spawn = review, host, spawn
        self._is_running = self._is_tracking = False
        self._question: asyncio.Task[None] | None = None
        self._asked_switch = ""

    def set_running(self, is_running: bool) -> None:
        """A run reads the branch that it starts on, so a switch before its first edit counts."""
        self._is_running = is_running
        self.reset_origins()

    def reset_origins(self) -> None:
        """Has no effect while hunks are pending."""
        if not any(map(_is_pending, self._review.workspace.documents.values())):
            self._is_tracking = self._is_running
            self.origins = self._read_branches() if self._is_running else {}

    def restore_origins(self, stored: Mapping[Path, str]) -> None:
        """Call after stored hunks were restored. A switch that is undecided takes precedence."""
        if self._is_tracking and not self._describe_switch():
            self.origins = {root: stored.get(root, name) for root, name in self.origins.items()}

    def changed(self, document: Document) -> None:
        documents = chain([document], reversed(self._review.workspace.documents.values()))
        if not self._is_tracking and _is_pending(document):
            self._is_tracking, self.origins = True, self._read_branches()
        elif self._is_tracking and not self._is_running and not any(map(_is_pending, documents)):
            self._is_tracking, self.origins = False, {}

    def poll(self) -> None:
        """Asks once for each switch."""
        if (switch := self._describe_switch()) != self._asked_switch:
            self._update_question(switch)

    def require_same_branch(self) -> None:
        if switch := self._describe_switch():
            self._update_question(switch)
            raise PonderError(
                "Nothing was written: the git branch changed since these edits were made. "
                f"{switch} Choose whether to keep them, or switch back."
            )

    async def confirm_branch(self) -> bool:
        """After a switch, wait for the user's answer. False if the question was dismissed."""
        self._update_question(self._describe_switch())
        while self._question and not self._question.done():
            await asyncio.wait([self._question])
        return not self._describe_switch()

    def _update_question(self, switch: str) -> None:
        if self._question and not self._question.done():
            if switch == self._asked_switch:
                return
            self._question.cancel()
        self._asked_switch = switch
        self._question = self._spawn(self._ask_to_keep(switch)) if switch else None

    async def _ask_to_keep(self, switch: str) -> None:
        ids, branches = self._review.ids(), self._read_branches()
        title = "The git branch changed while edits were pending. Keep them?"
        answer = await self._host.ask(Question(title, switch, (KEEP, DISCARD)))
        if answer.choice == DISCARD and ids & self._review.ids():
            await self._review.reject(ids, "the user switched to another branch")
        if answer.choice and self._is_tracking:
            self.origins, self._asked_switch = self.origins | branches, ""

    def _describe_switch(self) -> str:
        """Empty if nothing is pending, or every root is on its origin."""
        for root, origin in self.origins.items():
            if (name := branch(root)) and name != origin and self._review.ids():
                return f"From {origin} to {name}."
        return ""

    def _read_branches(self) -> dict[Path, str]:
        return {root: name for root in self._review.workspace.roots if (name := branch(root))}


def _is_pending(document: Document) -> bool:
    return bool(document.operation or document.under_review)
