"""No reply crashes the parser or gets evaluated, and streaming never changes a reading."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ponder_lsp.models.text import protocol
from ponder_lsp.models.text.dialects import DIALECTS
from ponder_lsp.models.text.parser import parse
from ponder_lsp.models.text.protocol import Watch
from ponder_lsp.models.text.signatures import Action
from ponder_lsp.models.text.walk import Acted, Malformed
from tests.models.specs import CASES, SIGNATURES
from tests.models.text.forms import FORMS, outcome
from tests.models.text.test_parser import CALLS, ODDITIES, SURROUNDINGS, WRONG, written

seeded = settings(derandomize=True, max_examples=300, deadline=None, database=None)

PIECES = [
    *"()[]{}<>\"'`\\,:=\n\r\t ",
    *['"""', "```", "\n```\n", "\\u", "\\ud83d", "\\U0011ffff", "1e999", "NaN", "true", "\x00"],
    *["Thought: ", "\nAction: ", "\nAction Input: ", "\nObservation: ", "Final Answer: ", "**"],
    *["[TOOL_CALLS]", "[ARGS]", "<|python_tag|>", "<function=", "<parameter=", "[tool_call] "],
    *['{"name": ', '"arguments": ', '"read_file"', "read_file", "finish", "file_path", "answer"],
    *(
        f"<{slash}{tag}>"
        for slash in ("", "/")
        for tag in ("think", "thought", "action", "final_answer", "tool_code", "tool_call")
    ),
    *["</function>", "</parameter>", "<content>", "</content>"],
]
noise = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=14).map("".join)


@st.composite
def replies(draw):
    reply = draw(st.sampled_from(CASES))["reply"]
    start = draw(st.integers(0, len(reply)))
    end = draw(st.integers(start, len(reply)))
    return reply[:start] + draw(noise) + reply[end:]


@seeded
@given(replies() | noise, st.booleans(), st.booleans())
def test_any_reply_has_a_reading_that_can_be_stored(reply, native, ended):
    parsed = parse(reply, SIGNATURES, native=native, ended=ended)
    for action in parsed.actions if isinstance(parsed, Acted) else ():
        stored = json.dumps(action.arguments, ensure_ascii=False, allow_nan=False).encode()
        assert json.loads(stored) == action.arguments


AUDITED = """
import json, sys
from tests.models.text.forms import outcome
replies = json.load(sys.stdin)
for reply in replies[:len(replies) // 2]:
    outcome(reply)  # Whatever is imported late is imported now.
events = set()
sys.addaudithook(lambda event, arguments: events.add(event))
outcomes = [outcome(reply) for reply in replies]
print(json.dumps([sorted(events), outcomes]))
"""


def test_no_expression_is_compiled_or_run(tmp_path):
    target = tmp_path / "evaluated"
    touch = f"open({str(target)!r}, 'w')"
    expressions = [
        touch,
        f'f"{{{touch}}}"',
        f"[{touch}]",
        f"(lambda: {touch})()",
        f"'a' and {touch}",
    ]
    marked = [
        FORMS[form]("write_to_file", {"file_path": "a", "content": "HOLE"})
        for form in ("tags", "call", "input", "bracket", "hermes", "mistral_new", "llama")
    ]
    texts = [reply.replace('"HOLE"', code) for code in expressions for reply in marked]
    root = Path(__file__).parents[3]
    run = subprocess.run(
        [sys.executable, "-c", AUDITED], input=json.dumps(texts), cwd=root, text=True,
        capture_output=True, check=True,
    )  # fmt: skip
    events, outcomes = json.loads(run.stdout)
    assert not {"compile", "exec", "open", "import"} & set(events)
    assert outcomes == [{"retry": True}] * len(texts)
    assert not target.exists()


@seeded
@given(st.sampled_from([f for f in FORMS if "tool_code" not in f and f != "qwen"]), noise)
def test_any_quoted_text_arrives_unchanged(form, content):
    args = {"file_path": "a.txt", "content": content}
    assert outcome(FORMS[form]("write_to_file", args)) == {"tool": "write_to_file", "args": args}


@seeded
@given(st.sampled_from(["tags", "call", "input", "bracket"]), noise)
def test_history_written_in_a_dialect_reads_back_as_the_same_action(dialect, text):
    for action in (
        Action("read_file", {"file_path": text}),
        Action("read_file", {"file_path": text, "start_line": 2}),
    ):
        assert parse(DIALECTS[dialect].step("Go.", action), SIGNATURES).actions == (action,)


def closed_at(reply, step):
    watch = Watch(SIGNATURES)
    return next((n for n in range(1, len(reply), step) if watch(reply[:n]) is not None), len(reply))


def test_closing_the_stream_early_never_changes_the_outcome():
    texts = [case["reply"] for case in CASES] + [reply for reply, _ in ODDITIES]
    for form in FORMS:
        texts += [written(form, call) + "\nObservation: x" for call in CALLS[-12:]]
        first, wrong = written(form, CALLS[0]), written(form, WRONG)
        texts += [frame.format(first, wrong=wrong) for frame in SURROUNDINGS]
        texts.append(f"A call looks like this:\n```\n{wrong}\n```\nI did not run it.")
    for reply in texts:
        assert outcome(reply[: closed_at(reply, 3)]) == outcome(reply), reply


@pytest.mark.parametrize("form", FORMS)
def test_a_long_reply_is_reread_a_bounded_number_of_times(form, monkeypatch):
    content = "".join(f'if (a[{n}] < b) {{ say("x"); }}\n' for n in range(3300))
    action = FORMS[form]("write_to_file", {"file_path": "a.c", "content": content})
    reply = action + "\nObservation: " + "saved " * 10_000
    sizes = []

    def counted(text, *args, **options):
        sizes.append(len(text))
        return parse(text, *args, **options)

    monkeypatch.setattr(protocol, "parse", counted)
    assert len(action) < closed_at(reply, 40) < len(action) * 1.05
    assert sum(sizes) < 40 * len(action)


@pytest.mark.parametrize("opener", ["[", '{"a":'])
@pytest.mark.parametrize("depth", [70, 100_000])
def test_nesting_past_the_limit_is_refused(opener, depth):
    value = opener * depth + "1" + {"[": "]"}.get(opener, "}") * depth
    for form in ("tags", "input", "hermes"):
        reply = FORMS[form]("use_mcp_tool", {"arguments": "HOLE"}).replace('"HOLE"', value)
        parsed = parse(reply, SIGNATURES)
        assert isinstance(parsed, Malformed)
        assert "deeper than 64" in parsed.fault
