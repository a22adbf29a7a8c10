-- Keeps every view of the proposal in step with it.

local buffers = require("ponder.editor.buffers")
local keys = require("ponder.review.keys")
local marks = require("ponder.review.marks")
local preview = require("ponder.review.preview")
local quickfix = require("ponder.review.quickfix")
local state = require("ponder.state")

local M = {}

--- Longer than Neovim holds changes back, so that the server has moved the hunks by then.
local SETTLE_MS = 400
local settling = assert(vim.uv.new_timer())

--- Resolving a path touches the disk, and the whole proposal comes again with every change.
local identities = vim.defaulttable(buffers.identity)

---@return ponder.File?
function M.file_in(buf)
  local uri = vim.b[buf].ponder_preview or buffers.uri(buf)
  for _, file in ipairs(uri and state.files or {}) do
    if identities[file.uri] == identities[uri] then
      return file
    end
  end
end

--- Draws the buffers on screen. The others wait until they are shown.
local function draw()
  for _, win in ipairs(vim.api.nvim_tabpage_list_wins(0)) do
    local buf = vim.api.nvim_win_get_buf(win)
    local file = M.file_in(buf)
    marks.draw(buf, file)
    keys.set(buf, file ~= nil or (#state.files > 0 and vim.bo[buf].buftype == ""))
  end
end

local function watch()
  local group = vim.api.nvim_create_augroup("ponder.review", {})
  vim.api.nvim_create_autocmd({ "BufWinEnter", "TabEnter", "WinResized" }, {
    group = group,
    callback = draw,
  })
  -- A filter or a formatter that rewrites lines displaces the marks, but not the hunks.
  vim.api.nvim_create_autocmd({ "TextChanged", "TextChangedI", "FileChangedShellPost" }, {
    group = group,
    callback = function()
      if #state.files > 0 then
        settling:start(SETTLE_MS, 0, vim.schedule_wrap(draw))
      end
    end,
  })
end

function M.refresh()
  if #state.files == 0 then
    identities = vim.defaulttable(buffers.identity)
  end
  preview.refresh()
  draw()
  quickfix.refresh()
end

watch()

return M
