---@meta kerf.picture

--- Pictures
---
--- `picture` is the module `require "kerf.picture"`. Under the `kerf` command, `show`, `hist` and `plot` are globals
--- too. Pictures fit the terminal. In a pipe, or with `NO_COLOR` set, they are plain text. `{ save = path }` writes a
--- file with axes and a scale instead.

---@class kerf.picture
local picture = {}

---@class kerf.PageOptions
---@field save? string # an `.svg` or `.png` file to write, in place of printing
---@field format? "svg"|"png" # gives the bytes of such a file, whatever `save` ends in
---@field width? integer # in characters: the terminal's, or 80; for a file, in pixels
---@field height? integer # in lines: 2 fewer than the terminal's, or 24; for a file, in pixels
---@field color? "full"|"256"|false # `"full"`, `"256"` or `false`, in place of what the terminal allows

---@class kerf.PictureOptions: kerf.PageOptions
---@field kind? "image"|"heat"|"line" # `"image"`, `"heat"` or `"line"`, in place of the guess
---@field low? number # the value at the bottom of the scale
---@field high? number # the value at the top of the scale
---@field columns? string[] # names for the columns of a line plot
---@field rate? integer # takes the tensor for sound at this rate, and draws its waveform and spectrogram

---@class kerf.HistOptions: kerf.PageOptions
---@field bins? integer # exactly this many bins, from the least value to the greatest

---@class kerf.PlotOptions: kerf.PageOptions
---@field kind? "line"|"scatter" # `"line"` by default, or `"scatter"`
---@field log? boolean|"x"|"y"|"xy" # the logarithmic axes: `"x"`, `"y"` or `"xy"`; `true` is `"y"`
---@field dates? boolean # whether `x` is Unix seconds; by default, whether it is a table's column of dates
---@field low? number # the value at the bottom of the y axis
---@field high? number # the value at the top of the y axis
---@field columns? string[] # names for the series
---@field title? string # the line above the plot
---@field xlabel? string # the name of the x axis
---@field ylabel? string # the name of the y axis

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
---@param options? kerf.HistOptions
function picture.hist(t, options) end

--- Draws up to 12 series on shared axes, with a legend. `y` is a vector, a matrix with a column for each series, or a
--- table of vectors by name; Lua arrays serve as vectors. `x` may be left out, and is then the indices. A line breaks
--- at a value that is not finite, or on a logarithmic axis not above 0, and a note counts those.
---
---     x = kerf.linspace(0, 6, 100)
---     plot(x, { sine = x:sin(), cosine = x:cos() })
---     plot(x, x:exp(), { kind = "scatter", log = "y", save = "growth.svg" })
---@param x kerf.Tensor|table
---@param y? kerf.Tensor|table
---@param options? kerf.PlotOptions
function picture.plot(x, y, options) end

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

--- What `plot` would print, as a string.
---
---     require("kerf.picture").chart({ 1, 4, 9 }, { format = "svg" }):sub(1, 4) --> <svg
---@param x kerf.Tensor|table
---@param y? kerf.Tensor|table
---@param options? table # as for `plot`
---@return string
function picture.chart(x, y, options) end

return picture
