"""What the first request holds."""

import pytest


def test_it_holds_what_the_editor_knows(start, model):
    files = {
        "AGENTS.md": "Use tabs.\n",
        "src/AGENTS.md": "No globals here.\n",
        "src/main.py": "saved = 1\n",
        "docs/my notes.txt": "NOTES\n",
        "lib/util.py": "UTIL\n",
        "other.py": "OTHER\n",
    }
    editor = start(files, options={"language": "Korean"})
    editor.open("other.py")
    editor.open("src/main.py", "unsaved = 2\n")
    model.otherwise = "Yes."

    editor.ask('See @"docs/my notes.txt" and @util.py.', "src/main.py")
    editor.ask("And now?", "src/main.py")

    for part in (
        "Use tabs.",
        "No globals",
        "Korean",
        "unsaved = 2",
        "NOTES",
        "UTIL",
        "Open: other.py",
    ):
        assert model.sent(0).count(part) == model.sent(1).count(part) == 1
    assert "OTHER" not in model.sent()


def test_a_large_file_is_shown_around_the_cursor(start, model):
    editor = start({"big.txt": "".join(f"line {n}\n" for n in range(50_000))})
    model.script("Yes.")
    at = {"line": 30_000, "character": 0}

    editor.ask(file="big.txt", range={"start": at, "end": at})

    assert "line 30000\n" in model.sent() and len(model.sent()) < 20_000


@pytest.mark.parametrize(
    ("name", "text"), [("agents.md", "Be kind.\n"), ("AGENTS.md", "\ufeffBe kind.\r\n\r\n")]
)
def test_instructions_count_however_they_were_saved(start, model, name, text):
    model.script("Yes.")

    start({name: text}).ask()

    assert model.requests[0]["messages"][0]["content"].endswith("\nAGENTS.md:\nBe kind.")


def test_instructions_that_cannot_be_read_are_named(start, model):
    editor = start({"AGENTS.md": "Be kind.".encode("utf-16")})
    model.script("Yes.")

    assert editor.ask().status == "done"
    assert "AGENTS.md is not UTF-8" in editor.shown
