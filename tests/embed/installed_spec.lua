-- libkerf as `make install` leaves it, and the programs that are built against it.
local expect = require "tests.support.expect"
local kerf = require "kerf"
local shell = require "tests.support.shell"

describe("the installed library #unsanitized", function()
  local folder, prefix

  local function within(command)
    local settings = "export PKG_CONFIG_PATH=@/lib/pkgconfig LD_LIBRARY_PATH=@/lib LUA_PATH=none "
      .. "LUA_CPATH=@'/lib/lua/5.4/?.so'; cd @ && "
    return settings:gsub("@", prefix) .. command
  end
  local function run(command, ...) return shell.run(within(command), ...) end

  setup(function()
    folder = shell.folder()
    prefix = folder.path
    shell.run("make install PREFIX=%s", prefix)
    run("make -C %s OUTPUT=$PWD/simulation", shell.root .. "/examples/simulation")
  end)
  teardown(function()
    local _ <close> = folder
  end)

  it("exports only its own names, and needs no library but C's", function()
    for _, listing in ipairs { "nm -D --defined-only lib/libkerf.so", "nm -g --defined-only lib/libkerf.a" } do
      local names = run(listing .. " --format=just-symbols")
      assert.matches("kerf_borrow\n.*\nluaopen_kerf\n", names)
      assert.equal("", (("\n" .. names):gsub("\nkerf_[%w_]+", ""):gsub("\nluaopen_kerf[%w_]*", ""):gsub("%s", "")))
    end
    local header = run "objdump -p lib/libkerf.so"
    assert.matches("SONAME +libkerf%.so%.0\n", header)
    assert.not_matches("NEEDED +lib[^cmdp]", header)
    assert.equal(kerf.version .. "\n", run "pkg-config --modversion kerf")
  end)

  it("is under 2 MB, less any CUDA kernels", function()
    local build = os.getenv "KERF_BUILD" or "build"
    local function size(name) return #shell.read(build .. "/cuda/kernels/" .. name) end
    local kernels = io.open(build .. "/cuda/enabled.1") and size "kernels.fatbin" + size "library.ptx" or 0
    assert.is_true(tonumber(run "strip lib/libkerf.so -o stripped && wc -c < stripped") - kernels < 2e6)
  end)

  -- A comment that starts with --> is a line of what the program prints.
  local programs = {}
  for code in shell.read("docs/embedding.md"):gmatch "\n```c\n(.-\n)```" do
    programs[#programs + 1] = code:find "int main" and code or nil
  end
  for i, code in ipairs(programs) do
    it("runs the guide's program " .. i .. " as C and as C++, shared and static", function()
      shell.write(prefix .. "/guide.c", code)
      shell.write(prefix .. "/fall.lua", shell.read("docs/embedding.md"):match "```lua\n(%-%- fall%.lua\n.-)```")
      local flags = " -Wall -Wextra -Wpedantic -Werror guide.c -o guide $(pkg-config --cflags kerf) -L lib "
      local lua = code:find "kerf_lua.h" and " $(pkg-config --cflags --libs lua5.4)" or ""
      for _, command in ipairs {
        "cc -std=c99" .. flags .. "$(pkg-config --libs kerf)" .. lua,
        "c++ -std=c++11" .. flags .. "-Wl,-Bstatic -lkerf" .. lua .. " -Wl,-Bdynamic -lm",
      } do
        local output = run(command .. " && ./guide")
        assert.matches("%-%->", code)
        for shown in code:gmatch "%-%-> ([^\n]+)" do
          assert.matches(shown, output, 1, true)
        end
      end
    end)
  end

  it("shares memory with NumPy through DLPack", function()
    local python = os.getenv "PYTHON" or "/usr/bin/python3"
    assert.matches("\nOK", run("%s -B %s lib/libkerf.so", python, shell.root .. "/tests/embed/dlpack.py"))
  end)

  describe("in the simulation", function()
    local SCRIPT, SKY = shell.root .. "/examples/simulation/step.lua", { 16, 20, 36 }

    it("allocates nothing in steady frames, and draws particles and what each agent sees", function()
      local report = run("./simulation %s frame.png 120", SCRIPT)
      assert.matches("the 119 steady ones made 0 of the %d%d+ allocations", report)
      local frame = kerf.load(prefix .. "/frame.png")
      expect.shaped("u8[528, 768, 3]", frame)
      -- The jets have risen above the middle, each in its own colour.
      for jet = 1, 3 do
        local patch = frame:slice("150:200, ?:?", 240 * jet - 116, 240 * jet - 76)
        assert.equal(jet, (patch:mean { 1, 2 } - SKY):argmax())
      end
      -- The first agent is at row 2 and column 2, so its view hangs 3 tiles over two edges, and ends on bricks.
      local view = frame["444:516:9, 12:84:9, 1"]
      expect.values({ 88, 88, 88, 16, 255, 16, 16, 16, 16 }, view[5])
      expect.values({ 88, 88, 88, 16, 16, 16, 128, 128, 128 }, view[9])
      expect.values({ 88, 88, 88, 16, 255, 16, 16, 16, 16 }, view[":, 5"])
    end)

    it("reloads its script while running, and survives broken ones", function()
      local path, version = prefix .. "/live.lua", 0
      local function save(text)
        version = version + 1
        shell.write(path .. ".new", text)
        shell.run("touch -d @%s %s && mv %s %s", tostring(version), path .. ".new", path .. ".new", path)
      end
      save(shell.read(SCRIPT))
      local pipe <close> = assert(io.popen(within "echo $$ && exec timeout 60 ./simulation live.lua live.png 2>&1"))
      local process = pipe:read()
      local function reads(pattern) assert.matches(pattern, pipe:read() or "nothing") end
      local survived, problem = pcall(function()
        reads "^loaded"
        for _, case in ipairs {
          { "return function(", "^refused: live.lua:1:" },
          { "(...).zeros { 4 }:split(3)", "^refused: .*can't split" },
          { "(...).zeros { 2 ^ 30 }", "^refused: .*budget" },
          { "local text = ('x'):rep(2 ^ 30)", "^refused: not enough memory" },
          { "(...).save('stolen.npy', (...).ones { 1 })", "^refused: .*no access to files" },
          { "os.exit()", "^refused: .*'os'" },
          { "local _, world = ...; world.tiles:fill(0)", "^refused: .*read%-only" },
          { "return function() while true do end end", "^loaded", "^stopped: .*too long" },
          { "(...).ones {}:broadcast { 2 ^ 50 }:sum()", "^refused: .*the host allows" },
          { "local _, world = ...; return function() world.particles.position = 0 / 0 end", "^loaded" },
        } do
          save(case[1])
          for i = 2, #case do
            reads(case[i])
          end
        end
      end)
      shell.run("kill -INT %s", process)
      assert(survived, problem)
      reads "^%d+ frames"
      assert.equal("", pipe:read "a")
      -- The last script took effect: there is no particle to draw.
      expect.values(SKY, kerf.load(prefix .. "/live.png")["180:200, 340:400"]:max { 1, 2 })
    end)
  end)
end)
