local expect = require "tests.support.expect"
local kerf = require "kerf"
local shell = require "tests.support.shell"

local function count(output) return tonumber(output:match "^%d+") end

describe("a host survives", function()
  it("the failure of each allocation in turn, with a clean error and no leak", function()
    local folder <close> = shell.folder()
    assert.is_true(count(shell.run(shell.host .. " tests/safety/failed_allocations.lua %s 13", folder.path)) > 3000)
  end)

  it(
    "a finalizer that frees its arguments, or calls kerf, at any point of a call",
    function() assert.is_true(count(shell.run(shell.host .. " tests/safety/finalizers.lua")) > 300) end
  )

  it(
    "a fork after the pool has started",
    function() assert.equal("done\n", shell.run(shell.host .. " tests/safety/fork.lua")) end
  )

  it(
    "mixed calls without end, in constant memory",
    function() assert.matches("at the end", shell.run(shell.host .. " tests/safety/steady.lua 100000")) end
  )

  it(
    "finalizers that use kerf while the state closes",
    function()
      assert.matches(
        "closed",
        shell.run(
          shell.lua .. " -e %s",
          [[
      local kerf, t
      local function late() print("closed", pcall(function() return t:sum() end), pcall(kerf.ones, { 1 << 20 })) end
      first = setmetatable({}, { __gc = late })
      kerf = require "kerf"
      t = kerf.ones { 1 << 20 }
      last = setmetatable({}, { __gc = function() kept = t:flip() + 1 end })
    ]]
        )
      )
    end
  )
end)

describe("a script's own code", function()
  it("never runs through the metamethods of an argument", function()
    local function trap() error "a metamethod ran" end
    local function trapped(list)
      return setmetatable(list, { __index = trap, __len = trap, __pairs = trap, __newindex = trap })
    end
    local t = kerf.tensor(trapped { trapped { 1, 2 }, trapped { 3, 4 } })
    local pieces = t:split(trapped { 1, -1 }, 2, trapped { copy = true })
    expect.values({ { 2 }, { 4 } }, kerf.concat(trapped(pieces), 2):slice(trapped {}, trapped { 2 }))
  end)

  it("can't reach the metatable of a tensor or a pipeline", function()
    assert.is_not_table(getmetatable(kerf.zeros {}))
    assert.is_not_table(getmetatable(kerf.pipeline({ "f64[]" }, function(x) return x end)))
  end)

  it("gets an error from a tensor that a finalizer has brought back", function()
    local revived
    setmetatable({ kerf.ones { 100 } }, { __gc = function(holder) revived = holder[1] end })
    collectgarbage()
    collectgarbage()
    expect.refusal("freed", function() return revived:sum() end)
  end)

  it("uses tensors and pipelines across coroutines", function()
    local p = kerf.pipeline({ "i64[N]" }, function(x)
      return coroutine.wrap(function() return x * 2 end)()
    end)
    local batches = coroutine.wrap(function()
      for _, batch in ipairs(kerf.range(1, 4):batches(2)) do
        coroutine.yield(p(batch))
      end
    end)
    local first, second = batches(), batches()
    collectgarbage()
    expect.values({ 8, 12 }, first + second)
  end)

  it("can't leave a trace open by yielding from a body", function()
    local leaked
    local describer = coroutine.create(kerf.pipeline)
    local ok, message = coroutine.resume(describer, { "f64[N]" }, function(x)
      leaked = x
      coroutine.yield()
    end)
    assert.is_false(ok)
    assert.matches("yield", message)
    expect.refusal("stand-in", function() return leaked + 1 end)
    expect.values({ 1 }, kerf.ones { 1 })
  end)
end)
