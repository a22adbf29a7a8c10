"""The one object that owns a workspace's state. Both edges call it, on the event loop."""

import asyncio
import contextlib
import importlib
from collections.abc import Awaitable, Callable, Collection, Coroutine, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ponder_lsp.agent.auto_accept import AutoAccept
from ponder_lsp.agent.branches import Branches
from ponder_lsp.agent.briefing import Ask, Briefing, Selection
from ponder_lsp.agent.check import Check
from ponder_lsp.agent.configuration import Configuration
from ponder_lsp.agent.conversations import RESTORE, Conversations
from ponder_lsp.agent.feed import Feed
from ponder_lsp.agent.fitting import Window
from ponder_lsp.agent.limits import Ending
from ponder_lsp.agent.loop import react
from ponder_lsp.agent.run import Run
from ponder_lsp.agent.wording import retold
from ponder_lsp.errors import PonderError
from ponder_lsp.events import Finished, Started, Usage
from ponder_lsp.host import Host, Question
from ponder_lsp.logs import log
from ponder_lsp.models.model import UserMessage
from ponder_lsp.tools.approval import Approvals
from ponder_lsp.tools.context import Context
from ponder_lsp.tools.mcp_servers import McpServers
from ponder_lsp.tools.toolbox import Toolbox
from ponder_lsp.workspace.document import Document
from ponder_lsp.workspace.in_place import repair_partial_writes
from ponder_lsp.workspace.review import Review
from ponder_lsp.workspace.shadow.shell import Shell
from ponder_lsp.workspace.workspace import Workspace

WATCH_SECONDS = 1.0
LONGEST_PROMPT = 1_000_000
NO_FOLDER = Path("no folder")
NEEDED_SOON = ("filelock", "regex")
"""What the first ask and the first search would otherwise import on the event loop."""


class Agent:
    def __init__(self, roots: Sequence[Path], host: Host) -> None:
        self.on_state: Callable[[], None] = lambda: None
        self.plan_mode = False
        """While True, every prompt is a plan, whatever its `Ask.plan`."""
        self.workspace = Workspace(roots)
        self.review = Review(self.workspace, host)
        self.configuration = Configuration(next(iter(roots), None), self._home(), host)
        self._host = host
        self.check = Check(self.workspace)
        self.feed = Feed(host, self.workspace, self.check, self.configuration.secrets)
        self.branches = Branches(self.review, host, self.spawn)
        self.conversations = Conversations(
            self.review, self.branches, self.configuration, self._home, host
        )
        self._briefing = Briefing(self.workspace, self.configuration.secrets())
        self._shell, self._mcp = Shell(self.workspace), McpServers()
        self._inbox: list[Ask] = []
        self._run: Run | None = None
        self._running: asyncio.Task[None] | None = None
        self._offer: asyncio.Task[None] | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        self.workspace.on_change = self._document_changed
        self.check.on_change = self.feed.proposal_changed
        repair_partial_writes(self.workspace.contains)

    @property
    def is_running(self) -> bool:
        return self._running is not None

    def start(self) -> None:
        """For an edge that stays: get ready for the first ask, and keep an eye on the disk."""
        self.spawn(self._warm())
        self.spawn(self._watch())
        self.spawn(self._watch_checked_files())
        self._offer = self.spawn(self._offer_to_restore())

    def set_roots(self, roots: Sequence[Path]) -> None:
        self.workspace.roots = tuple(roots)
        self.configuration.move_to(next(iter(roots), None), self._home())
        self.on_state()

    def ask(self, ask: Ask) -> bool:
        """Returns at once: True if the message joins a run that is under way."""
        if not ask.prompt.strip():
            raise PonderError("The prompt is empty. Say what you want done.")
        if len(ask.prompt) > LONGEST_PROMPT:
            raise PonderError("The prompt is over a million characters. Name a file instead.")
        self._inbox.append(replace(ask, plan=True) if self.plan_mode else ask)
        if queued := self.is_running:
            self.feed.remember(self.configuration.secrets().hide(Started(ask.prompt, "")))
        else:
            self._begin(ask.prompt, self._converse)
        return queued

    def redo(self, id: str) -> None:
        for document in self.workspace.documents.values():
            for hunk in document.under_review:
                if hunk.id == id:
                    prompt = (
                        f"I changed {self.workspace.name(document.path)} at line {hunk.start + 1}, "
                        "so your edit no longer fits. Redo it on today's text, keeping my change."
                    )
                    if self.workspace.can_quote(document):
                        prompt += f" It replaced:\n{''.join(hunk.old)}\nwith:\n{''.join(hunk.new)}"
                    self.ask(Ask(prompt, document.path, Selection(hunk.start, hunk.start, "")))
                    return
        raise PonderError("That is no pending hunk. Reject the change, and ask again.")

    def run_check(self) -> None:
        if self.is_running:
            raise PonderError("A run is under way. Wait for it, or cancel it.")
        self._begin("Run the check", self._check_alone)

    async def cancel(self) -> None:
        if offer := self._withdraw_offer():
            await asyncio.wait([offer])
        if task := self._running:
            await asyncio.sleep(0)  # A task that never started would send no `finished`.
            if not task.cancelling():
                task.cancel()
            await asyncio.wait([task])

    async def idle(self) -> None:
        while task := self._running or (self._offer and not self._offer.done() and self._offer):
            await asyncio.wait([task])

    async def accept(self, ids: Collection[str]) -> str:
        """Every accept comes through here: the user's, auto-accept's and that of `--apply`."""
        self.branches.require_same_branch()
        return await self._reviewed(self.review.accept(ids))

    async def reject(self, ids: Collection[str], reason: str = "") -> str:
        return await self._reviewed(self.review.reject(ids, reason))

    async def undo(self) -> str:
        return await self._reviewed(self.review.undo())

    async def undo_last_accept(self) -> str:
        """Of the whole project, whichever conversation made it."""
        if (id := await self.conversations.find_last_accept_id()) is None:
            raise PonderError("There is no accepted change to undo in this project.")
        await self.resume(id)
        if self.conversations.current.foreign_paths:
            raise PonderError("The last accept is of a workspace with more folders. Undo it there.")
        return await self._reviewed(self.review.undo(skip_reverted=False))

    async def rewind(self) -> str:
        await self.cancel()
        prompt = await self.conversations.rewind()
        events = self.feed.events
        while events and not (isinstance(last := events.pop(), Started) and last.prompt == prompt):
            pass
        self._start_afresh()
        return prompt

    async def new(self) -> None:
        await self.cancel()
        self.conversations.new()
        self.workspace.news.take()
        await self._switched()

    async def resume(self, id: str | None = None) -> None:
        await self.cancel()
        # Restored hunks are stored again, which must know the secrets.
        await self.configuration.scan_secrets(self.workspace.secret_scanner)
        if await self.conversations.resume(id):
            await self._switched()

    def set_auto_accept(self, enabled: bool) -> None:
        self.conversations.choose_auto_accept(enabled)
        self.on_state()

    async def close(self) -> None:
        await self.cancel()
        for task in self._tasks:
            task.cancel()
        async with self.review.turn:
            self._store_review_feedback()
            self.conversations.close()
        await asyncio.gather(self._shell.close(), self._mcp.close(), self.configuration.close())

    def spawn(self, job: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Background work, which ends with the agent."""
        task = asyncio.create_task(job)
        self._tasks.add(task)
        task.add_done_callback(self._task_done)
        return task

    def _task_done(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if isinstance(error := None if task.cancelled() else task.exception(), PonderError):
            self._host.tell(str(error))
        elif error:
            log.error("Background work failed", exc_info=error)

    def _withdraw_offer(self) -> asyncio.Task[None] | None:
        offer = self._offer
        return offer if offer and offer is not asyncio.current_task() and offer.cancel() else None

    def _begin(self, prompt: str, work: Callable[[], Awaitable[Ending]]) -> None:
        self._withdraw_offer()
        self.branches.set_running(True)
        self.check.expire_failure()
        self._running = self.spawn(self._as_run(prompt, work))
        self.on_state()

    async def _as_run(self, prompt: str, work: Callable[[], Awaitable[Ending]]) -> None:
        try:
            try:
                await self.configuration.ask_for_trust()
                has_piped_input = any(ask.piped for ask in self._inbox)
                await self.configuration.scan_secrets(
                    self.workspace.secret_scanner, has_piped_input
                )
            finally:
                self.feed.emit(Started(prompt, self.configuration.model_name() or ""))
            ending = await work()
        except asyncio.CancelledError:
            ending = Ending("cancelled", "Cancelled.")
        except PonderError as error:
            ending = Ending("failed", str(error))
        except Exception as error:
            log.exception("The run failed")
            ending = Ending("failed", f"ponder-lsp hit a fault of its own ({error!r}). Try again.")
        run, self._run, self._running = self._run, None, None
        self.branches.set_running(False)
        if run or ending.status != "done":
            self._keep_unread_messages(has_started=run is not None)
        self.conversations.store()
        self.feed.flush_proposal()
        self.feed.emit(Finished(ending.status, ending.message, run.usage if run else Usage()))
        self.on_state()
        if self._inbox:
            self._begin(self._inbox[0].prompt, self._converse)
        elif ending.may_continue and run:
            self._offer = self.spawn(self._offer_to_continue(ending.message, run.toolbox.plan))

    def _keep_unread_messages(self, has_started: bool) -> None:
        """What the user said as a run ended goes to the model with their next prompt."""
        conversation = self.conversations.current
        for ask in self._inbox:
            prompt = self.configuration.secrets().hide(ask.prompt)
            if has_started:
                conversation.mark()
                conversation.add(UserMessage(prompt))
            else:
                conversation.mark_unsent(prompt)
        self._inbox.clear()

    def _store_review_feedback(self) -> None:
        """The process that continues this conversation must tell the model of the review."""
        conversation = self.conversations.current
        if conversation.history.messages and (news := self.workspace.news.take()):
            with conversation.journal.keeping_its_date():
                conversation.add(self.configuration.secrets().hide(UserMessage("", news)))

    async def _converse(self) -> Ending:
        model, window = self.configuration.model()
        await self.configuration.close_retired()
        window.stated = await model.window(self.feed.listener())
        self.workspace.staged_ids.clear()
        self._run = Run(
            model,
            window,
            Toolbox(self._context(window), plan=False),
            self.conversations.for_a_run(),
            self._briefing,
            AutoAccept(self.review, self.branches, self.accept),
            self.check,
            self.feed,
            self._inbox,
        )
        self.on_state()
        return await react(self._run)

    async def _check_alone(self) -> Ending:
        self.check.invalidate()
        if failure := await self.check.verify(self._context(Window())):
            self.workspace.news.add(failure[:4000])
        return Ending("done", "The check failed." if failure else "The check passed.")

    def _context(self, window: Window) -> Context:
        configuration = self.configuration
        return Context(
            workspace=self.workspace,
            settings=configuration.settings(),
            secrets=configuration.secrets(),
            host=self._host,
            approvals=Approvals(self._host, configuration.decisions),
            shell=self._shell,
            mcp=self._mcp,
            emit=self.feed.emit,
            accept_all=lambda: self.accept(self.review.ids()),
            room=lambda: window.room,
        )

    async def _reviewed(self, job: Awaitable[str]) -> str:
        try:
            return await job
        finally:
            self.conversations.store()
            self.feed.flush_proposal()

    async def _switched(self) -> None:
        self.feed.events.clear()
        for event in retold(self.conversations.current.history.messages):
            self.feed.remember(event)
        self.check.forget()
        self._start_afresh()
        await self._shell.reset()

    def _start_afresh(self) -> None:
        self._briefing.forget()
        self.workspace.seen.clear()
        self.conversations.store()
        self.feed.flush_proposal()
        self.on_state()

    def _document_changed(self, document: Document) -> None:
        self.check.changed(document)
        self.branches.changed(document)
        self.conversations.changed(document.path)
        self.feed.proposal_changed(document.path)

    def _home(self) -> Path:
        return next(iter(self.workspace.roots or self.workspace.documents), NO_FOLDER)

    async def _warm(self) -> None:
        with contextlib.suppress(PonderError):
            await self.configuration.model()[0].warm()
        for library in NEEDED_SOON:
            await asyncio.to_thread(importlib.import_module, library)
        self._briefing.file_list()
        await self.configuration.scan_secrets(self.workspace.secret_scanner)

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(WATCH_SECONDS)
            for file in self.feed.proposal.files:
                self.workspace.document(Path(file.path))
                if file.new_path:  # Its target may have been taken.
                    self.feed.proposal_changed(Path(file.path))
            self.conversations.store()
            self.branches.poll()

    async def _watch_checked_files(self) -> None:
        while True:
            await asyncio.sleep(WATCH_SECONDS)
            if self.feed.proposal.files:
                await self.check.poll_disk()

    async def _offer_to_continue(self, reason: str, plan: bool) -> None:
        answer = await self._host.ask(
            Question(reason.partition(". ")[0] + ".", "", ("Stop", "Continue"))
        )
        if answer.choice == "Continue":
            self.ask(Ask("continue", plan=plan))

    async def _offer_to_restore(self) -> None:
        """The first conversation that is restored is resumed, and the others' hunks join it."""
        has_resumed = False
        for id in await self.conversations.find_pending_ids():
            try:
                choice = await self.conversations.offer_to_restore(id)
            except PonderError:
                continue  # Such as one that is open in another window.
            if choice is None:
                return
            if choice == RESTORE and has_resumed:
                await self.conversations.import_proposal(id)
            elif choice == RESTORE:
                has_resumed, auto_accept = True, self.conversations.auto_accept
                await self.resume(id)
                if self.conversations.auto_accept != auto_accept:
                    self.set_auto_accept(auto_accept)
