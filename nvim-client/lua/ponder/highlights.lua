-- The highlight groups. A colour scheme that defines one wins.

local M = {}

local LINKS = {
  PonderTitle = "Title",
  PonderPrompt = "Title",
  PonderThought = "Comment",
  PonderMuted = "Comment",
  PonderTool = "Function",
  PonderKey = "Special",
  PonderQuestion = "DiagnosticWarn",
  PonderOk = "DiagnosticOk",
  PonderWarning = "DiagnosticWarn",
  PonderError = "DiagnosticError",
}

--- Many schemes give `DiffDelete` no background, or one that hides the text, so these are mixed:
--- the colour, its share, and what a terminal without true colour gets.
local TINTS = {
  PonderAdded = { 0x2EA043, 0.18, "DiffAdd" },
  PonderAddedText = { 0x2EA043, 0.42, "DiffText" },
  PonderRemoved = { 0xF85149, 0.16, "DiffDelete" },
  PonderRemovedText = { 0xF85149, 0.38, "DiffDelete" },
  PonderConflict = { 0xD29922, 0.22, "DiffChange" },
}

--- Tells a tint of ours, which must follow the background, from one that the user chose.
local mixed_before = {}

local function mix(colour, share, background)
  local mixed = 0
  for _, unit in ipairs({ 0x10000, 0x100, 1 }) do
    local own, other = math.floor(colour / unit) % 256, math.floor(background / unit) % 256
    mixed = mixed + math.floor(own * share + other * (1 - share)) * unit
  end
  return mixed
end

function M.define()
  for group, link in pairs(LINKS) do
    vim.api.nvim_set_hl(0, group, { link = link, default = true })
  end
  local background = vim.api.nvim_get_hl(0, { name = "Normal", link = false }).bg
    or (vim.o.background == "dark" and 0x181818 or 0xFFFFFF)
  for group, tint in pairs(TINTS) do
    local mixed = mix(tint[1], tint[2], background)
    local basic = vim.api.nvim_get_hl(0, { name = tint[3], link = false })
    vim.api.nvim_set_hl(0, group, {
      bg = mixed,
      ctermfg = basic.ctermfg,
      ctermbg = basic.ctermbg,
      default = vim.api.nvim_get_hl(0, { name = group }).bg ~= mixed_before[group],
    })
    mixed_before[group] = mixed
  end
end

return M
