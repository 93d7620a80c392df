-- Tensors as plain Lua data, one element at a time: { shape =, dtype =, first element, second element, ... }.
local reference = {}

function reference.count(shape)
  local count = 1
  for _, size in ipairs(shape) do
    count = count * size
  end
  return count
end

-- A copy of a list, with one item replaced if `position` is given.
function reference.with(list, position, item)
  local copy = { table.unpack(list) }
  if position then copy[position] = item end
  return copy
end

function reference.inserted(list, position, item)
  local copy = reference.with(list)
  table.insert(copy, position, item)
  return copy
end

function reference.removed(list, position)
  local copy = reference.with(list)
  table.remove(copy, position)
  return copy
end

function reference.map(list, transform)
  local result = {}
  for i, item in ipairs(list) do
    result[i] = transform(item, i)
  end
  return result
end

-- `element` takes each index in row-major order, as a list that it may change.
function reference.build(shape, dtype, element)
  local array = { shape = shape, dtype = dtype }
  for position = 1, reference.count(shape) do
    local index, rest = {}, position - 1
    for axis = #shape, 1, -1 do
      index[axis], rest = rest % shape[axis] + 1, rest // shape[axis]
    end
    array[position] = element(index, position)
  end
  return array
end

-- Broadcasts: the index may have more axes than the array, and may pass an axis of size 1.
function reference.position(array, index)
  local position, extra = 0, #index - #array.shape
  for axis, size in ipairs(array.shape) do
    local i = size == 1 and 1 or index[axis + extra]
    assert(i >= 1 and i <= size, "the reference read outside its array")
    position = position * size + i - 1
  end
  return position + 1
end

function reference.at(array, index) return array[reference.position(array, index)] end

-- The array of `shape` whose element at each index is the source's at `locate(index)`.
function reference.gather(source, shape, locate)
  return reference.build(shape, source.dtype, function(index) return reference.at(source, locate(index)) end)
end

-- The elements at `positions` along one axis.
function reference.pick(source, axis, positions)
  return reference.gather(
    source,
    reference.with(source.shape, axis, #positions),
    function(index) return reference.with(index, axis, positions[index[axis]]) end
  )
end

function reference.range(first, last, step)
  local list = {}
  for i = first, last, step or 1 do
    list[#list + 1] = i
  end
  return list
end

function reference.reshape(source, shape)
  return reference.build(shape, source.dtype, function(_, position) return source[position] end)
end

function reference.select(source, axis, i)
  return reference.reshape(reference.pick(source, axis, { i }), reference.removed(source.shape, axis))
end

-- Consecutive pieces of the given sizes.
function reference.pieces(source, axis, sizes)
  local last = 0
  return reference.map(sizes, function(size)
    last = last + size
    return reference.pick(source, axis, reference.range(last - size + 1, last))
  end)
end

-- The elements of the line along `axis` that passes through `index`.
function reference.line(source, index, axis)
  return reference.map(
    reference.range(1, source.shape[axis]),
    function(i) return reference.at(source, reference.with(index, axis, i)) end
  )
end

function reference.broadcast_shape(a, b)
  if #a < #b then
    a, b = b, a
  end
  return reference.map(a, function(size, axis) return size == 1 and b[axis - #a + #b] or size end)
end

-- The elements of a nested table, in order.
function reference.flatten(nested, list)
  list = list or {}
  if type(nested) ~= "table" then
    list[#list + 1] = nested
    return list
  end
  for _, item in ipairs(nested) do
    reference.flatten(item, list)
  end
  return list
end

function reference.of(tensor)
  return reference.flatten(tensor:totable(), { shape = reference.with(tensor:shape()), dtype = tensor:dtype() })
end

return reference
