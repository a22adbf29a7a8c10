-- An answer as highlighted rows. Nothing is concealed, so a link cannot hide where it leads.

local text = require("ponder.text")

local M = {}

--- Parsing blocks the editor, so a longer answer stays plain.
local MOST_BYTES = 20000

local function highlight(rows, source, tree, language)
  local query = vim.treesitter.query.get(language, "highlights")
  if not query then
    return
  end
  for id, node in query:iter_captures(tree:root(), source) do
    local name = query.captures[id]
    local top, left, bottom, right = node:range()
    if not (name:find("^_") or name:find("spell$") or name == "conceal") then
      for line = top, math.min(bottom, #rows - 1) do
        local row = rows[line + 1]
        local from, to = line == top and left or 0, line == bottom and right or #row[1][1]
        table.insert(row.spans, { from, to, ("@%s.%s"):format(name, language) })
      end
    end
  end
end

---@return ponder.Row[]
function M.rows(answer)
  local lines = text.lines(vim.trim(answer))
  local rows = vim.tbl_map(function(line)
    return { { line }, spans = {} }
  end, lines)
  if #answer <= MOST_BYTES and vim.treesitter.language.add("markdown") then
    local source = table.concat(lines, "\n") .. "\n"
    local parser = vim.treesitter.get_string_parser(source, "markdown")
    parser:parse(true)
    parser:for_each_tree(function(tree, owner)
      highlight(rows, source, tree, owner:lang())
    end)
  end
  return rows
end

return M
