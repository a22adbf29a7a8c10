"""Every kind of reply, in every form. The cases here are model-labelled."""

import pytest

from ponder_lsp.models.text.parser import parse
from tests.models.specs import CASES, SIGNATURES
from tests.models.text.forms import DIALECTS, FORMS, LEAKS, outcome

RETRY = {"retry": True}
every_form = pytest.mark.parametrize("form", FORMS)


def call(tool, **args):
    return {"tool": tool, "args": args}


def write(content, file_path="a.txt"):
    return call("write_to_file", file_path=file_path, content=content)


def written(form, expected):
    return FORMS[form](expected["tool"], expected["args"])


READ = call("read_file", file_path="a.txt")
WRONG = write("no", "wrong.txt")
CONTENTS = [
    "def f(x):\n    if x < 2 and x > 0:\n\n\treturn [x]\n",
    "    indented first, and spaces last  ",
    'He said "stop, it\'s (late)" :) and [1, 2',
    "C:\\new\\table \\n \\d+ \\",
    "<div><p>a &amp; b &lt; c</p></div>",
    '{"open": true, "berths": [1, 2]}',
    "42",
    "true",
    "",
    "café 🚢 \u2028 “quoted”",
    "```sh\nmake\n```\n",
    "Thought: x\nAction: finish[no]\nAction Input: y\nObservation: z\nFinal Answer: w",
    "ends with </action> or </tool_code> or </tool_call> or </function>.",
    "a </content> b </parameter> c <file_path>other</file_path>",
    "<feed><content>x</content><title>y</title></feed>",
    "put the text in a <content> or <parameter=content> tag",
    "<final_answer>no</final_answer> [TOOL_CALLS] <|python_tag|>",
    "<think>a</think> and\n</think>\nmore",
    "only a closer:\n</think>\nAction: finish[no]",
    *(written(form, WRONG) for form in ("tags", "tool_code", "qwen", "hermes")),
]
CALLS = [
    READ,
    call("list_files"),
    call("read_file", file_path="app/[id]/page.tsx", start_line=3, end_line=40),
    call("replace_in_file", file_path="a", old_string=" 1", new_string="", replace_all=True),
    call("write_to_file", content="order", file_path="a b.txt"),
    call("use_mcp_tool", server_name="s", tool_name="t", arguments={"n": [1, None]}),
    call("run_terminal_command", command="grep -n 'a|b' . && echo \"$HOME\"", timeout=1.5),
    *map(write, CONTENTS),
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_each_labelled_reply_has_its_outcome(case):
    assert outcome(case["reply"]) == case["expect"]
    if case["dialect"] == "leaked_native":
        assert outcome(case["reply"], native=True) == case["expect"]


@every_form
def test_arguments_arrive_exactly_and_typed(form):
    for expected in CALLS:
        assert outcome(written(form, expected)) == expected
        if form in LEAKS:
            assert outcome(written(form, expected), native=True) == expected


SURROUNDINGS = [
    "\n\n  {}\n\n",
    "{}\nObservation: it is empty\nThought: So.\n{wrong}\nFinal Answer: Done.",
    "{}\n<observation>saved</observation>\n{wrong}",
    "{}\n<tool_response>saved</tool_response>\n{wrong}\nAll is saved.",
    "{}\n{wrong}",
    "<think>I might write\n{wrong}\nbut no.</think>\n{}",
    "I might write\n{wrong}\nbut no.\n</think>\n\n{}",
    "<think>\n\n</think>\n\n{}",
]


@every_form
def test_only_the_first_action_outside_reasoning_counts(form):
    for frame in SURROUNDINGS:
        for expected in (READ, write("a\nb")):
            reply = frame.format(written(form, expected), wrong=written(form, WRONG))
            assert outcome(reply) == expected, reply


@every_form
def test_crlf_and_a_fence_around_the_reply_change_nothing(form):
    reply = written(form, write("a\nb"))
    assert outcome(reply.replace("\n", "\r\n") + "\r\n") == write("a\nb")
    if form != "json_block":
        assert outcome(f"```text\n{reply}\n```") == write("a\nb")


@every_form
def test_a_reply_cut_anywhere_never_runs_with_other_arguments(form):
    expected = write('def f():\n    go(a[0], "x")\n    return {1: [2]}\n')
    reply = written(form, expected)
    for size in range(len(reply)):
        found = outcome(reply[:size])
        assert "tool" not in found or found == expected, reply[:size]
        if reply.index("def f") < size < reply.index("[2]"):
            assert found == RETRY, reply[:size]


@every_form
def test_an_unknown_tool_or_a_missing_argument_is_corrected(form):
    assert outcome(FORMS[form]("write_to_file", {"file_path": "a"})) == RETRY
    assert outcome(FORMS[form]("order_fuel", {"litres": 2})) == RETRY


@every_form
def test_an_alias_names_its_tool(form):
    assert outcome(FORMS[form]("write_file", write("x")["args"])) == write("x")


@every_form
def test_finish_is_the_answer(form):
    answer = 'Done: "a[0]" (twice).\n\n- one\n- two'
    assert outcome(FORMS[form]("finish", {"answer": answer})) == {"final": answer}


@every_form
def test_an_action_that_an_answer_quotes_is_not_run(form):
    shown = written(form, WRONG).removeprefix("```json\n").removesuffix("\n```")
    for answer in (
        f"A call looks like this:\n```\n{shown}\n```\nI did not run it.",
        f"Here is one:\n\n```xml\n{shown}\n```\n\nThe server reads it.",
        f"For example:\n```\n{shown}\n```",
    ):
        assert outcome(answer) == {"final": answer}
        assert outcome(answer, native=True) == {"final": answer}
        assert outcome(f"Thought: Explain.\nFinal Answer: {answer}") == {"final": answer}
        assert outcome(f"<final_answer>{answer}</final_answer>") == {"final": answer}
        assert outcome(f"Thought: Explain.\nAction: finish[{answer}]") == {"final": answer}
        assert outcome(f"Action: finish\nAction Input: {answer}") == {"final": answer}


@pytest.mark.parametrize("form", DIALECTS)
def test_under_native_a_dialect_is_only_text(form):
    reply = written(form, WRONG)
    assert outcome(reply, native=True) == {"final": reply}


ODDITIES = [
    ('<action>write_to_file("a.txt", "one\ntwo")</action>', write("one\ntwo")),
    ("<action>write_to_file('a.txt', '''it's\n\"x\"''')</action>", write('it\'s\n"x"')),
    ('<action>\n  read_file(\n    "a.txt",\n  )\n</action>', READ),
    ('<Action>read_file("a.txt")</Action>', READ),
    ('<action>`read_file("a.txt")`</action>', READ),
    ('<action>\n```python\nread_file("a.txt")\n```\n</action>', READ),
    ('<action>read_file({"file_path": "a.txt"})</action>', READ),
    ('<thought>Not <action>finish("x")</action> yet.</thought><action>read_file("a.txt")', READ),
    ('<thought>No closer.\n<action>read_file("a.txt")</action>', READ),
    ('I will look. <action>read_file("a.txt")</action>', READ),
    ('<action>search_files("\\d+\\.py")</action>', call("search_files", pattern="\\d+\\.py")),
    ('<action>search_files(r"\\bx\\n")</action>', call("search_files", pattern="\\bx\\n")),
    ('<action>write_to_file("a.txt", "\\ud83d\\udea2")</action>', write("🚢")),
    ('<action>write_to_file("a.txt", "\\ud83d")</action>', RETRY),
    ('<action>write_to_file("a.txt", "x" * 9)</action>', RETRY),
    ('<action>write_to_file("a.txt", "x" + "y")</action>', RETRY),
    ('<action>write_to_file("a.txt", "say "hi" now")</action>', RETRY),
    ('<action>write_to_file("a.txt", "x", "y")</action>', RETRY),
    ('<action>write_to_file("a.txt", "x", content="y")</action>', RETRY),
    ("<action>write_to_file(path, text)</action>", RETRY),
    ("<action></action>", RETRY),
    ("<final_answer>It stops he", RETRY),
    ("<final_answer>Use `</final_answer>`.</final_answer>", {"final": "Use `</final_answer>`."}),
    ('<final_answer>Ok.</final_answer>\n<action>read_file("a")</action>', {"final": "Ok."}),
    ("<think>It never ends. Action: read_file[a.txt]", RETRY),
    ("<think>Only thinking.</think>", RETRY),
    ("<think>Easy.</think>Port 80.", {"final": "Port 80."}),
    ("Easy.\n</think>\n\nPort 80.", {"final": "Port 80."}),
    ("<tool_code>read_file <file_path> a.txt </file_path></tool_code>", READ),
    ("<tool_code>\nread_file\n<file_path>\na.txt\n</file_path>\n</tool_code>\nI will wait.", READ),
    ("I'll read it.\n```xml\n" + written("tool_code", READ) + "\n```", READ),
    (written("tool_code", write("\nx = 1\n")), write("x = 1\n")),
    (written("tool_code", write("<![CDATA[a < b]]>")), write("a < b")),
    *(
        (f"{lead}\n```xml\n{written('tool_code', READ)}\n```{remark}", READ)
        for lead in ("It looks like a typo. Let me look:", "I'll see if the format could be it.")
        for remark in ("", "\nThat would tell us.")
    ),
    ("```py title=a\nx = 1\n```\nThat could be it.\n" + written("tool_code", READ), READ),
    ("Hm.\n<think>\nAction: finish[no]\n</think>\nAction: read_file[a.txt]", READ),
    ('<tool_code>\nread_file(file_path="a.txt")\n</tool_code>', READ),
    ("<tool_code>\nread_file\n<file_path>a.txt</file_path>\n", RETRY),
    ("<tool_code>\n</tool_code>", RETRY),
    (written("tool_code", write('__import__("os").getpid()')), write('__import__("os").getpid()')),
    ('Thought: Look. Action: read_file("a.txt")', READ),
    ('Thought: Not Action: finish("x") yet.\nAction: read_file("a.txt")', READ),
    ('Thought 1: Look.\nAction 1: read_file("a.txt")  # first', READ),
    ('thought: look\naction: functions.read_file(file_path: "a.txt")', READ),
    ('Thought: Look.\nAction:\n```python\nread_file("a.txt")\n```', READ),
    ('### Thought:\nLook.\n\n### Action:\nread_file("a.txt")', READ),
    ('Action: write_to_file("a.txt", "print(")") ok")', RETRY),
    ('Action: write_to_file("a.txt", "a".upper())', RETRY),
    ("Thought: I should read the notes.", RETRY),
    ("Thought: Hm.\nAction: None", RETRY),
    ("Thought: Hm.\nAction:", RETRY),
    ("Thought: Hm.\nAction: None\nFinal Answer: Fine.", {"final": "Fine."}),
    ("Thought: I know. Final Answer: 4", {"final": "4"}),
    ("**Thought**: Done.\n**Final Answer**: **Four**.", {"final": "**Four**."}),
    ("```\nThought: Done.\nFinal Answer: Four.\n```", {"final": "Four."}),
    ('Action: read_file\nAction Input: "a.txt"', READ),
    ("Action: `read_file`\n\nAction Input: `a.txt`", READ),
    ("Action: read_file\nAction Input: a.txt\nObservation: x\nFinal Answer: y", READ),
    ("Action: read_file\nAction Input:\n```\na.txt\n```", READ),
    ("```\nAction: read_file\nAction Input: a.txt\n```", READ),
    ('Action: write_to_file\nAction Input: file_path="a.txt", content="x"', write("x")),
    ('Action: write_to_file\nAction Input: "a.txt", "x"', write("x")),
    (
        'Action: write_to_file\nAction Input: {"file_path": "a.txt", "content": "a\nb",}',
        write("a\nb"),
    ),
    ('Action: write_to_file\nAction Input: {"file_path": "a.txt", "content": str(1)}', RETRY),
    ("Action: write_to_file\nAction Input: a.txt, hello", RETRY),
    (
        "Action: read_file\nAction Input: C:\\new\\a.txt",
        call("read_file", file_path="C:\\new\\a.txt"),
    ),
    ("Action: read_file\nAction Input: 2024", call("read_file", file_path="2024")),
    ("Action: read_file", RETRY),
    ("Action: list_files", call("list_files")),
    ("Action: list_files\nAction Input:\nObservation: a", call("list_files")),
    ("Action: calculator\nAction Input: (2 + 3) * 4", call("calculator", expression="(2 + 3) * 4")),
    (
        'Action: run_command\nAction Input: "./my app" -x \\\n  -y\n\nThen I will see.',
        call("run_terminal_command", command='"./my app" -x \\\n  -y'),
    ),
    ('Action: finish\nAction Input: {"port": 80}', {"final": '{"port": 80}'}),
    ('Action: finish\nAction Input: "Stop" is the word.', {"final": '"Stop" is the word.'}),
    ("Action: finish\nAction Input: Done.\nObservation: ok", {"final": "Done."}),
    ('Action: read_file["a.txt"]', READ),
    ("**Action:** `read_file[a.txt]`", READ),
    ("Action: read_file[a.txt] Observation: [empty]", READ),
    ('Action: write_to_file["a.txt", "x]"]', write("x]")),
    ("Action: read_file[[id]/[x].ts]", call("read_file", file_path="[id]/[x].ts")),
    ("Action: read_file[app/[id]", RETRY),
    ("Action: search_files[a\\[0]", call("search_files", pattern="a\\[0")),
    ("Action: search_files['tis]", call("search_files", pattern="'tis")),
    ("Action: calculator[2 * (3 + 4)]", call("calculator", expression="2 * (3 + 4)")),
    ("Action: list_files[]", call("list_files")),
    ("Action: finish[See:\n- a[0]\n- b [x]\nDone.]", {"final": "See:\n- a[0]\n- b [x]\nDone."}),
    ("Action: finish[It is in [0, 1).]", {"final": "It is in [0, 1)."}),
    ("Action: finish[A smile :] and\nmore.]", {"final": "A smile :] and\nmore."}),
    ("Action: list_files[C:\\dir\\]", call("list_files", path="C:\\dir\\")),
    ("Action: finish[It stops he", RETRY),
    ('<tool_call>{"arguments": {"file_path": "a.txt"}, "name": "read_file"}</tool_call>', READ),
    ("<tool_call>\n{'name': 'read_file', 'arguments': {'file_path': 'a.txt'}}\n</tool_call>", READ),
    ('<tool_call>\n{"name": "read_file", "arguments": {"file_path": "a.txt"}}', READ),
    ('<tool_call>\n{"name": "read_file", "arguments": {"file_path": "a.txt"}\n</tool_call>', RETRY),
    ('<tool_call>{"name": "read_file", "arguments": {"file_path": NaN}}</tool_call>', RETRY),
    ("<function=read_file>\n<parameter=file_path>\na.txt\n</parameter>\n", RETRY),
    ("<function=read_file><parameter=file_path>a.txt</parameter></function>", READ),
    ('[TOOL_CALLS]read_file{"file_path": "a.txt"}', READ),
    ('Looking.[TOOL_CALLS]read_file[CALL_ID]abc123def[ARGS]{"file_path": "a.txt"}</s>', READ),
    (written("llama_tag", READ) + "<|eom_id|>", READ),
    ('{"type": "function", "name": "read_file", "parameters": {"file_path": "a.txt"}}', READ),
    ("I'll read it first.\n" + written("json_block", READ), READ),
    ("Reading the file.\n" + written("json_block", READ), READ),
    ('Action:\n```\n{"action": "read_file", "action_input": "a.txt"}\n```', READ),
]


@pytest.mark.parametrize(("reply", "expected"), ODDITIES)
def test_a_reply_as_models_really_write_it(reply, expected):
    assert outcome(reply) == expected


@pytest.mark.parametrize(
    "prose",
    [
        "Wrap each call in <tool_call> tags, and an action in <action> or <tool_code>.",
        'Write `<action>read_file("a")</action>` to read, or `Action: read_file[a]`.',
        'The line <tool_call>{"name": "list_files", "arguments": {}}</tool_call> lists files.',
        "Qwen opens a call with <function=name> and Mistral with [TOOL_CALLS].",
        "Two jobs are left.\nAction: restart the server.\nObservation: it leaks.",
        "The reply ends on `Final Answer:` or in `<final_answer>`; reasoning ends on `</think>`.",
        "Calls go in blocks:\n\n  <tool_code>\n  list_files\n  </tool_code>\n\nI did not run it.",
        '> <action>write_to_file("a", "b")</action>',
        '{"name": "ferry-app", "version": "1.0.0"}',
        '[{"name": "Ann", "age": 3}]',
        '{"name": "read_file", "description": "Reads.", "parameters": {"properties": {}}}',
        'The log shows:\n```json\n{"name": "list_files", "arguments": {}}\n```',
        '```json\n{"name": "list_files", "arguments": {}}\n```\nThat is what the server sends.',
        '```python\nread_file("a.txt")\n```',
        "In the workflow:\n```yaml\naction: checkout(v4)\nthought: none\n```\nThat is all.",
    ],
)
def test_prose_is_the_answer_whole(prose):
    assert outcome(prose) == outcome(prose, native=True) == {"final": prose}


@pytest.mark.parametrize("form", ["hermes", "qwen", "mistral_new", "llama", "llama_function"])
def test_under_native_parallel_leaked_calls_all_count_or_none_does(form):
    reply = f"{written(form, READ)}\n{written(form, write('whole'))}"
    actions = parse(reply, SIGNATURES, native=True).actions
    assert [action.name for action in actions] == ["read_file", "write_to_file"]
    assert outcome(reply[: reply.index("whole") + 2], native=True) == RETRY


def test_the_thought_and_the_reasoning_come_without_their_markers():
    for form in ("tags", "call", "input", "bracket"):
        parsed = parse(f"<think>Hm.</think>\n{written(form, READ)}", SIGNATURES)
        assert (parsed.reasoning, parsed.thought) == ("Hm.", "Go.")
