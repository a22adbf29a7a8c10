-- Finds the window where the user edits, also when the cursor is in the panel.

local M = {}

local function holds_code(win)
  local buf = vim.api.nvim_win_get_buf(win)
  return vim.api.nvim_win_get_config(win).relative == ""
    and not vim.wo[win].winfixbuf
    and (vim.bo[buf].buftype == "" or vim.b[buf].ponder_preview ~= nil)
end

---@return integer?
function M.code()
  local recent = { vim.api.nvim_get_current_win(), vim.fn.win_getid(vim.fn.winnr("#")) }
  for _, win in ipairs(vim.list_extend(recent, vim.api.nvim_tabpage_list_wins(0))) do
    if win ~= 0 and holds_code(win) then
      return win
    end
  end
end

--- Goes to a line of a buffer, counted from 1, and leaves a way back in the jump list.
function M.show(buf, line)
  local win = M.code() or vim.api.nvim_open_win(buf, false, { split = "left", win = -1 })
  vim.api.nvim_set_current_win(win)
  vim.cmd("normal! m'")
  if vim.api.nvim_get_current_buf() ~= buf then
    vim.cmd.buffer({ buf, mods = { hide = true, silent = true, keepjumps = true } })
    vim.bo[buf].buflisted = vim.bo[buf].buftype == ""
  end
  vim.fn.cursor(math.min(line, vim.fn.line("$")), 1)
  vim.cmd("normal! ^zv")
end

--- Deleting a buffer closes its windows, unless they show something else by then.
---@param successor? integer By default each window's alternate file, or an empty buffer.
function M.vacate(buf, successor)
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    local alternate = vim.api.nvim_win_call(win, function()
      return vim.fn.bufnr("#")
    end)
    local usable = alternate ~= buf and vim.fn.buflisted(alternate) == 1 and alternate
    vim.api.nvim_win_set_buf(win, successor or usable or vim.api.nvim_create_buf(true, false))
  end
end

--- A buffer for text that came from the model: no file, no modelines, no undo history.
function M.scratch(name)
  local buf = vim.api.nvim_create_buf(false, true)
  vim.bo[buf].modeline = false
  vim.bo[buf].undolevels = -1
  vim.bo[buf].modifiable = false
  -- A restored session, or `:bdelete`, leaves an empty buffer of this name.
  if vim.fn.bufexists(name) == 1 then
    vim.api.nvim_buf_delete(vim.fn.bufadd(name), { force = true })
  end
  vim.api.nvim_buf_set_name(buf, name)
  return buf
end

--- Lets `change` write to a scratch buffer.
function M.writing(buf, change)
  vim.bo[buf].modifiable = true
  change()
  vim.bo[buf].modifiable = false
end

return M
