--- Pictures: `show`, `hist` and `plot` print or save them, and `render`, `histogram` and `chart` return them.
local kerf = require "kerf"
local styles = require "kerf.picture.styles"
local text = require "kerf.text"

local picture = {}

---@param value any
---@param wanted string
local function refuse(value, wanted)
  error(("needs %s, not %s"):format(wanted, value == nil and "nil" or "a " .. (kerf.type(value) or type(value))), 0)
end

--- Each of these gives the lines for a terminal or the bytes of a file, and the style.
---@alias kerf.picture.Drawer fun(may_save: boolean, ...: any): string[]|string, kerf.picture.Style

---@type kerf.picture.Drawer
local function draw_page(may_save, value, options)
  if kerf.type(value) ~= "tensor" and type(value) ~= "table" then refuse(value, "a tensor or a table of them") end
  local style = styles.of(options, "show", may_save)
  if style.rate then
    local sound = require("kerf.picture.sound").of(value, style)
    return require(style.format and "kerf.picture.figure" or "kerf.picture.lines").sound(sound, style), style
  end
  return require(style.format and "kerf.picture.figure" or "kerf.picture.layout").page(value, style), style
end

---@type kerf.picture.Drawer
local function draw_histogram(may_save, t, options)
  if type(t) == "table" and type(t[1]) == "string" then error("it is text; describe counts its commonest values", 0) end
  if type(t) == "table" and type(t[1]) == "number" then t = kerf.tensor(t) end
  if kerf.type(t) ~= "tensor" then refuse(t, "a tensor") end
  local histogram, style = require "kerf.picture.histogram", styles.of(options, "hist", may_save)
  local bins = histogram.bins(t, style.bins, style.format and 50 or math.max(1, math.min(20, style.height - 2)))
  return (style.format and require("kerf.picture.figure").histogram or histogram.bars)(bins, style), style
end

---@type kerf.picture.Drawer
local function draw_chart(may_save, x, y, options)
  local chart = require "kerf.picture.chart"
  if options == nil and not chart.is_data(y) then
    x, y, options = nil, x, y
  end
  local style = styles.of(options, "plot", may_save)
  return require(style.format and "kerf.picture.figure" or "kerf.picture.lines").chart(chart.of(x, y, style), style),
    style
end

--- The file takes the place of an old one only when it is complete.
---@param name string
---@param path string
---@param bytes string
local function save(name, path, bytes)
  local call = require "kerf.io.call"
  return call.run(name, path, function(own)
    local files = call.files(path)
    local sink = own(files.create(path))
    sink:write(0, bytes)
    files.commit(sink)
  end)
end

--- Makes a public function, whose errors name it and point at its caller.
---@param name string
---@param draw kerf.picture.Drawer
---@param prints boolean
---@return function
local function public(name, draw, prints)
  return function(...)
    local ok, drawn, style = pcall(draw, prints, ...)
    if not ok then error(("%s: %s"):format(name, text.reason(drawn)), 2) end
    if type(drawn) == "table" then drawn = table.concat(drawn, "\n") .. (prints and "\n" or "") end
    if not prints then return drawn end
    if style.save then return save(name, style.save, drawn) end
    io.stdout:write(drawn)
  end
end

picture.show, picture.render = public("show", draw_page, true), public("render", draw_page, false)
picture.hist, picture.histogram = public("hist", draw_histogram, true), public("histogram", draw_histogram, false)
picture.plot, picture.chart = public("plot", draw_chart, true), public("chart", draw_chart, false)

return picture
