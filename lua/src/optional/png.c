/* PNG through libpng's row interface, which applies no gamma and needs no second copy of the image. */
#include <png.h>
#include <stddef.h>

#include "codec.h"

typedef struct image {
  int width, height, channels;
  int bits; /* per stored sample */
  int64_t packed_row_bytes;
  bool as_indices; /* a palette is not expanded */
  int colors, palette_channels;
  png_byte palette[PNG_MAX_PALETTE_LENGTH * 4];
} image;

/* libpng's memory counts against kerf's budget. It doesn't say what size it frees, so that goes before each block. */
typedef union block_header {
  size_t bytes;
  max_align_t alignment;
} block_header;

static png_voidp on_allocate(png_structp png, png_alloc_size_t bytes) {
  const stream_heap *heap = png_get_mem_ptr(png);
  block_header *block = bytes < SIZE_MAX / 2 ? heap->allocate(heap->context, sizeof *block + bytes) : NULL;
  if (block) block->bytes = sizeof *block + bytes;
  return block ? block + 1 : NULL;
}

static void on_free(png_structp png, png_voidp memory) {
  const stream_heap *heap = png_get_mem_ptr(png);
  if (memory) heap->release(heap->context, (block_header *)memory - 1, ((block_header *)memory)[-1].bytes);
}

static void on_error(png_structp png, const char *message) {
  char reason[200];
  snprintf(reason, sizeof reason, "libpng: %s", message);
  codec_note(png_get_error_ptr(png), reason);
  png_longjmp(png, 1);
}

/* Warnings are about chunks that don't change the pixels, and libpng would print them. */
static void on_warning(png_structp png, const char *message) { (void)png, (void)message; }

static void on_read(png_structp png, png_bytep into, size_t bytes) {
  if (!cursor_read(png_get_io_ptr(png), into, bytes)) png_longjmp(png, 1);
}

static void on_write(png_structp png, png_bytep from, size_t bytes) {
  if (!cursor_write(png_get_io_ptr(png), from, bytes)) png_longjmp(png, 1);
}

static void on_flush(png_structp png) { (void)png; }

static size_t row_bytes(const image *self) {
  return (size_t)self->width * (size_t)self->channels * (self->bits == 16 ? 2 : 1);
}

static void read_palette(png_structp png, png_infop info, image *self) {
  png_colorp colors = NULL;
  png_bytep alphas = NULL;
  int alpha_count = 0;
  png_get_PLTE(png, info, &colors, &self->colors);
  self->palette_channels = png_get_tRNS(png, info, &alphas, &alpha_count, NULL) ? 4 : 3;
  for (int i = 0; i < self->colors; i++) {
    png_byte entry[] = {colors[i].red, colors[i].green, colors[i].blue, i < alpha_count ? alphas[i] : UINT8_MAX};
    memcpy(self->palette + (ptrdiff_t)i * self->palette_channels, entry, (size_t)self->palette_channels);
  }
  if (self->as_indices) self->channels = 1;
}

static void read_header(png_structp png, png_infop info, image *self) {
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  /* Text and colour profiles are skipped unread: they can inflate to any size. */
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
  png_read_info(png, info);
  bool palette = png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE;
  *self = (image){
      .width = (int)png_get_image_width(png, info),
      .height = (int)png_get_image_height(png, info),
      .channels = (palette ? 3 : png_get_channels(png, info)) + (png_get_valid(png, info, PNG_INFO_tRNS) != 0),
      .bits = palette ? 8 : png_get_bit_depth(png, info),
      .packed_row_bytes = (int64_t)png_get_rowbytes(png, info),
      .as_indices = self->as_indices && palette,
  };
  if (palette) read_palette(png, info, self);
}

static void read_pixels(png_structp png, png_infop info, const image *self, stream_elements pixels) {
  size_t row = row_bytes(self);
  if (pixels.bytes / row != (size_t)self->height) png_error(png, CODEC_WRONG_SIZE);
  if (self->as_indices)
    png_set_packing(png);
  else
    png_set_expand(png);
  png_set_swap(png);
  int passes = png_set_interlace_handling(png);
  png_read_update_info(png, info);
  if (png_get_rowbytes(png, info) != row) png_error(png, "the transparency chunk doesn't suit the image");
  for (int pass = 0; pass < passes; pass++)
    for (size_t y = 0; y < (size_t)self->height; y++) png_read_row(png, pixels.data + y * row, NULL);
  png_read_end(png, NULL);
  /* Expansion stretched grey levels of 1, 2 or 4 bits to 8; the stored value is in the top bits. */
  if (self->bits < 8)
    for (size_t i = 0; i < pixels.bytes; i += (size_t)self->channels) pixels.data[i] >>= 8 - self->bits;
}

static void read_guarded(png_structp png, png_infop info, image *self, const stream_elements *pixels) {
  if (setjmp(png_jmpbuf(png))) return;
  read_header(png, info, self);
  if (pixels) read_pixels(png, info, self, *pixels);
}

static image read_image(lua_State *L, stream *source, const stream_elements *pixels) {
  image self = {.as_indices = lua_toboolean(L, 2)};
  stream_heap heap = stream_get_heap(L);
  codec_failure failure = {0};
  codec_cursor cursor = {source, 0, &failure};
  png_structp png =
      png_create_read_struct_2(PNG_LIBPNG_VER_STRING, &failure, on_error, on_warning, &heap, on_allocate, on_free);
  png_infop info = png_create_info_struct(png);
  if (codec_note(&failure, info ? NULL : "not enough memory")) {
    png_set_read_fn(png, &cursor, on_read);
    read_guarded(png, info, &self, pixels);
  }
  png_destroy_read_struct(&png, &info, NULL);
  codec_finish(L, &failure, 0);
  return self;
}

/* header(source, as_indices) -> { width, height, channels, bits, packed_row_bytes, colors, palette } */
static int header(lua_State *L) {
  image self = read_image(L, stream_check(L, 1), NULL);
  lua_newtable(L);
  codec_set_integer(L, "width", self.width);
  codec_set_integer(L, "height", self.height);
  codec_set_integer(L, "channels", self.channels);
  codec_set_integer(L, "bits", self.bits);
  codec_set_integer(L, "packed_row_bytes", self.packed_row_bytes);
  codec_set_integer(L, "colors", self.colors);
  lua_pushlstring(L, (const char *)self.palette, (size_t)self.colors * (size_t)self.palette_channels);
  lua_setfield(L, -2, "palette");
  return 1;
}

/* decode(source, as_indices, tensor) */
static int decode(lua_State *L) {
  stream *source = stream_check(L, 1);
  stream_elements pixels = stream_check_elements(L, 3, STREAM_TO_WRITE);
  read_image(L, source, &pixels);
  return 0;
}

static void write_palette(png_structp png, png_infop info, const image *self) {
  png_color colors[PNG_MAX_PALETTE_LENGTH];
  png_byte alphas[PNG_MAX_PALETTE_LENGTH];
  for (int i = 0; i < self->colors; i++) {
    const png_byte *entry = self->palette + (ptrdiff_t)i * self->palette_channels;
    colors[i] = (png_color){entry[0], entry[1], entry[2]}, alphas[i] = entry[self->palette_channels - 1];
  }
  png_set_PLTE(png, info, colors, self->colors);
  if (self->palette_channels == 4) png_set_tRNS(png, info, alphas, self->colors, NULL);
}

static void write_pixels(png_structp png, png_infop info, const image *self, codec_feed *feed, png_bytep row) {
  static const int colors[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GA, PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGBA};
  if (setjmp(png_jmpbuf(png))) return;
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  png_set_IHDR(png, info, (png_uint_32)self->width, (png_uint_32)self->height, self->bits,
               self->colors ? PNG_COLOR_TYPE_PALETTE : colors[self->channels - 1], PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  if (self->colors) write_palette(png, info, self);
  png_write_info(png, info);
  png_set_packing(png);
  png_set_swap(png);
  for (int y = 0; y < self->height; y++) {
    if (!feed_read(feed, row, row_bytes(self))) return;
    png_write_row(png, row);
  }
  png_write_end(png, NULL);
}

/* encode(sink, height, width, channels, bits, palette, colors, next_block) */
static int encode(lua_State *L) {
  codec_failure failure = {0};
  codec_cursor cursor = {stream_check(L, 1), 0, &failure};
  image self = {
      .height = codec_check_range(L, 2, 1, INT32_MAX),
      .width = codec_check_range(L, 3, 1, INT32_MAX),
      .channels = codec_check_range(L, 4, 1, 4),
      .bits = codec_check_range(L, 5, 1, 16),
      .colors = codec_check_range(L, 7, 0, PNG_MAX_PALETTE_LENGTH),
  };
  size_t bytes;
  const char *palette = luaL_checklstring(L, 6, &bytes);
  self.palette_channels = bytes == 4 * (size_t)self.colors ? 4 : 3;
  luaL_argcheck(L, bytes == (size_t)self.palette_channels * (size_t)self.colors, 6, "wrong size");
  memcpy(self.palette, palette, bytes);
  codec_feed feed = feed_open(L, 8, &failure);
  stream_heap heap = stream_get_heap(L);
  png_bytep row = heap.allocate(heap.context, row_bytes(&self));
  png_structp png =
      png_create_write_struct_2(PNG_LIBPNG_VER_STRING, &failure, on_error, on_warning, &heap, on_allocate, on_free);
  png_infop info = png_create_info_struct(png);
  if (codec_note(&failure, row && info ? NULL : "not enough memory")) {
    png_set_write_fn(png, &cursor, on_write, on_flush);
    write_pixels(png, info, &self, &feed, row);
  }
  png_destroy_write_struct(&png, &info);
  heap.release(heap.context, row, row_bytes(&self));
  return codec_finish(L, &failure, 0);
}

EXPORTED int luaopen_kerf_png(lua_State *L);
int luaopen_kerf_png(lua_State *L) {
  static const luaL_Reg functions[] = {{"header", header}, {"decode", decode}, {"encode", encode}, {NULL, NULL}};
  luaL_newlib(L, functions);
  return 1;
}
