--- A progress bar that appears only when the work turns out to be long.
local text = require "kerf.text"

local QUIET_SECONDS, SECONDS_PER_DRAW = 0.5, 0.1
local CLEAR_LINE = "\r\27[K"

--- Returns a function to tell of the bytes done, and one to call at the end.
---@param output { write: function }
---@param width integer? nil unless `output` is a terminal
---@param clock fun(): number
---@return fun(done: number, total: number)
---@return fun()
return function(output, width, clock)
  local start, drawn = clock(), false
  local due = start + QUIET_SECONDS
  return function(done, total)
    local now = clock()
    if not width or now < due or total == 0 then return end
    local figures = (" %3.0f%%  %s of %s  %s/s"):format(
      math.floor(100 * done / total),
      text.bytes(done),
      text.bytes(total),
      text.bytes(done / (now - start))
    )
    local length = math.max(0, math.min(30, width - 44))
    local filled = math.floor(length * done / total)
    output:write(CLEAR_LINE, text.clip(("█"):rep(filled) .. ("░"):rep(length - filled) .. figures, width - 1))
    due, drawn = now + SECONDS_PER_DRAW, true
  end, function()
    if drawn then output:write(CLEAR_LINE) end
  end
end
