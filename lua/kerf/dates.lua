--- Unix seconds as dates in UTC. A sandbox has no `os.date`, and on some systems that stops at 1970.
local dates = { DAY = 86400 }

--- The years that ISO 8601 writes with four digits.
local EARLIEST, LATEST = -62167219200, 253402300799

---@param seconds number
---@return boolean
function dates.is_valid(seconds) return seconds >= EARLIEST and seconds <= LATEST end

--- When a month starts. Counting years from March puts the leap day last.
---@param month number months since January of the year 0
---@return number
function dates.start_of_month(month)
  local floor = math.floor
  local year, since_march = floor((month - 2) / 12), (month - 2) % 12
  local days = 365 * year + floor(year / 4) - floor(year / 100) + floor(year / 400) + floor((153 * since_march + 2) / 5)
  return (days - 719468.0) * dates.DAY
end

--- The month that holds the moment, counted as for `start_of_month`.
---@param seconds number
---@return integer
function dates.month_of(seconds)
  local month = math.floor(seconds / (30.436875 * dates.DAY)) + 1970 * 12 + 1
  while dates.start_of_month(month) > seconds do
    month = month - 1
  end
  return month
end

--- Such as `2024-03-01 14:30:05`, less its fraction of a second.
---@param seconds number
---@return string
function dates.full(seconds)
  local floor, month = math.floor, dates.month_of(seconds)
  local rest = floor(seconds - dates.start_of_month(month))
  local day = ("%04d-%02d-%02d"):format(floor(month / 12), month % 12 + 1, floor(rest / dates.DAY) + 1)
  return ("%s %02d:%02d:%02d"):format(day, floor(rest / 3600) % 24, floor(rest / 60) % 60, rest % 60)
end

--- The day alone for midnight, and milliseconds if there are any.
---@param seconds number
---@return string
function dates.text(seconds)
  if not dates.is_valid(seconds) then return seconds ~= seconds and "nan" or ("%g"):format(seconds) end
  local milliseconds = math.floor(seconds * 1000 + 0.5)
  local full = dates.full(math.floor(milliseconds / 1000))
  return milliseconds % 1000 ~= 0 and ("%s.%03d"):format(full, milliseconds % 1000) or (full:gsub(" 00:00:00$", ""))
end

return dates
