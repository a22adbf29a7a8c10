"""At and past each stated limit, under a cap on memory and processor time."""

import json
import subprocess
import sys

import pytest

from tests.harness.machine import PROGRAM
from tests.harness.model import Call, call, read, replace, write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
CAPS = ["prlimit", f"--data={700 << 20}", "--cpu=30"]


def rows(count):
    return "".join(f"value_{number} = {number % 7}\n" for number in range(count))


CASES = {
    "a file of 10 GB": (lambda: read("huge"), "over the limit of 20 MB"),
    "a reply of 20 MB": (lambda: "word " * 4_000_000, "limit of 4,000,000 characters"),
    "nesting": (lambda: Call("read_file", '{"a":' + "[" * 500_000), "nest deeper than 64"),
    "nesting in text": (
        lambda: '<tool_call>{"name": "read_file", "arguments": {"a":' + "[" * 500_000,
        "nest",
    ),
    "a flood": (lambda: call("bash", command="yes"), "64 MB"),
    "a flood on one line": (lambda: call("bash", command="cat /dev/zero"), "64 MB"),
    "too many calls": (lambda: [call("calculator", expression="1")] * 2000, "Over 300 calls"),
    "a power": (lambda: call("calculator", expression="9**9**9**9"), "too large"),
    "an edit that multiplies": (
        lambda: replace("rows.py", "value", "v" * 1_000_000, replace_all=True),
        "over the limit of 20 MB",
    ),
    "a long miss": (lambda: replace("rows.py", rows(5000).replace("=", ":"), "x"), "closest"),
    "many matches": (lambda: replace("rows.py", "= 3", "= 4", replace_all=True), "Staged"),
    "a long new file": (lambda: write("new.py", rows(150_000)), "Staged new file"),
}


@pytest.fixture
def capped(project, environment):
    with (project / "huge").open("wb") as file:
        file.truncate(10**10)
    (project / ".gitignore").write_text("huge\n")
    (project / "rows.py").write_text(rows(100_000))

    def run(*arguments, stdin=subprocess.DEVNULL):
        command = [*CAPS, PROGRAM, "ask", "--json", *arguments]
        done = subprocess.run(
            command, cwd=project, env=environment, stdin=stdin, capture_output=True, text=True
        )
        assert done.returncode in (0, 1) and "Traceback" not in done.stderr, done.stderr
        return done

    return run


@pytest.mark.parametrize("name", CASES)
def test_the_answer_names_the_limit(capped, model, project, name):
    reply, expected = CASES[name]
    model.script(reply(), "Done.")
    if "flood" in name:
        (project / "huge").unlink()

    output = capped("--allow", "yes", "--allow", "cat /dev/zero", "Go.").stdout

    events = [json.loads(line) for line in output.splitlines()]
    said = [e["text"] for e in events if e["type"] == "observation"] + [events[-1]["message"]]
    assert any(expected in text for text in said), [text[:300] for text in said[-3:]]


def test_endless_piped_input_is_refused(capped):
    with open("/dev/zero") as endless:
        assert "over 20 MB" in capped("Go.", stdin=endless).stderr
