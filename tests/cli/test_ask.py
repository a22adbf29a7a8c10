import json
import os
import pty
import select
import signal
import socket
import subprocess

import pytest

from ponder_lsp.errors import PonderError
from ponder_lsp.workspace import disk
from tests.harness.machine import PROGRAM, make_files
from tests.harness.model import Gate, Status, call, finish, replace, write

TEXT = "one\ntwo\nthree\n"
EDITS = ["Shouting.", replace("a.txt", "one", "ONE"), replace("a.txt", "three", "THREE"), finish()]


class Terminal:
    def __init__(self, arguments, folder, environment):
        self.fd, theirs = pty.openpty()
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        self.process = subprocess.Popen(
            [PROGRAM, *arguments], cwd=folder, env=environment, **streams
        )
        os.close(theirs)
        self.screen, self._read = "", 0

    def answer(self, prompt, line):
        while prompt not in self.screen[self._read :]:
            assert select.select([self.fd], [], [], 60)[0], self.screen
            self.screen += os.read(self.fd, 65536).decode(errors="replace")
        self._read = len(self.screen)
        os.write(self.fd, f"{line}\n".encode())


def test_without_a_terminal_it_prints_the_diff_and_writes_nothing(cli, model, project):
    model.script(EDITS)

    done = cli("ask", "Shout.", files={"a.txt": TEXT})

    assert done.returncode == 0 and (project / "a.txt").read_text() == TEXT
    assert "Shouting.\n● replace_in_file a.txt\n" in done.stdout
    assert "--- a/a.txt\n+++ b/a.txt\n@@ -1,2 +1,2 @@\n-one\n+ONE\n two\n" in done.stdout
    assert cli("ask", "--continue", "--apply").returncode == 0
    assert (project / "a.txt").read_text() == "ONE\ntwo\nTHREE\n"


def test_apply_keeps_modes_links_and_line_endings(cli, model, project):
    make_files(project, {"real.txt": "\ufeff" + TEXT.replace("\n", "\r\n")})
    (project / "real.txt").chmod(0o751)
    (project / "a.txt").symlink_to("real.txt")
    model.script([write("d/new.txt", "new"), *EDITS])

    assert cli("ask", "--apply", "-C", str(project), "Shout.").returncode == 0

    assert (project / "real.txt").read_bytes() == "\ufeffONE\r\ntwo\r\nTHREE\r\n".encode()
    assert (project / "a.txt").is_symlink() and (project / "a.txt").stat().st_mode & 0o777 == 0o751
    assert sorted(os.listdir(project)) == ["a.txt", "d", "real.txt"]


@pytest.mark.parametrize("mine", ["uno\ntwo\nthree\n", "one\ntwo\nthree\nfour\n"])
def test_apply_refuses_a_file_that_changed_meanwhile(cli, model, project, mine):
    model.script(EDITS[:-1], lambda request: make_files(project, {"a.txt": mine}) or "Done.")

    done = cli("ask", "--apply", "Shout.", files={"a.txt": TEXT})

    assert done.returncode == 1 and "a.txt changed" in done.stderr
    assert (project / "a.txt").read_text() == mine


def test_a_write_that_fails_leaves_the_file_whole(project, monkeypatch):
    def full(*_, **__):
        raise OSError(28, "No space left on device")

    make_files(project, {"a.txt": TEXT})
    monkeypatch.setattr(os, "chmod", full)

    with pytest.raises(PonderError, match="No space left"):
        disk.rewrite(project / "a.txt", b"new", disk.read(project / "a.txt", disk.DiskFile()))
    assert os.listdir(project) == ["a.txt"] and (project / "a.txt").read_text() == TEXT


def test_a_run_that_did_not_end_well_is_not_applied(cli, model, project):
    model.script(EDITS[:-1], Status(400, "No."))

    assert cli("ask", "--apply", "Shout.", files={"a.txt": TEXT}).returncode == 1
    assert (project / "a.txt").read_text() == TEXT


def test_json_is_one_event_a_line_with_piped_input_as_context(cli, model):
    model.script(EDITS)

    done = cli(
        "ask",
        "--json",
        "--apply",
        "--model",
        "other",
        "Why?",
        files={"a.txt": TEXT},
        input="E: boom\n",
    )

    events = [json.loads(line) for line in done.stdout.splitlines()]
    assert events[0] == {"type": "started", "prompt": "Why?", "model": "other"}
    assert (events[-1]["type"], events[-1]["status"]) == ("finished", "done")
    assert (
        len(next(e for e in reversed(events) if e["type"] == "proposal")["files"][0]["hunks"]) == 2
    )
    assert "<input>\nE: boom" in model.sent()


def test_continue_plan_and_allow(cli, model):
    echo = call("run_command", command="echo hi")
    model.script(echo, echo, "First.", echo, "Second.", echo, "Third.")

    denied = cli("ask", "Remember the walrus.")
    allowed = cli("ask", "--continue", "--allow", "echo", "Again.")
    planned = cli("ask", "--plan", "--allow", "echo", "Again.")

    assert "--allow PREFIX" in denied.stdout and "\n  hi\n" in allowed.stdout
    assert "walrus" in model.sent(3) and "Plan mode changes nothing" in planned.stdout


def test_bad_input_gives_one_sentence_with_the_next_step(cli, model):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        dead = {"OPENAI_BASE_URL": f"http://127.0.0.1:{unused.getsockname()[1]}/v1"}
        model.script(Status(401, "Incorrect API key"))
        for arguments, env, advice in [
            (["Hi."], dict.fromkeys(model.environment), "ponder-lsp setup"),
            (["Hi."], {}, "key"),
            (["Hi."], dead, "running"),
            ([], {}, "prompt is empty"),
        ]:
            done = cli("ask", *arguments, env=env)
            assert done.returncode == 1 and advice in done.stderr and done.stderr.count("\n") == 1


def test_in_a_terminal_it_asks_for_a_prompt_an_approval_and_each_hunk(model, project, environment):
    make_files(project, {"a.txt": TEXT})
    model.script(["\x1b]0;title\x07", call("run_command", command="true\x1b[2K")], EDITS)
    terminal = Terminal(["ask"], project, environment)

    terminal.answer("What shall I do?", "Shout.")
    terminal.answer("a reason to deny", "not now")
    terminal.answer("Apply?", "p")
    terminal.answer("(1/2) Apply this one?", "yarn test")
    terminal.answer("(1/2) Apply this one?", "n")
    terminal.answer("(2/2) Apply this one?", "Yes")

    assert terminal.process.wait(60) == 0
    assert (project / "a.txt").read_text() == "one\ntwo\nTHREE\n"
    assert "not now" in model.sent(1) and "\x1b[32m+ONE" in terminal.screen
    assert "\x1b]0" not in terminal.screen and "\x1b[2K" not in terminal.screen


def test_an_interrupt_finishes_the_run_as_cancelled(model, project, environment):
    model.script(gate := Gate("Never sent."))
    process = subprocess.Popen(
        [PROGRAM, "ask", "--json", "Hi."],
        cwd=project,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        # A test run in the background ignores SIGINT, and would pass that on.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    gate.wait()

    process.send_signal(signal.SIGINT)

    assert json.loads(process.communicate(timeout=60)[0].splitlines()[-1])["status"] == "cancelled"
    assert process.returncode == 130
    gate.open()
