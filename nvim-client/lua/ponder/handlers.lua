-- What the server sends, and where each thing goes.

local files = require("ponder.editor.files")
local lookup = require("ponder.editor.lookup")
local panel = require("ponder.panel")
local review = require("ponder.review")
local say = require("ponder.say")
local server = require("ponder.server")
local state = require("ponder.state")
local transcript = require("ponder.panel.transcript")

local M = {}

M.capabilities = {
  ponderEvents = true,
  ponderPanel = true,
  ponderQuestions = true,
  ponderHunks = true,
  ponderFiles = true,
  ponderLookup = true,
}

--- The one in the panel, which outlives a server.
local conversation ---@type string?

local function changed()
  panel.refresh()
  vim.cmd.redrawstatus({ bang = true })
  vim.api.nvim_exec_autocmds("User", { pattern = "PonderChanged", modeline = false })
end

local function on_event(_, event)
  event = server.without_nulls(event)
  if event.type == "proposal" then
    state.files, state.check = event.files, event.check
    review.refresh()
    return changed()
  end
  transcript.add(event)
  if event.type == "started" then
    panel.open()
  elseif event.type == "finished" then
    files.reload_clean()
    if not panel.is_open() then
      say(event.status .. ". :Ponder opens the conversation.")
    end
  end
end

local function on_state(_, new)
  local asked = state.question()
  state.server = server.without_nulls(new)
  if conversation and conversation ~= new.conversation then
    server.send("history", nil, function(result)
      transcript.replace(result and result.events or {})
    end)
  end
  conversation = new.conversation
  changed()
  local question = state.question()
  if question and question.id ~= (asked and asked.id) then
    panel.reveal_question()
  end
end

M.methods = {
  ["ponder/event"] = on_event,
  ["ponder/state"] = on_state,
  ["ponder/open"] = files.open,
  ["ponder/save"] = files.save,
  ["ponder/lookup"] = lookup.places,
  ["ponder/diagnostics"] = lookup.diagnostics,
  ["workspace/applyEdit"] = files.apply,
  ["window/showMessage"] = function(_, params)
    say(params.message, params.type <= 2 and vim.log.levels.WARN or nil)
  end,
}

function M.exited(crashed)
  state.server, state.files, state.check = {}, {}, nil
  require("ponder.editor.untitled").forget()
  review.refresh()
  changed()
  if crashed then
    say("The server stopped. :Ponder resume brings the conversation back.", vim.log.levels.WARN)
  end
end

return M
