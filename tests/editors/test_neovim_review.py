"""Reviewing hunks with the plugin, from the keyboard."""

from tests.harness import machine
from tests.harness.model import Gate, call, finish, read, replace, write

LETTERS = "".join(f"{letter} = 0\n" for letter in "abcdefghij")
TWO_EDITS = [replace("a.py", "b = 0", "b = 1"), replace("a.py", "i = 0", "i = 2"), finish()]


def proposed(neovim, model, **options):
    nvim = neovim({"a.py": LETTERS}, **options)
    model.script(TWO_EDITS)
    nvim.ask("set two")
    return nvim


def test_one_hunk_is_accepted_and_saved_and_another_rejected_with_a_reason(neovim, model, project):
    nvim = neovim({"a.py": LETTERS})
    model.script(["First I read it.", read("a.py")], TWO_EDITS, "Fine.")

    nvim.ask("set two")

    assert "First I read it.\n✓ read_file a.py\n" in nvim.panel()
    assert "2 hunks in 1 file" in nvim.screen()
    assert nvim.status() == "scripted · 2 hunks"
    assert nvim.virtual_lines() == [(2, "b = 1"), (9, "i = 2")]
    assert nvim.lines() == LETTERS.splitlines()

    nvim.choose("Accept hunk")
    nvim.type("]ggra")
    nvim.until(lambda: "b = 1" in (project / "a.py").read_text())
    nvim.type("]g")
    nvim.run("Ponder reject i must stay 0")

    assert (project / "a.py").read_text() == LETTERS.replace("b = 0", "b = 1")
    assert nvim.virtual_lines() == []
    assert nvim.eval("maparg(']g', 'n')") == ""
    nvim.ask("and now?")
    assert "i must stay 0" in model.sent(-1)


def test_a_change_across_25_files_is_reviewed_by_keyboard_and_ends_saved(neovim, model, project):
    names = [f"m{number:02}.py" for number in range(23)]
    nvim = neovim(dict.fromkeys([*names, "old.py"], "x = 0\n"))
    edits = [replace(name, "0", "1") for name in names]
    model.script(
        [*edits, write("new.py", "y\n"), call("delete_file", file_path="old.py"), finish()]
    )
    nvim.ask("change all")

    nvim.type("\\a" * 3 + "\\r" + "\\a" * 21)

    expected = dict.fromkeys(names, b"x = 1\n") | {"m03.py": b"x = 0\n", "new.py": b"y\n"}
    assert machine.tree(project) == expected
    assert nvim.eval("getbufinfo({'bufmodified': 1, 'buflisted': 1})") == []
    assert nvim.status() == "scripted"
    assert nvim.eval("winnr('$')") == 3


def test_hunks_follow_typing_and_a_file_with_unsaved_text_is_not_saved(neovim, model, project):
    nvim = proposed(neovim, model)

    nvim.type("ggOone<CR>two<Esc>]g\\a")

    assert nvim.lines()[:4] == ["one", "two", "a = 0", "b = 1"]
    assert nvim.eval("line('.')") == 11
    assert nvim.virtual_lines() == [(11, "i = 2")]
    assert (project / "a.py").read_text() == LETTERS

    nvim.type("u")
    assert nvim.lines()[:4] == ["one", "two", "a = 0", "b = 0"]
    nvim.until(lambda: nvim.virtual_lines() == [(4, "b = 1"), (11, "i = 2")])

    nvim.lua("vim.api.nvim_buf_set_lines(0, 0, -1, true, vim.fn.getline(1, '$'))")
    nvim.until(lambda: nvim.virtual_lines() == [(4, "b = 1"), (11, "i = 2")])


def test_accept_takes_no_hunk_that_the_cursor_or_range_is_not_on(neovim, model, project):
    nvim = proposed(neovim, model)

    nvim.type("5G\\a")
    assert "No hunk here" in nvim.messages()
    assert (project / "a.py").read_text() == LETTERS

    nvim.run("%Ponder accept")
    assert (project / "a.py").read_text().count("= 0") == 8
    nvim.run("Ponder undo")
    nvim.run("Ponder undo")
    assert (project / "a.py").read_text() == LETTERS
    assert len(nvim.virtual_lines()) == 2


def test_a_conflict_cannot_be_accepted_and_is_redone(neovim, model):
    nvim = proposed(neovim, model)

    nvim.type("2GA  # mine<Esc>")
    nvim.until_shown("conflict")
    nvim.type("\\a")
    assert nvim.lines()[1] == "b = 0  # mine"

    model.script([replace("a.py", "b = 0  # mine", "b = 1  # mine"), finish()])
    nvim.run("Ponder redo")
    nvim.until(lambda: nvim.virtual_lines()[0] == (2, "b = 1  # mine"))
    assert "conflict:" not in nvim.screen()


def test_a_stale_edit_is_refused_even_at_version_zero(neovim):
    nvim = neovim({"a.py": "a\n"})
    nvim.command("history")
    nvim.type("ccmine<Esc>")
    whole_line = {"start": {"line": 0, "character": 0}, "end": {"line": 0, "character": 1}}

    answer = nvim.lua(
        """
        local client = vim.lsp.get_clients({ name = "ponder" })[1]
        local document = { uri = vim.uri_from_bufnr(0), version = 0 }
        local edit = { documentChanges = { { textDocument = document, edits = ... } } }
        local context = { client_id = client.id }
        return client.handlers["workspace/applyEdit"](nil, { edit = edit }, context)
        """,
        [{"range": whole_line, "newText": "stale"}],
    )

    assert answer["applied"] is False
    assert nvim.lines() == ["mine"]


def test_a_file_that_changed_on_disk_is_reloaded_before_the_accept(neovim, model, project):
    nvim = proposed(neovim, model)
    (project / "a.py").write_text("import os\n" + LETTERS)

    nvim.run("Ponder acceptAll")

    assert (project / "a.py").read_text().startswith("import os\na = 0\nb = 1\n")


def test_a_save_that_fails_is_reported_and_the_text_stays_in_the_buffer(neovim, model, project):
    nvim = proposed(neovim, model)
    nvim.run("set readonly")

    nvim.run("Ponder acceptAll")

    assert "E45" in nvim.panel() + nvim.messages()
    assert nvim.lines()[1] == "b = 1"
    assert (project / "a.py").read_text() == LETTERS


def test_the_quickfix_list_and_the_diff_show_the_proposal(neovim, model):
    nvim = proposed(neovim, model)
    listed = "map(getqflist(), '[v:val.lnum, v:val.text]')"

    nvim.run("Ponder diff")
    assert nvim.eval("[&diff, getline(2), getline(9)]") == [1, "b = 1", "i = 2"]
    nvim.type("q")
    assert nvim.eval("[&diff, tabpagenr('$')]") == [0, 1]

    nvim.run("Ponder list")
    assert nvim.eval(listed) == [[2, "+1 -1  b = 1"], [9, "+1 -1  i = 2"]]
    nvim.type("<CR>\\a")
    assert nvim.eval(listed) == [[9, "+1 -1  i = 2"]]


def test_new_text_is_shown_whole_above_the_first_line_and_past_the_edge(neovim, model):
    nvim = neovim({"a.py": "a\n"})
    model.script([replace("a.py", "a\n", f"first = '{'語x' * 80}' # end\na\n"), finish()])

    nvim.ask("prepend")

    assert "first = " in nvim.screen()
    assert nvim.screen().count("語") == 80
    assert "# end" in nvim.screen()


def test_the_review_keys_give_a_buffers_own_mapping_back(neovim, model):
    nvim = neovim({"a.py": LETTERS}, keys={"accept": "gy", "reject": False})
    nvim.run("nnoremap <buffer> gy mine")
    model.script(TWO_EDITS)
    nvim.ask("set two")
    assert "gy accept  :Ponder reject" in nvim.screen()

    nvim.type("]ggygy")

    assert nvim.lines()[8] == "i = 2"
    assert nvim.eval("maparg('gy', 'n')") == "mine"


def test_auto_accept_lands_while_the_user_types_as_an_undo_step_of_its_own(neovim, model):
    nvim = neovim({"a.py": LETTERS})
    model.script(gate := Gate([replace("a.py", "b = 0", "b = 1"), finish()]))
    nvim.run("Ponder autoAccept")
    nvim.run("Ponder ask set b")
    gate.wait()

    nvim.type("Gotyp")
    gate.open()
    nvim.until(lambda: "b = 1" in nvim.lines())
    nvim.type("ing<Esc>")

    assert "auto-accept" in nvim.status()
    assert nvim.lines()[-1] == "typing"
    nvim.type("uu")
    assert nvim.lines() == [*LETTERS.splitlines(), "typ"]


def test_an_untitled_buffer_is_read_and_edited(neovim, model, project):
    nvim = neovim({})
    nvim.type("ione<CR>two<Esc>")
    model.script([replace("untitled:Untitled-1", "two", "2"), finish()])

    nvim.ask("use a digit")
    nvim.type("ggOzero<Esc>]g\\a")

    assert "one\ntwo" in model.sent(0)
    assert nvim.lines() == ["zero", "one", "2"]
    assert machine.tree(project) == {}
