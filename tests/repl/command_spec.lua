local kerf = require "kerf"
local support = require "tests.repl.support"

local function grid(rows, columns) return kerf.range(1, rows * columns):reshape { rows, columns } end
local function save(name, ...) kerf.save(support.path(name), ...) end
local function load(name) return kerf.load(support.path(name)) end

local function succeeds(line)
  local output, status = support.command(line)
  assert.equal(0, status, output)
  return output
end

-- It fails with one line, and leaves the folder as it was.
local function fails(status, message, line)
  local before = support.listing()
  local output, actual = support.command(line)
  assert.matches("^kerf: [^\n]*\n$", output)
  assert.matches(message, output, 1, true)
  assert.not_matches("%.lua:", output)
  assert.same({ status, before }, { actual, support.listing() })
end

support.describe("kerf", "npy", function()
  it("has --help and --version", function()
    assert.equal("kerf " .. kerf.version .. "\n", succeeds "kerf --version")
    assert.matches("kerf convert <file> <output>", succeeds "kerf --help", 1, true)
    assert.matches("^t:split%(sizes", succeeds "kerf help split")
    assert.matches("--axis", succeeds "kerf split -h", 1, true)
  end)

  it("exits with 2 for a wrong command line, and with 1 when the work fails", function()
    fails(2, "unknown option '--colour'", "kerf --colour")
    fails(2, "missing option '-o'", "kerf slice a.npy 1")
    fails(2, "'2;3' is not a count", "kerf split a.npy '2;3' -o parts")
    fails(2, "'x' is not a whole number", "kerf split a.npy 2 --axis x -o parts")
    fails(2, "not a Lua table", "kerf convert a.npy b.npy --save 'os.exit(0)'")
    fails(1, "kerf: a.npy: No such file", "kerf a.npy")
    fails(1, "spilt is neither a file nor", "kerf spilt")
    fails(1, "no", "kerf -e 'error \"no\"'")
    fails(1, "can't write the output", "kerf -e 1 >/dev/full")
  end)

  it("runs a script with its arguments, whatever they look like", function()
    support.write("job.lua", "print(arg[0], #arg, kerf.type(kerf.zeros {}), type(show), ...) os.exit(3)")
    assert.same({ "job.lua\t2\ttensor\tfunction\t--help\t-1 x\n", 3 }, { support.command "kerf job.lua --help '-1 x'" })
    support.write("tool", "#!/usr/bin/env kerf\nprint(...)")
    assert.equal("a\n", succeeds "chmod +x tool; ./tool a")
  end)

  it("runs every -e in order, up to one that fails", function()
    assert.equal("7\n14\n", succeeds "kerf -e 'local x = 7' -e x -e '_ * 2'")
    assert.same({ "1\nkerf: no\n", 1 }, { support.command "kerf -e 1 -e 'error \"no\"' -e 2" })
  end)

  it("stays after a script with -i, and has its locals even if it failed", function()
    support.write("job.lua", "#!kerf\nlocal n = #arg\nfunction add() n = n + 1 end\nif ... == 'x' then error 'no' end")
    assert.equal("3\n", succeeds "printf 'add()\\nn' | kerf -i job.lua a -b")
    assert.same({ "kerf: job.lua:4: no\n1\n", 1 }, { support.command "echo n | kerf -i job.lua x" })
    save("a.npy", grid(2, 2))
    assert.equal("1\n10\n", succeeds "echo 't:sum() + n' | kerf a.npy -i job.lua -e 1")
  end)

  it("reads and writes pipes", function()
    save("a.npy", grid(4, 2))
    assert.equal("i64[2]\n  7  8\n", succeeds "kerf slice - -1 -o - <a.npy | kerf -")
    assert.equal("72\n", succeeds "kerf a.npy -e 1 -e 't * 2' --to npy | kerf convert - - | kerf - -e 't:sum()'")
    assert.equal("standard input: npy, 192 B\n  i64[4, 2]  64 B\n", succeeds "cat a.npy | kerf info -")
    assert.equal("p/stdin_1.npy  i64[2, 2]\np/stdin_2.npy  i64[2, 2]\n", succeeds "cat a.npy | kerf split - 2 -o p")
    succeeds "kerf convert a.npy b.bin --to npy"
    assert.equal("36\n", succeeds "kerf b.bin --from npy -e 't:sum()'")
    assert.matches("^<svg", succeeds "kerf show - -o - --options 'kind = \"line\"' <a.npy")
    fails(1, "standard input is empty", "kerf info -")
    fails(1, "standard input: truncated", "head -c 150 a.npy | kerf convert - c.npy")
    fails(1, "standard input: it is a NumPy array, not png", "kerf - --from png <a.npy")
    fails(1, "npy can't hold several pieces", "kerf split a.npy 2 -o - --to npy")
    fails(2, "--to needs -e", "kerf a.npy --to npy")
  end)

  it("lists every piece in a pipe", function()
    save("a.npy", grid(30, 1))
    assert.equal("30\n", succeeds "kerf split a.npy 30 -o p | wc -l")
  end)

  it("draws a file, and replaces a picture only with --force", function()
    save("a.npy", kerf.range(1, 100))
    assert.matches("^i64%[100%]\n100 ┤", succeeds "kerf show a.npy")
    assert.equal("", succeeds "kerf show a.npy -o a.svg")
    assert.matches(">i64%[100%]</text>", support.read "a.svg")
    fails(1, "a.svg exists; use --force", "kerf show a.npy -o a.svg")
    fails(1, "must end in .svg or .png", "kerf show a.npy -o a.pdf")
  end)

  it("gives a script's error with its callers", function()
    support.write("job.lua", "local function f()\n  error 'no'\nend\nf()\n")
    assert.same({ "kerf: job.lua:2: no\n  called from job.lua:4\n", 1 }, { support.command "kerf job.lua" })
  end)

  it("slices, and replaces a file only with --force", function()
    save("a.npy", grid(4, 6))
    assert.equal("b.npy  i64[2, 3]\n", succeeds "kerf slice a.npy '-2:, ::2' -o b.npy")
    fails(1, "b.npy exists; use --force", "kerf slice a.npy 1 -o b.npy")
    fails(1, "i64[4, 6]", "kerf slice a.npy 1:9 -o b.npy --force")
    support.assert_equal(grid(4, 6)["3:4, ::2"], load "b.npy")
    succeeds "kerf slice a.npy -1 -o a.npy --force"
    support.assert_equal(grid(4, 6)[4], load "a.npy")
  end)

  it("splits by count, sizes or fractions", function()
    save("a.npy", grid(10, 7))
    assert.matches("\nx/y/a_10.npy  i64[1, 7]\n", succeeds "kerf split a.npy 10 -o x/y/", 1, true)
    support.assert_equal(grid(10, 7)["2:2"], load "x/y/a_02.npy")
    succeeds "kerf split a.npy '-1, 2,4' --axis -1 -o sizes"
    support.assert_equal(grid(10, 7)[":, 2:3"], load "sizes/a_2.npy")
    assert.equal("./a_1.npy  i64[8, 7]\n./a_2.npy  i64[2, 7]\n", succeeds "kerf split a.npy 0.8,0.2 -o .")
    fails(1, "into 3 equal pieces; pass --uneven", "kerf split a.npy 3 -o never")
    assert.matches("^u/a_1.npy  i64%[4, 7%]\nu/a_2.npy  i64%[3, 7%]", succeeds "kerf split a.npy 3 --uneven -o u")
    fails(1, "at most 100000 files", "kerf split a.npy 100001 -o never")
  end)

  it("writes no piece unless it can write them all", function()
    save("a.npy", grid(4, 2):cast "u8")
    support.write("a_2.npy", "old")
    fails(1, "a_2.npy exists", "kerf split a.npy 2 -o .")
    fails(1, "PNG", "kerf split a.npy 4,0 --format png -o new/folder")
    assert.equal("old", support.read "a_2.npy")
  end)

  it("cuts a file that is larger than its memory #unsanitized", function()
    local header = require("kerf.io.npy").header({ 2 ^ 16, 2 ^ 16 }, "f32")
    support.write("huge.npy", header)
    succeeds(("truncate -s %d huge.npy"):format(#header + 2 ^ 34))
    assert.matches("f32[65536, 65536]  17.2 GB", succeeds "ulimit -d 50000; kerf info huge.npy", 1, true)
    assert.equal("part.npy  f32[256, 65536]\n", succeeds "ulimit -d 50000; kerf slice huge.npy -256: -o part.npy")
    assert.equal("0.0\n", succeeds "ulimit -d 50000; kerf huge.npy -e 't:get(-1, -1)'")
  end)
end)

support.describe("kerf, on named tensors", "safetensors", function()
  it("lists them, and goes on past a file that it can't read", function()
    save("m.safetensors", { ["w.10"] = grid(20, 30), ["w.9"] = grid(1, 2) }, { metadata = { format = "pt" } })
    local output, status = support.command "kerf info absent.npy m.safetensors"
    assert.equal(1, status)
    assert.equal(
      "m.safetensors: safetensors, 5.0 kB, 2 tensors\n  w.9   i64[1, 2]      16 B\n  w.10  i64[20, 30]  4.8 kB\n"
        .. "metadata\n  format  pt\n",
      output:match "^kerf: [^\n]*absent.npy[^\n]*\n(.*)"
    )
  end)

  it("cuts them all alike, or those chosen with --name", function()
    save("m.safetensors", { x = grid(4, 3), y = grid(4, 1) }, { metadata = { by = "me" } })
    succeeds "kerf split m.safetensors 3,1 -o parts"
    local last, metadata = load "parts/m_2.safetensors"
    assert.same({ { { 10, 11, 12 } }, { { 4 } }, { by = "me" } }, { last.x:totable(), last.y:totable(), metadata })
    fails(1, "choose it with --name", "kerf convert m.safetensors y.npy")
    fails(1, 'tensor "y": ', "kerf slice m.safetensors :,2 -o o.safetensors")
    succeeds "kerf convert m.safetensors y.npy --name y && kerf convert y.npy back.safetensors"
    support.assert_equal(grid(4, 1), load("back.safetensors").y)
    assert.equal("10\n", succeeds "kerf m.safetensors --name y -e 't:sum()'")
    assert.matches("\ny +i64%[4, 1%] +0 +0 +2.5 +1 +4\n$", succeeds "kerf m.safetensors -e 't:describe()'")
  end)

  it("lists them as JSON", function()
    local name = 'a"\\\n\27é'
    save("m.safetensors", { [name] = kerf.zeros { 0, 1 << 50 }, s = kerf.tensor(1) }, { metadata = { by = name } })
    local output = succeeds "kerf info --json m.safetensors - <m.safetensors"
    assert.matches('"shape":[0,1125899906842624]', output, 1, true)
    assert.matches('{"bytes":8,"dtype":"i64","name":"s","shape":[]}', output, 1, true)
    local first, second = output:match "^([^\n\27]*)\n([^\n]*)\n$"
    first, second = require("cjson").decode(first), require("cjson").decode(second)
    assert.same({ "m.safetensors", "safetensors", name }, { first.file, first.format, first.metadata.by })
    assert.same(first.tensors, second.tensors)
  end)

  it("splits to one archive on standard output", function()
    save("m.safetensors", { x = grid(4, 1) })
    assert.equal("3\t7\n", succeeds "kerf split m.safetensors 2 -o - | kerf - -e 't.x_1:sum(), t.x_2:sum()'")
  end)

  it("keeps their names from the terminal and from paths", function()
    local name = "../../up\27[2J"
    save("m.safetensors", { [name] = grid(2, 2) }, { metadata = { [name] = name } })
    for _, line in ipairs { "info m.safetensors", "m.safetensors -e 'show(t) return t, details'" } do
      local output = succeeds("kerf " .. line)
      assert.matches("up\\x1B", output, 1, true)
      assert.not_matches("\27", output, 1, true)
    end
    succeeds "kerf split m.safetensors 2 -o a/b/c --format npy"
    assert.equal("./a/b/c/m_1.npy\n./a/b/c/m_2.npy\n./m.safetensors\n", succeeds "find . -type f | sort")
  end)
end)

support.describe("kerf, on a table", "csv", function()
  it("keeps the names of the columns that remain", function()
    support.write("t.csv", "a;b;c\n1,5;2;3\n4;5;6\n")
    assert.equal("c,a\n3,1.5\n6,4\n", succeeds "kerf slice t.csv :,::-2 -o o.csv >/dev/null; cat o.csv")
    assert.equal("b\n2\n5\n", succeeds "kerf slice t.csv :,2 -o b.csv >/dev/null; cat b.csv")
    assert.equal(
      "b\tc\n2\t3\n5\t6\n",
      succeeds "kerf split t.csv 1,2 --axis 2 --format tsv -o . >/dev/null; cat t_2.tsv"
    )
  end)

  it("takes text on standard input for a table", function()
    assert.equal("b\ta\n2\t1\n", succeeds "printf 'a,b\\n1,2\\n' | kerf slice - :,::-1 -o - --to tsv")
  end)

  it("passes options to load", function()
    support.write("t.csv", "id,x\nfirst,1\n")
    fails(1, "columns = ", "kerf convert t.csv t.npy")
    succeeds 'kerf convert t.csv t.npy --load \'{ columns = { "x" }, dtype = "u8" }\''
    support.assert_equal(kerf.tensor({ { 1 } }, "u8"), load "t.npy")
  end)
end)

support.describe("kerf, on sound", "wav", function()
  it("takes a rate, and then keeps it", function()
    save("s.npy", grid(8000, 2):cast "i16")
    fails(1, "rate = ", "kerf convert s.npy s.wav")
    succeeds "kerf convert s.npy s.wav --save rate=8000 && kerf slice s.wav 1:4000 -o half.wav"
    assert.matches("rate  8000 Hz, 0.50 s", succeeds "kerf info half.wav", 1, true)
  end)
end)

describe("progress", function()
  local function drawn(width, seconds_per_call)
    local now, written = 0, {}
    local function clock()
      now = now + seconds_per_call
      return now
    end
    local output = { write = function(_, ...) written[#written + 1] = table.concat { ... } end }
    local advance, finish = require "kerf.command.progress"(output, width, clock)
    for done = 1, 100 do
      advance(done, 100)
    end
    finish()
    return #written
  end

  it("is drawn only for long work at a terminal, ten times a second", function()
    assert.same({ 0, 0, 11 }, { drawn(nil, 1), drawn(80, 1 / 256), drawn(80, 1 / 64) })
  end)
end)
