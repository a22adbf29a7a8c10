-- A hunk's new lines as virtual text.

local text = require("ponder.text")

local M = {}

--- The byte counts that two lines share at their start and at their end, in whole words.
--- Nothing if they share so little that marking the rest would be noise.
---@return integer? head
---@return integer? tail
function M.shared(old, new)
  local function in_word(line, index)
    return line:find("^[%w_\128-\255]", index) ~= nil
  end
  local head, tail, most = 0, 0, math.min(#old, #new)
  while head < most and old:byte(head + 1) == new:byte(head + 1) do
    head = head + 1
  end
  while head > 0 and in_word(new, head) and (in_word(old, head + 1) or in_word(new, head + 1)) do
    head = head - 1
  end
  while tail < most - head and old:byte(-tail - 1) == new:byte(-tail - 1) do
    tail = tail + 1
  end
  while tail > 0 and in_word(new, -tail) and (in_word(old, -tail - 1) or in_word(new, -tail - 1)) do
    tail = tail - 1
  end
  local indent = math.min(head, #new:match("^%s*"))
  if 3 * (head + tail - indent) >= most - indent then
    return head, tail
  end
end

--- Virtual lines do not wrap, and nobody should accept text that was cut off at the edge.
---@param chunks [string, string][]
---@param fill string The highlight that pads each row to the window's edge.
---@return [string, string][][]
function M.wrapped(chunks, fill, width, tabstop)
  local rows, row, used = {}, {}, 0
  local function finish_row()
    table.insert(row, { (" "):rep(width - used), fill })
    table.insert(rows, row)
    row, used = {}, 0
  end
  local function put(piece, cells, group)
    if used + cells > width and used > 0 then
      finish_row()
    end
    table.insert(row, { piece, group })
    used = used + cells
  end
  for _, chunk in ipairs(chunks) do
    local line = text.line(chunk[1])
    if not line:find("[\t\128-\255]") and used + #line <= width then
      put(line, #line, chunk[2])
    else
      for _, character in ipairs(vim.fn.split(line, [[\zs]])) do
        character = character == "\t" and (" "):rep(tabstop - used % tabstop) or character
        put(character, vim.fn.strdisplaywidth(character), chunk[2])
      end
    end
  end
  finish_row()
  return rows
end

--- With as many new lines as old ones, the words that differ stand out.
---@param hunk ponder.Hunk
function M.added(hunk, width, tabstop)
  local rows = {}
  for index, line in ipairs(hunk.new) do
    local chunks = { { line, "PonderAdded" } }
    local head, tail = M.shared(hunk.old[index] or "", line)
    if head and #hunk.old == #hunk.new then
      chunks = {
        { line:sub(1, head), "PonderAdded" },
        { line:sub(head + 1, #line - tail), "PonderAddedText" },
        { line:sub(#line - tail + 1), "PonderAdded" },
      }
    end
    vim.list_extend(rows, M.wrapped(chunks, "PonderAdded", width, tabstop))
  end
  return rows
end

return M
