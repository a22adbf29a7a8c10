-- Sends a prompt with what the user is looking at.

local buffers = require("ponder.editor.buffers")
local server = require("ponder.server")
local untitled = require("ponder.editor.untitled")
local windows = require("ponder.editor.windows")

local M = {}

--- Whole lines, counted from 1.
---@alias ponder.Selection { buf: integer, first: integer, last: integer }

local function diagnostics(buf, first, last)
  local found = {}
  for _, diagnostic in ipairs(vim.diagnostic.get(buf)) do
    if diagnostic.lnum < last and diagnostic.end_lnum + 1 >= first then
      table.insert(found, {
        range = {
          start = { line = diagnostic.lnum, character = 0 },
          ["end"] = { line = diagnostic.end_lnum, character = 0 },
        },
        message = diagnostic.message,
        severity = diagnostic.severity,
        source = diagnostic.source,
      })
    end
  end
  return found
end

--- With no selection, the range is empty and marks the cursor's line.
---@param client vim.lsp.Client
---@param selection? ponder.Selection
local function context(client, selection)
  local win = windows.code()
  selection = selection and vim.api.nvim_buf_is_loaded(selection.buf) and selection or nil
  local buf = selection and selection.buf or win and vim.api.nvim_win_get_buf(win)
  if not buf then
    return {}
  end
  server.include(client, buf)
  if vim.api.nvim_buf_get_name(buf) == "" and (selection or vim.bo[buf].modified) then
    untitled.open(client, buf)
  end
  local uri = vim.b[buf].ponder_preview or buffers.uri(buf)
  if not uri then
    return {}
  end
  local first = selection and selection.first or vim.api.nvim_win_get_cursor(win)[1]
  local last = selection and selection.last or first
  local last_line = selection and vim.fn.getbufoneline(buf, last) or ""
  return {
    uri = uri,
    range = {
      start = { line = first - 1, character = 0 },
      ["end"] = { line = last - 1, character = vim.str_utfindex(last_line, client.offset_encoding) },
    },
    diagnostics = diagnostics(buf, first, last),
  }
end

---@param selection? ponder.Selection
---@return boolean sent
function M.send(prompt, plan, selection)
  local client = server.ready()
  if not client then
    return false
  end
  require("ponder.editor.files").reload_clean()
  local request = context(client, selection)
  request.prompt, request.mode = prompt, plan and "plan" or "edit"
  local result = server.call("ask", request)
  if result and result.queued then
    require("ponder.panel.transcript").note("> " .. prompt, "PonderPrompt")
  end
  return result ~= nil
end

--- `:Ponder ask` and `:Ponder plan`. With no text, the user goes on to type it in the panel.
---@param call ponder.Call
function M.command(plan, call)
  local selection = call.ranged
      and { buf = vim.api.nvim_get_current_buf(), first = call.first, last = call.last }
    or nil
  if call.text ~= "" then
    M.send(call.text, plan, selection)
  elseif server.ready() then
    if plan then
      require("ponder.mode").set("plan", true)
    end
    require("ponder.panel.input").prepare({ selection = selection })
    require("ponder.panel").focus()
  end
end

return M
