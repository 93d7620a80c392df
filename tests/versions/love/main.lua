-- kerf with LÖVE's real Data, channels and threads. It needs no window.
local kerf = require "kerf"

local function spec(t) return tostring(t:spec()) end

local checks = {}

function checks.images_and_sounds_have_their_own_layout()
  local image = love.image.newImageData(3, 2, "rgba32f")
  image:setPixel(2, 1, 0.5, 0, 0, 1)
  assert(spec(kerf.borrow(image)) == "f32[2, 3, 4]" and kerf.borrow(image):get(2, 3, 1) == 0.5)
  local sound = love.sound.newSoundData(5, 8000, 16, 2)
  kerf.borrow(sound):set(5, 2, 32767)
  assert(spec(kerf.borrow(sound)) == "i16[5, 2]" and sound:getSample(4, 2) == 1)
  assert(not pcall(kerf.borrow, sound, { 21 }, "u8"))
end

function checks.memory_outlasts_release()
  local data = love.data.newByteData(2 ^ 26)
  local t = kerf.borrow(data)
  data:release()
  collectgarbage()
  assert(t:fill(1):sum() == 2 ^ 26)
end

function checks.files_decode()
  local png = love.image.newImageData(3, 2):encode "png"
  assert(spec(kerf.decode(png)) == "u8[2, 3, 4]" and kerf.decode(png:getString(), png:getSize()))
  assert(kerf.decode(love.filesystem.newFileData("a,b\n1,2\n", "table.csv")):sum() == 3)
  assert(select(2, pcall(kerf.decode, love.filesystem.read "absent.png")):find "absent.png")
end

function checks.channels_refuse_userdata()
  local t, channel = kerf.ones({ 4 }, "u8"), love.thread.newChannel()
  local structs, pipeline = t:structs { { "a", "u8" } }, kerf.pipeline({ t }, t.neg)
  for _, value in ipairs { t, t[":"], t:spec(), kerf.random(7), structs, pipeline } do
    assert(not pcall(channel.push, channel, value))
    assert(not pcall(channel.push, channel, { value }))
  end
end

function checks.tickets_cross_threads_and_outlive_them()
  local t, channel = kerf.zeros { 1000 }, love.thread.newChannel()
  local thread = love.thread.newThread [[
    local kerf, ticket, channel = require "kerf", ...
    channel:push((kerf.attach(ticket):fill(2) + 1):share())
  ]]
  thread:start(t:share(), channel)
  thread:wait()
  assert(not thread:getError(), thread:getError())
  assert(t:sum() == 2000 and kerf.attach(channel:pop()):sum() == 3000)
end

local passed = 0
for _, check in pairs(checks) do
  check()
  passed = passed + 1
end
print(passed .. " passed, 0 failed")
love.event.quit()
