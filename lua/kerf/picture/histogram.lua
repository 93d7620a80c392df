--- Histograms: their bins, and their bars in the terminal.
local cells = require "kerf.picture.cells"
local dates = require "kerf.dates"
local format = require "kerf.format"
local frame = require "kerf.frame"
local statistics = require "kerf.statistics"
local text = require "kerf.text"

local histogram = {}

local EIGHTHS = { "▏", "▎", "▍", "▌", "▋", "▊", "▉" }

---@class kerf.picture.Bins
---@field title string
---@field edges number[] evenly spaced
---@field counts integer[]
---@field most integer the greatest count
---@field high number the greatest value
---@field whole boolean whether the bins hold whole numbers, and start on them
---@field kind "dates"?
---@field note string? what is not counted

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
  local exponent = math.floor(require("kerf.versions").log10(wanted))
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
---@param exactly integer? the number of bins that was asked for
---@param at_most integer for bins on round numbers
---@return kerf.picture.Bins
function histogram.bins(t, exactly, at_most)
  local found = statistics.of(t)
  local low, high, is_integer = found.low or 0, found.high or 0, not t:dtype():find "f"
  local bins = { title = format.heading(t), edges = {}, counts = {}, most = 0, high = high, whole = false }
  bins.note = found.nans + found.infinities > 0 and ("and %d nan, %d inf"):format(found.nans, found.infinities) or nil
  bins.kind = frame.is_dates(t) and "dates" or nil
  if found.finite == 0 then return bins end
  local count = low == high and 1 or exactly or at_most
  local round = not exactly and not bins.kind and low < high and round_edges(low, high, count, is_integer and 1 or 0)
  bins.edges, bins.whole = round or {}, round and is_integer or false
  for i = 0, round and -1 or count do
    bins.edges[i + 1] = low * (1 - i / count) + high * (i / count)
  end
  bins.counts = statistics.histogram(t, bins.edges)
  for _, own in ipairs(bins.counts) do
    bins.most = math.max(bins.most, own)
  end
  return bins
end

---@param bins kerf.picture.Bins
---@param style kerf.picture.Style
---@return string[]
function histogram.bars(bins, style)
  local rows, lines = bin_labels(bins.edges, bins.whole, bins.high), { text.clip(bins.title, style.width) }
  for bin, count in ipairs(bins.counts) do
    for place = 1, bins.kind == "dates" and 3 or 0, 2 do
      local is_long = bins.edges[2] - bins.edges[1] >= dates.DAY
      rows[bin][place] = dates.text(bins.edges[bin + math.floor(place / 2)]):sub(1, is_long and 10 or 19)
    end
    rows[bin][4] = ("%d"):format(count)
  end
  for label in text.columns(rows, { true, false, true, true }):gmatch "[^\n]+" do
    local count, room = bins.counts[#lines], math.max(0, math.min(60, style.width - #label - 1))
    local eighths = math.ceil(8 * room * count / bins.most)
    local bar = ("█"):rep(math.floor(eighths / 8)) .. (EIGHTHS[eighths % 8] or "")
    lines[#lines + 1] = text.clip(label, style.width) .. (bar ~= "" and " " .. cells.ink(bar, style.color, 1) or "")
  end
  lines[#lines + 1] = bins.note and text.clip(bins.note, style.width)
  return lines
end

return histogram
