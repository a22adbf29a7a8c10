"""Pending hunks stay stored, and are offered, until they are decided."""

import json
import os
import sys
import time

import pytest

from tests.harness.machine import make_files, tree
from tests.harness.model import KEY, finish, replace, write

FILES = {"a.txt": "one\ntwo\nthree\n", "b.txt": "b\n"}
MARKER = "[hidden OPENAI_API_KEY]"


def find_journals(home):
    return sorted(home.rglob("*.jsonl"))


def get_question_titles(editor):
    return [params["message"] for params in editor.received("window/showMessageRequest")]


def test_new_conversation_that_cannot_be_stored_leaves_the_hunks_stored(start, model, home):
    editor = start(FILES)
    model.script([write("new.txt", "new\n" * 5000), finish()])
    editor.ask()
    (journal,) = find_journals(home)
    journal.parent.rename(moved_directory := journal.parent.with_name("moved"))
    journal.parent.write_text("")  # No new file can be made, and the open one can still grow.

    assert editor.command("new")["ok"] and len(editor.hunks()) == 1
    editor.kill()
    journal.parent.unlink()
    moved_directory.rename(journal.parent)

    start(choose=lambda question: "Restore").until_states("pending")


@pytest.mark.skipif(sys.platform != "linux", reason="It needs prlimit.")
def test_journal_after_a_failed_write_is_completed_when_space_returns(start, model, home):
    resource = pytest.importorskip("resource")
    editor = start(FILES)
    model.script("First.", [write("new.txt", "new\n" * 5000), finish()], "Third.")
    editor.ask()
    limits = resource.prlimit(editor.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(editor.process.pid, resource.RLIMIT_FSIZE, (8000, limits[1]))
    editor.ask()
    assert "cannot be stored" in editor.shown
    resource.prlimit(editor.process.pid, resource.RLIMIT_FSIZE, limits)
    editor.ask()
    editor.kill()

    editor = start()
    events = editor.command("resume")["events"]

    assert [e["text"] for e in events if e["type"] == "answer"] == ["First.", "Done.", "Third."]
    assert len(editor.hunks()) == 1


def test_hunks_of_earlier_conversations_are_offered_until_decided(start, cli, model):
    model.script(
        [replace("a.txt", "one", "ONE"), finish()], [replace("b.txt", "b", "B"), finish()], "Yes."
    )
    for prompt in ("Change a.", "Change b.", "A question."):
        cli("ask", prompt, files=FILES)

    dismissing = start()
    dismissing.until(lambda: get_question_titles(dismissing))
    dismissing.close()
    editor = start(choose=lambda question: "Restore")

    editor.until_states("pending", "pending")
    assert get_question_titles(editor) == [
        f"Restore 1 pending change from an earlier conversation? Change {name}." for name in "ba"
    ]
    editor.command("rejectAll")
    editor.close()
    assert "prompt is empty" in cli("ask", "--continue").stderr


def test_continue_without_a_prompt_offers_the_hunks_of_an_earlier_conversation(cli, model, project):
    model.script([replace("a.txt", "one", "ONE"), finish()], "Yes.")
    for prompt in ("Change a.", "A question."):
        cli("ask", prompt, files=FILES)

    assert cli("ask", "--continue", "--apply").returncode == 1
    assert "+ONE" in cli("ask", "--continue").stdout and b"ONE" not in tree(project)["a.txt"]


def test_discarding_stored_hunks_keeps_the_undo_of_accepted_ones(start, cli, model, project, home):
    model.script([replace("a.txt", "one", "ONE"), finish()], [replace("b.txt", "b", "B"), finish()])
    cli("ask", "--apply", "Change a.", files=FILES)
    cli("ask", "--continue", "Change b.")
    (journal,) = find_journals(home)
    size, deadline = journal.stat().st_size, time.monotonic() + 60

    editor = start(choose=lambda question: "Discard")
    while journal.stat().st_size == size:
        assert time.monotonic() < deadline, "The discard was not stored."
        time.sleep(0.02)
    editor.close()

    assert cli("undo").returncode == 0 and tree(project)["a.txt"] == FILES["a.txt"].encode()
    assert "+B" not in cli("ask", "--continue").stdout


def test_resume_in_one_folder_keeps_the_stored_hunks_of_another(start, cli, model, project):
    make_files(project, {"one/a.txt": "a\n", "two/b.txt": "b\n"})
    folders = [project / "one", project / "two"]
    editor = start(folders=folders)
    model.script([replace("a.txt", "a", "A"), replace("two/b.txt", "b", "B"), finish()])
    editor.ask()
    editor.close()

    cli("ask", "-C", str(folders[0]), "--continue")

    start(folders=folders, choose=lambda question: "Restore").until_states("pending", "pending")


@pytest.mark.parametrize(
    "create_entry",
    [lambda path: path.symlink_to("missing"), lambda path: path.symlink_to(path), os.mkdir]
    + [os.mkfifo] * hasattr(os, "mkfifo"),
)
def test_entry_that_is_no_journal_hides_no_conversation(start, cli, model, home, create_entry):
    model.script([replace("a.txt", "one", "ONE"), finish()])
    cli("ask", "Change a.", files=FILES)
    create_entry(find_journals(home)[0].with_name("zzz.jsonl"))

    editor = start(choose=lambda question: "Restore")

    editor.until_states("pending")
    assert [c["title"] for c in editor.command("conversations")["conversations"]] == ["Change a."]


def test_marker_that_is_a_files_own_text_is_stored_as_text(cli, model, project):
    files = {"a.txt": f"{MARKER} one\n{KEY} two\n"}
    model.script([replace("a.txt", "one", "ONE"), replace("a.txt", "two", "TWO"), finish()])
    cli("ask", "Do it.", files=files)

    assert cli("ask", "--continue", "--apply").returncode == 0

    assert (project / "a.txt").read_text() == f"{MARKER} ONE\n{KEY} TWO\n"


def test_marker_stored_by_the_first_release_becomes_the_key_only_where_it_stood(
    cli, model, project, home
):
    model.script("Hello.")
    cli("ask", "Hello.", files={"a.txt": f"old = {KEY}\n", "b.txt": "b\n"})
    context = {"state": "pending", "above": ["\0"] * 3, "below": ["\0"] * 3, "start": 0, "end": 1}
    records = [
        {"hunks": [context | {"old": [f"old = {MARKER}\n"], "new": [f"new = {MARKER}\n"]}]},
        {"hunks": [context | {"old": ["b\n"], "new": [f"{MARKER}\n"]}]},
        {"hunks": [], "operation": {"create": {"lines": [f"{MARKER}\n"], "mode": None, "id": "c"}}},
    ]
    with find_journals(home)[0].open("a") as journal:
        for name, record in zip("abc", records, strict=True):
            header = {"file": str(project / f"{name}.txt"), "digest": "", "operation": None}
            print(json.dumps(header | record), file=journal)

    assert cli("ask", "--continue", "--apply").returncode == 0

    texts = [(project / f"{name}.txt").read_text() for name in "abc"]
    assert texts == [f"new = {KEY}\n", f"{MARKER}\n", f"{MARKER}\n"]


def test_rewind_after_a_run_that_could_not_start_removes_only_its_prompt(start, model):
    editor = start(FILES)
    model.script([replace("a.txt", "one", "ONE"), finish()], "Yes.")
    editor.ask("Change a.")
    editor.notify("workspace/didChangeConfiguration", {"settings": {"ponder": {"provider": "x"}}})
    assert editor.ask("It fails.").status == "failed"

    result = editor.command("rewind")

    assert result["prompt"] == "It fails." and len(editor.hunks()) == 1
    assert [e["prompt"] for e in result["events"] if e["type"] == "started"] == ["Change a."]
    editor.notify("workspace/didChangeConfiguration", {"settings": {"ponder": {}}})
    editor.ask("Again.")
    assert "Change a." in model.sent(-1) and "It fails." not in model.sent(-1)
