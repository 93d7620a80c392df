--- What the Lua half needs of later Luas, and Lua 5.1 lacks.
local versions = {}

local IS_PLAIN_51 = _VERSION == "Lua 5.1" and math.log(8, 2) ~= 3

---@type fun(x: number): number
versions.log10 = IS_PLAIN_51 and rawget(math, "log10") or function(x) return math.log(x, 10) end

--- Compiles source text, and never bytecode.
---@param code string
---@param name string?
---@param globals table?
---@return function?
---@return string? problem
function versions.load(code, name, globals)
  if not IS_PLAIN_51 then return load(code, name, "t", globals or _G) end
  if code:find "^\27" then return nil, "attempt to load a binary chunk" end
  local chunk, problem = rawget(_G, "loadstring")(code, name)
  return chunk and rawget(_G, "setfenv")(chunk, globals or _G), problem
end

--- The file that `require` would load.
---@param module string
---@return string?
function versions.searchpath(module)
  for template in package.path:gmatch "[^;]+" do
    local path = template:gsub("%?", (module:gsub("%.", "/")))
    local file = io.open(path)
    if file and file:close() then return path end
  end
end

return versions
