-- Commands on the conversation as a whole, and on the model that it uses.

local config = require("ponder.config")
local panel = require("ponder.panel")
local say = require("ponder.say")
local server = require("ponder.server")
local text = require("ponder.text")
local transcript = require("ponder.panel.transcript")

local M = {}

local function redraw(result)
  if result then
    transcript.replace(result.events)
    panel.open()
  end
  return result
end

--- The prompt that was taken back waits in the input, to be reworded.
function M.rewind()
  local result = redraw(server.call("rewind"))
  if result then
    require("ponder.panel.input").prepare({ text = result.prompt })
  end
end

function M.resume(id)
  redraw(server.call("resume", { id = id }))
end

function M.pick()
  local result = server.call("conversations")
  if not result or #result.conversations == 0 then
    return result and say("This project has no stored conversations.")
  end
  vim.ui.select(result.conversations, {
    prompt = "Conversation",
    format_item = function(item)
      return os.date("%b %d %H:%M  ", math.floor(item.updated)) .. text.short(item.title, 60)
    end,
  }, function(item)
    if item then
      M.resume(item.id)
    end
  end)
end

function M.model(name)
  if name ~= "" then
    local switched = server.call("model", { name = name })
    return switched and say(switched.message)
  end
  local result = server.call("models")
  if not result or #result.models == 0 then
    return result and say("The provider lists no models. Use :Ponder model NAME")
  end
  vim.ui.select(result.models, {
    prompt = "Model",
    format_item = function(model)
      return text.line(model) .. (model == result.current and " (current)" or "")
    end,
  }, function(model)
    if model then
      M.model(model)
    end
  end)
end

--- Runs `ponder-lsp setup` in a terminal, so that the key never passes through the editor.
function M.setup()
  local cmd, problem = config.command()
  if not cmd then
    return say(problem, vim.log.levels.WARN)
  end
  vim.cmd("botright new")
  local buf = vim.api.nvim_get_current_buf()
  vim.fn.jobstart(vim.list_extend(vim.list_slice(cmd), { "setup" }), {
    term = true,
    on_exit = function(_, code)
      if code ~= 0 then
        return
      end
      if vim.api.nvim_buf_is_valid(buf) then
        vim.api.nvim_buf_delete(buf, { force = true })
      end
      local client = server.ready()
      if client then
        local settings = vim.tbl_extend("keep", vim.empty_dict(), config.options.settings)
        client:notify("workspace/didChangeConfiguration", { settings = { ponder = settings } })
        say("The model is set up. Try :Ponder ask")
      end
    end,
  })
  vim.cmd.startinsert()
end

return M
