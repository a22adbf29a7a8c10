-- The panel's two windows: the conversation, and the place to type.

local config = require("ponder.config")
local footer = require("ponder.panel.footer")
local input = require("ponder.panel.input")
local sheet = require("ponder.panel.sheet")
local state = require("ponder.state")
local status = require("ponder.status")
local windows = require("ponder.editor.windows")

local M = {}

local WINDOW_OPTIONS = {
  number = false,
  relativenumber = false,
  signcolumn = "no",
  foldcolumn = "0",
  foldenable = false,
  statuscolumn = " ",
  colorcolumn = "",
  list = false,
  spell = false,
  diff = false,
  scrollbind = false,
  cursorbind = false,
  conceallevel = 0,
  scrolloff = 0,
  wrap = true,
  linebreak = true,
  breakindent = true,
  smoothscroll = true,
  winfixwidth = true,
  winfixbuf = true,
  fillchars = "eob: ",
  statusline = " ",
}

---@return integer?
local function window_of(buf)
  local win = vim.fn.bufwinid(buf)
  return win ~= -1 and win or nil
end

function M.is_open()
  return window_of(sheet.buffer()) ~= nil
end

--- Opens the `path` or `path:line` under the cursor.
local function follow_path()
  local path, line = vim.fn.expand("<cWORD>"):match("([^%s`'\"(%[@:,]+[^%s`'\")%]:,.]):?(%d*)")
  local client = require("ponder.server").client()
  for _, folder in ipairs(path and client and client.workspace_folders or {}) do
    local full = vim.fs.joinpath(folder.name, path)
    if vim.fn.filereadable(full) == 1 then
      return windows.show(vim.fn.bufadd(full), tonumber(line) or 1)
    end
  end
end

local function prepare(buf, filetype)
  if vim.bo[buf].filetype == filetype then
    return
  end
  local function map(key, action)
    vim.keymap.set("n", key, action, { buffer = buf })
  end
  map("q", M.close)
  map("<C-c>", "<Cmd>Ponder cancel<CR>")
  for _, name in ipairs({ "next", "previous" }) do
    if config.options.keys[name] then
      map(config.options.keys[name], ("<Cmd>Ponder %s<CR>"):format(name))
    end
  end
  for number = 1, 9 do
    map("<LocalLeader>" .. number, ("<Cmd>Ponder answer %d<CR>"):format(number))
  end
  if filetype == "ponder" then
    map("i", M.focus)
    map("gf", follow_path)
    map("<CR>", function()
      (sheet.row(vim.fn.line(".")).act or follow_path)()
    end)
  end
  vim.bo[buf].filetype = filetype
end

local function split(buf, filetype, where)
  local win = vim.api.nvim_open_win(buf, false, where)
  for name, value in pairs(WINDOW_OPTIONS) do
    vim.wo[win][0][name] = value
  end
  prepare(buf, filetype)
  return win
end

function M.refresh()
  sheet.set(sheet.footer, footer.rows())
  local title = "%#PonderTitle# Ponder%#PonderMuted#  " .. status.text() .. " %=" .. status.model()
  for buf, bar in pairs({ [sheet.buffer()] = title .. " %<", [input.buffer()] = input.title() }) do
    for _, win in ipairs(vim.fn.win_findbuf(buf)) do
      vim.wo[win][0].winbar = bar
    end
  end
end

--- Shows the panel, and leaves the cursor where it is.
function M.open()
  -- No window can open while the command-line window is.
  if vim.fn.getcmdwintype() ~= "" then
    vim.api.nvim_create_autocmd(
      "CmdwinLeave",
      { once = true, callback = vim.schedule_wrap(M.open) }
    )
    return
  end
  local win = window_of(sheet.buffer())
  if not win then
    local width = config.options.width
    width = math.floor(width < 1 and width * vim.o.columns or width)
    win = split(sheet.buffer(), "ponder", { split = "right", win = -1, width = width })
    vim.api.nvim_win_set_cursor(win, { vim.fn.line("$", win), 0 })
  end
  if not window_of(input.buffer()) then
    local below = split(input.buffer(), "ponder-input", { split = "below", win = win, height = 4 })
    vim.wo[below][0].winfixheight = true
  end
  M.refresh()
end

function M.focus()
  M.open()
  vim.api.nvim_set_current_win(window_of(input.buffer()) or 0)
  vim.cmd("startinsert!")
end

function M.close()
  if not windows.code() then
    vim.cmd("topleft vnew")
  end
  for _, buf in ipairs({ input.buffer(), sheet.buffer() }) do
    if window_of(buf) then
      vim.api.nvim_win_close(window_of(buf), true)
    end
  end
end

--- Brings a new question into view from its first line on, so that none of it goes unread.
function M.reveal_question()
  M.open()
  local win = window_of(sheet.buffer())
  if not (win and state.question()) then
    return
  end
  vim.api.nvim_win_call(win, function()
    local height = vim.api.nvim_win_text_height(0, { start_row = sheet.footer.top }).all
    local fits = height <= vim.fn.winheight(0)
    local title = sheet.footer.top + 2
    vim.fn.cursor(fits and vim.fn.line("$") or title, 1)
    if not fits then
      vim.fn.winrestview({ topline = title, skipcol = 0 })
    end
  end)
end

-- `:quit` in the last other window should leave Neovim, and in half the panel close all of it.
vim.api.nvim_create_autocmd("QuitPre", {
  group = vim.api.nvim_create_augroup("ponder.panel", {}),
  callback = function()
    local current, panel, others = vim.api.nvim_get_current_win(), {}, 0
    for _, win in ipairs(vim.api.nvim_tabpage_list_wins(0)) do
      if win ~= current and vim.api.nvim_win_get_config(win).relative == "" then
        local is_panel = vim.bo[vim.api.nvim_win_get_buf(win)].filetype:find("^ponder")
        table.insert(panel, is_panel and win or nil)
        others = others + (is_panel and 0 or 1)
      end
    end
    if others == 0 or vim.bo.filetype == "ponder" then
      for _, win in ipairs(panel) do
        vim.api.nvim_win_close(win, true)
      end
    end
  end,
})

return M
