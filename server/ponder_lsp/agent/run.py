"""One run: everything that the loop works with, from a prompt to its `finished`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from ponder_lsp.agent.auto_accept import AutoAccept
from ponder_lsp.agent.briefing import Ask, Briefing
from ponder_lsp.agent.check import Check
from ponder_lsp.agent.conversation import Conversation
from ponder_lsp.agent.feed import Feed
from ponder_lsp.agent.fitting import Window, clipped
from ponder_lsp.agent.prompt import system_prompt
from ponder_lsp.errors import PonderError
from ponder_lsp.events import Event, Notice, Usage
from ponder_lsp.models.model import (
    Message,
    Model,
    PromptTooLongError,
    Reply,
    Request,
    ToolSpec,
    UserMessage,
)
from ponder_lsp.settings.schema import Settings
from ponder_lsp.settings.secrets import Secrets
from ponder_lsp.tools.reading import shareable_text
from ponder_lsp.tools.toolbox import ALIASES, Toolbox
from ponder_lsp.workspace.secret_files import is_secret
from ponder_lsp.workspace.workspace import Workspace

SHRINK_TRIES = 5


@dataclass
class Run:
    model: Model
    window: Window
    toolbox: Toolbox
    conversation: Conversation
    briefing: Briefing
    auto_accept: AutoAccept
    check: Check
    feed: Feed
    inbox: list[Ask]
    usage: Usage = field(default_factory=Usage)
    has_staged: bool = False
    latest: Ask | None = None

    @property
    def settings(self) -> Settings:
        return self.toolbox.context.settings

    @property
    def workspace(self) -> Workspace:
        return self.toolbox.context.workspace

    def emit(self, event: Event) -> None:
        self.feed.emit(event)

    def record(self, message: Message) -> None:
        self.conversation.add(message)

    def note(self, text: str) -> None:
        """Tell the model something that is no tool's result."""
        self.record(UserMessage("", self.fitted(text)))

    def fitted(self, text: str) -> str:
        return clipped(self.toolbox.context.secrets.hide(text), self.window.room + 200)

    def read_inbox(self) -> bool:
        """Pass on what the user has said and done. True if they said something."""
        asks, self.inbox[:] = list(self.inbox), []
        for ask in asks:
            self.latest = ask
            self.toolbox.plan |= ask.plan
            self.conversation.mark()
            context = self.briefing.context(ask, self.toolbox.plan, self.window.room)
            self.record(self.toolbox.context.secrets.hide(UserMessage(ask.prompt, context)))
        if news := self.workspace.news.take():
            self.note(news)
        return bool(asks)

    async def think(self) -> Reply:
        tools = [ToolSpec(t.name, t.description, t.schema) for t in self.toolbox.offered()]
        history = self.conversation.history
        fixed = len(self._system) + sum(100 + len(str(tool.parameters)) for tool in tools)
        for tries_left in reversed(range(SHRINK_TRIES)):
            if await self.window.fit(self.conversation, fixed, self._summarise):
                self.briefing.forget()
            files = _Files(self.workspace, self.toolbox.context.secrets, self.latest)
            request = Request(self._system, history.view(), tools, ALIASES, files)
            try:
                reply = await self._reply(request)
                break
            except PromptTooLongError as error:
                if not tries_left:
                    raise
                self.emit(Notice("The conversation is too long for the model. Shortening it."))
                self.window.shrink(fixed + history.size(), error.window)
        self.window.calibrate(fixed + history.size(), reply.usage.input_tokens)
        self.record(reply.message)
        return reply

    async def accept_staged(self) -> None:
        """Under auto-accept, accept what the agent has staged since the last call."""
        self.has_staged |= bool(self.workspace.staged_ids)
        if error := await self.auto_accept.accept_staged(lambda: self.conversation.auto_accept):
            self.emit(Notice(f"Not all edits were accepted. {error}"))
        self.workspace.staged_ids.clear()

    def record_command(self, in_place: bool) -> None:
        """A command can change what the check depends on, and one in place also the branch."""
        self.check.invalidate()
        if in_place:
            self.auto_accept.branches.reset_origins()

    async def verify(self) -> str | None:
        """The check's failure. It covers the whole proposal, whichever run staged it."""
        has_changes = self.has_staged or (self.workspace.pending() and not self.toolbox.plan)
        if not (has_changes and self.settings.check):
            return None
        return await self.check.verify(self.toolbox.context)

    @cached_property
    def _system(self) -> str:
        return system_prompt(self.toolbox.context, self.window.room)

    async def _summarise(self, instructions: str, text: str) -> str:
        self.emit(Notice("Summarising the earlier steps."))
        reply = await self._reply(Request(instructions, [UserMessage(text)]), quiet=True)
        return "" if reply.problem else reply.message.text

    async def _reply(self, request: Request, quiet: bool = False) -> Reply:
        reply = await self.model.reply(request, self.feed.listener(quiet))
        self.usage += reply.usage
        return reply


@dataclass(frozen=True)
class _Files:
    workspace: Workspace
    secrets: Secrets
    ask: Ask | None

    def focus(self) -> tuple[str, int, int] | None:
        if not (self.ask and self.ask.path):
            return None
        name, lines = self.workspace.name(self.ask.path), self.ask.selection
        return (name, lines.first, lines.last + 1) if lines else (name, 0, 0)

    def names(self) -> Sequence[str]:
        paths = (path for path in self.workspace.walk() if not is_secret(path))
        return [self.workspace.name(path) for path in islice(paths, 200)]

    def text(self, name: str) -> str | None:
        try:
            path = self.workspace.resolve(name)
        except PonderError:
            return None
        if (lines := shareable_text(self.workspace, path)) is None:
            return None
        return str(self.secrets.hide("".join(lines)))
