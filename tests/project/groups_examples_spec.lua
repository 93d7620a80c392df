local expect = require "tests.support.expect"
local kerf = require "kerf"
local shell = require "tests.support.shell"

describe("the example on tables", function()
  it("summarises each category, and marks its latest rows", function()
    local path = os.tmpname()
    finally(function() shell.run("rm -f %s %s %s", path, path .. ".csv", path .. "-marked.csv") end)
    local lines = { "Sales by shop", "", "day;shop;sales" }
    for day = 10, 1, -1 do
      table.insert(lines, ("2024-03-%02d;north;%d,5"):format(day, day))
      if day <= 5 then table.insert(lines, ("2024-04-%02d;south;%s"):format(6 - day, day == 2 and "" or day * 10)) end
    end
    shell.write(path .. ".csv", table.concat(lines, "\r\n"))
    local command = shell.lua .. " examples/table_groups.lua %s day shop sales %s"
    local summary = kerf.decode(shell.run(command, path .. ".csv", path .. "-marked.csv"), "tsv", { named = true })
    assert.same({ "north", "south" }, summary.category)
    local want = { { 10, 5 }, { 0, 1 }, { 6, 32.5 }, { 3.75, 25 }, { 6, 35 }, { 8.25, 42.5 } }
    expect.values(want, { table.unpack(summary, 2) })
    local marked = kerf.load(path .. "-marked.csv", { named = true })
    expect.values({ 10.5, 9.5, 10 }, marked.sales:filter(marked.test))
  end)
end)

describe("the boids", function()
  it("steer as a loop over all pairs does", function()
    local flock, random, count, dt = dofile "examples/love/flock.lua", kerf.random(4), 300, 0.05
    local position = random:uniform({ 2, count }, "f32") * 6 + { { 0 }, { flock.SIDE - 6 } }
    local velocity = random:normal({ 2, count }, "f32") * 3
    local got, p, v = { flock.step(position, velocity, dt) }, position:totable(), velocity:totable()
    local function cells_apart(i, k, axis) return math.abs(math.floor(p[axis][i]) - math.floor(p[axis][k])) end
    for i = 1, count do
      for axis = 1, 2 do
        local neighbours, pull, push = 0, 0, 0
        for k = 1, count do
          local apart, offset = math.max(cells_apart(i, k, 1), cells_apart(i, k, 2)), p[axis][k] - p[axis][i]
          if apart <= 1 then
            neighbours, pull = neighbours + 1, pull + 2 * offset + 3 * (v[axis][k] - v[axis][i])
          end
          if apart == 0 then push = push - 1.5 * offset end
        end
        local thrust = (6 - math.sqrt(v[1][i] ^ 2 + v[2][i] ^ 2)) * v[axis][i]
        local heading = v[axis][i] + (pull / neighbours + push + thrust) * dt
        local moved = p[axis][i] + heading * dt
        local inside = math.max(0, math.min(moved, flock.SIDE - 0.001))
        assert.near(inside, got[1]:get(axis, i), 1e-4)
        assert.near(inside == moved and heading or -heading, got[2]:get(axis, i), 1e-3)
      end
    end
  end)

  it("fly without allocating", function()
    assert.matches("^10000 boids, 20 frames.* 0 buffers", shell.run(shell.lua .. " examples/boids.lua 10000 20"))
  end)
end)
