--- Pictures of tensors in the terminal: `show` and `hist` print them, and `render` and `histogram` return them.
local format = require "kerf.format"
local kerf = require "kerf"
local text = require "kerf.text"

local picture = {}

---@alias kerf.picture.Color "256"|"full"|false

--- The caller's options, with those that the terminal decides filled in.
---@class kerf.picture.Style: kerf.PictureOptions
---@field width integer
---@field height integer
---@field color kerf.picture.Color
---@field bins integer?

---@param low integer
---@param high integer
---@return table
local function whole(low, high)
  local function test(value) return type(value) == "number" and value % 1 == 0 and value >= low and value <= high end
  return { test, ("a whole number from %d to %d"):format(low, high) }
end

local LEAST_WIDTH, LEAST_HEIGHT, MOST_WIDTH, MOST_HEIGHT = 10, 6, 1000, 500
local FINITE = { function(value) return type(value) == "number" and math.abs(value) < math.huge end, "a finite number" }

--- Each option's test, and what to say when it fails.
local OPTIONS = {
  width = whole(LEAST_WIDTH, MOST_WIDTH),
  height = whole(LEAST_HEIGHT, MOST_HEIGHT),
  color = { function(value) return value == false or value == "256" or value == "full" end, 'false, "256" or "full"' },
  kind = {
    function(value) return value == "image" or value == "heat" or value == "line" end,
    '"image", "heat" or "line"',
  },
  columns = { function(value) return type(value) == "table" end, "a list of names" },
  low = FINITE,
  high = FINITE,
  bins = whole(1, MOST_HEIGHT),
}

---@return kerf.picture.Color
local function terminal_color()
  if (os.getenv "NO_COLOR" or "") ~= "" or os.getenv "TERM" == "dumb" then return false end
  local depth = os.getenv "COLORTERM"
  return (depth == "truecolor" or depth == "24bit") and "full" or "256"
end

---@param options any
---@param accepted string
---@return kerf.picture.Style
local function style_of(options, accepted)
  if options ~= nil and type(options) ~= "table" then
    error("the options must be a table, not a " .. type(options), 0)
  end
  local columns, rows = require("kerf.terminal").size("stdout")
  local style = {
    width = math.max(LEAST_WIDTH, math.min(MOST_WIDTH, columns or 80)),
    -- The line that asked for the picture, and the next prompt, stay in sight.
    height = math.max(LEAST_HEIGHT, math.min(MOST_HEIGHT, (rows or 26) - 2)),
    color = columns ~= nil and terminal_color(),
  }
  for key, value in pairs(options or {}) do
    if not (OPTIONS[key] and accepted:find(key, 1, true)) then
      error(("unknown option %s; there are %s"):format(text.name(tostring(key)), accepted), 0)
    end
    if not OPTIONS[key][1](value) then error(("%s must be %s"):format(key, OPTIONS[key][2]), 0) end
    style[key] = OPTIONS[key] ~= FINITE and type(value) == "number" and math.floor(value) or value
  end
  if style.low and style.high and style.low >= style.high then error("low must be less than high", 0) end
  return style
end

---@param value any
---@param wanted string
local function refuse(value, wanted)
  error(("needs %s, not %s"):format(wanted, value == nil and "nil" or "a " .. (kerf.type(value) or type(value))), 0)
end

---@return string[]
local function draw_page(value, options)
  if kerf.type(value) ~= "tensor" and type(value) ~= "table" then refuse(value, "a tensor or a table of them") end
  return require("kerf.picture.layout").page(
    value,
    style_of(options, "kind, low, high, columns, width, height and color")
  )
end

---@return string[]
local function draw_histogram(t, options)
  if kerf.type(t) ~= "tensor" then refuse(t, "a tensor") end
  local style = style_of(options, "bins, width, height and color")
  local lines = require("kerf.picture.plot").histogram(t, style)
  table.insert(lines, 1, text.clip(format.heading(t), style.width))
  return lines
end

--- Makes a public function, whose errors name it and point at its caller.
---@param name string
---@param draw fun(value: any, options: any): string[]
---@param prints boolean
---@return function
local function public(name, draw, prints)
  return function(value, options)
    local ok, lines = pcall(draw, value, options)
    if not ok then error(("%s: %s"):format(name, (tostring(lines):gsub("^[^:]*%.lua:%d+: ", ""))), 2) end
    if not prints then return table.concat(lines, "\n") end
    io.stdout:write(table.concat(lines, "\n"), "\n")
  end
end

picture.show, picture.render = public("show", draw_page, true), public("render", draw_page, false)
picture.hist, picture.histogram = public("hist", draw_histogram, true), public("histogram", draw_histogram, false)

return picture
