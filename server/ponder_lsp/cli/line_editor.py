"""Line editing in which a paste is one answer, whether or not the terminal brackets it."""

import asyncio
import re
import signal
from typing import TextIO

import click
from prompt_toolkit import PromptSession
from prompt_toolkit.input import create_input
from prompt_toolkit.input.typeahead import clear_typeahead
from prompt_toolkit.key_binding import KeyBindings, KeyPress, KeyPressEvent
from prompt_toolkit.keys import Keys
from prompt_toolkit.output import create_output
from prompt_toolkit.output.vt100 import Vt100_Output

WHITESPACE_KEYS = (Keys.ControlM, Keys.ControlJ, Keys.ControlI)


async def edit_line(
    keyboard: TextIO, prompt: str, idle_seconds: float, is_secret: bool = False
) -> str | None:
    """Returns the text once no input has followed a newline for `idle_seconds`. None at EOF."""
    terminal, output = create_input(keyboard), create_output(always_prefer_tty=True)
    if isinstance(output, Vt100_Output):
        output.enable_cpr = False  # A late cursor position report would be left for the shell.
    text_input = _TextInput(idle_seconds)
    session: PromptSession[str] = PromptSession(
        "> ",
        input=terminal,
        output=output,
        key_bindings=text_input.bindings,
        is_password=is_secret,
        enable_suspend=True,
    )
    try:
        # Raw mode comes first: canonical mode truncates long lines, and doubles each CRLF.
        with terminal.raw_mode():
            click.secho(prompt, bold=True, err=True)
            answer = await session.prompt_async(handle_sigint=False, set_exception_handler=False)
    except EOFError:
        return None
    finally:
        text_input.cancel_submit()
        clear_typeahead(terminal)
    return answer.strip()


class _TextInput:
    """Key bindings that distinguish Enter from a pasted newline by the input that follows it."""

    def __init__(self, idle_seconds: float) -> None:
        self._idle_seconds = idle_seconds
        self._pending_newlines = ""
        self._submit_timer: asyncio.TimerHandle | None = None
        self.bindings = KeyBindings()
        for key in (Keys.Any, *WHITESPACE_KEYS):
            self.bindings.add(key)(self._insert_text)
        # Raw mode turns off the terminal's own SIGINT.
        self.bindings.add(Keys.ControlC)(lambda _: signal.raise_signal(signal.SIGINT))

    def cancel_submit(self) -> None:
        if self._submit_timer:
            self._submit_timer.cancel()

    def _insert_text(self, event: KeyPressEvent) -> None:
        self.cancel_submit()
        # One insertion per key would copy the whole buffer for each character of a paste.
        characters, queue = [self._pending_newlines, event.data], event.key_processor.input_queue
        while queue and _is_text(queue[0]):
            characters.append(queue.popleft().data)
        received = "".join(characters)
        text = received.rstrip("\r\n")
        self._pending_newlines = received[len(text) :]
        event.current_buffer.insert_text(re.sub(r"\r\n?", "\n", text))
        if self._pending_newlines:
            self._submit_timer = asyncio.get_running_loop().call_later(
                self._idle_seconds, self._submit, event
            )

    @staticmethod
    def _submit(event: KeyPressEvent) -> None:
        if not event.app.is_done:
            event.app.exit(result=event.current_buffer.text)


def _is_text(key_press: KeyPress) -> bool:
    return key_press.key in WHITESPACE_KEYS or not isinstance(key_press.key, Keys)
