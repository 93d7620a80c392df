--- Turns what was typed into a function. Top-level locals stay real locals: later entries share them as upvalues.
local load = require("kerf.command.sources").load

local compile = {}

compile.KEYWORDS = {}
for word in
  ([[and break do else elseif end false for function goto if in local nil not or repeat return then true until
  while]]):gmatch "%a+"
do
  compile.KEYWORDS[word] = true
end

--- For each local, a function that returns it and has it as its only upvalue.
---@alias kerf.repl.Locals table<string, fun(): any>

local KEEP = "kerf_repl_keep"

--- Lua 5.1 can't share an upvalue. There an entry gets a copy of each local, and hands them all on.
local SHARES = rawget(debug, "upvaluejoin") ~= nil

--- Every word that might be a variable. Those in strings and comments do no harm.
---@param code string
---@return string[]
local function words_in(code)
  local words, seen = {}, { _ENV = true, [KEEP] = true }
  for word in code:gmatch "[A-Za-z_][A-Za-z0-9_]*" do
    if not (seen[word] or compile.KEYWORDS[word]) then words[#words + 1] = word end
    seen[word] = true
  end
  return words
end

---@param locals kerf.repl.Locals
---@return fun(readers: kerf.repl.Locals)
local function keeper(locals)
  return function(readers)
    for name, reader in pairs(readers) do
      local upvalue = debug.getupvalue(reader, 1)
      if upvalue == name then
        locals[name] = reader
      elseif not upvalue and _VERSION ~= "Lua 5.1" then -- a <const> that the compiler folded away
        local value = reader()
        locals[name] = function() return value end
      end
    end
  end
end

--- Wraps valid code so that it sees the locals so far, and hands on those that it declares.
---@param code string
---@param locals kerf.repl.Locals
---@param name string the chunk's
---@return function?
---@return string? problem
function compile.with_locals(code, locals, name)
  local declared, readers, declares = { KEEP }, {}, not SHARES or code:find "%f[%w_]local%f[^%w_]"
  for i, word in ipairs(words_in(code)) do
    declared[#declared + 1] = locals[word] and word or nil
    readers[i] = declares and ("%s = function() return %s end"):format(word, word) or nil
  end
  local head = ("local %s = ...; return function(...) "):format(table.concat(declared, ", "))
  local keep = (" %s { %s } "):format(KEEP, table.concat(readers, ", "))
  local outer, problem = load(head .. code .. "\n" .. keep .. "end", name)
  if not outer then
    -- Nothing can follow a final `return`, which is the last one that has whole statements in front of it.
    local before = ""
    for position in code:gmatch "()%f[%w_]return%f[^%w_]" do
      if load(code:sub(1, position - 1)) then before = code:sub(1, position - 1) end
    end
    outer, problem = load(head .. before .. keep .. code:sub(#before + 1) .. "\nend", name)
  end
  if not outer then return nil, problem end
  local entry = outer(keeper(locals))
  for index = 1, debug.getinfo(entry, "u").nups do
    local reader = locals[debug.getupvalue(entry, index)]
    if reader and SHARES then debug.upvaluejoin(entry, index, reader, 1) end
    if reader and not SHARES then debug.setupvalue(entry, index, reader()) end
  end
  return entry
end

---@param problem string
---@return boolean
local function wants_more(problem)
  local at_the_end = problem:find "near '?<eof>'?$" ~= nil
  return at_the_end and not problem:find "unfinished string"
end

---@param code string
---@return string?
local function syntax_error(code)
  local problem = select(2, load(code, "=stdin"))
  return problem and (problem:gsub("^stdin:%d+: ", ""))
end

--- An expression gives its values, unless a semicolon ends it.
---@param typed string
---@return string? code a valid chunk
---@return string? problem
---@return boolean? incomplete whether more lines might mend it
function compile.entry(typed)
  typed = typed:gsub("^(%s*)=", "%1")
  local expression = "return " .. typed .. "\n;"
  if not syntax_error(expression) then return expression end
  local as_statement = syntax_error(typed)
  if not as_statement then return typed end
  local as_expression = syntax_error("return " .. typed)
  if not as_expression then return "local _ = " .. typed end
  local starts_statement = compile.KEYWORDS[typed:match "^%s*([%a_]+)"] or as_expression:find "<eof>'? expected"
  local incomplete = wants_more(as_expression) or wants_more(as_statement) or typed:find "\\z?$" ~= nil
  return nil, starts_statement and as_statement or as_expression, incomplete
end

--- Whether Lua would read the line as more of the whole entry before it, as it does a chain of methods.
---@param before string
---@param line string
---@return boolean
function compile.continues(before, line)
  local word = line:match "^%s*([%w_]+)"
  if word and word ~= "and" and word ~= "or" then return false end
  local code, _, incomplete = compile.entry(before .. "\n" .. line)
  return code ~= nil or incomplete == true
end

--- As `entry`, for lines that were pasted together. They make one chunk, in which only a last expression gives values.
---@param typed string
---@return string? code
---@return string? problem
---@return boolean? incomplete
function compile.block(typed)
  local parts, is_whole = {}, false
  for line in (typed .. "\n"):gmatch "([^\n]*)\n" do
    if #parts == 0 or is_whole and not compile.continues(parts[#parts], line) then
      parts[#parts + 1] = line
    else
      parts[#parts] = parts[#parts] .. "\n" .. line
    end
    is_whole = compile.entry(parts[#parts]) ~= nil
  end
  local last, problem, incomplete = compile.entry(parts[#parts])
  if not last then return nil, problem, incomplete end
  for i = 1, #parts - 1 do
    if syntax_error(parts[i]) then parts[i] = "_ = " .. parts[i]:gsub("^(%s*)=", "%1") end
  end
  parts[#parts] = last
  local code = table.concat(parts, "\n")
  if syntax_error(code) then return compile.entry(typed) end
  return code
end

return compile
