"""Installing and setting up the plugin, and what it takes from other language servers."""

import os
import re
import shutil
from pathlib import Path

import psutil
import pytest

from tests.editors.neovim import PLUGIN
from tests.harness import machine
from tests.harness.model import KEY, call, finish, replace

MANUAL = PLUGIN.parent / "docs" / "neovim.md"
SCRIPTS = Path(machine.PROGRAM).parent


def test_the_manuals_vim_pack_lines_lead_to_an_accepted_edit(neovim, model, project, tmp_path):
    clone = tmp_path / "ponder-lsp"
    shutil.copytree(PLUGIN, clone / PLUGIN.name)
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Release"]):
        machine.git(clone, *arguments)
    lines = re.search(r"```lua\n(vim\.pack\.add.*?)```", MANUAL.read_text(), re.DOTALL)[1]
    path = f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"
    nvim = neovim({"a.py": "a\n"}, plugin=None, env={"PATH": path})
    if not nvim.eval("has('nvim-0.12')"):
        pytest.skip("vim.pack came with Neovim 0.12.")
    nvim.run("set cmdheight=10")
    nvim.lua("vim.fn.confirm = function() return 1 end")
    model.script([replace("a.py", "a", "b"), finish()])

    nvim.lua(lines.replace("URL", clone.as_uri()))
    nvim.ask("change it")
    nvim.type("\\a")

    assert (project / "a.py").read_text() == "b\n"
    nvim.run("help :Ponder-accept")
    assert nvim.file().endswith("ponder.txt")


def test_with_no_model_the_panel_leads_through_setup_in_a_terminal(neovim, model):
    nvim = neovim({"a.py": "a\n"}, env=dict.fromkeys(model.environment))
    nvim.ask("hello")
    assert "No model is set up. :Ponder setup" in nvim.panel()

    nvim.run("Ponder setup")
    nvim.until_shown("Number")
    number = re.search(r"(\d+) Another OpenAI-compatible", nvim.screen())[1]
    for answer, next_prompt in ((number, "address"), (model.url, "key"), (KEY, "Which model?")):
        nvim.press(f"{answer}<CR>")
        nvim.until_shown(next_prompt)
    nvim.press("<CR>")
    nvim.until(nvim.status)

    model.script("Hello back.")
    nvim.ask("hello again")
    assert "Hello back." in nvim.panel()
    assert model.headers[-1]["authorization"] == f"Bearer {KEY}"


def test_a_missing_program_is_named_by_the_command_and_by_checkhealth(neovim):
    nvim = neovim({"a.py": "a\n"}, cmd=["no-such-ponder"])
    assert nvim.messages().count("Ponder") == 0

    nvim.run("Ponder ask hello")
    assert "Cannot run no-such-ponder" in nvim.messages()
    nvim.run("silent checkhealth ponder")
    nvim.until_shown("Cannot run no-such-ponder")


def test_checkhealth_shows_the_server_and_the_doctors_report(neovim, model, project):
    nvim = neovim({"a.py": "a\n"})
    model.otherwise = "ok"
    nvim.until(nvim.status)

    nvim.run("silent checkhealth ponder")

    report = "\n".join(nvim.lines())
    assert f"The server is running in {project}" in report
    assert model.url in report
    assert "ERROR" not in report


def test_every_subcommand_completes_and_has_help_and_a_line_in_the_manual(neovim):
    nvim = neovim({"notes.txt": "a\n"})
    names = nvim.eval("getcompletion('Ponder ', 'cmdline')")
    tags = re.findall(r"^:Ponder-(\w+)", (PLUGIN / "doc" / "tags").read_text(), re.MULTILINE)

    assert sorted(names) == sorted(tags)
    assert [name for name in names if f"`{name}" not in MANUAL.read_text()] == []
    assert nvim.eval("getcompletion('1,2Ponder acceptA', 'cmdline')") == ["acceptAll"]
    assert nvim.eval("getcompletion('Ponder ask see @no', 'cmdline')") == ["@notes.txt"]


def test_after_the_server_is_killed_resume_brings_the_hunks_back(neovim, model, project):
    nvim = neovim({"a.py": "a\n"})
    model.script([replace("a.py", "a", "b"), finish()])
    nvim.ask("change it")

    nvim.run("set cmdheight=5")  # Room for Neovim's own report of the crash.
    (server,) = psutil.Process(nvim.eval("getpid()")).children()
    server.kill()
    nvim.until(lambda: "The server stopped" in nvim.messages())
    assert nvim.virtual_lines() == []
    nvim.run("Ponder resume")
    nvim.until(nvim.virtual_lines)
    nvim.run("Ponder restart")
    nvim.run("Ponder resume")
    nvim.until(nvim.virtual_lines)

    assert nvim.panel().count("> change it") == 1
    nvim.type("\\a")
    assert (project / "a.py").read_text() == "b\n"


def test_asking_from_another_project_adds_it_to_the_one_server(neovim, model, tmp_path):
    other = tmp_path.resolve() / "other"
    machine.make_files(other, {"b.py": "b\n", "c.py": "c\n"})
    machine.git(other, "init")
    nvim = neovim({"a.py": "a\n"})
    nvim.lua("vim.cmd('silent edit ' .. ...)", str(other / "b.py"))
    model.script([replace(str(other / "c.py"), "c", "d"), finish()])

    nvim.ask("change c")
    nvim.type("]g\\a")

    assert (other / "c.py").read_text() == "d\n"
    assert nvim.lua("return #vim.lsp.get_clients()") == 1


def test_lookup_and_diagnostics_come_from_a_real_second_language_server(neovim, model):
    files = {
        "notes.txt": "start here\n",
        "main.py": "from shapes import area\n\nprint('🚢', area(2), missing)\n",
        "shapes.py": "import math\n\n\ndef area(radius):\n    return math.pi * radius**2\n",
    }
    nvim = neovim(files)
    nvim.lua(
        """
        vim.lsp.config("ty", { cmd = ..., filetypes = { "python" }, root_dir = vim.fn.getcwd() })
        vim.lsp.enable("ty")
        """,
        [str(SCRIPTS / "ty"), "server"],
    )
    model.script(
        call("lookup", symbol="area", file_path="main.py"),
        replace("main.py", "(2)", "(3)"),
        call("diagnostics", file_path="main.py"),
        finish(),
    )

    nvim.ask("where is area?")

    found, _, problems = (request["messages"][-1]["content"] for request in model.requests[1:])
    assert re.search(r"shapes\.py:4.*definition", found)
    assert "main.py:3" in found
    assert re.search(r"main\.py:3.*missing", problems)
    assert "without" in problems
    assert nvim.file() == "notes.txt"
