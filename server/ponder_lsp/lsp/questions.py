"""Approvals and questions. Each can be answered in a message, a code action or a plugin."""

import asyncio
import contextlib
from collections.abc import Callable

from lsprotocol import types

from ponder_lsp.agent.wording import inert, one_line
from ponder_lsp.errors import PonderError
from ponder_lsp.host import Choice, Question
from ponder_lsp.lsp.client import Client, unlinked

BRIEF = 60


def as_one_line(question: Question) -> str:
    """Editors flatten a message, so its line breaks are drawn, and links are broken up."""
    text = " ".join(filter(None, (question.title, question.detail)))
    return unlinked(inert(text)).replace("\n", " ⏎ ")


def in_brief(question: Question) -> str:
    """For a menu or a status line, which may be cut at any column: what matters comes first."""
    detail = unlinked(inert(question.detail)).replace("\n", " ⏎ ")
    if len(detail) > BRIEF:
        detail = f"{detail[:BRIEF]}… (hover shows all)"
    return " · ".join(filter(None, (detail, unlinked(one_line(question.title, 200)))))


class Questions:
    def __init__(self, client: Client) -> None:
        self.on_change: Callable[[], None] = lambda: None
        self._client = client
        self._pending: dict[str, tuple[Question, asyncio.Future[Choice]]] = {}

    @property
    def pending(self) -> list[Question]:
        return [question for question, answer in self._pending.values() if not answer.done()]

    async def ask(self, question: Question) -> Choice:
        answer: asyncio.Future[Choice] = asyncio.get_running_loop().create_future()
        self._pending[question.id] = question, answer
        message = asyncio.create_task(self._ask_in_a_message(question))
        self.on_change()
        try:
            return await answer
        finally:
            message.cancel()
            del self._pending[question.id]
            self.on_change()

    def answer(self, id: str, choice: str | None, reason: str = "") -> None:
        question = next((question for question in self.pending if question.id == id), None)
        if question is None:
            raise PonderError("That question is no longer open.")
        named = (c for c in question.choices if c.lower() == (choice or "").lower())
        chosen = next(named, None)
        if choice and chosen is None:
            raise PonderError(f"Choose one of: {', '.join(question.choices)}.")
        self._pending[id][1].set_result(Choice(chosen, reason))

    async def _ask_in_a_message(self, question: Question) -> None:
        client = self._client
        if client.wants("Questions"):
            return
        titles = {unlinked(inert(choice)): choice for choice in question.choices}
        params = types.ShowMessageRequestParams(
            types.MessageType.Warning if question.kind == "approval" else types.MessageType.Info,
            as_one_line(question),
            [types.MessageActionItem(title) for title in titles],
        )
        try:
            item = await client.request(types.WINDOW_SHOW_MESSAGE_REQUEST, params, seconds=None)
        except PonderError:
            client.show(f"Answer with a code action: {in_brief(question)}", params.type)
            return
        with contextlib.suppress(PonderError):
            self.answer(question.id, titles.get(item.title) if item else None)
