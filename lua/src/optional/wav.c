/* Reads WAV through libsndfile. It opens many other formats, so lua/kerf/io/wav.lua checks the chunks first. */
#include <sndfile.h>

#include "codec.h"

typedef struct encoding {
  int subtype;
  const char *dtype;
  int width, bits;
} encoding;

/* The last serves for every compressed encoding: mu-law, A-law and ADPCM all decode to 16 bits. */
static const encoding ENCODINGS[] = {
    {SF_FORMAT_PCM_U8, "u8", 1, 8},  {SF_FORMAT_PCM_24, "i32", 4, 24}, {SF_FORMAT_PCM_32, "i32", 4, 32},
    {SF_FORMAT_FLOAT, "f32", 4, 32}, {SF_FORMAT_DOUBLE, "f64", 8, 64}, {SF_FORMAT_PCM_16, "i16", 2, 16},
};
enum { ENCODING_COUNT = sizeof ENCODINGS / sizeof *ENCODINGS };

static sf_count_t on_length(void *cursor) { return ((codec_cursor *)cursor)->stream->size; }
static sf_count_t on_tell(void *cursor) { return ((codec_cursor *)cursor)->position; }

static sf_count_t on_seek(sf_count_t offset, int whence, void *cursor) {
  return cursor_seek(cursor, offset, whence) ? on_tell(cursor) : -1;
}

static sf_count_t on_read(void *into, sf_count_t bytes, void *cursor) {
  return bytes < 0 ? 0 : (sf_count_t)cursor_read_some(cursor, into, (size_t)bytes);
}

static SNDFILE *open_sound(lua_State *L, codec_cursor *cursor, SF_INFO *info) {
  SF_VIRTUAL_IO callbacks = {on_length, on_seek, on_read, NULL, on_tell};
  SNDFILE *sound = sf_open_virtual(&callbacks, SFM_READ, info, cursor);
  if (sound) return sound;
  codec_finish(L, cursor->failure, 0);
  lua_pushfstring(L, "the header is damaged, or its encoding is not supported (libsndfile: %s)", sf_strerror(NULL));
  lua_error(L);
  return NULL;
}

static const encoding *encoding_of(const SF_INFO *info) {
  const encoding *found = ENCODINGS;
  while (found < ENCODINGS + ENCODING_COUNT - 1 && found->subtype != (info->format & SF_FORMAT_SUBMASK)) found++;
  return found;
}

/* header(source) -> { frames, channels, rate, bits, dtype, plain }. Plain samples are stored as the tensor holds them.
 */
static int header(lua_State *L) {
  codec_failure failure = {0};
  codec_cursor cursor = {stream_check(L, 1), 0, &failure};
  SF_INFO info = {0};
  sf_close(open_sound(L, &cursor, &info));
  const encoding *stored = encoding_of(&info);
  lua_newtable(L);
  codec_set_integer(L, "frames", info.frames);
  codec_set_integer(L, "channels", info.channels);
  codec_set_integer(L, "rate", info.samplerate);
  codec_set_integer(L, "bits", stored->bits);
  lua_pushstring(L, stored->dtype);
  lua_setfield(L, -2, "dtype");
  lua_pushboolean(L, stored->subtype == (info.format & SF_FORMAT_SUBMASK) && stored->bits == 8 * stored->width);
  lua_setfield(L, -2, "plain");
  return codec_finish(L, &failure, 1);
}

static sf_count_t read_samples(SNDFILE *sound, int subtype, void *into, sf_count_t count) {
  switch (subtype) {
    case SF_FORMAT_PCM_U8: return sf_read_raw(sound, into, count);
    case SF_FORMAT_PCM_16: return sf_read_short(sound, into, count);
    case SF_FORMAT_FLOAT: return sf_read_float(sound, into, count);
    case SF_FORMAT_DOUBLE: return sf_read_double(sound, into, count);
    default: return sf_read_int(sound, into, count);
  }
}

/* decode(source, tensor) */
static int decode(lua_State *L) {
  codec_failure failure = {0};
  codec_cursor cursor = {stream_check(L, 1), 0, &failure};
  stream_elements samples = stream_check_elements(L, 2, STREAM_TO_WRITE);
  SF_INFO info = {0};
  SNDFILE *sound = open_sound(L, &cursor, &info);
  const encoding *stored = encoding_of(&info);
  sf_count_t count = (sf_count_t)samples.bytes / stored->width;
  if (count / info.channels != info.frames || (uintptr_t)samples.data % (uintptr_t)stored->width)
    codec_note(&failure, CODEC_WRONG_SIZE);
  else if (read_samples(sound, stored->subtype, samples.data, count) != count)
    codec_note(&failure, STREAM_TRUNCATED);
  sf_close(sound);
  return codec_finish(L, &failure, 0);
}

CODEC_API int luaopen_kerf_wav(lua_State *L);
int luaopen_kerf_wav(lua_State *L) {
  static const luaL_Reg functions[] = {{"header", header}, {"decode", decode}, {NULL, NULL}};
  luaL_newlib(L, functions);
  return 1;
}
