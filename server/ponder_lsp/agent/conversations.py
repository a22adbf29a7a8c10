"""A project's stored conversations, and the open one. The proposal stays with the window."""

import asyncio
from collections.abc import Callable, Collection
from dataclasses import replace
from itertools import islice
from pathlib import Path

from ponder_lsp.agent.branches import Branches
from ponder_lsp.agent.configuration import Configuration
from ponder_lsp.agent.conversation import Conversation
from ponder_lsp.agent.conversation_index import IndexEntry, read_index
from ponder_lsp.agent.journal import Journal, Listing, listings
from ponder_lsp.errors import PonderError
from ponder_lsp.host import Host, Question
from ponder_lsp.settings.project import project_folder
from ponder_lsp.workspace import snapshots
from ponder_lsp.workspace.hunks import UNDER_REVIEW
from ponder_lsp.workspace.recovery import recover_snapshots
from ponder_lsp.workspace.review import Review

RESTORE, DISCARD = "Restore", "Discard"
MOST_LISTED = 100


class Conversations:
    def __init__(
        self,
        review: Review,
        branches: Branches,
        configuration: Configuration,
        home: Callable[[], Path],
        host: Host,
    ) -> None:
        self._review, self._workspace, self._branches = review, review.workspace, branches
        self._configuration, self._home, self._host = configuration, home, host
        self._changed: set[Path] = set()
        self._auto_accept: bool | None = None
        self._superseded: list[Conversation] = []
        """Each keeps its stored proposal until the current conversation has stored it."""
        self.current = self._opened(None)
        self.current.before_write = review.stack.store = self.store
        review.stack.require_durable = self._require_durable

    @property
    def auto_accept(self) -> bool:
        chosen = self._auto_accept
        return self._configuration.loaded.settings.auto_accept if chosen is None else chosen

    def choose_auto_accept(self, enabled: bool) -> None:
        self._auto_accept = self.current.auto_accept = enabled

    def for_a_run(self) -> Conversation:
        # A lone file, which names the project, is only known once it is open.
        self.current.journal.relocate(self._folder())
        self.current.auto_accept = self.auto_accept
        return self.current

    def changed(self, path: Path) -> None:
        self._changed.add(path)

    def store(self) -> None:
        changed, self._changed = self._changed, set()
        documents, stack, current = self._workspace.documents, self._review.stack, self.current
        current.store_files(
            (path, snapshots.snapshot(documents[path]) if path in documents else None)
            for path in changed - current.foreign_paths
        )
        if current.files:
            current.store_branches(self._branches.origins)
        current.store_steps(stack.steps, stack.is_writing)
        if self._superseded and not self._flush_journal():
            while self._superseded:
                self._release(self._superseded.pop())

    def listed(self) -> list[Listing]:
        return list(islice(listings(self._folder()), MOST_LISTED))

    async def find_pending_ids(self) -> list[str]:
        """Of the other conversations that hold pending hunks, the newest first."""
        own = {conversation.journal.id for conversation in (self.current, *self._superseded)}
        return [e.id for e in await self._read_index() if e.pending_count and e.id not in own]

    async def find_last_accept_id(self) -> str | None:
        """Of the conversation that holds the project's last accept."""
        accepts = [
            (e.accept_timestamp, e.id) for e in await self._read_index() if e.accept_timestamp
        ]
        return max(accepts)[1] if accepts else None

    def new(self) -> None:
        self._switch_to(self._opened(None))

    async def resume(self, id: str | None) -> bool:
        """False if that conversation is the open one."""
        own = self.current.journal.id
        if id is None:
            ids = (listing.id for listing in listings(self._folder()))
            id = next((i for i in ids if i != own or self.current.history.messages), None)
        if id is None:
            raise PonderError("There is no conversation to resume in this project.")
        if id == own:
            return False
        conversation = next((c for c in self._superseded if c.journal.id == id), None)
        if conversation:
            self._superseded.remove(conversation)
        else:
            conversation = await self._restore_proposal(id)
            conversation.close_open_calls()
        self._switch_to(conversation)
        return True

    async def import_proposal(self, id: str) -> None:
        """Move another conversation's hunks and undo steps into the open one."""
        self._superseded.append(await self._restore_proposal(id))
        self.store()

    async def rewind(self) -> str:
        async with self._review.turn:
            prompt, mark = self.current.rewind()
            snapshots.rewind(self._workspace, mark.files, set(mark.ids))
        return prompt

    async def offer_to_restore(self, id: str) -> str | None:
        """Returns the choice; None if dismissed. Raises if `id` has nothing to restore here."""
        conversation = await self._loaded(id)
        conversation.journal.close()
        paths = self._filter_restorable(conversation.files)
        if not (count := sum(conversation.files[path].pending for path in paths)):
            raise PonderError(f"Conversation {id} has no pending hunk in this workspace.")
        listed = {listing.id: listing.title for listing in await asyncio.to_thread(self.listed)}
        which = "your last" if id == next(iter(listed), None) else "an earlier"
        title = f"Restore {count} pending change{'s' * (count > 1)} from {which} conversation?"
        answer = await self._host.ask(Question(title, listed.get(id, ""), (RESTORE, DISCARD)))
        if answer.choice == DISCARD:
            self._discard_pending(await self._loaded(id))
        return answer.choice

    def close(self) -> None:
        self.store()
        for conversation in (self.current, *self._superseded):
            conversation.journal.close()

    async def _restore_proposal(self, id: str) -> Conversation:
        async with self._review.turn:
            conversation = await self._loaded(id)
            files = self._recover_files(conversation)
            restorable = self._filter_restorable(files)
            conversation.foreign_paths = {path for path in files if path.is_absolute()} - restorable
            snapshots.restore(self._workspace, {path: files[path] for path in restorable})
            self._branches.restore_origins(conversation.branches)
            self._review.stack.merge_steps(conversation.steps)
            return conversation

    def _recover_files(self, conversation: Conversation) -> dict[Path, snapshots.Snapshot]:
        if not conversation.is_writing:
            return conversation.files
        return recover_snapshots(self._workspace, conversation.files, conversation.steps[-1])

    def _filter_restorable(self, paths: Collection[Path]) -> set[Path]:
        """An untitled buffer's name means another buffer by now."""
        workspace = self._workspace
        return {
            p for p in paths if p.is_absolute() and (workspace.contains(p) or not workspace.roots)
        }

    def _switch_to(self, conversation: Conversation) -> None:
        self._superseded.append(self.current)
        self.current, self._auto_accept = conversation, None
        conversation.before_write = self.store
        self._changed |= {*self._workspace.documents, *conversation.files}
        self.store()

    def _release(self, conversation: Conversation) -> None:
        paths = conversation.files.keys() - conversation.foreign_paths
        with conversation.journal.keeping_its_date():
            conversation.store_files((path, None) for path in paths)
            conversation.store_steps([])
        conversation.journal.close()

    def _discard_pending(self, conversation: Conversation) -> None:
        """Accepted hunks stay, so that they can still be undone."""
        files = self._recover_files(conversation)
        with conversation.journal.keeping_its_date():
            for path in self._filter_restorable(files):
                hunks = tuple(h for h in files[path].hunks if h.state not in UNDER_REVIEW)
                decided = replace(files[path], hunks=hunks, operation=None)
                conversation.store_files([(path, decided if hunks else None)])
            conversation.store_steps(conversation.steps)
        conversation.journal.close()

    def _require_durable(self) -> None:
        if error := self._flush_journal():
            raise PonderError(
                f"Nothing was written, because the undo record cannot be stored in "
                f"{self.current.journal.path.parent} ({error.strerror}). Free some space, or set "
                "XDG_STATE_HOME to a writable directory."
            )

    def _flush_journal(self) -> OSError | None:
        try:
            self.current.journal.flush(sync=True)
        except OSError as error:
            return error
        return None

    async def _read_index(self) -> list[IndexEntry]:
        return await asyncio.to_thread(read_index, self._folder())

    async def _loaded(self, id: str) -> Conversation:
        self._configuration.settings()
        conversation = self._opened(id)
        loading = asyncio.ensure_future(asyncio.to_thread(conversation.load))
        try:
            await asyncio.shield(loading)
        except asyncio.CancelledError:
            await asyncio.gather(loading, return_exceptions=True)
            conversation.journal.close()
            raise
        return conversation

    def _opened(self, id: str | None) -> Conversation:
        journal = Journal(self._folder(), id)
        return Conversation(journal, self._configuration.secrets, self._host.tell)

    def _folder(self) -> Path:
        return project_folder(self._home()) / "conversations"
