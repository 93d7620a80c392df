--- `kerf show`: draws a file.
local kerf = require "kerf"
local picture = require "kerf.picture"
local pipe = require "kerf.command.pipe"
local source = require "kerf.command.source"

---@param options kerf.command.Options
return function(options)
  local to_pipe = options.output == pipe.NAME
  if options.output and not to_pipe then require("kerf.command.cut").check_target(options.output, options.force) end
  local value, details, info = source.open(options, true)
  if options.name and #options.name == 1 then value = value[options.name[1]] end
  local style = { save = not to_pipe and options.output or nil, format = options.to or to_pipe and "svg" or nil }
  if info.format == "png" or info.format == "jpeg" then style.kind = "image" end
  if info.kinds and kerf.type(value) and details and details.columns then
    style.kind, style.columns = "line", details.columns
  end
  style.rate = info.rate and details and details.rate
  for key, option in pairs(options.options or {}) do
    style[key] = option
  end
  if style.format and not style.save then pipe.check_output(style.format) end
  picture.show(value, style)
end
