-- A pipeline gives what its body gives, and refuses what its body refuses, whatever was unknown when it was described.
local expect = require "tests.support.expect"
local kerf = require "kerf"

local idiv = kerf.idiv

describe("a formula as a position", function()
  local BOUNDS = {
    function(n) return -(n - idiv(n, 2)) end,
    function(n) return idiv(n, 3) - n end,
    function(n) return n - idiv(n, 2) end,
    function(n) return -(n % 4) - 1 end,
    function(n) return n % 4 + 1 end,
    function(n) return 3 - n end,
    function(n) return n - 3 end,
    function(n, m) return n - m end,
    function(n, m) return m - n end,
    function(n, m) return -idiv(n, m) end,
    function(_, m) return idiv(m, 2) - m end,
    function(n, m) return 3 * m - n end,
  }

  it("has the sign that the body finds", function()
    for i, bound in ipairs(BOUNDS) do
      local function body(x, y)
        local at = bound(#x, #y)
        local tail = x:slice("?:", at)
        return tail, x:slice(":?", at), x:slice("::?", at), x:narrow(1, at, 1), kerf.ones { #tail }
      end
      local p = kerf.pipeline({ "i64[N]", "i64[M]" }, body)
      for _, sizes in ipairs { { 12, 5 }, { 23, 4 }, { 17, 9 } } do
        local x, y = kerf.range(1, sizes[1]), kerf.range(1, sizes[2])
        assert(pcall(expect.identical, { body(x, y) }, { p(x, y) }), "bound " .. i)
      end
    end
  end)

  it("gives a length where the sign is plain, and ? where it is not", function()
    local x, m = kerf.spec "f32[N]", #kerf.spec "f32[M]"
    expect.shaped("f32[N-N//2]", x:slice("?:", idiv(#x, 2) - #x))
    expect.shaped("f32[N-M]", x:slice(":?", #x - m))
    expect.shaped("f32[N-100000]", x:slice(":?", #x - 100000))
    expect.shaped("f32[M-100000]", x:slice(":?", m - 100000))
    expect.shaped("f32[?]", x:slice(":?", m - #x))
  end)
end)

describe("an empty batch", function()
  it("keeps the sizes that were found by division", function()
    local function body(x)
      local rows = x:view { -1, 3 }
      return x:reshape { #x, -1 }, rows:view { #x, -1, 3 }, rows:rearrange("(b t) c -> b (c t)", { b = #x })
    end
    local inner = kerf.pipeline({ "f32[B, T, 3]" }, body)
    local outer = kerf.pipeline({ "f32[?, 4, 3]" }, function(x) return inner(x) end)
    for _, p in ipairs { inner, outer } do
      expect.shaped("f32[0, 12] f32[0, 4, 3] f32[0, 12]", { p(kerf.zeros({ 0, 4, 3 }, "f32")) })
    end
  end)

  it("is refused where the size really could be anything", function()
    local p = kerf.pipeline({ "f64[N]", "f64[M]" }, function(x, y) return x:reshape { #y, -1 } end)
    expect.refusal("could be anything", function() p(kerf.zeros { 0 }, kerf.zeros { 0 }) end)
    expect.refusal("could be anything", function() kerf.zeros({ 0, 4 }):reshape { 0, -1 } end)
  end)
end)

describe("a number given at the call", function()
  local x = kerf.tensor({ 0, 7, 255 }, "u8")

  local function outcome(call, ...)
    local ok, result = pcall(call, ...)
    return ok and expect.fingerprint(result) or "refused: " .. result:match ".*%a: (.*)$"
  end

  it("gives the result or the words that a literal does", function()
    local bodies = {
      function(t, k) return t:cast "i32" ^ k end,
      function(t, k) return t + k end,
      function(t, k) return t:idiv(k) end,
      function(t, k) return t % k end,
      function(t, k) return t:clamp(k) end,
      function(t, k) return t:clamp(nil, k) end,
      function(t, k) return kerf.where(t:gt(3), t, k) end,
      function(t, k) return t:crop({ k }, { 2 }) end,
      function(t, k) return t:narrow(1, k, 2) end,
      function(t, k) return t:take(k) end,
      function(t, k) return t:pad({ { 1, 1 } }, { value = k }) end,
    }
    for name in ("eq ne lt le gt ge"):gmatch "%S+" do
      bodies[#bodies + 1] = function(t, k) return t[name](t, k) end
      bodies[#bodies + 1] = function(t, k) return t[name](k, t) end
    end
    for i, body in ipairs(bodies) do
      local given = kerf.pipeline({ "u8[3]", "integer" }, body)
      for _, k in ipairs { 0, 1, 2, 7, -1, 255, 256, -300, math.floor(2 ^ 40), math.mininteger } do
        local function literal() return kerf.pipeline({ "u8[3]" }, function(t) return body(t, k) end)(x) end
        assert.equal(outcome(literal), outcome(given, x, k), ("body %d with %s"):format(i, k))
        assert.equal(outcome(literal), outcome(body, x, k), ("body %d with %s"):format(i, k))
      end
    end
  end)

  it("must be whole to be a position", function()
    local crop = kerf.pipeline({ "u8[3]", "number" }, function(t, k) return t:crop({ k }, { 2 }) end)
    expect.refusal("the origin must be a whole number, not 1.5", function() crop(x, 1.5) end)
  end)

  it("can't divide another by zero", function()
    local p = kerf.pipeline({ "integer", "integer", "integer" }, function(a, b, c) return a:idiv(b), a % c end)
    expect.refusal("attempt to perform 'n//0'", function() p(1, 0, 1) end)
    expect.refusal("attempt to perform 'n%%0'", function() p(1, 1, 0) end)
  end)
end)

it("checks formulas after 70,000 others", function()
  local n = #kerf.spec "f32[Many]"
  for i = 1, 70000 do
    local _ = n + i
  end
  local pair = kerf.pipeline({ "f64[Last]", "f64[Last+1]" }, function(a, b) return a:sum() + b:sum() end)
  expect.refusal("Last+1 comes to 6", function() pair(kerf.ones { 5 }, kerf.ones { 50 }) end)
end)
