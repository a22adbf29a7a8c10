"""Which of a project's conversations hold pending hunks, and which made the last accept."""

import json
from contextlib import suppress
from dataclasses import astuple, dataclass
from pathlib import Path

from ponder_lsp.agent.conversation import Conversation
from ponder_lsp.agent.journal import Journal, find_journals, remove_orphaned_attachments
from ponder_lsp.errors import PonderError
from ponder_lsp.folders import write_private
from ponder_lsp.settings.secrets import Secrets


@dataclass(frozen=True)
class IndexEntry:
    id: str
    journal_size: int
    """A journal only grows, so an entry is current while this matches."""
    pending_count: int
    accept_timestamp: float | None


def read_index(directory: Path) -> list[IndexEntry]:
    """The newest conversation first. Safe in a thread. `index.json` is only a cache."""
    cache_path, cached = directory / "index.json", {}
    with suppress(OSError, ValueError, TypeError, LookupError):
        cached = {row[0]: IndexEntry(*row) for row in json.loads(cache_path.read_bytes())}
    entries = []
    for path, status in find_journals(directory):
        entry = cached.get(path.stem)
        with suppress(OSError, PonderError):
            if entry is None or entry.journal_size != status.st_size:
                entry = _create_entry(path, status.st_size, status.st_mtime)
            entries.append(entry)
    if set(entries) != set(cached.values()):
        with suppress(OSError):
            write_private(cache_path, json.dumps([astuple(entry) for entry in entries]))
    remove_orphaned_attachments(directory)
    return entries


def _create_entry(path: Path, size: int, modified_time: float) -> IndexEntry:
    journal = Journal(path.parent, path.stem)
    conversation = Conversation(journal, Secrets, lambda warning: None)
    conversation.replay_records(journal.read_records("file", "undo"))
    # A step of release 0.1.0 has no timestamp.
    timestamp = (conversation.steps[-1].timestamp or modified_time) if conversation.steps else None
    return IndexEntry(path.stem, size, conversation.pending_count, timestamp)
