"""What the model is told of the user's decisions."""

import pytest

from tests.harness.model import call, finish, read, replace, write

TEXT = "one\ntwo\nthree\n"


def get_last_message(editor, model):
    model.script("Understood.")
    editor.ask()
    return model.requests[-1]["messages"][-1]["content"]


@pytest.mark.parametrize("change", [replace("a.txt", "one", "ONE"), write("new.txt", "new\n")])
@pytest.mark.parametrize(
    ("commands", "expected"),
    [
        (["acceptAll", "undo", "acceptAll"], "accepted"),
        (["acceptAll", "undo", "acceptAll", "undo"], "undid"),
        (["acceptAll", "undo", "rejectAll"], "rejected"),
    ],
)
def test_several_decisions_on_a_change_report_the_last(start, model, change, commands, expected):
    editor = start({"a.txt": TEXT}, flags=["Files"])
    model.script([change, finish()])
    editor.ask()

    assert all(editor.command(command)["ok"] for command in commands)

    message = get_last_message(editor, model)
    assert [word for word in ("accepted", "undid", "rejected") if word in message] == [expected]


def test_accept_that_the_editor_undid_is_reported_as_pending(start, model):
    editor = start({"a.txt": TEXT})
    model.script([replace("a.txt", "one", "ONE"), finish()])
    editor.ask()
    editor.command("acceptAll")

    editor.type("a.txt", "ONE", "one")

    message = get_last_message(editor, model)
    assert "pending again" in message and "accepted" not in message


def test_decisions_in_the_terminal_reach_the_continued_conversation(cli, model):
    model.script([replace("a.txt", "one", "ONE"), finish()], "Understood.")
    cli("ask", "--apply", "Do it.", files={"a.txt": TEXT})
    cli("undo")

    cli("ask", "--continue", "Go on.")

    assert model.sent(-1).index("accepted your") < model.sent(-1).index("undid your")


@pytest.mark.parametrize("decision", ["rejectAll", "redo"])
def test_decision_on_a_hunk_in_a_secrets_file_names_the_file_only(start, model, project, decision):
    (project / "edit.sh").write_text("sed -i 's/^user/account/' config/*.yaml\n")
    files = {"config/secrets.yaml": "user: root pin 4711\n"}
    editor = start(files, options={"allow": ["sh edit.sh"]})
    model.script(call("bash", command="sh edit.sh"), "Done.")
    editor.ask()
    editor.open("config/secrets.yaml")
    editor.type("config/secrets.yaml", "root", "admin")
    model.script("Understood.")
    since = len(editor.events)

    assert editor.command(decision, hunk=editor.hunks()[0]["id"])["ok"]
    editor.finish(since) if decision == "redo" else editor.ask()

    assert "config/secrets.yaml" in model.requests[-1]["messages"][-1]["content"]
    assert "4711" not in model.sent()


def test_file_that_only_the_constrained_protocol_has_read_is_not_overwritten(start, model):
    editor = start({"a.py": "def a():\n    return 1\n"}, options={"protocol": "constrained"})
    model.otherwise = "It returns 1."
    assert editor.ask("What does the function return?").status == "done"
    editor.notify("workspace/didChangeConfiguration", {"settings": {"ponder": {}}})
    model.script(write("a.py", "x = 1\n"), read("a.py"), write("a.py", "x = 1\n"), "Done.")

    assert editor.ask().oks == [False, True, True]
