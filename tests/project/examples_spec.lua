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
end)
