"""Stored conversations."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ponder_lsp.agent.conversation import Conversation
from ponder_lsp.agent.journal import Journal
from ponder_lsp.errors import PonderError
from ponder_lsp.models.model import ToolResult
from ponder_lsp.settings.secrets import Secrets
from tests.harness.connection import NO_REPLY
from tests.harness.machine import make_files, tree
from tests.harness.model import KEY, Gate, call, finish, read, replace, write

SAMPLE = Path(__file__).with_name("format-1.jsonl")
FILES = {"a.txt": "one\ntwo\nthree\n", "b.txt": "b\n", "c.bin": b"\0\xff", "d.txt": "d\n"}
STEPS = [
    ["First.", replace("a.txt", "one", "ONE")],
    write("new.txt", "new\n"),
    [call("move_file", file_path="b.txt", new_path="z.txt"), replace("a.txt", "three", "THREE")],
    call("delete_file", file_path="c.bin"),
]


def stored(home):
    return sorted(home.rglob("*.jsonl"))


@pytest.mark.parametrize("steps", range(len(STEPS) + 1))
def test_killed_at_any_step_it_resumes_with_every_hunk(start, model, steps):
    editor = start(FILES)
    model.script(*STEPS[:steps], gate := Gate("Never sent."), "Back.")
    editor.start("Remember the walrus.")
    gate.wait()
    editor.command("show")
    before, history = editor.files, model.sent(-1)

    editor.kill()
    gate.open()
    editor = start()
    editor.command("resume")

    assert editor.files == before and len(editor.hunks()) == [0, 1, 2, 4, 5][steps]
    assert editor.ask("Go on.").answer == "Back."
    assert model.sent(-1).startswith(history)


def test_killed_while_a_call_waits_for_approval_the_call_gets_a_result(start, model):
    editor = start(FILES)
    editor.choose = lambda question: NO_REPLY
    model.script([STEPS[0][1], call("run_command", command="make")], "Back.")
    editor.start()
    editor.question()

    editor.kill()
    editor = start()
    editor.command("resume")

    assert len(editor.hunks()) == 1
    assert editor.ask().answer == "Back." and "Interrupted" in model.sent(-1)


def test_the_next_start_offers_the_hunks_and_places_them_in_todays_text(start, model, project):
    editor = start(FILES)
    model.script([replace("a.txt", "two", "TWO"), replace("d.txt", "d", "D"), finish()])
    editor.ask()
    editor.close()
    make_files(project, {"a.txt": "zero\none\ntwo\nthree\n", "d.txt": "mine\n"})

    editor = start(choose=lambda question: "Restore")

    editor.until_states("pending", "conflict")
    editor.command("acceptAll")
    assert (editor.text("a.txt"), editor.text("d.txt")) == ("zero\none\nTWO\nthree\n", "mine\n")


def test_undo_and_rewind_survive_a_restart(start, model, project):
    editor = start(FILES, flags=["Files"])
    before = tree(project)
    model.script(*STEPS, "Done.")
    editor.ask("Change things.")
    editor.command("acceptAll")
    editor.kill()

    editor = start(flags=["Files"])
    editor.command("resume")

    assert editor.command("undo")["ok"] and tree(project) == before
    assert editor.command("rewind")["prompt"] == "Change things." and not editor.hunks()


def test_a_torn_last_line_loses_only_itself(start, model, home):
    editor = start(FILES)
    model.script([STEPS[0][1], finish("Kept.")], "Second.")
    editor.ask()
    editor.kill()
    with stored(home)[0].open("ab") as file:
        file.write(b'{"user":{"text":"half a li')

    for _ in range(2):
        editor = start()
        answers = [e["text"] for e in editor.command("resume")["events"] if e["type"] == "answer"]
        editor.ask()
        editor.close()

    assert answers == ["Kept.", "Second."]


def test_a_conversation_is_locked_private_and_holds_no_key(start, model, home):
    first = start({"a.txt": f"key = {KEY}\nx\n"})
    model.script(read("a.txt"), [replace("a.txt", "x", "y"), finish(KEY)])
    first.ask(f"My key is {KEY}.")
    second = start()

    assert "another window" in second.command("resume")["message"]
    (file,) = stored(home)
    assert file.stat().st_mode & 0o077 == 0 and KEY not in file.read_text()
    first.close()
    second.command("resume")
    second.command("acceptAll")
    assert second.text("a.txt") == f"key = {KEY}\ny\n"


def test_conversations_are_listed_and_pending_hunks_stay_with_the_window(start, model):
    editor = start(FILES)
    model.script([STEPS[0][1], finish()], [STEPS[1], finish()], "Yes.")
    editor.ask("The first.")
    editor.command("new")
    editor.ask("The second.")

    listed = editor.command("conversations")["conversations"]
    editor.command("resume", id=listed[1]["id"])
    editor.ask("Where were we?")

    assert [item["title"] for item in listed] == ["The second.", "The first."]
    assert "The first." in model.sent(-1) and "The second." not in model.sent(-1)
    assert len(editor.hunks()) == 2


def test_a_state_folder_that_cannot_be_written_costs_only_the_storing(start, model, home):
    (home / "file").write_text("")
    editor = start(FILES, env={"XDG_STATE_HOME": home / "file"})
    model.script([STEPS[0][1], finish()])

    assert editor.ask().status == "done" and editor.command("acceptAll")["ok"]
    assert editor.shown.count("cannot be stored") == 1


def test_a_conversation_in_format_1_opens_whole(start, model, project, home):
    """Every later release must pass this, with the sample unchanged."""
    editor = start(
        {
            "a.txt": "ONE\ntwo\nthree\n",
            "z.txt": "b\n",
            "d.txt": "d\n",
            "e.txt": "e\n",
            "made.txt": "made\n",
        }
    )
    model.script("Hello.", "Back.")
    editor.ask()
    sample = SAMPLE.read_text().replace("/project", json.dumps(str(project))[1:-1])
    (stored(home)[0].parent / "sample.jsonl").write_text(sample)

    events = editor.command("resume", id="sample")["events"]

    assert [e["prompt"] for e in events if e["type"] == "started"] == ["Change things.", "Go on."]
    assert [(Path(f["path"]).name, f["kind"]) for f in editor.files] == [
        ("a.txt", "edit"),
        ("d.txt", "move"),
        ("e.txt", "delete"),
        ("new.txt", "create"),
    ]
    assert editor.ask("Again.").answer == "Back." and "The story so far." in model.sent(-1)
    assert editor.command("undo")["ok"]
    editor.save_all()
    assert sorted(tree(project)) == [*FILES, "e.txt"]
    assert (tree(project)["a.txt"], tree(project)["c.bin"]) == (b"one\ntwo\nthree\n", b"\0\xff")


def test_a_later_format_is_refused_and_left_as_it_is(tmp_path):
    (tmp_path / "x.jsonl").write_text('{"format":2}\n{"torn')

    with pytest.raises(PonderError, match="Upgrade"):
        Journal(tmp_path, "x").take()
    assert (tmp_path / "x.jsonl").read_text().endswith("torn")


junk = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=4,
)


@given(st.data())
def test_no_damage_crashes_the_reader_or_unpairs_a_call(tmp_path_factory, data):
    records = [json.loads(line) for line in SAMPLE.read_text().splitlines()]
    for _ in range(data.draw(st.integers(1, 4))):
        holder, key = records, data.draw(st.integers(1, len(records) - 1))
        while isinstance(inner := holder[key], dict | list) and inner and data.draw(st.booleans()):
            keys = list(inner) if isinstance(inner, dict) else range(len(inner))
            holder, key = inner, data.draw(st.sampled_from(keys))
        holder[key] = data.draw(junk)
    folder = tmp_path_factory.mktemp("damaged")
    (folder / "x.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    conversation = Conversation(Journal(folder, "x"), Secrets, pytest.fail)

    conversation.load()
    conversation.close_open_calls()
    conversation.journal.close()

    messages = conversation.history.view()
    calls = [call.id for message in messages for call in getattr(message, "calls", ())]
    assert calls == [message.call_id for message in messages if isinstance(message, ToolResult)]
