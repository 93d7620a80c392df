local kerf = require "kerf"
local support = require "tests.files.support"

local function run(arguments) return support.in_folder('lua5.4 "$root/examples/split_heads.lua" ' .. arguments) end

local function assert_heads(weight, heads)
  local size = weight:size(2) // 3 // heads
  for part, name in ipairs { "q", "k", "v" } do
    local saved = kerf.load(support.path(name .. ".npy"))
    assert.equal(heads, #saved)
    for head = 1, heads do
      support.assert_equal(weight:narrow(2, ((part - 1) * heads + head - 1) * size + 1, size), saved[head])
    end
  end
end

support.describe("examples/split_heads.lua", "safetensors", function()
  local weight = support.sample { 5, 72 }

  it("makes its own input", function()
    assert.matches("v\tf32[12, 768, 64]\t./v.npy", (run ""), 1, true)
    assert_heads(kerf.range(1, 768 * 2304, 1, "f32"):view { 768, 2304 }, 12)
  end)

  it("takes a .npy", function()
    kerf.save(support.path "weight.npy", weight)
    run "weight.npy"
    assert_heads(weight, 12)
  end)

  it("takes one layer of a model", function()
    local model = { ["h.0.attn.c_attn.weight"] = weight:flip(), ["h.1.attn.c_attn.weight"] = weight }
    kerf.save(support.path "model.safetensors", model)
    run "model.safetensors . 4 1"
    assert_heads(weight, 4)
    local refusal = "model.safetensors has no tensor h.2.attn.c_attn.weight\n"
    assert.same({ refusal, false }, { run "model.safetensors . 4 2" })
  end)
end)
