-- Keeps the server's copy of every buffer up to date, and maps URIs to buffers.

local server = require("ponder.server")
local untitled = require("ponder.editor.untitled")

local M = {}

--- The server reads no file above this size, so sending one would only stall the editor.
local LARGEST_FILE = 20000000

function M.is_file(buf)
  return vim.api.nvim_buf_is_loaded(buf)
    and vim.bo[buf].buftype == ""
    and vim.api.nvim_buf_get_name(buf) ~= ""
    and vim.startswith(vim.uri_from_bufnr(buf), "file:")
end

--- `vim.lsp.enable` would pass over files with no filetype, and start a server for each root.
function M.attach(buf)
  local client = server.client()
  if client and M.is_file(buf) and vim.fn.getfsize(vim.fn.bufname(buf)) <= LARGEST_FILE then
    untitled.close(client, buf)
    vim.lsp.buf_attach_client(buf, client.id)
  end
end

function M.detach(buf)
  local client = server.client()
  if client and client.attached_buffers[buf] then
    vim.lsp.buf_detach_client(buf, client.id)
  end
end

--- Sends the changes that Neovim is still holding back.
---@param client vim.lsp.Client
function M.flush(client)
  untitled.flush(client)
  -- Any notification flushes every buffer, and this one does nothing else.
  client:notify("$/setTrace", { value = "off" })
end

--- The buffer of a URI, which is added to the buffer list if need be, but not loaded.
---@return integer
function M.of(uri)
  return untitled.buffer(uri) or vim.fn.bufadd(vim.fn.fnamemodify(vim.uri_to_fname(uri), ":."))
end

---@return integer
function M.load(uri)
  local buf = M.of(uri)
  -- Another Neovim's swap file raises an error, though the buffer loads.
  local loaded, problem = pcall(vim.fn.bufload, buf)
  assert(loaded or vim.api.nvim_buf_is_loaded(buf), problem)
  M.attach(buf)
  return buf
end

--- The name under which two spellings of one file are equal.
function M.identity(uri)
  return vim.startswith(uri, "file:") and vim.fn.resolve(vim.uri_to_fname(uri)) or uri
end

---@return string?
function M.uri(buf)
  return M.is_file(buf) and vim.uri_from_bufnr(buf) or untitled.uri(buf)
end

return M
