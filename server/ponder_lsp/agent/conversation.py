"""A conversation with its proposal and undo stack, stored as they change."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ponder_lsp.agent import records
from ponder_lsp.agent.history import History, Summary
from ponder_lsp.agent.journal import Journal
from ponder_lsp.agent.review_records import decode_record, encode_record
from ponder_lsp.errors import PonderError
from ponder_lsp.models.model import AssistantMessage, Message, ToolResult
from ponder_lsp.settings.secrets import Secrets
from ponder_lsp.workspace.snapshots import Snapshot
from ponder_lsp.workspace.undo_stack import Step


@dataclass(frozen=True)
class Mark:
    """How things stood before a prompt."""

    length: int
    files: dict[Path, Snapshot]
    """With only the hunks that were under review: a long day leaves many more."""
    ids: tuple[str, ...]
    """Of all hunks."""
    unsent_prompt: str | None = None
    """A prompt whose run could not start. Neither it nor its mark is in the journal."""


class Conversation:
    def __init__(
        self, journal: Journal, secrets: Callable[[], Secrets], warn: Callable[[str], None]
    ) -> None:
        self.journal = journal
        self.history = History()
        self.files: dict[Path, Snapshot] = {}
        self.foreign_paths: set[Path] = set()
        """Those of `files` that are outside this window's workspace. They stay as stored."""
        self.steps: list[Step] = []
        self.is_writing = False
        """The last step was being applied or undone."""
        self.branches: dict[Path, str] = {}
        """By workspace root, the git branch for which the pending hunks were made."""
        self.marks: list[Mark] = []
        self.auto_accept = False
        self.before_write: Callable[[], None] = lambda: None
        """Stores the proposal, which must never lag behind a message that speaks of it."""
        self._secrets = secrets
        self._warn = warn
        self._has_warned = False

    @property
    def pending_count(self) -> int:
        return sum(snapshot.pending for snapshot in self.files.values())

    def add(self, message: Message) -> None:
        self.before_write()
        self.history.add(message)
        self._write(records.tagged(message))

    def mask(self, upto: int) -> None:
        self._commit({"mask": upto})

    def summarise(self, upto: int, text: str) -> None:
        self._commit({"summary": text, "upto": upto})

    def mark(self) -> None:
        self.before_write()
        self._commit({"mark": True})

    def mark_unsent(self, prompt: str) -> None:
        self.before_write()
        self._append_mark(prompt)

    def rewind(self) -> tuple[str, Mark]:
        """Drop the last prompt and all since. Returns that prompt, and how things stood."""
        if not self.marks:
            raise PonderError("There is no prompt to rewind.")
        mark = self.marks[-1]
        if mark.unsent_prompt is not None:
            return mark.unsent_prompt, self.marks.pop()
        prompt = "".join(message.text for message in self.history.messages[mark.length :][:1])
        self._commit({"rewind": True})
        return prompt, mark

    def store_files(self, files: Iterable[tuple[Path, Snapshot | None]]) -> None:
        """Removals come last: a kill must not lose hunks that have moved to another path."""
        for path, now in sorted(files, key=lambda item: item[1] is None):
            if now != (before := self.files.get(path)):
                self._write_review_record(records.file_record(path, now, before))
                self._keep(path, now)

    def store_steps(self, steps: Sequence[Step], is_writing: bool = False) -> None:
        if (list(steps), is_writing) != (self.steps, self.is_writing):
            self._write_review_record(records.undo_record(steps, self.steps, is_writing))
            self.steps, self.is_writing = list(steps), is_writing

    def store_branches(self, branches: Mapping[Path, str]) -> None:
        if branches != self.branches:
            self._commit({"branches": {str(root): name for root, name in branches.items()}})

    def load(self) -> None:
        """Safe in a thread."""
        self.replay_records(self.journal.take())

    def replay_records(self, stored_records: Iterable[dict[str, Any]]) -> None:
        """A damaged record is passed over."""
        for record in stored_records:
            try:
                self._replay(record)
            except ValueError, LookupError, TypeError, AttributeError, OverflowError:
                continue

    def close_open_calls(self) -> None:
        for result in self.history.unanswered():
            self.add(result)

    def _commit(self, record: dict[str, Any]) -> None:
        self._replay(record)
        self._write(record)

    def _replay(self, record: dict[str, Any]) -> None:
        history = self.history
        match record:
            case {"mask": int(upto)}:
                history.mask(upto)
            case {"summary": str(text), "upto": int(upto)}:
                if not isinstance(history.messages[upto], ToolResult) and upto >= 0:
                    history.summary = Summary(upto, text)
            case {"mark": True}:
                self._append_mark()
            case {"rewind": True}:
                history.truncate(self.marks.pop().length)
            case {"file": str(name)}:
                record, path = decode_record(record, self._secrets()), Path(name)
                self._keep(path, records.read_file_record(record, self.files.get(path)))
            case {"undo": list()}:
                record = decode_record(record, self._secrets())
                self.steps = records.read_undo_record(record, self.steps)
                self.is_writing = bool(self.steps and record.get("writing"))
            case {"branches": dict(branches)}:
                self.branches = {Path(root): str(name) for root, name in branches.items()}
            case _:
                self._replay_message(records.untagged(record, records.MESSAGES))

    def _append_mark(self, unsent_prompt: str | None = None) -> None:
        files = {path: file.undecided() for path, file in self.files.items()}
        ids = tuple(hunk.id for file in self.files.values() for hunk in file.hunks)
        self.marks.append(Mark(len(self.history.messages), files, ids, unsent_prompt))

    def _replay_message(self, message: Message) -> None:
        """Providers refuse a history in which calls and results do not pair up."""
        history = self.history
        unanswered = history.unanswered()
        if isinstance(message, ToolResult):
            if unanswered and unanswered[0].call_id == message.call_id:
                history.add(message)
        elif history.messages or not isinstance(message, AssistantMessage):
            for item in (*unanswered, message):
                history.add(item)

    def _keep(self, path: Path, snapshot: Snapshot | None) -> None:
        if snapshot:
            self.files[path] = snapshot
        else:
            self.files.pop(path, None)

    def _write(self, record: dict[str, Any]) -> None:
        self._append(records.dump_record(self._secrets().hide(record, keep_approved=False)))

    def _write_review_record(self, record: dict[str, Any]) -> None:
        self._append(*encode_record(record, self._secrets()))

    def _append(self, line: str, as_attachment: bool = False) -> None:
        try:
            self.journal.append(line, as_attachment)
        except OSError as error:
            if not self._has_warned:
                self._has_warned = True
                self._warn(
                    f"This conversation cannot be stored in {self.journal.path.parent} "
                    f"({error.strerror}). It works, and is stored as soon as that is possible."
                )
