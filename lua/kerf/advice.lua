-- What to say when a script asks a tensor for a method that it lacks.
local advice = {}

-- kerf's equivalent, then the names that NumPy, PyTorch, TensorFlow and Torch7 have for it.
local EQUIVALENTS = {
  ["t:clone(), or t:assign(source) to copy into t"] = "copy",
  ["t:clone()"] = "detach identity",
  ["t:assign(source)"] = "copy_ copyto",
  ["t:partition(n), or t:split(n) for equal pieces"] = "chunk array_split tensor_split",
  ["t:split(n, axis)"] = "hsplit vsplit dsplit split_with_sizes",
  ["t:unstack(axis)"] = "unbind",
  ["t:cast(dtype)"] = "astype type type_as typeas to_dtype float double half int long short byte char bool",
  ["t:permute(axes)"] = "moveaxis movedim rollaxis",
  ["t:transpose()"] = "t mt swapaxes swapdims",
  ["t:unsqueeze(axis)"] = "expand_dims expanddims newaxis",
  ["t:broadcast(shape)"] = "expand expand_as expandas broadcast_to",
  ["t:flatten()"] = "ravel flat",
  ["t:reshape(shape)"] = "unflatten reshape_as view_as viewas",
  ["t:flip(axis)"] = "reverse fliplr flipud",
  ["t:tile(repeats)"] = "repeat repeattensor",
  ["t:windows(size, step, axis)"] = "unfold sliding_window_view",
  ["t:slice(expression)"] = "strided_slice",
  ["t:take(indices, axis)"] = "index index_select",
  ["t:gather(indices, axis)"] = "take_along_axis take_along_dim",
  ["t:put(indices, values, axis)"] = "index_put index_copy indexcopy",
  ['t:scatter(indices, values, axis, { reduce = "sum" })'] = "index_add indexadd segment_sum",
  ["t:filter(mask, axis)"] = "compress masked_select maskedselect boolean_mask",
  ["kerf.where(mask, a, b)"] = "where masked_fill maskedfill",
  ["kerf.concat(list, axis)"] = "cat concat concatenate append hstack vstack",
  ["kerf.stack(list, axis)"] = "stack",
  ["kerf.save(path, t)"] = "save tofile dump",
  ["t:rank()"] = "dim ndim ndimension",
  ["t:count()"] = "numel nelement",
  ["#t"] = "len length",
  ["t:strides(), in bytes"] = "stride",
  ["t:totable()"] = "tolist to_list numpy",
  ["t:bytes()"] = "tobytes tostring data",
  ["t:contiguous()"] = "ascontiguousarray",
  ['t:to "cuda"'] = "cuda gpu",
  ['t:to "cpu"'] = "cpu",
  ["t:fill(0)"] = "zero zero_",
  ["t:clamp(low, high)"] = "clip clip_by_value relu",
  ["a:matmul(b)"] = "dot mm bmm mv",
  ["a:mul(b)"] = "multiply cmul",
  ["a:sub(b)"] = "subtract csub",
  ["a:div(b)"] = "divide true_divide cdiv",
  ["a:idiv(b)"] = "floor_divide",
  ["a:mod(b)"] = "remainder fmod",
  ["a:pow(b)"] = "power square cpow",
  ["a:equals(b) for one answer, or a:eq(b) for a mask"] = "equal array_equal",
  ["t:bitcast(dtype)"] = "view_dtype reinterpret reinterpret_cast",
  ["kerf.random(seed):choice(t)"] = "multinomial choice",
  ["t:asin()"] = "arcsin",
  ["t:acos()"] = "arccos",
  ["t:atan()"] = "arctan",
  ["y:atan2(x)"] = "arctan2",
  ["t:sigmoid()"] = "expit logistic",
  ["t:shl(count)"] = "left_shift bitwise_left_shift lshift",
  ["t:shr(count)"] = "right_shift bitwise_right_shift rshift",
  ["t:abs():eq(math.huge)"] = "isinf",
  ["(t:exp() - (-t):exp()) / 2"] = "sinh",
  ["(t:exp() + (-t):exp()) / 2"] = "cosh",
  ["(t + t:hypot(1)):log()"] = "asinh arcsinh",
  ["(t + (t * t - 1):sqrt()):log()"] = "acosh arccosh",
  ["(t:log1p() - (-t):log1p()) / 2"] = "atanh arctanh",
  ["1 - t:erf(), which loses the far tail"] = "erfc",
  ["2 ^ t"] = "exp2",
  ["1 / t:sqrt()"] = "rsqrt",
  ["a:lt(b)"] = "less",
  ["a:gt(b)"] = "greater",
  ["t:sum(axes)"] = "reduce_sum",
  ["t:mean(axes)"] = "reduce_mean average",
  ["t:max(axes)"] = "reduce_max amax",
  ["t:min(axes)"] = "reduce_min amin",
  ["t:sort(axis)"] = "msort sorted sort_values",
  ["t:topk(k, axis, { smallest = true })"] = "kthvalue argpartition nsmallest",
  ["t:topk(k, axis)"] = "top_k nlargest",
  ["t:quantile(percent / 100, axes)"] = "percentile",
  ["t:quantile(percent / 100, axes, { skipnan = true })"] = "nanpercentile",
  ["t:quantile(q, axes, { skipnan = true })"] = "nanquantile",
  ["t:median(axes, { skipnan = true })"] = "nanmedian",
  ["t:sum(axes, { skipnan = true })"] = "nansum",
  ["t:mean(axes, { skipnan = true })"] = "nanmean",
  ["t:min(axes, { skipnan = true })"] = "nanmin",
  ["t:max(axes, { skipnan = true })"] = "nanmax",
  ["t:std(axes, { skipnan = true })"] = "nanstd",
  ["t:var(axes, { skipnan = true })"] = "nanvar",
  ["t:prod(axes)"] = "reduce_prod product",
  ["t:nonzero()"] = "argwhere",
  ["t:flatten():nonzero():flatten()"] = "flatnonzero",
  ["t:ne(0):sum(axes)"] = "count_nonzero",
  ["t:unique(), whose second result is the counts"] = "value_counts",
  ["values[counts:argmax()], after values, counts = t:unique()"] = "mode",
  ['edges:searchsorted(t, { side = "right" }), counting from 1'] = "digitize",
  ["edges:searchsorted(t), counting from 1"] = "bucketize",
  ["t:histogram(bins)"] = "histc",
  ["(t - t:median()):abs():median(), for the median deviation"] = "mad",
  ["t:std(nil, { ddof = 1 }) / math.sqrt(t:count())"] = "sem",
  ["d:transpose():matmul(d) / (#t - 1) for columns, where d = t - t:mean(1)"] = "cov",
  ["t:unsqueeze(-1):eq(values):any(-1)"] = "isin",
  ["t:resize(sizes)"] = "interpolate",
  ["t:convolve(kernel), with the kernel flipped on every axis"] = "correlate filter2d xcorr2",
  ["t:blur(sigma)"] = "gaussian_filter gaussian_blur gaussianblur",
  ["t:sample(points), with positions from 1 and the first axis first"] = "map_coordinates grid_sample remap",
  ["t:warp(matrix, sizes), from the result's positions to the source's, counting from 1"] = "affine_transform",
  ["t:fft(axis, { inverse = true })"] = "ifft",
}

--- The edits that turn one word into the other; swapping two neighbours is one.
---@param a string
---@param b string
---@return integer
local function distance(a, b)
  local cost = {}
  for i = 0, #a do
    cost[i] = { [0] = i }
    for k = 1, #b do
      cost[i][k] = k
      if i > 0 then
        local changed = cost[i - 1][k - 1] + (a:byte(i) == b:byte(k) and 0 or 1)
        local swapped = i > 1 and k > 1 and a:sub(i - 1, i) == b:sub(k - 1, k):reverse() and cost[i - 2][k - 2] + 1
        cost[i][k] = math.min(cost[i - 1][k] + 1, cost[i][k - 1] + 1, changed, swapped or changed)
      end
    end
  end
  return cost[#a][#b]
end

--- The end of a message about an unknown method.
---@param name string an identifier
---@param methods string[]
---@return string
function advice.method(name, methods)
  local word = name:sub(1, 40):lower()
  for equivalent, foreign in pairs(EQUIVALENTS) do
    if (" " .. foreign .. " "):find(" " .. word .. " ", 1, true) then return "; kerf's equivalent is " .. equivalent end
  end
  local nearest, least = nil, #word < 5 and 2 or 3
  for _, method in ipairs(methods) do
    if word == method .. "_" and method ~= "fill" then
      return ("; use t:%s(...), with { out = t } to write in place"):format(method)
    end
    local edits = distance(word, method)
    if edits < least then nearest, least = method, edits end
  end
  return nearest and ("; did you mean %s?"):format(nearest) or "; kerf.methods() lists them"
end

return advice
