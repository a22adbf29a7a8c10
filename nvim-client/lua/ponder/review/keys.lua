-- The review keys, which buffers have only while there is something to review.

local config = require("ponder.config")

local M = {}

local commands = {
  accept = "accept!",
  reject = "reject!",
  acceptFile = "acceptFile!",
  rejectFile = "rejectFile!",
  next = "next",
  previous = "previous",
}

--- For each buffer that has the keys, its own mappings that they hide.
---@type table<integer, table[]>
local hidden = {}

--- A key as the user would press it.
function M.spelled(key)
  return vim.fn.keytrans(vim.keycode(key))
end

function M.hint()
  local parts = {}
  for _, name in ipairs({ "accept", "reject" }) do
    local key = config.options.keys[name]
    table.insert(parts, key and M.spelled(key) .. " " .. name or ":Ponder " .. name)
  end
  return table.concat(parts, "  ")
end

local function each_key(visit)
  for name, command in pairs(commands) do
    if config.options.keys[name] then
      visit(config.options.keys[name], command)
    end
  end
end

function M.set(buf, wanted)
  if wanted == (hidden[buf] ~= nil) then
    return
  end
  vim.api.nvim_buf_call(buf, function()
    if wanted then
      hidden[buf] = {}
      each_key(function(key, command)
        local own = vim.fn.maparg(key, "n", false, true)
        table.insert(hidden[buf], own.buffer == 1 and own or nil)
        local options = { buffer = buf, desc = "Ponder " .. command }
        vim.keymap.set("n", key, ("<Cmd>Ponder %s<CR>"):format(command), options)
      end)
    else
      each_key(function(key)
        pcall(vim.keymap.del, "n", key, { buffer = buf })
      end)
      vim.tbl_map(vim.fn.mapset, hidden[buf])
      hidden[buf] = nil
    end
  end)
end

-- `:bdelete` clears a buffer's mappings.
vim.api.nvim_create_autocmd("BufDelete", {
  group = vim.api.nvim_create_augroup("ponder.keys", {}),
  callback = function(event)
    hidden[event.buf] = nil
  end,
})

return M
