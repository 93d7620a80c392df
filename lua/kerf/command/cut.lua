--- `kerf slice`, `split` and `convert`: each takes views of a file's tensors, and saves them.
local display = require "kerf.repl.display"
local formats = require "kerf.io.formats"
local frame = require "kerf.frame"
local kerf = require "kerf"
local paths = require "kerf.paths"
local pipe = require "kerf.command.pipe"
local source = require "kerf.command.source"
local terminal = require "kerf.terminal"
local text = require "kerf.text"

local cut = {}

local MOST_FILES = 100000
local HOLDS_MANY = { npz = true, safetensors = true, shards = true }
local HOLDS_TEXT = { csv = true, tsv = true, txt = true }

--- Takes the same views of any tensor of one shape.
---@alias kerf.command.Views fun(t: kerf.Tensor): kerf.Tensor[]

---@class kerf.command.Output
---@field path string
---@field tensors table<string, kerf.Tensor|table> one of which may be named columns
---@field details table options for `kerf.save` that come from the source

---@param path string
---@return string
local function stem_of(path)
  if path == pipe.NAME then return "stdin" end
  return (select(2, paths.split(path)):gsub("(.)%.[^.]*$", "%1"))
end

--- The names of the columns that remain, found by taking the same views of a tensor of column numbers.
---@param names string[]
---@param t kerf.Tensor
---@param views kerf.command.Views
---@return table<integer, string[]>
local function remaining_columns(names, t, views)
  local remaining = {}
  for i, view in ipairs(views(kerf.range(1, #names):broadcast { #t, #names })) do
    if view:rank() == 1 and view:strides()[1] == 0 then view = view:unsqueeze(2) end
    if view:rank() == 2 and #view > 0 then
      remaining[i] = {}
      for column, number in ipairs(view[1]:totable()) do
        remaining[i][column] = names[number]
      end
    end
  end
  return remaining
end

--- Cuts named columns as a matrix would be cut, by taking the views of the numbers of its rows and of its columns.
---@param value table
---@param views kerf.command.Views
---@return table[]
local function cut_columns(value, views)
  local columns, _, count = frame.checked_columns(value)
  local shape, parts = { count, #columns }, {}
  local across = views(kerf.range(1, #columns):broadcast(shape))
  for i, down in ipairs(views(kerf.range(1, count):unsqueeze(2):broadcast(shape))) do
    local rows, chosen = down, across[i]
    -- An axis that does not move is the other's.
    for axis = down:rank(), 1, -1 do
      if down:size(axis) > 0 and down:strides()[axis] == 0 then rows = rows:select(axis, 1) end
      if down:size(axis) > 0 and across[i]:strides()[axis] == 0 then chosen = chosen:select(axis, 1) end
    end
    -- With no rows, there are no elements to tell which columns were chosen.
    local is_header_only = #rows:flatten() == 0 and down:rank() == 2 and down:size(2) == #columns
    if down:count() == 0 and not is_header_only then error("no cell of the table is left", 0) end
    parts[i] = frame.part(value, rows:flatten(), not is_header_only and chosen:flatten():totable() or nil)
  end
  return parts
end

--- Opens the source, and says what goes in each output. Names from the file never make paths.
---@param options kerf.command.Options
---@param views kerf.command.Views
---@param format string? of the outputs; by default the source's
---@return kerf.command.Output[] outputs without their paths
---@return string format the source's
local function plan(options, views, format)
  local value, details, info = source.open(options, not format or HOLDS_TEXT[formats.to_write(format)] == true)
  local is_frame = frame.is(value)
  local tensors, outputs = (is_frame or kerf.type(value)) and { [stem_of(options.file)] = value } or value, {}
  if next(tensors) == nil then error(source.name(options.file) .. " holds no tensors", 0) end
  details = HOLDS_MANY[info.format] and { metadata = details } or not is_frame and details or {}
  for name, t in pairs(tensors) do
    local ok, pieces = pcall(function() return is_frame and cut_columns(t, views) or views(t) end)
    if not ok then
      local cause = display.cause(pieces):gsub("; use partition.*", "; pass --uneven for nearly equal ones")
      if is_frame then cause = cause:gsub("i64%[", "the table [") end
      error(tensors == value and ('tensor "%s": %s'):format(text.name(name), cause) or cause, 0)
    end
    for i, piece in ipairs(pieces) do
      outputs[i] = outputs[i] or { tensors = {}, details = details }
      outputs[i].tensors[name] = piece
    end
  end
  local columns = details.columns and remaining_columns(details.columns, value, views)
  for i, output in ipairs(columns and outputs or {}) do
    output.details = { columns = columns[i] }
  end
  return outputs, info.format
end

---@param output kerf.command.Output
---@param path string where to write it
---@param options kerf.command.Options
---@param format string
---@param progress fun(done: integer)?
local function save(output, path, options, format, progress)
  local chosen, name, value = { format = format, progress = progress }, next(output.tensors)
  for _, key in ipairs(formats.open(format, "save", {}).save_options) do
    chosen[key] = output.details[key]
  end
  for key, option in pairs(options.save or {}) do
    chosen[key] = option
  end
  if not HOLDS_MANY[format] and next(output.tensors, name) then
    local file = source.name(options.file)
    error(("%s holds several tensors, and %s only one; choose it with --name"):format(file, format), 0)
  end
  value = HOLDS_MANY[format] and not frame.is(value) and output.tensors or assert(value)
  if path ~= pipe.NAME then return kerf.save(path, value, chosen) end
  pipe.check_output(format)
  pipe.write(kerf.encode(value, format, chosen))
end

--- Refuses a path that holds something already.
---@param path string
---@param force boolean?
function cut.check_target(path, force)
  local kind = terminal.kind(path)
  if kind == "folder" then error(path .. " is a folder", 0) end
  if kind and not force then error(path .. " exists; use --force to replace it", 0) end
end

--- Makes the folder and its parents, and notes each new one in `made`.
---@param folder string
---@param made string[]
local function make_folders(folder, made)
  if folder == "" or terminal.kind(folder) == "folder" then return end
  local parent = paths.trim((paths.split(folder)))
  if parent ~= folder then make_folders(parent, made) end
  if terminal.kind(folder) == "folder" then return end
  local ok, problem = terminal.make_folder(folder)
  if not ok then error("can't make the folder " .. problem, 0) end
  made[#made + 1] = folder
end

---@param value kerf.Tensor|table
---@return integer
local function bytes_of(value)
  local bytes = 0
  for _, column in ipairs(frame.is(value) and value or { value }) do
    bytes = bytes + (kerf.type(column) and column:nbytes() or 0)
  end
  return bytes
end

--- Saves all the outputs or none: several are written under other names, and renamed once the last is complete.
---@param outputs kerf.command.Output[]
---@param options kerf.command.Options
---@param format string
---@param folder string?
local function save_all(outputs, options, format, folder)
  local starts, drafts, made = { 0 }, {}, {}
  for i, output in ipairs(outputs) do
    drafts[i], starts[i + 1] = output.path .. (#outputs > 1 and ".part" or ""), starts[i]
    cut.check_target(output.path, options.force)
    cut.check_target(drafts[i], options.force)
    for _, t in pairs(output.tensors) do
      starts[i + 1] = starts[i + 1] + bytes_of(t)
    end
  end
  local advance, finish = require "kerf.command.progress"(io.stderr, terminal.size("stderr"), kerf.clock)
  terminal.catch_interrupts(true)
  local ok, raised = terminal.call(function()
    make_folders(paths.trim(folder or ""), made)
    for i, output in ipairs(outputs) do
      made[#made + 1] = drafts[i] ~= output.path and drafts[i] or nil
      save(output, drafts[i], options, format, function(done) advance(starts[i] + done, starts[#starts]) end)
    end
  end)
  finish()
  for i = ok and 0 or #made, 1, -1 do
    terminal.remove(made[i])
  end
  if not ok then error(raised, 0) end
  for i, output in ipairs(outputs) do
    local renamed, problem = terminal.rename(drafts[i], output.path)
    if not renamed then error(problem, 0) end
  end
end

---@param outputs kerf.command.Output[]
local function report(outputs)
  local rows = {}
  for row, i in ipairs(text.ends(#outputs, terminal.size("stdout") and 20 or #outputs, 5)) do
    local count, last = 0, nil
    for _, t in pairs(i > 0 and outputs[i].tensors or {}) do
      count, last = count + 1, t
    end
    rows[row] = { i > 0 and text.safe(outputs[i].path) or "..." }
    rows[row][2] = frame.is(last) and text.count(#last[1], "row") .. ", " .. text.count(#last, "column")
      or last and (count == 1 and tostring(last:spec()) or text.count(count, "tensor"))
  end
  print(text.columns(rows))
end

--- The format of outputs that have no extension to name one.
---@param options kerf.command.Options
---@param own string the source's
---@return string
local function format_after(options, own)
  -- Saving JPEG again would lose detail.
  return formats.to_write(options.to or options.format or ({ jpeg = "png", shards = "safetensors" })[own] or own)
end

---@param options kerf.command.Options
---@param views kerf.command.Views
local function save_one(options, views)
  options.to = options.to or options.save and options.save.format
  if options.output == pipe.NAME then
    local outputs, own = plan(options, views, options.to)
    return save(outputs[1], pipe.NAME, options, format_after(options, own))
  end
  local format = formats.to_write(options.to, options.output)
  cut.check_target(options.output, options.force)
  local outputs = plan(options, views, format)
  outputs[1].path = options.output
  save_all(outputs, options, format)
  report(outputs)
end

---@param options kerf.command.Options
function cut.convert(options)
  save_one(options, function(t) return { t } end)
end

---@param options kerf.command.Options
function cut.slice(options)
  save_one(options, function(t) return { t:slice(options.expression) } end)
end

--- Standard output holds one file, so the pieces go in an archive, numbered as their files would be.
---@param outputs kerf.command.Output[]
---@param options kerf.command.Options
---@param own string the source's format
---@param suffix string a format for a piece's number
local function save_archive(outputs, options, own, suffix)
  local format, tensors = format_after(options, HOLDS_MANY[own] and own or "npz"), {}
  if not HOLDS_MANY[format] then
    error(("%s can't hold several pieces; pass --to npz or --to safetensors, or name a folder"):format(format), 0)
  end
  for i, output in ipairs(outputs) do
    for name, t in pairs(output.tensors) do
      tensors[name .. suffix:format(i)] = t
    end
  end
  save({ path = pipe.NAME, tensors = tensors, details = outputs[1].details }, pipe.NAME, options, format)
end

---@param options kerf.command.Options
function cut.split(options)
  local sizes, method = options.sizes, options.uneven and type(options.sizes) == "number" and "partition" or "split"
  if options.output == "" then error("the folder's name is empty", 0) end
  if (type(sizes) == "table" and #sizes or sizes) > MOST_FILES then
    error(("split writes at most %d files"):format(MOST_FILES), 0)
  end
  for _, size in ipairs(type(sizes) == "table" and sizes or {}) do
    if size % 1 ~= 0 then method = "partition" end
  end
  local stated = options.to or options.format or options.output == pipe.NAME and "npz" or nil
  local outputs, own = plan(options, function(t) return t[method](t, sizes, options.axis) end, stated)
  local suffix = ("_%%0%dd"):format(#tostring(#outputs))
  if options.output == pipe.NAME then return save_archive(outputs, options, own, suffix) end
  local format = format_after(options, own)
  local pattern = suffix .. "." .. (format == "jpeg" and "jpg" or format)
  for i, output in ipairs(outputs) do
    output.path = paths.trim(options.output) .. "/" .. stem_of(options.file) .. pattern:format(i)
  end
  save_all(outputs, options, format, options.output)
  report(outputs)
end

return cut
