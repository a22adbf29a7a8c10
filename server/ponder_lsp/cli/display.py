"""Events as a person reads them in a terminal."""

import shutil
import sys
from collections.abc import Iterable

import click
lazy from rich.console import Console
lazy from rich.markdown import Markdown

from ponder_lsp.agent.wording import headline, inert, one_line, usage_text
from ponder_lsp.events import (
    Action,
    Answer,
    Delta,
    Event,
    Finished,
    Notice,
    Observation,
    Output,
    Thought,
)

COLOURS = {"+": "green", "-": "red", "@": "cyan"}
FAILURE_LINES = 8
BAR = 24


class Display:
    def __init__(self) -> None:
        self._is_terminal = sys.stdout.isatty()
        self._has_status = False
        self._stream = ""
        self._has_streamed_output = self._is_mid_line = False

    def show(self, event: Event) -> None:
        match event:
            case Delta(text):
                self._stream = (self._stream + text)[-400:]
                self._status(" ".join(self._stream.split())[-self._width() :])
            case Notice(text, int(percent)) if self._is_terminal:
                done = BAR * percent // 100
                self._status(f"{'█' * done}{'░' * (BAR - done)} {percent:3}% {text}")
            case Notice(text, percent):
                if percent is None or percent % 10 == 0:
                    self.line(text if percent is None else f"{text} {percent}%", fg="yellow")
            case Thought(text):
                self.line(text, dim=True, italic=True)
            case Action():
                self.line(f"● {headline(event)}", fg="blue", bold=True)
            case Output(text):
                self._output(text)
            case Observation():
                self._observation(event)
            case Answer(text):
                self._answer(text)
            case Finished(status, message, usage):
                if message:
                    self.line(message, fg="red" if status == "failed" else "yellow", err=True)
                if usage.requests:
                    self.line(usage_text(usage), dim=True)

    def line(self, text: str = "", err: bool = False, **style: str | bool | None) -> None:
        self.clear()
        click.secho(inert(text), err=err, **style)  # type: ignore[arg-type]

    def diff(self, rows: Iterable[str], header: bool = False) -> None:
        self.clear()
        styled = (
            click.style(
                inert(row), fg=None if header else COLOURS.get(row[:1]), bold=header or None
            )
            for row in rows
        )
        click.echo("".join(f"{row}\n" for row in styled), nl=False)

    def clear(self) -> None:
        if self._has_status or self._is_mid_line:
            click.echo("\r\033[K" if self._has_status else "\n", nl=False)
        self._has_status = self._is_mid_line = False
        self._stream = ""

    def _status(self, text: str) -> None:
        """One line that the next replaces."""
        if self._is_terminal:
            click.echo(f"\r\033[K{click.style(one_line(text, self._width()), dim=True)}", nl=False)
            self._has_status = True

    def _output(self, text: str) -> None:
        if self._has_status:
            self.clear()
        margin = "" if self._is_mid_line else "  "
        body = inert(text).removesuffix("\n").replace("\n", "\n  ")
        self._has_streamed_output, self._is_mid_line = True, not text.endswith("\n")
        click.secho(margin + body, nl=not self._is_mid_line, dim=True)

    def _observation(self, event: Observation) -> None:
        lines = event.text.strip().split("\n")
        if self._has_streamed_output:
            lines = [line for line in lines if line.startswith("[")] or [
                "Done." if event.ok else "Failed."
            ]
        elif event.ok and len(lines) > 2:
            lines = [f"{len(lines)} lines"]
        self._has_streamed_output = False
        for line in lines[:FAILURE_LINES]:
            self.line(f"  {line[:300]}", fg=None if event.ok else "red", dim=event.ok)

    def _answer(self, text: str) -> None:
        self.line()
        if self._is_terminal:
            Console().print(Markdown(inert(text), hyperlinks=False))
        else:
            self.line(text)

    @staticmethod
    def _width() -> int:
        return max(shutil.get_terminal_size().columns - 2, 20)
