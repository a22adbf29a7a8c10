"""Real Helix in a terminal, set up exactly as the manual says."""

import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest

from tests.editors.helix import Helix
from tests.harness import machine
from tests.harness.model import call, finish, read, replace, write
from tests.harness.network import unavailable

MANUAL = Path(__file__).resolve().parents[2] / "docs" / "editors.md"


@pytest.fixture
def helix(project, home, environment):
    if not (shutil.which("hx") and shutil.which("tmux")):
        unavailable("This test needs Helix and tmux on PATH.")
    languages, config = re.findall(r"```toml\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    only_ours = re.sub(r'\["ponder", .*\]', '["ponder"]', languages)
    machine.make_files(home / ".config/helix", {"languages.toml": only_ours, "config.toml": config})
    machine.git(project, "init")
    environment["PATH"] = f"{Path(machine.PROGRAM).parent}{os.pathsep}{environment['PATH']}"
    editors = []

    def start(files):
        machine.make_files(project, files)
        editors.append(hx := Helix(project, environment, f"{folder}/tmux", next(iter(files))))
        hx.until_ready()
        return hx

    # A socket's path must be short, and pytest's folders are not.
    with tempfile.TemporaryDirectory() as folder:
        yield start
        for hx in editors:
            hx.close()


def test_asking_on_unsaved_text_reviewing_and_saving(helix, model, project):
    files = {"a.py": b"n = 1\r\nx\r\ny\r\nm = 1\r\n", "b.py": "b\n", "c.txt": "c\n", "d.py": "d\n"}
    hx = helix(files | {"e.py": "e\n"})
    edits = [replace("a.py", "n = 12", "n = 3\nk = 4"), replace("a.py", "m = 1", "m = 2")]
    others = [replace("b.py", "b", "B"), replace("c.txt", "c", "C"), write("lib/new.py", "new\n")]
    others += [call("delete_file", file_path="d.py")]
    others += [call("move_file", file_path="e.py", new_path="lib/e.py")]
    model.script(read("a.py"), [*edits, *others, finish()])
    hx.type("A2")
    hx.until_shown("n = 12")
    hx.press("Escape")
    hx.until_shown("NOR")

    hx.type(" obump it")
    hx.press("Enter")
    hx.until_shown("●")
    hx.until(lambda: len(model.requests) == 2)
    assert "n = 12" in model.requests[1]["messages"][-1]["content"]

    hx.act("Accept hunk at line 1")
    hx.until_shown("Unsaved: a.py")
    hx.type("]d")
    hx.act("Reject hunk at line 5", below=1)
    hx.until_shown("Rejected 1 change")
    hx.run("lsp-workspace-command ponder.acceptAll")
    hx.until_shown("Accepted 5 changes")
    assert (project / "a.py").read_bytes() == files["a.py"]
    hx.run("wa")

    expected = {"a.py": b"n = 3\r\nk = 4\r\nx\r\ny\r\nm = 1\r\n", "b.py": b"B\n", "c.txt": b"C\n"}
    expected |= {"lib/new.py": b"new\n", "lib/e.py": b"e\n"}
    hx.until(lambda: machine.tree(project).items() >= expected.items())
    assert not (project / "d.py").exists()
    assert not (project / "e.py").exists()


def test_an_approval_shows_its_command_and_is_answered_with_a_code_action(helix, model):
    hx = helix({"a.py": "# ponder: greet\n"})
    long_command = f"echo hel''lo {'and so on ' * 20}goodbye"
    model.script(
        call("run_terminal_command", command=long_command),
        call("run_terminal_command", command="mkdir second"),
        "Greeted.",
    )

    hx.act("Ponder: greet")
    hx.until_shown("Answer with a code action")
    hx.type(" k")
    hx.until_shown("goodbye")
    hx.press("Escape")
    hx.until(lambda: "goodbye" not in hx.screen())
    hx.act("Allow once: echo")
    hx.until_shown("mkdir second")
    hx.act("Deny: mkdir second", below=2)

    hx.until(lambda: len(model.requests) == 3)
    allowed, denied = (request["messages"][-1]["content"] for request in model.requests[1:])
    assert "hello and so on" in allowed
    assert "Denied" in denied
    hx.until_shown("Greeted.")
