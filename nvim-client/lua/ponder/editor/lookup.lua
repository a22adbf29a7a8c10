-- Serves the `lookup` and `diagnostics` tools from the other language servers.

local buffers = require("ponder.editor.buffers")

local M = {}

local START_MS, ANSWER_MS, DIAGNOSE_MS = 5000, 10000, 3000

--- Suspends the request's coroutine, not the editor, until `condition` holds or time is up.
local function await(milliseconds, condition)
  local request, deadline = coroutine.running(), vim.uv.now() + milliseconds
  while not condition() and vim.uv.now() < deadline do
    vim.defer_fn(function()
      assert(coroutine.resume(request))
    end, 20)
    coroutine.yield()
  end
end

local function others(buf, method)
  return vim.tbl_filter(function(client)
    return client.name ~= "ponder"
  end, vim.lsp.get_clients({ bufnr = buf, method = method }))
end

--- Loading a file may start its language server.
local function served(uri)
  local buf = buffers.load(uri)
  await(START_MS, function()
    return #others(buf) > 0
  end)
  return buf
end

local function unserved(buf)
  return nil,
    {
      code = vim.lsp.protocol.ErrorCodes.RequestFailed,
      message = ("No language server in the editor serves %s."):format(vim.fn.bufname(buf)),
    }
end

local function ask(client, buf, params, method, done)
  local line = vim.api.nvim_buf_get_lines(buf, params.line, params.line + 1, false)[1] or ""
  local byte = vim.str_byteindex(line, "utf-16", params.character, false)
  client:request(method, {
    textDocument = { uri = vim.uri_from_bufnr(buf) },
    position = {
      line = params.line,
      character = vim.str_utfindex(line, client.offset_encoding, byte, false),
    },
    context = { includeDeclaration = false },
  }, function(_, result)
    result = type(result) == "table" and result or {}
    done(vim.islist(result) and result or { result })
  end, buf)
end

function M.places(_, params)
  local buf = served(params.uri)
  if #others(buf) == 0 then
    return unserved(buf)
  end
  local found, waiting = { definition = {}, reference = {} }, 0
  local methods = { definition = "textDocument/definition", reference = "textDocument/references" }
  for label, method in pairs(methods) do
    for _, client in ipairs(others(buf, method)) do
      waiting = waiting + 1
      ask(client, buf, params, method, function(locations)
        for _, location in ipairs(locations) do
          local range = location.targetSelectionRange or location.range
          local uri = location.targetUri or location.uri
          table.insert(found[label], { uri = uri, line = range.start.line, label = label })
        end
        waiting = waiting - 1
      end)
    end
  end
  await(ANSWER_MS, function()
    return waiting == 0
  end)
  return vim.list_extend(found.definition, found.reference)
end

function M.diagnostics(_, params)
  local buf
  if type(params.uri) == "string" then
    local was_loaded = vim.api.nvim_buf_is_loaded(buffers.of(params.uri))
    buf = served(params.uri)
    await(was_loaded and 0 or DIAGNOSE_MS, function()
      return #vim.diagnostic.get(buf) > 0
    end)
    -- With nothing to look at the file, "no problems" would be a lie.
    if #others(buf) == 0 and #vim.diagnostic.get(buf) == 0 then
      return unserved(buf)
    end
  end
  local places = {}
  for _, diagnostic in ipairs(vim.diagnostic.get(buf)) do
    local uri = buffers.uri(diagnostic.bufnr)
    if uri then
      local severity = vim.diagnostic.severity[diagnostic.severity]:lower()
      local label = ("%s: %s"):format(severity, diagnostic.message)
      table.insert(places, { uri = uri, line = diagnostic.lnum, label = label })
    end
  end
  return places
end

return M
