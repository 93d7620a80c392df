--- Reads the LuaLS definitions in kerf/api, which are also the source of `help` and of docs/reference.md.
local entries = {}

local SECTIONS = [[making reading views copies arithmetic reductions order grids signals pipelines memory frames hosts
  files pictures ported]]

---@class kerf.help.Entry
---@field name string such as "t:split" or "kerf.zeros"
---@field word string such as "split"
---@field signature string
---@field prose string[] paragraphs
---@field example string[] lines to type, some of which end in `--> result`
---@field notes string[][] a name and a description for each parameter or option that has one
---@field options table<string, string> the type of each key that its table of options takes

---@class kerf.help.Section
---@field word string
---@field title string
---@field prose string[]
---@field example string[]
---@field entries kerf.help.Entry[]

--- Indented lines of a comment are its example, and lines that start with @ are for the language server.
---@param comment string[]
---@return { prose: string[], example: string[], params: string[][], fields: string[][], class: string?, base: string? }
local function parse_comment(comment)
  local parsed, joins = { prose = {}, example = {}, params = {}, fields = {} }, false
  for _, line in ipairs(comment) do
    local tag, rest = line:match "^@(%a+) ?(.*)"
    if tag == "param" or tag == "field" then
      local name, kind = rest:match "^(%S+) ([^#]*)"
      table.insert(parsed[tag .. "s"], { name, rest:match "# (.*)", kind:match "kerf%.%a+Options", kind })
    elseif tag == "class" then
      parsed.class, parsed.base = rest:match "^([%w.]+):? ?(.*)"
    elseif line:find "^     " then
      table.insert(parsed.example, line:sub(6))
    elseif line:find "^ %S" then
      local prose = parsed.prose
      prose[joins and #prose or #prose + 1] = joins and prose[#prose] .. line or line:sub(2)
    end
    joins = line:find "^ %S" ~= nil
  end
  return parsed
end

---@param name string
---@param parsed table
---@param classes table<string, table>
---@param section kerf.help.Section so far
---@return kerf.help.Entry
local function new_entry(name, parsed, classes, section)
  local list, closing, notes, options = "", "", {}, {}
  -- Where nearly every op takes `out`, the section's introduction tells of it.
  local tells_of_out = table.concat(section.prose, " "):find "`[^`]*%f[%w]out%f[%W][^`]*`"
  for i, param in ipairs(parsed.params) do
    local word, optional = param[1]:match "^(.-)(%??)$"
    if optional ~= "" then
      list, closing = list .. (i > 1 and " [" or "["), closing .. "]"
    end
    list = list .. (i > 1 and ", " or "") .. word
    notes[#notes + 1] = param[2] and { word, param[2] }
    -- Options that are as for an earlier entry are explained there.
    local model, explained = word == "options" and (param[2] or ""):match "^as for `(%w+)`", {}
    for _, other in ipairs(model and section.entries or {}) do
      for key, kind in pairs(other.word == model and other.options or {}) do
        options[key], explained[key] = kind, true
      end
    end
    local class = classes[param[3]]
    while class do
      for _, field in ipairs(class.fields) do
        local key = field[1]:gsub("%?$", "")
        local is_explained = explained[key] or tells_of_out and class.class == "kerf.OutOptions"
        options[key], notes[#notes + 1] = field[4], not is_explained and { "." .. key, field[2] } or nil
      end
      class = classes[class.base]
    end
  end
  local signature = ("%s(%s%s)"):format(name, list, closing)
  return {
    name = name,
    word = name:match "[%w_]+$",
    signature = signature,
    prose = parsed.prose,
    example = parsed.example,
    notes = notes,
    options = options,
  }
end

--- A file's first comment has its title and introduction.
---@param word string
---@param classes table<string, table>
---@return kerf.help.Section
local function read_section(word, classes)
  local section, comment = nil, {}
  for line in io.lines(assert(require("kerf.command.sources").searchpath("kerf.api." .. word))) do
    if line:find "^%-%-%-" then
      comment[#comment + 1] = line:sub(4)
    else
      local parsed, name = parse_comment(comment), line:match "^function ([%w_.:]+)"
      if parsed.class then classes[parsed.class] = parsed end
      if not section and parsed.prose[1] then
        section = {
          word = word,
          title = table.remove(parsed.prose, 1),
          prose = parsed.prose,
          example = parsed.example,
          entries = {},
        }
      elseif section and name then
        table.insert(section.entries, new_entry(name, parsed, classes, section))
      end
      comment = {}
    end
  end
  return assert(section)
end

local sections

---@return kerf.help.Section[]
function entries.sections()
  if sections then return sections end
  local read, classes = {}, {}
  for word in SECTIONS:gmatch "%a+" do
    read[#read + 1] = read_section(word, classes)
  end
  sections = read
  return sections
end

---@return kerf.help.Entry[]
function entries.all()
  local all = {}
  for _, section in ipairs(entries.sections()) do
    for _, entry in ipairs(section.entries) do
      all[#all + 1] = entry
    end
  end
  return all
end

--- Every word that `help` knows.
---@return string[]
function entries.topics()
  local topics = {}
  for _, list in ipairs { entries.sections(), entries.all() } do
    for _, item in ipairs(list) do
      topics[#topics + 1] = item.word
    end
  end
  return topics
end

return entries
