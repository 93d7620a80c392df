#define _FILE_OFFSET_BITS 64 /* NOLINT(bugprone-reserved-identifier) */
#include "platform/terminal.h"

#include <dirent.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

bool os_terminal_size(int stream, int *columns, int *rows) {
  struct winsize size;
  if (ioctl(stream, TIOCGWINSZ, &size) != 0) return false;
  *columns = size.ws_col, *rows = size.ws_row;
  return true;
}

bool os_await_input(int milliseconds) {
  return poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, milliseconds) == 1;
}

os_kind os_path_kind(const char *path) {
  struct stat status;
  if (stat(path, &status) != 0) return lstat(path, &status) == 0 ? OS_FILE : OS_NOTHING;
  return S_ISDIR(status.st_mode) ? OS_FOLDER : S_ISREG(status.st_mode) ? OS_FILE : OS_DEVICE;
}

int os_make_folder(const char *path) { return mkdir(path, 0777) == 0 ? 0 : errno; }
int os_rename(const char *from, const char *to) { return rename(from, to) == 0 ? 0 : errno; }
int os_remove(const char *path) { return remove(path) == 0 ? 0 : errno; }

os_folder *os_open_folder(const char *path) { return (os_folder *)opendir(path); }
void os_close_folder(os_folder *folder) { closedir((DIR *)folder); }

const char *os_next_name(os_folder *folder) {
  const struct dirent *entry = readdir((DIR *)folder);
  return entry ? entry->d_name : NULL;
}

static void (*volatile interrupt_handler)(void), (*volatile tick_handler)(void);
static bool (*interrupt_filter)(void);
static struct sigaction earlier_action;

static void on_signal(int number) {
  void (*handler)(void) = number == SIGINT ? interrupt_handler : tick_handler;
  if (handler) handler();
}

static void handle(int number, void (*handler)(int), int flags, struct sigaction *earlier) {
  struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
  sigemptyset(&action.sa_mask);
  sigaction(number, &action, earlier);
}

void os_catch_interrupts(void (*handler)(void)) {
  interrupt_handler = handler;
  handle(SIGALRM, handler ? on_signal : SIG_DFL, SA_RESTART, NULL);
  handle(SIGINT, handler ? on_signal : SIG_DFL, 0, NULL);
}

static void on_filtered_interrupt(int number) {
  if (interrupt_filter()) return;
  sigaction(number, &earlier_action, NULL);
  (void)raise(number);
}

void os_filter_interrupts(bool (*filter)(void)) {
  interrupt_filter = filter;
  handle(SIGINT, on_filtered_interrupt, 0, &earlier_action);
}

void os_repeat(void (*tick)(void)) {
  tick_handler = tick;
  struct timeval period = {.tv_usec = tick ? 100000 : 0};
  setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL);
}
