"""The plugin's saves write the accepted text exactly, whatever hooks the user has on a save."""

import gzip

import pytest

from tests.harness.model import call, finish, replace, write

FORMATTERS = {
    "BufWritePre": """
        vim.api.nvim_create_autocmd("BufWritePre", { command = "call setline(1, 'formatted')" })
    """,
    "BufWritePost": """
        vim.api.nvim_create_autocmd("BufWritePost", { callback = function(event)
          vim.fn.writefile({ "formatted" }, event.match)
        end })
    """,
    "willSaveWaitUntil": """
        local sync = { openClose = true, change = 1, willSaveWaitUntil = true, save = true }
        local start = { line = 0, character = 0 }
        local results = {
          initialize = { capabilities = { textDocumentSync = sync } },
          ["textDocument/willSaveWaitUntil"] = {
            { range = { start = start, ["end"] = start }, newText = "formatted" },
          },
        }
        local function start_server(dispatchers)
          return {
            request = function(method, _, done) done(nil, results[method]) return true, 1 end,
            notify = function(method)
              if method == "exit" then dispatchers.on_exit(0, 0) end
              return true
            end,
            is_closing = function() return false end,
            terminate = function() end,
          }
        end
        local id = vim.lsp.start({ name = "formatter", cmd = start_server })
        vim.api.nvim_create_autocmd({ "BufReadPost", "BufNewFile" }, { callback = function(event)
          vim.lsp.buf_attach_client(event.buf, id)
        end })
    """,
}
RECORD_SAVES = """
_G.saves = {}
vim.api.nvim_create_autocmd("LspNotify", { callback = function(event)
  local name = vim.lsp.get_client_by_id(event.data.client_id).name
  if name == "ponder" and event.data.method == "textDocument/didSave" then
    table.insert(_G.saves, vim.fs.basename(event.data.params.textDocument.uri))
  end
end })
"""
TEXT = "one\n" + "filler\n" * 9 + "two\n"


@pytest.mark.parametrize("formatter", FORMATTERS)
def test_accept_with_a_formatter_on_save_writes_the_accepted_text(
    neovim, model, project, formatter
):
    nvim = neovim(dict.fromkeys(("diff.txt", "list.txt", "auto.txt", "closed.txt"), TEXT))
    nvim.lua(FORMATTERS[formatter] + RECORD_SAVES)
    edits = [
        replace(name, word, word.upper())
        for name in ("diff.txt", "list.txt")
        for word in ("one", "two")
    ]
    model.script([*edits, write("new.txt", "new  \n"), finish()])
    nvim.ask("edit")
    expected = TEXT.replace("one", "ONE")

    nvim.run("Ponder diff")
    nvim.type("<C-w>hgg")
    nvim.run("Ponder accept")
    assert (project / "diff.txt").read_text() == expected
    nvim.run("Ponder undo")
    assert (project / "diff.txt").read_text() == TEXT
    nvim.run("diffoff! | tabclose")

    nvim.run("Ponder list")
    nvim.type("/list.txt<CR><CR>")
    nvim.run("Ponder accept")
    assert (project / "list.txt").read_text() == expected

    nvim.run("Ponder list")
    nvim.type("/new.txt<CR><CR>")
    nvim.run("Ponder accept")
    assert (project / "new.txt").read_text() == "new  \n"
    nvim.run("Ponder undo")
    assert not (project / "new.txt").exists()

    nvim.run("Ponder rejectAll")
    nvim.run("Ponder autoAccept")
    nvim.run("edit auto.txt")
    move = call("move_file", file_path="auto.txt", new_path="moved.txt")
    model.script(replace("auto.txt", "one", "ONE"), replace("closed.txt", "one", "ONE"), move, "Ok")
    nvim.ask("again")
    assert (project / "moved.txt").read_text() == (project / "closed.txt").read_text() == expected
    saves = nvim.lua("return _G.saves")
    assert saves == ["diff.txt", "diff.txt", "list.txt", "new.txt", "auto.txt", "closed.txt"]

    assert nvim.file() == "moved.txt"
    nvim.run("write")
    assert (project / "moved.txt").read_text().startswith("formatted")


def test_accept_in_a_compressed_file_compresses_it_again(neovim, model, project):
    (project / "notes.txt.gz").write_bytes(gzip.compress(TEXT.encode()))
    nvim = neovim({"a.txt": "a\n"})
    nvim.run("edit notes.txt.gz")
    model.script([replace("notes.txt.gz", "one", "ONE"), finish()])
    nvim.ask("edit")

    nvim.run("Ponder acceptAll")

    text = gzip.decompress((project / "notes.txt.gz").read_bytes()).decode()
    assert text == TEXT.replace("one", "ONE")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("\ufeffé one\r\nend", "utf-8"), ("é one\r\nend\n\n", "latin-1"), ("é one\n", "utf-16")],
)
def test_accept_in_any_encoding_runs_no_formatter(neovim, model, project, text, encoding):
    (project / "encoded.txt").write_bytes(text.encode(encoding))
    nvim = neovim({"a.txt": "a\n"})
    nvim.lua(FORMATTERS["BufWritePre"])
    nvim.run("edit encoded.txt")
    model.script([replace("encoded.txt", "one", "ONE"), finish()])
    nvim.ask("edit")

    nvim.run("Ponder acceptAll")

    assert (project / "encoded.txt").read_bytes() == text.replace("one", "ONE").encode(encoding)
