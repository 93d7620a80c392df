--- `help(t.split)`, `help "slice"` and plain `help`.
local kerf = require "kerf"
local text = require "kerf.text"

local WIDTH = 79

local INTRODUCTION = [[
Type Lua. An expression prints its value, and _ holds the last one. Tab completes
names, methods and paths. Ctrl-C stops what is running, and Ctrl-D leaves.
Indices and axes start at 1, and ranges include their end.

  t = kerf.load "data.npy"    t:describe()    show(t)    hist(t)    plot(x, y)
  t["1:10, ::2"]              t:split(3, -1)  kerf.save("part.npy", _)
  time(function() return t:sum() end)

help "split" or help(t.split) explains a function, and any other word searches.
]]

---@return kerf.help.Section[]
local function sections() return require("kerf.help.entries").sections() end

--- Makes a value that has the functions whose names start with each prefix.
---@type table<string, fun(): any>
local OWNERS = {
  kerf = function() return kerf end,
  t = function() return kerf.zeros {} end,
  p = function()
    return kerf.pipeline({ "f32[]" }, function(x) return x end)
  end,
  random = function() return kerf.random(0) end,
  writer = function() return require("kerf.io.writer").methods end,
  audio = function() return (require "kerf.audio") end,
  columns = function() return require("kerf.frame").new {} end,
  picture = function() return (require "kerf.picture") end,
}

--- The function that an entry describes.
---@param name string
---@return any
local function function_named(name)
  local first, rest = name:match "^([%w_]+)(.*)"
  local value = OWNERS[first] and OWNERS[first]() or require("kerf.compat")[first]
  for key in rest:gmatch "[%w_]+" do
    value = value[key]
  end
  return value
end

--- The paragraphs, notes and example under a heading.
---@param heading string
---@param item kerf.help.Entry|kerf.help.Section
---@return string
local function explain(heading, item)
  local parts, notes, widest = {}, {}, 0
  for i, paragraph in ipairs(item.prose) do
    parts[i] = text.wrap(paragraph:gsub("`", ""), WIDTH, "  ")
  end
  for _, note in ipairs(item.notes or {}) do
    widest = math.max(widest, #note[1])
  end
  for i, note in ipairs(item.notes or {}) do
    notes[i] = "  "
      .. text.pad(note[1], widest)
      .. text.wrap(note[2]:gsub("`", ""), WIDTH, (" "):rep(widest + 4)):sub(widest + 3)
  end
  parts[#parts + 1] = notes[1] and table.concat(notes, "\n")
  parts[#parts + 1] = item.example[1] and "    " .. table.concat(item.example, "\n    ")
  return heading .. "\n" .. table.concat(parts, "\n\n")
end

--- The names of the entries that pass a test, a section at a time.
---@param test fun(entry: kerf.help.Entry, section: kerf.help.Section): any
---@return string
local function index(test)
  local lines = {}
  for _, section in ipairs(sections()) do
    local names = {}
    for _, entry in ipairs(section.entries) do
      names[#names + 1] = test(entry, section) and entry.name:gsub("^t:", "") or nil
    end
    if names[1] then
      lines[#lines + 1] = text.pad(section.word, 12)
        .. text.wrap(table.concat(names, " "), WIDTH, (" "):rep(12)):sub(13)
    end
  end
  return table.concat(lines, "\n")
end

---@param test fun(entry: kerf.help.Entry): boolean
---@return string?
local function explain_entries(test)
  local found = {}
  for _, entry in ipairs(require("kerf.help.entries").all()) do
    found[#found + 1] = test(entry) and explain(entry.signature, entry) or nil
  end
  return found[1] and table.concat(found, "\n\n")
end

---@param typed string
---@return string
local function about_word(typed)
  local wanted = typed:lower():match "^%s*(.-)[%s()]*$"
  local word = wanted:match "[%w_]*$"
  local found = explain_entries(function(entry) return entry.name == wanted end)
    or explain_entries(function(entry) return entry.word == word end)
  if found then return found end
  for _, section in ipairs(sections()) do
    if section.word == wanted then
      return explain(section.title, section) .. "\n\n" .. index(function(_, own) return own == section end)
    end
  end
  found = index(
    function(entry) return (entry.name .. " " .. table.concat(entry.prose, " ")):lower():find(wanted, 1, true) end
  )
  return (found == "" and 'Nothing mentions "%s". Type help for the topics.%s' or 'These mention "%s":\n%s'):format(
    text.name(typed),
    found
  )
end

---@return string
local function overview()
  local rows = {}
  for i, section in ipairs(sections()) do
    rows[i] = { "", ('help "%s"'):format(section.word), section.title }
  end
  return INTRODUCTION .. "\n" .. text.columns(rows)
end

local PREFIXES = { tensor = "^t:", spec = "^t:", ["stand-in"] = "^t:", pipeline = "^p:", random = "^random:" }

local help = { function_named = function_named }

--- What `help(topic)` prints.
---@param topic any a word, a function, or a value whose methods to list
---@return string
function help.text(topic)
  if topic == nil or topic == help then return overview() end
  if type(topic) == "string" then return about_word(topic:sub(1, 100)) end
  local is_frame = require("kerf.frame").is(topic)
  local prefix = topic == kerf and "^kerf%." or is_frame and "^columns:" or PREFIXES[kerf.type(topic)]
  prefix = prefix or getmetatable(topic) == "kerf.writer" and "^writer:"
  if prefix then
    return index(function(entry) return entry.name:find(prefix) end)
  end
  return type(topic) == "function" and explain_entries(function(entry) return function_named(entry.name) == topic end)
    or ("This %s is not part of kerf. Type help for the topics."):format(type(topic))
end

return setmetatable(help, {
  __call = function(_, topic) io.stdout:write(help.text(topic), "\n") end,
  __tostring = overview,
})
