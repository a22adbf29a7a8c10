"""What the editor knows, sent along with a prompt so that a small edit takes one round trip."""

import contextlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path

from ponder_lsp.agent.fitting import clipped
from ponder_lsp.agent.prompt import instructions
from ponder_lsp.errors import PonderError
from ponder_lsp.settings.secrets import Secrets
from ponder_lsp.tools.reading import shareable_text
from ponder_lsp.workspace.secret_files import is_secret
from ponder_lsp.workspace.text import Lines
from ponder_lsp.workspace.workspace import Workspace

MENTION = re.compile(r"""(?<![\w/@])@(?:"([^"\n]+)"|(\S+))""")
FILE_NAME = re.compile(r"(?<![\w./\\-])[\w./\\-]{1,200}\.[A-Za-z]\w{0,9}\b")
UNASKED_FILE = 16_000
"""Characters of a file that is open or named in passing. One named with `@` may fill the room."""
MOST_NAMED = 4
LISTED_FILES = 60
LIST_CHARACTERS = 700
MOST_DIAGNOSTICS = 20
PLAN = "Plan mode: look around and answer, but change nothing."


@dataclass(frozen=True)
class Selection:
    first: int
    last: int
    """Lines, from 0, both included."""
    text: str
    """Empty for a cursor."""


@dataclass(frozen=True)
class Ask:
    prompt: str
    path: Path | None = None
    selection: Selection | None = None
    diagnostics: tuple[str, ...] = ()
    plan: bool = False
    piped: str = ""


class Briefing:
    """Says nothing twice in a conversation, unless it has changed."""

    def __init__(self, workspace: Workspace, secrets: Secrets) -> None:
        self._workspace, self._secrets = workspace, secrets
        self._told: dict[object, int] = {}

    def forget(self) -> None:
        self._told.clear()

    def context(self, ask: Ask, plan: bool, room: int) -> str:
        workspace = self._workspace
        workspace.secret_scanner.scan_documents(self._secrets)
        parts = [self._once("files", self.file_list()), self._once("open", self._open_files())]
        if ask.path:
            parts += self._current(ask, ask.path, min(room, UNASKED_FILE))
        left = 2 * room - sum(map(len, parts))
        for path, most in dict(self._named(ask.prompt, room)).items():
            if path != ask.path or most > UNASKED_FILE:
                parts.append(self._file(path, min(most, left), 0 if most == room else None))
                left -= len(parts[-1])
        if ask.piped:
            parts.append(f"<input>\n{clipped(self._secrets.hide(ask.piped), room)}\n</input>")
        if plan or "plan" in self._told:
            parts.append(PLAN if plan else self._once("plan", "Plan mode is over."))
            self._told.update({"plan": 0} if plan else {})
        return "\n".join(filter(None, [*parts, workspace.news.take()]))

    def file_list(self) -> str:
        workspace = self._workspace
        paths = (path for path in workspace.walk() if not is_secret(path))
        names = [workspace.name(path) for path in islice(paths, LISTED_FILES + 1)]
        rows = []
        for folder, group in groupby(names[:LISTED_FILES], lambda name: name.rpartition("/")[0]):
            files = ",".join(name.rpartition("/")[2] for name in group)
            rows.append(
                f"{folder}/{{{files}}}"
                if folder and "," in files
                else f"{folder}/{files}".lstrip("/")
            )
        text = " ".join(rows)
        if len(names) > LISTED_FILES or len(text) > LIST_CHARACTERS:
            folders = " ".join(f"{workspace.name(folder)}/" for folder in workspace.folders()[:30])
            text = (
                f"{text[:LIST_CHARACTERS].rpartition(',')[0] or text[:LIST_CHARACTERS]}… {folders}"
            )
        return f"Files: {text or 'none'}"

    def _open_files(self) -> str:
        workspace = self._workspace
        names = [
            workspace.name(path)
            for path, document in workspace.documents.items()
            if document.buffer and workspace.contains(path) and not is_secret(path)
        ]
        return f"Open: {', '.join(names[-15:])}" if names else ""

    def _current(self, ask: Ask, path: Path, most: int) -> Iterator[str]:
        workspace, selection = self._workspace, ask.selection
        if shareable_text(workspace, path) is None:
            return
        for folder in reversed(path.parents):
            if workspace.roots and workspace.contains(folder) and folder not in workspace.roots:
                with contextlib.suppress(PonderError):
                    yield self._once(folder, instructions(workspace, self._secrets, folder, most))
        yield self._file(path, most, selection.first if selection else 0)
        place = f"The user is in {workspace.name(path)}"
        if selection and selection.text:
            lines = f"lines {selection.first + 1}-{selection.last + 1}"
            text = clipped(self._redact_selection(path, selection), most)
            yield f"{place}, with {lines} selected:\n{text}"
        else:
            yield f"{place}, line {selection.first + 1}." if selection else f"{place}."
        if ask.diagnostics:
            diagnostics = self._secrets.hide(ask.diagnostics[:MOST_DIAGNOSTICS])
            yield "\n".join(["Diagnostics:", *(message[:500] for message in diagnostics)])

    def _redact_selection(self, path: Path, selection: Selection) -> str:
        """Whole lines where they contain a secret, as the selection may end inside it."""
        lines = "".join(self._workspace.document(path).lines[selection.first : selection.last + 1])
        return str(self._secrets.hide(lines if self._secrets.find_spans(lines) else selection.text))

    def _named(self, prompt: str, room: int) -> Iterator[tuple[Path, int]]:
        """Files that the prompt names, each with how much of it may be shown."""
        names = list(dict.fromkeys(FILE_NAME.findall(prompt[:20_000])))[:20]
        for path in islice(filter(None, map(self._find, names)), MOST_NAMED):
            yield path, min(room - 1, UNASKED_FILE)
        for quoted, word in MENTION.findall(prompt)[:100]:
            if found := self._find(quoted or word) or self._find(word.rstrip(".,;:!?)'\"`")):
                yield found, room

    def _find(self, name: str) -> Path | None:
        workspace = self._workspace
        try:
            path = workspace.resolve(name)
        except PonderError:
            return None
        if workspace.contains(path) and not os.path.isdir(path) and workspace.holder(path):
            return path
        alike = [p for p in islice(workspace.walk(), 300) if p.name == name]
        return workspace.resolve(str(alike[0])) if len(alike) == 1 else None

    def _file(self, path: Path, most: int, around: int | None) -> str:
        """All of a file if it fits; otherwise the part around a line, if one is given."""
        workspace = self._workspace
        lines = shareable_text(workspace, path)
        if lines is None:
            return ""
        start, end = _stretch(lines, around or 0, most)
        is_whole = end - start == len(lines)
        if not is_whole and (around is None or start == end):
            return ""
        workspace.saw(path, lines, start, end)
        part = "" if is_whole else f' lines="{start + 1}-{end} of {len(lines)}"'
        text = "".join(lines[start:end]).replace("\r\n", "\n")
        return self._once(path, f'<file path="{workspace.name(path)}"{part}>\n{text}</file>')

    def _once(self, topic: object, text: str) -> str:
        told, self._told[topic] = self._told.get(topic), hash(text)
        return "" if told == hash(text) else text


def _stretch(lines: Lines, around: int, most: int) -> tuple[int, int]:
    """As many lines around one as fit."""
    start = end = min(around, len(lines))
    while start or end < len(lines):
        upward = start > 0 and (end == len(lines) or around - start < end - around)
        most -= len(lines[start - 1 if upward else end])
        if most < 0:
            break
        start, end = (start - 1, end) if upward else (start, end + 1)
    return start, end
