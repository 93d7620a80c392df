local support = require "tests.repl.support"

-- Separates what a transcript's reader types from what it shows them.
local function replay(kind, transcript)
  local typed, shown, in_document = {}, {}, false
  for line in transcript:gmatch "(.-)\n" do
    local input = in_document and line or line:match "^%$ (.*)" or line:match "^kerf> (.*)"
    input = input or line:match "^  %.%.%. (.+)"
    table.insert(input and typed or shown, (input or line) .. "\n")
    in_document = kind == "console" and (in_document and line ~= "END" or line:find "<<'END'$")
  end
  return table.concat(typed), table.concat(shown)
end

support.describe("the tutorial in docs/command.md", "csv", function()
  it("shows what the command really prints", function()
    local file <close> = assert(io.open "docs/command.md")
    local runs = {}
    for kind, transcript in file:read("a"):gmatch "```(%l+)\n(.-)```" do
      -- Neighbouring blocks are one session.
      if kind == "console" or kind == "text" then
        if #runs == 0 or runs[#runs].kind ~= kind then runs[#runs + 1] = { kind = kind, transcript = "" } end
        runs[#runs].transcript = runs[#runs].transcript .. transcript
      end
    end
    assert.equal(3, #runs)
    support.command 'ln -s "$root/examples" .'
    for _, run in ipairs(runs) do
      local typed, shown = replay(run.kind, run.transcript)
      local printed = run.kind == "text" and support.as_at_terminal(typed, "weather.csv") or support.command(typed)
      assert.equal(shown, (printed:gsub("stdin:%d+: ", "error: ")))
    end
    local chart <close> = assert(io.open "docs/weather.svg")
    assert(chart:read "a" == support.read "weather.svg", "docs/weather.svg is not what the tutorial saves")
  end)
end)
