"""Drives a real Neovim by its keyboard, and reads what it shows."""

import contextlib
import os
import time
from pathlib import Path

import pynvim

from tests.harness.machine import PROGRAM

PLUGIN = Path(__file__).resolve().parents[2] / "nvim-client"
SERVER = [PROGRAM]
PATIENCE = 40

WITH_PLUGIN = """
local plugin, options = ...
vim.opt.runtimepath:append(plugin)
require("ponder").setup(options)
"""

WITHOUT_PLUGIN = """
vim.lsp.config("ponder", { cmd = ..., root_markers = { ".git" } })
vim.lsp.enable("ponder")
_G.progress = {}
vim.api.nvim_create_autocmd("LspProgress", {
  callback = function(event) table.insert(_G.progress, event.data.params.value) end,
})
"""

VIRTUAL_LINES = """
local lines = {}
local namespace = vim.api.nvim_create_namespace("ponder.hunks")
for _, mark in ipairs(vim.api.nvim_buf_get_extmarks(0, namespace, 0, -1, { details = true })) do
  for _, row in ipairs(mark[4].virt_lines or {}) do
    local text = table.concat(vim.tbl_map(function(chunk) return chunk[1] end, row))
    table.insert(lines, { mark[2] + 1, (text:gsub("%s+$", "")) })
  end
end
return lines
"""


def until(condition, describe=lambda: ""):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Waited in vain.\n{describe()}"
        time.sleep(0.01)
    return value


class Neovim:
    """A user interface is attached, so prompts block as they would for a person."""

    def __init__(self, folder, environment, arguments=("--clean",)):
        variables = [f"{name}={value}" for name, value in environment.items()]
        argv = ["env", "-i", *variables, "nvim", "--embed", "-n", "-i", "NONE", *arguments]
        with contextlib.chdir(folder):
            self.api = pynvim.attach("child", argv=argv)
        self.api.ui_attach(160, 50, ext_linegrid=True)

    def close(self):
        """Returns Neovim's messages, and what the servers wrote to standard error."""
        self.press("<Esc><C-\\><C-n>")
        log = Path(self.api.exec_lua("return vim.lsp.log.get_filename()"))
        said = self.messages() + (log.read_text() if log.exists() else "")
        with contextlib.suppress(EOFError, OSError):
            self.api.command("qall!")
        self.api.close()
        return said

    def use_plugin(self, **options):
        self.lua(WITH_PLUGIN, os.fspath(PLUGIN), {"cmd": SERVER, **options})

    def use_plain_lsp(self):
        self.lua(WITHOUT_PLUGIN, SERVER)

    def lua(self, code, *arguments):
        self._expect_no_prompt()
        return self.api.exec_lua(code, *arguments)

    def eval(self, expression):
        return self.lua("return vim.fn.eval(...)", expression)

    def press(self, keys):
        self.api.input(keys)

    def run(self, command):
        """Type an Ex command, and wait until it has run."""
        self.type(f"<C-\\><C-n>:{command.replace('<', '<LT>')}<CR>")

    def type(self, keys):
        """Press keys, and wait until all have had their effect."""
        self.lua("vim.g.typed = false")
        self.press(keys + "<Cmd>let g:typed = v:true<CR>")
        self.until(lambda: self.eval("g:typed"))

    def until(self, condition):
        return until(condition, lambda: f"{self.screen()}\n{self.messages()}")

    def until_shown(self, text):
        self.until(lambda: text in self.screen())

    def lines(self):
        return self.eval("getline(1, '$')")

    def file(self):
        return self.eval("expand('%:.')")

    def messages(self):
        return self.eval("execute('messages')")

    def screen(self):
        return self.lua("""
            vim.cmd.redraw()
            local rows = {}
            for row = 1, vim.o.lines do
              local cells = {}
              for column = 1, vim.o.columns do
                cells[column] = vim.fn.screenstring(row, column)
              end
              rows[row] = table.concat(cells):gsub("%s+$", "")
            end
            return table.concat(rows, "\\n")
        """)

    def panel(self):
        return "\n".join(self.eval("getbufline('ponder://conversation', 1, '$')"))

    def virtual_lines(self):
        """Each proposed line in the current buffer, with the line that it hangs from."""
        return [tuple(line) for line in self.lua(VIRTUAL_LINES)]

    def status(self):
        return self.lua("return require('ponder').statusline()")

    def ask(self, prompt, command="Ponder ask"):
        """Ask through the plugin, and wait for the run to end."""
        self.run(f"{command} {prompt}")
        self.until(lambda: f"> {prompt}" in self.panel())
        self.until_idle()

    def until_idle(self):
        self.until(lambda: not self.lua("return require('ponder.state').server.running"))

    def command(self, name, *arguments):
        """Send a command as a user with no plugin would, and wait for its result."""
        self.until(lambda: self.lua("return #vim.lsp.get_clients({ name = 'ponder' }) > 0"))
        self.lua(
            """
            local command, arguments = ...
            vim.g.result = nil
            vim.lsp.get_clients({ name = "ponder" })[1]:request(
              "workspace/executeCommand",
              { command = command, arguments = arguments },
              function(_, result) vim.g.result = result end
            )
            """,
            f"ponder.{name}",
            arguments,
        )
        return self.until(lambda: self.lua("return vim.g.result"))

    def progress(self):
        """Every `$/progress` value so far, in a Neovim with no plugin."""
        return self.lua("return _G.progress")

    def ask_plainly(self, prompt):
        self.lua("_G.progress = {}")
        self.command("ask", prompt)
        self.until(lambda: any(value["kind"] == "end" for value in self.progress()))

    def choose(self, *titles):
        """Make each coming `vim.ui.select` take the first item that holds the next title."""
        self.lua(
            """
            local titles = ...
            vim.ui.select = function(items, options, done)
              local title = table.remove(titles, 1)
              local offered = vim.tbl_map(options.format_item or tostring, items)
              for index, item in ipairs(items) do
                if offered[index]:find(title, 1, true) then return done(item, index) end
              end
              error("Not offered: " .. title .. " in " .. vim.inspect(offered))
            end
            """,
            titles,
        )

    def _expect_no_prompt(self):
        mode = self.api.request("nvim_get_mode")
        assert not mode["mode"].startswith("r"), "Neovim waits at a prompt, and would eat a key."
