-- Writes buffers without the user's save hooks, which would change the accepted text.

local M = {}

local function normalize(text)
  return (text:gsub("^\239\187\191", ""):gsub("\r\n?", "\n"):gsub("\n$", ""))
end

--- Records whether autocommands decoded the file, as they do for `.gz` and `.gpg` files.
--- Call it before changing `buf`.
function M.detect_codec(buf)
  if vim.bo[buf].modified then
    return
  end
  local file = io.open(vim.api.nvim_buf_get_name(buf), "rb")
  local content = file and file:read("*a") or ""
  if file then
    file:close()
  end
  local encoding = vim.bo[buf].fileencoding
  if encoding ~= "" and encoding ~= "utf-8" then
    content = vim.iconv(content, encoding, "utf-8") or content
  end
  local text = table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, true), "\n") .. "\n"
  vim.b[buf].ponder_has_codec = normalize(content) ~= normalize(text)
end

--- Calls `action`, which writes `buf`. Hooks run only if the file needs them to be encoded again.
--- Returns whether they were skipped, and raises the error of `action`.
local function call_without_hooks(buf, action)
  local skips_hooks = not vim.b[buf].ponder_has_codec
  local eventignore, fixendofline = vim.o.eventignore, vim.bo[buf].fixendofline
  if skips_hooks then
    vim.opt.eventignore:append({ "BufWritePre", "BufWritePost" })
  end
  -- This save is not the user's, so it must not add a final newline that the file never had.
  vim.bo[buf].fixendofline = false
  local succeeded, message = pcall(action)
  vim.o.eventignore, vim.bo[buf].fixendofline = eventignore, fixendofline
  if not succeeded then
    error(message, 0)
  end
  return skips_hooks
end

--- Neovim sends `didSave` from `BufWritePost`, which was skipped.
local function notify_saved(buf)
  for _, client in ipairs(vim.lsp.get_clients({ bufnr = buf, method = "textDocument/didSave" })) do
    local options = vim.tbl_get(client.server_capabilities, "textDocumentSync", "save")
    local lines = type(options) == "table"
      and options.includeText
      and vim.api.nvim_buf_get_lines(buf, 0, -1, true)
    client:notify("textDocument/didSave", {
      textDocument = { uri = vim.uri_from_bufnr(buf) },
      text = lines and table.concat(lines, "\n") .. "\n" or nil,
    })
  end
end

---@return string? error_message
function M.write_buffer(buf)
  local succeeded, result = pcall(call_without_hooks, buf, function()
    vim.api.nvim_buf_call(buf, function()
      vim.cmd("silent lockmarks write ++p")
    end)
  end)
  if not succeeded then
    return result:match("E%d+:[^\n]*") or result
  elseif result then
    notify_saved(buf)
  end
end

--- Neovim renames a loaded file with `:saveas`, which is a save too.
---@param rename fun()
function M.rename_buffer(buf, rename)
  M.detect_codec(buf)
  local clients = vim.lsp.get_clients({ bufnr = buf })
  -- It reports the new name from `BufWritePost`. Attaching again has the same effect.
  for _, client in ipairs(clients) do
    vim.lsp.buf_detach_client(buf, client.id)
  end
  local succeeded, message = pcall(call_without_hooks, buf, rename)
  for _, client in ipairs(clients) do
    vim.lsp.buf_attach_client(buf, client.id)
  end
  if not succeeded then
    error(message, 0)
  end
end

return M
