"""No byte outside an edit changes, whatever the line endings."""

import os
import random

import pytest

from ponder_lsp.workspace.editor import DiskEditor
from ponder_lsp.workspace.hunks import applied, between
from ponder_lsp.workspace.matching.replace import replaced
from ponder_lsp.workspace.review import Review
from ponder_lsp.workspace.text import BOM, split_lines
from ponder_lsp.workspace.workspace import Workspace
from tests.harness.model import finish, read, replace, write

SEED_COUNT = int(os.environ.get("ENDING_SEEDS", "100"))
ENDINGS = ["\r", "\n", "\r\n", "\r\r\n"]
CONTENTS = {
    "cr": "one\rtwo\rthree\r",
    "cr_unterminated": "one\rtwo\rthree",
    "cr_blank_lines": "one\r\rtwo\rthree\r\r",
    "cr_bom": f"{BOM}one\rtwo\rthree\r",
    "mixed": "one\r\ntwo\nthree\r",
    "cr_cr_lf": "one\r\r\ntwo\r\r\nthree\r\r\n",
}


def make_rows(rng):
    endings = rng.sample(ENDINGS, rng.randint(1, 4))
    rows = [(f"word{index}.", rng.choice(endings)) for index in range(rng.randint(2, 9))]
    if rng.random() < 0.3:
        rows[-1] = (rows[-1][0], "")
    return rows


def join_rows(rows):
    return "".join(text + ending for text, ending in rows)


def join_with_lf(rows):
    return "".join(text + "\n" * bool(ending) for text, ending in rows)


@pytest.mark.parametrize("tool", ["replace", "write", "write_with_lf", "command"])
async def test_accept_and_undo_with_any_endings_keep_other_bytes(tmp_path, tool):
    for seed in range(SEED_COUNT):
        rng = random.Random(seed)
        rows, bom = make_rows(rng), rng.choice(["", BOM])
        path, original = tmp_path / f"{seed}.txt", (bom + join_rows(rows)).encode()
        path.write_bytes(original)
        workspace = Workspace([tmp_path])
        review = Review(workspace, DiskEditor())
        # With LF alone, the ending of an edited line next to a deleted one would be ambiguous.
        deletion_rate = rng.choice([0, 1]) if tool == "write_with_lf" else 0.3
        for _ in range(rng.randint(1, min(3, len(rows) - 1))):
            index, before = rng.randrange(len(rows)), join_rows(rows)
            word, ending = rows[index]
            if rng.random() < deletion_rate:
                index = min(index, len(rows) - 2)
                word = rows[index][0]
                old, new = word + "\n", ""
                del rows[index]
            else:
                old, new = word, "new " + word.upper().replace(".", "!.")
                rows[index] = (new, ending)
            match tool:
                case "replace":
                    workspace.stage(path, split_lines(replaced(before, old, new)))
                case "write":
                    workspace.stage(path, split_lines(join_rows(rows)))
                case "write_with_lf":
                    workspace.stage(path, split_lines(join_with_lf(rows)))
                case "command":
                    workspace.adopt(path, before.encode(), (bom + join_rows(rows)).encode())

        await review.accept(review.ids())
        assert path.read_bytes() == (bom + join_rows(rows)).encode(), seed
        await review.undo()
        assert path.read_bytes() == original, seed


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("a\nb", "a\nx\nB", "a x B c "),
        ("c", "c\nd", "a b c d "),
        ("a\n", "top\na\n", "top a b c "),
        ("b\nc\n", "", "a "),
    ],
)
def test_replace_with_lf_in_arguments_uses_file_ending(ending, old, new, expected):
    text = "a b c ".replace(" ", ending)
    lines = split_lines(text)

    hunks = between(lines, split_lines(replaced(text, old, new)))

    assert "".join(applied(lines, hunks)) == expected.replace(" ", ending)


@pytest.mark.parametrize("word", ["one", "three"])
def test_apply_of_word_replacement_changes_only_word(cli, model, project, word):
    model.script([*(replace(name, word, "NEW") for name in CONTENTS), finish()])

    cli("ask", "--apply", "Edit.", files={name: text.encode() for name, text in CONTENTS.items()})

    for name, text in CONTENTS.items():
        assert (project / name).read_bytes() == text.replace(word, "NEW").encode()


def test_apply_of_two_writes_with_lf_keeps_cr(cli, model, project):
    model.script(read("a"), write("a", "ONE\ntwo\n"), [write("a", "ONE\nTWO\n"), finish()])

    cli("ask", "--apply", "Edit.", files={"a": b"one\rtwo\r"})

    assert (project / "a").read_bytes() == b"ONE\rTWO\r"


def test_accept_and_undo_in_editor_change_only_words(start, model):
    editor = start({name: text.encode() for name, text in CONTENTS.items()})
    for name in CONTENTS:
        editor.open(name)
    originals = {name: editor.text(name) for name in CONTENTS}
    edits = [replace(name, word, word.upper()) for name in CONTENTS for word in ("one", "three")]
    model.script([*edits, finish()])
    editor.ask()

    assert editor.command("acceptAll")["ok"]
    for name, text in originals.items():
        assert editor.text(name) == text.replace("one", "ONE").replace("three", "THREE")
    assert editor.command("undo")["ok"]
    assert {name: editor.text(name) for name in CONTENTS} == originals
