"""Reviewing hunks while the user keeps working, through the real server."""

import pytest

from tests.harness.connection import NO_REPLY
from tests.harness.machine import git
from tests.harness.model import Gate, finish, read, replace, write

TEXT = "one\ntwo\nthree\nfour\nfive\n"
FIRST, LAST = replace("a.txt", "one", "ONE\nAND"), replace("a.txt", "five", "FIVE")


@pytest.fixture
def editor(start, model):
    """With two hunks pending in an open file."""
    editor = start({"a.txt": TEXT})
    editor.open("a.txt")
    model.script([FIRST, LAST, finish()])
    editor.ask(file="a.txt")
    return editor


def test_a_hunk_is_a_diagnostic_a_hover_a_lens_and_the_first_action(editor):
    document = {"textDocument": {"uri": editor.uri("a.txt")}}

    marks = editor.diagnostics[editor.uri("a.txt")]
    hover = editor.request(
        "textDocument/hover", document | {"position": {"line": 4, "character": 0}}
    )
    lenses = editor.request("textDocument/codeLens", document)

    assert [mark["range"]["start"]["line"] for mark in marks] == [0, 4]
    assert "-five\n+FIVE" in hover["contents"]["value"]
    assert [lens["command"]["title"] for lens in lenses] == ["Accept", "Reject"] * 2
    titles = [action["title"] for action in editor.actions("a.txt", 4)]
    assert titles[0] == "Accept hunk at line 5: +1 -1 FIVE"
    assert {"Accept this file (2 changes)", "Reject all (2 in 1 file)"} <= set(titles)


def test_show_opens_a_diff_that_git_can_apply(editor, project):
    result = editor.command("show")

    git(project, "apply", str(editor.path(result["diff"])))

    assert (project / "a.txt").read_text() == "ONE\nAND\ntwo\nthree\nfour\nFIVE\n"
    assert [p["uri"] for p in editor.received("window/showDocument")] == [
        result["transcript"],
        result["diff"],
    ]


def test_the_users_text_wins_a_conflict_and_accept_all_says_so(editor, model):
    editor.type("a.txt", "five", "fiver")
    model.script(read("a.txt"), "Seen.")

    assert editor.ask().observations == ["ONE\nAND\ntwo\nthree\nfour\nfiver\n"]
    assert "The user changed a.txt by hand" in model.sent(-1)
    assert "Left out 1 conflict" in editor.command("acceptAll")["message"]
    assert editor.text("a.txt") == "ONE\nAND\ntwo\nthree\nfour\nfiver\n"


def test_a_conflict_ends_with_a_backspace(editor):
    editor.type("a.txt", "five", "fiver")
    editor.until_states("pending", "conflict")

    editor.type("a.txt", "fiver", "five")

    editor.until_states("pending", "pending")


def test_a_conflict_can_be_redone(editor, model):
    editor.type("a.txt", "five", "fiver")
    model.script([replace("a.txt", "fiver", "FIVER"), finish()])
    since = len(editor.events)

    editor.act("a.txt", "Redo", 4)
    editor.finish(since)

    assert [(h["state"], h["new"]) for h in editor.hunks()][1:] == [("pending", ["FIVER"])]


def test_the_editors_own_undo_brings_a_hunk_back(editor):
    editor.act("a.txt", "Accept", 0)

    editor.type("a.txt", "ONE\nAND", "one")

    editor.until_states("pending", "pending")
    assert not editor.command("undo")["ok"]


def test_a_stale_action_cannot_accept_what_the_user_did_not_see(editor, model):
    stale = editor.hunks()[1]["id"]
    model.script([replace("a.txt", "FIVE", "5"), finish()])
    editor.ask()

    assert not editor.command("accept", hunk=stale)["ok"]
    assert editor.text("a.txt") == TEXT
    assert editor.hunks()[1]["new"] == ["5"]


def test_hunks_follow_a_formatter_a_reopening_and_new_line_endings(editor):
    editor.set_text("a.txt", "// head\r\none\r\nTWO\r\nthree\r\nfour\r\nfive\r\n")
    editor.save("a.txt")
    editor.close_file("a.txt")
    editor.open("a.txt")

    editor.command("acceptAll")

    assert editor.text("a.txt") == "// head\r\nONE\r\nAND\r\nTWO\r\nthree\r\nfour\r\nFIVE\r\n"


def test_a_clean_buffer_yields_to_the_disk_and_takes_no_hunk_until_reloaded(editor, model, project):
    (project / "a.txt").write_bytes(b"zero\n" + TEXT.encode())
    model.script(read("a.txt"), "Seen.")

    assert editor.ask().observations[0].startswith("zero\nONE")
    assert "Reload it" in editor.command("acceptAll")["message"]
    editor.change("a.txt", 0, 0, "zero\n")
    assert editor.command("acceptAll")["ok"]
    assert editor.text("a.txt") == "zero\nONE\nAND\ntwo\nthree\nfour\nFIVE\n"


def test_an_unsaved_buffer_outranks_a_newer_disk(editor, model, project):
    editor.type("a.txt", "three", "drei")
    editor.actions("a.txt")
    (project / "a.txt").write_text("other\n")
    model.script(read("a.txt"), "Seen.")

    assert "drei" in editor.ask().observations[0]


def test_an_edit_that_the_editor_skipped_stays_pending(editor):
    def skip(params):
        editor.type("a.txt", "three", "drei")
        return {"applied": True}

    editor.handlers["workspace/applyEdit"] = skip

    assert "changed before the edit arrived" in editor.command("acceptAll")["message"]
    editor.until_states("pending", "pending")


def test_an_edit_that_the_editor_refused_stays_pending(editor):
    editor.handlers["workspace/applyEdit"] = lambda params: {"applied": False}

    assert "refused" in editor.command("acceptAll")["message"]
    editor.until_states("pending", "pending")


def test_two_quick_accepts_of_one_hunk_land_once(editor):
    ids = [editor.begin_command("accept", hunk=editor.hunks()[0]["id"]) for _ in range(2)]

    assert [editor.result(id)["ok"] for id in ids] == [True, False]
    assert editor.text("a.txt").count("AND") == 1


def test_a_silent_editor_gets_each_hunk_once_and_in_its_place(start, model):
    editor = start({"a.txt": TEXT})
    editor.attaches = False
    model.script([FIRST, LAST, finish()], read("a.txt"), "Seen.")
    editor.ask()
    first, last = (hunk["id"] for hunk in editor.hunks())

    editor.command("accept", hunk=first)
    editor.until_states("sent", "pending")
    assert not editor.command("accept", hunk=first)["ok"]
    editor.command("accept", hunk=last)

    assert (
        editor.ask().observations
        == [editor.text("a.txt")]
        == ["ONE\nAND\ntwo\nthree\nfour\nFIVE\n"]
    )
    assert editor.command("undo")["ok"]
    assert editor.text("a.txt") == "ONE\nAND\ntwo\nthree\nfour\nfive\n"
    editor.save_all()
    editor.until_states("pending")


def test_the_model_is_told_what_became_of_its_edits(editor, model):
    first, last = (hunk["id"] for hunk in editor.hunks())
    editor.command("accept", hunk=first)
    editor.command("reject", hunk=last, reason="Do not shout.")
    model.script("Right.")

    editor.ask()

    news = model.requests[-1]["messages"][-1]["content"]
    assert "accepted your change to a.txt" in news and "by hand" not in news
    assert "rejected your change to a.txt (`FIVE`). Reason: Do not shout." in news


def test_undo_keeps_later_typing_and_refuses_a_conflict(editor):
    editor.command("acceptAll")
    editor.type("a.txt", "three", "drei")
    editor.type("a.txt", "FIVE", "FIVE!")
    editor.save("a.txt")

    assert "would lose later changes to a.txt" in editor.command("undo")["message"]
    assert "ONE" in editor.text("a.txt")
    editor.type("a.txt", "FIVE!", "FIVE")
    assert editor.command("undo")["ok"]
    assert editor.text("a.txt") == TEXT.replace("three", "drei")


def test_a_saved_accept_does_not_return_when_git_restores_the_file(editor, project):
    editor.command("acceptAll")
    editor.save("a.txt")
    editor.close_file("a.txt")
    editor.actions("a.txt")

    (project / "a.txt").write_text(TEXT)

    assert editor.command("acceptAll")["message"] == "Nothing is pending."


def test_rewind_restores_the_proposal_and_no_text(editor, model):
    model.script(
        [replace("a.txt", "FIVE", "5"), replace("a.txt", "three", "3"), write("b", "b"), finish()],
        "Hm.",
    )
    editor.ask("Use digits.")
    editor.act("a.txt", "Accept", 2)
    editor.type("a.txt", "two", "zwei")
    editor.save("a.txt")

    assert editor.command("rewind")["prompt"] == "Use digits."

    assert editor.text("a.txt") == "one\nzwei\n3\nfour\nfive\n"
    assert [hunk["new"] for hunk in editor.hunks()] == [["ONE", "AND"], ["FIVE"]]
    editor.ask("Again.")
    assert "Use digits." not in model.sent(-1)


def test_a_write_keeps_what_the_user_typed_meanwhile_or_is_refused(start, model):
    editor = start({"a.txt": TEXT})
    editor.open("a.txt")
    merge, clash = Gate(write("a.txt", TEXT.replace("one", "1"))), Gate(write("a.txt", "1\n2\n3\n"))
    model.script(merge, clash, "Done.")
    since = editor.start(file="a.txt")
    for gate, word in ((merge, "five"), (clash, "two")):
        gate.wait()
        editor.type("a.txt", word, f"my {word}")
        editor.actions("a.txt")
        gate.open()

    assert editor.finish(since).oks == [True, False]
    editor.command("acceptAll")
    assert editor.text("a.txt") == "1\nmy two\nthree\nfour\nmy five\n"


def test_auto_accept_lasts_one_conversation_and_can_be_undone(start, model, project):
    editor = start({"a.txt": TEXT}, flags=["Files"])
    model.script([LAST, finish()], [FIRST, finish()])

    editor.command("autoAccept")
    editor.ask()
    assert "FIVE" in (project / "a.txt").read_text()
    editor.command("undo")
    assert (project / "a.txt").read_text() == TEXT
    editor.command("new")
    editor.ask()
    assert editor.text("a.txt") == TEXT


def test_a_plugin_saves_only_what_was_clean(start, model, project):
    editor = start({"a.txt": TEXT, "b.txt": TEXT}, flags=["Files"])
    editor.open("b.txt", "mine\n" + TEXT)
    model.script([LAST, replace("b.txt", "five", "5"), finish()])
    editor.ask()

    assert editor.command("acceptAll")["message"] == "Accepted 2 changes. Unsaved: b.txt."
    assert "FIVE" in (project / "a.txt").read_text() and (project / "b.txt").read_text() == TEXT


@pytest.mark.parametrize(("choice", "left"), [("Keep them", 1), ("Discard them", 0)])
def test_a_switch_of_branch_asks_whether_to_keep_the_hunks(start, model, project, choice, left):
    git(project, "init", "-b", "main")
    editor = start({"a.txt": TEXT})
    editor.choose = lambda question: NO_REPLY
    model.script([LAST, finish()])
    editor.ask()

    git(project, "checkout", "-b", "other")

    question = editor.question()
    assert question["detail"] == "From main to other."
    editor.command("answer", id=question["id"], choice=choice)
    editor.until(lambda: not editor.state["questions"] and len(editor.hunks()) == left)
    assert editor.command("acceptAll")["ok"] == bool(left)


def test_a_file_that_only_the_editor_can_decode_is_edited_only_there(start, model, project):
    editor = start({"old.txt": "café\nthé\n".encode("latin-1")})
    model.script(
        replace("old.txt", "th", "TH"), "No.", [replace("old.txt", "thé", "maté"), finish()]
    )

    assert "not UTF-8" in editor.ask().observations[0]
    editor.open("old.txt", codec="latin-1")
    editor.ask()
    editor.command("acceptAll")
    editor.save("old.txt")

    assert (project / "old.txt").read_bytes() == "café\nmaté\n".encode("latin-1")


def test_one_file_open_under_two_names_is_not_garbled(start, model, project):
    editor = start({"a.txt": TEXT})
    (project / "link.txt").symlink_to("a.txt")
    editor.open("a.txt")
    editor.type("a.txt", "one", "zero\none")
    editor.open("link.txt")
    model.script([replace("link.txt", "five", "FIVE"), finish()])

    editor.ask()
    editor.command("acceptAll")

    assert editor.text("a.txt") == "zero\n" + TEXT.replace("five", "FIVE")


@pytest.mark.parametrize(
    ("old", "new", "accept", "states"),
    [("b", "b c", True, []), ("b c", "b", False, ["conflict"])],
    ids=["accepted", "pending"],
)
def test_half_of_a_split_line_is_not_taken_for_a_hunks_other_side(
    start, model, old, new, accept, states
):
    editor = start({"a.txt": f"a\n{old}\nz\n"})
    editor.open("a.txt")
    model.script([replace("a.txt", old, new), finish()])
    editor.ask()
    if accept:
        editor.command("acceptAll")

    editor.type("a.txt", "b c", "b\nc")

    editor.command("acceptAll")
    assert [hunk["state"] for hunk in editor.hunks()] == states
    assert editor.text("a.txt") == "a\nb\nc\nz\n"


def test_an_edit_on_the_next_line_leaves_a_conflict_standing(editor, model):
    editor.type("a.txt", "one", "one!")
    model.script([replace("a.txt", "two", "TWO"), finish()])

    editor.ask()

    assert [hunk["state"] for hunk in editor.hunks()] == ["conflict", "pending", "pending"]
