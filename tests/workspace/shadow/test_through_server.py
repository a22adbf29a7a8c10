"""The whole story, through the real server process and the real command line."""

import json
import random
import sys
from pathlib import Path

import pytest

from tests.harness.model import KEY, call, finish, replace
from tests.workspace.shadow.rig import PYTHON, contents, need_backend, processes_with, until, write

CALC = {
    "calc.py": "def add(a, b):\n    return a - b\n",
    "test_calc.py": "from calc import add\nassert add(1, 2) == 3\nprint('passed')\n",
}
OFFICE = Path(__file__).parents[3] / "examples/mcp/office.py"


def run(command, **options):
    return call("run_terminal_command", command=command, **options)


@pytest.fixture
def editor(start, backend, project, home, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / ".cache"))
    need_backend(backend, project)
    write(project, CALC)
    editor = start(env={"PONDER_SHADOW": backend}, flags=["Files"])
    editor.choose = lambda question: question["actions"][0]["title"]
    return editor


def test_a_test_fails_then_passes_on_an_edit_that_is_not_accepted(editor, model, project):
    before = contents(project)
    test = run(f"{PYTHON} test_calc.py")
    model.script(test, replace("calc.py", "a - b", "a + b"), test, finish())

    result = editor.ask()

    assert (result.status, result.oks) == ("done", [False, True, True])
    assert f'File "{project}/test_calc.py"' in result.observations[0]
    assert result.of("output")[-1]["text"] == "passed\n"
    assert contents(project) == before
    assert [hunk["new"] for hunk in editor.hunks()] == [["    return a + b"]]
    shown = editor.received("window/showMessageRequest")[0]["message"]
    assert f"{PYTHON} test_calc.py" in shown
    assert "not a sandbox" in shown


def test_in_place_accepts_saves_and_runs(editor, model, project):
    editor.open("calc.py")
    test = run(f"{PYTHON} -B test_calc.py | tee result", in_place=True)
    model.script(replace("calc.py", "a - b", "a + b"), test, finish())
    assert editor.ask().oks == [True, True]
    assert (project / "result").read_text() == "passed\n"


@pytest.mark.parametrize("ending", ["cancel", "exit", "kill"])
async def test_no_process_is_left(editor, model, ending):
    nap = f"300.{random.SystemRandom().randrange(10**12)}"
    background = [] if ending == "cancel" else [run(f"echo up; sleep {nap}", background=True)]
    model.script(*background, run(f"(sleep {nap} &); sleep {nap}"))
    since = editor.start()
    await until(lambda: len(processes_with(nap)) == 2 + len(background))
    if ending == "cancel":
        editor.command("cancel")
        assert editor.finish(since).status == "cancelled"
    elif ending == "exit":
        editor.close()
    else:
        editor.process.kill()
    await until(lambda: not processes_with(nap))


def test_in_the_terminal_only_allowed_commands_run_and_no_secret_leaks(cli, model, project):
    commands = ["env", "cat .env", "grep -r TOKEN .", "env; touch x"]
    model.script(*map(run, commands), finish())
    allow = ("--allow", "env", "--allow", "cat", "--allow", "grep")

    done = cli("ask", "--json", *allow, "Look.", files={".env": "TOKEN=made-up-t0ken\n"})

    events = [json.loads(line) for line in done.stdout.splitlines()]
    assert [e["ok"] for e in events if e["type"] == "observation"] == [True, False, True, False]
    for secret in (KEY, "made-up-t0ken"):
        assert secret not in model.sent() + done.stdout + done.stderr


def test_one_run_uses_both_example_tools(start, model):
    office = {"command": sys.executable, "args": [str(OFFICE)]}
    editor = start(options={"mcpServers": {"office": office}})
    editor.choose = lambda question: "Allow once"

    def use(tool, **arguments):
        return call("use_mcp_tool", server_name="office", tool_name=tool, arguments=arguments)

    def last(request):
        return request["messages"][-1]["content"]

    model.script(
        call("use_mcp_tool", server_name="office"),
        use("check_calendar", day="Tuesday"),
        lambda request: use("search_contacts", name=last(request).partition(" with ")[2]),
        lambda request: finish(last(request)),
    )

    result = editor.ask("What is the address of the person whom I meet on Tuesday?")

    assert "tomas@example.com" in result.answer
    assert "MCP servers: office." in model.sent(0)
    assert "check_calendar" not in json.dumps(model.requests[0])
