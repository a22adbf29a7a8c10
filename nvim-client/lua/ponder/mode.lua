-- The user's plan and auto-accept choices, which outlast a server.

local M = {}

--- By the command that sets it. An absent value leaves the server's default.
---@type { plan?: boolean, autoAccept?: boolean }
M.choices = {}

---@param name "plan"|"autoAccept"
---@param enabled? boolean Toggles if nil.
---@return table? result
function M.set(name, enabled)
  local result = require("ponder.server").call(name, { enabled = enabled })
  if result then
    M.choices[name] = result.enabled
  end
  return result
end

--- Call it when `client` is initialized, so that no prompt overtakes it.
---@param client vim.lsp.Client
function M.restore(client)
  for name, enabled in pairs(M.choices) do
    local params = { command = "ponder." .. name, arguments = { { enabled = enabled } } }
    client:request("workspace/executeCommand", params, function() end)
  end
end

return M
