"""Reads the user's answers from the terminal, also when standard input is a pipe."""

import atexit
import contextlib
import os
import select
import sys
import time
from typing import TextIO

lazy from ponder_lsp.cli.line_editor import edit_line

if sys.platform == "win32":
    import msvcrt
else:
    import termios
    import tty

IDLE_SECONDS = 0.1
"""A terminal delivers a long paste in chunks, with shorter gaps than this."""


def open_keyboard() -> TextIO | None:
    """None when nobody is there: no question can be asked, so each answer is no."""
    keyboard = None
    if sys.stdin and sys.stdin.isatty():
        keyboard = sys.stdin
    elif sys.stderr.isatty():
        with contextlib.suppress(OSError):
            keyboard = open(_get_terminal_path(), errors="replace")  # noqa: SIM115
    if keyboard:
        # The shell would execute whatever is still unread.
        atexit.register(_discard_input, keyboard, 0)
    return keyboard


async def read_line(keyboard: TextIO, prompt: str, fresh: bool = False) -> str | None:
    """One answer, which has several lines if they were pasted. None at the end of input.

    With `fresh`, input that arrived before the prompt was shown is discarded.
    """
    if fresh:
        _discard_input(keyboard, IDLE_SECONDS)
    return await edit_line(keyboard, prompt, IDLE_SECONDS)


async def read_secret(keyboard: TextIO, prompt: str) -> str | None:
    """Like a fresh `read_line`, with the input masked."""
    _discard_input(keyboard, IDLE_SECONDS)
    return await edit_line(keyboard, prompt, IDLE_SECONDS, is_secret=True)


def _get_terminal_path() -> str:
    if sys.platform == "darwin":
        return os.ttyname(sys.stderr.fileno())  # kqueue cannot watch /dev/tty.
    return "CON" if sys.platform == "win32" else "/dev/tty"


def _discard_input(keyboard: TextIO, timeout: float) -> None:
    """Waits up to `timeout` seconds for input, then discards it until the terminal is idle."""
    if sys.platform == "win32":
        time.sleep(timeout)
        while msvcrt.kbhit():
            while msvcrt.kbhit():
                msvcrt.getwch()
            time.sleep(IDLE_SECONDS)
    else:
        with contextlib.suppress(OSError, ValueError, termios.error):
            if _is_background_job(descriptor := keyboard.fileno()):
                return
            # In canonical mode, a line without a newline cannot be read.
            attributes = tty.setcbreak(descriptor, termios.TCSANOW)
            try:
                while select.select([descriptor], [], [], timeout)[0] and os.read(descriptor, 4096):
                    timeout = IDLE_SECONDS
            finally:
                termios.tcsetattr(descriptor, termios.TCSANOW, attributes)


def _is_background_job(descriptor: int) -> bool:
    """The input then belongs to the foreground job, and touching it would suspend this one."""
    try:
        return os.tcgetpgrp(descriptor) != os.getpgrp()
    except OSError:
        return False  # It is not the controlling terminal, so job control does not apply.
