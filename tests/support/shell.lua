-- Other programs, and folders for them to work in.
local shell = {}

function shell.quote(text) return "'" .. text:gsub("'", "'\\''") .. "'" end

-- Gives what a command prints, and raises that if it fails. Each %s takes an argument, quoted.
function shell.run(command, ...)
  local words = { ... }
  for i, word in ipairs(words) do
    words[i] = shell.quote(word)
  end
  local pipe = assert(io.popen(("exec 2>&1 </dev/null; " .. command):format(table.unpack(words))))
  local output = pipe:read "a"
  local ok, how, code = pipe:close()
  if not ok then error(("%s\n(%s %d)"):format(output, how, code), 2) end
  return output
end

shell.root = shell.run("pwd"):sub(1, -2)

local build = os.getenv "KERF_BUILD" or shell.root .. "/build"
local paths = ("LUA_PATH=%s LUA_CPATH=%s "):format(
  shell.quote(("%s/lua/?.lua;%s/lua/?/init.lua;%s/?.lua;;"):format(shell.root, shell.root, shell.root)),
  shell.quote(build .. "/lua5.4/lib/?.so;;")
)

-- The starts of commands that run this checkout's kerf from any folder: in Lua, and in the host of tests/safety.
shell.lua = (paths .. "lua5.4"):gsub("%%", "%%%%")
shell.host = (paths .. shell.quote(build .. "/tests/safety/host")):gsub("%%", "%%%%")

-- An empty folder, removed when its <close> variable goes.
function shell.folder()
  local path = shell.run("mktemp -d"):sub(1, -2)
  return setmetatable({ path = path }, { __close = function() shell.run("rm -rf %s", path) end })
end

function shell.read(path)
  local file <close> = assert(io.open(path, "rb"))
  return file:read "a"
end

function shell.write(path, text)
  local file <close> = assert(io.open(path, "wb"))
  assert(file:write(text))
end

return shell
