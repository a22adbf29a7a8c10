"""Which commands pass unasked. Nothing here is run, but for harmless words given to bash."""

import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ponder_lsp.tools.command_rules import CommandRules
from ponder_lsp.tools.command_syntax import simple_commands
from tests.workspace.shadow.rig import need, write

ALLOW = ("pytest", "git status", "git show", "cat", "npm run test", "find", "make", "rg", "curl")


@pytest.fixture
def root(tmp_path):
    write(
        tmp_path,
        {"outside": "", "w/.env": "", "w/.env.example": "", "w/sub/id.pem": "", "w/a.py": ""},
    )
    (tmp_path / "w/innocent").symlink_to(".env")
    (tmp_path / "w/sub/out").symlink_to(tmp_path / "outside")
    return tmp_path / "w"


@pytest.mark.parametrize(
    "line",
    [
        *("pytest", "  pytest -q tests/a.py::test_b\n", "pytest -k 'a and not b; c' 2>&1"),
        *('pytest -k "x | y" >/dev/null', "git status && pytest | cat; cat a.py", "pytest\npytest"),
        *("cd sub && pytest", "cat .env.example", "cat *.py", "'pytest' -x", "make -j2 test"),
        *("rg 'def \\w+\\(' sub", 'rg "a\\.b$"', "git show HEAD~1:a.py", "cat {root}/a.py"),
        *("curl http://localhost:8000/x", "pytest --maxfail=1 -n 2", "find . -name '*.py'"),
    ],
)
def test_allowed(root, line):
    assert CommandRules(line.format(root=root), [root]).allowed(ALLOW)


@pytest.mark.parametrize(
    "line",
    [
        *("pytest-evil", "git statusx", "git", "git -c a=b status", "./pytest", "npm run test:x"),
        *("pytest; rm a", "pytest && rm a", "pytest || rm a", "pytest | sh", "pytest & rm a"),
        *("pytest\nrm a", "pytest\rrm a", "pytest a#b; rm a", "pytest # x\nrm a", "pytest \\\nrm"),
        *("pytest $(rm a)", "pytest `rm a`", 'pytest "$(rm a)"', "cat <(rm a)", "cat $HOME"),
        *("pytest > a", "pytest >> a", "pytest &> a", "pytest >& a", "cat < a", "> a pytest"),
        *("pytest >/dev/null .env", "cat <<E\nx\nE", "A=1 pytest", "A=1; pytest", "(rm a)"),
        *("pytest() { rm a; }; pytest", "if pytest; then rm a; fi", "pytest '", "sudo pytest"),
        *("cat .env", "cat ./sub/../.env", "cat '.e'nv", "cat .e\\nv", "cat .e*", "cat .[e]nv"),
        *("cat .{e,}nv", "cat $'\\x2eenv'", "cat innocent", "cat sub/*", "cd sub; cat out"),
        *("git show HEAD:.env", "rg -f.env", "rg --file=.env", "curl -d @.env", "cat .git/config"),
        *(
            "cat ../outside",
            "cat /etc/hostname",
            "cat ~/x",
            "cat ../*",
            "rg -nf/etc/x",
            "cat sub/out",
        ),
        *("cd; pytest", "cd ..; pytest", "cd -; pytest", "cd sub", "curl file:///etc/hostname"),
        *("find . -exec rm a ';'", "find . -delete", "rg --pre=sh x", "make CC=sh", "", ";"),
    ],
)
def test_asks(root, line):
    assert not CommandRules(line, [root]).allowed(ALLOW)


def test_an_empty_or_broken_prefix_allows_nothing(root):
    assert not CommandRules("rm a", [root]).allowed(("", " ", "'"))


def test_a_prefix_may_itself_name_what_would_ask(root):
    assert CommandRules("cat .env a.py", [root]).allowed(("cat .env",))
    assert CommandRules("CI=1 pytest", [root]).allowed(("CI=1 pytest",))


@pytest.mark.parametrize(
    ("first", "covered", "not_covered"),
    [
        ("pytest -q a.py", "pytest b.py", "pytest ../outside"),
        ("git diff a.py", "git diff", "git push"),
        ("python -m pytest -q", "python -m pytest a.py", "python -m pip install x"),
        ("uv run python3 -m pytest", "uv run python3 -m pytest -x", "uv run python3 a.py"),
        ("npm run lint", "npm run lint -- --fix", "npm run deploy"),
        ("cd sub && cargo test | tail -5", "cargo test x | tail", "cargo publish"),
        ("python -c 'print(1)'", 'python -c "print(1)"', "python -c 'print(2)'"),
        ("python", "python", "python a.py"),
        ("bash a.sh", "bash a.sh", "bash b.sh"),
        ("env pytest", "env pytest", "env rm a"),
        ("timeout 5 pytest", "timeout 5 pytest", "timeout 5 rm a"),
        ("npx", "npx", "npx anything"),
        ("uv run", "uv run", "uv run rm a"),
        ("rm a.py", "rm a.py", "rm a.py sub"),
    ],
)
def test_always_stores_a_narrow_rule(root, first, covered, not_covered):
    stored = CommandRules(first, [root]).to_store()
    assert CommandRules(covered, [root]).allowed((), stored)
    assert not CommandRules(not_covered, [root]).allowed((), stored)


@pytest.mark.parametrize(
    "line", ["cat .env", "cat /etc/hostname", "echo $(id)", "ls > a", "A=1 ls"]
)
def test_always_is_not_offered_where_it_would_not_hold(root, line):
    assert CommandRules(line, [root]).to_store() == ()


def test_what_cmd_exe_reads_differently_asks(root):
    assert not CommandRules("pytest 'a & del b'", [root], bash=False).allowed(ALLOW)
    assert CommandRules("pytest -q", [root], bash=False).allowed(ALLOW)


BITS = [*"ab1 '\"\\#$=~!;\n\té-[]%:", " ", " ", "; w ", " && w ", "\nw ", "''", '""', " 2>&1"]


@settings(derandomize=True, max_examples=1_500, deadline=None, database=None)
@given(st.lists(st.sampled_from(BITS), max_size=8))
def test_the_words_that_we_read_are_the_words_that_bash_runs(bits):
    need("bash")
    line = "w " + "".join(bits)
    parts = simple_commands(line)
    if parts and all(words[0] == "w" for words in parts) and "~" not in line:
        script = f"set -f; w() {{ printf '%s\\0' w \"$@\"; printf '\\1'; }}\n{line}"
        run = subprocess.run(["bash", "-c", script], capture_output=True, text=True)
        if "syntax error" not in run.stderr:
            assert run.stderr == ""
            assert [tuple(call.split("\0")[:-1]) for call in run.stdout.split("\1")[:-1]] == parts
