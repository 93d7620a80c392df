std = "lua54"
max_line_length = 120
include_files = { "**/*.lua", "lua/bin/*", "*.rockspec", ".busted", ".luacheckrc" }
exclude_files = { "build/**" }

-- The library also loads on Lua 5.1 to 5.5 and LuaJIT.
files["lua"] = { std = "max" }
files["tests"] = { std = "max+busted" }
files["tests/safety"] = { read_globals = { "host" } }
files["tests/versions/love"] = { std = "luajit+love" }
files["examples/love"] = { std = "luajit+love" }
-- Definitions for the language server have no bodies.
files["lua/kerf/api"] = { unused = false }
