/* Tables as Excel saves "Unicode text". */
#include "csv_plan.h"

static char *put_utf8(char *to, uint32_t code) {
  int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  *to++ = (char)(more ? 0xff80 >> more | code >> 6 * more : code);
  while (more--) *to++ = (char)(0x80 | (code >> 6 * more & 0x3f));
  return to;
}

/* from_utf16(source, sink): the source starts with a byte order mark. */
int csv_from_utf16(lua_State *L) {
  codec_failure failure = {0};
  codec_cursor input = {stream_check(L, 1), 0, &failure}, output = {stream_check(L, 2), 0, &failure};
  uint8_t wide[1 << 11] = {0};
  char narrow[2 * sizeof wide];
  cursor_read_some(&input, wide, 2);
  bool is_big_endian = wide[0] == 0xfe, is_whole = true;
  uint32_t lead = 0; /* of a surrogate pair */
  for (size_t bytes; is_whole && (bytes = cursor_read_some(&input, wide, sizeof wide));) {
    char *to = narrow;
    is_whole = bytes % 2 == 0;
    for (size_t i = 0; i < bytes && is_whole; i += 2) {
      uint32_t unit = wide[i + !is_big_endian] << 8 | wide[i + is_big_endian];
      bool leads = unit >> 10 == 0xd800 >> 10, trails = unit >> 10 == 0xdc00 >> 10;
      is_whole = trails == (lead != 0);
      if (!leads) to = put_utf8(to, trails ? 0x10000 + ((lead & 0x3ff) << 10 | (unit & 0x3ff)) : unit);
      lead = leads ? unit : 0;
    }
    cursor_write(&output, narrow, (size_t)(to - narrow));
  }
  if (!is_whole || lead) codec_note(&failure, "it starts as UTF-16 text, but is damaged or truncated");
  return codec_finish(L, &failure, 0);
}
