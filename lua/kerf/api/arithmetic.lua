---@meta

--- Arithmetic
---
--- Broadcasting and result dtypes follow NumPy 2. Lua numbers and tables take the tensor's dtype where they can, so
--- `f32 - { 0.5, 1 }` stays `f32`, but `i8 * 2.0` is `f64`. Integers wrap, and integer division by zero gives 0. `bf16`
--- promotes like `f16`, and the two together give `f32`.
---
--- Each method also takes `{ out = t }`, so `a:add(b, { out = a })` works in place. Comparisons are methods, and give
--- `bool` tensors: Lua's `==` and `<` can only give one boolean.

---@class kerf
local kerf = {}

---@class kerf.Tensor
local t = {}

--- The sum, `t + other`.
---
---     kerf.range(1, 3) + 10 --> {11, 12, 13}
---@param other kerf.Operand
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:add(other, options) end

--- The difference, `t - other`.
---
---     10 - kerf.range(1, 3) --> {9, 8, 7}
---@param other kerf.Operand
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:sub(other, options) end

--- The product of each pair of elements, `t * other`.
---
---     kerf.range(1, 3) * { 1, 0, -1 } --> {1, 0, -3}
---@param other kerf.Operand
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:mul(other, options) end

--- The quotient, `t / other`, which is always a float.
---
---     kerf.range(1, 3) / 2 --> {0.5, 1, 1.5}
---@param other kerf.Operand
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:div(other, options) end

--- The quotient rounded down, `t // other`.
---
---     kerf.tensor { -3, 3 }:idiv(2) --> {-2, 1}
---@param other kerf.Operand
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:idiv(other, options) end

--- The remainder, `t % other`, with the sign of `other`.
---
---     kerf.tensor { -1, 4 } % 3 --> {2, 1}
---@param other kerf.Operand
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:mod(other, options) end

--- The power, `t ^ other`. Unlike Lua's, it keeps integers as integers.
---
---     kerf.range(1, 3) ^ 2 --> {1, 4, 9}
---@param other kerf.Operand
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:pow(other, options) end

--- The lesser of each pair, or NaN if either is.
---
---     kerf.range(1, 3):minimum(2) --> {1, 2, 2}
---@param other kerf.Operand
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:minimum(other, options) end

--- The greater of each pair, or NaN if either is.
---
---     kerf.range(-1, 1):maximum(0) --> {0, 0, 1}
---@param other kerf.Operand
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:maximum(other, options) end

--- The negative, `-t`.
---
---     -kerf.range(1, 2) --> {-1, -2}
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:neg(options) end

--- The absolute value.
---
---     kerf.tensor { -2, 3 }:abs() --> {2, 3}
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:abs(options) end

--- -1, 0 or 1, in the same dtype. NaN stays.
---
---     kerf.tensor { -2, 0, 3 }:sign() --> {-1, 0, 1}
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:sign(options) end

--- The square root.
---
---     kerf.tensor { 4, 9 }:sqrt() --> {2, 3}
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:sqrt(options) end

--- The length of the vector `(t, other)`, without overflow on the way.
---
---     kerf.tensor { 3, 5 }:hypot { 4, 12 } --> {5, 13}
---@param other kerf.Operand
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:hypot(other, options) end

--- The point `weight` of the way from `t` to `other`. Integers give `f64`.
---
---     kerf.tensor { 0, 10 }:lerp(20, 0.25) --> {5, 12.5}
---@param other kerf.Operand
---@param weight kerf.Operand
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:lerp(other, weight, options) end

--- The exponential.
---
---     kerf.tensor { 0, 1 }:exp() --> {1, 2.718}
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:exp(options) end

--- `exp(t) - 1`, accurate near 0.
---
---     kerf.tensor { 0, 1 }:expm1() --> {0, 1.718}
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:expm1(options) end

--- The natural logarithm.
---
---     kerf.tensor { 1, 10 }:log() --> {0, 2.303}
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:log(options) end

--- The logarithm to base 2.
---
---     kerf.tensor { 1, 8 }:log2() --> {0, 3}
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:log2(options) end

--- The logarithm to base 10.
---
---     kerf.tensor { 1, 1000 }:log10() --> {0, 3}
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:log10(options) end

--- `log(1 + t)`, accurate near 0.
---
---     kerf.tensor { 0, 1 }:log1p() --> {0, 0.6931}
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:log1p(options) end

--- The sine of radians.
---
---     kerf.tensor { 0, math.pi / 2 }:sin() --> {0, 1}
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:sin(options) end

--- The cosine of radians.
---
---     kerf.tensor { 0, math.pi }:cos() --> {1, -1}
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:cos(options) end

--- The tangent of radians.
---
---     kerf.tensor { 0, 1 }:tan() --> {0, 1.557}
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:tan(options) end

--- The inverse sine, from -pi/2 to pi/2.
---
---     kerf.tensor { 0, 1 }:asin() --> {0, 1.571}
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:asin(options) end

--- The inverse cosine, from 0 to pi.
---
---     kerf.tensor { 1, -1 }:acos() --> {0, 3.142}
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:acos(options) end

--- The inverse tangent, from -pi/2 to pi/2.
---
---     kerf.tensor { 0, 1 }:atan() --> {0, 0.7854}
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:atan(options) end

--- The angle of the point `(x, t)`, from -pi to pi.
---
---     kerf.tensor { 1, 0 }:atan2 { 0, -1 } --> {1.571, 3.142}
---@param x kerf.Operand
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:atan2(x, options) end

--- The hyperbolic tangent.
---
---     kerf.tensor { 0, 100 }:tanh() --> {0, 1}
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:tanh(options) end

--- The logistic function, `1 / (1 + exp(-t))`.
---
---     kerf.tensor { 0, 100 }:sigmoid() --> {0.5, 1}
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:sigmoid(options) end

--- The error function.
---
---     kerf.tensor { 0, 1 }:erf() --> {0, 0.8427}
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:erf(options) end

--- Rounds down.
---
---     kerf.tensor { -0.5, 1.5 }:floor() --> {-1, 1}
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:floor(options) end

--- Rounds up.
---
---     kerf.tensor { -1.5, 1.5 }:ceil() --> {-1, 2}
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:ceil(options) end

--- Rounds to the nearest whole number, and halves to the even one.
---
---     kerf.tensor { 0.5, 1.5, 2.6 }:round() --> {0, 2, 3}
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:round(options) end

--- Whether each element is NaN.
---
---     kerf.tensor { 1, 0 / 0 }:isnan() --> {false, true}
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:isnan(options) end

--- Whether each element is neither NaN nor infinite.
---
---     kerf.tensor { 1, 1 / 0, 0 / 0 }:isfinite() --> {true, false, false}
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:isfinite(options) end

--- Limits the values to a range. Either bound may be `nil`.
---
---     kerf.range(1, 4):clamp(2, 3) --> {2, 2, 3, 3}
---@param low? kerf.Operand
---@param high? kerf.Operand
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:clamp(low, high, options) end

--- Whether each element equals the other's.
---
---     kerf.range(1, 3):eq(2) --> {false, true, false}
---@param other kerf.Operand
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:eq(other, options) end

--- Whether each element differs from the other's.
---
---     kerf.range(1, 3):ne(2) --> {true, false, true}
---@param other kerf.Operand
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:ne(other, options) end

--- Whether each element is less than the other's.
---
---     kerf.range(1, 3):lt(2) --> {true, false, false}
---@param other kerf.Operand
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:lt(other, options) end

--- Whether each element is at most the other's.
---
---     kerf.range(1, 3):le(2) --> {true, true, false}
---@param other kerf.Operand
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:le(other, options) end

--- Whether each element is greater than the other's.
---
---     kerf.range(1, 3):gt(2) --> {false, false, true}
---@param other kerf.Operand
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:gt(other, options) end

--- Whether each element is at least the other's.
---
---     kerf.range(1, 3):ge(2) --> {false, true, true}
---@param other kerf.Operand
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:ge(other, options) end

--- Logical or bitwise and, `t & other`.
---
---     kerf.tensor { 5, 6 }:band(3) --> {1, 2}
---@param other kerf.Operand
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:band(other, options) end

--- Logical or bitwise or, `t | other`.
---
---     kerf.tensor { 4, 6 }:bor(1) --> {5, 7}
---@param other kerf.Operand
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:bor(other, options) end

--- Logical or bitwise exclusive or, `t ~ other`.
---
---     kerf.tensor { 4, 5 }:bxor(1) --> {5, 4}
---@param other kerf.Operand
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:bxor(other, options) end

--- Logical or bitwise not, `~t`.
---
---     kerf.tensor { true, false }:bnot() --> {false, true}
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:bnot(options) end

--- Shifts integers left, `t << count`. A count that is negative or beyond the width gives 0.
---
---     kerf.tensor { 1, 3 }:shl(2) --> {4, 12}
---@param count kerf.Operand
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:shl(count, options) end

--- Shifts integers right, `t >> count`. Unlike Lua's, it keeps the sign.
---
---     kerf.tensor { 12, -12 }:shr(2) --> {3, -3}
---@param count kerf.Operand
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:shr(count, options) end

--- Takes from `a` where `mask` is true, and from `b` elsewhere.
---
---     t = kerf.range(1, 4)
---     kerf.where(t:gt(2), t, 0) --> {0, 0, 3, 4}
---@param mask kerf.Operand
---@param a kerf.Operand
---@param b kerf.Operand
---@param options? kerf.OutOptions
---@return kerf.Tensor
function kerf.where(mask, a, b, options) end

---@class kerf.CastOptions: kerf.OutOptions
---@field wrap? boolean # wraps integers round, and doesn't saturate

--- A copy in another dtype. To integers it rounds toward zero and saturates, and NaN becomes 0. To floats it rounds to
--- the nearest.
---
---     kerf.tensor { -1, 2.9, 300 }:cast "u8" --> {0, 2, 255}
---@param dtype kerf.Dtype
---@param options? kerf.CastOptions
---@return kerf.Tensor
function t:cast(dtype, options) end

---@class kerf.MatmulOptions: kerf.OutOptions
---@field dtype? kerf.Dtype # the dtype to multiply and add in, such as `"i32"` for `i8` matrices

--- The matrix product. Leading axes broadcast, as in NumPy.
---
---     kerf.tensor { { 1, 2 }, { 3, 4 } }:matmul(kerf.tensor { 1, 1 }) --> {3, 7}
---@param other kerf.Operand
---@param options? kerf.MatmulOptions
---@return kerf.Tensor
function t:matmul(other, options) end
