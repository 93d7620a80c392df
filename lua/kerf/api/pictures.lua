---@meta kerf.picture

--- Pictures in the terminal
---
--- `picture` is the module `require "kerf.picture"`. Under the `kerf` command, `show` and `hist` are globals too.
--- Pictures fit the terminal. In a pipe, or with `NO_COLOR` set, they are plain text.

---@class kerf.picture
local picture = {}

---@class kerf.PageOptions
---@field width? integer # in characters: the terminal's, or 80
---@field height? integer # in lines: 2 fewer than the terminal's, or 24
---@field color? "full"|"256"|false # `"full"`, `"256"` or `false`, in place of what the terminal allows

---@class kerf.PictureOptions: kerf.PageOptions
---@field kind? "image"|"heat"|"line" # `"image"`, `"heat"` or `"line"`, in place of the guess
---@field low? number # the value at the bottom of the scale
---@field high? number # the value at the top of the scale
---@field columns? string[] # names for the columns of a line plot

---@class kerf.HistogramOptions: kerf.PageOptions
---@field bins? integer # exactly this many bins, from the least value to the greatest

--- Draws a tensor: a line plot for one axis or a few long columns, an image for `u8` and `u16` pixels or for three
--- channels, and a heat map with its scale for any other matrix. A split, a table of tensors or a stack of matrices
--- appears side by side, on one scale.
---
---     show(kerf.linspace(0, 12, 200):sin())
---     show(kerf.range(1, 64):reshape { 8, 8 }:split(2, 2))
---@param value kerf.Tensor|table
---@param options? kerf.PictureOptions
function picture.show(value, options) end

--- Draws a histogram of the finite values, and counts the others.
---
---     hist(kerf.random(1):normal { 1000 })
---@param t kerf.Tensor
---@param options? kerf.HistogramOptions
function picture.hist(t, options) end

--- What `show` would print, as a string.
---
---     require("kerf.picture").render(kerf.range(1, 9), { width = 40, color = false })
---@param value kerf.Tensor|table
---@param options? table # as for `show`
---@return string
function picture.render(value, options) end

--- What `hist` would print, as a string.
---
---     require("kerf.picture").histogram(kerf.range(1, 9), { bins = 3 })
---@param t kerf.Tensor
---@param options? table # as for `hist`
---@return string
function picture.histogram(t, options) end

return picture
