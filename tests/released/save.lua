-- Runs under the release: saves each sample in the folder given.
local kerf = require "kerf"
local folder = ...

for _, sample in ipairs(dofile "tests/released/samples.lua") do
  local path = folder .. "/" .. sample.name
  if sample.name == "batches.npy" then
    kerf.writer(path):append(sample.value["1:7"]):append(sample.value["8:"]):close()
  else
    kerf.save(path, sample.value, sample.save)
  end
  -- JPEG loses detail, so the pixels to expect are those that the release reads.
  if sample.save.quality then assert(io.open(path .. ".pixels", "wb")):write(kerf.load(path):bytes()):close() end
end
