"""The `check` setting."""

import os
import threading

import pytest

from tests.harness.machine import make_files
from tests.harness.model import call, finish, replace, write

FILES = {"n.txt": "wrong\n\nmiddle\n\nlast\n"}
CHECK = {"check": "grep right n.txt || { echo NOT RIGHT; exit 1; }", "check_retries": 1}


def test_a_failure_goes_back_to_the_model_and_the_result_follows_the_review(start, model, project):
    editor = start(FILES, options=CHECK)
    model.script(
        [replace("n.txt", "last", "LAST"), finish("Early.")],
        [replace("n.txt", "wrong", "right"), finish()],
    )

    run = editor.ask()

    assert (run.status, run.answer, run.oks) == ("done", "Done.", [True, False, True, True])
    assert "NOT RIGHT" in model.sent(1) and (project / "n.txt").read_text() == FILES["n.txt"]
    assert editor.check["state"] == "passed"
    editor.act("n.txt", "Accept", 4)
    assert editor.check["state"] == "passed"
    editor.act("n.txt", "Reject", 0)
    assert editor.check["state"] == "stale"

    since = len(editor.events)
    editor.command("check")
    editor.finish(since)
    assert editor.check["state"] == "failed"
    editor.type("n.txt", "wrong", "right")
    editor.until(lambda: editor.check["state"] == "stale")


def test_the_retries_are_bounded(start, model):
    model.script([replace("n.txt", "last", "LAST"), finish()], "I give up.")

    run = start(FILES, options=CHECK).ask()

    assert run.status == "stopped" and "check still fails" in run.message


def test_a_run_that_changes_nothing_is_not_checked(start, model):
    model.script("It is wrong.")

    run = start(FILES, options=CHECK).ask()

    assert run.status == "done" and not run.of("action")


@pytest.mark.parametrize("prompt", [["continue"], []], ids=["answer only", "no prompt"])
def test_continue_and_apply_with_a_failing_proposal_applies_nothing(cli, model, project, prompt):
    env = {"PONDER_CHECK": CHECK["check"], "PONDER_CHECK_RETRIES": "0"}
    model.script([replace("n.txt", "last", "LAST"), finish()], "There is nothing to do.")
    assert cli("ask", "--apply", "Do it.", files=FILES, env=env).returncode == 1

    result = cli("ask", "--continue", "--apply", *prompt, env=env)

    assert result.returncode == 1 and (project / "n.txt").read_text() == FILES["n.txt"]
    make_files(project, {"n.txt": FILES["n.txt"].replace("wrong", "right")})
    model.script("Now it passes.")
    assert cli("ask", "--continue", "--apply", *prompt, env=env).returncode == 0
    assert (project / "n.txt").read_text() == "right\n\nmiddle\n\nLAST\n"


def test_plan_mode_with_pending_edits_neither_checks_nor_applies(cli, model, project):
    model.script([replace("n.txt", "last", "LAST"), finish()], "An answer.")
    cli("ask", "Do it.", files=FILES)

    result = cli("ask", "--continue", "--plan", "--apply", "Why?", env={"PONDER_CHECK": "false"})

    assert result.returncode == 0 and (project / "n.txt").read_text() == FILES["n.txt"]


def test_failure_before_a_command_is_not_reused(start, model, home):
    install = f"touch {home}/dependency"
    editor = start(FILES, options={"check": f"test -e {home}/dependency", "allow": [install]})
    model.script(
        [replace("n.txt", "last", "LAST"), finish()], [call("bash", command=install)], "Ok"
    )

    assert editor.ask().status == "done" and editor.check["state"] == "passed"


def test_failure_is_reused_within_a_run_but_not_in_the_next(start, model, home):
    editor = start(FILES, options=CHECK | {"check": f"test -e {home}/dependency"})
    model.script([replace("n.txt", "last", "LAST"), finish()], "I give up.", "Now it passes.")

    first_run = editor.ask()
    (home / "dependency").touch()

    assert [action["tool"] for action in first_run.of("action")].count("check") == 1
    assert (first_run.status, editor.ask().status) == ("stopped", "done")


@pytest.fixture
def passed_editor(start, model):
    files = FILES | {"lib/other.txt": "other\n", "logo.png": b"\0a", ".gitignore": "*.log\nout/\n"}
    editor = start(files, options=CHECK, flags=["Files"])
    move = call("move_file", file_path="logo.png", new_path="img/logo.png")
    model.script([replace("n.txt", "wrong", "right"), write("new.txt", "new\n"), move, finish()])
    editor.ask()
    assert editor.check["state"] == "passed"
    return editor


DISK_CHANGES = {
    "modified": lambda root: (root / "lib/other.txt").write_text("OTHER\n"),
    "created": lambda root: make_files(root, {"lib/deep/added.txt": ""}),
    "deleted": lambda root: (root / "lib/other.txt").unlink(),
    "executable": lambda root: (root / "n.txt").chmod(0o755),
    "binary": lambda root: (root / "logo.png").write_bytes(b"\0bb"),
}


@pytest.mark.parametrize("change", DISK_CHANGES)
def test_result_after_a_change_on_disk_is_stale(passed_editor, project, change):
    DISK_CHANGES[change](project)

    passed_editor.until(lambda: passed_editor.check["state"] == "stale", 20)


def test_result_after_a_changed_file_is_opened_is_stale(passed_editor, project):
    DISK_CHANGES["modified"](project)
    passed_editor.open("lib/other.txt")

    passed_editor.until(lambda: passed_editor.check["state"] == "stale", 20)


def test_result_after_accepts_and_ignored_changes_is_reused(passed_editor, model, project):
    editor = passed_editor
    make_files(project, {"run.log": "x", "out/built": "x"})
    for name in ("lib/other.txt", "run.log", "out/built"):
        editor.open(name)
    for name in ("new.txt", "logo.png"):
        assert editor.command("accept", uri=editor.uri(name))["ok"]
    model.script("An answer.")

    assert not editor.ask().of("action") and editor.check["state"] == "passed"


def test_apply_after_a_change_during_the_check_checks_again(cli, model, project, home):
    os.mkfifo(home / "fifo")
    check = f"grep good state.txt && cat {home}/fifo"

    def change_file():
        with open(home / "fifo", "w"):
            (project / "state.txt").write_text("bad\n")

    threading.Thread(target=change_file, daemon=True).start()
    model.script([replace("n.txt", "last", "LAST"), finish()])
    env = {"PONDER_CHECK": check, "PONDER_CHECK_RETRIES": "0"}

    result = cli("ask", "--apply", "Do it.", files=FILES | {"state.txt": "good\n"}, env=env)

    assert result.returncode == 1 and (project / "n.txt").read_text() == FILES["n.txt"]
