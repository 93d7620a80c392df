-- kerf's side of arithmetic.py. Each line of standard input is Lua code, and gets one line in answer.
local kerf = require "kerf"

local path, threads = arg[1], tonumber(arg[2])
if threads > 0 then kerf.threads(threads) end

local requests, inputs, step = { kerf = kerf }, {}, nil

function requests.input(position, shape, dtype)
  local file <close> = assert(io.open(path, "rb"))
  inputs[position] = kerf.frombytes(file:read "a", shape, dtype)
end

function requests.prepare(body, fused)
  local specs = {}
  for i, input in ipairs(inputs) do specs[i] = input:spec() end
  local call, x, y, z = fused and kerf.pipeline(specs, body) or body, table.unpack(inputs)
  step = function() return call(table.unpack({ x, y, z }, 1, #specs)) end
  inputs = {}
end

function requests.save()
  local file <close> = assert(io.open(path, "wb"))
  local result = step()
  assert(file:write((kerf.type(result) and result or kerf.tensor(result)):cast("f64"):bytes()))
end

-- Results are freed at once, as Python's are. As there, the first call is not timed.
function requests.time(_, calls)
  local start
  for call = 0, calls do
    if call == 1 then start = kerf.clock() end
    local result = step()
    if kerf.type(result) then result:free() end
  end
  return kerf.clock() - start
end

io.stdout:setvbuf "line"
for line in io.lines() do print(assert(load("return " .. line, "request", "t", requests))() or "done") end
