-- Untrusted text, made fit to show.

local M = {}

--- In bytes. Neovim lays a wrapped line out anew on every redraw, so longer ones are broken.
local LONGEST_LINE = 1500

--- One line, with every control character spelled out rather than obeyed or hidden.
---@param text string
---@return string
function M.line(text)
  return (
    text:gsub("[%z\1-\8\10-\31\127]", function(control)
      return "^" .. string.char(bit.bxor(control:byte(), 64))
    end)
  )
end

---@param text string
---@return string[]
function M.lines(text)
  local lines = {}
  for line in vim.gsplit(text, "\r?\n") do
    local from = 1
    while #line - from >= LONGEST_LINE do
      local piece = line:sub(from, from + LONGEST_LINE - 1)
      -- After the last space, or else before the last character, which may be cut short.
      piece = piece:match("^.* ") or piece:match("^(.+)[^\128-\191]") or piece
      table.insert(lines, M.line(piece))
      from = from + #piece
    end
    table.insert(lines, M.line(line:sub(from)))
  end
  return lines
end

--- What a program printed, without its colours and the progress lines that it overwrote.
---@param text string
---@return string[]
function M.printed(text)
  local lines = {}
  for line in vim.gsplit(text:gsub("\27%[[%d;?]*%a", ""), "\r?\n", { trimempty = true }) do
    vim.list_extend(lines, M.lines(line:match("^.*\r(.+)") or line))
  end
  return lines
end

--- The start of `text`, in one line of at most `width` characters.
function M.short(text, width)
  local line = M.line(vim.trim(text:sub(1, 4 * width + 4):gsub("%s+", " ")))
  return vim.fn.strchars(line) > width and vim.fn.strcharpart(line, 0, width - 1) .. "…" or line
end

--- A path as Neovim would name it.
function M.path(path)
  return M.line(vim.fn.fnamemodify(path, ":~:."))
end

function M.count(number, noun)
  return ("%d %s%s"):format(number, noun, number == 1 and "" or "s")
end

return M
