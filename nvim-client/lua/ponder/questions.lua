-- Answers the question in the panel. Nothing here opens by itself, so no keystroke is taken.

local say = require("ponder.say")
local server = require("ponder.server")
local state = require("ponder.state")
local text = require("ponder.text")

local M = {}

--- Longer than the usual delays before a held key repeats.
local REPEAT_INTERVAL_MS = 700
local REPEAT_MESSAGE = "This is a new question. Read it, then answer again."
local last_attempt_ms = -math.huge

local function get_time_ms()
  return vim.uv.hrtime() / 1e6
end

--- Records an attempt to answer. One that follows another at once is a doubled or held key, which
--- would answer the next question unread.
local function is_repeated_attempt()
  local previous_ms = last_attempt_ms
  last_attempt_ms = get_time_ms()
  return last_attempt_ms - previous_ms < REPEAT_INTERVAL_MS
end

local function answer(question, choice, reason)
  server.call("answer", { id = question.id, choice = choice, reason = reason })
  last_attempt_ms = get_time_ms()
end

--- An approval's first choice allows once, and its last denies.
local function denies(question, number)
  return question.kind == "approval" and number == #question.choices
end

local function choose(question, number)
  if not denies(question, number) then
    return answer(question, question.choices[number])
  end
  vim.ui.input({ prompt = "Deny. What should it do instead? " }, function(reason)
    if reason then
      answer(question, question.choices[number], reason)
    end
  end)
end

--- `:Ponder answer [NUMBER]`
function M.answer(number)
  local question, is_repeated = state.question(), is_repeated_attempt()
  if not question then
    return say("No question is waiting.")
  elseif is_repeated then
    return say(REPEAT_MESSAGE)
  end
  if question.choices[number or 0] then
    return choose(question, number)
  end
  require("ponder.panel").reveal_question()
  local options = { prompt = text.line(question.title), format_item = text.line }
  vim.ui.select(question.choices, options, function(_, chosen)
    if chosen then
      choose(question, chosen)
    end
  end)
end

--- `:Ponder allow` and `:Ponder deny [REASON]`
function M.approve(allowed, reason)
  local question, is_repeated = state.question(), is_repeated_attempt()
  if not question or question.kind ~= "approval" then
    return say("No approval is waiting.")
  elseif is_repeated then
    return say(REPEAT_MESSAGE)
  end
  answer(question, question.choices[allowed and 1 or #question.choices], reason)
end

return M
