"""The packaged extension in real VS Code, with the real server. The tests share one window."""

import contextlib
import json
import re

import pytest
from playwright.sync_api import expect

from tests.editors.vscode import SERVER, package, vscode
from tests.harness.model import Gate, ScriptedModel, call, finish, read, replace, write
from tests.harness.network import isolated

TWO_FAULTS = "def add(a, b):\n    return a - b\n\n\n\n\n\n\n\n\ndef half(a):\n    return a / 3\n"
HOSTILE = """\
**Bold** works. <img src=x onerror="document.title='ran'"><script>document.title='ran'</script>

![picture](http://127.0.0.1:9/picture.png) [run](command:workbench.action.closeAllEditors)
<command:workbench.action.closeAllEditors> [docs](http://127.0.0.1:9/elsewhere)

See `inert.py:11`."""


@pytest.fixture(scope="module")
def model():
    with ScriptedModel() as model:
        yield model


@pytest.fixture(scope="module")
def shared(model, tmp_path_factory):
    home, folder = (tmp_path_factory.mktemp(name) for name in ("home", "project"))
    (folder / ".vscode").mkdir()
    cloned = {"ponder.allow": ["echo"], "ponder.autoAccept": True, "ponder.language": "Frisian"}
    (folder / ".vscode" / "settings.json").write_text(json.dumps(cloned))
    settings = {
        "ponder.serverPath": str(SERVER),
        "[typescript]": {"editor.formatOnSave": True},
    }
    with vscode(home, folder, settings=settings, environment=model.environment) as window:
        expect(window.status).to_contain_text("scripted")
        yield window


@pytest.fixture
def window(shared):
    yield shared
    shared.reset()


def two_fixes(name):
    return [replace(name, "a - b", "a + b"), replace(name, "a / 3", "a / 2"), finish("Fixed.")]


def propose_two_fixes(window, model, name, line=2):
    window.write({name: TWO_FAULTS})
    window.open(name, line)
    model.script(two_fixes(name))
    window.ask(f"Fix {name}")
    window.expect_changes(2)


def test_ask_read_the_reasoning_accept_one_hunk_and_reject_another(window, model):
    window.write({"calc.py": TWO_FAULTS})
    window.open("calc.py", line=2)
    model.script(["Both operators look wrong.", read("calc.py")], two_fixes("calc.py"))
    window.ask("Fix the arithmetic")
    window.expect_answer("Fixed.")
    expect(window.panel.locator(".thought")).to_have_text("Both operators look wrong.")
    expect(window.panel.locator(".usage")).to_contain_text("20 out")
    window.panel.locator(".step .verb").first.click()
    expect(window.panel.locator(".step pre")).to_contain_text("def half(a):")
    window.command("Ponder: Show the Reasoning")
    output = window.page.locator(".part.panel .view-lines")
    expect(output).to_contain_text("Fixed.")
    output.click()
    window.press("Control+Home")
    expect(output).to_contain_text("Both operators look wrong.")
    window.press("Control+j")
    assert window.read("calc.py") == TWO_FAULTS

    window.open("calc.py", line=2)
    window.light_bulb("Accept hunk at line 2")
    window.expect_changes(1)
    expect(window.lens("Reject")).to_have_count(1)
    window.lens("Reject").click()
    window.expect_changes(0)
    window.expect_saved("calc.py", TWO_FAULTS.replace("a - b", "a + b"))

    window.command("Ponder: Undo the Last Accept")
    window.expect_changes(1)
    window.expect_saved("calc.py", TWO_FAULTS)


def test_html_images_and_command_links_in_a_reply_stay_inert(window, model):
    window.write({"inert.py": TWO_FAULTS})
    model.script(HOSTILE)
    window.ask("Say something")
    window.expect_answer("<script>document.title='ran'</script>")
    answer = window.panel.locator(".answer")
    expect(answer.locator("strong")).to_have_text("Bold")
    expect(answer.locator("img, script")).to_have_count(0)
    links = answer.locator("a[href]").evaluate_all("all => all.map(a => [a.href, a.textContent])")
    assert [target for target, label in links if target != label or "command:" in target] == []
    expect(answer).to_contain_text("docs (http://127.0.0.1:9/elsewhere)")
    answer.get_by_text("inert.py:11").click()
    expect(window.tab).to_have_text("inert.py")
    window.expect_line(11)


def test_a_change_across_25_files_is_reviewed_from_the_keyboard(window, model):
    names = [f"many/é {number:02}@%.txt" for number in range(25)]
    window.write(dict.fromkeys(names[:24], "old\n"))
    edits = [replace(name, "old", "new") for name in names[:22]]
    move = call("move_file", file_path=names[22], new_path="many/moved.txt")
    model.script(
        [
            *edits,
            move,
            call("delete_file", file_path=names[23]),
            write(names[24], "new\n"),
            finish(),
        ]
    )
    window.press("Alt+a")
    window.enter("Ask a question", "Renew them")
    window.expect_changes(25)
    window.press("Alt+j")
    for number in range(25):
        expect(window.tab).to_contain_text(f"é {number:02}@%.txt")
        window.press("Alt+n" if number == 7 else "Alt+y")
    window.expect_changes(0)
    window.expect_saved(names[24], "new\n")
    saved = {f"many/{file.name}": file.read_text() for file in (window.folder / "many").iterdir()}
    wanted = dict.fromkeys([*names[:22], names[24]], "new\n")
    assert saved == wanted | {names[7]: "old\n", "many/moved.txt": "old\n"}
    expect(window.page.locator(".tab.dirty")).to_have_count(0)


def test_keys_in_a_diff_follow_the_hunks_as_the_proposed_text_shifts(window, model):
    lines = [f"line {number}\n" for number in range(60)]
    window.write({"long.txt": "".join(lines)})
    grown = [replace("long.txt", lines[at], lines[at] + f"new {at}\n" * 9) for at in (10, 30, 50)]
    model.script([*grown, finish()], finish("Noted."))
    window.ask("Grow it")
    window.button("Review").click()
    window.expect_line(12)
    window.press("Alt+Shift+n")
    window.enter("Why?", "Too early in the file")
    window.expect_line(32)
    for key in ("Alt+j", "Alt+y", "Alt+n"):
        window.press(key)
    window.expect_changes(0)
    window.expect_saved("long.txt", "".join([*lines[:51], "new 50\n" * 9, *lines[51:]]))
    expect(window.page.get_by_role("tab", name=re.compile("proposed"))).to_have_count(0)
    window.say("Go on")
    window.expect_answer("Noted.")
    assert "Too early in the file" in model.sent(-1)


def test_typing_makes_a_conflict_that_is_redone_and_is_not_saved_unasked(window, model):
    propose_two_fixes(window, model, "typed.py")
    window.press("End")
    window.page.keyboard.type(" * 1")
    expect(window.changes).to_contain_text("1 conflict")
    model.script([replace("typed.py", "a - b * 1", "a + b * 1"), finish("Redone.")])
    window.lens("Redo").click()
    window.expect_answer("Redone.")
    window.button("Accept all").click()
    expect(window.editor).to_contain_text("return a / 2")
    window.expect_changes(0)
    assert window.read("typed.py") == TWO_FAULTS
    window.command("File: Save")
    wanted = TWO_FAULTS.replace("a - b", "a + b * 1").replace("a / 3", "a / 2")
    window.expect_saved("typed.py", wanted)


def test_an_approval_waits_is_denied_with_a_reason_and_output_streams(window, model, tmp_path):
    waiting = f"echo early; until [ -e {tmp_path}/go ]; do sleep 0.05; done"
    commands = [call("run_terminal_command", command=text) for text in ("echo one", waiting)]
    model.script(*commands, finish("Ran."))
    window.ask("Run things")
    # The workspace's own settings allow `echo`, which must not count. Its language does.
    expect(window.panel.locator(".card")).to_contain_text("echo one")
    assert "Frisian" in model.sent(-1)
    expect(window.status).to_contain_text("waiting for you")
    window.panel.locator(".card input").fill("Use the other one")
    window.press("Enter")
    expect(window.panel.locator(".card")).to_contain_text(waiting)
    assert "Use the other one" in model.sent(-1)
    window.press("Alt+m")
    expect(window.button("Allow once")).to_be_focused()
    window.press("Enter")
    expect(window.panel.locator(".live")).to_have_text("early")
    (tmp_path / "go").touch()
    window.expect_answer("Ran.")


def test_a_question_takes_an_answer_in_the_users_own_words(window, model):
    model.script(call("ask_user", question="Which colour?", options=["Red", "Green"]), "Fine.")
    window.ask("Paint it")
    expect(window.panel.locator(".card button")).to_have_text(["Red", "Green"])
    window.panel.locator(".card input").fill("Neither: mauve")
    window.press("Enter")
    window.expect_answer("Fine.")
    assert "Neither: mauve" in model.sent(-1)


def test_the_check_goes_stale_after_a_reject_and_runs_again(window, model):
    with contextlib.ExitStack() as afterwards:
        afterwards.callback((window.folder / ".ponder.toml").unlink)
        window.write({".ponder.toml": "check = \"grep -q 'a + b' checked.py\"\n"})
        window.write({"checked.py": TWO_FAULTS})
        window.open("checked.py", line=2)
        model.script(two_fixes("checked.py"))
        window.ask("Fix it")
        window.button("Trust these values").click()
        expect(window.changes).to_contain_text("Check passed")
        window.open("checked.py", line=2)
        window.press("Alt+n")
        window.changes.get_by_text("Check is out of date").click()
        expect(window.changes).to_contain_text("Check failed")


def test_a_message_joins_a_run_and_escape_stops_one(window, model):
    first, second = Gate(call("list_files")), Gate(finish())
    model.script(first, second)
    window.ask("Look around")
    first.wait()
    window.say("Mind the docs too")
    expect(window.panel.locator(".prompt")).to_have_text(["Look around", "Mind the docs too"])
    first.open()
    second.wait()
    assert "Mind the docs too" in model.sent(-1)
    window.box.press("Escape")
    expect(window.panel.locator(".outcome")).to_have_text("Cancelled.")
    second.open()


def test_mentions_plan_mode_and_auto_accept(window, model):
    window.write({"notes/my plan.txt": "a secret recipe\n"})
    window.press("Alt+m")
    window.box.press_sequentially("Change @my")
    expect(window.panel.get_by_role("option")).to_have_text(["my plan.txtnotes/"])
    window.box.press("Tab")
    window.button("Plan").click()
    edit = replace("notes/my plan.txt", "secret", "known")
    model.script(edit, finish("Planned."), [edit, finish("Changed.")])
    window.box.press("Enter")
    window.expect_answer("Planned.")
    assert "a secret recipe" in model.sent(-2)
    expect(window.panel.locator(".step.failed")).to_have_count(1)
    window.button("Plan").click()
    window.button("Auto-accept").click()
    expect(window.status).to_contain_text("auto-accept")
    window.say("Do it")
    window.expect_answer("Changed.")
    window.expect_saved("notes/my plan.txt", "a known recipe\n")


def test_rewind_and_the_pickers_for_conversations_and_models(window, model):
    model.script("The first answer.")
    window.ask("A memorable start")
    window.expect_answer("The first answer.")
    propose_two_fixes(window, model, "rewound.py")
    window.command("Ponder: Rewind to Before the Last Prompt")
    expect(window.box).to_have_value("Fix rewound.py")
    expect(window.panel.locator(".prompt")).to_have_text(["A memorable start"])
    window.expect_changes(0)
    window.new_conversation()
    window.command("Ponder: Open a Conversation…")
    window.pick("A memorable start")
    window.expect_answer("The first answer.")
    window.button("scripted").click()
    window.pick("other")
    expect(window.status).to_contain_text("other")
    model.script("The second answer.")
    window.say("And now?")
    window.expect_answer("The second answer.")
    assert model.requests[-1]["model"] == "other"
    assert "The first answer." in model.sent(-1)


def test_lookup_and_diagnostics_come_from_the_typescript_server(window, model):
    use = 'import { area } from "./shapes";\nconst  wrong: string = area(2);\n'
    shapes = "// Shapes.\n\nexport function area(side: number) {\n  return side * side;\n}\n"
    window.write({"ts/use.ts": use, "ts/shapes.ts": shapes, "ts/tsconfig.json": "{}"})
    window.open("ts/use.ts", line=2)
    window.editor.locator(".squiggly-error").wait_for()
    model.script(
        [call("lookup", symbol="area", file_path="ts/use.ts"), call("diagnostics")],
        [replace("ts/use.ts", "string", "number"), finish("Typed.")],
    )
    window.ask("Why is this red?")
    window.expect_answer("Typed.")
    problem = "Type 'number' is not assignable to type 'string'"
    assert problem in model.sent(-2)
    found, problems = (message["content"] for message in model.requests[-1]["messages"][-2:])
    assert re.search(r"shapes\.ts:3\b.*definition|definition.*shapes\.ts:3\b", found)
    assert problem in problems
    window.press("Alt+y")
    window.expect_changes(0)
    # Format-on-save is on, and would have closed the gap after `const`.
    window.expect_saved("ts/use.ts", use.replace("string", "number"))


isolated(globals(), prepare=package)
