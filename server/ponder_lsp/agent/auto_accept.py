"""Accepts the agent's edits as they come, through the same path as the user's own accept."""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass

from ponder_lsp.agent.branches import Branches
from ponder_lsp.errors import PonderError
from ponder_lsp.workspace.hunks import State
from ponder_lsp.workspace.review import Review

MAX_ATTEMPTS = 5
RETRY_DELAY_SECONDS = 0.05


@dataclass(frozen=True)
class AutoAccept:
    review: Review
    branches: Branches
    accept: Callable[[Collection[str]], Awaitable[str]]

    async def accept_staged(self, is_enabled: Callable[[], bool]) -> str | None:
        """Returns why some of the step's changes are still under review, if any are.

        An editor refuses an edit that crosses a keystroke, so this retries.
        """
        workspace, outcome = self.review.workspace, None
        if not (workspace.staged_ids and is_enabled()):
            return None
        if not await self.branches.confirm_branch():
            return "The git branch changed, and you have not chosen to keep them."
        for _ in range(MAX_ATTEMPTS):
            if not ((ids := workspace.staged_ids & self.review.ids()) and is_enabled()):
                return None
            try:
                outcome = await self.accept(ids)
            except PonderError as error:
                outcome = str(error)
            hunks = (hunk for document in workspace.documents.values() for hunk in document.hunks)
            if not any(hunk.id in ids and hunk.state is State.PENDING for hunk in hunks):
                break
            await asyncio.sleep(RETRY_DELAY_SECONDS)
        return outcome if ids & self.review.ids() else None
