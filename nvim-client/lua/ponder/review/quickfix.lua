-- All hunks as a quickfix list, which stays up to date.

local preview = require("ponder.review.preview")
local state = require("ponder.state")
local text = require("ponder.text")

local M = {}

local list_id ---@type integer?

local function describe(file, hunk)
  if hunk.kind ~= "edit" then
    return hunk.kind .. (file.new_path and " to " .. text.path(file.new_path) or "")
  end
  local first = text.short(hunk.new[1] or hunk.old[1] or "", 80)
  local conflict = hunk.state == "conflict" and "conflict " or ""
  return ("%s+%d -%d  %s"):format(conflict, #hunk.new, #hunk.old, first)
end

local function items()
  local all = {}
  for _, file in ipairs(state.files) do
    local buf = preview.buffer(file)
    for _, hunk in ipairs(file.hunks) do
      table.insert(all, {
        bufnr = buf,
        module = text.path(file.path),
        lnum = hunk.kind == "edit" and math.max(1, math.min(hunk.start + 1, hunk["end"])) or 1,
        text = describe(file, hunk),
      })
    end
  end
  return all
end

function M.refresh()
  local list = list_id and vim.fn.getqflist({ id = list_id, idx = 0 })
  if list and list.id == list_id then
    vim.fn.setqflist({}, "r", { id = list_id, items = items(), idx = math.max(1, list.idx) })
  end
  list_id = #state.files > 0 and list_id or nil
end

function M.open()
  vim.fn.setqflist({}, " ", { title = "Ponder hunks", items = items() })
  list_id = vim.fn.getqflist({ id = 0 }).id
  vim.cmd("botright copen")
end

return M
