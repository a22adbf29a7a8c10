"""Real Neovim with nothing but `vim.lsp.enable`."""

from tests.harness.model import call, finish, read, replace


def hunk_diagnostics(nvim):
    return nvim.lua("return vim.tbl_map(function(d) return d.lnum end, vim.diagnostic.get(0))")


def test_the_model_reads_unsaved_text_and_nothing_changes_before_the_accept(neovim, model, project):
    nvim = neovim({"a.py": "n = 1\n"}, plugin=False)
    nvim.type("ccn = 2<Esc>")
    model.script(["I will look.", read("a.py")], [replace("a.py", "n = 2", "n = 3"), finish()])

    nvim.ask_plainly("bump n")

    assert "n = 2" in model.requests[1]["messages"][-1]["content"]
    reported = " ".join(value.get("message", "") for value in nvim.progress())
    assert "I will look." in reported
    assert "a.py" in reported
    assert nvim.until(lambda: hunk_diagnostics(nvim)) == [0]
    assert nvim.lines() == ["n = 2"]

    nvim.choose("Accept hunk")
    nvim.type("gra")
    nvim.until(lambda: nvim.lines() == ["n = 3"])
    nvim.until(lambda: not hunk_diagnostics(nvim))
    assert (project / "a.py").read_text() == "n = 1\n"

    nvim.type("u")
    assert nvim.lines() == ["n = 2"]
    assert nvim.until(lambda: hunk_diagnostics(nvim)) == [0]


def test_a_comment_asks_and_an_approval_is_a_menu(neovim, model):
    nvim = neovim({"a.py": "# ponder: say hello\n"}, plugin=False)
    nvim.command("history")
    model.script(call("run_terminal_command", command="echo hel''lo"), finish())
    nvim.choose("Ponder: say hello", "Allow once")

    nvim.type("gra")

    nvim.until(lambda: len(model.requests) == 2)
    assert "hello" in model.requests[1]["messages"][-1]["content"]
