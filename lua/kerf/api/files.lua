---@meta

--- Files
---
--- kerf reads and writes `.npy`, `.npz`, `.safetensors`, `.png`, `.jpg`, `.wav`, `.flac`, `.ogg`, `.csv`, `.tsv`,
--- `.txt` and raw bytes, with extensions in any letter case.

---@class kerf
local kerf = {}

---@class kerf.LoadOptions
---@field format? string # in place of the extension
---@field mmap? boolean # maps `.npy`, `.npz`, `.safetensors` or `.wav` read-only, whatever its size
---@field names? string[] # the tensors to read from `.npz` or `.safetensors`
---@field float8? kerf.Dtype # `.safetensors`: the float dtype to load E4M3 and E5M2 as
---@field channels? integer # images: 1, 3 or 4 gives `u8` grey, RGB or RGBA
---@field indices? boolean # PNG: gives a palette image's indices, then `{ palette = }`
---@field columns? (string|integer)[] # CSV: the columns to read, by name or position
---@field named? boolean # CSV: gives columns, which may hold text and dates
---@field text? true|(string|integer)[] # CSV: named columns to keep as text
---@field missing? (string|number)[] # CSV: more spellings of a missing value
---@field empty_rows? "keep"|"skip" # CSV: whether rows with nothing in them become NaN
---@field quotes? boolean # CSV: whether quotes enclose cells
---@field comments? boolean # CSV: whether lines that start with `#` are skipped
---@field dtype? kerf.Dtype # CSV: `f64` by default. Sound: `"f32"` or `"f64"` scales to -1..1. Raw bytes need it
---@field shape? integer[] # raw bytes: the sizes, of which one may be -1
---@field offset? integer # raw bytes: those to skip first
---@field delimiter? string # CSV: found from the text by default
---@field decimal? string # CSV: `"."` or `","`
---@field header? boolean|integer # CSV: whether there is a header, or its line
---@field lines? integer[] # CSV: `{ first }` or `{ first, last }`
---@field max_header? number # raises the limit on a header's bytes
---@field max_pixels? number # raises the limit on an image's pixels
---@field max_bytes? number # raises the limit on decompressed bytes

---@class kerf.SaveOptions
---@field format? string # in place of the extension
---@field progress? fun(done: integer, total: integer) # told the bytes done and the total, as they are written
---@field compress? boolean # `.npz`: deflates the tensors
---@field metadata? table<string, string> # `.safetensors`: strings for the header
---@field quality? integer # JPEG: 1 to 100, and 90 by default
---@field rate? integer # sound: frames per second, which it needs
---@field bits? integer # sound: 24 saves the top of each `i32`. Images: 1, 2 or 4, in which the levels are
---@field loud? boolean # sound: saves floats far outside -1..1 with no warning
---@field palette? kerf.Tensor # images: `u8[colours, 3 or 4]`, which the values index from 0
---@field columns? string[] # CSV: names for a header
---@field dates? (string|integer)[] # CSV: the columns to write as ISO 8601 dates
---@field guard? boolean # CSV: `false` leaves out the apostrophes that keep text as text in a spreadsheet
---@field delimiter? string # CSV: the character between cells
---@field decimal? string # CSV: `"."` or `","`

--- Gives a tensor, or for `.npz` and `.safetensors` a table from names to tensors. An image is `[height, width,
--- channels]`, a sound `[frames, channels]` and a CSV file `[rows, columns]`. A second result has the sound's `rate`,
--- the table's `columns` or the metadata of `.safetensors`; `save` takes it in place of options. A sharded checkpoint
--- loads by its `.safetensors.index.json`.
---
---     kerf.save("data.npy", kerf.range(1, 3))
---     kerf.load("data.npy", { mmap = true }) --> {1, 2, 3}
---     kerf.save("towns.csv", { town = { "Ayr", "Ely" }, people = kerf.tensor { 46, 20 } })
---     kerf.load("towns.csv", { named = true }).town[2] --> Ely
---@param path string
---@param options? kerf.LoadOptions
---@return kerf.Tensor|any value
---@return table? details
function kerf.load(path, options) end

--- Writes a tensor, or a table of them, in the format that the extension names. A view is written in blocks, with no
--- full copy. An old file is replaced only when the new one is complete.
---
---     kerf.save("model.safetensors", { weight = kerf.ones { 2, 3 }, bias = kerf.zeros { 2 } })
---@param path string
---@param value kerf.Tensor|table
---@param options? kerf.SaveOptions
function kerf.save(path, value, options) end

--- Reads only the headers. The result has the file's `format` and `size`, whether it is `mappable`, and its `tensors`,
--- each with a `name`, a `spec` and its `bytes`.
---
---     kerf.save("data.npy", kerf.zeros({ 2, 3 }, "f32"))
---     kerf.inspect("data.npy").tensors[1].spec --> f32[2, 3]
---@param path string
---@param options? table # as for `load`
---@return table
function kerf.inspect(path, options) end

--- As `load`, from a string or a LÖVE Data. Only tables and raw bytes need their format named. It takes what
--- `love.filesystem.read` gives.
---
---     (kerf.decode("x,y\n1,2\n", "csv")) --> {{1, 2}}
---@param bytes string|table
---@param format? string
---@param options? table # as for `load`
---@return kerf.Tensor|any value
---@return table? details
function kerf.decode(bytes, format, options) end

--- As `save`, to a string.
---
---     kerf.encode(kerf.range(1, 3), "npy"):sub(2, 6) --> NUMPY
---@param value kerf.Tensor|table
---@param format string
---@param options? table # as for `save`
---@return string
function kerf.encode(value, format, options) end

---@class kerf.ReaderOptions: kerf.LoadOptions
---@field rows? integer # in each batch: 65536 by default

--- Reads a table, an `.npy` file, raw bytes or a sound in batches of `rows`, for a generic `for`. Each batch is what
--- `load` would give for those rows, with its details. Memory stays flat, whatever the file's size.
---
---     kerf.save("data.npy", kerf.range(1, 10))
---     total = 0
---     for batch in kerf.reader("data.npy", { rows = 4 }) do total = total + batch:sum() end
---     total --> 55
---@param path string
---@param options? kerf.ReaderOptions # as for `load`, and this
---@return fun(): any, table?
function kerf.reader(path, options) end

--- Numbers the distinct strings from 1, in order of first appearance. Gives `i64` codes, then those strings.
---
---     (kerf.codes { "fog", "sun", "fog" }) --> {1, 2, 1}
---@param strings string[]
---@return kerf.Tensor codes
---@return string[] distinct
function kerf.codes(strings) end

---@class kerf.Columns
---@field [integer|string] kerf.Tensor|string[]|any
local columns = {}

--- The given rows of named columns, as `load` gives those with `{ named = true }`. Such columns print under their
--- headers. One that has a method's name hides that method.
---
---     people = kerf.decode("name,age\nAda,36\nAlan,41\n", "csv", { named = true })
---     people:take(people.age:argsort(1, { descending = true })).name --> {Alan, Ada}
---@param indices kerf.Tensor|integer[]
---@return kerf.Columns
function columns:take(indices) end

--- The rows of named columns where the mask is true.
---
---     people:filter(people.age:lt(40)).name --> {Ada}
---@param mask kerf.Tensor|boolean[]
---@return kerf.Columns
function columns:filter(mask) end

--- As `kerf.describe`: a row for each column.
---
---     people:describe().age.mean --> 38.5
---@return any
function columns:describe() end

--- A table that tells whether each format works in this build, then one that tells what the others need.
---
---     kerf.features().npy --> true
---@return table<string, boolean> working
---@return table<string, string> needs
function kerf.features() end

--- Starts an `.npy` file that grows by batches, for results that don't fit in memory.
---
---     writer = kerf.writer "log.npy"
---     for i = 1, 3 do writer:append(kerf.full({ 1, 2 }, i)) end
---     writer:close()
---     kerf.load "log.npy" --> {{1, 1}, {2, 2}, {3, 3}}
---@param path string
---@param options? table # `format` and `progress`, as for `save`
---@return kerf.Writer
function kerf.writer(path, options) end

---@class kerf.Writer
local writer = {}

--- Adds a batch along the first axis, and returns the writer. The dtype and the other sizes must stay the same.
---
---     kerf.writer "log.npy":append(kerf.range(1, 2)):append(kerf.range(3, 5)):close()
---@param batch kerf.Tensor
---@return kerf.Writer
function writer:append(batch) end

--- Completes the file and puts it in place. A writer declared `<close>` does that at the end of its block, unless an
--- error, `coroutine.close` or `os.exit` ends it.
---
---     kerf.writer "log.npy":append(kerf.range(1, 2)):close()
function writer:close() end

--- Drops the batches, and leaves any old file as it was.
---
---     kerf.writer "log.npy":append(kerf.range(1, 2)):discard()
function writer:discard() end
