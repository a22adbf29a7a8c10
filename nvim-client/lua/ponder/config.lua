-- The user's options, over the defaults.

local M = {}

---@class ponder.Options
---@field cmd? string[] The `ponder-lsp` program.
---@field settings? table Overrides what the server finds on its own.
---@field keys? table<string, string|false> Mapped only while there is something to review.
---@field width? number Of the panel: columns, or a share of the screen if below 1.
local defaults = {
  settings = {},
  keys = {
    accept = "<LocalLeader>a",
    reject = "<LocalLeader>r",
    acceptFile = "<LocalLeader>A",
    rejectFile = "<LocalLeader>R",
    next = "]g",
    previous = "[g",
  },
  width = 0.38,
}

local types = { cmd = "table", settings = "table", keys = "table", width = "number" }

---@type ponder.Options
M.options = defaults

---@param options ponder.Options
function M.set(options)
  for name, value in pairs(options) do
    if not types[name] then
      error(("ponder: there is no option %q; see :help ponder-setup"):format(name), 0)
    end
    vim.validate("ponder: " .. name, value, types[name])
  end
  M.options = vim.tbl_deep_extend("force", defaults, options)
end

--- The option, else `ponder-lsp` on PATH, else the one in the clone that holds this plugin.
---@return string[]? cmd
---@return string? problem
function M.command()
  local cmd = M.options.cmd
  if cmd then
    if vim.fn.executable(cmd[1]) == 0 then
      return nil, ("Cannot run %s. Correct `cmd` in setup()."):format(cmd[1])
    end
    return cmd
  end
  local clone = vim.fn.fnamemodify(debug.getinfo(1, "S").source:sub(2), ":p:h:h:h:h")
  for _, folder in ipairs({ "", clone .. "/.venv/bin/", clone .. "/.venv/Scripts/" }) do
    if vim.fn.executable(folder .. "ponder-lsp") == 1 then
      return { vim.fn.exepath(folder .. "ponder-lsp") }
    end
  end
  return nil, "ponder-lsp is not on PATH. See :help ponder-install"
end

return M
