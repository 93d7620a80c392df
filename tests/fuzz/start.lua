-- Writes the chosen target's seeds and dictionary for libFuzzer. Gives its function, and whether it tests Lua code.
local name, folder = os.getenv "KERF_FUZZ", os.getenv "KERF_FUZZ_FOLDER"
local target = require("tests.fuzz.targets")[name]

for i, seed in ipairs(target.seeds or {}) do
  local file <close> = assert(io.open(("%s/%s/seed-%d"):format(folder, name, i), "wb"))
  file:write(seed)
end

local words <close> = assert(io.open(("%s/%s.words"):format(folder, name), "w"))
for word in ("0 1 -1 2147483648 4611686018427387904 9223372036854775807 " .. (target.words or "")):gmatch "%S+" do
  words:write('"', (word:gsub('["\\]', "\\%0")), '"\n')
end

return function(input) assert(xpcall(target.run, debug.traceback, input)) end, target.in_lua
