"""New, moved and deleted files, and workspaces of other shapes."""

import pytest

from tests.harness.machine import make_files, tree
from tests.harness.model import call, finish, read, replace, write

FILES = {"a.txt": "alpha\n", "b.txt": "beta\n", "logo.png": b"\x89PNG\0\xff"}


def move(path, target):
    return call("move_file", file_path=path, new_path=target)


def delete(path):
    return call("delete_file", file_path=path)


def saved(editor):
    editor.save_all()
    return tree(editor.root)


@pytest.mark.parametrize("file_operations", [True, False])
def test_every_kind_of_change_is_accepted_and_undone_without_git(
    start, model, project, file_operations
):
    editor = start(FILES | {"c.txt": "gamma\n"}, file_operations=file_operations, flags=["Files"])
    (project / "logo.png").chmod(0o755)
    before = tree(project)
    model.script(
        [
            replace("a.txt", "alpha", "ALPHA"),
            write("new/deep/n.txt", "no newline"),
            move("b.txt", "sub/moved.txt"),
            replace("sub/moved.txt", "beta", "BETA"),
            delete("logo.png"),
            write("empty.txt", ""),
        ],
        [call("list_files"), read("b.txt")],
        "Done.",
    )

    run = editor.ask()

    assert run.observations[-2] == "a.txt\nc.txt\nempty.txt\nnew/deep/n.txt\nsub/moved.txt"
    assert run.oks == [True] * 7 + [False] and tree(project) == before
    titles = [action["title"] for action in editor.actions("c.txt")]
    assert {"Accept deletion of logo.png", "Reject move of b.txt to sub/moved.txt"} <= set(titles)
    after = {
        "a.txt": b"ALPHA\n",
        "c.txt": b"gamma\n",
        "empty.txt": b"",
        "new/deep/n.txt": b"no newline",
        "sub/moved.txt": b"BETA\n",
    }
    assert editor.command("acceptAll")["message"] == "Accepted 6 changes."
    assert tree(project) == after
    assert editor.command("undo")["ok"]
    assert tree(project) == before and len(editor.hunks()) == 6
    assert (project / "logo.png").stat().st_mode & 0o777 == 0o755
    editor.close_file("sub/moved.txt")  # An editor with no file operations still has its tab.
    assert editor.command("acceptAll")["message"] == "Accepted 6 changes."
    assert tree(project) == after


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        (
            [move("a.txt", "z.txt"), write("a.txt", "shim\n")],
            {"a.txt": b"shim\n", "z.txt": b"alpha\n"},
        ),
        ([move("a.txt", "y.txt"), move("y.txt", "z.txt")], {"a.txt": None, "z.txt": b"alpha\n"}),
        ([move("a.txt", "y.txt"), delete("y.txt")], {"a.txt": None}),
        ([move("a.txt", "y.txt"), move("y.txt", "a.txt")], {}),
        ([delete("b.txt"), move("a.txt", "b.txt")], {"a.txt": None, "b.txt": b"alpha\n"}),
        ([delete("a.txt"), write("a.txt", "again\n")], {"a.txt": b"again\n"}),
        ([write("n.txt", "n\n"), move("n.txt", "m.txt")], {"m.txt": b"n\n"}),
        ([write("n.txt", "n\n"), delete("n.txt")], {}),
        (
            [move("a.txt", "t"), move("b.txt", "a.txt"), move("t", "b.txt")],
            {"a.txt": b"beta\n", "b.txt": b"alpha\n"},
        ),
    ],
)
def test_operations_build_on_each_other(start, model, project, calls, expected):
    editor = start(FILES)
    wanted = {name: text for name, text in (tree(project) | expected).items() if text is not None}
    model.script(calls, "Done.")

    assert all(editor.ask().oks)
    editor.command("acceptAll")

    assert saved(editor) == wanted


def test_what_the_user_made_meanwhile_is_never_overwritten(start, model, project):
    editor = start(FILES)
    editor.open("b.txt")
    model.script([write("n.txt", "theirs\n"), move("a.txt", "z.txt"), delete("b.txt"), finish()])
    editor.ask()
    make_files(project, {"n.txt": "mine\n", "z.txt": "mine too\n"})
    editor.type("b.txt", "beta", "beta, unsaved")
    before = tree(project)

    assert not editor.command("acceptAll")["ok"]

    assert tree(project) == before and editor.text("b.txt") == "beta, unsaved\n"
    editor.until_states("conflict", "conflict", "conflict")


def test_a_move_waits_for_unsaved_text_to_be_saved(start, model, project):
    editor = start(FILES)
    editor.open("a.txt", "unsaved\n")
    model.script([move("a.txt", "z.txt"), finish()])
    editor.ask()

    assert "Save a.txt first" in editor.command("acceptAll")["message"]
    editor.save("a.txt")
    editor.command("acceptAll")
    assert (project / "z.txt").read_text() == "unsaved\n"


def test_undo_keeps_a_new_file_that_the_user_has_changed(start, model, project):
    editor = start(FILES)
    model.script([write("n.txt", "new\n"), replace("a.txt", "alpha", "A"), finish()])
    editor.ask()
    editor.command("acceptAll")
    editor.type("n.txt", "new", "new and mine")

    assert not editor.command("undo")["ok"]
    assert (editor.text("n.txt"), editor.text("a.txt")) == ("new and mine\n", "A\n")


def test_a_folder_that_became_a_link_is_not_written_through(start, model, project, home):
    editor = start(FILES)
    model.script([write("out/n.txt", "x\n"), finish()])
    editor.ask()
    (project / "out").symlink_to(home)

    assert "through a link" in editor.command("acceptAll")["message"]
    assert not (home / "n.txt").exists()


def test_several_folders_and_odd_names(start, model, project):
    name = "a b/caf\u00e9 100%@x.txt"
    make_files(project, {"one/x.txt": "1\n", f"two/{name}": "2\n"})
    editor = start(folders=[project / "one", project / "two"])
    editor.open(f"two/{name}", "2 unsaved\n")
    model.script(call("search_files", pattern=r"\d"), [replace(f"two/{name}", "2", "II"), finish()])

    assert editor.ask().observations[0] == f"x.txt:1:1\ntwo/{name}:1:2 unsaved"
    editor.command("acceptAll")

    assert editor.text(f"two/{name}") == "II unsaved\n"


def test_a_lone_file_is_a_workspace_of_itself(start, model):
    editor = start(FILES, folders=[])
    editor.open("a.txt")
    model.script(
        [call("list_files"), read("b.txt"), write("c.txt", "c"), replace("a.txt", "alpha", "A")],
        "Done.",
    )

    run = editor.ask(file="a.txt")

    assert run.oks == [True, False, False, True] and run.observations[0] == "a.txt"
    assert "beta" not in model.sent()
    editor.command("acceptAll")
    assert editor.text("a.txt") == "A\n"


def test_an_untitled_buffer_is_read_and_edited(start, model):
    editor, name = start(), "untitled:Untitled-1"
    editor.open(name, "draft\n")
    model.script([replace(name, "draft", "final"), finish()])

    editor.ask(file=name)
    editor.act(name, "Accept")

    assert f'<file path="{name}">\ndraft' in model.sent()
    assert editor.text(name) == "final\n" and tree(editor.root) == {}
