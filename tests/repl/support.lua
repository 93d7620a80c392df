-- Runs the kerf command in a test's own folder, through pipes or in a real terminal.
local assert = require "luassert"
local files = require "tests.files.support"

local support = setmetatable({}, { __index = files })

local SETUP = 'export PATH="$root/lua/bin:$PATH" HOME="$PWD" LC_ALL=C.UTF-8; unset NO_COLOR COLORTERM KERF_HISTORY; '

support.quote = require("tests.support.shell").quote

-- Returns what a shell command printed, on either stream, and its exit status.
function support.command(line)
  local output, status = files.in_folder(("%s(%s) </dev/null; echo =$?"):format(SETUP, line)):match "^(.*)=(%d+)\n$"
  return output, tonumber(status)
end

function support.pipe(input, arguments)
  return support.command(("printf %%s %s | kerf %s"):format(support.quote(input), arguments or ""))
end

-- The same, but the output is abbreviated as it is for a person.
function support.as_at_terminal(input, arguments)
  local setup = "require('kerf.terminal').size = function(stream) if stream == 'stdout' then return 80, 26 end end"
  local line = "printf %%s %s | NO_COLOR=1 LUA_INIT=%s kerf %s"
  return support.command(line:format(support.quote(input), support.quote(setup), arguments or ""))
end

local Terminal = {}
Terminal.__index = Terminal

-- tmux gives the command a pseudo-terminal, and tells what a person would see on it.
function Terminal:tmux(arguments)
  return (support.command(("tmux -u -f /dev/null -S %s %s"):format(self.socket, arguments)))
end

function Terminal:screen(with_colors)
  return (self:tmux("capture-pane -p" .. (with_colors and " -e" or "")):gsub("\n+$", ""))
end

-- Waits until the screen has the pattern, and returns its captures.
function Terminal:wait(pattern)
  local deadline = os.time() + 30
  repeat
    local screen = self:screen()
    if screen:find(pattern) then return screen:match(pattern) end
    os.execute "sleep 0.01"
  until os.time() > deadline
  error(("the screen lacks %q:\n%s"):format(pattern, self:screen()), 2)
end

-- Types text, in which <Up> or <C-c> is a key.
function Terminal:type(keys)
  local sends = {}
  for literal, key in (keys .. "<>"):gmatch "(.-)<(%u?[%w-]*)>" do
    sends[#sends + 1] = literal ~= "" and "send-keys -l -- " .. support.quote(literal) or nil
    sends[#sends + 1] = key ~= "" and "send-keys " .. key or nil
  end
  assert.equal("", self:tmux(table.concat(sends, " \\; ")))
end

-- Pastes text as a terminal does, with its marks if the program asked for them.
function Terminal:paste(text)
  assert.equal("", self:tmux(("set-buffer %s \\; paste-buffer -p"):format(support.quote(text))))
end

-- Types keys and Enter, and waits for the output and the next prompt.
function Terminal:enter(keys, output)
  self:type(keys .. "<Enter>")
  return self:wait("\n" .. output .. "\nkerf>$")
end

function Terminal:__close()
  self:tmux "kill-server"
  os.remove(self.socket)
end

function support.terminal(line, columns, rows)
  local terminal = setmetatable({ socket = os.tmpname() }, Terminal)
  os.remove(terminal.socket)
  local script = support.quote("trap : INT; " .. line .. "; echo status $?; exec cat")
  assert.equal("", terminal:tmux(("new-session -d -x %d -y %d sh -c %s"):format(columns or 80, rows or 24, script)))
  return terminal
end

return support
