local expect = require "tests.support.expect"
local kerf = require "kerf"
local shell = require "tests.support.shell"

local function run(name, arguments, ...)
  return shell.run(shell.lua .. " examples/" .. name .. ".lua " .. arguments, ...)
end

local function in_folder(test)
  return function()
    local folder <close> = shell.folder()
    test(folder.path .. "/")
  end
end

local function needing(format) return kerf.features()[format] and it or pending end

describe("the examples", function()
  it("run on input of their own", function() assert.matches("with the same bits", run("demo", "")) end)

  needing "png"("cut the centres of photos of any size and mode into a shard", in_folder(function(folder)
    local wide = kerf.random(2):integers(0, 255, { 256, 300, 3 }, "u8")
    kerf.save(folder .. "wide.png", wide)
    kerf.save(folder .. "grey.png", kerf.full({ 90, 31, 1 }, 77, "u8"))
    run("imagenet_shards", "%s %s %s", folder .. "plain", folder .. "wide.png", folder .. "grey.png")
    local shard = kerf.load(folder .. "plain-00001.npy")
    expect.shaped("u8[2, 3, 224, 224]", shard)
    assert.is_true(shard[1]:equals(wide["17:240, 39:262"]:permute { 3, 1, 2 }))
    assert.is_true(shard[2]:eq(77):all())
    run("imagenet_shards", "--augment %s %s %s", folder .. "varied", folder .. "wide.png", folder .. "wide.png")
    shard = kerf.load(folder .. "varied-00001.npy")
    assert.is_false(shard[1]:equals(shard[2]))
  end))

  needing "wav"("find a tone's mel band, and the silence after it", in_folder(function(folder)
    local tone = (kerf.range(1.0, 22050) * (2 * math.pi * 1000 / 22050)):sin() * 20000
    kerf.save(folder .. "tone.wav", kerf.stack({ tone, tone }, 2):cast "i16", { rate = 22050 })
    run("whisper_features", "%s %s", folder .. "tone.wav", folder .. "features.npy")
    local features = kerf.load(folder .. "features.npy")
    expect.shaped("f32[1, 80, 3000]", features)
    assert.equal(27, features["1, :, 50"]:argmax()) -- 1,000 Hz is 15 mels, and the bands are 0.5586 apart
    assert.near(features:max() - 2, features["1, :, 200:"]:max(), 1e-6)
  end))

  it("stir a fluid that does not compress, without allocating", in_folder(function(folder)
    assert.matches(" 0 buffers", run("fluid", "32 20 %s", folder .. "state.safetensors"))
    local state = kerf.load(folder .. "state.safetensors")
    local function slope(component, axis)
      local v = state.velocity:select(3, component)
      return v:roll(-1, axis) - v:roll(1, axis)
    end
    assert((slope(1, 1) + slope(2, 2)):std() < 0.1 * (slope(1, 2) - slope(2, 1)):std())
    assert(state.dye:min() >= 0 and state.dye:max() <= 1 and state.dye[16]:std() > 0.05)
  end))
end)
