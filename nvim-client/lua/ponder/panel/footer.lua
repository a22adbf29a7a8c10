-- The end of the panel: whatever waits for the user.

local config = require("ponder.config")
local keys = require("ponder.review.keys")
local state = require("ponder.state")
local text = require("ponder.text")

local M = {}

local MOST_FILES = 8
local CHECK_GROUPS = { passed = "PonderOk", failed = "PonderError", stale = "PonderWarning" }

local function running(command)
  return function()
    vim.cmd.Ponder(command)
  end
end

local function question_rows(question)
  local rows = { {}, { { text.line(question.title), "PonderQuestion" } } }
  for _, line in ipairs(question.detail ~= "" and text.lines(question.detail) or {}) do
    table.insert(rows, { { "│ ", "PonderQuestion" }, { line } })
  end
  for number, choice in ipairs(question.choices) do
    table.insert(rows, {
      { keys.spelled("<LocalLeader>" .. number), "PonderKey" },
      { " " .. text.line(choice) },
      act = function()
        require("ponder.questions").answer(number)
      end,
    })
  end
  local command = question.kind == "approval" and "allow, deny" or "answer"
  table.insert(rows, { { "Outside the panel: :Ponder " .. command, "PonderMuted" } })
  return rows
end

---@param file ponder.File
local function file_row(file)
  local added, removed, conflicts = 0, 0, 0
  for _, hunk in ipairs(file.hunks) do
    added, removed = added + #hunk.new, removed + #hunk.old
    conflicts = conflicts + (hunk.state == "conflict" and 1 or 0)
  end
  local kinds = { create = " new", delete = " delete" }
  return {
    { "  " .. text.path(file.path) },
    {
      file.new_path and " → " .. text.path(file.new_path) or kinds[file.kind] or "",
      "PonderMuted",
    },
    { added > 0 and " +" .. added or "", "PonderOk" },
    { removed > 0 and " -" .. removed or "", "PonderError" },
    { conflicts > 0 and " " .. text.count(conflicts, "conflict") or "", "PonderWarning" },
    act = function()
      require("ponder.review.navigate").show(file, file.hunks[1])
    end,
  }
end

local function review_rows()
  local size = ("%s in %s"):format(
    text.count(state.hunk_count(), "hunk"),
    text.count(#state.files, "file")
  )
  local next_key = config.options.keys.next
  local how = next_key and keys.spelled(next_key) or ":Ponder next"
  local rows = {
    {},
    {
      { size, "PonderTitle" },
      { "  " .. how .. " to review", "PonderMuted" },
      act = running("next"),
    },
  }
  for _, file in ipairs(vim.list_slice(state.files, 1, MOST_FILES)) do
    table.insert(rows, file_row(file))
  end
  if #state.files > MOST_FILES then
    local more = ("  and %d more: :Ponder list"):format(#state.files - MOST_FILES)
    table.insert(rows, { { more, "PonderMuted" }, act = running("list") })
  end
  if state.check then
    table.insert(rows, {
      { "check " .. state.check.state, CHECK_GROUPS[state.check.state] },
      { " " .. text.short(state.check.command, 80), "PonderMuted" },
      { state.check.state == "stale" and "  :Ponder check" or "", "PonderKey" },
      act = running("check"),
    })
  end
  return rows
end

--- The last row is blank: the cursor rests there, where a stray <CR> answers nothing.
---@return ponder.Row[]
function M.rows()
  local rows = {}
  if state.question() then
    rows = question_rows(state.question())
  elseif #state.files > 0 then
    rows = review_rows()
  elseif state.server.conversation and not state.server.model then
    local hint = { "No model is set up. ", "PonderWarning" }
    rows = { {}, { hint, { ":Ponder setup", "PonderKey" }, act = running("setup") } }
  end
  return vim.list_extend(rows, { {} })
end

return M
