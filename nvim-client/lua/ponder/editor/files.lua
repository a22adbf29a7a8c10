-- Serves the server's requests to open, edit and save files.

local buffers = require("ponder.editor.buffers")
local saving = require("ponder.editor.saving")
local server = require("ponder.server")
local untitled = require("ponder.editor.untitled")
local windows = require("ponder.editor.windows")

local M = {}

--- Picks up changes on disk, in the buffers where that loses nothing.
function M.reload_clean()
  for _, buf in ipairs(vim.api.nvim_list_bufs()) do
    if buffers.is_file(buf) and not vim.bo[buf].modified then
      vim.cmd.checktime({ tostring(buf), mods = { emsg_silent = true, silent = true } })
    end
  end
end

function M.open(_, params)
  buffers.load(params.uri)
  return vim.NIL
end

function M.save(_, params)
  local problems = {}
  for _, uri in ipairs(params.uris) do
    local buf = buffers.of(uri)
    local problem = buffers.is_file(buf) and saving.write_buffer(buf)
    if problem then
      table.insert(problems, ("%s: %s"):format(vim.fn.bufname(buf), problem))
    end
  end
  if #problems > 0 then
    local code = vim.lsp.protocol.ErrorCodes.RequestFailed
    return nil, { code = code, message = table.concat(problems, "; ") }
  end
  return vim.NIL
end

--- Neovim skips a stale edit yet reports success, and does not check version 0 at all.
local function is_stale(document)
  local buf = buffers.of(document.uri)
  local version = untitled.uri(buf) and vim.b[buf].changedtick or vim.lsp.util.buf_versions[buf]
  -- The server says 1 for a buffer that is still at 0, and the first change goes past both.
  return document.version and math.max(document.version, 1) ~= math.max(version or 0, 1)
end

local function close_undo_step(buf)
  vim.api.nvim_buf_call(buf, function()
    vim.cmd("noautocmd let &l:undolevels = &l:undolevels")
  end)
end

local function edit(change, encoding)
  local buf = buffers.load(change.textDocument.uri)
  vim.bo[buf].buflisted = true
  saving.detect_codec(buf)
  close_undo_step(buf)
  vim.lsp.util.apply_text_edits(change.edits, buf, encoding)
  -- An edit that removes all text leaves one empty line, which would be saved as a newline.
  if vim.deep_equal(vim.api.nvim_buf_get_lines(buf, 0, 2, false), { "" }) then
    vim.api.nvim_buf_set_lines(buf, 0, -1, true, {})
  end
  close_undo_step(buf)
end

local function apply_file_operation(change, encoding)
  local function apply_operation()
    vim.lsp.util.apply_workspace_edit({ documentChanges = { change } }, encoding)
  end
  if change.kind == "delete" then
    windows.vacate(buffers.of(change.uri))
  elseif change.kind == "rename" and vim.fn.bufloaded(vim.uri_to_fname(change.oldUri)) == 1 then
    return saving.rename_buffer(buffers.of(change.oldUri), apply_operation)
  end
  apply_operation()
end

local function apply(changes, encoding)
  for _, change in ipairs(changes) do
    if change.textDocument and is_stale(change.textDocument) then
      error("the buffer has changed since the edit was made", 0)
    end
  end
  for _, change in ipairs(changes) do
    if change.textDocument then
      edit(change, encoding)
    else
      apply_file_operation(change, encoding)
    end
  end
end

function M.apply(_, params, context)
  local client = assert(vim.lsp.get_client_by_id(context.client_id))
  local changes = server.without_nulls(params).edit.documentChanges
  local applied, problem = pcall(apply, changes, client.offset_encoding)
  buffers.flush(client)
  return { applied = applied, failureReason = problem }
end

return M
