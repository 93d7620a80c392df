-- kerf.limit. It has a process to itself, because a state's first limit bounds all of its later finalizers.
local kerf = require "kerf"
local support = require "tests.frames.support"

local refusal, MB = support.refusal, support.MB
local WORK, MEMORY, SANDBOX = "limit on work", "limit on memory", "sandbox"

local x = kerf.ones({ 40, 25 }, "u8")
local large = x:broadcast { 1000, 40, 25 }
local path = os.tmpname()
kerf.save(path, x, { format = "npy" })

-- One thing that each limit forbids, by the words of its refusal.
local ALL = { work = 1e5, memory = MB, sandbox = true }
local FORBIDDEN = {
  [WORK] = function() for _ = 1, 101 do x:sum() end end,
  [MEMORY] = function() x:broadcast({ 2 ^ 11, 40, 25 }):bytes() end,
  [SANDBOX] = function() kerf.load(path, { format = "npy" }) end,
}

describe("kerf.limit", function()
  before_each(support.settle)
  teardown(function() os.remove(path) end)

  -- This must come first, before any tighter limit.
  it("bounds a finalizer that a mod leaves behind, but lets finalizers do modest work", function()
    if not pcall(collectgarbage, "isrunning") then return pending "Lua 5.1 can't tell kerf that a finalizer runs" end
    local function outcome(action)
      local ok, result
      local function finalize() ok, result = pcall(coroutine.wrap(action)) end
      local held = { kerf.limit(ALL, support.finalized, finalize) }
      support.settle()
      assert.is_nil(ok)
      table.remove(held)
      support.settle()
      return ok, result
    end
    for words, action in pairs(FORBIDDEN) do
      assert.matches(words, select(2, outcome(action)), 1, true)
      action()
    end
    assert.matches(WORK, select(2, outcome(function() for _ = 1, 9 do kerf.limit({}, x.sum, large["1:20"]) end end)))
    assert.same({ true, 2000 }, { outcome(function() return (x + 1):sum() end) })
  end)

  it("passes arguments, results and errors, and then is gone", function()
    assert.equal(3, select("#", kerf.limit(ALL, function(...) return ... end, nil, 2, nil)))
    local raised = {}
    assert.equal(raised, select(2, pcall(kerf.limit, ALL, error, raised)))
    for _, action in pairs(FORBIDDEN) do action() end
  end)

  it("refuses wrong limits", function()
    for _, work in ipairs { -1, 0 / 0, "5" } do refusal("from 0 up", kerf.limit, { work = work }, print) end
    refusal("unknown option", kerf.limit, { time = 1 }, print)
    refusal("true or false", kerf.limit, { sandbox = 1 }, print)
    refusal("then a function", kerf.limit, print)
    local function nest() kerf.limit({}, nest) end
    refusal("nest at most", nest)
  end)

  it("counts each element once, on every path", function()
    local text, turned, p = x:bytes(), x:transpose(), kerf.pipeline({ x }, function(a) return a + 1 end)
    local rows, mixed = x:totable(), x:totable()
    mixed[40][25] = 0.5
    local calls = {
      clone = function() x:clone() end,
      add = function() x:add(1) end,
      split = function() turned:split(5, 1, { copy = true }) end,
      pipeline = function() p(x) end,
      bytes = function() turned:bytes() end,
      totable = function() turned:totable() end,
      frombytes = function() kerf.frombytes(text, { 1000 }, "u8") end,
      tensor = function() kerf.tensor(rows) end,
      mixed = function() kerf.tensor(mixed) end,
      save = function() kerf.save(path, x, { format = "npy" }) end,
      load = function() kerf.load(path, { format = "npy" }) end,
    }
    for _, format in ipairs { "npy", "npz", "safetensors", "png", "jpg", "wav", "csv" } do
      local options = format == "wav" and { rate = 8000 } or nil
      local function value(t) return (format == "npz" or format == "safetensors") and { t = t } or t end
      local file = kerf.encode(value(x), format, options)
      calls["encode " .. format] = function() kerf.encode(value(x), format, options) end
      calls["decode " .. format] = function() kerf.decode(file, format) end
    end
    calls["encode a view"] = function() kerf.encode(turned, "npy") end
    for name, call in pairs(calls) do
      local function thrice() call(); call(); call() end
      assert.same({ name, true }, { name, pcall(kerf.limit, { work = 3000 }, thrice) })
      assert.matches(WORK, name .. tostring(select(2, pcall(kerf.limit, { work = 2999 }, thrice))))
    end
  end)

  it("spends nothing on a call that it refuses", function()
    kerf.limit({ work = 1000, memory = MB / 2 }, function()
      refusal(WORK, large.sum, large)
      refusal(MEMORY, large.bytes, large)
      assert.equal(1000, x:sum())
    end)
  end)

  it("can only be tightened, and charges the outer limit too", function()
    for words, action in pairs(FORBIDDEN) do
      refusal(words, kerf.limit, ALL, kerf.limit, { work = math.huge, memory = 2 ^ 40, sandbox = false }, action)
    end
    refusal(WORK, kerf.limit, ALL, function() for _ = 1, 101 do kerf.limit(ALL, x.sum, x) end end)
    kerf.limit(ALL, function()
      refusal(WORK, kerf.limit, { work = 10 }, x.sum, x)
      assert.equal(1000, x:sum())
    end)
  end)

  it("bounds the memory that is held, not the memory that was ever used", function()
    kerf.limit({ memory = MB }, function()
      for _ = 1, 20 do kerf.zeros({ MB / 4 }, "u8") end
      local kept = {}
      refusal(MEMORY, function() for i = 1, 5 do kept[i] = kerf.zeros({ MB / 4 }, "u8") end end)
      assert.equal(3, #kept)
    end)
  end)

  it("gives no room for older tensors that are freed or collected", function()
    local older, garbage = kerf.zeros { MB }, { kerf.zeros { MB } }
    kerf.limit({ memory = MB }, function()
      older:free()
      table.remove(garbage)
      refusal(MEMORY, kerf.zeros, { 2 * MB }, "u8")
      kerf.zeros({ MB / 2 }, "u8")
    end)
  end)

  it("counts the memory of codecs, strings and tables", function()
    local wide = kerf.zeros({ 1, 1, 1 }, "u8"):broadcast { 1, MB / 2, 1 }
    local png = kerf.encode(wide, "png")
    refusal("memory", kerf.limit, { memory = 0.75 * MB }, kerf.decode, png)
    refusal("memory", kerf.limit, { memory = MB / 2 }, kerf.encode, large, "npy")
    refusal(MEMORY, kerf.limit, { memory = MB }, large.totable, large)
  end)

  it("counts the memory of libzip and libsndfile while they work, and no longer", function()
    local one, many = kerf.ones({ 1, 8 }, "i16"), {}
    for i = 1, 5000 do many["t" .. i] = one end
    local crowded, packed = kerf.encode(many, "npz"), kerf.encode({ t = one }, "npz", { compress = true })
    local flac, ogg = kerf.encode(one, "flac", { rate = 8000 }), kerf.encode(one, "ogg", { rate = 8000 })
    for _, case in ipairs {
      { MB, kerf.decode, crowded, "npz", { names = { "t1" } } },
      { MB / 32, kerf.decode, packed },
      { MB / 4, kerf.encode, { t = one }, "npz", { compress = true } },
      { MB / 4, kerf.decode, flac },
      { MB / 4, kerf.decode, ogg },
      { MB / 2, kerf.encode, one, "flac", { rate = 8000 } },
      { MB / 2, kerf.encode, one, "ogg", { rate = 8000 } },
    } do
      local function run(memory) return kerf.limit({ memory = memory }, (table.unpack or unpack)(case, 2)) end
      refusal("memory", run, case[1])
      kerf.limit({ memory = 4 * case[1] }, function()
        if _VERSION >= "Lua 5.4" then collectgarbage "stop" end -- on earlier ones, calls would count as a finalizer's
        for _ = 1, 10 do kerf.scope(function() run(math.huge) end) end
      end)
    end
  end)

  it("stops counting the frames of a FLAC file that doesn't give its length", function()
    local flac = kerf.encode(kerf.zeros({ 2 ^ 17 }, "i16"), "flac", { rate = 8000 })
    local piped = flac:sub(1, 22) .. "\0\0\0\0" .. flac:sub(27)
    assert.equal(2 ^ 17, #kerf.decode(piped))
    refusal("visit 1024 elements", kerf.limit, { work = 1e5 }, kerf.decode, piped)
  end)

  it("counts what is described or drawn, and the cells of text columns", function()
    local picture, words = require "kerf.picture", "word\n" .. ("a\n"):rep(2000)
    for _, call in ipairs { kerf.describe, picture.histogram, picture.chart, picture.render } do
      refusal(WORK, kerf.limit, { work = 500 }, call, call == picture.chart and x:flatten() or x)
    end
    refusal(WORK, kerf.limit, { work = 1500 }, kerf.decode, words, "csv", { named = true })
    refusal(MEMORY, kerf.limit, { memory = 4 * MB }, kerf.decode, "word\n" .. ("a\n"):rep(2e5), "csv", { named = true })
    refusal(WORK, kerf.limit, { work = 1500 }, kerf.encode, kerf.decode(words, "csv", { named = true }), "csv")
  end)

  it("keeps files, addresses, tickets, settings and threads from a sandbox", function()
    local address, ticket, core = x:pointer(), x:share(), require "kerf.core"
    local writer, reader = kerf.writer(path, { format = "npy" }), kerf.reader(path, { format = "npy" })
    writer:append(x)
    for _, call in ipairs {
      { kerf.load, path }, { kerf.inspect, path }, { kerf.save, path, x }, { kerf.writer, path }, { kerf.reader, path },
      { reader }, { writer.append, writer, x }, { writer.close, writer }, { core.files.open, path },
      { core.files.create, path }, { kerf.borrow, address, { 1 }, "u8" }, { x.pointer, x }, { x.share, x },
      { kerf.attach, ticket }, { kerf.threads, 1 }, { kerf.settings, { numbers = "float" } },
    } do
      refusal(SANDBOX, kerf.limit, { sandbox = true }, (table.unpack or unpack)(call))
    end
    assert.is_true(kerf.limit({ sandbox = true }, function() return kerf.decode(kerf.encode(x, "npy")):equals(x) end))
    assert.is_string(getmetatable(writer))
    for _, field in pairs(writer) do assert.is_not_userdata(field) end
    assert.is_true(reader():equals(x) and kerf.attach(ticket):shares(x))
    writer:close()
  end)

  it("still counts memory that only a ticket holds", function()
    local tickets = {}
    refusal(MEMORY, kerf.limit, { memory = MB }, function()
      for i = 1, 5 do tickets[i] = kerf.scope(function() return kerf.zeros({ MB / 4 }, "u8"):share() end) end
    end)
    for _, ticket in ipairs(tickets) do kerf.attach(ticket) end
  end)

  it("covers a pipeline that was made and planned earlier", function()
    local p = kerf.pipeline({ x }, function(a) return a:broadcast { 2 ^ 11, 40, 25 } + 1 end)
    local out = p(x)
    refusal(WORK, kerf.limit, { work = ALL.work }, p, x)
    refusal(WORK, kerf.limit, ALL, p.into, p, { out }, x)
    refusal(MEMORY, kerf.limit, { memory = MB }, p, x)
  end)

  it("seals the metatables that all scripts share", function()
    local columns = kerf.decode("a\n1\n", "csv", { named = true })
    for _, value in ipairs {
      x, x:shape(), x:split(2), kerf.random(1), kerf.pipeline({ x }, x.neg), columns, columns:describe(),
    } do
      assert.is_string(kerf.limit(ALL, getmetatable, value))
    end
    local pieces = kerf.pipeline({ x }, function(a) return a:split(2) end)(x)
    assert.matches("u8[20, 25]", tostring(pieces), 1, true)
  end)

  for words, action in pairs(FORBIDDEN) do
    describe("with its " .. words, function()
      it("covers coroutines, whenever they were made", function()
        local earlier = coroutine.wrap(function() action(coroutine.yield()) end)
        earlier()
        refusal(words, kerf.limit, ALL, earlier)
        refusal(words, kerf.limit, ALL, function() coroutine.wrap(action)() end)
      end)

      it("can't be left by a yield", function()
        refusal("yield", coroutine.wrap(function() kerf.limit(ALL, function() action(coroutine.yield()) end) end))
        action()
      end)

      it("covers metamethods, callbacks and finalizers", function()
        refusal(words, kerf.limit, ALL, tostring, setmetatable({}, { __tostring = action }))
        refusal(words, kerf.limit, ALL, kerf.encode, x, "npy", { progress = action })
        local message
        local earlier = { support.finalized(function() message = select(2, pcall(action)) end) }
        kerf.limit(ALL, function()
          table.remove(earlier)
          support.settle()
        end)
        assert.matches(words, message, 1, true)
      end)
    end)
  end

  it("runs no metamethod of the limits, the results or an error", function()
    local ran = false
    local function note() ran = true end
    local trap = setmetatable({}, { __index = note, __pairs = note, __len = note, __tostring = note })
    kerf.scope(kerf.limit, trap, function() return trap end)
    pcall(kerf.scope, kerf.limit, ALL, error, trap)
    assert.is_false(ran)
  end)
end)
