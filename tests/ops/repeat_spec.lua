-- A repeated slice or split is answered from memory. Arguments in another form always go to the rule itself.
local kerf = require "kerf"

local function same_view(want, got)
  assert.same({ want:shape(), want:strides(), want:totable() }, { got:shape(), got:strides(), got:totable() })
  assert.is_true(got:shares(want))
end

describe("a repeated view", function()
  local grid = kerf.range(1, 144):reshape { 12, 12 }
  local sources = {
    grid, grid:transpose(), grid:flip(), grid:cast "u8", grid:cast "f64", grid["1:6"], grid["7:12"], grid[":, ::2"],
    grid:reshape { 12, 6, 2 }, grid:reshape { 6, 6, 1, 1, 1, 1, 4 }, grid[":, 1:0"],
  }

  it("is the same slice of any layout, in any order", function()
    local slices = {
      ["2:5"] = { { 2, 5 } }, ["2:6"] = { { 2, 6 } }, ["::-2"] = { { step = -2 } }, ["-1, new"] = { -1, "new" },
    }
    for _ = 1, 3 do
      for text, items in pairs(slices) do
        for _, t in ipairs(sources) do
          for _ = 1, 2 do same_view(t:slice(table.unpack(items)), t[text]) end
        end
      end
    end
  end)

  it("is the same pieces, whether they are alike or not", function()
    for _, name in ipairs { "split", "partition", "batches" } do
      for _, t in ipairs(sources) do
        for _, n in ipairs(name == "split" and { 1, 2, 3 } or { 1, 2, 3, 5 }) do
          for _, axis in ipairs { 1, 1, 2, 2 } do
            local want, got = t[name](t, n, axis, {}), t[name](t, n, axis)
            assert.same({ #want, getmetatable(want) }, { #got, getmetatable(got) })
            for i, piece in ipairs(want) do same_view(piece, got[i]) end
          end
        end
      end
    end
  end)

  it("is refused once the tensor is freed", function()
    local t = kerf.zeros { 4 }
    assert.same({ 2, 2 }, { #t["1:2"], #t:split(2) })
    t:free()
    assert.error_matches(function() return t["1:2"] end, "freed")
    assert.error_matches(function() return t:split(2) end, "freed")
  end)
end)
