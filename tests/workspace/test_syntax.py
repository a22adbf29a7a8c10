import ast
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ponder_lsp.workspace.syntax import new_syntax_error

SAMPLES = {
    "a.py": ("x = 1\ndef f():\n    return 1\n", "def f():", "def f(:"),
    "a.js": ("let x;\nfunction f() { return 1; }\n", "f()", "f(("),
    "a.ts": ("let x;\nconst n: number = 1;\n", ": number", ": = number"),
    "a.tsx": ("let x;\nconst v = <b>hi</b>;\n", "<b>", "<b <"),
    "a.go": ("package a\nfunc F() int { return 1 }\n", "F()", "F(("),
    "a.rs": ("use a;\nfn f() -> u8 { 1 }\n", "->", "-> ->"),
    "a.c": ("int x;\nint f(void) { return 1; }\n", "1;", "1"),
    "A.JAVA": ("class A {\nint f() { return 1; }\n}\n", "1;", "1"),
    "a.json": ('{\n"a": 1, "b": 2\n}\n', "1,", "1"),
    "a.toml": ("a = 1\nb = 2\n", "b = 2", "a = 2"),
    "a.yaml": ("a: 1\nb: [2]\n", "[2]", "[2]]"),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_only_an_error_that_the_edit_introduced_is_reported(name):
    good, old, new = SAMPLES[name]
    bad = good.replace(old, new)

    assert new_syntax_error(Path(name), "", good) is None
    assert new_syntax_error(Path(name), good, bad).startswith("Syntax error at line")
    assert new_syntax_error(Path(name), bad, bad + "\n") is None


def test_the_error_names_its_line():
    assert "line 2" in new_syntax_error(Path("a.py"), "", "x = 1\ny = (\n")
    assert "line 2" in new_syntax_error(Path("a.c"), "", "int x;\nint y = ;\n")


@pytest.mark.parametrize(
    "text",
    [
        "type Pair = tuple[int, int]\n",
        "def first[T](items: list[T]) -> T: ...\n",
        "class Box[T = int]: ...\n",
        'print(f"{names["a"]}")\n',
        'page = t"<b>{name}</b>"\n',
        "try:\n    pass\nexcept KeyError, OSError:\n    pass\n",
        "lazy import json\n",
        "flat = [*row for row in rows]\n",
    ],
)
def test_recent_python_is_no_error(text):
    assert new_syntax_error(Path("a.py"), "", text) is None


BLOCK = (
    "@cache\ndef f(a):\n    try:\n        return g(\n            a,\n        )\n"
    '    except KeyError:\n        """Text\nat the margin.\n"""\n\n\nif a:\n    b = [\n1,\n]\n'
    "else:\n    b = 2\n"
)


@given(st.data())
def test_a_long_file_gets_the_verdict_of_a_whole_parse(data):
    padding = "x = 1\n" * 2000
    start = data.draw(st.integers(0, len(BLOCK)))
    end = data.draw(st.integers(start, min(start + 30, len(BLOCK))))
    new = data.draw(
        st.sampled_from(["", "(", ")", "\n", "  ", '"""', "else:\n", "@a\n", "y = 2\n"])
    )
    before, after = (
        f"{padding}{block}{padding}" for block in (BLOCK, BLOCK[:start] + new + BLOCK[end:])
    )
    try:
        is_valid = bool(ast.parse(after))
    except SyntaxError:
        is_valid = False

    assert (new_syntax_error(Path("a.py"), before, after) is None) == is_valid
