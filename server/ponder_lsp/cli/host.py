"""What the agent asks of a terminal. Accepted edits go straight to the disk."""

import asyncio
import json
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TextIO

import click

from ponder_lsp.agent.wording import one_line
from ponder_lsp.cli.display import Display
from ponder_lsp.cli.keyboard import open_keyboard, read_line
from ponder_lsp.errors import PonderError
from ponder_lsp.events import Event, Finished, to_json
from ponder_lsp.host import Choice, Place, Question
from ponder_lsp.settings.secrets import Secrets
from ponder_lsp.workspace.document import Document
from ponder_lsp.workspace.editor import DiskEditor
from ponder_lsp.workspace.hunks import Patch
from ponder_lsp.workspace.text import Lines

NOBODY = "Nobody is there to approve it (the user can pass --allow PREFIX). Go on without it."


class TerminalHost(DiskEditor):
    serves_code = False

    def __init__(self, as_json: bool) -> None:
        self.display = Display()
        keyboard = open_keyboard()  # With `as_json` too, so that unread input is discarded at exit.
        self.keyboard = None if as_json else keyboard
        self.finished: Finished | None = None
        self.secrets: Callable[[], Secrets] = Secrets
        self._as_json = as_json
        self._question_lock = asyncio.Lock()

    def emit(self, event: Event) -> None:
        if isinstance(event, Finished):
            self.finished = event
        if not self._as_json:
            self.display.show(event)
        elif not self.finished or event is self.finished:
            sys.stdout.write(json.dumps(to_json(event)) + "\n")
            sys.stdout.flush()

    def tell(self, text: str) -> None:
        self.display.line(text, fg="yellow", err=True)

    async def ask(self, question: Question) -> Choice:
        if self.keyboard is None:
            return Choice(None, NOBODY if question.kind == "approval" else "")
        # The calls of one reply run concurrently, and each may ask.
        async with self._question_lock:
            return await self._read_choice(self.keyboard, question)

    async def _read_choice(self, keyboard: TextIO, question: Question) -> Choice:
        question, display = self.secrets().hide_keys(question), self.display
        display.line(question.title, fg="yellow", bold=True, err=True)
        for line in question.detail.split("\n") if question.detail else ():
            display.line(f"  {line}", err=True)
        numbered = {str(number): choice for number, choice in enumerate(question.choices, 1)}
        for number, choice in numbered.items():
            click.echo(f"  {click.style(number, bold=True)} {one_line(choice, 200)}", err=True)
        words = "a reason to deny" if question.kind == "approval" else "your own answer"
        answer = await read_line(keyboard, f"Type a number, or {words}:", fresh=True) or ""
        if question.kind == "approval" and answer.lower() in ("y", "yes", "n", "no"):
            return Choice(question.choices[0 if answer.lower()[0] == "y" else -1])
        if answer in numbered:
            return Choice(numbered[answer])
        return Choice(
            question.choices[-1] if answer and question.kind == "approval" else None, answer
        )

    async def edit(self, document: Document, lines: Lines, patches: Sequence[Patch]) -> None:
        if document.is_rebased:
            raise PonderError(
                f"{document.path.name} changed meanwhile, and was left as it is. "
                "See how the edits fit with `ponder-lsp ask --continue`."
            )
        await super().edit(document, lines, patches)

    async def lookup(self, path: Path, line: int, column: int) -> Sequence[Place]:
        return ()

    async def diagnostics(self, path: Path | None) -> Sequence[Place]:
        return ()
