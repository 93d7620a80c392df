/* JPEG pixels through TurboJPEG's 2.x interface. The markers are read in lua/kerf/io/jpeg.lua. */
#include <turbojpeg.h>

#include "codec.h"

#ifndef TJFLAG_LIMITSCANS /* new in 2.1 */
#define TJFLAG_LIMITSCANS 0
#endif

enum { SUBSAMPLED_BELOW_QUALITY = 90 };

typedef struct image {
  int height, width, channels, format;
  size_t bytes;
} image;

static image check_image(lua_State *L, int first) {
  image self = {
      .height = codec_check_range(L, first, 1, UINT16_MAX),
      .width = codec_check_range(L, first + 1, 1, UINT16_MAX),
      .format = codec_check_range(L, first + 2, 1, 3) == 1 ? TJPF_GRAY : TJPF_RGB,
  };
  self.channels = tjPixelSize[self.format];
  self.bytes = (size_t)self.height * (size_t)self.width * (size_t)self.channels;
  return self;
}

/* Cameras and editors cause these warnings in files whose pixels are whole. Any other means damage. */
static bool is_harmless(tjhandle handle) {
  static const char *const warnings[] = {"extraneous bytes", "unknown JFIF revision", "Invalid SOS parameters"};
  if (tjGetErrorCode(handle) != TJERR_WARNING) return false;
  for (size_t i = 0; i < sizeof warnings / sizeof *warnings; i++)
    if (strstr(tjGetErrorStr2(handle), warnings[i])) return true;
  return false;
}

/* Given room for more pixels than the file has, TurboJPEG would leave the rest unwritten and call that a success. */
static const char *decompress(tjhandle handle, const unsigned char *bytes, size_t length, image self, uint8_t *pixels) {
  int width = 0, height = 0, sampling, colors, flags = TJFLAG_ACCURATEDCT | TJFLAG_LIMITSCANS;
  /* Its status is passed over, because it also fails for an unusual subsampling that decodes well. */
  tjDecompressHeader3(handle, bytes, length, &width, &height, &sampling, &colors);
  if (!width) return tjGetErrorStr2(handle);
  if (width != self.width || height != self.height) return "the header gives two sizes";
  /* A fatal error counts as a warning if a warning came first; its text tells them apart. */
  int status = tjDecompress2(handle, bytes, length, pixels, width, 0, height, self.format, flags);
  return status == 0 || is_harmless(handle) ? NULL : tjGetErrorStr2(handle);
}

/* decode(bytes, height, width, channels, tensor) */
static int decode(lua_State *L) {
  size_t length;
  const unsigned char *bytes = (const unsigned char *)luaL_checklstring(L, 1, &length);
  image self = check_image(L, 2);
  stream_elements pixels = stream_check_elements(L, 5, STREAM_TO_WRITE);
  if (pixels.bytes != self.bytes) return stream_raise(L, CODEC_WRONG_SIZE);
  tjhandle handle = tjInitDecompress();
  if (!handle) return stream_raise(L, "not enough memory");
  codec_failure failure = {0};
  const char *reason = decompress(handle, bytes, length, self, pixels.data);
  if (reason) snprintf(failure.reason, sizeof failure.reason, "TurboJPEG: %s", reason);
  tjDestroy(handle);
  return codec_finish(L, &failure, 0);
}

/* encode(sink, height, width, channels, quality, tensor) */
static int encode(lua_State *L) {
  stream *sink = stream_check(L, 1);
  image self = check_image(L, 2);
  int quality = codec_check_range(L, 5, 1, 100);
  stream_elements pixels = stream_check_elements(L, 6, STREAM_TO_READ);
  luaL_argcheck(L, pixels.bytes == self.bytes, 6, "wrong size");
  tjhandle handle = tjInitCompress();
  if (!handle) return stream_raise(L, "not enough memory");
  int sampling = self.channels == 1 ? TJSAMP_GRAY : quality < SUBSAMPLED_BELOW_QUALITY ? TJSAMP_420 : TJSAMP_444;
  unsigned char *encoded = NULL;
  unsigned long size = 0;
  codec_failure failure = {0};
  int status = tjCompress2(handle, pixels.data, self.width, 0, self.height, self.format, &encoded, &size, sampling,
                           quality, TJFLAG_ACCURATEDCT);
  codec_note(&failure, status == 0 ? stream_write(sink, 0, encoded, size) : tjGetErrorStr2(handle));
  tjFree(encoded);
  tjDestroy(handle);
  stream_check_elements(L, 6, STREAM_TO_READ); /* A mapped file may have been truncated meanwhile. */
  return codec_finish(L, &failure, 0);
}

CODEC_API int luaopen_kerf_jpeg(lua_State *L);
int luaopen_kerf_jpeg(lua_State *L) {
  static const luaL_Reg functions[] = {{"decode", decode}, {"encode", encode}, {NULL, NULL}};
  luaL_newlib(L, functions);
  return 1;
}
