#include "platform/terminal.h"

#include "platform/windows/api.h"

bool os_terminal_size(int stream, int *columns, int *rows) {
  HANDLE handle = GetStdHandle(stream == 0 ? STD_INPUT_HANDLE : stream == 1 ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE);
  CONSOLE_SCREEN_BUFFER_INFO screen;
  if (!GetConsoleMode(handle, &(DWORD){0})) return false;
  bool is_known = GetConsoleScreenBufferInfo(handle, &screen);
  *columns = is_known ? screen.srWindow.Right - screen.srWindow.Left + 1 : 0;
  *rows = is_known ? screen.srWindow.Bottom - screen.srWindow.Top + 1 : 0;
  return true;
}

/* A pipe can't be waited on. Peeking fails at its end and on a file, and neither of those blocks. */
bool os_await_input(int milliseconds) {
  for (ULONGLONG deadline = GetTickCount64() + (ULONGLONG)milliseconds;; Sleep(1)) {
    DWORD waiting = 0;
    if (!PeekNamedPipe(GetStdHandle(STD_INPUT_HANDLE), NULL, 0, NULL, &waiting, NULL) || waiting) return true;
    if (GetTickCount64() >= deadline) return false;
  }
}

os_kind os_path_kind(const char *path) {
  wchar_t *full = system_path(path);
  bool is_device = full && is_device_path(full);
  DWORD attributes = full && !is_device ? GetFileAttributesW(full) : INVALID_FILE_ATTRIBUTES;
  free(full);
  if (attributes == INVALID_FILE_ATTRIBUTES) return is_device ? OS_DEVICE : OS_NOTHING;
  return attributes & FILE_ATTRIBUTE_DIRECTORY ? OS_FOLDER : OS_FILE;
}

static int last_errno(void) { return last_error() < 0 ? EBUSY : last_error(); }

int os_make_folder(const char *path) {
  wchar_t *full = system_path(path);
  int error = full && CreateDirectoryW(full, NULL) ? 0 : last_errno();
  free(full);
  return error;
}

int os_rename(const char *from, const char *to) {
  wchar_t *old = system_path(from), *new = old ? system_path(to) : NULL;
  int error = new &&MoveFileExW(old, new, MOVEFILE_REPLACE_EXISTING) ? 0 : last_errno();
  free(old);
  free(new);
  return error;
}

int os_remove(const char *path) {
  wchar_t *full = system_path(path);
  int error = full && (DeleteFileW(full) || RemoveDirectoryW(full)) ? 0 : last_errno();
  free(full);
  return error;
}

struct os_folder {
  HANDLE search;
  bool has_next;
  WIN32_FIND_DATAW next;
  char name[3 * MAX_PATH];
};

os_folder *os_open_folder(const char *path) {
  wchar_t *pattern = system_path(path);
  os_folder *self = pattern ? malloc(sizeof *self) : NULL;
  if (self) {
    wcscat(pattern, wcsrchr(pattern, L'\\')[1] ? L"\\*" : L"*");
    self->search = FindFirstFileW(pattern, &self->next);
    self->has_next = self->search != INVALID_HANDLE_VALUE;
  }
  free(pattern);
  if (self && self->has_next) return self;
  free(self);
  return NULL;
}

const char *os_next_name(os_folder *folder) {
  if (!folder->has_next) return NULL;
  WideCharToMultiByte(CP_UTF8, 0, folder->next.cFileName, -1, folder->name, sizeof folder->name, NULL, NULL);
  folder->has_next = FindNextFileW(folder->search, &folder->next);
  return folder->name;
}

void os_close_folder(os_folder *folder) {
  FindClose(folder->search);
  free(folder);
}

static void (*_Atomic interrupt_handler)(void), (*_Atomic tick_handler)(void);
static bool (*_Atomic interrupt_filter)(void);

/* Each Ctrl-C gets a thread of its own, which stays to tick. */
static BOOL WINAPI on_control(DWORD event) {
  if (event != CTRL_C_EVENT) return FALSE;
  bool (*filter)(void) = interrupt_filter;
  void (*handler)(void) = interrupt_handler;
  if (filter) return filter();
  if (!handler) ExitProcess(STATUS_CONTROL_C_EXIT);
  handler();
  for (; (handler = tick_handler); Sleep(100)) handler();
  return TRUE;
}

/* The handler that was added last is asked first. */
static void take_control(void (*handler)(void), bool (*filter)(void)) {
  interrupt_handler = handler;
  interrupt_filter = filter;
  SetConsoleCtrlHandler(on_control, FALSE);
  SetConsoleCtrlHandler(on_control, TRUE);
}

void os_catch_interrupts(void (*handler)(void)) { take_control(handler, NULL); }
void os_filter_interrupts(bool (*filter)(void)) { take_control(NULL, filter); }
void os_repeat(void (*tick)(void)) { tick_handler = tick; }
