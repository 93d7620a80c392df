-- Turns sound at any rate into what Whisper reads: 80 log-mel bands for each 10 ms, in clips of 30 seconds.
-- usage: lua5.4 whisper_features.lua sound.wav features.npy
local audio = require "kerf.audio"
local kerf = require "kerf"

local RATE, SIZE, HOP, CLIP = 16000, 400, 160, 480000
assert(arg[2], "usage: whisper_features.lua sound.wav features.npy")

local bank = audio.melbank { rate = RATE, size = SIZE, mels = 80 }
local to_features = kerf.pipeline({ kerf.spec({ CLIP }, "f64") }, function(clip)
  local power = audio.spectrogram(clip, { size = SIZE, hop = HOP })["1:-2"]
  local level = power:matmul(bank):maximum(1e-10):log10()
  return ((level:maximum(level:max() - 8) + 4) / 4):cast("f32"):transpose()
end)

local sound, details = kerf.load(arg[1], { dtype = "f32" })
local rate = assert(details).rate
local mono = audio.resample(sound:cast("f64"):mean(2), rate, RATE) -- f32 would blur bands 80 dB down

local features = kerf.writer(arg[2])
for first = 1, math.max(#mono, 1), CLIP do
  features:append(to_features(mono:crop({ first }, { CLIP })):unsqueeze(1)) -- silence fills the last clip
end
features:close()
print(kerf.inspect(arg[2]).spec)
