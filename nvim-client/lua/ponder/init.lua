-- The public face of the plugin: `setup` and `statusline`.

local M = {}

local PLUGS = {
  ask = "ask",
  plan = "plan",
  toggle = "toggle",
  cancel = "cancel",
  next = "next",
  previous = "previous",
  accept = "accept!",
  reject = "reject!",
  ["accept-file"] = "acceptFile!",
  ["reject-file"] = "rejectFile!",
  ["accept-all"] = "acceptAll",
  ["reject-all"] = "rejectAll",
  undo = "undo",
  list = "list",
  diff = "diff",
  allow = "allow",
  answer = "answer",
}

local function define_command()
  vim.api.nvim_create_user_command("Ponder", function(command)
    require("ponder.commands").run(command)
  end, {
    nargs = "*",
    range = true,
    desc = "Ask the coding agent, and review its edits",
    complete = function(...)
      return require("ponder.commands").complete(...)
    end,
  })
  for name, command in pairs(PLUGS) do
    local plug = ("<Plug>(ponder-%s)"):format(name)
    vim.keymap.set("n", plug, ("<Cmd>Ponder %s<CR>"):format(command))
    vim.keymap.set("x", plug, (":Ponder %s<CR>"):format(command), { silent = true })
  end
end

--- The first file starts the server. After a crash only a command does, so there is no loop.
local function follow_buffers(group)
  local buffers = require("ponder.editor.buffers")
  local started = false
  local function attach(buf)
    local is_git_message = vim.api.nvim_buf_get_name(buf):find("[/\\]%.git[/\\]")
    if not started and buffers.is_file(buf) and not is_git_message then
      started = true
      require("ponder.server").start(buf)
    end
    buffers.attach(buf)
  end
  vim.api.nvim_create_autocmd({ "BufReadPost", "BufNewFile", "BufFilePost", "BufWritePost" }, {
    group = group,
    callback = function(event)
      attach(event.buf)
    end,
  })
  vim.api.nvim_create_autocmd("BufFilePre", {
    group = group,
    callback = function(event)
      buffers.detach(event.buf)
    end,
  })
  vim.tbl_map(attach, vim.api.nvim_list_bufs())
end

---@param options? ponder.Options
function M.setup(options)
  if vim.fn.has("nvim-0.11") == 0 then
    error("ponder needs Neovim 0.11 or later", 0)
  end
  require("ponder.config").set(options or {})
  local group = vim.api.nvim_create_augroup("ponder", {})
  local highlights = require("ponder.highlights")
  highlights.define()
  for event, pattern in pairs({ ColorScheme = "*", VimEnter = "*", OptionSet = "background" }) do
    local options = { group = group, pattern = pattern, callback = highlights.define }
    vim.api.nvim_create_autocmd(event, options)
  end
  define_command()
  follow_buffers(group)
end

--- The model and what it is doing, such as `gpt-5 · working… · 3 hunks`.
---@return string
function M.statusline()
  local status = require("ponder.status")
  local model, doing = status.model(), status.text()
  return model .. (model ~= "" and doing ~= "" and " · " or "") .. doing
end

return M
