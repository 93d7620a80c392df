local installed = require "tests.support.installed"
local shell = require "tests.support.shell"

describe("make install #unsanitized", function()
  it("fills the usual folders under DESTDIR and PREFIX, and uninstall empties them", function()
    local stage <close> = shell.folder()
    -- The caller's make passes on its settings, so nothing is built again.
    local make = "make DESTDIR=%s PREFIX='/opt/my tools' %s"
    shell.run(make, stage.path, "install")
    installed.check(stage.path .. "/opt/my tools")
    shell.run(make, stage.path, "uninstall")
    assert.equal("", shell.run("find %s ! -type d", stage.path))
  end)
end)
