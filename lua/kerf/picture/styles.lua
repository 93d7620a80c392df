--- Checks a picture's options, and fills in those that the terminal decides.
local check = require "kerf.io.check"
local text = require "kerf.text"

local styles = {}

---@alias kerf.picture.Color "256"|"full"|false

--- With a `format`, the width and height are pixels, and are nil unless the caller gave them.
---@class kerf.picture.Style: kerf.PictureOptions, kerf.HistOptions, kerf.PlotOptions
---@field width integer
---@field height integer
---@field color kerf.picture.Color
---@field kind any

--- A test of a value, and what to say when it fails.
---@alias kerf.picture.Rule { [1]: (fun(value: any): boolean), [2]: string, whole: boolean? }

---@param low integer
---@param high integer
---@param unit string
---@return kerf.picture.Rule
local function whole(low, high, unit)
  local function test(value) return type(value) == "number" and value % 1 == 0 and value >= low and value <= high end
  return { test, ("a whole number from %d to %d%s"):format(low, high, unit), whole = true }
end

---@param choices any[]
---@return kerf.picture.Rule
local function one_of(choices)
  local allowed, words = {}, {}
  for i, choice in ipairs(choices) do
    allowed[choice], words[i] = true, check.quote(choice)
  end
  return {
    function(value) return allowed[value] end,
    table.concat(words, ", ", 1, #words - 1) .. " or " .. words[#words],
  }
end

local LEAST_WIDTH, LEAST_HEIGHT, MOST_WIDTH, MOST_HEIGHT = 10, 6, 1000, 500
local PIXELS = whole(200, 4000, ", in pixels")
local FINITE = { function(value) return type(value) == "number" and math.abs(value) < math.huge end, "a finite number" }
local WORDS = { function(value) return type(value) == "string" end, "a string" }
local NAMES = { function(value) return type(value) == "table" end, "a list of names" }

---@type table<string, kerf.picture.Rule>
local SHARED = {
  width = whole(LEAST_WIDTH, MOST_WIDTH, ""),
  height = whole(LEAST_HEIGHT, MOST_HEIGHT, ""),
  color = one_of { false, "256", "full" },
  format = one_of { "svg", "png" },
  save = WORDS,
}

---@type table<string, table<string, kerf.picture.Rule>>
local OWN = {
  show = {
    kind = one_of { "image", "heat", "line" },
    columns = NAMES,
    low = FINITE,
    high = FINITE,
    rate = whole(1, 2 ^ 31 - 1, ""),
  },
  hist = { bins = whole(1, MOST_HEIGHT, "") },
  plot = {
    kind = one_of { "line", "scatter" },
    log = one_of { true, false, "x", "y", "xy" },
    dates = one_of { true, false },
    columns = NAMES,
    low = FINITE,
    high = FINITE,
    title = WORDS,
    xlabel = WORDS,
    ylabel = WORDS,
  },
}

---@return kerf.picture.Color
local function terminal_color()
  if (os.getenv "NO_COLOR" or "") ~= "" or os.getenv "TERM" == "dumb" then return false end
  local depth = os.getenv "COLORTERM"
  return (depth == "truecolor" or depth == "24bit") and "full" or "256"
end

---@return kerf.picture.Style
local function terminal_style()
  local columns, rows = require("kerf.terminal").size("stdout")
  return {
    width = math.max(LEAST_WIDTH, math.min(MOST_WIDTH, columns or 80)),
    -- The line that asked for the picture, and the next prompt, stay in sight.
    height = math.max(LEAST_HEIGHT, math.min(MOST_HEIGHT, (rows or 26) - 2)),
    color = columns ~= nil and terminal_color(),
  }
end

---@param options any
---@param kind "show"|"hist"|"plot"
---@param may_save boolean
---@return kerf.picture.Style
function styles.of(options, kind, may_save)
  if options ~= nil and type(options) ~= "table" then
    error("the options must be a table, not a " .. type(options), 0)
  end
  options = options or {}
  local rules, is_file = {}, rawget(options, "save") ~= nil or rawget(options, "format") ~= nil
  for _, group in ipairs { SHARED, OWN[kind], is_file and { width = PIXELS, height = PIXELS } or nil } do
    for key, rule in pairs(group) do
      rules[key] = (may_save or key ~= "save") and rule or nil
    end
  end
  local style = is_file and {} or terminal_style()
  for key, value in pairs(options) do
    local rule = rules[key]
    if not rule then
      error(
        ("unknown option %s; there are %s"):format(
          text.name(tostring(key)),
          table.concat(text.sorted_keys(rules), ", ")
        ),
        0
      )
    end
    if not rule[1](value) then error(("%s must be %s"):format(key, rule[2]), 0) end
    style[key] = rule.whole and math.floor(value) or value
  end
  if style.low and style.high and style.low >= style.high then error("low must be less than high", 0) end
  if style.save and not style.format then
    local extension = check.lower(style.save:match "%.(%a+)$" or "")
    if not SHARED.format[1](extension) then check.fail("%s must end in .svg or .png", check.quote(style.save)) end
    style.format = extension
  end
  return style
end

return styles
