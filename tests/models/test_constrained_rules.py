"""The parts of the protocol for small models that need no model."""

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from ponder_lsp.models.constrained import adding, renaming
from ponder_lsp.models.constrained.edits import difference, shifted
from ponder_lsp.models.constrained.lexing import masked, split_lines
from ponder_lsp.models.constrained.outline import outline
from ponder_lsp.models.constrained.project import Project
from ponder_lsp.models.constrained.ranking import rank, telling_tests

LINES = ["def f():\n", "    x = 1\n", "\n", "class A:\n", "    def g(\n", "):\n", '"""\n', "# c\n"]
LINES += ["}\n", "X = 1\n", "\tpass\n", "function h() {\n", "\f\n", "last"]
texts = st.lists(st.sampled_from(LINES), max_size=30).map("".join)


@given(texts, st.sampled_from(["a.py", "a.js", "a.md"]))
def test_every_line_of_text_lies_in_exactly_one_outermost_piece(text, file):
    lines = split_lines(text)
    pieces = [piece for piece in outline(file, text) if not piece.owner]

    covered = [at for piece in pieces for at in range(piece.start, piece.end) if lines[at].strip()]

    assert covered == [at for at, line in enumerate(lines) if line.strip()]
    assert len(masked(file, text)) == len(text)


@given(texts, texts)
def test_a_difference_leads_there_and_back(before, after):
    assume(before.strip() and after.strip() and before != after)

    old, new = difference(before, after)

    assert before.count(old) == after.count(new) == 1
    assert (before.replace(old, new), after.replace(new, old)) == (after, before)


@pytest.mark.parametrize(
    ("file", "text", "spans"),
    [
        ("a.py", "@cache\ndef f(\n    a,\n):\n    pass\n# next\nX = {\n}\n", {"f": 4, "X": 2}),
        ("a.py", 'def f():\n    return """\ndef g():\n"""\nx = 1\n', {"f": 4, "x": 1}),
        ("a.py", 'def f():\n    s = """\n  a\n""".strip()\n    return s\n', {"f": 5}),
        ("a.ts", "export class A {\n  go(n: number): void {\n  }\n}\n", {"A": 4, "A.go": 2}),
        ("a.js", "const f = async (a) => {\n  if (a) {\n  }\n};\n", {"f": 4}),
        ("a.go", "func (s *S) Len() int {\n\treturn 1\n}\n", {"Len": 3}),
        ("a.rs", "impl<'a> S<'a> {\n    pub fn n(&self) {\n    }\n}\n", {"S": 4, "S.n": 2}),
        ("A.java", "class A {\n  public static int n(int a) {\n  }\n}\n", {"A": 4, "A.n": 2}),
    ],
)
def test_definitions_are_found_whole(file, text, spans):
    assert {p.title: p.end - p.start for p in outline(file, text) if p.name} == spans


def test_indenting_leaves_the_lines_of_a_string_as_they_are():
    code = 'def f():\n    """One.\n\n    Two.\n    """\n    return """a\n    b"""\n'
    wanted = '  def f():\n      """One.\n\n      Two.\n      """\n      return """a\n    b"""\n'

    assert shifted("a.py", code, "", "  ") == wanted


@pytest.mark.parametrize(
    ("request_", "marked"),
    [
        ("Rename size to NEW", 'def <size>(): "the size"\nresize = f"{<size>()} size" + a.size\n'),
        ("size should be called NEW.", '__all__ = ["<size>"]\ndef <size>(): g(size=1)["size"]\n'),
        ("Rename `get_n` -> `NEW`", "def <get_n>(): pass\n# See <get_n>.\nm.<get_n>()\n"),
        ("Rename m to NEW", "from m import <m>\ndef <m>(): pass\n"),
        ("Rename A.size to NEW", "class A:\n  def <size>(s):\n    size = s.<size>()\n    size\n"),
        (
            "In the function go, rename n to NEW in m.py",
            "def go(<n>=1):\n  return f(n=<n>).n\ndef other(n):\n  go(<n>=n)\n",
        ),
    ],
)
def test_a_rename_changes_the_uses_and_nothing_else(request_, marked):
    before = marked.replace("<", "").replace(">", "")
    project = Project({"m.py": before}, request_)

    rename = renaming.readings(project)[0]

    assert [change.after for change in renaming.renamed(project, rename)] == [
        marked.replace(f"<{rename.old}>", "NEW")
    ]
    assert f"<{rename.old}>" in marked


SOURCE = (
    "def tidy(s):\n    return s\n\ndef greet(s):\n    return tidy(s)\n\ndef part():\n    pass\n\n"
    "class Box:\n    def weight(self):\n        return 1\n"
)
TESTS = "def test_part():\n    assert part()\n\ndef test_greet():\n    assert greet('a')\n"


def test_the_failed_test_points_at_what_it_calls_and_then_below():
    project = Project({"m.py": SOURCE, "test_m.py": TESTS}, "Fix it.")
    failure = "FAILED test_m.py::test_greet"

    ranking = rank(project, telling_tests(project, failure), failure)

    assert [piece.name for piece, _ in ranking[:2]] == ["greet", "tidy"]


@pytest.mark.parametrize(
    ("request_", "place"),
    [
        ("Add Box.volume()", ("m.py", "volume", "Box")),
        ("Boxes need an is_empty method", ("m.py", "is_empty", "Box")),
        ("Write a function called shout that uses greet()", ("m.py", "shout", None)),
        ("Write a function that takes a Box", ("m.py", "", None)),
        ("Write tests for greet", ("test_m.py", "", None)),
        ("Create pack(box) in lib/io.py", ("lib/io.py", "pack", None)),
    ],
)
def test_new_code_gets_its_name_and_place_from_the_request(request_, place):
    found = adding.place(Project({"m.py": SOURCE}, request_))

    assert (found.file, found.name, found.owner and found.owner.name) == place
