-- kerf's side of peers.py. It answers as peer.py does, and leaves its results to the collector as a script would.
local json = require "cjson"
local kerf = require "kerf"

local folder, step = arg[1], nil

local function prepare(request)
  local names, inputs, specs = table.concat(request.names, ", "), {}, {}
  for i, name in ipairs(request.names) do
    inputs[i] = kerf.load(("%s/%s.npy"):format(folder, name))
    if request.indices[i] then inputs[i] = inputs[i] + 1 end
    specs[i] = inputs[i]:spec()
  end
  local source = ("local kerf, audio = ... return function(%s) return %s end"):format(names, request.code)
  local body = assert(load(source))(kerf, require "kerf.audio")
  local call, x, y, z = request.fused and kerf.pipeline(specs, body) or body, table.unpack(inputs)
  if z then return function() return call(x, y, z) end end
  return y and function() return call(x, y) end or function() return call(x) end
end

local function flatten(result)
  if type(result) ~= "table" then return (kerf.type(result) and result or kerf.tensor(result)):flatten() end
  for i, piece in ipairs(result) do result[i] = piece:flatten() end
  return kerf.concat(result)
end

io.stdout:setvbuf "line"
for line in io.lines() do
  local request = json.decode(line)
  if request.code then
    step = prepare(request)
    kerf.save(folder .. "/result.npy", flatten(step()))
    collectgarbage()
  end
  step()
  local start = kerf.clock()
  for _ = 1, request.calls do step() end
  print(kerf.clock() - start)
end
