"""Replies and providers' faults, through the real server process."""

import pytest

from tests.harness import machine
from tests.harness.editor import Editor
from tests.models.services import Service, Status, Stream, error
from tests.models.specs import CASES
from tests.models.text.forms import LEAKS
from tests.models.wire import Turn

FILES = {"notes.txt": "harbor to harbor\n", "src/app.py": "", "app/[id]/page.tsx": ""}
DONE = Turn("The end.")
FIX = ("replace_in_file", {"file_path": "notes.txt", "old_string": "to", "new_string": "from"})
PLAYS = [("text", case) for case in CASES]
PLAYS += [("native", case) for case in CASES if case["dialect"] == "leaked_native"]


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    """An editor for each protocol, on one service."""
    service, editors = Service(), {}
    for protocol in ("text", "native"):
        home, root = (tmp_path_factory.mktemp(name).resolve() for name in ("home", "project"))
        machine.make_files(root, FILES)
        variables = {"OPENAI_BASE_URL": service.url, "PONDER_MODEL": "m"}
        editors[protocol] = Editor(
            root, machine.environment(home, **variables, PONDER_PROTOCOL=protocol)
        )
    yield service, editors
    for editor in editors.values():
        editor.close()
    service.stop()
    assert service.refused == []
    assert not any("Traceback" in editor.stderr for editor in editors.values())


@pytest.mark.parametrize(("protocol", "case"), PLAYS, ids=[f"{p}-{c['id']}" for p, c in PLAYS])
def test_each_labelled_reply_has_its_outcome(protocol, case, servers):
    service, editor, expected = servers[0], servers[1][protocol], case["expect"]
    editor.command("rejectAll")
    editor.command("new")
    service.script.clear()
    service.received.clear()
    service.play(Turn(case["reply"]), DONE)

    run = editor.ask()

    assert run.status == "done"
    assert run.answer == expected.get("final", DONE.text)
    assert len(service.bodies) == (1 if "final" in expected else 2)
    actions = [{"tool": e["tool"], "args": e["arguments"]} for e in run.of("action")]
    if "tool" in expected:
        assert (actions, run.oks) == ([expected], [True])
    elif "final" in expected:
        assert actions == []
    else:
        assert not any(run.oks)
        assert editor.hunks() == []
        correction = run.observations[0] if run.oks else "could not be used, and nothing was run"
        assert correction in service.bodies[1]["messages"][-1]["content"]
    assert not (editor.root / "evaluated.txt").exists()


@pytest.fixture
def open_on(start, service):
    def open_on(**settings):
        variables = {f"PONDER_{name.upper()}": value for name, value in settings.items()}
        return start(FILES, {"OPENAI_BASE_URL": service.url} | variables)

    return open_on


@pytest.mark.parametrize(
    ("transport", "name"),
    [("chat", "gemini-3"), ("chat", "deepseek-v4"), ("responses", "gpt"), ("messages", "claude")],
)
def test_a_run_completes_against_a_strict_provider(transport, name, service, open_on):
    editor = open_on(transport=transport, model=name)
    reading = Turn("Look.", (("read_file", {"file_path": "notes.txt"}), ("nothing", "{")), "Hm.")
    ending = Turn(calls=(FIX, ("finish", {"answer": "Fixed."})), reasoning="So.")
    service.play(reading, Status(429, "Wait", {"Retry-After": "0"}), ending, DONE)

    run = editor.ask()

    assert (run.status, run.answer) == ("done", "Fixed.")
    assert [event["text"] for event in run.of("thought")] == ["Hm.", "Look.", "So."]
    assert "Retry 1 of 6" in run.of("notice")[0]["text"]
    assert run.finished["usage"]["cached_tokens"] == 120
    assert editor.hunks()[0]["new"] == ["harbor from harbor"]
    assert editor.ask("And then?").answer == DONE.text


def test_a_leaked_command_still_needs_approval(service, open_on, project):
    editor = open_on()
    command = {"command": "echo x > ran.txt", "in_place": True}
    service.play(Turn(LEAKS["qwen"]("run_terminal_command", command)), DONE)

    run = editor.ask()

    assert "echo x > ran.txt" in editor.received("window/showMessageRequest")[0]["message"]
    assert (run.status, run.oks) == ("done", [False])
    assert not (project / "ran.txt").exists()


def test_a_stream_that_ends_in_a_call_edits_nothing_and_fails_in_sight(service, open_on):
    editor = open_on()
    service.play(*[Stream(Turn(calls=(FIX,)), keep=9)] * 4)

    run = editor.ask()

    assert (run.status, run.of("action"), editor.hunks()) == ("failed", [], [])
    assert len(run.of("notice")) == 3
    assert "ended before" in run.message


def test_a_wrong_key_is_one_message_and_the_next_ask_works(service, open_on):
    editor = open_on()
    service.play(error(401, "Incorrect API key provided"), DONE)
    assert "ponder-lsp setup" in editor.ask().message
    assert editor.ask().answer == DONE.text
