-- Draws hunks in a buffer without changing its text.

local keys = require("ponder.review.keys")
local lines = require("ponder.review.lines")
local text = require("ponder.text")

local M = {}

local namespace = vim.api.nvim_create_namespace("ponder.hunks")

--- For each buffer and hunk: its extmarks, the first of which spans its lines, and what they show.
---@type table<integer, table<string, { marks: integer[], look: string }>>
local drawn = {}

--- The first and last row that stand for a hunk. An insertion hangs from the line above it.
---@param hunk ponder.Hunk
function M.rows(buf, hunk)
  local last_row = vim.api.nvim_buf_line_count(buf) - 1
  if hunk.kind ~= "edit" then
    return 0, hunk.kind == "move" and 0 or last_row
  end
  local last = math.max(0, math.min(hunk["end"] - 1, last_row))
  return math.min(hunk.start, last), last
end

--- Where a hunk is on screen now, which typing may have changed since the server spoke.
function M.drawn_rows(buf, hunk)
  local entry = (drawn[buf] or {})[hunk.id]
  local mark = entry
    and vim.api.nvim_buf_get_extmark_by_id(buf, namespace, entry.marks[1], { details = true })
  if not mark or not mark[1] then
    return M.rows(buf, hunk)
  end
  return mark[1], mark[3].end_row
end

local LABELS = {
  conflict = "conflict: these lines changed. :Ponder redo, or reject",
  sent = "sent to the editor",
}

--- The virtual lines of a hunk: its new text, or what would become of the file.
local function virtual_lines(buf, file, hunk, width)
  if hunk.kind == "edit" then
    return hunk.state == "pending" and lines.added(hunk, width, vim.bo[buf].tabstop) or {}
  end
  local verbs = { create = "Create ", delete = "Delete ", move = "Move to " }
  local heading = verbs[hunk.kind] .. text.path(file.new_path or file.path)
  return lines.wrapped({ { heading, "PonderQuestion" } }, "PonderQuestion", width, 1)
end

local function tint(hunk)
  if hunk.state ~= "pending" then
    return "PonderConflict"
  elseif hunk.kind == "create" then
    return "PonderAdded"
  end
  return #hunk.old > 0 and "PonderRemoved" or nil
end

--- A window does not scroll above its first line by itself.
function M.reveal_top(buf)
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    vim.api.nvim_win_call(win, function()
      local height = vim.api.nvim_win_text_height(0, { start_row = 0, end_row = 0 }).fill
      vim.fn.winrestview({ topfill = vim.fn.line("w0") == 1 and height or nil })
    end)
  end
end

---@param hunk ponder.Hunk
local function place(buf, file, hunk, width)
  local first, last = M.rows(buf, hunk)
  local marks = {}
  local function mark(row, column, options)
    options.strict = false
    table.insert(marks, vim.api.nvim_buf_set_extmark(buf, namespace, row, column, options))
  end
  local warning = LABELS[hunk.state]
  local label = (" %s "):format(warning or keys.hint())
  mark(first, 0, {
    end_row = last,
    end_col = #vim.api.nvim_buf_get_lines(buf, last, last + 1, true)[1],
    virt_text = { { label, warning and "PonderWarning" or "PonderMuted" } },
    virt_text_pos = "eol_right_align",
    hl_mode = "combine",
  })
  mark(first, 0, { end_row = last + 1, hl_group = tint(hunk), hl_eol = true, priority = 150 })
  if not warning and #hunk.old == #hunk.new then
    for index = 1, math.min(#hunk.old, last - first + 1) do
      local head, tail = lines.shared(hunk.old[index], hunk.new[index])
      if head then
        local words = { end_col = #hunk.old[index] - tail, hl_group = "PonderRemovedText" }
        mark(first + index - 1, head, words)
      end
    end
  end
  local virtual = virtual_lines(buf, file, hunk, width)
  local on_top = hunk.kind ~= "edit" or hunk["end"] == 0
  mark(on_top and 0 or last, 0, { virt_lines = virtual, virt_lines_above = on_top })
  if on_top then
    M.reveal_top(buf)
  end
  return marks
end

local function text_width(buf)
  local width = vim.o.columns
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    local info = vim.fn.getwininfo(win)[1]
    width = math.min(width, info.width - info.textoff)
  end
  return width
end

--- Redraws only the hunks that are new, changed or out of place.
---@param file? ponder.File
function M.draw(buf, file)
  local stale, kept = drawn[buf] or {}, {}
  local width = file and text_width(buf)
  for _, hunk in ipairs(file and file.hunks or {}) do
    local look = hunk.state .. width
    local entry = stale[hunk.id]
    local in_place = vim.deep_equal({ M.rows(buf, hunk) }, { M.drawn_rows(buf, hunk) })
    if entry and entry.look == look and in_place then
      kept[hunk.id], stale[hunk.id] = entry, nil
    else
      kept[hunk.id] = { look = look, marks = place(buf, file, hunk, width) }
    end
  end
  for _, entry in pairs(stale) do
    for _, id in ipairs(entry.marks) do
      vim.api.nvim_buf_del_extmark(buf, namespace, id)
    end
  end
  drawn[buf] = file and kept
end

-- Reading a file again scrambles or drops its extmarks.
vim.api.nvim_create_autocmd({ "BufUnload", "BufReadPost" }, {
  group = vim.api.nvim_create_augroup("ponder.marks", {}),
  callback = function(event)
    M.draw(event.buf, nil)
  end,
})

return M
