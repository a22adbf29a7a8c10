-- The state in a few words, for a statusline or a window bar.

local state = require("ponder.state")
local text = require("ponder.text")

local M = {}

--- Holds no `%`, so it is text whether or not the statusline evaluates it again.
function M.model()
  return (text.short(state.server.model or "", 60):gsub("%%", "％"))
end

function M.text()
  local parts = {}
  local function add(condition, part)
    table.insert(parts, condition and part or nil)
  end
  add(state.question(), "waiting for you")
  add(state.server.running and not state.question(), "working…")
  add(#state.files > 0, text.count(state.hunk_count(), "hunk"))
  add(#state.files > 0 and state.check, state.check and "check " .. state.check.state)
  add(state.server.plan, "plan")
  add(state.server.auto_accept, "auto-accept")
  return table.concat(parts, " · ")
end

return M
