-- Moves between hunks, across files.

local buffers = require("ponder.editor.buffers")
local marks = require("ponder.review.marks")
local preview = require("ponder.review.preview")
local review = require("ponder.review")
local say = require("ponder.say")
local state = require("ponder.state")
local windows = require("ponder.editor.windows")

local M = {}

---@param file ponder.File
---@param hunk ponder.Hunk
function M.show(file, hunk)
  local buf = preview.buffer(file)
  if vim.bo[buf].buftype == "" then
    buffers.load(file.uri)
  end
  windows.show(buf, marks.drawn_rows(buf, hunk) + 1)
  if vim.fn.line(".") == 1 then
    marks.reveal_top(buf)
  end
  -- The new lines hang below the cursor, where they may be off the screen.
  if vim.fn.winline() + #hunk.old + #hunk.new > vim.fn.winheight(0) then
    vim.cmd("normal! " .. (2 * (#hunk.old + #hunk.new) < vim.fn.winheight(0) and "zz" or "zt"))
  end
end

--- The hunks that touch lines `first` to `last` of a buffer, counted from 1.
---@return ponder.Hunk[]
function M.within(buf, first, last)
  local file = review.file_in(buf)
  return vim.tbl_filter(function(hunk)
    local top, bottom = marks.drawn_rows(buf, hunk)
    return top < last and bottom + 1 >= first
  end, file and file.hunks or {})
end

--- Goes to the next hunk (`step` 1) or the previous one (-1), and wraps around.
---@param inclusive? boolean Whether a hunk that starts on the cursor's line counts.
function M.step(step, inclusive)
  if #state.files == 0 then
    return say("Nothing to review.")
  end
  local win = windows.code() or 0
  local buf, row = vim.api.nvim_win_get_buf(win), vim.api.nvim_win_get_cursor(win)[1] - 1
  local here = review.file_in(buf)
  local hunks = here and here.hunks or {}
  for index = step > 0 and 1 or #hunks, step > 0 and #hunks or 1, step do
    local ahead = (marks.drawn_rows(buf, hunks[index]) - row) * step
    if ahead > 0 or (inclusive and ahead == 0) then
      return M.show(here, hunks[index])
    end
  end
  local position = step > 0 and 0 or 1
  for index, file in ipairs(state.files) do
    position = file == here and index or position
  end
  local file = state.files[(position + step - 1) % #state.files + 1]
  M.show(file, file.hunks[step > 0 and 1 or #file.hunks])
end

--- After a decision: on through this file, else to the first of `later` that still has hunks.
---@param later ponder.File[] The files that followed the one just decided on.
function M.advance(later)
  if review.file_in(vim.api.nvim_get_current_buf()) then
    return M.step(1, true)
  end
  local remaining = {}
  for _, file in ipairs(state.files) do
    remaining[file.uri] = file
  end
  for _, file in ipairs(vim.list_extend(later, state.files)) do
    if remaining[file.uri] then
      return M.show(remaining[file.uri], remaining[file.uri].hunks[1])
    end
  end
end

return M
