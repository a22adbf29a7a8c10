"""`ponder-lsp undo`, and what `--apply` keeps of a file."""

import os
import sys

import pytest

from tests.harness.machine import make_files, tree
from tests.harness.model import KEY, call, finish, replace, write

TEXT = "one\ntwo\nthree\n"


def delete(path):
    return call("delete_file", file_path=path)


@pytest.fixture
def apply(cli, model):
    def apply(*calls, options=(), files=None, env=None):
        model.script([*calls, finish()])
        result = cli("ask", "--apply", *options, "Do it.", files=files, env=env)
        assert result.returncode == 0, result.stderr

    return apply


def test_undo_after_several_conversations_reverts_the_latest_accept_first(
    apply, cli, model, project
):
    apply(replace("a.txt", "one", "ONE"), files={"a.txt": TEXT})
    apply(replace("a.txt", "ONE", "1"), write("new/b.txt", "b\n"))
    model.script("An answer.")
    cli("ask", "A question.")

    assert "Took back 2 changes" in cli("undo").stdout
    assert os.listdir(project) == ["a.txt"] and tree(project)["a.txt"] == b"ONE\ntwo\nthree\n"
    assert cli("undo", "-C", str(project)).returncode == 0
    assert tree(project) == {"a.txt": TEXT.encode()}
    result = cli("undo")
    assert result.returncode == 1 and "no accepted change to undo" in result.stderr
    assert cli("ask", "--continue", "--apply").returncode == 0
    assert tree(project) == {"a.txt": b"ONE\ntwo\nthree\n"}


def test_undo_after_later_edits_keeps_them_or_refuses(apply, cli, project):
    apply(replace("a.txt", "two", "TWO"), files={"a.txt": TEXT})

    make_files(project, {"a.txt": "one\nTWO!\nthree\n"})
    result = cli("undo")
    assert result.returncode == 1 and "would lose later changes to a.txt" in result.stderr
    make_files(project, {"a.txt": "zero\none\nTWO\nthree\n"})
    assert cli("undo").returncode == 0 and tree(project)["a.txt"] == b"zero\n" + TEXT.encode()


def test_undo_of_an_accept_that_is_already_reverted_leaves_the_earlier_accept(apply, cli, project):
    apply(replace("a.txt", "one", "ONE"), files={"a.txt": TEXT})
    apply(write("b.txt", "b\n"), options=["--continue"])
    (project / "b.txt").unlink()

    assert "Nothing changed" in cli("undo").stdout and b"ONE" in tree(project)["a.txt"]
    assert cli("undo").returncode == 0 and tree(project) == {"a.txt": TEXT.encode()}


def test_undo_of_an_edit_whose_file_was_then_deleted_restores_the_original(apply, cli, project):
    apply(replace("a.txt", "one", "ONE"), files={"a.txt": TEXT})
    apply(delete("a.txt"), options=["--continue"])

    assert [cli("undo").returncode for _ in range(2)] == [0, 0]
    assert tree(project) == {"a.txt": TEXT.encode()}


def test_undo_while_an_editor_holds_the_last_accept_refuses(apply, cli, start, model, project):
    apply(replace("a.txt", "one", "ONE"), files={"a.txt": TEXT})
    editor = start(flags=["Files"])
    model.script([replace("a.txt", "three", "THREE"), finish()])
    editor.ask()
    editor.command("acceptAll")

    assert "another window" in cli("undo").stderr and b"ONE" in tree(project)["a.txt"]
    editor.close()
    assert cli("undo").returncode == 0 and tree(project)["a.txt"] == b"ONE\ntwo\nthree\n"


@pytest.mark.parametrize("key", [None, "sk-another-0123456789"])
def test_undo_with_another_key_restores_a_deleted_file_exactly(apply, cli, project, home, key):
    files = {"key.bin": b"\0" + KEY.encode(), "key.txt": f"{KEY}\n".encode()}
    apply(delete("key.bin"), delete("key.txt"), files=files)

    assert not any(KEY in journal.read_text() for journal in home.rglob("*.jsonl"))
    assert cli("undo", env={"OPENAI_API_KEY": key}).returncode == 0 and tree(project) == files


def test_undo_with_another_key_writes_neither_a_marker_nor_that_key(apply, cli, project):
    original = {"a.txt": f"first {KEY}\n".encode()}
    apply(replace("a.txt", "first [hidden OPENAI_API_KEY]", "gone"), files=original)

    result = cli("undo", env={"OPENAI_API_KEY": "sk-another-0123456789"})

    assert "Set OPENAI_API_KEY" in result.stderr and tree(project) == {"a.txt": b"gone\n"}
    assert cli("undo").returncode == 0 and tree(project) == original


def test_deleting_a_journal_removes_its_copy_of_a_deleted_file(apply, cli, home):
    apply(delete("a.txt"), files={"a.txt": TEXT})
    assert list(home.rglob("*.zst"))

    next(home.rglob("*.jsonl")).unlink()

    assert cli("undo").returncode == 1 and not list(home.rglob("*.zst"))


def test_apply_without_a_place_for_the_undo_record_writes_nothing(cli, model, project, home):
    (home / "file").write_text("")
    model.script([replace("a.txt", "one", "ONE"), finish()])

    result = cli(
        "ask", "--apply", "Do it.", files={"a.txt": TEXT}, env={"XDG_STATE_HOME": home / "file"}
    )

    assert result.returncode == 1 and "undo record cannot be stored" in result.stderr
    assert tree(project) == {"a.txt": TEXT.encode()}


def test_apply_with_a_failed_create_deletes_nothing(cli, model, project):
    calls = [write("b.txt", TEXT), delete("a.txt")]
    model.script(calls, lambda request: make_files(project, {"b.txt": "the user's\n"}) or "Done.")

    result = cli("ask", "--apply", "Do it.", files={"a.txt": TEXT})

    assert result.returncode == 1 and "Not deleted, because another change failed" in result.stderr
    assert tree(project) == {"a.txt": TEXT.encode(), "b.txt": b"the user's\n"}


def test_apply_and_undo_keep_a_hard_link(apply, cli, project, home):
    make_files(project, {"a.txt": TEXT})
    os.link(project / "a.txt", home / "link.txt")

    apply(replace("a.txt", "two\n", ""))
    assert (home / "link.txt").read_text() == "one\nthree\n"
    assert cli("undo").returncode == 0 and (home / "link.txt").read_text() == TEXT
    assert (home / "link.txt").samefile(project / "a.txt")


@pytest.mark.skipif(sys.platform != "linux", reason="Python has extended attributes on Linux only.")
def test_apply_keeps_extended_attributes_and_updates_the_mtime(apply, project):
    make_files(project, {"a.txt": TEXT})
    os.setxattr(project / "a.txt", "user.label", b"value")
    os.utime(project / "a.txt", (1000, 1000))

    apply(replace("a.txt", "one", "ONE"))

    assert os.getxattr(project / "a.txt", "user.label") == b"value"
    assert (project / "a.txt").stat().st_mtime > 1000
