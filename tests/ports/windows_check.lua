-- What only Windows does, or does in its own way.
local kerf = require "kerf"
local support = require "tests.repl.support"

local path, refuses, sample = support.path, support.refuses, support.sample
local BUILD = os.getenv "KERF_BUILD" .. "/lua5.4"

support.describe("on Windows", "npy", function()
  it("exports only the API, and needs no library of MinGW's", function()
    for _, file in ipairs { "/host/libkerf.dll", "/lib/kerf/core.dll", "/one-file/kerf.dll" } do
      local listing, count = support.shell("x86_64-w64-mingw32-objdump -p " .. BUILD .. file), 0
      for name in listing:match("Name Pointer%] Table\n(.-\n)\n"):gmatch "%] (%S+)\n" do
        assert.is_truthy(name:find "^kerf_" or name:find "^luaopen_kerf", name)
        count = count + 1
      end
      assert.is_true(count > 30)
      assert.is_nil(listing:match "DLL Name: lib%S+")
    end
  end)

  it("takes paths in UTF-8, with either slash, a drive, and more than 260 characters", function()
    local folder = ("d"):rep(200) .. "/" .. ("é"):rep(100)
    support.in_folder("mkdir -p " .. folder)
    local name = folder .. "/данные 表 🙂.npy"
    kerf.save("Z:" .. path(name):gsub("/", "\\"), sample { 3 })
    assert.equal(name .. "\n", (support.in_folder("ls " .. folder .. "/*")))
    support.assert_equal(sample { 3 }, kerf.load(path(name), { mmap = true }))
  end)

  it("refuses folders, devices, read-only files and missing folders", function()
    support.in_folder "mkdir folder.npy && echo old > fixed.npy && chmod 444 fixed.npy"
    refuses("Is a directory", kerf.save, path "folder.npy", sample { 1 })
    refuses("Is a directory", kerf.load, path "folder.npy")
    refuses("it is a pipe or a device", kerf.save, "NUL", sample { 1 }, { format = "npy" })
    refuses("Permission denied", kerf.save, path "fixed.npy", sample { 1 })
    refuses("its folder does not exist", kerf.save, path "absent/a.npy", sample { 1 })
    assert.equal("fixed.npy folder.npy ", support.listing())
  end)

  it("leaves a file alone while another program holds it", function()
    local held <close> = assert(io.open(support.write("a.npy", "old"), "rb"))
    refuses("another program is using it", kerf.save, path "a.npy", sample { 1 })
    assert.same({ "old", "a.npy " }, { held:read "a", support.listing() })
  end)

  it("replaces a mapped file, and leaves nothing once the map has gone", function()
    kerf.save(path "a.npy", sample { 5000 })
    local mapped = kerf.load(path "a.npy", { mmap = true })
    kerf.save(path "a.npy", sample { 2 })
    support.assert_equal(sample { 5000 }, mapped)
    mapped:free()
    assert.same({ 2, "a.npy " }, { #kerf.load(path "a.npy"), support.listing() })
  end)

  it("raises an error when a mapped file goes, as on a lost drive", function()
    kerf.save(path "a.npy", sample { 1200, 1000 })
    local mapped = kerf.load(path "a.npy", { mmap = true })
    support.in_folder "truncate -s 0 a.npy"
    refuses("the mapped file was truncated", mapped.sum, mapped)
    mapped:free()
  end)

  it("gives the command arguments in UTF-8, and folders with backslashes", function()
    kerf.save(path "表.npy", kerf.range(1, 4))
    assert.equal(0, select(2, support.command [[kerf split '.\表.npy' 2 -o 'é\parts\']]))
    assert.equal(0, select(2, support.command [[kerf split '.\表.npy' 2 -o 'é\parts\' --force]]))
    assert.matches("^é/parts/表%S*1.npy\né/parts/表%S*2.npy\n$", (support.in_folder "ls é/parts/*"))
  end)

  it("loads nvcuda.dll from System32, and from nowhere else", function()
    local driver = os.getenv "KERF_BUILD" .. "/driver"
    local system = support.shell 'printf %s "$WINEPREFIX/drive_c/windows/system32/nvcuda.dll"'
    local count = ("tests/ports/in-wine programs '%s/count_gpus.exe'"):format(driver)
    finally(function() support.shell(("rm '%s'"):format(system)) end)
    assert.matches("no NVIDIA driver was found (nvcuda.dll can't be loaded", support.shell(count), 1, true)
    assert.matches("\n3 GPUs\n$", (support.shell(("cp '%s/nvcuda.dll' '%s' && %s"):format(driver, system, count))))
  end)

  it("has a REPL with completion, history and Ctrl-C", function()
    local terminal <close> = support.terminal "kerf"
    terminal:wait "kerf>$"
    terminal:enter("kerf.linsp<Tab>(0, 1, 5):sum()", "2%.5")
    terminal:enter("#'é表'", "5")
    terminal:enter("<Up> + 1", "6")
    terminal:type "print('go' .. 'ing') while true do end<Enter>"
    terminal:wait "going"
    terminal:type "<C-c>"
    terminal:wait "interrupted\nkerf>$"
    terminal:type "<C-d>"
    terminal:wait "status 0"
  end)
end)
