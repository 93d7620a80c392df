-- Makes many mixed calls, and checks that memory stays flat. Runs in the host.
local draw = require "tests.support.draw"
local hostile = require "tests.support.hostile"

local calls = assert(tonumber((...)))
host.cap(16 << 20)

-- Both halves make the same calls, since each new formula for a size is kept.
local function held_after_half()
  for seed = 1, calls // 100 do
    hostile.run(draw.new(seed), 50)
  end
  collectgarbage()
  collectgarbage()
  host.trim() -- what the bounded caches hold depends on addresses, and so varies by more than a leak would
  local kerf_bytes, lua_bytes = host.memory()
  return kerf_bytes + lua_bytes
end

local early, late = held_after_half(), held_after_half()
print(("%d bytes at half time, %d at the end"):format(early, late))
assert(late - early < 16 << 10)
