--- Line plots in Braille dots, and histograms in bars.
local cells = require "kerf.picture.cells"
local statistics = require "kerf.statistics"
local text = require "kerf.text"

local plot = {}

--- Each dot's bit in a Braille character, by column and row.
local DOTS = { { 1, 2, 4, 64 }, { 8, 16, 32, 128 } }
local EIGHTHS = { "▏", "▎", "▍", "▌", "▋", "▊", "▉" }

---@param line string
---@param color kerf.picture.Color
---@return string
local function ink(line, color) return color and "\27[36m" .. line .. "\27[0m" or line end

--- What each column of dots must cover, as { low, high, first, last } values, or false for a gap. Every element
--- counts, so a lone spike shows.
---@param series kerf.Tensor
---@param columns integer
---@return (number[]|false)[]
local function spans_of(series, columns)
  local spans = {}
  if #series >= columns then
    local function edge(column) return math.floor(column / columns * #series + 0.5) end
    for column = 1, columns do
      local part = series:narrow(1, edge(column - 1) + 1, edge(column) - edge(column - 1))
      local found = statistics.of(part)
      local ends = part:slice("::?", math.max(1, #part - 1)):cast("f64"):to "cpu"
      spans[column] = found.finite > 0 and { found.low, found.high, ends[1], ends[-1] }
    end
    return spans
  end
  local values = series:cast("f64"):to("cpu"):totable()
  for column = 1, columns do
    local position = 1 + (column - 1) / math.max(1, columns - 1) * (#values - 1)
    local before, nearest = math.floor(position), math.floor(position + 0.5)
    local on_point = math.abs(position - nearest) * (columns - 1) <= (#values - 1) / 2
    local share = position - before
    local value = on_point and values[nearest] or values[before] * (1 - share) + values[math.ceil(position)] * share
    spans[column] = math.abs(value) < math.huge and { value, value, value, value }
  end
  return spans
end

---@param spans (number[]|false)[]
---@param scale kerf.picture.Scale
---@param rows integer
---@return string[]
local function braille(spans, scale, rows)
  local function dot_row(value)
    local level = cells.level(value, scale)
    return level and math.floor((1 - level) * (4 * rows - 1) + 0.5)
  end
  local bits, lines = {}, {}
  for column, span in ipairs(spans) do
    if span then
      local top, bottom = dot_row(span[2]), dot_row(span[1])
      local joined = spans[column - 1] and dot_row(span[3]) and dot_row(spans[column - 1][4])
      for y = math.min(top, joined and joined + 1 or top), math.max(bottom, joined and joined - 1 or bottom) do
        local cell = math.floor(y / 4) * #spans + math.ceil(column / 2)
        bits[cell] = (bits[cell] or 0) + DOTS[2 - column % 2][y % 4 + 1]
      end
    end
  end
  for row = 1, rows do
    local characters = {}
    for x = 1, math.ceil(#spans / 2) do
      local dots = bits[(row - 1) * #spans + x]
      characters[x] = dots and string.char(0xE2, 0xA0 + math.floor(dots / 64), 0x80 + dots % 64) or " "
    end
    lines[row] = table.concat(characters)
  end
  return lines
end

--- One plot for each series, one above the other, over a shared axis of indices.
---@param series kerf.Tensor[] of one length
---@param scales kerf.picture.Scale[]
---@param names string[]
---@param width integer
---@param height integer
---@param color kerf.picture.Color
---@return kerf.picture.Block
function plot.lines(series, scales, names, width, height, color)
  local labels, margin, block = {}, 0, { width = width }
  for i, scale in ipairs(scales) do
    labels[i] = { text.span(scale.low, scale.high) }
    margin = math.max(margin, #labels[i][1], #labels[i][2])
  end
  margin = math.min(margin, math.floor(width / 2))
  local across = width - margin - 2
  local rows = math.max(1, math.min(12, math.floor((height - 2) / #series) - (names[1] and 1 or 0)))
  for i, values in ipairs(series) do
    if names[i] then block[#block + 1] = text.pad((" "):rep(margin + 2) .. text.clip(names[i], across), width) end
    for row, line in ipairs(braille(spans_of(values, 2 * across), scales[i], rows)) do
      local label = row == 1 and labels[i][2] or row == rows and labels[i][1]
      block[#block + 1] = text.pad(text.clip(label or "", margin), margin, true)
        .. (label and " ┤" or " │")
        .. ink(line, color)
    end
  end
  block[#block + 1] = (" "):rep(margin) .. " └" .. ("─"):rep(across)
  block[#block + 1] = text.pad(
    text.clip((" "):rep(margin + 2) .. "1" .. text.pad((" %d"):format(#series[1]), across - 1, true), width),
    width
  )
  return block
end

--- Edges on round numbers: at most `most` bins, each 1, 2 or 5 times a power of ten wide.
---@param low number
---@param high number
---@param most integer
---@param least_width number
---@return number[]?
local function round_edges(low, high, most, least_width)
  local wanted = math.max(high / most - low / most, least_width)
  -- Floats are too coarse here for round numbers to mean anything.
  if wanted < 1e-300 or wanted > 1e300 or wanted < 1e-14 * math.max(-low, high) then return nil end
  local exponent = math.floor(math.log(wanted, 10))
  for _, multiple in ipairs { 1, 2, 5, 10, 20 } do
    local width = multiple * 10 ^ exponent
    local function edge(n) return tonumber(("%.0fe%d"):format(n * multiple, exponent)) + 0.0 end
    local first = math.floor(low / width) + 1
    while edge(first) > low do
      first = first - 1
    end
    local edges = { edge(first) }
    repeat
      edges[#edges + 1] = edge(first + #edges)
    until #edges > most + 1 or edges[#edges] >= high + least_width
    if width >= least_width and #edges <= most + 1 then return edges end
  end
end

--- Whole numbers are labelled with the first and last that a bin holds, and others with its edges.
---@param edges number[]
---@param whole boolean
---@param high number
---@return string[][]
local function bin_labels(edges, whole, high)
  local rows = {}
  for bin = 1, #edges - 1 do
    local first, last = text.span(edges[bin], edges[bin + 1])
    if whole then
      first, last = ("%.0f"):format(edges[bin]), ("%.0f"):format(math.min(high, edges[bin + 1] - 1))
    end
    rows[bin] = first == last and { first, "", "" } or { first, "to", last }
  end
  return rows
end

---@param t kerf.Tensor
---@param style kerf.picture.Style
---@return string[]
function plot.histogram(t, style)
  local found, lines = statistics.of(t), {}
  if found.finite > 0 then
    local low, high, is_integer = found.low or 0, found.high or 0, not t:dtype():find "f"
    local bins = low == high and 1 or style.bins or math.max(1, math.min(20, style.height - 2))
    local edges = not style.bins and low < high and round_edges(low, high, bins, is_integer and 1 or 0)
    local whole = edges and is_integer or false
    if not edges then
      edges = {}
      for i = 0, bins do
        edges[i + 1] = low * (1 - i / bins) + high * (i / bins)
      end
    end
    local rows, counts, most = bin_labels(edges, whole, high), statistics.histogram(t, edges), 0
    for bin, count in ipairs(counts) do
      rows[bin] = { rows[bin][1], rows[bin][2], rows[bin][3], ("%d"):format(count) }
      most = math.max(most, count)
    end
    for label in text.columns(rows, { true, false, true, true }):gmatch "[^\n]+" do
      local count, room = counts[#lines + 1], math.max(0, math.min(60, style.width - #label - 1))
      local eighths = math.ceil(8 * room * count / most)
      local bar = ("█"):rep(math.floor(eighths / 8)) .. (EIGHTHS[eighths % 8] or "")
      lines[#lines + 1] = text.clip(label, style.width) .. (bar ~= "" and " " .. ink(bar, style.color) or "")
    end
  end
  if found.nans + found.infinities > 0 then
    lines[#lines + 1] = text.clip(("and %d nan, %d inf"):format(found.nans, found.infinities), style.width)
  end
  return lines
end

return plot
