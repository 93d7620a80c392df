# Gives a prefix to each name in the static LIBRARY that it or CORE defines, and that is no part of the API.
execute_process(COMMAND ${NM} -g --defined-only ${CORE} ${LIBRARY} OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " [A-Z] [A-Za-z][A-Za-z0-9_]*\n" names "${listing}")
list(TRANSFORM names REPLACE "^ . (kerf_private_)?|\n" "")
list(FILTER names EXCLUDE REGEX "^(kerf_|luaopen_)")
list(REMOVE_DUPLICATES names)
list(TRANSFORM names REPLACE ".+" "\\0 kerf_private_\\0\n")
file(WRITE ${LIBRARY}.names ${names})
execute_process(COMMAND ${OBJCOPY} --redefine-syms=${LIBRARY}.names ${LIBRARY} COMMAND_ERROR_IS_FATAL ANY)
