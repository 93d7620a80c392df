--- Fits panels on the page, side by side and then in further rows, with one zoom and one scale for all.
local cells = require "kerf.picture.cells"
local lines = require "kerf.picture.lines"
local panels = require "kerf.picture.panels"
local text = require "kerf.text"

local layout = {}

--- Lines of text that are all `width` columns wide.
---@class kerf.picture.Block
---@field width integer
---@field [integer] string

local GAP, MOST_ZOOM, LEAST_SIDE = 2, 4, 8
--- The least room for a panel among others: its width, and its lines with the title.
local LEAST_ROOM = { line = { 24, 6 }, other = { 8, 4 }, sample = { 14, 8 } }

--- Pixels per element. Enlarging is by whole numbers, so that elements stay equal.
---@param list kerf.picture.Panel[]
---@param width integer
---@param rows integer
---@return number
local function zoom_for(list, width, rows)
  local zoom = MOST_ZOOM
  for _, panel in ipairs(list) do
    if panel.kind == "image" or panel.kind == "heat" then
      zoom = math.min(zoom, width / panel.data:size(2), 2 * rows / #panel.data)
    end
  end
  -- An even zoom keeps each row of elements in whole characters.
  return zoom < 1 and zoom or zoom < 2 and 1 or 2 * math.floor(zoom / 2)
end

--- Shows as many panels as it can, and then as large as it can.
---@param list kerf.picture.Panel[]
---@param width integer
---@param height integer
---@param least integer[]
---@return { count: integer, across: integer, width: integer, lines: integer, zoom: number }
local function arrange(list, width, height, least)
  local best = { count = 0 }
  for across = #list, 1, -1 do
    local down = math.max(1, math.min(math.ceil(#list / across), math.floor(height / least[2])))
    local choice = { across = across, count = math.min(#list, across * down) }
    choice.width, choice.lines = math.floor((width + GAP) / across) - GAP, math.floor(height / down) - 1
    choice.zoom = zoom_for(list, choice.width, choice.lines)
    local is_better = choice.count > best.count or choice.count == best.count and choice.zoom > 2 * best.zoom
    if (choice.width >= least[1] or across == 1) and is_better then best = choice end
  end
  return best
end

---@param list kerf.picture.Panel[]
---@param room table from `arrange`
---@param style kerf.picture.Style
---@param blocks kerf.picture.Block[]
---@return string[] notes
local function draw_lines(list, room, style, blocks)
  local most = math.max(1, math.min(panels.MOST_SERIES, math.floor((room.lines - 2) / 3)))
  local stacks, notes = panels.stacks(list, most, style)
  for i, stack in pairs(stacks) do
    blocks[i] = lines.stacked(stack.series, stack.x, stack.scales, room, style.color)
  end
  return notes
end

---@param kind "image"|"heat"
---@param list kerf.picture.Panel[]
---@param room table from `arrange`
---@param style kerf.picture.Style
---@param blocks kerf.picture.Block[]
---@return string? note
local function draw_cells(kind, list, room, style, blocks)
  local places, resampled, averaged = {}, {}, false
  for i, panel in ipairs(list) do
    if panel.kind == kind then
      -- An image keeps its proportions, but a long thin matrix is widened until it can be read.
      local function side(size, most)
        return math.min(
          most,
          math.max(math.floor(size * room.zoom + 0.5), kind == "heat" and math.min(size, LEAST_SIDE) or 1)
        )
      end
      local height, width = side(#panel.data, 2 * room.lines), side(panel.data:size(2), room.width)
      averaged = averaged or height < #panel.data or width < panel.data:size(2) or not style.color and room.zoom == 1
      places[#places + 1], resampled[#places + 1] = i, cells.resample(panel.data, height, width)
    end
  end
  if #places == 0 then return nil end
  local range, has_gaps = cells.range(resampled)
  local remarks, note = { has_gaps and "? nan or inf" or nil }, nil
  remarks[#remarks + 1] = averaged and "(cells averaged)" or nil
  for n, i in ipairs(places) do
    local scale, stretched = cells.scale(kind, list[i].data:dtype(), range, style)
    if kind == "heat" then note = note or cells.legend(scale, style, remarks) end
    if stretched then
      note = text.clip(("black is %s, white is %s"):format(text.span(scale.low, scale.high)), style.width)
    end
    blocks[i] = cells.draw(resampled[n], kind == "heat", scale, style.color)
  end
  return note
end

--- Adds one row of panels, with their titles, to `page`.
---@param page string[]
---@param titles string[]
---@param blocks kerf.picture.Block[]
local function add_row(page, titles, blocks)
  local tallest = 0
  for _, block in ipairs(blocks) do
    tallest = math.max(tallest, #block)
  end
  for line = 0, tallest do
    local parts = {}
    for i, block in ipairs(blocks) do
      local width = math.max(block.width, text.width(titles[i]))
      parts[i] = line > 0 and block[line] and block[line] .. (" "):rep(width - block.width)
        or text.pad(line == 0 and titles[i] or "", width)
    end
    page[#page + 1] = table.concat(parts, (" "):rep(GAP)):gsub(" +$", "")
  end
end

--- The lines of a picture, which fit the style's width and height.
---@param value kerf.Tensor|table
---@param style kerf.picture.Style
---@return string[]
function layout.page(value, style)
  local list, total = panels.of(value, style.kind)
  if total == 0 then return { "no tensors" } end
  local kinds, page, blocks = {}, {}, {}
  for _, panel in ipairs(list) do
    kinds[panel.kind] = 1
  end
  -- A line is kept for the legend, and one for all the other notes.
  local height = style.height - (kinds.heat or 0) - 1
  local room = arrange(list, style.width, height, kinds.line and LEAST_ROOM.line or LEAST_ROOM.other)
  -- If some must be left out anyway, a few that can be read are better than many that can't.
  if room.count < total and not kinds.line then room = arrange(list, style.width, height, LEAST_ROOM.sample) end
  for i = #list, room.count + 1, -1 do
    list[i] = nil
  end
  local notes = draw_lines(list, room, style, blocks)
  notes[#notes + 1] = draw_cells("image", list, room, style, blocks)
  notes[#notes + 1] = total > #list and ("and %.0f more"):format(total - #list) or nil
  local legend = draw_cells("heat", list, room, style, blocks)
  for first = 1, #list, room.across do
    local titles, row = {}, {}
    for i = first, math.min(#list, first + room.across - 1) do
      local title = list[i].title
      if text.width(title) > room.width then title = title:match "^(.*) %w+%[[^[]*$" or title end
      titles[#row + 1], row[#row + 1] = text.clip(title, room.width), blocks[i] or { width = 0 }
    end
    add_row(page, titles, row)
  end
  page[#page + 1] = legend
  page[#page + 1] = notes[1] and text.clip(table.concat(notes, "; "), style.width)
  return page
end

return layout
