-- Read-only buffers of proposed text: a file that does not exist yet, or one side of a diff.

local buffers = require("ponder.editor.buffers")
local server = require("ponder.server")
local state = require("ponder.state")
local text = require("ponder.text")
local windows = require("ponder.editor.windows")

local M = {}

--- The buffer that previews each new file, by URI, and the hunk that it shows.
---@type table<string, { buf: integer, hunk?: string }>
local previews = {}

local function scratch(name, path)
  local buf = windows.scratch(name .. text.path(path))
  vim.bo[buf].filetype = vim.filetype.match({ filename = path }) or ""
  return buf
end

local function fill(buf, lines)
  windows.writing(buf, function()
    vim.api.nvim_buf_set_lines(buf, 0, -1, true, lines)
  end)
end

--- The buffer in which a file is reviewed. Opening a new file's own name would clash with it.
---@param file ponder.File
function M.buffer(file)
  if file.kind ~= "create" then
    return buffers.of(file.uri)
  end
  local preview = previews[file.uri]
  if not (preview and vim.api.nvim_buf_is_loaded(preview.buf)) then
    preview = { buf = scratch("ponder://new/", file.path) }
    vim.b[preview.buf].ponder_preview = file.uri
    previews[file.uri] = preview
  end
  if preview.hunk ~= file.hunks[1].id then
    preview.hunk = file.hunks[1].id
    fill(preview.buf, file.hunks[1].new)
  end
  return preview.buf
end

local function discard(uri, buf)
  if vim.api.nvim_buf_is_valid(buf) then
    local was_accepted = vim.fn.bufloaded(vim.uri_to_fname(uri)) == 1
    windows.vacate(buf, was_accepted and buffers.of(uri) or nil)
    vim.api.nvim_buf_delete(buf, { force = true })
  end
end

function M.refresh()
  local gone = vim.tbl_extend("keep", previews, {})
  for _, file in ipairs(state.files) do
    if file.kind == "create" and gone[file.uri] then
      gone[file.uri] = nil
      M.buffer(file)
    end
  end
  for uri, preview in pairs(gone) do
    previews[uri] = nil
    discard(uri, preview.buf)
  end
end

--- Shows a file beside its proposed text in a new tab, with Neovim's own diff.
---@param file ponder.File
function M.diff(file)
  local result = server.call("proposed", { uri = file.uri })
  if not result then
    return
  end
  local proposed = scratch("ponder://proposed/", file.new_path or file.path)
  fill(proposed, vim.split((result.text or ""):gsub("\r?\n$", ""), "\r?\n"))
  vim.bo[proposed].bufhidden = "wipe"
  vim.keymap.set("n", "q", "<Cmd>diffoff! | tabclose<CR>", { buffer = proposed })
  local current = file.kind == "create" and windows.scratch("ponder://empty")
    or buffers.load(file.uri)
  vim.cmd(("tab sbuffer %d | diffthis"):format(current))
  vim.cmd(("vertical rightbelow sbuffer %d | diffthis"):format(proposed))
end

return M
