-- Run by `make test-rock`, on a clone of the last commit.
local installed = require "tests.support.installed"
local shell = require "tests.support.shell"

describe("the rock", function()
  for way, command in pairs {
    ["from a checkout"] = "$luarocks make",
    ["packed from a git URL"] = "make rock && mv build/*.rock .. && cd .. && rm -rf clone && $luarocks install *.rock",
  } do
    it("installs " .. way, function()
      local folder <close> = shell.folder()
      shell.run("git clone --quiet . %s", folder.path .. "/clone")
      -- Without optimisation or CUDA, a build takes seconds.
      local settings =
        'export CUDA=0 KERNEL_FLAGS=; luarocks="luarocks --lua-version 5.4 --tree $PWD/tree CFLAGS=-O0"; '
      shell.run(installed.CLEAN .. "cd %s; " .. settings .. "cd clone && " .. command, folder.path)
      shell.run("rm -rf %s", folder.path .. "/clone")
      installed.check(folder.path .. "/tree")
    end)
  end
end)
