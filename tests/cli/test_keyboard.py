"""Pasted and unread input, with a real shell on a real pseudoterminal."""

import asyncio
import os
import pty
import select
import subprocess
import time

import pytest

from ponder_lsp.cli.keyboard import read_line
from ponder_lsp.models.presets import PRESETS
from tests.harness.machine import PROGRAM, make_files
from tests.harness.model import KEY, Gate, call, finish, replace

SHELL_PROMPT = "shell-ready$"
SHELL_COMMAND = "touch executed"
LINES = ["Explain this:", "\tindented é", SHELL_COMMAND, "", "last line"]
EDIT = [replace("a.txt", "old", "new"), finish()]


class InteractiveShell:
    def __init__(self, directory, environment):
        self.directory = directory
        self.descriptor, secondary = pty.openpty()
        os.set_blocking(self.descriptor, False)
        self.process = subprocess.Popen(
            ["env", "--default-signal", "bash", "--norc", "-i"],
            cwd=directory,
            env=environment | {"PS1": SHELL_PROMPT, "TERM": "xterm"},
            preexec_fn=lambda: os.login_tty(secondary),
        )
        os.close(secondary)
        self.output, self._offset = b"", 0
        self.wait_for(SHELL_PROMPT)

    def send(self, text):
        """Reads meanwhile, as a terminal does, so that the echo of a long text cannot block."""
        data = text.encode()
        while data:
            readable, writable, _ = select.select([self.descriptor], [self.descriptor], [], 60)
            assert readable or writable, self.output
            if readable:
                self.output += os.read(self.descriptor, 65536)
            if writable:
                data = data[os.write(self.descriptor, data) :]

    def wait_for(self, text):
        while (index := self.output.find(text.encode(), self._offset)) < 0:
            assert select.select([self.descriptor], [], [], 30)[0], self.output
            self.output += os.read(self.descriptor, 65536)
        self._offset = index + len(text)

    def answer(self, prompt, text):
        self.wait_for(prompt)
        self.send(text)

    def start(self, arguments):
        self.send(f"{PROGRAM} {arguments}\r")

    def assert_clean_exit(self, exit_code=0):
        self.answer(SHELL_PROMPT, "echo status=$?.\r")
        self.wait_for(SHELL_PROMPT)
        assert f"\rstatus={exit_code}.".encode() in self.output, self.output
        assert not (self.directory / "executed").exists()
        assert b"Traceback" not in self.output


@pytest.fixture
def shell(project, environment):
    make_files(project, {"a.txt": "old\n"})
    shell = InteractiveShell(project, environment)
    yield shell
    os.close(shell.descriptor)
    shell.process.kill()
    shell.process.wait()


@pytest.mark.parametrize(
    ("lines", "newline", "template"),
    [
        (LINES, "\r", "{}\r"),
        (LINES, "\n", "{}\n"),
        (LINES, "\r\n", "{}\r\n"),
        (LINES, "\r\n", "\x1b[200~{}\r\n\x1b[201~\r"),
        (["word " * 4000, *LINES], "\r", "{}\r"),
    ],
    ids=["cr", "lf", "crlf", "bracketed", "long"],
)
def test_ask_multiline_paste_is_one_prompt(shell, model, lines, newline, template):
    model.script("Explained.")
    shell.start("ask")

    shell.answer("What shall I do?", template.format(newline.join(lines)))

    shell.assert_clean_exit()
    assert len(model.requests) == 1 and "\n".join(lines) in model.sent()


def test_ask_paste_without_final_newline_waits_for_enter(shell, model):
    model.script("Explained.")
    shell.start("ask")

    shell.answer("What shall I do?", f"first\r{SHELL_COMMAND}\rtail")
    shell.wait_for("tail")
    time.sleep(0.3)
    shell.send("x\x7f typed\r")

    shell.assert_clean_exit()
    assert f"first\n{SHELL_COMMAND}\ntail typed" in model.sent()


def test_ask_paste_at_questions_answers_no_later_question(shell, model, project):
    command = call("run_command", command="touch approved", in_place=True)
    questions = [call("ask_user", question=text, options=["a", "b"]) for text in ("One?", "Two?")]
    model.script(questions, command, EDIT)
    shell.start("ask Edit.")

    shell.answer("your own answer", f"first\r1\ry\r{SHELL_COMMAND}\r")
    shell.answer("your own answer", "second\r")
    shell.answer("a reason to deny", f"1\ry\r{SHELL_COMMAND}\r")
    shell.answer("Apply?", f"y\r{SHELL_COMMAND}\r")
    shell.answer("Apply?", "n\r")

    shell.assert_clean_exit()
    assert f"first\n1\ny\n{SHELL_COMMAND}" in model.sent(1)
    assert "answered: second" in model.sent(1)
    assert os.listdir(project) == ["a.txt"] and (project / "a.txt").read_text() == "old\n"


def test_ask_input_during_run_does_not_answer_apply(shell, model, project):
    model.script(gate := Gate(EDIT))
    shell.start("ask Edit.")
    gate.wait()

    shell.send("y\r")
    gate.open()
    shell.answer("Apply?", "l\r")

    shell.assert_clean_exit()
    assert (project / "a.txt").read_text() == "old\n"


@pytest.mark.parametrize("arguments", ["ask Hi.", "ask --json Hi.", "ask Hi. </dev/null"])
def test_ask_input_during_run_is_discarded_at_exit(shell, model, arguments):
    model.script(gate := Gate("Hello."))
    shell.start(arguments)
    gate.wait()

    shell.send(f"{SHELL_COMMAND}\r{SHELL_COMMAND} ")
    gate.open()

    shell.assert_clean_exit()


@pytest.mark.parametrize("prompt", ["What shall I do?", "a reason to deny", "esperanto"])
def test_ask_interrupted_discards_input(shell, model, prompt):
    gate = Gate("Never sent.")
    model.script(call("run_command", command="true"), ["esperanto", call("list_files")], gate)
    shell.start("ask")
    for earlier_prompt in ("What shall I do?", "a reason to deny"):
        if earlier_prompt == prompt:
            break
        shell.answer(earlier_prompt, "no\r")

    shell.answer(prompt, f"partial\x03{SHELL_COMMAND}\r{SHELL_COMMAND} ")

    shell.assert_clean_exit(130)
    gate.open()


def test_ask_in_background_exits_without_suspending(shell, model):
    model.script("Hello.")

    shell.start("ask Hi. & wait $!")

    shell.assert_clean_exit()


def test_setup_multiline_paste_is_refused(shell, model, home):
    shell.start("setup")

    shell.answer("Number", f"{len(PRESETS) + 1}\r")
    shell.answer("Its address", f"{model.url}\r\n")
    shell.answer("Paste the key", f"wrong\r1\r{SHELL_COMMAND}\r")
    shell.wait_for("several lines")
    shell.answer("Paste the key", f"{KEY}\r")
    shell.answer("Number", "3\r")
    shell.answer("Number", "\r")

    shell.assert_clean_exit()
    assert KEY in (home / ".config/ponder-lsp/.env").read_text()
    assert KEY.encode() not in shell.output


async def test_read_line_cancelled_leaves_next_line_for_next_read():
    primary, secondary = pty.openpty()
    with open(primary, "wb", buffering=0) as terminal, open(secondary) as keyboard:
        cancelled = asyncio.create_task(read_line(keyboard, "First?"))
        await asyncio.sleep(0.05)
        cancelled.cancel()
        await asyncio.wait([cancelled])

        terminal.write(b"answer\n")
        await asyncio.sleep(0.05)

        assert await asyncio.wait_for(read_line(keyboard, "Second?"), 10) == "answer"


def test_ask_input_piped_reads_answer_from_terminal(shell, model, project):
    model.script(EDIT)
    shell.send(f"echo context | {PROGRAM} ask Edit.\r")

    shell.answer("Apply?", "y\r")

    shell.assert_clean_exit()
    assert (project / "a.txt").read_text() == "new\n"
