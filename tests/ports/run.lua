-- Runs Busted's specs where Busted can't run: it needs only luassert, and no C module.
-- Usage: run.lua [--exclude-tags=A,B] [--remote-shell] FILE...
package.path = package.path .. ";./?.lua;/usr/share/lua/5.1/?.lua;/usr/share/lua/5.1/?/init.lua"

local excluded, files = {}, {}
for _, word in ipairs(arg) do
  if word == "--remote-shell" then
    require "tests.ports.remote_shell"
  elseif word:find "^%-%-exclude%-tags=" then
    for tag in word:match("=(.*)"):gmatch "[^,]+" do excluded["#" .. tag] = true end
  else
    files[#files + 1] = word
  end
end

local passed, failed, skipped = 0, 0, 0
local PENDING = {}
local block, cleanups = { name = "", before = {}, after = {} }, nil

local function is_excluded(name)
  for tag in name:gmatch "#%w+" do
    if excluded[tag] then return true end
  end
  return false
end

local function attempt(name, body)
  local ok, problem = xpcall(body, function(raised)
    if raised == PENDING then return raised end
    return debug.traceback(tostring(raised), 2):gsub("%[C%]: in function 'xpcall'.*", "")
  end)
  if not ok and problem ~= PENDING then
    failed = failed + 1
    print(("FAILED%s %s\n%s\n"):format(block.name, name, problem))
  end
  return ok, problem
end

local function run_hooks(owner, kind)
  if owner.outer then run_hooks(owner.outer, kind) end
  for _, hook in ipairs(owner[kind]) do hook() end
end

local busted = {}

function busted.describe(name, body)
  if is_excluded(name) then return busted.pending() end
  block = { name = block.name .. " " .. name, outer = block, before = {}, after = {} }
  attempt("", body)
  if block.teardown then attempt("", block.teardown) end
  block = block.outer
end

function busted.it(name, body)
  if is_excluded(name) then return busted.pending() end
  cleanups = {}
  local ok, problem = attempt(name, function()
    run_hooks(block, "before")
    body()
  end)
  for _, cleanup in ipairs(cleanups) do attempt(name, cleanup) end
  cleanups = nil
  attempt(name, function() run_hooks(block, "after") end)
  passed, skipped = passed + (ok and 1 or 0), skipped + (problem == PENDING and 1 or 0)
end

function busted.pending()
  if cleanups then error(PENDING) end
  skipped = skipped + 1
end

function busted.before_each(hook) table.insert(block.before, hook) end
function busted.after_each(hook) table.insert(block.after, hook) end
function busted.setup(hook) hook() end
function busted.teardown(hook) block.teardown = hook end
function busted.finally(hook) table.insert(cleanups, hook) end

package.loaded.busted = busted
busted.assert = require "luassert"
require "tests.support.setup"

for _, file in ipairs(files) do
  busted.describe(file, function()
    -- As under Busted, only specs see its globals. kerf needs the real `assert`.
    local globals = setmetatable({}, { __index = function(_, name) return busted[name] or _G[name] end })
    local spec = assert(loadfile(file, "t", globals))
    if _VERSION == "Lua 5.1" then rawget(_G, "setfenv")(spec, globals) end
    spec()
  end)
end
print(("%d passed, %d failed, %d skipped"):format(passed, failed, skipped))
os.exit(failed == 0 and passed > 0 and 0 or 1)
