-- Run by `make test-cmake`.
local installed = require "tests.support.installed"
local shell = require "tests.support.shell"

describe("a CMake project", function()
  local folder = shell.folder()
  teardown(function() local _ <close> = folder end)

  local function run(command, ...) return shell.run(installed.CLEAN .. "cd %s && " .. command, folder.path, ...) end

  local function build(name, settings, ...)
    run("cmake -G Ninja -S %s -B " .. name .. " " .. settings, shell.root .. "/tests/ports/game", ...)
    run("cmake --build " .. name)
    assert.matches("^10%.?0?\t10\ttrue\nthe game's own\n$", run(name .. "/game"))
    assert.equal("3 pieces\n", run(name .. "/tool"))
    assert.not_matches("lua", run("objdump -p " .. name .. "/tool | grep NEEDED"))
  end

  it("vendors kerf, and gets none of its tests", function()
    local quick = "-DCMAKE_C_FLAGS=-Dalways_inline=unused -DKERF_KERNEL_FLAGS= "
    build("vendored", quick .. "-DKERF_PNG=ON -DKERF_MODULE=ON -DKERF_INSTALL=ON -DKERF_FOLDER=%s", shell.root)
    assert.matches("Total Tests: 0", run "ctest --test-dir vendored -N")
  end)

  it("finds an installed kerf", function()
    run "cmake --install vendored --prefix prefix"
    build("found", "-DCMAKE_PREFIX_PATH=$PWD/prefix")
  end)

  it("ships the module as one file", function()
    local script = "t = require('kerf').range(1, 4) print(t:sum(), #require('kerf.compat').tf.split(t, 2))"
    assert.equal("10\t2\n", run("cp prefix/lib*/kerf/kerf.so . && LUA_PATH=none lua5.4 -e %s", script))
  end)
end)
