local interpreter = rawget(_G, "jit") and "luajit" or "lua" .. _VERSION:match "%d%.%d"

it("loads kerf from one file on " .. interpreter .. " #unsanitized", function()
  local folder = ("%s/%s/one-file"):format(os.getenv "KERF_BUILD" or "build", interpreter)
  local script = ([[package.path, package.cpath = "", "%s/?%s"
    local t = require("kerf").decode("1,2\n3,4", "csv")
    local mean = tostring(t:describe()):match "mean +(%%S+)"
    print(t:cast("i32"):sum(), #require("kerf.compat").tf.split(t, 2), mean)]]):format(
    folder,
    package.config:find "^\\" and ".dll" or ".so"
  )
  local pipe = assert(io.popen(("%s -e '%s' 2>&1"):format(interpreter, script)))
  local output = pipe:read "*a"
  pipe:close()
  assert.equal("10\t2\t2.5\n", output)
end)
