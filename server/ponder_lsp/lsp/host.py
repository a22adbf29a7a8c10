"""What the agent asks of an editor: showing events, asking the user, looking up code."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lsprotocol import types

from ponder_lsp.agent import wording
from ponder_lsp.agent.agent import Agent
from ponder_lsp.errors import PonderError
from ponder_lsp.events import Answer, Event, Finished, Output, Proposal, Started, plain, to_json
from ponder_lsp.host import Choice, Place, Question
from ponder_lsp.lsp.buffers import Buffers
from ponder_lsp.lsp.client import Client
from ponder_lsp.lsp.editing import LspEditor
from ponder_lsp.lsp.marks import Marks
from ponder_lsp.lsp.pages import Pages
from ponder_lsp.lsp.positions import Ruler
from ponder_lsp.lsp.progress import Progress
from ponder_lsp.lsp.questions import Questions

SHORT_ANSWER = 240
LOOKUP_SECONDS = 20.0


class LspHost(LspEditor):
    def __init__(self, client: Client, roots: Sequence[Path]) -> None:
        self.client = client
        self.questions = Questions(client)
        self.agent = Agent(roots, self)
        self.buffers = Buffers(self.agent.workspace, client)
        self.marks = Marks(self.agent.workspace, self.buffers, client)
        self.pages = Pages(self.agent, client)
        self.progress: Progress | None = None
        self._answers: list[str] = []
        self._state: dict[str, Any] = {}
        self.agent.on_state = self.questions.on_change = self.send_state

    def emit(self, event: Event) -> None:
        client = self.client
        if text := wording.full_text(event):
            client.log(text)
        match event:
            case Started(prompt):
                self.progress = Progress(client, wording.one_line(prompt), self.agent.spawn)
            case Proposal():
                self.marks.publish(event)
            case Answer(text) if not client.wants("Panel"):
                self._answers.append(text)
            case Finished():
                self._finish(event)
            case Output(text) if self.progress and text.strip():
                self.progress.report(wording.one_line(text.strip().rpartition("\n")[2]))
            case _ if self.progress and (text := wording.short_text(event)):
                self.progress.report(text)
        if client.wants("Events"):
            client.notify("ponder/event", to_json(event))

    def tell(self, text: str) -> None:
        self.client.show(text, types.MessageType.Warning)

    async def ask(self, question: Question) -> Choice:
        self.agent.feed.flush_proposal()
        if self.progress:
            self.progress.report(wording.one_line(f"Waiting for you: {question.title}"))
        return await self.questions.ask(self.agent.configuration.secrets().hide_keys(question))

    @property
    def serves_code(self) -> bool:
        return self.client.wants("Lookup")

    async def lookup(self, path: Path, line: int, column: int) -> Sequence[Place]:
        at = Ruler().position(self.agent.workspace.document(path).lines, (line, column))
        params = {"uri": self.buffers.uri(path), "line": at.line, "character": at.character}
        return await self._places("ponder/lookup", params)

    async def diagnostics(self, path: Path | None) -> Sequence[Place]:
        return await self._places("ponder/diagnostics", {"uri": path and self.buffers.uri(path)})

    def send_state(self) -> None:
        if not self.client.wants("Events"):
            return
        agent = self.agent
        state = {
            "model": agent.configuration.model_name(),
            "running": agent.is_running,
            "conversation": agent.conversations.current.journal.id,
            "auto_accept": agent.conversations.auto_accept,
            "plan": agent.plan_mode,
            "questions": [plain(question) for question in self.questions.pending],
        }
        if state != self._state:
            self._state = state
            self.client.notify("ponder/state", state)

    async def _places(self, method: str, params: dict[str, Any]) -> list[Place]:
        try:
            found = await self.client.request(method, params, LOOKUP_SECONDS)
            return [
                Place(path, int(item["line"]), str(item["label"]))
                for item in found or ()
                if (path := self.buffers.path(item["uri"]))
            ]
        except TimeoutError, TypeError, KeyError, ValueError:
            raise PonderError("The editor gave no usable answer. Use search_files.") from None

    def _show_answer(self, text: str) -> None:
        if len(text) > SHORT_ANSWER or text.count("\n") > 1:
            self.agent.spawn(self.pages.open_transcript())
        elif text:
            self.client.show(text)

    def _finish(self, event: Finished) -> None:
        pending = sum(len(file.hunks) for file in self.agent.feed.proposal.files)
        if self.progress:
            review = f"; {pending} to review" if pending else ""
            self.progress.end(f"{event.status.capitalize()}{review}")
            self.progress = None
        # After the progress has ended, since Helix shows both on one line.
        while self._answers:
            self._show_answer(self._answers.pop(0))
        if event.message and event.status != "cancelled" and not self.client.wants("Panel"):
            kinds = {"failed": types.MessageType.Error, "stopped": types.MessageType.Warning}
            self.client.show(event.message, kinds.get(event.status, types.MessageType.Info))
