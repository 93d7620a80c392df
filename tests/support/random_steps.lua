-- The steps that random pipelines are made of. Each gives the source of an expression, or nothing if it can't apply.
-- `s` has the choices `d`, the tensor `x` with its `name` and `shape`, and ways to find other operands.
local elements = require "tests.support.elements"
local reference = require "tests.support.reference"

local function list(items) return "{ " .. table.concat(items, ", ") .. " }" end

-- A step along one axis. `write` takes the axis as written, its size, and its number.
local function along(write)
  return function(s)
    if #s.shape == 0 then return nil end
    local axis, written = s.d:position(#s.shape)
    return write(s, written, s.shape[axis], axis)
  end
end

local function leading(s, item) return list(s.d:list(s.d:integer(0, math.min(#s.shape, 2)), item)) end
local function piece(s, count)
  return (s.d:one_in(3) and ", { copy = true })[%d]" or ")[%d]"):format(s.d:integer(1, count))
end
local function mode(s) return s.d:pick { "{}", '{ mode = "edge" }', '{ mode = "reflect" }', '{ mode = "wrap" }' } end

local function divisor(d, size)
  local count = d:integer(1, 4)
  return size % count == 0 and count or 1
end

local function slice_item(d, size)
  if size == 0 or d:one_in(3) then return d:pick { ":", ":", "::-1", "::2", "new, :" } end
  local low, written = d:position(size)
  local high = d:integer(low, size)
  return d:pick {
    tostring(written),
    written .. ":",
    ("%d:%d:2"):format(low, high),
    ("%d:%d:-1"):format(high - size - 1, written),
  }
end

local views, copies, exact, rounded, others = {}, {}, {}, {}, {}

function views.slice(s)
  return ('%s:slice "%s"'):format(
    s.name,
    table.concat(reference.map(s.shape, function(size) return slice_item(s.d, size) end), ", ")
  )
end
function views.permute(s) return ("%s:permute %s"):format(s.name, list(s.d:permutation(#s.shape))) end
function views.unsqueeze(s) return ("%s:unsqueeze(%d)"):format(s.name, s.d:integer(1, #s.shape + 1)) end
function views.broadcast(s)
  return ("%s:broadcast { %d, table.unpack(%s:shape()) }"):format(s.name, s.d:integer(1, 9), s.name)
end
function views.reshape(s) return ("%s:reshape { %d, -1 }"):format(s.name, divisor(s.d, s.x:count())) end
function views.tiles(s)
  return ("%s:tiles %s"):format(s.name, leading(s, function(axis) return s.d:integer(1, s.shape[axis] // 2 + 1) end))
end
function views.rearrange(s)
  if #s.shape < 2 then return nil end
  local target = s.d:pick { "(b p) ... a", "a (... b) p", "p (a b) ..." }
  return ('%s:rearrange("(a p) ... b -> %s", { p = %d })'):format(s.name, target, divisor(s.d, s.shape[1]))
end
views.flip = along(function(s, axis) return ("%s:flip(%d)"):format(s.name, axis) end)
views.flatten = along(function(s, axis) return ("%s:flatten(%d)"):format(s.name, axis) end)
views.squeeze = along(function(s, axis, size) return size == 1 and ("%s:squeeze(%d)"):format(s.name, axis) end)
views.select = along(
  function(s, axis, size)
    return size > 0 and ("%s:select(%d, %s)"):format(s.name, axis, s.integer(s.d:integer(1, size)))
  end
)
views.narrow = along(function(s, axis, size)
  local length = s.d:integer(size // 2, size)
  return ("%s:narrow(%d, %s, %d)"):format(s.name, axis, s.integer(s.d:integer(1, size - length + 1)), length)
end)
views.windows = along(
  function(s, axis, size)
    return ("%s:windows(%d, %d, %d)"):format(s.name, s.d:integer(1, size // 2 + 1), s.d:integer(1, 3), axis)
  end
)
views.split = along(function(s, axis, size)
  local count = divisor(s.d, size)
  if s.d:one_in(2) then return ("%s:split(%d, %d%s"):format(s.name, count, axis, piece(s, count)) end
  return ("%s:split({ %d, -1 }, %d%s"):format(s.name, s.d:integer(size // 3, size - size // 3), axis, piece(s, 2))
end)
views.partition = along(
  function(s, axis)
    return ("%s:partition(%s, %d%s"):format(s.name, s.d:pick { "2", "3", "{ 0.7, 0.3 }" }, axis, piece(s, 2))
  end
)

function copies.clone(s) return s.name .. s.d:pick { ":clone()", ":contiguous()" } end
function copies.stack(s) return ("kerf.stack({ %s, %s }, %d)"):format(s.name, s.twin(), s.d:position(#s.shape + 1)) end
function copies.tile(s)
  return ("%s:tile %s"):format(s.name, list(s.d:list(#s.shape, function() return s.d:integer(1, 2) end)))
end
function copies.pad(s)
  local widths = leading(s, function() return list { s.d:integer(0, 3), s.d:integer(0, 3) } end)
  return ("%s:pad(%s, %s)"):format(s.name, widths, s.d:one_in(5) and "{ value = " .. s.integer(1) .. " }" or mode(s))
end
function copies.crop(s)
  local sizes = {}
  local origin = leading(s, function(axis)
    sizes[axis] = s.d:integer(1, 6)
    return s.integer(s.d:integer(-3, s.shape[axis] + 2))
  end)
  return ("%s:crop(%s, %s, %s)"):format(s.name, origin, list(sizes), mode(s))
end
copies.concat = along(function(s, axis) return ("kerf.concat({ %s, %s }, %d)"):format(s.name, s.twin(), axis) end)
copies.regroup = along(function(s, axis) return ("kerf.concat(%s:partition(3, %d), %d)"):format(s.name, axis, axis) end)
copies.roll = along(function(s, axis) return ("%s:roll(%d, %d)"):format(s.name, s.d:integer(-7, 7), axis) end)
copies.take = along(function(s, axis, size)
  local indices = size > 0 and s.d:list(s.d:integer(1, 5), function() return select(2, s.d:position(size)) end)
  return indices and ("%s:take(%s, %d)"):format(s.name, list(indices), axis)
end)

local function method(names, operand)
  return function(s) return ("%s:%s(%s)"):format(s.name, s.d:pick(names), operand and s.operand() or "") end
end

local function reduction(names)
  return along(function(s, axis)
    local axes = s.d:pick { axis, axis, axis, "nil", #s.shape > 1 and "{ 1, -1 }" or "{}" }
    return ("%s:%s(%s, { keepdims = %s })"):format(s.name, s.d:pick(names), axes, s.d:one_in(3))
  end)
end

function exact.cast(s) return ('%s:cast "%s"'):format(s.name, s.d:one_in(2) and "f32" or s.d:dtype()) end
function exact.wrap(s) return ('%s:cast("%s", { wrap = true })'):format(s.name, s.d:pick(elements.INTEGERS)) end
function exact.operator(s)
  local pattern = s.d:one_in(2) and "%s " .. s.d:pick { "+", "-", "*", "/" } .. " %s" or "%s + %s"
  if s.d:one_in(3) then return pattern:format(s.operand(), s.name) end
  return pattern:format(s.name, s.operand())
end
function exact.where(s) return ("kerf.where(%s:gt(1), %s, %s)"):format(s.name, s.operand(), s.name) end
function exact.clamp(s) return ("%s:clamp(%s, %s)"):format(s.name, s.d:pick { "nil", "0", "2" }, s.operand()) end
exact.binary = method({ "add", "mul", "idiv", "mod", "minimum", "maximum", "band", "bxor", "lt", "ge", "eq" }, true)
exact.unary = method { "neg", "abs", "sqrt", "floor", "ceil", "round", "isnan", "bnot" }
exact.extreme = reduction { "min", "max", "argmin", "argmax", "any", "all" }

rounded.series = method { "exp", "log", "sin", "cos", "tanh" }
rounded.pow = method({ "pow" }, true)
rounded.total = reduction { "sum", "sum", "mean", "std", "var" }

others.line = along(function(s, axis) return ("%s:%s(%d)"):format(s.name, s.d:pick { "cumsum", "argsort" }, axis) end)
others.onehot = along(
  function(s, axis, _, number) return ("%s:argmax(%d):onehot(%s:size(%d))"):format(s.name, axis, s.name, number) end
)
function others.matmul(s) return #s.shape > 1 and ("%s:matmul(%s:transpose())"):format(s.name, s.twin()) end
function others.filter(s)
  return #s.shape > 0 and ("%s:filter(%s:unsqueeze(-1):flatten(2):gt(3):any(2))"):format(s.name, s.name)
end
function others.resize(s)
  local sizes = leading(s, function() return s.d:integer(1, 7) end)
  return ('%s:resize(%s, { mode = "%s" })'):format(s.name, sizes, s.d:pick { "linear", "nearest" })
end

local order, grids = {}, {}

local function one_result(s, count, call) return ("({ %s })[%d]"):format(call, s.d:integer(1, count)) end
local function border(s) return s.d:pick { '"constant"', '"edge"', '"reflect"', '"wrap"' } end

order.sort = along(function(s, axis)
  return ("%s:sort(%d, { descending = %s })"):format(s.name, axis, s.d:one_in(2))
end)
order.topk = along(function(s, axis, size)
  local call = ("%s:topk(%d, %d, { smallest = %s })"):format(s.name, s.d:integer(0, size), axis, s.d:one_in(2))
  return one_result(s, 2, call)
end)
order.statistic = reduction { "median", "prod", "norm" }
order.quantile = along(function(s, axis)
  local fractions = s.d:pick { "0.3", "{ 0, 0.75 }" }
  return ("%s:quantile(%s, %d, { skipnan = %s })"):format(s.name, fractions, axis, s.d:one_in(2))
end)
order.neighbours = along(function(s, axis, size)
  return ("%s:%s(%d)"):format(s.name, size > 0 and s.d:one_in(2) and "diff" or "softmax", axis)
end)
order.rolling = along(function(s, axis, size)
  local length, how = s.d:integer(1, size // 2 + 1), s.d:pick { "sum", "mean", "max" }
  return ('%s:rolling(%d, "%s", %d)'):format(s.name, length, how, axis)
end)
order.gather = along(function(s, axis)
  return ("%s:gather(%s:argsort(%d), %d)"):format(s.name, s.twin(), axis, axis)
end)
order.scatter = along(function(s, axis, size)
  local indices = size > 0 and list(s.d:list(size, function() return s.d:integer(1, size) end))
  local how = s.d:pick { "sum", "min", "max" }
  return indices and ('%s:scatter(%s, %s, %d, { reduce = "%s" })'):format(s.name, indices, s.twin(), axis, how)
end)
function order.searchsorted(s) return ("%s:flatten():sort():searchsorted(%s)"):format(s.name, s.operand()) end
function order.unique(s) return one_result(s, 3, s.name .. ":unique()") end
function order.nonzero(s) return ("%s:gt(2):nonzero()"):format(s.name) end
function order.bincount(s)
  return ('(%s:gt(2):cast "i32" + 1):bincount(3, { weights = %s })'):format(s.name, s.twin())
end
function order.histogram(s)
  local bins = s.d:pick { "4", "3, { range = { 0, 5 } }", "{ 0, 1, 9 }" }
  return one_result(s, 2, ("%s:histogram(%s)"):format(s.name, bins))
end

function grids.blur(s) return ("%s:blur(%s, { border = %s })"):format(s.name, s.d:pick { 0.5, 2 }, border(s)) end
function grids.convolve(s)
  local kernel = s.d:pick { "{ 1, 2, -1 }", "{ { 0.5, 1 }, { 2, 0 } }" }
  return ("%s:convolve(%s, { border = %s })"):format(s.name, kernel, s.d:one_in(4) and '"valid"' or border(s))
end
function grids.sample(s) return ("%s:sample(%s:unsqueeze(-1), { border = %s })"):format(s.name, s.twin(), border(s)) end
function grids.warp(s)
  return ("%s:warp({ { 0.8, 0.3, 0 }, { -0.2, 1, 1 } }, { 3, 4 }, { border = %s })"):format(s.name, border(s))
end
function grids.cubic(s) return ('%s:resize({ %d }, { mode = "cubic" })'):format(s.name, s.d:integer(1, 9)) end
function grids.lerp(s) return ("%s:lerp(%s, %s)"):format(s.name, s.twin(), s.operand()) end
grids.fourier = along(function(s, _, size, axis)
  local after = s.d:pick { "", (":fft(%d)"):format(axis), (":irfft(%d, %d)"):format(size + s.d:integer(0, 2), axis) }
  return ("%s:rfft(%d)%s"):format(s.name, axis, after)
end)

-- Only the results of the last four groups may differ from one device to another.
return {
  views = views, copies = copies, exact = exact,
  rounded = rounded, others = others, order = order, grids = grids,
}
