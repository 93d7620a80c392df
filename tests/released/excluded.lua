-- The release's tests that later versions need not pass, by their full names. Each gives its reason: it pinned a wrong
-- result, a refusal of what is accepted since, or something that no user's program can depend on.
--
-- rules.mk leaves out whole folders: those of C internals, the CUDA emulator, installing, and how things are printed.
return {
  ["a call on a file refuses bad arguments"] = "it expects no file from saving as .txt, or a table of one tensor",
  ["kerf.random refuses bad arguments, and then has not moved on"] = "it pins the words that refuse an unknown option",
}
