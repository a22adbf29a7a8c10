-- What the server last said about itself and about the proposal. Every view draws from here.

local M = {}

---@class ponder.Hunk
---@field id string
---@field kind "edit"|"create"|"delete"|"move"
---@field state "pending"|"conflict"|"sent"
---@field start integer
---@field end integer
---@field old string[]
---@field new string[]

---@class ponder.File
---@field path string
---@field uri string
---@field kind "edit"|"create"|"delete"|"move"
---@field new_path? string
---@field hunks ponder.Hunk[]

--- The last `ponder/state`; empty while no server runs.
M.server = {}

---@type ponder.File[]
M.files = {}

---@type { command: string, state: string }?
M.check = nil

---@return { id: string, kind: string, title: string, detail: string, choices: string[] }?
function M.question()
  return (M.server.questions or {})[1]
end

function M.hunk_count()
  local count = 0
  for _, file in ipairs(M.files) do
    count = count + #file.hunks
  end
  return count
end

return M
