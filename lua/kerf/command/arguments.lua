--- The command line's grammar, and the text of --help.
local kerf = require "kerf"
local text = require "kerf.text"
local sources = require "kerf.command.sources"

local arguments = {}

---@class kerf.command.Options
---@field command string?
---@field file string
---@field files string[]
---@field output string
---@field expression string
---@field sizes integer|number[]
---@field axis integer?
---@field format string?
---@field force boolean?
---@field uneven boolean?
---@field topic string?
---@field execute string[]?
---@field interactive string[]? the script after -i, if there is one, and its arguments
---@field own_name string?
---@field from string?
---@field to string?
---@field json boolean?
---@field options table? for `show`
---@field name string[]?
---@field load table?
---@field save table?

--- argparse would take a negative number for an option, so it is shown them behind a mark that no argument can hold.
local MARK = "\0"

---@param word string
---@return string
local function plain(word) return (word:gsub("%z", "")) end

---@param word string
---@return integer?, string?
local function to_integer(word)
  local digits = plain(word):match "^%s*([-+]?%d+)%s*$"
  if digits and #digits <= 16 then return math.floor(tonumber(digits) or 0) end
  return nil, ("'%s' is not a whole number"):format(plain(word))
end

---@param word string
---@return (integer|number[])?, string?
local function to_sizes(word)
  local sizes = {}
  for item in (plain(word):gsub("^%s*{(.*)}%s*$", "%1") .. ","):gmatch "([^,]*)," do
    local size = item:find "^%s*%d*%.%d+%s*$" and tonumber(item) or to_integer(item)
    if not size then
      return nil, ("'%s' is not a count (3), sizes (2,-1,4) or fractions (0.8,0.2)"):format(plain(word))
    end
    sizes[#sizes + 1] = size
  end
  return #sizes == 1 and not word:find "[{.]" and sizes[1] or sizes
end

--- Errors from `load` and `save` suggest options as Lua tables, so they can be given just so.
---@param word string
---@return table?, string?
local function to_options(word)
  local fields = word:gsub("^%s*{(.*)}%s*$", "%1")
  local chunk = sources.load("return {" .. fields .. "}", "=options", { math = { huge = math.huge } })
  local ok, options = pcall(chunk or error)
  if ok then return options end
  return nil, ("'%s' is not a Lua table of options, such as 'rate = 44100'"):format(plain(word))
end

---@param parser table
local function add_reading(parser)
  parser:option("--from", "The format to read, in place of the extension."):argname("<format>"):convert(plain)
  parser
    :option("--name", "Use only this tensor of an .npz or .safetensors file. May be repeated.")
    :count("*")
    :convert(plain)
  parser:option("--load", "Options for kerf.load, such as 'columns = {1, 3}'."):argname("<options>"):convert(to_options)
end

---@param parser table
---@param description string
local function add_source(parser, description)
  parser:description(description):argument("file", "The file to read, or - for standard input."):convert(plain)
end

---@param parser table
local function add_writing(parser)
  add_reading(parser)
  parser:option("--to", "The format to write, in place of the extension."):argname("<format>"):convert(plain)
  parser:option("--save", "Options for kerf.save, such as 'rate = 44100'."):argname("<options>"):convert(to_options)
  parser:flag("-f --force", "Replace files that exist.")
end

---@type table<string, fun(parser: table)>
arguments.SUBCOMMANDS = {
  info = function(parser)
    parser:description "List the tensors or columns in files."
    parser:argument("files", "The files to describe; - is standard input."):args("+"):argname("<file>"):convert(plain)
    parser:flag("--json", "Print a line of JSON for each file.")
    add_reading(parser)
  end,
  slice = function(parser)
    add_source(parser, "Save a part of a tensor.")
    parser:argument("expression", "Such as '1:100, ::2'. Ranges start at 1 and include their end."):convert(plain)
    parser:option("-o --output", "The file to write, or - for standard output."):count(1):convert(plain)
    add_writing(parser)
  end,
  split = function(parser)
    add_source(parser, "Cut a tensor along an axis, and save each piece as a numbered file.")
    parser
      :argument("sizes", "A count (3), sizes with -1 for the rest (2,-1,4) or fractions (0.8,0.2).")
      :convert(to_sizes)
    parser
      :option("-o --output", "The folder to write in, which is made if need be; or - for one archive of all.")
      :argname("<folder>")
      :count(1)
      :convert(plain)
    parser:flag("--uneven", "Allow a count that doesn't divide the axis.")
    parser:option("--axis", "The axis to cut: 1 is the first and the default, -1 the last."):convert(to_integer)
    parser:option("--format", "The same as --to. By default the file's own, or png for a JPEG."):convert(plain)
    add_writing(parser)
  end,
  convert = function(parser)
    add_source(parser, "Save a file's tensors in another format.")
    parser:argument("output", "The file to write, or - for standard output."):convert(plain)
    add_writing(parser)
  end,
  show = function(parser)
    add_source(parser, "Draw a file: an image, a heat map, plots, or a sound's waveform and spectrogram.")
    parser:option("-o --output", "An .svg or .png file to write, or - for standard output."):convert(plain)
    parser:option("--to", "svg or png, in place of the extension."):argname("<format>"):convert(plain)
    parser:option("--options", "Options for show, such as 'low = 0, high = 1'."):convert(to_options)
    add_reading(parser)
    parser:flag("-f --force", "Replace a file that exists.")
  end,
  help = function(parser)
    parser:description "Explain a function of kerf's Lua API, or search its reference."
    parser:argument("topic", "Such as split."):args("?"):convert(plain)
  end,
}

local USAGE = [[
Usage: kerf [<file>] [-e <code>] ...               explore, with the file in t
       kerf [-i] <script.lua> [<argument>] ...     run a script; with -i, stay
       kerf info <file> ...                        list a file's tensors
       kerf show <file> [-o <picture>]             draw them
       kerf slice <file> <expression> -o <output>  save a part
       kerf split <file> <sizes> -o <folder>       save pieces
       kerf convert <file> <output>                change the format
       kerf help [<topic>]                         explain a Lua function]]

---@param parser table
local function add_exploring(parser)
  parser:usage(USAGE):epilog "A file named - is standard input or output. Each subcommand has its own --help."
  parser:argument("file", "Tensors, an image, a sound or a table; see kerf help files."):args("?"):convert(plain)
  parser
    :option("-e --execute", "Run Lua code and print its values, in place of the REPL. May be repeated.")
    :argname("<code>")
    :count("*")
    :convert(plain)
  parser
    :option("-i --interactive", "Run a script, if one is named, then stay in the REPL.")
    :args("?")
    :argname "<script>"
  parser:option("--to", "Write the last -e's value to standard output in this format."):argname("<format>")
  add_reading(parser)
  parser:flag("--version", "Show the version and exit."):action(function()
    print("kerf " .. kerf.version)
    os.exit(0)
  end)
end

--- Prints and exits for --help and --version.
---@param words string[]
---@return kerf.command.Options?
---@return string? problem
function arguments.parse(words)
  -- The REPL needs no parser, so it works without argparse.
  if #words == 0 or #words == 1 and not (words[1]:find "^%-" or arguments.SUBCOMMANDS[words[1]]) then
    return { file = words[1] }
  end
  local subcommand, rest = arguments.SUBCOMMANDS[words[1]] and words[1], {}
  for i = subcommand and 2 or 1, #words do
    rest[#rest + 1] = words[i]:gsub("^%-[%d.]", MARK .. "%0")
  end
  local name = subcommand and "kerf " .. subcommand or "kerf"
  local argparse, lack = require("kerf.need").try("argparse", "reading options")
  if not argparse and (words[#words] == "--help" or words[#words] == "-h") then
    print(USAGE .. "\n\nNote: " .. lack)
    os.exit(0)
  end
  local parser = (argparse or error(lack, 0))(name):help_max_width(80):usage_max_width(80)
  local add_options = arguments.SUBCOMMANDS[subcommand] or add_exploring
  add_options(parser)
  local ok, options = parser:pparse(rest)
  if not ok then return nil, ("%s; see %s --help"):format(text.safe((plain(options):gsub("\n", ". "))), name) end
  options.command, options.name = subcommand, options.name and options.name[1] and options.name
  options.execute = options.execute and options.execute[1] and options.execute
  if options.to and not (subcommand or options.execute) then return nil, "--to needs -e, whose value it writes" end
  return options
end

return arguments
