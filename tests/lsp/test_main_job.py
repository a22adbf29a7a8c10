"""Ask, watch the reasoning, accept: through the real server process."""

import subprocess

import pytest

from tests.harness.connection import RpcError
from tests.harness.machine import PROGRAM
from tests.harness.model import Gate, call, finish, read, replace

CALC = "def add(a, b):\n    return a - b\n"
FIXED = CALC.replace("-", "+")
FIX = replace("calc.py", "a - b", "a + b")


def test_ask_then_accept_from_a_code_action(start, model, project):
    editor = start({"calc.py": CALC})
    editor.open("calc.py")
    model.script(["Look first.", read("calc.py")], ["The sign is wrong.", FIX], finish("Fixed."))

    run = editor.ask("Fix add.", "calc.py")

    assert (run.status, run.answer) == ("done", "Fixed.")
    kinds = [e["type"] for e in run.events if e["type"] not in ("delta", "proposal")]
    step = ["thought", "action", "observation"]
    assert kinds == ["started", *step, *step, "answer", "finished"]
    assert editor.text("calc.py") == (project / "calc.py").read_text() == CALC
    assert not editor.received("workspace/applyEdit")

    result = editor.act("calc.py", "Accept", line=1)

    assert result == {"ok": True, "message": "Accepted 1 change. Unsaved: calc.py."}
    assert editor.text("calc.py") == FIXED
    assert (project / "calc.py").read_text() == CALC
    (sent,) = editor.received("workspace/applyEdit")[0]["edit"]["documentChanges"]
    assert sent["textDocument"]["version"] == 1
    assert [edit["newText"] for edit in sent["edits"]] == ["+"]
    assert editor.hunks() == editor.diagnostics[editor.uri("calc.py")] == []


def test_progress_and_the_log_show_every_step(start, model):
    editor = start({"calc.py": CALC})
    model.script(["Look first.", read("calc.py")], "It subtracts.")

    editor.ask()

    def progress():
        return [params["value"] for params in editor.received("$/progress")]

    editor.until(lambda: progress() and progress()[-1]["kind"] == "end")
    assert progress()[0]["cancellable"]
    assert [report["message"] for report in progress()[1:-1]] == [
        "Thought: Look first.",
        "Action: read_file calc.py",
        "Observation: def add(a, b): return a - b",
    ]
    assert f"Observation: {CALC}" in [p["message"] for p in editor.received("window/logMessage")]
    assert editor.shown == "It subtracts."


def test_a_small_edit_takes_one_small_request(start, model):
    editor = start({"calc.py": CALC})
    model.script([FIX, finish()])

    assert editor.ask("fix add() in calc.py").status == "done"

    assert len(model.requests) == 1
    assert CALC in model.sent()
    assert int(model.headers[0]["content-length"]) < 5200


def test_no_request_waits_for_the_model_and_cancel_keeps_the_proposal(start, model):
    editor = start({"calc.py": CALC})
    model.script(FIX, gate := Gate("Never sent."))
    since = editor.start()
    gate.wait()

    assert editor.actions("calc.py", 1)[0]["title"].startswith("Accept")
    editor.command("cancel")

    assert editor.finish(since).status == "cancelled"
    assert len(editor.hunks()) == 1
    model.script("Still here.")
    assert editor.ask().answer == "Still here."
    assert [e["type"] for e in editor.events].count("finished") == 2
    gate.open()


def test_cancelling_the_progress_cancels_the_run(start, model):
    editor = start()
    model.script(gate := Gate("Never sent."))
    since = editor.start()
    gate.wait()

    token = editor.received("window/workDoneProgress/create")[0]["token"]
    editor.notify("window/workDoneProgress/cancel", {"token": token})

    assert editor.finish(since).status == "cancelled"
    gate.open()


def test_a_cancel_straight_after_the_ask_still_finishes_once(start, model):
    editor = start()
    model.script(gate := Gate("Never sent."))

    editor.begin_command("ask", "Go.")
    editor.command("cancel")

    assert editor.finish().status == "cancelled"
    gate.open()


def test_a_follow_up_continues_and_new_starts_over(start, model):
    editor = start({"calc.py": CALC})
    model.script([FIX, finish("First answer.")], "Second.", "Third.")

    editor.ask("First question.")
    editor.ask("Second question.")
    editor.command("new")
    editor.ask("Third question.")

    first, second, _ = (request["messages"] for request in model.requests)
    assert second[: len(first)] == first
    assert "First question." not in model.sent(2)
    assert len(editor.hunks()) == 1


def test_a_message_during_a_run_reaches_the_next_step(start, model):
    editor = start({"calc.py": CALC})
    model.script(gate := Gate("I think I am done."), "Noted.")
    since = editor.start()
    gate.wait()

    assert editor.command("ask", "Also", "add", "a test.")["queued"]
    gate.open()

    assert editor.finish(since).answer == "Noted."
    assert model.requests[1]["messages"][-1]["content"].endswith("Also add a test.")


def test_asking_actions_on_a_selection_a_diagnostic_and_a_comment(start, model):
    editor = start({"calc.py": CALC + "# ponder: make this async\n"})
    editor.open("calc.py")
    line = {"start": {"line": 1, "character": 4}, "end": {"line": 1, "character": 10}}
    problem = {"range": line, "message": "suspicious sign", "source": "lint"}
    assert editor.actions("calc.py", 0) == []
    model.otherwise = "Right."

    for title, where, expected in [
        ("Ponder: explain", {"line": 1, "end": 2}, "lines 2-2 selected:\n    return a - b"),
        ("Ponder: fix", {"line": 1, "diagnostics": [problem]}, "line 2: suspicious sign"),
        ("Ponder: make this async", {"line": 2}, "then remove it: ponder: make this async"),
    ]:
        since = len(editor.events)
        editor.act("calc.py", title, **where)
        editor.finish(since)
        assert expected in model.requests[-1]["messages"][-1]["content"]

    explain, fix = ([t["function"]["name"] for t in r["tools"]] for r in model.requests[:2])
    assert "replace_in_file" in fix and "replace_in_file" not in explain


def test_a_long_answer_opens_the_transcript_as_text(start, model):
    editor = start()
    model.script("![x](http://127.0.0.1:9/x.png) \x1b[2J\n```\n" + "More.\n" * 50)

    editor.ask()

    uri = editor.until(lambda: editor.received("window/showDocument"))[0]["uri"]
    text = editor.path(uri).read_text()
    assert "**Answer**\n````\n![x]" in text and "\x1b" not in text


@pytest.mark.parametrize(
    ("command", "arguments", "complaint"),
    [
        ("ask", [], "prompt is empty"),
        ("ask", [{"prompt": 3}], "`prompt` has the wrong type"),
        ("ask", [{"prompt": "x", "mode": "wild"}], "`edit` or `plan`"),
        ("ask", [{"prompt": "x", "uri": "untitled:1", "range": {"start": 1}}], "LSP's own form"),
        ("accept", [], "Name a `hunk`"),
        ("accept", [{"hunk": "gone"}], "no longer pending"),
        ("acceptAll", [], "Nothing is pending"),
        ("undo", [], "no accepted change"),
        ("rewind", [], "no prompt"),
        ("resume", [{"id": "../x"}], "no conversation"),
        ("answer", [{"id": "x", "choice": "y"}], "no longer open"),
    ],
)
def test_bad_arguments_get_one_clear_sentence(shared_editor, command, arguments, complaint):
    result = shared_editor.command(command, *arguments)

    assert not result["ok"] and complaint in result["message"]
    assert result["message"] in shared_editor.shown


def test_an_editor_without_message_requests_answers_with_code_actions(start, model):
    editor = start({"calc.py": CALC})

    def unsupported(params):
        raise RpcError("method not found")

    editor.choose = unsupported
    model.script(call("ask_user", question="Which [one](command:x)?", options=["A", "B"]), "Good.")
    since = editor.start()
    editor.until(lambda: "code action" in editor.shown)

    editor.act("calc.py", "B")

    assert editor.finish(since).observations == ["The user answered: B"]
    assert "](" not in editor.shown


def test_the_exit_code_says_whether_shutdown_came_first(start):
    polite, rude = start(), start()

    polite.request("shutdown", None)
    for editor in (polite, rude):
        editor.notify("exit", None)

    assert (polite.process.wait(20), rude.process.wait(20)) == (0, 1)


def test_input_that_cannot_be_watched_is_read_by_a_thread_as_on_windows(tmp_path, environment):
    body = '{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"capabilities": {}}}'
    (tmp_path / "input").write_bytes(f"Content-Length: {len(body)}\r\n\r\n{body}".encode())

    with (tmp_path / "input").open() as file:
        answer = subprocess.check_output([PROGRAM], stdin=file, env=environment, timeout=60)

    assert b"ponder.ask" in answer
