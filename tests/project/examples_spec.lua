local expect = require "tests.support.expect"
local kerf = require "kerf"
local shell = require "tests.support.shell"

local function run(name, first, second)
  local arguments = second and " %s %s" or ""
  return shell.run(shell.lua .. " examples/" .. name .. ".lua" .. arguments, first, second)
end

describe("the examples", function()
  it("run on input of their own", function()
    assert.matches("with the same bits", run "demo")
    assert.matches("1 pass.*f32%[8, 196, 768%]", run "image_patches")
    assert.matches("train f32[63, 50, 3], validation f32[15, 50, 3]", run "sensor_windows", 1, true)
  end)

  it("put each pixel of an image's centre in its patch", function()
    local folder <close> = shell.folder()
    local images = kerf.random(2):integers(0, 255, { 2, 228, 231, 3 }):cast "u8"
    kerf.save(folder.path .. "/images.npy", images)
    run("image_patches", folder.path .. "/images.npy", folder.path .. "/patches.npy")
    local patches = kerf.load(folder.path .. "/patches.npy")
    for y = 0, 223, 13 do
      for x = 0, 223, 7 do
        local green = patches:get(2, y // 16 * 14 + x // 16 + 1, (y % 16 * 16 + x % 16) * 3 + 2)
        assert.near((images:get(2, y + 3, x + 4, 2) / 255 - 0.456) / 0.224, green, 1e-5)
      end
    end
  end)

  it("keep validation rows and gaps out of the training windows", function()
    local folder <close> = shell.folder()
    local readings = kerf.range(1.0, 501):unsqueeze(2):tile { 1, 2 }
    readings:set(501, 2, 0 / 0)
    kerf.save(folder.path .. "/readings.npy", readings)
    run("sensor_windows", folder.path .. "/readings.npy", folder.path .. "/windows.safetensors")
    local sets = kerf.load(folder.path .. "/windows.safetensors")
    local function first_rows(windows) return (windows[":, 1, 1"] * sets.deviation[1] + sets.mean[1]):round() end
    local train = first_rows(sets.train)
    expect.values({ 200.5, 200.5 }, sets.mean)
    expect.values(kerf.range(1, 351, 25), train:take(train:argsort()))
    expect.values({ 401, 426, 451 }, first_rows(sets.validation))
  end)

  it("move particles as a plain loop does, without allocating", function()
    local random, total = kerf.random(1), 0
    local position, velocity = random:uniform({ 5, 3 }, "f32") * 10, random:normal({ 5, 3 }, "f32")
    for i = 1, 5 do
      local y, speed = position:get(i, 2), velocity:get(i, 2)
      for _ = 1, 100 do
        speed = speed - 9.81 / 60
        y = y + speed / 60
        if y < 0 or y > 10 then
          y, speed = y < 0 and 0 or 10, speed * -0.8
        end
      end
      total = total + y
    end
    local output = run("particles", "5", "100")
    assert.near(total / 5, tonumber(output:match "mean height ([%d.]+)"), 1e-3)
    assert.matches(" 0 buffers", output)
  end)
end)
