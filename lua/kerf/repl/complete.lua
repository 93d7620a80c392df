--- What Tab offers: names, fields, methods, keys, options, help topics and paths. It runs none of the user's code.
local compile = require "kerf.repl.compile"
local kerf = require "kerf"
local terminal = require "kerf.terminal"
local text = require "kerf.text"

local complete = {}

local MOST_SHOWN = 120

--- The kinds of value whose methods only the manual can list.
local RECEIVERS = { tensor = "t:", spec = "t:", pipeline = "p:", random = "random:" }

---@param prefix string such as "t:"
---@return string[]
local function documented(prefix)
  local names = {}
  for _, entry in ipairs(require("kerf.help.entries").all()) do
    names[#names + 1] = entry.name:sub(1, #prefix) == prefix and entry.name:sub(#prefix + 1):match "^[%w_]+" or nil
  end
  return names
end

--- A value's string keys, with those that it inherits from tables.
---@param value any
---@return table<string, any>
local function members(value)
  local found = {}
  for _ = 1, 8 do
    for key, member in next, type(value) == "table" and value or {} do
      if type(key) == "string" and found[key] == nil then found[key] = member end
    end
    value = rawget(debug.getmetatable(value) or {}, "__index")
    if type(value) ~= "table" then break end
  end
  return found
end

--- Follows the names and constant keys, such as `a.b[1]["c"]`, that `code` ends with.
---@param code string
---@param variables table<string, any>
---@return any
local function value_ending(code, variables)
  local rest, key = code:match "^(.*)%[(%d+)%]$"
  key = tonumber(key)
  for _, form in ipairs { '^(.*)%["([^"]*)"%]$', "^(.*)%['([^']*)'%]$", "^(.*[^.])%.([%a_][%w_]*)$" } do
    if not rest then
      rest, key = code:match(form)
    end
  end
  if not rest then return variables[code:match "[%a_][%w_]*$" or ""] end
  local parent = value_ending(rest, variables)
  if kerf.type(parent) then return parent end -- a slice of it has the same methods
  return type(parent) == "table" and (rawget(parent, key) or members(parent)[key]) or nil
end

--- Where the string that is still open starts, if one is.
---@param line string
---@return integer?
local function open_quote(line)
  local start, position = nil, 1
  while position <= #line do
    local char = line:sub(position, position)
    if not start then
      start = char:find "['\"]" and position
    elseif char == "\\" then
      position = position + 1
    elseif char == line:sub(start, start) then
      start = nil
    end
    position = position + 1
  end
  return start
end

--- The options of the call whose table is still open at the end of `code`, each with its type.
---@param code string
---@return table<string, string>
local function open_options(code)
  local closed = code:gsub('"[^"]*"', "0"):gsub("'[^']*'", "0"):gsub("%b()", "0"):gsub("%b{}", "0")
  local before, options = closed:match "^(.*){[^{(]*$" or "", {}
  local word = before:match "([%w_]+)%s*$" or before:match "([%w_]+)%s*%([^({]*$"
  for _, entry in ipairs(word and require("kerf.help.entries").all() or {}) do
    for key, kind in pairs(entry.word == word and entry.options or {}) do
      options[key] = kind
    end
  end
  return options
end

--- Each choice, and what follows it when it is the only one.
---@alias kerf.repl.Choices table<string, string>

---@param before string the code in front of the quote
---@param quote string
---@param typed string
---@param variables table<string, any>
---@return kerf.repl.Choices
---@return string stem
local function in_string(before, quote, typed, variables)
  local choices, kind = {}, open_options(before)[before:match "([%w_]+)%s*=%s*$"]
  if kind and kind:find '"' then
    for value in kind:gmatch '"([^"]*)"' do
      choices[value] = quote
    end
  elseif before:find "%f[%w_]help%s*%(?%s*$" then
    for _, topic in ipairs(require("kerf.help.entries").topics()) do
      choices[topic] = quote
    end
  elseif before:find "[%w_%])]%[$" then
    for key in pairs(members(value_ending(before:sub(1, -2), variables))) do
      choices[key] = quote .. "]"
    end
  else
    local folder, stem = require("kerf.paths").split(typed)
    for _, name in ipairs(terminal.list(folder == "" and "." or folder)) do
      if name:sub(1, #stem) == stem and (stem ~= "" or name:sub(1, 1) ~= ".") then
        local is_folder = terminal.kind(folder .. name) == "folder"
        choices[is_folder and name .. "/" or name] = is_folder and "" or quote
      end
    end
    typed = stem
  end
  for choice in pairs(choices) do
    if choice:find "[\\]" or choice:find(quote, 1, true) or text.safe(choice) ~= choice then choices[choice] = nil end
  end
  return choices, typed
end

---@param line string
---@param variables table<string, any>
---@return kerf.repl.Choices
---@return string stem
local function in_code(line, variables)
  local before, stem = line:match "^(.-)([%w_]*)$"
  local keys = {}
  for key in pairs(before:find "[{,]%s*$" and open_options(before) or {}) do
    keys[key] = key:sub(1, #stem) == stem and " = " or nil
  end
  if next(keys) then return keys, stem end
  local owner, mark = before:match "^(.*[^.:])([.:])$"
  local choices, value = {}, owner and value_ending(owner, variables)
  -- Calling the function would be the only way to know what it returns, and here most return tensors.
  local after_call = value == nil and mark == ":" and owner:find "[)}%]\"']$"
  local receiver = after_call and "t:" or RECEIVERS[kerf.type(value)]
  for _, name in ipairs(receiver and documented(receiver) or {}) do
    choices[name] = ""
  end
  for name, member in pairs(owner and members(value) or variables) do
    local is_name = name:find "^[%a_][%w_]*$" and (stem ~= "" or not name:find "^__")
    if is_name and (mark ~= ":" or type(member) == "function") then choices[name] = "" end
  end
  for keyword in pairs(owner and {} or compile.KEYWORDS) do
    choices[keyword] = ""
  end
  return choices, stem
end

--- Returns the text to insert at the end of `line`. Where there is none, it also returns the choices.
---@param line string
---@param locals kerf.repl.Locals
---@param width integer
---@return string
---@return string?
function complete.line(line, locals, width)
  if not line:find "%S" then return "  " end
  line = line:sub(-1000)
  local variables, start = members(_G), open_quote(line)
  for name, read in pairs(locals) do
    variables[name] = read()
  end
  local choices, stem
  if start then
    choices, stem = in_string(line:sub(1, start - 1), line:sub(start, start), line:sub(start + 1), variables)
  else
    choices, stem = in_code(line, variables)
  end
  local matches, common = {}, nil
  for choice in pairs(choices) do
    if choice:sub(1, #stem) == stem then
      matches[#matches + 1], common = choice, common or choice
      while choice:sub(1, #common) ~= common do
        common = common:gsub(".[\128-\191]*$", "")
      end
    end
  end
  if not common then return "" end
  if #matches == 1 or #common > #stem then return common:sub(#stem + 1) .. (#matches == 1 and choices[common] or "") end
  text.sort(matches)
  local shown = {}
  for i = 1, math.min(#matches, MOST_SHOWN) do
    shown[i] = text.name(matches[i])
  end
  return "", text.flow(shown, width) .. (#matches > #shown and ("\nand %d more"):format(#matches - #shown) or "")
end

return complete
