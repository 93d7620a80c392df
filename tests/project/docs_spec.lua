local shell = require "tests.support.shell"

-- Line breaks before the code make errors give the page's own line numbers.
local function lua_blocks(page)
  local text, blocks = shell.read(page), {}
  for start, code in text:gmatch "\n *```lua\n()(.-\n) *```" do
    local breaks = text:sub(1, start - 1):gsub("[^\n]", "")
    blocks[#blocks + 1] = { line = #breaks, code = breaks .. code }
  end
  if not text:find "The blocks below are one script" then return blocks end
  local whole = { line = blocks[1].line, code = "" }
  for _, block in ipairs(blocks) do
    whole.code = whole.code .. block.code:sub(select(2, whole.code:gsub("\n", "")) + 1)
  end
  return { whole }
end

describe("the manual", function()
  for page in shell.run("find . docs -maxdepth 1 -name '*.md' | sort"):gmatch "[^\n]+" do
    for _, block in ipairs(lua_blocks(page)) do
      it(("runs the block at %s:%d"):format(page, block.line), function()
        local folder <close> = shell.folder()
        if shell.read(page):find("examples/samples.lua", 1, true) and block.code:find "kerf%.load" then
          shell.run("cd %s && " .. shell.lua .. " %s", folder.path, shell.root .. "/examples/samples.lua")
        end
        shell.write(folder.path .. "/block.lua", block.code)
        local output = "\n" .. shell.run("cd %s && " .. shell.lua .. " block.lua", folder.path):gsub("[ \t]+", " ")
        -- A comment that starts with --> is a line of what the block prints.
        for shown in block.code:gmatch "%-%-> *([^\n]+)" do
          assert(output:find((shown:gsub(" +", " ")), 1, true), ("it does not print %q, but%s"):format(shown, output))
        end
      end)
    end

    it("has no broken link in " .. page, function()
      for target in shell.read(page):gsub("```.-```", ""):gsub("`[^`\n]*`", ""):gmatch "%]%(([^):#]+)[#)]" do
        assert(io.open(page:gsub("[^/]+$", "") .. target)):close()
      end
    end)
  end
end)
