"""`ponder.plan` holds for every prompt, including those that the server writes itself."""

from tests.harness.model import call, finish, replace

EDIT = replace("a.txt", "old", "new")


def test_plan_mode_with_an_edit_prompt_refuses_edits_until_it_is_off(start, model):
    editor = start({"a.txt": "old\n"})
    model.script(EDIT, "Planned.", [EDIT, finish()])

    assert editor.command("plan")["enabled"] is True
    editor.ask(mode="edit")
    assert editor.hunks() == []

    assert editor.command("plan", enabled=False)["enabled"] is False
    editor.ask()
    assert len(editor.hunks()) == 1


def test_plan_mode_with_a_redo_refuses_edits(start, model):
    editor = start({"a.txt": "old\n"})
    editor.open("a.txt")
    model.script([EDIT, finish()], replace("a.txt", "older", "newer"), "Planned.")
    editor.ask()
    editor.type("a.txt", "old", "older")
    editor.until_states("conflict")
    editor.command("plan")
    event_count = len(editor.events)

    editor.command("redo", hunk=editor.hunks()[0]["id"])

    assert editor.finish(event_count).answer == "Planned."
    assert [hunk["state"] for hunk in editor.hunks()] == ["conflict"]


def test_plan_mode_set_before_continuing_refuses_edits(start, model):
    editor = start({"a.txt": "old\n"}, options={"max_steps": 2}, flags=["Questions"])
    model.script(call("list_files"), call("calculator", expression="1 + 1"), EDIT, "Planned.")
    assert editor.ask().status == "stopped"
    question = editor.question()
    editor.command("plan")
    event_count = len(editor.events)

    editor.command("answer", id=question["id"], choice="Continue")

    assert editor.finish(event_count).answer == "Planned."
    assert editor.hunks() == []
