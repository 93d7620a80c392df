--- Returns the text of docs/reference.md. `make reference` writes it there.
local entries = require "kerf.help.entries"
local text = require "kerf.text"

local PREFACE = [[
# Reference

<!-- `make reference` writes this page from lua/kerf/api. Edit those files. -->

`t` is a tensor or a spec, `p` a pipeline and `random` a generator. Brackets mark optional arguments, and a leading dot
marks a key of the options table. The examples are lines to type in the [REPL](command.md), where `help "split"` shows
the same entries; `-->` gives a result's values, or its dtype and shape.]]

---@param parts string[]
---@param heading string
---@param item kerf.help.Entry|kerf.help.Section
local function add(parts, heading, item)
  local notes = {}
  parts[#parts + 1] = heading
  for _, paragraph in ipairs(item.prose) do
    parts[#parts + 1] = text.wrap(paragraph, 120, "")
  end
  for i, note in ipairs(item.notes or {}) do
    notes[i] = ("- `%s`: %s"):format(note[1], note[2])
  end
  parts[#parts + 1] = notes[1] and table.concat(notes, "\n")
  parts[#parts + 1] = item.example[1] and "```text\n" .. table.concat(item.example, "\n") .. "\n```"
end

local contents, parts = { "| Section | Functions |", "|---|---|" }, { PREFACE, "" }
for _, section in ipairs(entries.sections()) do
  local words = {}
  add(parts, "## " .. section.title, section)
  for i, entry in ipairs(section.entries) do
    words[i] = entry.word
    add(parts, "### `" .. entry.signature .. "`", entry)
  end
  local anchor = section.title:lower():gsub("[^%w ]", ""):gsub(" ", "-")
  contents[#contents + 1] = ("| [%s](#%s) | %s |"):format(section.title, anchor, table.concat(words, ", "))
end
parts[2] = table.concat(contents, "\n")
return table.concat(parts, "\n\n") .. "\n"
