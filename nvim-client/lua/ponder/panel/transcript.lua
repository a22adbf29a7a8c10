-- Turns the events of a conversation into blocks of the panel.

local markdown = require("ponder.panel.markdown")
local sheet = require("ponder.panel.sheet")
local step = require("ponder.panel.step")
local text = require("ponder.text")

local M = {}

--- The streaming reply, which the next event of another type replaces, or the latest notice.
---@type { type: string, block: ponder.Block }?
local passing

--- Actions that have no observation yet, by id.
---@type table<string, ponder.Step>
local running = {}
local latest ---@type ponder.Step?

local function rows(message, group, prefix)
  return vim.tbl_map(function(line)
    return { { (prefix or "") .. line, group } }
  end, text.lines(message))
end

--- Appends rows, with a blank one before them unless there is one.
local function paragraph(block_rows)
  local above = sheet.row(sheet.footer.top)
  return sheet.append(vim.list_extend(above and #above > 0 and { {} } or {}, block_rows))
end

local function tokens(count)
  return count < 1000 and tostring(count) or ("%.1fk"):format(count / 1000)
end

local function spent(usage)
  local cached = usage.cached_tokens > 0 and (" (%s cached)"):format(tokens(usage.cached_tokens))
  return (" · %s in%s · %s out%s"):format(
    tokens(usage.input_tokens),
    cached or "",
    tokens(usage.output_tokens),
    usage.cost and (" · $%.4f"):format(usage.cost) or ""
  )
end

local draw = {}

function draw.started(event)
  paragraph(vim.list_extend(rows(event.prompt, "PonderPrompt", "> "), { {} }))
end

function draw.delta(event)
  local block = passing.block
  local line = block.rows[#block.rows][1][1] .. event.text
  sheet.set(block, rows(line, "PonderThought"), #block.rows)
end

function draw.notice(event)
  local percent = event.percent and (" %d%%"):format(event.percent) or ""
  local notice = text.short(event.text, 400) .. percent
  sheet.set(passing.block, rows(notice, "PonderWarning"), #passing.block.rows)
end

function draw.thought(event)
  paragraph(rows(vim.trim(event.text), "PonderThought"))
end

function draw.action(event)
  latest = step.begin(event)
  running[event.id] = latest
end

function draw.output(event)
  if latest and not latest.observation then
    step.print(latest, event.text)
  end
end

function draw.observation(event)
  if running[event.id] then
    step.finish(running[event.id], event)
    running[event.id] = nil
  end
end

function draw.answer(event)
  paragraph(markdown.rows(event.text))
end

function draw.finished(event)
  for id in pairs(running) do
    draw.observation({ id = id, ok = false, text = "" })
  end
  local group = ({ done = "PonderOk", failed = "PonderError" })[event.status] or "PonderWarning"
  local usage = event.usage.requests > 0 and spent(event.usage) or ""
  paragraph({ { { event.status, group }, { usage, "PonderMuted" } } })
  if event.status ~= "done" and event.message ~= "" then
    sheet.append(rows(event.message, group))
  end
end

function M.add(event)
  if passing and passing.type ~= event.type then
    if passing.type == "delta" then
      sheet.set(passing.block, {})
    end
    passing = nil
  end
  if event.type == "delta" or event.type == "notice" then
    passing = passing or { type = event.type, block = paragraph(rows("")) }
  end
  if draw[event.type] then
    draw[event.type](event)
  end
end

--- Shows something that is not an event, such as a warning.
function M.note(message, group)
  paragraph(rows(message, group))
end

function M.replace(events)
  passing, running, latest = nil, {}, nil
  sheet.clear()
  for _, event in ipairs(events) do
    M.add(event)
  end
end

return M
