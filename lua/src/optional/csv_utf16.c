/* Tables as Excel saves "Unicode text". */
#include <errno.h>
#include <iconv.h>

#include "csv_plan.h"

/* from_utf16(source, sink): the source starts with a byte order mark. */
int csv_from_utf16(lua_State *L) {
  codec_failure failure = {0};
  codec_cursor input = {stream_check(L, 1), 0, &failure}, output = {stream_check(L, 2), 0, &failure};
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if ((intptr_t)converter == -1) return stream_raise(L, strerror(errno));
  char wide[1 << 11], narrow[2 * sizeof wide];
  for (size_t bytes; (bytes = cursor_read_some(&input, wide, sizeof wide));) {
    char *from = wide, *to = narrow;
    size_t left = bytes, room = sizeof narrow;
    iconv(converter, &from, &left, &to, &room);
    cursor_write(&output, narrow, sizeof narrow - room);
    if (left == bytes) codec_note(&failure, "it starts as UTF-16 text, but is damaged or truncated");
    input.position -= (int64_t)left;
  }
  iconv_close(converter);
  return codec_finish(L, &failure, 0);
}
