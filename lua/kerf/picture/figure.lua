--- Pictures for files, with their axes and scales. Each function gives the file's bytes.
local axis = require "kerf.picture.axis"
local cells = require "kerf.picture.cells"
local kerf = require "kerf"
local panels = require "kerf.picture.panels"
local text = require "kerf.text"
local trace = require "kerf.picture.trace"

local figure = {}

--- In pixels from the top left.
---@alias kerf.picture.Box { x: integer, y: integer, width: integer, height: integer }

--- What a format draws with. Text is placed by the middle of its height, and is already safe for a terminal.
---@class kerf.picture.Surface
---@field fill fun(self, box: kerf.picture.Box, color: integer[])
---@field text fun(self, x: integer, y: integer, words: string, anchor: "start"|"middle"|"end"|"upward")
---@field image fun(self, x: integer, y: integer, pixels: kerf.Tensor)
---@field strokes fun(self, x: integer, y: integer, strokes: kerf.picture.Stroke[], color: integer[], dot_size: integer)
---@field bytes fun(self): string

local SURFACES = { svg = "kerf.picture.svg", png = "kerf.picture.bitmap" }
local RULE, GRID = { 90, 90, 90 }, { 230, 230, 230 }

--- The room for a character, a line of text, the labels left of a plot, and a colour bar with its labels.
local LETTER, LINE, MARGIN, BAR_ROOM = 8, 20, 72, 104
local LEAST_SIDE = 16

--- A file has many more pixels than a terminal, so each averages fewer elements along each axis.
local SAMPLES = 3

---@return kerf.picture.Box
local function box_of(x, y, width, height)
  local floor = math.floor
  return { x = floor(x), y = floor(y), width = floor(width), height = floor(height) }
end

---@param style kerf.picture.Style
---@param width integer the default
---@param height integer
---@return kerf.picture.Surface
---@return integer width
---@return integer height
local function open(style, width, height)
  width, height = style.width or width, style.height or height
  return require(SURFACES[style.format]).new(width, height), width, height
end

--- A plot's own box, which must leave room for data.
---@return kerf.picture.Box
local function plot_box(x, y, width, height)
  if math.min(width, height) < LEAST_SIDE then error("there is no room for the data; raise width and height", 0) end
  return box_of(x, y, width, height)
end

---@param words string
---@param width number
---@return string
local function fitted(words, width) return text.clip(words, math.max(0, math.floor(width / LETTER))) end

---@param along kerf.picture.Axis|any
---@param height number
---@return kerf.picture.Tick[]
local function upright_ticks(along, height)
  return axis.ticks(along, height, function() return 1.5 * LINE end)
end

--- The room that the labels of a vertical axis need.
---@param along kerf.picture.Axis
---@return integer
local function margin_for(along)
  local widest = 0
  for _, tick in ipairs(upright_ticks(along, math.huge)) do
    widest = math.max(widest, #tick.label)
  end
  return math.max(MARGIN, (widest + 2) * LETTER)
end

--- Draws a border round the box, with ticks and labels outside it.
---@param surface kerf.picture.Surface
---@param box kerf.picture.Box
---@param across kerf.picture.Axis?
---@param up kerf.picture.Axis
---@param look "grid"|"downward"|nil lines behind the data, or rows counted from the top
local function draw_axes(surface, box, across, up, look)
  local bottom = box.y + box.height
  local function room_for(label) return (#label + 3) * LETTER end
  for _, tick in ipairs(across and axis.ticks(across, box.width, room_for) or {}) do
    local x = box.x + math.floor(tick.level * (box.width - 1) + 0.5)
    if look == "grid" then surface:fill(box_of(x, box.y, 1, box.height), GRID) end
    surface:fill(box_of(x, bottom, 1, 5), RULE)
    -- The last label may reach only into the margin.
    surface:text(
      math.min(x, box.x + box.width + LINE - math.floor(#tick.label * LETTER / 2)),
      bottom + 14,
      tick.label,
      "middle"
    )
  end
  for _, tick in ipairs(upright_ticks(up, box.height)) do
    local y = box.y + math.floor((look == "downward" and tick.level or 1 - tick.level) * (box.height - 1) + 0.5)
    if look == "grid" then surface:fill(box_of(box.x, y, box.width, 1), GRID) end
    surface:fill(box_of(box.x - 5, y, 5, 1), RULE)
    surface:text(box.x - LETTER, y, tick.label, "end")
  end
  for _, edge in ipairs { -1, box.height } do
    surface:fill(box_of(box.x - 1, box.y + edge, box.width + 2, 1), RULE)
  end
  for _, edge in ipairs { -1, box.width } do
    surface:fill(box_of(box.x + edge, box.y, 1, box.height), RULE)
  end
end

--- A little wider, so that no point lies under the border. An end that the user gave stays.
---@param along kerf.picture.Axis
---@param given { low: number?, high: number? }
---@return kerf.picture.Axis
local function padded(along, given)
  local gap = along.high / 40 - along.low / 40
  local low, high = along.low - (given.low and 0 or gap), along.high + (given.high and 0 or gap)
  return low > -math.huge and high < math.huge and { low = low, high = high, kind = along.kind } or along
end

---@param surface kerf.picture.Surface
---@param box kerf.picture.Box
---@param series kerf.picture.Series[]
---@param across kerf.picture.Axis
---@param up kerf.picture.Axis
---@param kind string?
local function draw_series(surface, box, series, across, up, kind)
  local area = { x = across, y = up, width = box.width, height = box.height }
  for i, one in ipairs(series) do
    local strokes = (kind == "scatter" and trace.points or trace.line)(one, area)
    surface:strokes(box.x, box.y, strokes, cells.SERIES[i], #strokes > 2000 and 2 or 5)
  end
end

---@param surface kerf.picture.Surface
---@param box kerf.picture.Box
---@param scale kerf.picture.Scale
---@param is_heat boolean
local function draw_color_bar(surface, box, scale, is_heat)
  local levels = kerf.linspace(1, 0, box.height):reshape { box.height, 1, 1 }
  local colors = cells.colors(levels, is_heat, { low = 0, high = 1 })
  surface:image(box.x, box.y, colors:broadcast { box.height, box.width, 3 })
  for _, tick in ipairs(upright_ticks(scale, box.height)) do
    local y = box.y + math.floor((1 - tick.level) * (box.height - 1) + 0.5)
    surface:fill(box_of(box.x + box.width, y, 4, 1), RULE)
    surface:text(box.x + box.width + 6, y, tick.label, "start")
  end
end

--- Draws each series' name after its colour, and returns where the next line is.
---@param surface kerf.picture.Surface
---@param series kerf.picture.Series[]
---@param left integer
---@param right integer
---@param y integer
---@return integer
local function draw_legend(surface, series, left, right, y)
  local x = left
  for i, one in ipairs(series) do
    local name = fitted(one.name or tostring(i), right - left - LINE)
    local width = LINE + text.width(name) * LETTER
    if x > left and x + width > right then
      x, y = left, y + LINE
    end
    surface:fill(box_of(x, y - 2, 14, 4), cells.SERIES[i])
    surface:text(x + LINE, y, name, "start")
    x = x + width + LETTER
  end
  return y + LINE
end

---@param chart kerf.picture.Chart
---@param style kerf.picture.Style
---@return string
function figure.chart(chart, style)
  local surface, width, height = open(style, 800, 480)
  local across, up = padded(chart.x, {}), padded(chart.y, style)
  local left, right, y = margin_for(up) + (chart.ylabel and LINE or 0), width - LINE, 16
  if chart.title then
    surface:text(math.floor((left + right) / 2), y, fitted(chart.title, right - left), "middle")
    y = y + LINE
  end
  if chart.series[1].name then y = draw_legend(surface, chart.series, left, right, y) end
  local below = 32 + (chart.xlabel and LINE or 0) + (chart.note and LINE or 0)
  local box = plot_box(left, y - 4, right - left, height - y + 4 - below)
  draw_axes(surface, box, across, up, "grid")
  draw_series(surface, box, chart.series, across, up, chart.kind)
  local middle, bottom = box.x + math.floor(box.width / 2), box.y + box.height
  if chart.xlabel then surface:text(middle, bottom + 36, fitted(chart.xlabel, box.width), "middle") end
  if chart.ylabel then
    surface:text(16, box.y + math.floor(box.height / 2), fitted(chart.ylabel, box.height), "upward")
  end
  if chart.note then surface:text(left, height - 14, fitted(chart.note, box.width), "start") end
  return surface:bytes()
end

---@param bins kerf.picture.Bins
---@param style kerf.picture.Style
---@return string
function figure.histogram(bins, style)
  local surface, width, height = open(style, 800, 480)
  local up, edges, shift =
    { low = 0, high = 1.05 * math.max(1, bins.most), kind = "whole" }, bins.edges, bins.whole and 0.5 or 0
  local across =
    { low = (edges[1] or 0) - shift, high = (edges[#edges] or 0) - shift, kind = bins.whole and "whole" or bins.kind }
  local left = margin_for(up)
  local box = plot_box(left, 32, width - left - LINE, height - 64)
  surface:text(left, 16, fitted(bins.title .. (bins.note and ", " .. bins.note or ""), box.width), "start")
  draw_axes(surface, box, across, up, "grid")
  for bin, count in ipairs(bins.counts) do
    local from, to = math.floor((bin - 1) / #bins.counts * box.width), math.floor(bin / #bins.counts * box.width)
    local tall = math.ceil(count / up.high * box.height)
    surface:fill(box_of(box.x + from, box.y + box.height - tall, math.max(1, to - from - 1), tall), cells.SERIES[1])
  end
  return surface:bytes()
end

---@param sound kerf.picture.Sound
---@param style kerf.picture.Style
---@return string
function figure.sound(sound, style)
  local surface, width, height = open(style, 900, 560)
  local wave = plot_box(MARGIN, 32, width - MARGIN - BAR_ROOM, (height - 96) / 3)
  local box = plot_box(MARGIN, wave.y + wave.height + 12, wave.width, height - 96 - wave.height)
  local amplitude = padded(sound.amplitude, {})
  surface:text(MARGIN, 16, fitted(sound.title, wave.width), "start")
  draw_axes(surface, wave, nil, amplitude, "grid")
  draw_series(surface, wave, { sound.waveform }, sound.frames, amplitude)
  surface:image(box.x, box.y, cells.colors(sound.spectrogram(box.height, box.width), true, sound.decibels))
  draw_axes(surface, box, sound.seconds, sound.kilohertz)
  draw_color_bar(surface, box_of(box.x + box.width + 16, box.y, 14, box.height), sound.decibels, true)
  local middle = box.y + math.floor(box.height / 2)
  surface:text(24, middle, "kHz", "upward")
  surface:text(width - 24, middle, "dB", "upward")
  surface:text(box.x + math.floor(box.width / 2), height - 16, "seconds", "middle")
  return surface:bytes()
end

--- Elements that can be told apart stay equal, by a whole zoom. A long thin matrix is widened.
---@param panel kerf.picture.Panel
---@param room kerf.picture.Box
---@return kerf.picture.Box
local function fit_cells(panel, room)
  local rows, columns = #panel.data, panel.data:size(2)
  local zoom, least = math.min(room.width / columns, room.height / rows), panel.kind == "heat" and 1 / 3 or 0
  zoom = zoom >= (panel.kind == "heat" and 4 or 1) and math.floor(zoom) or zoom
  return box_of(
    room.x,
    room.y,
    math.max(1, columns * zoom, least * room.width),
    math.max(1, rows * zoom, least * room.height)
  )
end

--- Draws the panels of one kind on one scale, and gives that if it needs a colour bar.
---@param surface kerf.picture.Surface
---@param kind "image"|"heat"
---@param list kerf.picture.Panel[]
---@param rooms kerf.picture.Box[]
---@param style kerf.picture.Style
---@return kerf.picture.Scale?
local function draw_cells(surface, kind, list, rooms, style)
  local chosen, resampled, shown = {}, {}, nil
  for i, panel in ipairs(list) do
    if panel.kind == kind then
      local box = fit_cells(panel, rooms[i])
      chosen[#chosen + 1] = { data = panel.data, box = box }
      resampled[#chosen] = cells.resample(panel.data, box.height, box.width, SAMPLES)
    end
  end
  local range = cells.range(resampled)
  for i, one in ipairs(chosen) do
    local scale, is_stretched = cells.scale(kind, one.data:dtype(), range, style)
    local function indices(size) return { low = 0.5, high = size + 0.5, kind = "whole" } end
    surface:image(one.box.x, one.box.y, cells.colors(resampled[i], kind == "heat", scale))
    draw_axes(surface, one.box, indices(one.data:size(2)), indices(#one.data), "downward")
    shown = (kind == "heat" or is_stretched) and scale or shown
  end
  return shown
end

---@param surface kerf.picture.Surface
---@param plot kerf.picture.Stack
---@param room kerf.picture.Box
---@param style kerf.picture.Style
local function draw_stack(surface, plot, room, style)
  local share, top = (room.height + 8) / #plot.series, plot.series[1].name and LINE or 0
  for i, one in ipairs(plot.series) do
    local box = plot_box(room.x, room.y + (i - 1) * share + top, room.width, share - top - 8)
    local up = padded(plot.scales[i], style)
    if one.name then surface:text(box.x, box.y - 10, fitted(one.name, box.width), "start") end
    draw_axes(surface, box, i == #plot.series and plot.x or nil, up, "grid")
    draw_series(surface, box, { one }, plot.x, up)
  end
end

--- What `show` draws.
---@param value kerf.Tensor|table
---@param style kerf.picture.Style
---@return string
function figure.page(value, style)
  local list, total = panels.of(value, style.kind)
  if total == 0 then error("there are no tensors to draw", 0) end
  local stacks, notes = panels.stacks(list, panels.MOST_SERIES, style)
  local across, tallest, bar = #list <= 3 and #list or math.ceil(math.sqrt(#list)), 1, 0
  for i, panel in ipairs(list) do
    tallest, bar = math.max(tallest, stacks[i] and #stacks[i].series or 1), panel.kind == "line" and bar or BAR_ROOM
  end
  local down = math.ceil(#list / across)
  notes[#notes + 1] = total > #list and ("and %.0f more"):format(total - #list) or nil
  local surface, width, height = open(style, math.max(800, 320 * across), math.max(560, down * (100 + 100 * tallest)))
  local rooms, each_width, each_height = {}, (width - bar) / across, (height - (notes[1] and LINE or 0)) / down
  for i, panel in ipairs(list) do
    local x, y = (i - 1) % across * each_width + MARGIN, math.floor((i - 1) / across) * each_height + 32
    rooms[i] = plot_box(x, y, each_width - MARGIN - LINE, each_height - 60)
    surface:text(rooms[i].x, rooms[i].y - 14, fitted(panel.title, rooms[i].width), "start")
    if stacks[i] then draw_stack(surface, stacks[i], rooms[i], style) end
  end
  local greys, heat = draw_cells(surface, "image", list, rooms, style), draw_cells(surface, "heat", list, rooms, style)
  local bar_box = box_of(width - BAR_ROOM, 32, 14, math.min(300, (height - 60) / (heat and greys and 2.2 or 1)))
  if heat then draw_color_bar(surface, bar_box, heat, true) end
  bar_box.y = heat and height - 28 - bar_box.height or bar_box.y
  if greys then draw_color_bar(surface, bar_box, greys, false) end
  if notes[1] then surface:text(MARGIN, height - 14, fitted(table.concat(notes, "; "), width - MARGIN), "start") end
  return surface:bytes()
end

return figure
