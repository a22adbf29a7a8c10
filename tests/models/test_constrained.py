"""The protocol for small models, through the real command, against a scripted endpoint."""

import json
import re
import shlex
import sys

import pytest

from tests.harness.machine import tree

ENV = {"PONDER_PROTOCOL": "constrained", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
CHECKED = ENV | {"PONDER_CHECK": f"{shlex.quote(sys.executable)} -m pytest -q"}
CALC = "def add(a, b):\n    return a - b\n\n\ndef total(xs):\n    return add(xs[0], xs[1])\n"
FIXED = CALC.replace("a - b", "a + b")
TEST = "from calc import total\n\n\ndef test_total():\n    assert total([1, 2]) == 3\n"


def code(text, echo=True):
    """A server either repeats the prefilled opening, or only carries on from it."""

    def reply(request):
        opening = request["messages"][-1]["content"]
        lead, _, begun = opening.rpartition("\n")
        if not lead:
            return f"{opening} It is wrong.\n```python\n{text}\n```"
        assert text.startswith(begun), (text, begun)
        fence = "`" * lead.count("`")
        return (opening if echo else "") + f"{text.removeprefix(begun)}\n{fence}\nSome chatter."

    return reply


@pytest.fixture
def ask(cli):
    def ask(prompt, files, *flags, env=ENV, input=""):
        done = cli("ask", "--apply", "--json", *flags, prompt, files=files, env=env, input=input)
        events = [json.loads(line) for line in done.stdout.splitlines()]
        answers = [event["text"] for event in events if event["type"] == "answer"]
        finished = next(event for event in events if event["type"] == "finished")
        return finished["status"], "".join(answers) or finished["message"]

    return ask


@pytest.mark.parametrize("echo", [True, False])
def test_a_fix_in_a_long_file_shows_and_changes_one_definition(ask, model, project, echo):
    others = "".join(f"def step_{n}(x):\n    return x * {n}\n\n\n" for n in range(75))
    before = "\ufeff" + (others + CALC.rstrip()).replace("\n", "\r\n")
    model.script(code("def add(a, b):\n    return a + b\n\nprint(add(1, 2))", echo))

    assert ask("Fix add().", {"calc.py": before}) == ("done", "Changed add in calc.py.")

    assert (project / "calc.py").read_bytes() == before.replace("a - b", "a + b").encode()
    assert "step_" not in model.sent()
    assert model.requests[0]["temperature"] == 0
    assert "tools" not in model.requests[0]


def test_an_edit_that_fails_the_check_is_taken_back_and_the_callee_tried(ask, model, project):
    model.script(code("def total(xs):\n    return 0"), code("def add(a, b):\n    return a + b"))

    status, _ = ask("Fix the tests.", {"calc.py": CALC, "test_calc.py": TEST}, env=CHECKED)

    assert status == "done"
    assert (project / "calc.py").read_text() == FIXED
    assert "assert total([1, 2]) == 3" in model.sent(0)


def test_fix_any_attempt_prompt_holds_only_project_code(ask, model):
    model.otherwise = "No code."

    ask("Fix the tests.", {"calc.py": CALC, "test_calc.py": TEST}, env=CHECKED)

    assert "Bug:" in [request["messages"][-1]["content"] for request in model.requests]
    blocks = re.findall(r"```python\n([^`]*\n)```\n", model.sent())
    assert blocks and all(block in CALC + TEST for block in blocks)


def test_an_edit_that_mends_one_of_two_tests_is_kept(ask, model, project):
    source = "def one():\n    return 0\n\n\ndef two():\n    return 0\n"
    tests = "from n import *\ndef test_a():\n    assert one() == 1\n"
    tests += "def test_b():\n    assert two() == 2\n"
    model.script(code("def one():\n    return 1"), code("def two():\n    return 2"))

    result = ask("Fix the tests.", {"n.py": source, "test_n.py": tests}, env=CHECKED)

    assert result == ("done", "Changed one in n.py. Changed two in n.py.")
    assert (project / "n.py").read_text() == source.replace("0", "1", 1).replace("0", "2")


@pytest.mark.parametrize(
    "reply",
    [
        code("def add(a, b):\n    # Adds.\n    a += 1\n    a += 2\n    a += 3\n    return a - b"),
        code("def add(a, b):\n    a += 1\n    a += 2\n    a += 3\n    return (a - b)"),
        code("def add(a, b):\n    return a + b"),
        code("def add(a, b):\n    a += 1\n    a += 2\n    a += 3\n    return (a + b"),
        "a, b):\n    a += 1\n    a += 2\n    a += 3\n    return a",
    ],
    ids=["only a comment", "only brackets", "drops code", "does not parse", "cut off"],
)
def test_a_useless_reply_is_never_proposed(ask, model, project, reply):
    source = "def add(a, b):\n    a += 1\n    a += 2\n    a += 3\n    return a - b\n"
    model.otherwise = reply

    status, message = ask("Fix add().", {"calc.py": source})

    assert (status, len(model.requests)) == ("failed", 8)
    assert "no working edit" in message
    assert tree(project) == {"calc.py": source.encode()}


def test_a_file_that_holds_fences_is_not_cut(ask, model, project):
    page = "# Use\n\n```sh\nrun --fast\n```\n\nThe end.\n"
    model.script(code(page.replace("fast", "slow").rstrip()))

    assert ask("Change --fast to --slow in README.md", {"README.md": page})[0] == "done"
    assert (project / "README.md").read_text() == page.replace("fast", "slow")


def test_a_rename_reaches_files_beyond_the_list(ask, model, project):
    files = {f"a{n}.py": "x = 1\n" for n in range(210)}
    files |= {"z/calc.py": CALC, "z/y/use.py": "from calc import add\nadded = add(1, 2)\n"}

    assert ask("Rename add to plus.", files)[0] == "done"
    assert (project / "z/calc.py").read_text() == CALC.replace("add", "plus")
    assert (project / "z/y/use.py").read_text() == "from calc import plus\nadded = plus(1, 2)\n"


@pytest.mark.parametrize(
    ("prompt", "source", "cause"),
    [
        ("Rename add to total.", CALC, "in use"),
        ("Rename ad to plus.", CALC, "stands in the code"),
        (
            "Rename get to fetch.",
            "class A:\n    def get(self):\n        return {}.get(1)\n",
            "Built",
        ),
        ("Rename add to plus.", CALC + "add(1, 2)\n" * 120, "too widely"),
    ],
    ids=["taken", "misspelt", "ambiguous", "too many uses"],
)
def test_a_rename_that_could_go_wrong_is_refused(ask, project, prompt, source, cause):
    status, message = ask(prompt, {"calc.py": source})

    assert status == "failed"
    assert cause in message
    assert tree(project) == {"calc.py": source.encode()}


def test_a_new_method_joins_its_class_with_the_import_it_needs(ask, model, project):
    source = '"""Shapes."""\n\n\nclass Disc:\n\tdef __init__(self, r):\n\t\tself.r = r\n\n\nX = 1\n'
    model.script(code("def area(self):\n    return math.pi * self.r**2"))

    assert ask("Add an area method to Disc.", {"shapes.py": source})[0] == "done"

    wanted = source.replace("= r\n", "= r\n\n\tdef area(self):\n\t\treturn math.pi * self.r**2\n")
    assert (project / "shapes.py").read_text() == wanted.replace('."""\n', '."""\n\nimport math\n')


def test_an_unclear_request_is_classified_under_a_schema(ask, model, project):
    model.script('"fix"', code("def add(a, b):\n    return a + b"))

    assert ask("add(1, 1) gives 0", {"calc.py": CALC})[0] == "done"

    schema = model.requests[0]["response_format"]["json_schema"]["schema"]
    assert {"fix", "question"} <= set(schema["enum"]) <= {"fix", "question", "change"}
    assert (project / "calc.py").read_text() == FIXED


def test_adding_to_a_function_changes_it(ask, model, project):
    new = 'def total(xs):\n    """Sums."""\n    return add(xs[0], xs[1])'
    model.script(code(new))

    assert ask("Add a docstring to the function total.", {"calc.py": CALC})[0] == "done"
    assert (project / "calc.py").read_text() == f"def add(a, b):\n    return a - b\n\n\n{new}\n"


def test_a_file_that_the_request_names_is_created(ask, model, project):
    model.script(code("console.log('hi');"))

    assert ask("Create hello.js, which prints hi.", {})[0] == "done"
    assert tree(project) == {"hello.js": b"console.log('hi');\n"}


def test_a_file_too_large_to_read_is_not_written_over(ask, model, project):
    source = "x = 1\n" * 110_000
    model.script(code("def one():\n    return 1"))

    assert ask("Add one() to big.py.", {"big.py": source})[0] == "failed"
    assert tree(project) == {"big.py": source.encode()}


def test_a_definition_is_removed_by_rule(ask, model, project):
    model.script('"remove"')

    assert ask("Delete the function total.", {"calc.py": CALC})[0] == "done"
    assert (project / "calc.py").read_text() == "def add(a, b):\n    return a - b\n"


def test_a_question_gets_the_relevant_code_and_piped_input_but_no_secrets(ask, model):
    files = {"calc.py": "LIMIT = 7\n\n\ndef clamp(x):\n    return min(x, LIMIT)\n\n\n" + CALC}
    model.script("At most 7.")

    result = ask("What does clamp return?", files | {".env": "clamp=hush\n"}, input="a log line")

    assert result == ("done", "At most 7.")
    assert "LIMIT = 7" in model.sent()
    assert "a log line" in model.sent()
    assert "def total" not in model.sent()
    assert "hush" not in model.sent()


def test_plan_mode_answers_and_edits_nothing(ask, model, project):
    model.script("Use a plus.")

    assert ask("Fix add().", {"calc.py": CALC}, "--plan") == ("done", "Use a plus.")
    assert tree(project) == {"calc.py": CALC.encode()}


def test_the_selection_the_diagnostic_and_unsaved_text_say_what_to_fix(start, model):
    editor = start({"calc.py": FIXED}, env=ENV)
    editor.open("calc.py")
    editor.type("calc.py", "xs[1]", "ys[1]")
    place = {"start": {"line": 5, "character": 22}, "end": {"line": 5, "character": 24}}
    model.script(code("def total(xs):\n    return add(xs[0], xs[1])"))

    run = editor.ask(
        "Fix this.", "calc.py", range=place, diagnostics=[{"range": place, "message": "Unbound"}]
    )
    editor.command("acceptAll")

    assert run.status == "done"
    assert "Unbound" in model.sent()
    assert editor.text("calc.py") == FIXED


def test_a_follow_up_is_about_what_was_named_before(start, model):
    editor = start({"calc.py": FIXED}, env=ENV)
    model.script("It sums.", code("def total(xs):\n    return sum(xs)"))

    editor.ask("What does total do?")

    assert editor.ask("Make it shorter.").answer == "Changed total in calc.py."
