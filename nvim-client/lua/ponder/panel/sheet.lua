-- The panel's buffer, as a list of blocks that can each be redrawn alone.

local windows = require("ponder.editor.windows")

local M = {}

--- A line: pairs of text and highlight, and what <CR> does there.
---@class ponder.Row
---@field [integer] [string, string?]
---@field act? fun()
---@field spans? [integer, integer, string][] Further highlights, by byte.

---@class ponder.Block
---@field top integer
---@field rows ponder.Row[]

local namespace = vim.api.nvim_create_namespace("ponder.panel")
local buf ---@type integer?

--- Always last, below the conversation. It has at least one row, as a buffer has.
---@type ponder.Block
M.footer = { top = 0, rows = { {} } }

---@type ponder.Block[]
local blocks = { M.footer }

local function paint(top, old_height, rows)
  local lines = {}
  for index, row in ipairs(rows) do
    lines[index] = ""
    for _, chunk in ipairs(row) do
      lines[index] = lines[index] .. chunk[1]
    end
  end
  vim.api.nvim_buf_clear_namespace(buf, namespace, top, top + old_height)
  windows.writing(buf, function()
    vim.api.nvim_buf_set_lines(buf, top, top + old_height, false, lines)
  end)
  for index, row in ipairs(rows) do
    local function highlight(from, to, group)
      local options = { end_col = to, hl_group = group, strict = false }
      vim.api.nvim_buf_set_extmark(buf, namespace, top + index - 1, from, options)
    end
    local column = 0
    for _, chunk in ipairs(row) do
      if chunk[2] then
        highlight(column, column + #chunk[1], chunk[2])
      end
      column = column + #chunk[1]
    end
    for _, span in ipairs(row.spans or {}) do
      highlight(unpack(span))
    end
  end
end

function M.buffer()
  if not (buf and vim.api.nvim_buf_is_loaded(buf)) then
    buf = windows.scratch("ponder://conversation")
    local rows = {}
    for _, block in ipairs(blocks) do
      vim.list_extend(rows, block.rows)
    end
    paint(0, 1, rows)
  end
  return buf
end

--- Runs `change`. A cursor in the footer follows the end, unless its own line is still there.
local function following(change)
  local function under_cursor(win)
    return vim.fn.getbufoneline(buf, vim.fn.line(".", win))
  end
  local followers = {}
  for _, win in ipairs(vim.fn.win_findbuf(M.buffer())) do
    followers[win] = vim.fn.line(".", win) > M.footer.top and under_cursor(win) or nil
  end
  change()
  for win, line in pairs(followers) do
    if line == "" or line ~= under_cursor(win) then
      vim.api.nvim_win_set_cursor(win, { vim.api.nvim_buf_line_count(buf), 0 })
    end
  end
end

--- Replaces a block's rows from row `from` on (by default all of them).
---@param block ponder.Block
---@param rows ponder.Row[]
function M.set(block, rows, from)
  from = from or 1
  following(function()
    local replaced = #block.rows - from + 1
    paint(block.top + from - 1, replaced, rows)
    for index = #block.rows, from, -1 do
      block.rows[index] = nil
    end
    vim.list_extend(block.rows, rows)
    for index = #blocks, 1, -1 do
      if blocks[index] == block then
        break
      end
      blocks[index].top = blocks[index].top + #rows - replaced
    end
  end)
end

---@param rows ponder.Row[]
---@return ponder.Block
function M.append(rows)
  local block = { top = M.footer.top, rows = {} }
  table.insert(blocks, #blocks, block)
  M.set(block, rows)
  return block
end

function M.clear()
  M.buffer()
  paint(0, M.footer.top, {})
  blocks, M.footer.top = { M.footer }, 0
end

--- The row at a line, counted from 1.
---@return ponder.Row?
function M.row(line)
  for index = #blocks, 1, -1 do
    if blocks[index].top < line then
      return blocks[index].rows[line - blocks[index].top]
    end
  end
end

return M
