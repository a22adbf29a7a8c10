"""In real VS Code with every save action on, only what the user chose is applied, and exactly."""

import re

import pytest
from playwright.sync_api import expect

from tests.editors.vscode import SERVER, package, until, vscode
from tests.harness.model import Gate, ScriptedModel, call, finish, replace, write
from tests.harness.network import isolated

SETTINGS = {
    "ponder.serverPath": str(SERVER),
    "editor.formatOnSave": True,
    "editor.codeActionsOnSave": {"source.organizeImports": "always"},
    "files.trimTrailingWhitespace": True,
    "files.insertFinalNewline": True,
    "files.trimFinalNewlines": True,
    "files.watcherExclude": {"**/unwatched/**": True},
    "[ini]": {"files.encoding": "windows1252"},
    "debug.allowBreakpointsEverywhere": True,
    "diffEditor.useInlineViewWhenSpaceIsLimited": False,
}
WORDS = ("one", "two", "three", "four")
SOURCE = "".join(f"export const  {word} = 0;  \n" + "//\n" * 7 for word in WORDS) + "\n\n"
IMPORT = 'import { area } from "./shapes";\n'


@pytest.fixture(scope="module")
def model():
    with ScriptedModel() as model:
        yield model


@pytest.fixture(scope="module")
def shared_window(model, tmp_path_factory):
    home, project = (tmp_path_factory.mktemp(name) for name in ("home", "project"))
    with vscode(home, project, settings=SETTINGS, environment=model.environment) as window:
        expect(window.status).to_contain_text("scripted")
        window.write({"shapes.ts": "export const area = 1;\n", "warm.ts": "let a: string = 1;\n"})
        # Save actions do nothing until the TypeScript server is up.
        window.open("warm.ts")
        window.editor.locator(".squiggly-error").wait_for()
        yield window


@pytest.fixture
def window(shared_window):
    yield shared_window
    shared_window.reset()


def propose_four_hunks(window, model, name):
    window.write({name: SOURCE})
    model.script([*(replace(name, f"{word} = 0", f"{word} = 1") for word in WORDS), finish()])
    window.ask("Set them")
    window.expect_changes(4)


def get_source_with(*words):
    return re.sub(f"({'|'.join(words)}) = 0", r"\1 = 1", SOURCE)


def enable_auto_accept(window):
    window.command("Ponder: Toggle Auto-Accept")
    expect(window.status).to_contain_text("auto-accept")


def test_accept_in_the_diff_saves_one_hunk(window, model):
    propose_four_hunks(window, model, "diff.ts")
    window.button("Review").click()
    expect(window.tab).to_contain_text("proposed")

    window.press("Alt+y")

    window.expect_changes(3)
    window.expect_saved("diff.ts", get_source_with("one"))
    window.expect_line(9)
    expect(window.picker).to_be_hidden()
    window.command("Ponder: Undo the Last Accept")
    window.expect_changes(4)
    window.expect_saved("diff.ts", SOURCE)


def test_accept_in_the_changes_view_keeps_an_unused_import_until_the_user_saves(window, model):
    window.write({"view.ts": SOURCE, "front.ts": SOURCE})
    window.open("view.ts")
    window.command("View: Keep Editor")
    window.open("front.ts")
    first_line = SOURCE.partition("\n")[0]
    edits = [
        replace("view.ts", first_line, IMPORT + first_line),
        replace("view.ts", "four = 0", "four = area"),
    ]
    model.script([*edits, finish()])
    window.ask("Import it")
    window.expect_changes(2)
    window.changes.locator(".monaco-tl-twistie").first.click()
    row = window.changes.get_by_role("treeitem").filter(has_text="import")
    row.hover()

    row.get_by_role("button", name="Accept Change").click()

    window.expect_changes(1)
    window.expect_saved("view.ts", IMPORT + SOURCE)
    assert window.read("front.ts") == SOURCE
    window.open("view.ts")
    expect(window.editor).to_contain_text("import")
    expect(window.page.locator(".tab.dirty")).to_have_count(0)
    window.command("File: Save")
    until(lambda: window.read("view.ts").startswith("export const one = 0;\n"))


def test_auto_accept_while_the_user_types_saves_exact_text_and_leaves_the_tabs(window, model):
    names = ("closed.ts", "unwatched/background.ts", "other_group.ts")
    window.write(dict.fromkeys(names, SOURCE) | {"typing.txt": ""})
    for name in names[1:]:
        window.open(name)
        window.command("View: Keep Editor")
    window.command("View: New Editor Group to the Right")
    window.open("typing.txt")
    enable_auto_accept(window)
    edits = [replace(name, "export const  one", IMPORT + "export const  one") for name in names]
    model.script(gate := Gate([*edits, finish("Imported.")]))
    window.ask("Import it")
    gate.wait()
    window.editor.click()
    tabs = window.page.locator(".tabs-container .tab")
    tab_names = tabs.all_text_contents()

    gate.open()
    window.page.keyboard.type("0123456789" * 3, delay=30)

    window.expect_answer("Imported.")
    for name in names:
        window.expect_saved(name, IMPORT + SOURCE)
    expect(window.editor).to_contain_text("0123456789" * 3)
    expect(window.page.locator(".editor-instance").first).to_contain_text("import")
    expect(tabs).to_have_text(tab_names)
    expect(window.page.locator(".tab.dirty")).to_have_text(["typing.txt"])
    assert window.read("typing.txt") == ""
    window.command("File: Revert File")
    window.open("unwatched/background.ts")
    expect(window.editor).to_contain_text("import")


def test_auto_accept_racing_keystrokes_in_the_same_file_loses_neither(window, model):
    enable_auto_accept(window)
    for delay_ms in (0, 30, 60, 90):
        name = f"race{delay_ms}.txt"
        window.write({name: "a\nb\nc\nd\ne\nold\n"})
        window.open(name)
        model.script(gate := Gate([replace(name, "old", "new"), finish(f"Changed {name}")]))
        window.ask("Renew it")
        gate.wait()
        window.command("View: Focus Active Editor Group")

        gate.open()
        window.page.wait_for_timeout(delay_ms)
        window.page.keyboard.type("xyz")

        window.expect_answer(f"Changed {name}")
        window.expect_changes(0)
        window.press("Control+s")
        window.expect_saved(name, "xyza\nb\nc\nd\ne\nnew\n")


def test_undo_of_accepted_new_files_deletes_them(window, model):
    files = {"new.ts": IMPORT + SOURCE, "spaces.txt": "a  \n\n\n", "unterminated.txt": "a"}
    model.script([*(write(name, text) for name, text in files.items()), finish()])
    window.ask("Create them")
    window.expect_changes(3)

    for _ in range(2):
        window.button("Accept all").click()
        window.expect_changes(0)
        for name, text in files.items():
            window.expect_saved(name, text)
        window.command("Ponder: Undo the Last Accept")
        window.expect_changes(3)
        assert not any((window.folder / name).exists() for name in files)


def test_accept_and_undo_keep_encoding_bom_and_line_endings(window, model):
    files = {
        "bom.txt": ("\ufeffé old \r\nend", "utf-8"),
        "mixed.txt": ("é old \r\nsecond\nthird\r\n", "utf-8"),
        "wide.txt": ("é old \r\n", "utf-16"),
        "legacy.ini": ("é old \n", "cp1252"),
    }
    for name, (text, encoding) in files.items():
        (window.folder / name).write_bytes(text.encode(encoding))
        window.open(name)
        window.command("View: Keep Editor")
    model.script([*(replace(name, "old", "new") for name in files), finish()])
    window.ask("Renew them")
    window.expect_changes(4)

    for command, word, count in (("Accept All", "new", 0), ("Undo the Last Accept", "old", 4)):
        window.command(f"Ponder: {command}")
        window.expect_changes(count)
        expect(window.editor).to_contain_text(f"é {word}")
        expected = {
            name: text.replace("old", word).encode(encoding)
            for name, (text, encoding) in files.items()
        }
        until(lambda e=expected: all((window.folder / n).read_bytes() == e[n] for n in e))
        expect(window.page.locator('[id="status.editor.encoding"]')).to_have_text("Windows 1252")

    window.open("bom.txt")
    window.press("x")
    window.command("File: Save")
    until(lambda: (window.folder / "bom.txt").read_bytes() == "\ufeffxé old\r\nend\r\n".encode())


def test_accept_of_text_outside_the_encoding_leaves_the_file_unsaved(window, model):
    (window.folder / "narrow.ini").write_bytes(b"\xe9 old\n")
    window.open("narrow.ini")
    model.script([replace("narrow.ini", "old", "新"), finish()])
    window.ask("Translate it")

    window.button("Accept all").click()

    expect(window.page.locator(".statusbar")).to_contain_text("cannot represent")
    expect(window.editor).to_contain_text("é 新")
    assert (window.folder / "narrow.ini").read_bytes() == b"\xe9 old\n"
    window.command("File: Revert File")


def test_accept_around_the_cursor_keeps_it_the_breakpoint_and_the_editors_undo(window, model):
    window.write({"cursor.txt": SOURCE})
    window.open("cursor.txt", line=12)
    window.press("F9")
    edits = [replace("cursor.txt", "one = 0", "one =\n1"), replace("cursor.txt", "four", "five")]
    model.script([*edits, finish()])
    window.ask("Change both ends")

    window.button("Accept all").click()

    window.expect_saved("cursor.txt", SOURCE.replace("one = 0", "one =\n1").replace("four", "five"))
    window.expect_line(13)
    breakpoint_glyph = window.editor.locator(".codicon-debug-breakpoint")
    line_number = window.editor.locator(".line-numbers").get_by_text("13", exact=True)

    def is_on_line():
        boxes = [breakpoint_glyph.bounding_box(), line_number.bounding_box()]
        return all(boxes) and abs(boxes[0]["y"] - boxes[1]["y"]) < 5

    until(is_on_line)
    window.command("View: Focus Active Editor Group")
    window.press("Control+z")
    window.expect_changes(2)
    window.command("File: Revert File")


def test_keys_after_a_click_on_the_left_side_act_on_the_marked_hunk(window, model):
    propose_four_hunks(window, model, "left.txt")
    window.button("Review").click()
    left_side = window.editor.locator(".editor.original")

    def get_marker_text():
        return window.editor.locator(".editor.modified .view-line span").evaluate_all(
            "spans => spans.map(span => getComputedStyle(span, '::after').content).join()"
        )

    until(lambda: "1 of 4" in get_marker_text())
    left_side.locator(".view-line").filter(has_text="three").click(position={"x": 40, "y": 8})
    until(lambda: "3 of 4" in get_marker_text())
    window.press("Alt+n")
    until(lambda: "3 of 3" in get_marker_text())
    left_side.locator(".view-line").filter(has_text="three").click(position={"x": 40, "y": 8})
    window.press("Alt+y")

    window.expect_changes(2)
    window.expect_saved("left.txt", get_source_with("four"))
    window.button("Accept all").click()
    window.expect_saved("left.txt", get_source_with("one", "two", "four"))


def test_double_click_on_a_title_button_decides_one_hunk(window, model):
    propose_four_hunks(window, model, "twice.txt")
    window.button("Review").click()
    title_bar = window.page.locator(".editor-group-container.active .editor-actions")

    title_bar.get_by_role("button", name="Reject Change").dblclick(delay=40)

    window.expect_line(9)
    # Commands run in order, so the second click has been handled before this one.
    window.command("Ponder: Accept File")
    window.expect_saved("twice.txt", get_source_with("two", "three", "four"))


def test_double_click_or_held_enter_on_an_approval_approves_one_command(window, model, tmp_path):
    commands = [f"touch {tmp_path}/{word}" for word in WORDS]
    model.script([call("run_terminal_command", command=text) for text in commands], "Ran.")
    window.ask("Run them")
    card, mouse = window.panel.locator(".card"), window.page.mouse

    def expect_card(index):
        expect(card).to_contain_text(commands[index])
        expect(window.button("Allow once")).to_be_enabled()
        assert {file.name for file in tmp_path.iterdir()} == set(WORDS[:index])

    expect_card(0)
    # The second click of a fast double-click, delivered as soon as the next card is there.
    card.evaluate("""card => new MutationObserver((_, observer) => {
        const button = document.querySelector(".card button");
        if (button) observer.disconnect();
        button?.click();
    }).observe(card.parentElement, { childList: true })""")
    window.button("Allow once").click()
    expect_card(1)

    window.button("Allow once").click()
    expect_card(2)
    window.button("Allow once").hover()
    mouse.down(click_count=2)
    mouse.up(click_count=2)

    window.box.fill("A draft")
    window.press("Alt+m")
    expect(window.button("Allow once")).to_be_focused()
    expect_card(2)
    window.page.keyboard.down("Enter")
    expect_card(3)
    window.page.keyboard.down("Enter")
    window.button("Allow once").focus()
    window.page.keyboard.down("Enter")
    window.page.keyboard.up("Enter")
    window.button("Deny").click()
    window.expect_answer("Ran.")
    assert not (tmp_path / "four").exists()
    expect(window.box).to_have_value("A draft")
    window.box.clear()


def test_shown_mode_holds_for_every_way_of_asking_and_after_a_restart_or_reload(window, model):
    text = "old  # ponder: renew this\n"
    window.write({"mode.py": text})
    window.open("mode.py")
    window.press("Alt+m")
    window.button("Plan").click()
    enable_auto_accept(window)

    def ask_by_key():
        window.press("Alt+a")
        window.picker.locator("input[type=text]").fill("Renew it")
        window.press("Enter")

    def ask_by_code_action():
        window.open("mode.py")
        window.light_bulb("Ponder: renew this")

    def ask_after_restart():
        window.command("Ponder: Restart the Server")
        expect(window.panel.locator(".welcome")).to_be_visible()
        ask_by_key()

    def ask_after_reload():
        window.page.reload()
        expect(window.status).to_contain_text("scripted")
        ask_by_key()

    edit = replace("mode.py", "old", "new")
    for ask in (ask_by_key, ask_by_code_action, ask_after_restart, ask_after_reload):
        model.script(edit, f"Planned by {ask.__name__}.")
        ask()
        window.expect_answer(ask.__name__)
        assert window.read("mode.py") == text
        for name in ("Plan", "Auto-accept"):
            expect(window.button(name)).to_have_attribute("aria-pressed", "true")

    window.button("Plan").click()
    model.script([edit, finish()])
    window.say("Do it")
    window.expect_saved("mode.py", text.replace("old", "new"))
    window.new_conversation()
    window.command("Ponder: Restart the Server")
    model.script([replace("mode.py", "new  #", "newer  #"), finish()])
    window.ask("Again")
    window.expect_changes(1)


isolated(globals(), prepare=package)
