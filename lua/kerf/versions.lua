--- What the Lua half needs of later Luas, and Lua 5.1 lacks.
local versions = {}

versions.is_plain_51 = _VERSION == "Lua 5.1" and math.log(8, 2) ~= 3

---@type fun(x: number): number
versions.log10 = versions.is_plain_51 and rawget(math, "log10") or function(x) return math.log(x, 10) end

versions.unpack = table.unpack or rawget(_G, "unpack")

---@param ... any
---@return { n: integer }
function versions.pack(...) return { n = select("#", ...), ... } end

return versions
