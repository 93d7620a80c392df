/* Streams on files: one to read from, and one that takes its target's place only when it is complete. */
#ifndef KERF_FILE_DISK_H
#define KERF_FILE_DISK_H

#include "file_map.h"
#include "file_stream.h"

/* open(path) -> stream */
int disk_open(lua_State *L);

/* create(path) -> stream. Closing it without `commit` leaves no trace. */
int disk_create(lua_State *L);

/* commit(stream) */
int disk_commit(lua_State *L);

/* The whole of the file that is open at `index`, mapped on first use. The stream holds the reference. */
file_map *disk_check_map(lua_State *L, int index);

#endif
