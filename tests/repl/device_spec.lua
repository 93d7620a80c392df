local emulated = require "tests.driver.emulated"
local shell = require "tests.support.shell"

local SCRIPT = [[
  local kerf, picture = require "kerf", require "kerf.picture"
  local function everything(t)
    local parts = { tostring(t), tostring(t:split(2)), tostring(t:describe()), picture.render(t), picture.render(t[2]) }
    return table.concat(parts) .. picture.histogram(t)
  end
  local t = kerf.range(1, 600, 1, "f32"):reshape { 20, 30 }:clone()
  t:set(2, 2, 0 / 0)
  print(everything(t:to "cuda"):gsub(" on cuda:0", ""):gsub("cuda:0", "cpu") == everything(t))
]]

it("a tensor on a GPU prints, describes and draws as it does on the CPU #cuda", function()
  assert.equal("true", emulated.lua("-e " .. shell.quote(SCRIPT)).output)
end)
