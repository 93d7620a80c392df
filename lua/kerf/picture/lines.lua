--- Plots in the terminal, in Braille dots: a character holds 2 across and 4 down.
local axis = require "kerf.picture.axis"
local cells = require "kerf.picture.cells"
local text = require "kerf.text"
local trace = require "kerf.picture.trace"

local lines = {}

--- Each dot's bit in a Braille character, by column and row.
local DOTS = { { 1, 2, 4, 64 }, { 8, 16, 32, 128 } }

--- Where there is no colour, these tell the series after the first apart.
local MARKERS = { nil, "+", "o", "x", "*", "#", "=", "%", "@", "&", "s", "v" }

local MOST_ROWS = 20

--- Draws each series' strokes over those before.
---@param layers kerf.picture.Stroke[][]
---@param area kerf.picture.Area
---@param color kerf.picture.Color
---@return string[]
local function braille(layers, area, color)
  local across, bits, owners, rows = math.floor(area.width / 2), {}, {}, {}
  for layer, strokes in ipairs(layers) do
    trace.each_dot(strokes, function(x, y)
      local cell, bit = math.floor(y / 4) * across + math.floor(x / 2), DOTS[x % 2 + 1][y % 4 + 1]
      local dots = owners[cell] == layer and bits[cell] or 0
      bits[cell], owners[cell] = dots % (2 * bit) < bit and dots + bit or dots, layer
    end)
  end
  for row = 0, math.floor(area.height / 4) - 1 do
    local characters = {}
    for cell = row * across, (row + 1) * across - 1 do
      local dots, layer = bits[cell], owners[cell]
      local glyph = dots
        and (not color and MARKERS[layer] or string.char(0xE2, 0xA0 + math.floor(dots / 64), 0x80 + dots % 64))
      characters[#characters + 1] = glyph and cells.ink(glyph, color, layer) or " "
    end
    rows[row + 1] = table.concat(characters)
  end
  return rows
end

--- Adds rows to the page, behind the vertical axis.
---@param page string[]
---@param rows string[]
---@param labels table<integer, string> by row
---@param margin integer
local function add_rows(page, rows, labels, margin)
  for row, line in ipairs(rows) do
    page[#page + 1] = text.pad(text.clip(labels[row] or "", margin), margin, true)
      .. (labels[row] and " ┤" or " │")
      .. line
  end
end

---@param along kerf.picture.Axis
---@param rows integer
---@return table<integer, string> labels by row
---@return integer widest
local function row_labels(along, rows)
  local labels, widest = {}, 0
  for _, tick in ipairs(axis.ticks(along, rows, function() return 2 end)) do
    labels[math.floor(((1 - tick.level) * (4 * rows - 1) + 0.5) / 4) + 1] = tick.label
    widest = math.max(widest, #tick.label)
  end
  return labels, widest
end

--- Adds the horizontal axis, and its labels under their ticks.
---@param page string[]
---@param along kerf.picture.Axis
---@param margin integer
---@param across integer
local function add_axis(page, along, margin, across)
  local rule, labels, width = {}, "", margin + 2 + across
  for column = 1, across do
    rule[column] = "─"
  end
  for _, tick in ipairs(axis.ticks(along, across, function(label) return #label + 3 end)) do
    local column = math.floor((tick.level * (2 * across - 1) + 0.5) / 2) + 1
    local start = math.max(0, math.min(margin + 1 + column - math.floor((#tick.label - 1) / 2), width - #tick.label))
    if labels == "" or start > #labels then
      rule[column], labels = "┬", text.pad(labels, start) .. tick.label
    end
  end
  page[#page + 1] = (" "):rep(margin) .. " └" .. table.concat(rule)
  page[#page + 1] = text.clip(labels, width)
end

--- One plot for each series, one above the other, with only the ends of the axes labelled.
---@param series kerf.picture.Series[]
---@param along kerf.picture.Axis
---@param scales kerf.picture.Scale[]
---@param room { width: integer, lines: integer }
---@param color kerf.picture.Color
---@return kerf.picture.Block
function lines.stacked(series, along, scales, room, color)
  local labels, margin, width, block = {}, 0, room.width, { width = room.width }
  for i, scale in ipairs(scales) do
    labels[i] = { text.span(scale.low, scale.high) }
    margin = math.max(margin, #labels[i][1], #labels[i][2])
  end
  margin = math.min(margin, math.floor(width / 2))
  local across, indent, is_named = width - margin - 2, (" "):rep(margin + 2), series[1].name and room.lines >= 4
  local rows = math.max(1, math.min(12, math.floor((room.lines - 2) / #series) - (is_named and 1 or 0)))
  for i, one in ipairs(series) do
    if is_named then block[#block + 1] = text.pad(indent .. text.clip(one.name, across), width) end
    local area, ends = { x = along, y = scales[i], width = 2 * across, height = 4 * rows }, { [rows] = labels[i][1] }
    ends[1] = labels[i][2]
    add_rows(block, braille({ trace.line(one, area) }, area, color), ends, margin)
  end
  local first, last = axis.ends(along)
  block[#block + 1] = (" "):rep(margin) .. " └" .. ("─"):rep(across)
  block[#block + 1] = text.pad(text.clip(indent .. first .. text.pad(" " .. last, across - #first, true), width), width)
  return block
end

--- Each series' name after its colour or marker, on as few lines as fit.
---@param series kerf.picture.Series[]
---@param style kerf.picture.Style
---@return string[]
local function legend(series, style)
  local rows, used = {}, math.huge
  for i, one in ipairs(series[1].name and series or {}) do
    local name = text.clip(one.name or tostring(i), style.width - 3)
    local item = cells.ink((not style.color and MARKERS[i] or "⠶"):rep(2), style.color, i) .. " " .. name
    local fits = used + 5 + text.width(name) <= style.width
    rows[fits and #rows or #rows + 1] = fits and rows[#rows] .. "  " .. item or item
    used = (fits and used + 2 or 0) + 3 + text.width(name)
  end
  return rows
end

---@param chart kerf.picture.Chart
---@param style kerf.picture.Style
---@return string[]
function lines.chart(chart, style)
  local page, below = {}, legend(chart.series, style)
  page[#page + 1] = chart.title and text.clip(chart.title, style.width)
  page[#page + 1] = chart.ylabel and text.clip(chart.ylabel, style.width)
  below[#below + 1] = chart.note and text.clip(chart.note, style.width)
  if chart.xlabel then table.insert(below, 1, text.pad(text.clip(chart.xlabel, style.width), style.width, true)) end
  local rows = math.max(2, math.min(MOST_ROWS, style.height - #page - #below - 2))
  local labels, margin = row_labels(chart.y, rows)
  margin = math.min(margin, math.floor(style.width / 2))
  local across, layers = style.width - margin - 2, {}
  local area = { x = chart.x, y = chart.y, width = 2 * across, height = 4 * rows }
  for i, one in ipairs(chart.series) do
    layers[i] = (chart.kind == "scatter" and trace.points or trace.line)(one, area)
  end
  add_rows(page, braille(layers, area, style.color), labels, margin)
  add_axis(page, chart.x, margin, across)
  for i = 1, math.min(#below, style.height - #page) do
    page[#page + 1] = below[i]
  end
  for i, line in ipairs(page) do
    page[i] = line:gsub(" +$", "")
  end
  return page
end

--- The waveform above the spectrogram, over one axis of seconds.
---@param sound kerf.picture.Sound
---@param style kerf.picture.Style
---@return string[]
function lines.sound(sound, style)
  local rows = math.max(2, math.min(MOST_ROWS + 4, style.height - 4))
  local wave_rows, margin = math.max(1, math.floor(rows / 3)), math.min(7, math.floor(style.width / 2))
  local page, across = { text.clip(sound.title, style.width) }, style.width - margin - 2
  local area = { x = sound.frames, y = sound.amplitude, width = 2 * across, height = 4 * wave_rows }
  local low, high = axis.ends(sound.amplitude)
  local ends = { [wave_rows] = low }
  ends[1] = high
  add_rows(page, braille({ trace.line(sound.waveform, area) }, area, style.color), ends, margin)
  local pitches = row_labels(sound.kilohertz, rows - wave_rows)
  for row, label in pairs(pitches) do
    pitches[row] = label .. " kHz"
  end
  add_rows(
    page,
    cells.draw(sound.spectrogram(2 * (rows - wave_rows), across), true, sound.decibels, style.color),
    pitches,
    margin
  )
  add_axis(page, sound.seconds, margin, across)
  page[#page + 1] = cells.legend(sound.decibels, style, { "dB, over seconds" })
  return page
end

return lines
