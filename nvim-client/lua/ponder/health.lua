-- `:checkhealth ponder`

local config = require("ponder.config")
local server = require("ponder.server")
local text = require("ponder.text")

local M = {}

local DOCTOR_MS = 60000

local function check_server(client)
  if not client then
    return vim.health.info("The server is not running. It starts with the first file.")
  end
  local folders = vim.tbl_map(function(folder)
    return folder.name
  end, client.workspace_folders or {})
  local where = #folders > 0 and table.concat(folders, ", ") or "no folder (open files only)"
  vim.health.ok("The server is running in " .. where)
  local model = require("ponder.state").server.model
  if model then
    vim.health.ok("Model: " .. text.line(model))
  else
    vim.health.warn("No model is set up.", "Run :Ponder setup")
  end
end

local function check_doctor(cmd, folder)
  vim.health.start("ponder-lsp doctor")
  if next(config.options.settings) then
    vim.health.info("The doctor does not see the `settings` given to setup().")
  end
  local doctor = vim.list_extend(vim.list_slice(cmd), { "doctor" })
  local result = vim.system(doctor, { cwd = folder }):wait(DOCTOR_MS)
  local report = table.concat(text.printed(result.stdout .. result.stderr), "\n")
  vim.health[result.code == 0 and "ok" or "warn"](report)
end

function M.check()
  vim.health.start("ponder")
  if vim.fn.exists(":Ponder") ~= 2 then
    vim.health.error("The plugin is not set up.", 'Call require("ponder").setup({})')
  end
  local cmd, problem = config.command()
  if not cmd then
    return vim.health.error(problem)
  end
  vim.health.ok("Program: " .. table.concat(cmd, " "))
  local client = server.client()
  check_server(client)
  vim.health.info("The server's errors go to " .. vim.lsp.log.get_filename())
  check_doctor(cmd, client and client.root_dir)
end

return M
