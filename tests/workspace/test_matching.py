"""`replace_in_file`: right, or refused. The cases are model-labelled."""

# ruff: noqa: E501

import json
from pathlib import Path

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from ponder_lsp.errors import PonderError
from ponder_lsp.workspace.matching.replace import replaced
from tests.harness.machine import make_files
from tests.harness.model import replace

CASES = [json.loads(row) for row in (Path(__file__).parents[1] / "cases/edits.jsonl").open("rb")]
REFUSED = None
BODY = "def run(job):\n    start(job)\n    wait(job)\n    stop(job)\n"

FRESH = {
    "exact inside a word": ("colour\n", "our", "or", "color\n"),
    "overlapping matches are several": ("aaa\n", "aa", "b", REFUSED),
    "exact beats loose": ("a\n  b\n\n  a\n    b\n", "\n\n  a\n    b", "\n\n  a\n    c", "a\n  b\n\n  a\n    c\n"),
    "crlf quoted, lf file": ("a\nb\n", "a\r\nb", "a\r\nx\r\nb", "a\nx\nb\n"),
    "crlf gains a line": ("a\r\nb\r\n", "a", "a\nx", "a\r\nx\r\nb\r\n"),
    "crlf, quote starts at a break": ("a\r\nb\r\n", "\nb", "\nc", "a\r\nc\r\n"),
    "crlf, last line unterminated": ("a\r\nb", "b", "b\nc", "a\r\nb\r\nc"),
    "mixed, line added above": ("a\r\nb\nc\n", "b", "x\nb", "a\r\nx\nb\nc\n"),
    "mixed, quote spans both": ("a\r\nb\nc\r\n", "a\nb\nc", "a\nB\nc", "a\r\nB\nc\r\n"),
    "mixed, all": ("k\r\nv\r\nk\nv\n", "k\nv", "k\nw", "k\r\nw\r\nk\nw\n", True),
    "trailing space made up": ("a = 1\nb = 2\n", "a = 1 \nb = 2 ", "a = 1 \nb = 3 ", "a = 1\nb = 3\n"),
    "trailing space ends the line": ("n = 30\n", "n = 3 ", "n = 4", REFUSED),
    "trailing space survives an insertion": ("a  \nb\n", "a\nb", "a\nx\nb", "a  \nx\nb\n"),
    "three spaces for four": ("if a:\n    b = 1\n    c = 2\n", "   b = 1\n   c = 2", "   b = 1\n   c = 3", "if a:\n    b = 1\n    c = 3\n"),
    "dedented, blank line added": ("  a\n  b\n", "a\nb", "a\n\nb", "  a\n\n  b\n"),
    "dedented, line added first": ("  a\n  b\n", "a\nb", "z\na\nb", "  z\n  a\n  b\n"),
    "dedented, deleted": ("x\n  a\n  b\ny\n", "a\nb\n", "", "x\ny\n"),
    "dedented, starts mid-line": ("x = f(\n    1,  \n)\n", "f(\n    1,\n)", "g(\n    2,\n)", "x = g(\n    2,  \n)\n"),
    "over-indented, one line": ("a = 1\n", "    a = 1", "    a = 2", "a = 2\n"),
    "over-indented, new text out of reach": ("a\nb\n", "  a\n  b", "a\nc", REFUSED),
    "scale is no shift": ("if a:\n    if b:\n        c\n", "if a:\n  if b:\n    c", "if a:\n  d", REFUSED),
    "tabs for spaces": ("if a:\n    b()\n", "if a:\n\tb()", "if a:\n\tif c:\n\t\tb()", "if a:\n    if c:\n        b()\n"),
    "tabs for two spaces": ("a:\n  b:\n    c: 1\n", "\tb:\n\t\tc: 1", "\tb:\n\t\tc: 2\n\t\td: 3", "a:\n  b:\n    c: 2\n    d: 3\n"),
    "spaces for tabs, deeper": ("{\n\t{\n\t\ta\n\t\tb\n", "    a\n    b", "    if x {\n        a\n    }\n    b", "{\n\t{\n\t\tif x {\n\t\t\ta\n\t\t}\n\t\tb\n"),
    "recipe keeps its tab": ("all:\n\tcc a.c\n", "all:\n    cc a.c", "all:\n    cc a.c\n    strip a", "all:\n\tcc a.c\n\tstrip a\n"),
    "inner space is not indentation": ("a  = 1\n", "a = 1", "a = 2", REFUSED),
    "curly quotes made up": ('say("hi")\n', "say(“hi”)", "say(“hi”, “you”)", 'say("hi", "you")\n'),
    "curly quotes kept": ("Tap “Go” now, “Stop” later…\n", 'Tap "Go" now, "Stop" later...', 'Tap "Run" now, "Stop" soon...', "Tap “Run” now, “Stop” soon…\n"),
    "no-break space kept": ("It is 5\u00a0km away.\n", "5 km away", "5 km off", "It is 5\u00a0km off.\n"),
    "two typographic places": ("“a” x\n„a“ x\n", '"a" x', '"a" y', REFUSED),
    "composed file, decomposed quote": ("naïve = 1\n", "nai\u0308ve = 1", "nai\u0308ve = 2", "naïve = 2\n"),
    "an accent is a difference": ("cafe = 1\n", "café = 1", "café = 2", REFUSED),
    "numbers with arrows": ("a\n  b\n", "     1→a\n     2→  b", "     1→a\n     2→  c", "a\n  c\n"),
    "numbers on the quote alone": ("a\n  b\n", "1: a\n2:   b", "a\n  c", "a\n  c\n"),
    "numbers that are content": ("1: one\n2: two\n", "2: two", "2: deux", "1: one\n2: deux\n"),
    "a key is no line number": ("410: gone\n", "404: gone", "404: missing", REFUSED),
    "escaped tabs": ("f() {\n\tg()\n}\n", "f() {\\n\\tg()", "f() {\\n\\th()", "f() {\n\th()\n}\n"),
    "escapes that are content": ('s = "a\\nb"\n', "a\\nb", "a\\n\\nb", 's = "a\\n\\nb"\n'),
    "blank lines after the end": ("a\nb\n", "b\n\n\n", "c\n\n\n", "a\nc\n"),
    "blank lines join nothing": ("a\nb\nc\n", "\n\nb\n\n", "x", "a\nx\nc\n"),
    "blank lines around a deletion": ("a\nb\nc\n", "\n\nb\n\n", "", "a\nc\n"),
    "a blank line inside counts": ("a\n\nb\n", "a\nb", "a\nc", REFUSED),
    "append without a final newline": ("a\nb", "b\n", "b\nc\n", "a\nb\nc"),
    "last line deleted with its break": ("a\nb", "\nb", "", "a"),
    "bom quoted": ("\ufeffa\nb\n", "\ufeffa", "\ufeffz", "\ufeffz\nb\n"),
    "bom, first line deleted": ("\ufeffa\nb\n", "a\n", "", "\ufeffb\n"),
    "astral neighbours differ": ("😀😁\n", "😁", "😂", "😀😂\n"),
    "a lone cr is no break": ("a\rb\nc\n", "c", "d", "a\rb\nd\n"),
    "nel and vertical tab": ("a\x85b\x0bc\nd\n", "d", "e", "a\x85b\x0bc\ne\n"),
    "dollars": ("x\n", "x", "echo $$ $& $1 \\1", "echo $$ $& $1 \\1\n"),
    "all, new holds old": ("id id\n", "id", "user_id", "user_id user_id\n", True),
    "all, none": ("a\n", "b", "c", REFUSED, True),
    "several by different equivalences": ("a \nb\n\n  a\n  b\n", "a\nb", "a\nc", REFUSED),
    "only space": ("a\n", "   ", "b", REFUSED),
    "loose match within a word": ("max = 1\n  y\n", "x = 1 \n  y", "x = 2\n  y", REFUSED),
    "a line is missing": (BODY, "    start(job)\n    stop(job)", "    stop(job)", REFUSED),
    "an invented body": (BODY, "def run(job):\n    start(job)\n    poll(job)\n    stop(job)", "def run(job): pass", REFUSED),
    "elided quote": (BODY, "def run(job):\n    ...\n    stop(job)", "def run(job): pass", REFUSED),
    "elided: existing code": (BODY, BODY, "def run(job, n):\n    # ... existing code ...\n", REFUSED),
    "elided: no dots": (BODY, BODY, "def run(job, n):\n    # rest of the function stays the same\n", REFUSED),
    "elided: bare dots": (BODY, BODY, "def run(job, n):\n    ...\n    stop(job)\n", REFUSED),
    "elided: markup": ("<ul>\n<li>a</li>\n<li>b</li>\n", "<li>a</li>\n<li>b</li>", "<li>z</li>\n<!-- other items unchanged -->", REFUSED),
    "elided: in brackets": ("One.\nTwo.\nThree.\n", "One.\nTwo.\nThree.", "Uno.\n[rest of the text unchanged]", REFUSED),
    "a stub is no elision": ("def f():\n    pass\n", "pass", "...", "def f():\n    ...\n"),
    "a spread is no elision": ("f({\n  a,\n  b,\n})\n", "  a,\n  b,", "  ...rest,", "f({\n  ...rest,\n})\n"),
    "a comment is no elision": ("a()\n", "a()", "# Leave the rest of the queue to the next worker.\nb()", "# Leave the rest of the queue to the next worker.\nb()\n"),
    "same but for endings": ("a\r\nb\r\n", "a\nb", "a\r\nb", REFUSED),
    "applied, and the quote is still there": ("import os\nimport re\n", "import os\n", "import os\nimport re\n", REFUSED),
    "applied, a longer number": ("n = 10\n", "n = 1", "n = 10", REFUSED),
}  # fmt: skip


def outcome(editor, name, before, old, new, replace_all, is_open):
    """The saved text after the edit is accepted; None if it is refused."""
    make_files(editor.root, {name: before})
    if is_open:
        editor.open(name)
    editor.command("new")
    editor.model.script(replace(name, old, new, replace_all=replace_all), "Done.")
    (ok,) = editor.ask().oks
    assert (editor.root / name).read_bytes() == before.encode()
    assert bool(editor.hunks()) == ok
    if ok:
        assert editor.command("acceptAll")["ok"]
        editor.save(name)
    editor.close_file(name)
    return (editor.root / name).read_bytes().decode() if ok else REFUSED


@pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES])
def test_the_case_through_the_server(shared_editor, case):
    edit = [case[key] for key in ("before", "old_string", "new_string", "replace_all")]
    for is_open in (False, True):
        name = f"{case['id']}-{is_open}/{case['path']}"
        assert outcome(shared_editor, name, *edit, is_open) == case.get("after")


@pytest.mark.parametrize("name", FRESH)
def test_a_fresh_case_through_the_server(shared_editor, name):
    before, old, new, after, *every = FRESH[name]

    assert outcome(shared_editor, f"{name}.txt", before, old, new, bool(every), True) == after


def test_several_matches_are_named_by_line():
    with pytest.raises(PonderError, match=r"lines 2, 5\)"):
        replaced("def a():\n  return None\n\ndef b():\n  return None\n", "  return None", "")


def test_a_miss_shows_text_that_then_matches():
    text = "".join(f"def f{n}(a):\n    b = a * {n}\n    return b\n\n" for n in range(300))
    with pytest.raises(PonderError) as refusal:
        replaced(text, "def f217(a):\n    c = a + 217\n    return b", "pass")

    shown = str(refusal.value).split(":\n", 1)[1]
    assert "b = a * 217" in shown
    assert "def f217" not in replaced(text, shown, "pass")


texts = st.text(st.sampled_from([*'ab \t\n\n\r\\n1:“"-é\u0301\f🚢']), max_size=30)


@given(texts, texts, texts, st.booleans())
def test_any_input_is_applied_or_refused(text, old, new, replace_all):
    try:
        result = replaced(text, old, new, replace_all)
    except PonderError:
        return
    assert result.count("a") - text.count("a") == new.count("a") - old.count("a") or replace_all


@given(texts, texts, texts)
def test_a_unique_exact_match_changes_nothing_else(head, tail, new):
    head, tail, new = (part.replace("\r", "") for part in (head, tail, new))

    assert replaced(f"{head}MARK{tail}", "MARK", new) == head + new + tail


@given(
    st.lists(st.tuples(st.integers(0, 3), st.sampled_from("pqr")), min_size=2, max_size=6),
    st.sampled_from(["\t", "  ", "    "]),
    st.sampled_from(["\t", "  ", "    "]),
    st.integers(0, 2),
)
def test_a_shifted_quote_changes_only_what_the_model_changed(lines, theirs, ours, depth):
    assume(theirs == ours or "\t" in (theirs, ours))

    def block(unit, shift, last):
        rows = [f"{unit * (level + shift)}{word}{n}" for n, (level, word) in enumerate(lines)]
        return "\n".join(rows) + last

    assume(all(level for level, _ in lines) or theirs == ours or depth == 0)
    text = f"top\n{block(ours, depth, '')}\nend\n"

    result = replaced(text, block(theirs, 0, ""), block(theirs, 0, " + 1"))

    assert result == f"top\n{block(ours, depth, ' + 1')}\nend\n"
