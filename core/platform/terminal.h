/* What the kerf command needs: terminals, folders and Ctrl-C. Only its own module links these. */
#ifndef KERF_PLATFORM_TERMINAL_H
#define KERF_PLATFORM_TERMINAL_H

#include <stdbool.h>

/* Of standard stream 0, 1 or 2. False for a pipe or a file; a size is 0 if it is unknown. */
bool os_terminal_size(int stream, int *columns, int *rows);
/* Whether a read of the standard input would return within that time. */
bool os_await_input(int milliseconds);

/* A dangling link counts as a file. */
typedef enum os_kind { OS_NOTHING, OS_FILE, OS_FOLDER, OS_DEVICE } os_kind;
os_kind os_path_kind(const char *path);
/* These give 0 or an errno. Renaming replaces a file that is there. */
int os_make_folder(const char *path);
int os_rename(const char *from, const char *to);
/* A file, or an empty folder. */
int os_remove(const char *path);

typedef struct os_folder os_folder;
/* NULL if it can't be read. */
os_folder *os_open_folder(const char *path);
/* NULL after the last. */
const char *os_next_name(os_folder *folder);
void os_close_folder(os_folder *folder);

/* Every handler here runs as a signal's, or on a thread of its own. */

/* Ctrl-C calls `handler`, and makes a blocked read fail. With NULL, it ends the process. */
void os_catch_interrupts(void (*handler)(void));
/* Ctrl-C calls `filter`, and then does what it did before unless that gives true. */
void os_filter_interrupts(bool (*filter)(void));
/* From the handler of Ctrl-C: calls `tick` ten times a second, until any thread gives NULL here. */
void os_repeat(void (*tick)(void));

#endif
