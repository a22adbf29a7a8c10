-- The place to type, under the conversation.

local mode = require("ponder.mode")
local server = require("ponder.server")
local text = require("ponder.text")
local windows = require("ponder.editor.windows")

local M = {}

local buf ---@type integer?

--- The lines that were selected when the user came here, for the next message.
---@type ponder.Selection?
local selection

function M.title()
  local about = selection and (" about lines %d-%d"):format(selection.first, selection.last) or ""
  local planning = mode.choices.plan
  local label = planning and "Plan" or "Ask"
  return ("%%#PonderTitle# %s%s%%#PonderMuted#  Enter sends · S-Tab %s · @ file%%<"):format(
    label,
    about,
    planning and "edits" or "plans"
  )
end

---@param draft { selection?: ponder.Selection, text?: string }
function M.prepare(draft)
  selection = draft.selection
  if draft.text then
    local typed = vim.api.nvim_buf_get_lines(M.buffer(), 0, -1, true)
    local replaced = table.concat(typed) == "" and -1 or 0
    vim.api.nvim_buf_set_lines(buf, 0, replaced, true, vim.split(draft.text, "\n"))
  end
  require("ponder.panel").refresh()
end

local function send()
  local prompt = vim.trim(table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, true), "\n"))
  if prompt ~= "" and require("ponder.ask").send(prompt, false, selection) then
    vim.api.nvim_buf_set_lines(buf, 0, -1, true, {})
    M.prepare({})
  end
end

local function mention()
  local before = vim.api.nvim_get_current_line():sub(1, vim.fn.col(".") - 1)
  return (" " .. before):match("%s@(%S*)$")
end

local function complete()
  local query = mention()
  if not query or vim.fn.complete_info({ "selected" }).selected >= 0 then
    return
  end
  server.send("files", { query = query }, function(result)
    local still_typing = vim.api.nvim_get_current_buf() == buf and vim.fn.mode() == "i"
    if result and still_typing and mention() == query then
      local matches = vim.tbl_map(function(path)
        return { word = text.line(path), equal = 1 }
      end, result.files)
      vim.fn.complete(vim.fn.col(".") - #query, matches)
    end
  end)
end

local function map_keys()
  local function map(modes, key, action, expr)
    vim.keymap.set(modes, key, action, { buffer = buf, expr = expr })
  end
  map({ "n", "i" }, "<Plug>(ponder-send)", send)
  map("n", "<CR>", "<Plug>(ponder-send)")
  map("i", "<CR>", function()
    local is_choosing = vim.fn.complete_info({ "selected" }).selected >= 0
    return is_choosing and "<C-y>" or "<Plug>(ponder-send)"
  end, true)
  map("i", "<Tab>", function()
    return vim.fn.pumvisible() == 1 and "<C-n>" or "<Tab>"
  end, true)
  map({ "n", "i" }, "<S-Tab>", function()
    mode.set("plan")
    M.prepare({ selection = selection })
  end)
end

function M.buffer()
  if buf and vim.api.nvim_buf_is_loaded(buf) then
    return buf
  end
  buf = windows.scratch("ponder://input")
  vim.bo[buf].modifiable = true
  vim.bo[buf].undolevels = vim.go.undolevels
  vim.bo[buf].completeopt = "menuone,noselect"
  map_keys()
  local completed_at
  vim.api.nvim_create_autocmd({ "TextChangedI", "TextChangedP" }, {
    buffer = buf,
    callback = function()
      -- Opening the menu, and choosing from it, fire these too.
      local line = vim.api.nvim_get_current_line()
      if line ~= completed_at then
        completed_at = line
        complete()
      end
    end,
  })
  return buf
end

return M
