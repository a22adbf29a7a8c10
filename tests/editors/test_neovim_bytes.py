"""What real Neovim saves after an accept and after an undo, with the plugin and without."""

import pytest

from tests.harness import machine
from tests.harness.model import call, finish, replace, write

# The bytes before, old_string, new_string, and the bytes after.
EDITS = {
    "crlf.py": (b"a\r\nb\r\n", "a", "a\nx", b"a\r\nx\r\nb\r\n"),
    "crlf_end.py": (b"a\r\nb\r\n", "b\n", "b\nc\n", b"a\r\nb\r\nc\r\n"),
    "mixed.py": (b"a\r\nb\nc\r\nd\n", "c", "C", b"a\r\nb\nC\r\nd\n"),
    "bom.py": (b"\xef\xbb\xbfa\nb\n", "a", "z", b"\xef\xbb\xbfz\nb\n"),
    "noeol.py": (b"a\nb", "b", "c", b"a\nc"),
    "noeol_append.py": (b"a\nb", "b", "b\nc", b"a\nb\nc"),
    "noeol_cut.py": (b"a\nb", "\nb", "", b"a"),
    "append.py": (b"a\nb\n", "b\n", "b\nc\n", b"a\nb\nc\n"),
    "prepend.py": (b"a\nb\n", "a\n", "top\na\n", b"top\na\nb\n"),
    "cut_end.py": (b"a\nb\nc\n", "b\nc\n", "", b"a\n"),
    "blank_end.py": (b"a\n\nb\n", "b\n", "", b"a\n\n"),
    "astral.py": ("s = '🚢' + a\n\f\nb\n".encode(), "+ a", "+ é", "s = '🚢' + é\n\f\nb\n".encode()),
    "lone_cr.py": (b"a\rb\nc\nd\n", "c", "C", b"a\rb\nC\nd\n"),
    "cr_only.py": (b"a\rb\rc\r", "b", "B", b"a\rB\rc\r"),
    "cr_two_lines.py": (b"a\rb\rc\r", "a\nb\nc", "A\nb\nC", b"A\rb\rC\r"),
    "cr_cr_lf.py": (b"a\r\r\nb\r\r\n", "b", "B", b"a\r\r\nB\r\r\n"),
    "sp ace/é%20#@.py": (b"a\n", "a", "b", b"b\n"),
    "NO_FILETYPE": (b"a\nb\n", "b", "c", b"a\nc\n"),
}
LATIN_1 = {"latin.py": (b"# caf\xe9\nx = 1\n", "café", "thé", b"# th\xe9\nx = 1\n")}
BOTH_WAYS = pytest.mark.parametrize("plugin", [True, False], ids=["plugin", "plain"])


def files_of(project):
    return {name: data for name, data in machine.tree(project).items() if ".git/" not in name}


def ask(nvim, plugin):
    (nvim.ask if plugin else nvim.ask_plainly)("change it")


def decide(nvim, plugin, command):
    """The plugin saves by itself; without it the user does."""
    if plugin:
        nvim.run(f"Ponder {command}")
    else:
        result = nvim.command(command)
        assert result["ok"], result
        nvim.run("silent wall")


def start(neovim, plugin, files):
    nvim = neovim({"start.py": "pass\n"} | files, plugin=plugin)
    if not plugin:
        nvim.run("set nofixendofline cmdheight=5")
    return nvim


@BOTH_WAYS
@pytest.mark.parametrize("opened", [True, False], ids=["open", "closed"])
def test_only_the_edited_bytes_change_and_undo_restores_them(
    neovim, model, project, plugin, opened
):
    cases = EDITS | (LATIN_1 if opened else {})
    nvim = start(neovim, plugin, {name: case[0] for name, case in cases.items()})
    for name in cases if opened else ():
        nvim.lua("vim.cmd('silent edit ' .. vim.fn.fnameescape(...))", name)
    before = files_of(project)
    model.script([*(replace(name, old, new) for name, (_, old, new, _) in cases.items()), finish()])

    ask(nvim, plugin)
    assert files_of(project) == before
    decide(nvim, plugin, "acceptAll")
    assert files_of(project) == before | {name: case[3] for name, case in cases.items()}

    decide(nvim, plugin, "undo")
    assert files_of(project) == before


@BOTH_WAYS
def test_files_are_created_moved_and_deleted_and_undo_restores_them(neovim, model, project, plugin):
    old = {"old.py": "a\nb\n", "shut.py": "s\n", "gone.py": b"x\r\ny", "empty.py": ""}
    nvim = start(neovim, plugin, old)
    nvim.run("edit old.py")
    before = files_of(project)
    new = {"deep/er/new.py": "x\ny\n", "NEW": "n\n", "pkg/__init__.py": "", "empty.py": "e\n"}
    model.script(
        call("read_file", file_path="empty.py"),
        [
            *(write(name, content) for name, content in new.items()),
            call("move_file", file_path="old.py", new_path="lib/moved.py"),
            replace("lib/moved.py", "b", "c"),
            call("move_file", file_path="shut.py", new_path="lib/shut.py"),
            call("delete_file", file_path="gone.py"),
            finish(),
        ],
    )

    ask(nvim, plugin)
    assert files_of(project) == before
    decide(nvim, plugin, "acceptAll")
    assert files_of(project) == {name: content.encode() for name, content in new.items()} | {
        "start.py": b"pass\n",
        "lib/moved.py": b"a\nc\n",
        "lib/shut.py": b"s\n",
    }

    decide(nvim, plugin, "undo")
    # An edit leaves Neovim with one blank line at the least, which only the plugin can drop.
    assert files_of(project) == before | ({} if plugin else {"empty.py": b"\n"})
