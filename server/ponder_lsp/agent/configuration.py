"""Today's settings and the model that they name, read again whenever a source changes."""

import contextlib
import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from ponder_lsp import logs
from ponder_lsp.agent.fitting import Window
from ponder_lsp.errors import PonderError
from ponder_lsp.host import Host, Question
from ponder_lsp.models.connect import connect
from ponder_lsp.models.model import Model
from ponder_lsp.settings import loading
from ponder_lsp.settings.project import Decisions
from ponder_lsp.settings.schema import Settings
from ponder_lsp.settings.secrets import Secrets
from ponder_lsp.workspace.secret_scanner import SecretScanner

TRUST, IGNORE = "Trust these values", "Ignore them"
EDITOR, FLAGS = "the editor's settings", "your choice"
SECRET_COPIES = "secret_copies"


class Configuration:
    def __init__(self, root: Path | None, home: Path, host: Host) -> None:
        """`home` is what the project's decisions are stored under: its root, or a lone file."""
        self.decisions = Decisions(home)
        self._root, self._host = root, host
        self._overrides: dict[str, Mapping[str, Any]] = {EDITOR: {}, FLAGS: {}}
        self._stamps: object = None
        self._said: set[str] = set()
        self._model: tuple[Settings, Model, Window] | None = None
        self._retired: list[Model] = []
        self.loaded = loading.Loaded(Settings.model_construct(), {}, (), (), Secrets())
        self._secrets = Secrets()

    def move_to(self, root: Path | None, home: Path) -> None:
        self._root, self.decisions, self._stamps = root, Decisions(home), None

    def override(self, label: str, table: Mapping[str, Any]) -> None:
        self._overrides[label], self._stamps = table, None

    def secrets(self) -> Secrets:
        """The one redaction of this process. It outlasts a reload of the settings."""
        return self._secrets

    async def scan_secrets(self, scanner: SecretScanner, is_full: bool = False) -> None:
        """Before a run. `is_full` is for text from another program, such as `git diff`."""
        scanner.on_copy = partial(self.decisions.add, SECRET_COPIES)
        with contextlib.suppress(PonderError):
            scanner.restore_copies(self.decisions.get(SECRET_COPIES))
        await scanner.scan(self._secrets, is_full, history=is_full)

    def settings(self) -> Settings:
        stamps = [_stamp(path) for path in loading.files(self._root)]
        if stamps != self._stamps:
            self.loaded = loading.load(self._root, self.decisions, self._overrides)
            self._stamps = stamps
            self._secrets.set_keys(self.loaded.secrets.values)
            logs.configure(self.loaded.settings.log_level, self._secrets.hide)
            for problem in self.loaded.problems:
                self._say_once(problem)
        return self.loaded.settings

    async def ask_for_trust(self) -> None:
        self.settings()
        for waiting in self.loaded.untrusted:
            if waiting.digest in self._said:
                continue
            title = f"Trust {waiting.label}? It can run programs, or send your code elsewhere."
            answer = await self._host.ask(
                Question(title, waiting.description, (TRUST, IGNORE), "approval")
            )
            self._said.add(waiting.digest)
            if answer.choice is None:
                self._say_once(
                    f"Some settings in {waiting.label} are ignored until you trust them."
                )
            else:
                self.decisions.add(
                    "trusted" if answer.choice == TRUST else "distrusted", waiting.digest
                )
                self._stamps = None

    def model(self) -> tuple[Model, Window]:
        settings = self.settings()
        if self._model is None or self._model[0] != settings:
            model = connect(settings)
            self._retired += [self._model[1]] if self._model else []
            self._model = (settings, model, Window())
        return self._model[1:]

    def model_name(self) -> str | None:
        try:
            return self.model()[0].name
        except PonderError:
            return None

    async def close_retired(self) -> None:
        """For when no run is using one."""
        while self._retired:
            await self._retired.pop().close()

    async def close(self) -> None:
        self._retired += [self._model[1]] if self._model else []
        self._model = None
        await self.close_retired()

    def _say_once(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self._host.tell(text)


def _stamp(path: Path) -> tuple[int, int] | None:
    with contextlib.suppress(OSError):
        status = os.stat(path)
        return status.st_mtime_ns, status.st_size
    return None
