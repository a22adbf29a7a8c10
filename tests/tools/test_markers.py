"""A marker never reaches a file, and never copies its secret to a new location."""

import pytest

from tests.harness.model import KEY, replace, write
from tests.models.test_constrained import ENV, code
from tests.workspace.shadow.conftest import mirror, rigs  # noqa: F401

VALUE, MARKER = "madeup-7731-horse", "[hidden DB_PASSWORD]"
SOURCE = f'import os\n\nDB_PASSWORD = "{VALUE}"\nretries = 1\n'
LINE = f'DB_PASSWORD = "{MARKER}"\n'


@pytest.fixture
async def rig(mirror):  # noqa: F811
    mirror.write({".env": f"DB_PASSWORD={VALUE}\n", "a.py": SOURCE, "b.py": "x = 1\n"})
    assert MARKER in await mirror.run("grep -rh ^DB_PASSWORD=")
    for name in ("a.py", "b.py"):
        await mirror.call("read_file", file_path=name)
    return mirror


@pytest.mark.parametrize(
    "edit",
    [
        write("new.py", LINE),
        write("b.py", LINE),
        replace("b.py", "1", f'"{MARKER}"'),
        replace("a.py", "retries = 1", f'retries = "{MARKER}"'),
        replace("a.py", LINE, LINE + LINE),
        replace("a.py", LINE, f'DB_PASSWORD = "{MARKER}" + "{MARKER}"\n'),
        replace("a.py", LINE, f'DB_PASSWORD = ""\nprint("{MARKER}")\n'),
        replace("a.py", LINE, f'print("{MARKER}")\n'),
        replace("a.py", LINE, f'DB_PASSWORD = get("https://example.invalid/?q={MARKER}")\n'),
        write("a.py", f'import os\n\nretries = 1\nlog("{MARKER}")\n'),
        write("a.py", 'import os\n\nPASSWORD = "[hidden PASSWORD]"\nretries = 1\n'),
    ],
)
async def test_marker_at_a_new_location_is_refused(rig, edit):
    assert "is a redaction marker" in await rig.refused(edit.name, **edit.arguments)
    assert rig.staged == {}


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (replace("a.py", "retries = 1", "retries = 2"), SOURCE.replace("= 1", "= 2")),
        (replace("a.py", LINE, f"# Set.\n{LINE}"), SOURCE.replace("DB_", "# Set.\nDB_")),
        (replace("a.py", f'"{MARKER}"', f"'{MARKER}'"), SOURCE.replace('"', "'")),
        (replace("a.py", "DB_PASSWORD", "DB_SECRET"), SOURCE.replace("PASSWORD", "SECRET")),
        (
            replace("a.py", f'"{MARKER}"', f'os.getenv("DB", "{MARKER}")'),
            SOURCE.replace(f'"{VALUE}"', f'os.getenv("DB", "{VALUE}")'),
        ),
        (replace("a.py", f'"{MARKER}"', "None"), SOURCE.replace(f'"{VALUE}"', "None")),
        (
            write("a.py", f"retries = 1\nif retries:\n    {LINE}"),
            f'retries = 1\nif retries:\n    DB_PASSWORD = "{VALUE}"\n',
        ),
    ],
)
async def test_existing_secret_survives_an_edit(rig, edit, expected):
    await rig.call(edit.name, **edit.arguments)
    assert rig.staged == {"a.py": expected}


async def test_values_with_the_same_marker_keep_their_own_lines(rig):
    rig.write({"web/.env": "DB_PASSWORD=second-8842\n", "c.ini": f"a={VALUE}\r\nb=second-8842\r\n"})
    await rig.run("true")
    text = await rig.call("read_file", file_path="c.ini")
    assert text == f"a={MARKER}\nb={MARKER}\n"
    await rig.call("write_to_file", file_path="c.ini", content=f"b = {MARKER}\n")
    assert rig.staged == {"c.ini": "b = second-8842\r\n"}


async def test_failed_match_does_not_tell_a_secret(rig):
    errors = [
        await rig.refused(
            "replace_in_file", file_path="a.py", old_string=f'D = "{guess}', new_string=""
        )
        for guess in ("madeup", "wrongs")
    ]
    assert errors[0] == errors[1] and VALUE not in errors[0]


async def test_literal_marker_text_stays_editable_and_literal(rig):
    rig.write({"doc.md": f"It prints {MARKER}.\nKey: {VALUE}\n"})
    await rig.call("read_file", file_path="doc.md")
    content = f"[hidden email]\nThe output has {MARKER} there.\nKey: {MARKER}\n"
    await rig.call("write_to_file", file_path="doc.md", content=content)
    assert rig.staged == {"doc.md": content.replace(f"Key: {MARKER}", f"Key: {VALUE}")}


async def test_command_that_writes_a_marker_changes_nothing(rig):
    for in_place in (False, True):
        assert "redaction marker" in await rig.fails(f"echo '{MARKER}' > c", in_place=in_place)
    assert "redaction marker" in await rig.run("rm b.py; printf '[hidden %s]' DB_PASSWORD > c")
    assert rig.staged == {} and await rig.run("ls") == "a.py\nb.py"


async def test_command_that_moves_literal_marker_text_is_proposed(rig):
    rig.write({"doc.md": f"{MARKER}\n"})
    await rig.run("mv doc.md moved.md")
    assert rig.staged == {"doc.md": None, "moved.md": f"{MARKER}\n"}


def test_provider_key_marker_is_not_copied_within_a_file(start, model):
    editor = start({"a.py": f"key = '{KEY}'\nn = 1\n"})
    marker = "[hidden OPENAI_API_KEY]"
    model.script([replace("a.py", "n = 1", f"n = '{marker}'"), write("b.py", marker)], "Done.")

    run = editor.ask()

    assert ["redaction marker" in text for text in run.observations] == [True, True]
    assert not editor.hunks()


@pytest.mark.parametrize("returned", ["a + b", f"a + len('{MARKER}')"])
def test_constrained_rewrite_keeps_the_secret_and_adds_no_marker(cli, model, project, returned):
    source = f"def add(a, b):\n    login('{VALUE}')\n    return a - b\n"
    model.script(code(f"def add(a, b):\n    login('{MARKER}')\n    return {returned}"))
    files = {".env": f"DB_PASSWORD={VALUE}\n", "calc.py": source}

    cli("ask", "--apply", "Fix add().", files=files, env=ENV)

    expected = source if MARKER in returned else source.replace("a - b", returned)
    assert (project / "calc.py").read_text() == expected
    assert MARKER in model.sent() and VALUE not in model.sent()
