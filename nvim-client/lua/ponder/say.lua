--- Tells the user something, without the hit-enter prompt that would swallow their typing.
---@param message string
---@param level? integer
return function(message, level)
  local line = "Ponder: " .. require("ponder.text").line(message)
  if vim.fn.strdisplaywidth(line) < vim.v.echospace then
    vim.cmd.redraw()
    vim.notify(line, level)
  else
    require("ponder.panel.transcript").note(message, level and "PonderWarning")
    require("ponder.panel").open()
  end
end
