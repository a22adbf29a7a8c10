-- Neovim gives all unnamed buffers one URI, so those that the user asks about are synced here.

local M = {}

--- The `b:changedtick` that the server has, for each buffer that it knows.
---@type table<integer, integer>
local sent = {}

---@return string?
function M.uri(buf)
  return sent[buf] and "untitled:Untitled-" .. buf
end

---@return integer?
function M.buffer(uri)
  local buf = tonumber(uri:match("^untitled:Untitled%-(%d+)$"))
  return buf and sent[buf] and buf
end

local function document(buf)
  sent[buf] = vim.b[buf].changedtick
  local text = table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, true), "\n") .. "\n"
  return { uri = M.uri(buf), version = sent[buf] }, text
end

---@param client vim.lsp.Client
function M.flush(client)
  for buf, version in pairs(sent) do
    if not vim.api.nvim_buf_is_loaded(buf) then
      M.close(client, buf)
    elseif version ~= vim.b[buf].changedtick then
      local identifier, text = document(buf)
      client:notify(
        "textDocument/didChange",
        { textDocument = identifier, contentChanges = { { text = text } } }
      )
    end
  end
end

---@param client vim.lsp.Client
function M.open(client, buf)
  if sent[buf] then
    return
  end
  local item, text = document(buf)
  item.text, item.languageId = text, vim.bo[buf].filetype
  client:notify("textDocument/didOpen", { textDocument = item })
  local flush = vim.schedule_wrap(function()
    M.flush(client)
  end)
  vim.api.nvim_buf_attach(buf, false, {
    on_lines = function()
      flush()
      return not sent[buf]
    end,
    on_detach = flush,
  })
end

---@param client vim.lsp.Client
function M.close(client, buf)
  if sent[buf] then
    client:notify("textDocument/didClose", { textDocument = { uri = M.uri(buf) } })
    sent[buf] = nil
  end
end

function M.forget()
  sent = {}
end

return M
