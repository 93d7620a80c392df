/* Streams in memory, for kerf.decode and kerf.encode. */
#ifndef KERF_FILE_MEMORY_H
#define KERF_FILE_MEMORY_H

#include "file_stream.h"

/* of(string) -> a stream that reads it */
int memory_of_string(lua_State *L);

/* buffer() -> an empty stream to write and read back */
int memory_buffer(lua_State *L);

/* The stream's bytes if it is open and in memory, or else NULL. */
const char *memory_bytes(const stream *self);

bool memory_is_buffer(const stream *self);

#endif
