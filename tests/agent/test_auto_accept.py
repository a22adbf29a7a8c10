"""Every accept takes one path: what holds back the user's accept holds back auto-accept."""

import pytest

from tests.harness.connection import NO_REPLY
from tests.harness.machine import git, tree
from tests.harness.model import Gate, call, finish, replace, write

TEXT = "one\ntwo\nthree\n"
EDIT = replace("a.txt", "one", "ONE")


@pytest.fixture
def editor(start, project):
    git(project, "init", "-b", "main")
    editor = start({"a.txt": TEXT}, flags=["Files"], options={"allow": ["sh wait.sh"]})
    editor.choose = lambda question: NO_REPLY
    return editor


def read_file(project):
    return (project / "a.txt").read_text()


def test_undo_during_a_command_under_auto_accept_stays_pending(editor, model, project, home):
    script = f"echo started; until [ -e {home}/flag ]; do sleep 0.05; done; echo made >made.txt\n"
    (project / "wait.sh").write_text(script)
    model.script([EDIT, write("new.txt", "new\n")], call("bash", command="sh wait.sh"), "Done.")
    editor.command("autoAccept")
    since = editor.start()
    editor.until(lambda: any(event["type"] == "output" for event in editor.events))

    assert editor.command("undo")["ok"]
    (home / "flag").touch()

    assert editor.finish(since).status == "done"
    assert [hunk["state"] for hunk in editor.hunks()] == ["pending", "pending"]
    assert read_file(project) == TEXT and not (project / "new.txt").exists()
    assert (project / "made.txt").read_text() == "made\n"


def test_accept_while_the_branch_question_is_open_or_dismissed_writes_nothing(
    editor, model, project
):
    model.script([EDIT, finish()])
    editor.ask()
    git(project, "checkout", "-b", "other")
    question = editor.question()

    assert "git branch changed" in editor.command("acceptAll")["message"]
    editor.command("answer", id=question["id"])
    editor.until(lambda: not editor.state["questions"])
    assert not editor.command("accept", hunk=editor.hunks()[0]["id"])["ok"]
    assert read_file(project) == TEXT
    editor.command("answer", id=editor.question()["id"], choice="Keep them")
    editor.until(lambda: not editor.state["questions"])
    assert editor.command("acceptAll")["ok"] and "ONE" in read_file(project)


def test_switching_back_withdraws_the_branch_question(editor, model, project):
    model.script([EDIT, finish()])
    editor.ask()
    git(project, "checkout", "-b", "other")
    editor.question()

    git(project, "checkout", "-b", "main")

    editor.until(lambda: not editor.state["questions"])
    assert editor.command("acceptAll")["ok"]


@pytest.mark.parametrize(
    ("choice", "is_written", "pending_count"),
    [("Keep them", True, 0), ("Discard them", False, 0), (None, False, 1)],
)
def test_auto_accept_after_a_branch_switch_waits_for_the_answer(
    editor, model, project, choice, is_written, pending_count
):
    model.script(gate := Gate([EDIT, finish()]))
    editor.command("autoAccept")
    since = editor.start()
    gate.wait()
    git(project, "checkout", "-b", "other")
    gate.open()

    question = editor.question()
    assert question["detail"] == "From main to other." and read_file(project) == TEXT
    editor.command("answer", id=question["id"], choice=choice)

    editor.finish(since)
    assert ("ONE" in read_file(project), len(editor.hunks())) == (is_written, pending_count)


def test_branch_switch_by_the_agent_or_between_runs_asks_nothing(editor, model, project):
    editor.choose = lambda question: "Allow once"
    switch = call("bash", command="git checkout -b feature", in_place=True)
    model.script(switch, [EDIT, finish()], [replace("a.txt", "two", "TWO"), finish()])
    editor.command("autoAccept")

    editor.ask()
    git(project, "checkout", "-b", "other")
    editor.ask()

    assert read_file(project) == "ONE\nTWO\nthree\n"
    assert len(editor.received("window/showMessageRequest")) == 1


def test_apply_of_stored_hunks_on_another_branch_writes_nothing(cli, model, project):
    git(project, "init", "-b", "main")
    model.script([EDIT, finish()])
    cli("ask", "Do it.", files={"a.txt": TEXT})
    git(project, "checkout", "-b", "other")

    for _ in range(2):
        result = cli("ask", "--continue", "--apply")
        assert result.returncode == 1 and "From main to other" in result.stderr
    assert tree(project)["a.txt"] == TEXT.encode()
    git(project, "checkout", "-b", "main")
    assert cli("ask", "--continue", "--apply").returncode == 0 and "ONE" in read_file(project)
