-- The one language server of this Neovim: starting it, and sending it commands.

local config = require("ponder.config")
local mode = require("ponder.mode")
local say = require("ponder.say")

local M = {}

local PATIENCE_MS = 20000
local client_id ---@type integer?

---@return vim.lsp.Client?
function M.client()
  local client = client_id and vim.lsp.get_client_by_id(client_id)
  return client and not client:is_stopped() and client or nil
end

--- The project that holds a buffer. The home folder is none: the agent could read all of it.
---@return string?
local function project_of(buf)
  local name, cwd = vim.api.nvim_buf_get_name(buf), vim.fn.getcwd()
  local path = vim.bo[buf].buftype == "" and name ~= "" and name or cwd
  local function usable(folder)
    return folder and not vim.fs.relpath(folder, vim.uv.os_homedir()) and folder or nil
  end
  return usable(vim.fs.root(path, { ".git", ".hg", ".jj" }))
    or usable(vim.fs.relpath(cwd, path) and vim.fs.normalize(cwd))
end

--- Neovim 0.12 keeps JSON nulls as `vim.NIL`, which is truthy.
function M.without_nulls(value)
  if type(value) == "table" then
    for key, item in pairs(value) do
      value[key] = M.without_nulls(item)
    end
  elseif value == vim.NIL then
    return nil
  end
  return value
end

--- Starts the server, unless it runs, in the project of `buf`.
---@return vim.lsp.Client? client
---@return string? problem
function M.start(buf)
  if M.client() then
    return M.client()
  end
  local cmd, problem = config.command()
  if not cmd then
    return nil, problem
  end
  local handlers = require("ponder.handlers")
  client_id = vim.lsp.start({
    name = "ponder",
    cmd = cmd,
    root_dir = project_of(buf),
    init_options = next(config.options.settings) and config.options.settings or nil,
    capabilities = { experimental = handlers.capabilities },
    handlers = handlers.methods,
    on_init = mode.restore,
    on_exit = vim.schedule_wrap(function(code, signal)
      if not M.client() then
        handlers.exited(code ~= 0 or signal ~= 0)
      end
    end),
  }, { attach = false })
  for _, loaded in ipairs(vim.api.nvim_list_bufs()) do
    require("ponder.editor.buffers").attach(loaded)
  end
  return M.client(), "The server did not start. Run :checkhealth ponder"
end

---@return vim.lsp.Client?
function M.ready()
  local client, problem = M.start(vim.api.nvim_get_current_buf())
  if not client then
    return say(problem, vim.log.levels.WARN)
  end
  vim.wait(PATIENCE_MS, function()
    return client.initialized or client:is_stopped()
  end, 5)
  return client.initialized and client or nil
end

function M.restart()
  local client = M.client()
  if client then
    client:stop()
    -- The old server holds the lock on the conversation until it has gone.
    vim.wait(PATIENCE_MS, function()
      return not vim.lsp.get_client_by_id(client.id)
    end, 5)
    require("ponder.handlers").exited(false)
  end
  M.ready()
end

--- Makes the project of `buf` part of the workspace.
---@param client vim.lsp.Client
function M.include(client, buf)
  local root = project_of(buf)
  for _, folder in ipairs(client.workspace_folders or {}) do
    if root and vim.fs.relpath(folder.name, root) then
      return
    end
  end
  if root then
    local added = { { uri = vim.uri_from_fname(root), name = root } }
    client.workspace_folders = vim.list_extend(client.workspace_folders or {}, added)
    client:notify(
      "workspace/didChangeWorkspaceFolders",
      { event = { added = added, removed = {} } }
    )
  end
end

--- Sends `ponder.NAME`. `done` gets the result, or nil on a failure that the user has been told of.
---@param name string
---@param argument? table
---@param done? fun(result: table?)
function M.send(name, argument, done)
  done = done or function() end
  local client = M.ready()
  if not client then
    return done()
  end
  require("ponder.editor.buffers").flush(client)
  local params = {
    command = "ponder." .. name,
    arguments = { argument and next(argument) and argument or nil },
  }
  client:request("workspace/executeCommand", params, function(err, result)
    if err then
      say(err.message, vim.log.levels.WARN)
    end
    result = M.without_nulls(result)
    -- Auto-accept is chosen for one conversation.
    if result and result.ok and (name == "new" or name == "resume") then
      mode.choices.autoAccept = nil
    end
    done(result and result.ok and result or nil)
  end)
end

--- Like `send`, but waits, so that fast typing and macros act on the outcome.
---@return table?
function M.call(name, argument)
  local answered, result = false, nil
  M.send(name, argument, function(answer)
    answered, result = true, answer
  end)
  vim.wait(PATIENCE_MS, function()
    return answered or not M.client()
  end, 2)
  return result
end

return M
