/* JPEG pixels through libjpeg, which reports every warning and each scan. The markers are read in
   lua/kerf/io/jpeg.lua. */
#include <setjmp.h>

#include "codec.h"

/* These need stdio.h first, and the second needs the first. */
#include <jpeglib.h>
/* Keeps the order. */
#include <jerror.h>

enum { SUBSAMPLED_BELOW_QUALITY = 90, MOST_SCANS = 500 };

typedef struct job {
  struct jpeg_error_mgr errors;
  struct jpeg_progress_mgr progress;
  struct jpeg_destination_mgr destination;
  jmp_buf escape;
  codec_failure failure;
  codec_cursor output;
  stream_heap heap;
  int height, width, channels;
  uint8_t *pixels;
  int scans;
  double blocks_left; /* that the scans may still visit */
  JOCTET buffer[1 << 12];
} job;

static job *job_of(const void *codec) { return ((const struct jpeg_common_struct *)codec)->client_data; }

_Noreturn static void give_up(job *self, const char *reason) {
  codec_note(&self->failure, reason);
  longjmp(self->escape, 1);
}

static void on_error(j_common_ptr codec) {
  char reason[JMSG_LENGTH_MAX + 16] = "libjpeg: ";
  codec->err->format_message(codec, reason + strlen(reason));
  give_up(job_of(codec), reason);
}

/* Cameras and editors cause three warnings in files whose pixels are whole. Any other means damage. */
static void on_message(j_common_ptr codec, int level) {
  int code = codec->err->msg_code;
  if (level < 0 && code != JWRN_EXTRANEOUS_DATA && code != JWRN_JFIF_MAJOR && code != JWRN_NOT_SEQUENTIAL)
    on_error(codec);
}

/* A scan of a few bytes can visit every block, so the work is bounded by the file's size. */
static void on_progress(j_common_ptr codec) {
  job *self = job_of(codec);
  const struct jpeg_decompress_struct *reader = (j_decompress_ptr)codec;
  if (reader->input_scan_number == self->scans) return;
  self->scans = reader->input_scan_number;
  self->blocks_left -= (double)reader->MCUs_per_row * reader->MCU_rows_in_scan * reader->blocks_in_MCU;
  if (self->scans > MOST_SCANS) give_up(self, "it has more than the 500 scans that a JPEG can have");
  if (self->blocks_left < 0)
    give_up(self, "its scans cover far more than its size warrants; if you trust it, pass { max_pixels = math.huge }");
}

/* Reads the arguments (height, width, channels, _, tensor) that follow the first. */
static void open_job(lua_State *L, job *self, stream_purpose purpose) {
  *self = (job){
      .height = codec_check_range(L, 2, 1, UINT16_MAX),
      .width = codec_check_range(L, 3, 1, UINT16_MAX),
      .channels = codec_check_range(L, 4, 1, 4),
      .heap = stream_get_heap(L),
  };
  stream_elements pixels = stream_check_elements(L, 6, purpose);
  luaL_argcheck(L, pixels.bytes == (uint64_t)self->height * (uint64_t)(self->width * self->channels), 6, "wrong size");
  self->pixels = pixels.data;
  jpeg_std_error(&self->errors);
  self->errors.error_exit = on_error, self->errors.emit_message = on_message;
}

static JSAMPROW row_at(const job *self, JDIMENSION y) {
  return self->pixels + (size_t)y * (size_t)self->width * (size_t)self->channels;
}

static void decompress(job *self, j_decompress_ptr reader, const char *bytes, size_t length) {
  if (setjmp(self->escape)) return;
  jpeg_create_decompress(reader);
  reader->progress = &self->progress;
  jpeg_mem_src(reader, (const unsigned char *)bytes, (unsigned long)length);
  jpeg_read_header(reader, TRUE);
  reader->out_color_space = self->channels == 1 ? JCS_GRAYSCALE : self->channels == 3 ? JCS_RGB : JCS_CMYK;
  if ((int)reader->image_width != self->width || (int)reader->image_height != self->height)
    give_up(self, "the header gives two sizes");
  /* With several scans, libjpeg holds every coefficient. It takes no allocator. */
  int64_t coefficient_bytes = (int64_t)self->height * self->width * self->channels * (int64_t)sizeof(JCOEF);
  if (jpeg_has_multiple_scans(reader) && !self->heap.affords(self->heap.context, coefficient_bytes))
    give_up(self, STREAM_NO_MEMORY);
  on_progress((j_common_ptr)reader);
  jpeg_start_decompress(reader);
  if (reader->output_components != self->channels) give_up(self, "the header gives two numbers of channels");
  while (reader->output_scanline < reader->output_height)
    jpeg_read_scanlines(reader, (JSAMPROW[]){row_at(self, reader->output_scanline)}, 1);
  jpeg_finish_decompress(reader);
}

/* decode(bytes, height, width, channels, most_blocks, tensor) */
static int decode(lua_State *L) {
  size_t length;
  const char *bytes = luaL_checklstring(L, 1, &length);
  double most_blocks = luaL_checknumber(L, 5);
  job self;
  open_job(L, &self, STREAM_TO_WRITE);
  self.blocks_left = most_blocks, self.progress.progress_monitor = on_progress;
  struct jpeg_decompress_struct reader = {.err = &self.errors, .client_data = &self};
  decompress(&self, &reader, bytes, length);
  jpeg_destroy_decompress(&reader);
  return codec_finish(L, &self.failure, 0);
}

static void start_output(j_compress_ptr writer) {
  job *self = job_of(writer);
  self->destination.next_output_byte = self->buffer, self->destination.free_in_buffer = sizeof self->buffer;
}

static void end_output(j_compress_ptr writer) {
  job *self = job_of(writer);
  if (!cursor_write(&self->output, self->buffer, sizeof self->buffer - self->destination.free_in_buffer))
    give_up(self, NULL);
}

static boolean drain_output(j_compress_ptr writer) {
  writer->dest->free_in_buffer = 0;
  end_output(writer);
  start_output(writer);
  return TRUE;
}

static void compress(job *self, j_compress_ptr writer, int quality) {
  if (setjmp(self->escape)) return;
  jpeg_create_compress(writer);
  self->destination = (struct jpeg_destination_mgr){NULL, 0, start_output, drain_output, end_output};
  writer->dest = &self->destination;
  writer->image_width = (JDIMENSION)self->width, writer->image_height = (JDIMENSION)self->height;
  writer->input_components = self->channels, writer->in_color_space = self->channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(writer);
  jpeg_set_quality(writer, quality, TRUE);
  if (quality >= SUBSAMPLED_BELOW_QUALITY) writer->comp_info[0].h_samp_factor = writer->comp_info[0].v_samp_factor = 1;
  jpeg_start_compress(writer, TRUE);
  while (writer->next_scanline < writer->image_height)
    jpeg_write_scanlines(writer, (JSAMPROW[]){row_at(self, writer->next_scanline)}, 1);
  jpeg_finish_compress(writer);
}

/* encode(sink, height, width, channels, quality, tensor) */
static int encode(lua_State *L) {
  stream *sink = stream_check(L, 1);
  int quality = codec_check_range(L, 5, 1, 100);
  job self;
  open_job(L, &self, STREAM_TO_READ);
  self.output = (codec_cursor){sink, 0, &self.failure};
  struct jpeg_compress_struct writer = {.err = &self.errors, .client_data = &self};
  compress(&self, &writer, quality);
  jpeg_destroy_compress(&writer);
  stream_check_elements(L, 6, STREAM_TO_READ); /* A mapped file may have been truncated meanwhile. */
  return codec_finish(L, &self.failure, 0);
}

EXPORTED int luaopen_kerf_jpeg(lua_State *L);
int luaopen_kerf_jpeg(lua_State *L) {
  static const luaL_Reg functions[] = {{"decode", decode}, {"encode", encode}, {NULL, NULL}};
  luaL_newlib(L, functions);
  return 1;
}
