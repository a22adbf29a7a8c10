"""The conversation in the plugin's panel: asking, watching, answering."""

import re
import sys

from tests.harness.model import Gate, Status, call, finish, read, replace, write


def shell(command):
    return call("run_terminal_command", command=command)


def test_a_selection_its_diagnostics_and_a_completed_file_reach_the_model(neovim, model):
    nvim = neovim({"a.py": "one\ntwo\nthree\n", "lib/notes.txt": "remember the milk\n"})
    nvim.lua("""vim.diagnostic.set(vim.api.nvim_create_namespace("lint"), 0, {
        { lnum = 1, col = 0, message = "two is odd" } })""")
    nvim.run("xmap <F2> <Plug>(ponder-ask)")
    model.script("See `lib/notes.txt:1`.")

    nvim.type("jVj<F2>")
    assert "Ask about lines 2-3" in nvim.screen()
    nvim.press("use @not")
    nvim.until_shown("lib/notes.txt")
    nvim.type("<Tab><CR> now<C-j>please<CR>")
    nvim.until_shown("done ·")

    for part in ("use @lib/notes.txt now\nplease", "remember the milk", "two is odd", "2-3"):
        assert part in model.sent(0)
    assert nvim.lines() == [""]
    assert re.search(r"done · [\d.]+k? in · 10 out", nvim.panel())
    nvim.type("<Esc><C-w>k?notes.txt:1<CR><CR>")
    assert nvim.file() == "lib/notes.txt"


def test_plan_mode_changes_nothing(neovim, model):
    nvim = neovim({"a.py": "a\n"})
    model.script(replace("a.py", "a", "b"), "I would change it.")

    nvim.run("Ponder")
    nvim.type("<S-Tab>how?<CR>")
    nvim.until_shown("I would change it.")

    assert "✗ replace_in_file" in nvim.panel()
    assert "hunk" not in nvim.status()


def test_an_approval_waits_without_taking_a_keystroke_and_is_denied_with_a_reason(neovim, model):
    nvim = neovim({"a.py": "\n"})
    model.script(gate := Gate(shell("make clean\nmake all")), "As you wish.")
    nvim.run("Ponder ask build")
    gate.wait()
    nvim.run("Ponder toggle")

    nvim.type("ibefore ")
    gate.open()
    nvim.until_shown("Allow once")
    nvim.type("1y<CR>\\1after<Esc>")

    assert nvim.lines() == ["before 1y", "\\1after"]
    assert "│ make clean" in nvim.screen()
    assert "│ make all" in nvim.screen()
    assert "waiting for you" in nvim.status()
    nvim.run("Ponder deny use ninja")
    nvim.until_shown("As you wish.")
    assert "use ninja" in model.sent(-1)
    assert "Allow once" not in nvim.panel()


def test_an_approval_taller_than_the_panel_is_shown_from_its_start(neovim, model):
    nvim = neovim({"a.py": "a\n"})
    model.script([replace("a.py", "a", "b"), shell("make one\n" + "make more\n" * 90)], "Stopped.")
    nvim.run("Ponder ask build")
    nvim.until_shown("│ make one")

    nvim.type("\\r")
    assert "│ make one" in nvim.screen()
    assert "Allow once" not in nvim.screen()

    nvim.lua("vim.ui.input = function(_, done) done('too long') end")
    nvim.type("<C-w>l\\3")
    nvim.until_shown("done ·")
    assert "too long" in model.sent(-1)


def test_an_allowed_command_streams_its_output_until_it_is_cancelled(neovim, model):
    script = "print('\\033[31mtick', 'tock\\033[0m', flush=True); import time; time.sleep(99)"
    nvim = neovim({"slow.py": script})
    model.script(shell(f'"{sys.executable}" slow.py'))
    nvim.run("Ponder")
    nvim.type("run it<CR>")
    nvim.until_shown("Allow once")

    nvim.type("<Esc>\\1")

    nvim.until(lambda: "  tick tock\n" in nvim.panel())
    assert "working…" in nvim.status()
    nvim.run("Ponder cancel")
    nvim.until(lambda: "\ncancelled" in nvim.panel())
    assert "✗ run_terminal_command" in nvim.panel()


def test_a_question_is_answered_in_the_panel_and_a_step_unfolds(neovim, model):
    nvim = neovim({"a.py": "a\n", "b.py": "hidden = 1\n"})
    model.script(read("b.py"), call("ask_user", question="Which?", options=["Tea", "Jam"]), "Ok.")
    nvim.run("Ponder ask choose")
    nvim.until_shown("Jam")

    nvim.type("<C-w>l?Jam<CR><CR>")
    nvim.until_shown("Ok.")

    assert "Jam" in model.requests[-1]["messages"][-1]["content"]
    assert "hidden = 1" not in nvim.panel()
    nvim.type("gg/read_file<CR><CR>")
    assert "hidden = 1" in nvim.panel()
    nvim.type("<CR>")
    assert "hidden = 1" not in nvim.panel()


def test_a_message_during_a_run_reaches_the_next_step(neovim, model):
    nvim = neovim({"a.py": "a\n"})
    model.script(gate := Gate(read("a.py")), "Both done.")
    nvim.run("Ponder ask first")
    gate.wait()

    nvim.run("Ponder ask also this")
    gate.open()
    nvim.until_shown("Both done.")

    assert "also this" in model.sent(1)
    assert nvim.panel().count("also this") == 1


def test_the_check_result_goes_stale_and_is_run_again(neovim, model):
    files = {"a.py": "n = 0\n", "b.py": "m = 0\n"}
    check = f'"{sys.executable}" -c "import a; assert a.n"'
    nvim = neovim(files, settings={"check": check})
    model.script([replace("a.py", "0", "1"), replace("b.py", "0", "1"), finish()])
    nvim.ask("set both")
    nvim.until_shown("check passed")

    nvim.type("\\r")
    nvim.until_shown("check stale")
    nvim.run("Ponder check")

    nvim.until(lambda: "check failed" in nvim.status())
    assert "AssertionError" in nvim.panel()


def test_rewind_new_and_the_pickers(neovim, model):
    nvim = neovim({"a.py": "a\n"})
    model.script("Answer one.", [replace("a.py", "a", "b"), finish()], "Answer three.")
    nvim.ask("first")
    nvim.ask("second")

    nvim.run("Ponder rewind")
    assert "second" not in nvim.panel()
    assert nvim.virtual_lines() == []
    assert nvim.eval("getbufline('ponder://input', 1, '$')") == ["second"]

    nvim.run("Ponder new")
    nvim.until(lambda: nvim.panel() == "")
    nvim.choose("other")
    nvim.run("Ponder model")
    nvim.ask("third")
    assert model.requests[-1]["model"] == nvim.status() == "other"

    nvim.choose("first")
    nvim.run("Ponder conversations")
    nvim.until(lambda: "Answer one." in nvim.panel())
    assert "third" not in nvim.panel()


def test_model_text_stays_text(neovim, model):
    nvim = neovim({"a.py": "a\n"}, env={"PONDER_MODEL": "%{execute('let g:ran=1')}"})
    nvim.run("set modeline statusline=%{%v:lua.require'ponder'.statusline()%}")
    modeline = "# vim: set shiftwidth=13 :"
    answer = f"\x1b]0;title\x07 nul\0 [docs](http://example.invalid/x)\n{modeline}"
    model.script([write("new.py", f"{modeline}\n"), finish(answer)])

    nvim.ask("go")
    nvim.type("]g")

    assert "^[]0;title^G nul^@ [docs](http://example.invalid/x)" in nvim.screen()
    assert nvim.lines() == [modeline]
    nvim.run("windo doautocmd BufWinEnter")
    assert 13 not in nvim.eval("map(getbufinfo(), 'getbufvar(v:val.bufnr, \"&shiftwidth\")')")
    assert not nvim.eval("exists('g:ran')")


def test_a_failed_run_says_why_and_the_panel_survives_being_wiped(neovim, model):
    nvim = neovim({"a.py": "a\n"})
    model.script(Status(401, "Bad key"), "Better.")
    nvim.ask("first")
    assert "\nfailed" in nvim.panel()
    assert "key" in nvim.panel()

    nvim.run("bwipeout! ponder://conversation ponder://input")
    nvim.ask("second")

    assert re.search(r"> first.*failed.*> second.*Better\.", nvim.screen(), re.DOTALL)
    nvim.type("<C-w>l:quit<CR>")
    assert nvim.eval("winnr('$')") == 1
