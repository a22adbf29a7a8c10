-- One action in the panel: a line that unfolds into its arguments and observation.

local sheet = require("ponder.panel.sheet")
local text = require("ponder.text")

local M = {}

--- How many of the last lines show while folded: of a running command, and of one that ended.
local LIVE_LINES, ENDED_LINES = 10, 3
local LIVE_BYTES = 8000

--- The arguments that best say what an action is about, in order of preference.
local SUBJECTS =
  { "command", "symbol", "pattern", "query", "url", "tool_name", "expression", "file_path", "path" }

---@class ponder.Step
---@field action { tool: string, arguments: table }
---@field block ponder.Block
---@field printed? string
---@field observation? { text: string, ok: boolean }
---@field unfolded? boolean

local function heading(step)
  local sign = { "… ", "PonderMuted" }
  if step.observation then
    sign = step.observation.ok and { "✓ ", "PonderOk" } or { "✗ ", "PonderError" }
  end
  local row = { sign, { text.short(step.action.tool, 40), "PonderTool" } }
  for _, name in ipairs(SUBJECTS) do
    if type(step.action.arguments[name]) == "string" then
      table.insert(row, { " " .. text.short(step.action.arguments[name], 80) })
      break
    end
  end
  return row
end

local function details(step)
  local is_command = step.action.arguments.command ~= nil
  if step.observation and step.observation.ok and not (step.unfolded or is_command) then
    return {}
  end
  local said = text.printed(step.observation and step.observation.text or step.printed or "")
  if step.unfolded then
    local lines = {}
    for name, value in vim.spairs(step.action.arguments) do
      value = type(value) == "string" and value or vim.json.encode(value)
      vim.list_extend(lines, text.lines(name .. ": " .. value))
    end
    return vim.list_extend(lines, said)
  end
  said = vim.tbl_filter(function(line)
    return line:find("%S") ~= nil
  end, said)
  if not step.observation then
    return vim.list_slice(said, math.max(1, #said - LIVE_LINES + 1))
  elseif is_command then
    return vim.list_slice(said, math.max(1, #said - ENDED_LINES + 1))
  end
  return vim.list_slice(said, 1, 1)
end

---@param step ponder.Step
local function draw(step)
  local rows = { heading(step) }
  rows[1].act = function()
    step.unfolded = not step.unfolded
    draw(step)
  end
  for _, line in ipairs(details(step)) do
    table.insert(rows, { { "  " .. line, "PonderMuted" } })
  end
  sheet.set(step.block, rows)
end

---@return ponder.Step
function M.begin(action)
  local step = { action = action, block = sheet.append({}) }
  draw(step)
  return step
end

function M.print(step, output)
  step.printed = ((step.printed or "") .. output):sub(-LIVE_BYTES)
  draw(step)
end

function M.finish(step, observation)
  step.observation, step.printed = observation, nil
  draw(step)
end

return M
