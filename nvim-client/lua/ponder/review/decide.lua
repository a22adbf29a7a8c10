-- Accepts and rejects what the cursor is on.

local files = require("ponder.editor.files")
local navigate = require("ponder.review.navigate")
local review = require("ponder.review")
local say = require("ponder.say")
local server = require("ponder.server")
local state = require("ponder.state")

local M = {}

--- Runs a review command, and passes on what the server says of it.
function M.call(name, argument)
  files.reload_clean()
  local result = server.call(name, argument)
  if result and result.message and result.message ~= "" then
    say(result.message)
  end
  return result
end

local function files_after(file)
  for index, other in ipairs(state.files) do
    if other == file then
      return vim.list_slice(state.files, index + 1)
    end
  end
end

--- Sends `name` once for each target. With a bang, then moves on to the next hunk.
---@param call ponder.Call
local function decide(name, call, targets)
  local later = files_after(review.file_in(vim.api.nvim_get_current_buf()))
  for _, target in ipairs(targets) do
    target.reason = call.text ~= "" and call.text or nil
    if not M.call(name, target) then
      return
    end
  end
  if call.bang then
    navigate.advance(later)
  end
end

--- Acts on the hunk under the cursor, or on all in the range. It never picks one unseen.
---@param name "accept"|"reject"|"redo"
---@param call ponder.Call
function M.hunks(name, call)
  local found = navigate.within(vim.api.nvim_get_current_buf(), call.first, call.last)
  if #found == 0 then
    return say(#state.files == 0 and "Nothing to review." or "No hunk here. Try :Ponder next")
  end
  local targets = vim.tbl_map(function(hunk)
    return { hunk = hunk.id }
  end, call.ranged and found or { found[1] })
  decide(name, call, targets)
end

---@return ponder.File?
function M.current_file()
  return review.file_in(vim.api.nvim_get_current_buf()) or say("This file has no hunks.")
end

---@param name "accept"|"reject"
---@param call ponder.Call
function M.file(name, call)
  local file = M.current_file()
  if file then
    decide(name, call, { { uri = file.uri } })
  end
end

return M
