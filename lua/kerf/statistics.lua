--- Summaries of a tensor's values. Copies are made block by block, so a mapped file of any size needs little memory.
local kerf = require "kerf"

local statistics = {}

local BLOCK_ELEMENTS = 2 ^ 17

--- Calls `visit` with each block as a flat f64 tensor on the CPU, which is freed afterwards.
---@param t kerf.Tensor
---@param visit fun(values: kerf.Tensor)
local function each_block(t, visit)
  if t:count() == 0 then return end
  if t:count() <= BLOCK_ELEMENTS then
    local values = t:to("cpu"):cast "f64"
    visit(values:reshape { -1 })
    values:free()
  elseif #t == 1 then
    each_block(t:select(1, 1), visit)
  else
    for _, half in ipairs(t:partition(2)) do
      each_block(half, visit)
    end
  end
end

---@param values kerf.Tensor
---@return kerf.Tensor
local function finite(values) return values:filter(values:isfinite()) end

---@class kerf.Statistics
---@field nans integer
---@field infinities integer
---@field finite integer
---@field low number? the least finite value
---@field high number?
---@field min number? as `low`, but it may be infinite
---@field max number?
---@field mean number? of the finite values

---@param t kerf.Tensor
---@return kerf.Statistics
function statistics.of(t)
  local found = { nans = 0, infinities = 0, finite = 0 }
  if t:count() == 0 then return found end
  -- An op on the whole tensor comes first, so that a limit on the work of one call holds here too.
  local least, dtype = t:min(), t:dtype()
  local mean = (dtype == "f32" or dtype == "f64") and t:mean()
  if mean and mean - mean == 0 then
    found.finite, found.mean, found.min, found.max = t:count(), mean, least, t:max()
    found.low, found.high = found.min, found.max
    return found
  end
  ---@param low_key string
  ---@param high_key string
  ---@param low number
  ---@param high number
  local function widen(low_key, high_key, low, high)
    found[low_key], found[high_key] = math.min(found[low_key] or low, low), math.max(found[high_key] or high, high)
  end
  each_block(t, function(values)
    local low, high = values:min(), values:max()
    if not (low > -math.huge and high < math.huge) then
      local numbers = values:filter(values:eq(values))
      found.nans = found.nans + #values - #numbers
      if #numbers > 0 then widen("min", "max", numbers:min(), numbers:max()) end
      values = finite(numbers)
      found.infinities = found.infinities + #numbers - #values
      if #values == 0 then return end
      low, high = values:min(), values:max()
    end
    widen("min", "max", low, high)
    widen("low", "high", low, high)
    found.finite = found.finite + #values
    local share = #values / found.finite
    found.mean = (found.mean or 0) * (1 - share) + values:mean() * share
  end)
  return found
end

--- Counts the finite values from each edge up to the next. The first and last bins are open on their outer sides.
---@param t kerf.Tensor
---@param edges number[] in rising order
---@return integer[]
function statistics.histogram(t, edges)
  local counts, inner = {}, kerf.tensor(edges, "f64"):narrow(1, 2, #edges - 2)
  each_block(t, function(values)
    -- Any NaN or infinity shows in the sum, which costs less than the filter.
    local sum = values:sum()
    if sum - sum ~= 0 then values = finite(values) end
    local found = inner:searchsorted(values, { side = "right" }):bincount(#edges - 1)
    for bin, count in ipairs(found:totable()) do counts[bin] = (counts[bin] or 0) + count end
  end)
  return counts
end

return statistics
