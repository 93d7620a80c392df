-- Makes many mixed calls, and checks that memory stays flat. Runs in the host.
local draw = require "tests.support.draw"
local hostile = require "tests.support.hostile"

local calls = assert(tonumber((...)))
host.cap(16 << 20)

local function held_after(first, last)
  for seed = first, last do
    hostile.run(draw.new(seed), 50)
  end
  collectgarbage()
  collectgarbage()
  local kerf_bytes, lua_bytes = host.memory()
  return kerf_bytes + lua_bytes
end

local early = held_after(1, calls // 100)
local late = held_after(calls // 100 + 1, calls // 50)
print(("%d bytes at half time, %d at the end"):format(early, late))
assert(late - early < 128 << 10)
