--- Turns what was typed into a function. Top-level locals stay real locals: later entries share them as upvalues.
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

local SOURCE, KEEP = "=stdin", "kerf_repl_keep"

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
---@return function?
---@return string? problem
local function with_locals(code, locals)
  local declared, readers, declares = { KEEP }, {}, code:find "%f[%w_]local%f[^%w_]"
  for i, word in ipairs(words_in(code)) do
    declared[#declared + 1] = locals[word] and word or nil
    readers[i] = declares and ("%s = function() return %s end"):format(word, word) or nil
  end
  local head = ("local %s = ...; return function(...) "):format(table.concat(declared, ", "))
  local keep = (" %s { %s } "):format(KEEP, table.concat(readers, ", "))
  local outer, problem = load(head .. code .. "\n" .. keep .. "end", SOURCE, "t")
  if not outer then
    -- Nothing can follow a final `return`, which is the last one that has whole statements in front of it.
    local before = ""
    for position in code:gmatch "()%f[%w_]return%f[^%w_]" do
      if load(code:sub(1, position - 1)) then before = code:sub(1, position - 1) end
    end
    outer, problem = load(head .. before .. keep .. code:sub(#before + 1) .. "\nend", SOURCE, "t")
  end
  if not outer then return nil, problem end
  local entry = outer(keeper(locals))
  for index = 1, debug.getinfo(entry, "u").nups do
    local reader = locals[debug.getupvalue(entry, index)]
    if reader then debug.upvaluejoin(entry, index, reader, 1) end
  end
  return entry
end

---@param problem string
---@return boolean
local function wants_more(problem)
  local at_the_end = problem:find "near '?<eof>'?$" ~= nil
  return at_the_end and not problem:find "unfinished string"
end

--- An expression gives its values, unless a semicolon ends it.
---@param code string
---@param locals kerf.repl.Locals
---@return function? entry
---@return string? problem
---@return boolean? incomplete whether more lines might mend it
function compile.entry(code, locals)
  local expression = "return " .. code .. "\n;"
  if load(expression, SOURCE, "t") then return with_locals(expression, locals) end
  local is_statement, as_statement = load(code, SOURCE, "t")
  if is_statement then return with_locals(code, locals) end
  local as_expression = select(2, load("return " .. code, SOURCE, "t"))
  if not as_expression then return with_locals("local _ = " .. code, locals) end
  local first = code:match "^%s*([%a_]+)"
  local starts_statement = compile.KEYWORDS[first] or as_expression:find "<eof>'? expected"
  local incomplete = wants_more(as_expression) or wants_more(as_statement or "") or code:find "\\z?$" ~= nil
  return nil, starts_statement and as_statement or as_expression, incomplete
end

return compile
