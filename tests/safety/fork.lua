-- Forks after the pool has started. Runs in the host.
local kerf = require "kerf"

kerf.threads(4)
local t = kerf.range(1, 1 << 21):reshape { 1024, -1 }
local function work() assert(t:transpose():clone():sum() == (1 << 20) * ((1 << 21) + 1)) end

work()
assert(host.in_child(function()
  work()
  assert(host.in_child(work))
end))
work()
print "done"
