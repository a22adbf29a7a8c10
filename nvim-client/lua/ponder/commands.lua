-- The subcommands of `:Ponder`.

local ask = require("ponder.ask")
local conversation = require("ponder.conversation")
local decide = require("ponder.review.decide")
local mode = require("ponder.mode")
local navigate = require("ponder.review.navigate")
local panel = require("ponder.panel")
local questions = require("ponder.questions")
local say = require("ponder.say")
local server = require("ponder.server")

local M = {}

---@class ponder.Call
---@field text string What follows the subcommand.
---@field bang boolean
---@field ranged boolean
---@field first integer The range, or else the cursor's line.
---@field last integer

--- `action` with its first arguments fixed; the call comes after them.
local function with(action, first)
  return function(call)
    action(first, call)
  end
end

local function plain(name)
  return function()
    decide.call(name)
  end
end

---@type table<string, fun(call: ponder.Call)>
local subcommands = {
  ask = with(ask.command, false),
  plan = with(ask.command, true),
  cancel = plain("cancel"),

  accept = with(decide.hunks, "accept"),
  reject = with(decide.hunks, "reject"),
  redo = with(decide.hunks, "redo"),
  acceptFile = with(decide.file, "accept"),
  rejectFile = with(decide.file, "reject"),
  acceptAll = plain("acceptAll"),
  rejectAll = function(call)
    decide.call("rejectAll", { reason = call.text })
  end,
  undo = plain("undo"),
  autoAccept = function()
    local result = mode.set("autoAccept")
    return result and say(result.message)
  end,
  check = plain("check"),

  next = function()
    navigate.step(1)
  end,
  previous = function()
    navigate.step(-1)
  end,
  list = require("ponder.review.quickfix").open,
  diff = function()
    local file = decide.current_file()
    return file and require("ponder.review.preview").diff(file)
  end,

  allow = function()
    questions.approve(true)
  end,
  deny = function(call)
    questions.approve(false, call.text)
  end,
  answer = function(call)
    questions.answer(tonumber(call.text))
  end,

  toggle = function()
    return panel.is_open() and (panel.close() or true) or server.ready() and panel.open()
  end,
  new = plain("new"),
  rewind = conversation.rewind,
  resume = function()
    conversation.resume()
  end,
  conversations = conversation.pick,
  show = plain("show"),
  model = function(call)
    conversation.model(call.text)
  end,
  setup = conversation.setup,
  restart = server.restart,
}

---@param command vim.api.keyset.create_user_command.command_args
function M.run(command)
  local name, bang, rest = command.args:match("^(%a*)(!?)%s*(.*)$")
  local subcommand = subcommands[command.args == "" and "ask" or name]
  if not subcommand then
    return say(("No command %q. Did you mean :Ponder ask?"):format(name), vim.log.levels.WARN)
  end
  subcommand({
    text = vim.trim(rest),
    bang = bang ~= "",
    ranged = command.range > 0,
    first = command.line1,
    last = command.line2,
  })
end

function M.complete(word, line, column)
  if line:sub(1, column):find("^[^P]*P%a*%s+%a*$") then
    local names = vim.tbl_filter(function(name)
      return vim.startswith(name:lower(), word:lower())
    end, vim.tbl_keys(subcommands))
    return vim.fn.sort(names)
  end
  local result = vim.startswith(word, "@") and server.call("files", { query = word:sub(2) })
  return vim.tbl_map(function(path)
    return "@" .. path
  end, result and result.files or {})
end

return M
