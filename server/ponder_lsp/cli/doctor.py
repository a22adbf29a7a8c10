"""`ponder-lsp doctor`: what is set and where, what works, and how to fix what does not."""

import asyncio
import time
from pathlib import Path

import click

from ponder_lsp import __version__
from ponder_lsp.agent.configuration import Configuration
from ponder_lsp.agent.wording import one_line
from ponder_lsp.cli.host import TerminalHost
from ponder_lsp.errors import PonderError
from ponder_lsp.events import Notice
from ponder_lsp.folders import config_folder, write_private
from ponder_lsp.models.model import Request, UserMessage
from ponder_lsp.settings.loading import KEYS, Loaded
from ponder_lsp.settings.project import project_folder
from ponder_lsp.settings.sources import NAMES
from ponder_lsp.workspace.shadow.environment import system_program
from ponder_lsp.workspace.shadow.shell import describe


def run(folder: Path) -> int:
    return asyncio.run(_Doctor(folder).examine())


class _Doctor:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._host = TerminalHost(as_json=False)
        self._configuration = Configuration(folder, folder, self._host)
        self._is_well = True

    async def examine(self) -> int:
        click.echo(f"ponder-lsp {__version__}; your settings are in {config_folder()}\n")
        await self._configuration.ask_for_trust()
        settings = self._configuration.settings()
        self._is_well = not self._configuration.loaded.problems
        self._list(self._configuration.loaded)
        try:
            shadow, interpreter = describe(self._folder, settings)
            self._report("shadow", shadow)
            self._report("commands", interpreter)
        except PonderError as error:
            self._report("shadow", str(error), ok=False)
        ripgrep = system_program("rg", [self._folder])
        self._report("search", ripgrep or "built in; install ripgrep for more speed")
        self._try_storing()
        await self._try_model()
        return 0 if self._is_well else 1

    def delta(self, text: str) -> None:
        """The model's reply does not matter, only that it comes."""

    def notice(self, text: str, percent: int | None = None) -> None:
        self._host.emit(Notice(text, percent))

    def _list(self, loaded: Loaded) -> None:
        values = {name: getattr(loaded.settings, name) for name in NAMES} | loaded.settings.keys
        for name, value in values.items():
            if isinstance(value, dict | tuple):
                value = ", ".join(value) or None
            shown = "not set" if value is None else "(a key)" if name in KEYS else str(value)
            origin = click.style(loaded.origins.get(name, "default"), dim=True)
            click.echo(f"{name:20} {one_line(loaded.secrets.hide(shown), 60):28} {origin}")
        click.echo()

    def _try_storing(self) -> None:
        folder = project_folder(self._folder)
        try:
            write_private(folder / "probe", "")
            (folder / "probe").unlink()
            self._report("storage", str(folder))
        except OSError as error:
            advice = "Conversations cannot be resumed until it is writable."
            self._report("storage", f"{folder}: {error.strerror}. {advice}", ok=False)

    async def _try_model(self) -> None:
        try:
            model, _ = self._configuration.model()
            window = await model.window(self)
            start = time.monotonic()
            await model.reply(Request("Reply with one word.", [UserMessage("Say ready.")]), self)
            took = time.monotonic() - start
            self._report(
                "model", f"{model.name} answered in {took:.1f} s; window {window:,} tokens"
            )
        except PonderError as error:
            self._report("model", str(error), ok=False)
        finally:
            await self._configuration.close()

    def _report(self, topic: str, text: str, ok: bool = True) -> None:
        self._is_well &= ok
        text = self._configuration.secrets().hide(text)
        self._host.display.line(
            f"{'ok  ' if ok else 'FAIL'} {topic:9}{text}", fg=None if ok else "red"
        )
