/* Sound through libsndfile, as streams of samples. It opens many other formats, so the Lua half checks a file first. */
#include <sndfile.h>

#include "codec.h"

typedef struct encoding {
  int subtype;
  const char *dtype;
  int width, bits;
} encoding;

/* The last serves for the rest: mu-law, A-law, ADPCM and 8-bit FLAC all decode to 16 bits. */
static const encoding ENCODINGS[] = {
    {SF_FORMAT_FLOAT, "f32", 4, 32},  {SF_FORMAT_DOUBLE, "f64", 8, 64}, {SF_FORMAT_PCM_U8, "u8", 1, 8},
    {SF_FORMAT_PCM_24, "i32", 4, 24}, {SF_FORMAT_PCM_32, "i32", 4, 32}, {SF_FORMAT_PCM_16, "i16", 2, 16},
};
enum { AS_F32, AS_F64, ENCODING_COUNT = sizeof ENCODINGS / sizeof *ENCODINGS, PART_SAMPLES = 1024 };
enum { MOST_HEADER_BYTES = 256 };

/* About what libsndfile and its codecs hold: at the start, and for each channel of FLAC or Ogg. */
enum { OPENING_BYTES = 32 << 10, DECODER_BYTES = 192 << 10, ENCODER_BYTES = 384 << 10, CHANNEL_BYTES = 64 << 10 };

typedef struct sound {
  stream base;
  codec_cursor cursor;
  codec_failure failure;
  codec_estimate estimate;
  SNDFILE *file;
  SF_INFO info;
  const encoding *samples; /* as the stream has them */
  int64_t position;
  /* libsndfile sees the header, and then the bytes of the medium from `start` on. The cursor counts in the medium. */
  char header[MOST_HEADER_BYTES];
  int64_t header_bytes, start, end;
} sound;

static int64_t origin(const sound *self) { return self->start - self->header_bytes; }
static int64_t end_of(const sound *self) { return self->header_bytes ? self->end : self->cursor.stream->size; }

static sf_count_t on_length(void *user) { return end_of(user) - origin(user); }
static sf_count_t on_tell(void *user) { return ((sound *)user)->cursor.position - origin(user); }

static sf_count_t on_seek(sf_count_t offset, int whence, void *user) {
  sound *self = user;
  int64_t position = whence == SEEK_SET ? origin(self) : whence == SEEK_CUR ? self->cursor.position : end_of(self);
  if (add_overflows(position, offset, &position) || position < origin(self) || position > INT64_MAX / 2) return -1;
  self->cursor.position = position;
  return on_tell(self);
}

static sf_count_t on_read(void *into, sf_count_t bytes, void *user) {
  sound *self = user;
  int64_t left = end_of(self) - self->cursor.position, ahead = self->start - self->cursor.position;
  if (bytes > left) bytes = left;
  if (bytes <= 0) return 0;
  int64_t made = ahead < 0 ? 0 : ahead < bytes ? ahead : bytes;
  if (made) memcpy(into, self->header + on_tell(self), (size_t)made);
  self->cursor.position += made;
  if (made == bytes) return made;
  return made + (int64_t)cursor_read_some(&self->cursor, (char *)into + made, (size_t)(bytes - made));
}

/* The cursor keeps any failure. If libsndfile heard of one in Ogg's header, it would start a second encoder on closing,
   and leak the first. */
static sf_count_t on_write(const void *from, sf_count_t bytes, void *user) {
  if (bytes > 0) cursor_write(&((sound *)user)->cursor, from, (size_t)bytes);
  return bytes;
}

static const encoding *stored_encoding(const SF_INFO *info) {
  if ((info->format & SF_FORMAT_TYPEMASK) == SF_FORMAT_OGG) return &ENCODINGS[AS_F32];
  const encoding *found = ENCODINGS;
  while (found < ENCODINGS + ENCODING_COUNT - 1 && found->subtype != (info->format & SF_FORMAT_SUBMASK)) found++;
  return found;
}

static sf_count_t read_samples(sound *self, void *into, sf_count_t count) {
  switch (self->samples->subtype) {
    case SF_FORMAT_PCM_U8: return sf_read_raw(self->file, into, count);
    case SF_FORMAT_PCM_16: return sf_read_short(self->file, into, count);
    case SF_FORMAT_FLOAT: return sf_read_float(self->file, into, count);
    case SF_FORMAT_DOUBLE: return sf_read_double(self->file, into, count);
    default: return sf_read_int(self->file, into, count);
  }
}

static const char *outcome(sound *self, bool is_whole, const char *otherwise) {
  int error = sf_error(self->file);
  if (error && !self->failure.reason[0])
    snprintf(self->failure.reason, sizeof self->failure.reason, "libsndfile: %s", sf_strerror(self->file));
  return codec_note(&self->failure, is_whole ? NULL : otherwise) ? NULL : self->failure.reason;
}

static const char *sound_read(stream *base, int64_t offset, void *into, size_t bytes) {
  sound *self = (sound *)base;
  size_t width = (size_t)self->samples->width;
  if (offset != self->position || (uintptr_t)into % width) return "sound must be read in order, into a tensor";
  self->position += (int64_t)bytes;
  sf_count_t count = (sf_count_t)(bytes / width);
  return outcome(self, read_samples(self, into, count) == count, STREAM_TRUNCATED);
}

/* Takes whole frames of i32 or f32. libvorbis copies what it is given to the stack, so the parts are small. */
static const char *sound_write(stream *base, int64_t offset, const void *from, size_t bytes) {
  sound *self = (sound *)base;
  union {
    int whole[PART_SAMPLES];
    float real[PART_SAMPLES];
  } part;
  size_t channels = (size_t)self->info.channels, most = PART_SAMPLES / channels * channels * sizeof(float);
  bool is_whole = offset == base->size;
  for (size_t done = 0, step; done < bytes && is_whole; done += step) {
    step = bytes - done < most ? bytes - done : most;
    memcpy(&part, (const char *)from + done, step);
    sf_count_t count = (sf_count_t)(step / sizeof(float));
    bool is_real = self->samples == &ENCODINGS[AS_F32];
    is_whole =
        count == (is_real ? sf_write_float(self->file, part.real, count) : sf_write_int(self->file, part.whole, count));
  }
  return outcome(self, is_whole, "the encoder refused the samples");
}

static void close_file(sound *self) {
  if (self->file && sf_close(self->file) != 0) codec_note(&self->failure, "the encoder could not finish");
  self->file = NULL;
}

static void sound_close(stream *base) {
  close_file((sound *)base);
  estimate_release(&((sound *)base)->estimate);
}

static const stream_kind DECODER = {.read = sound_read, .close = sound_close};
static const stream_kind ENCODER = {.write = sound_write, .close = sound_close};

static sound *push_sound(lua_State *L, const stream_kind *kind) {
  stream *medium = stream_check(L, 1);
  sound *self = stream_push(L, kind, sizeof *self);
  self->cursor = (codec_cursor){medium, 0, &self->failure};
  stream_anchor(L, &self->base, 1);
  luaL_argcheck(L, self->base.kind, 1, "closed");
  return self;
}

static void estimate_memory(lua_State *L, sound *self, int64_t codec_bytes) {
  int type = self->info.format & SF_FORMAT_TYPEMASK;
  bool is_packed = type == SF_FORMAT_FLAC || type == SF_FORMAT_OGG;
  estimate_require(L, &self->estimate,
                   is_packed ? codec_bytes + (int64_t)self->info.channels * CHANNEL_BYTES : OPENING_BYTES);
  luaL_argcheck(L, self->base.kind, 1, "closed");
}

static void open_file(lua_State *L, sound *self, int mode, const char *complaint) {
  SF_VIRTUAL_IO callbacks = {on_length, on_seek, on_read, on_write, on_tell};
  self->cursor.position = origin(self);
  self->file = sf_open_virtual(&callbacks, mode, &self->info, self);
  if (self->file) return;
  codec_finish(L, &self->failure, 0);
  lua_pushfstring(L, "%s (libsndfile: %s)", complaint, sf_strerror(NULL));
  lua_error(L);
}

/* FLAC that was written to a pipe doesn't give its length. */
static void count_frames(lua_State *L, sound *self) {
  int part[PART_SAMPLES];
  sf_count_t frames = 0, most = PART_SAMPLES / self->info.channels;
  for (sf_count_t count; (count = sf_readf_int(self->file, part, most)) > 0; frames += count) {
    stream_kerf(L)->charge_work(L, (double)(count * self->info.channels));
    luaL_argcheck(L, self->base.kind, 1, "closed");
  }
  outcome(self, true, NULL);
  close_file(self);
  codec_finish(L, &self->failure, 0);
  self->info = (SF_INFO){0};
  open_file(L, self, SFM_READ, CODEC_WRONG_SIZE);
  self->info.frames = frames;
}

/* decoder(source, dtype, header, offset, bytes) -> a stream, { frames, channels, rate, bits, dtype, plain }. The dtype
   is nil, or a float that scales the samples. With a header, only it and that part of the source are read. Plain
   samples are stored as the tensor holds them. */
static int decoder(lua_State *L) {
  const char *dtype = luaL_optstring(L, 2, "");
  size_t header_bytes;
  const char *header = luaL_optlstring(L, 3, "", &header_bytes);
  int64_t offset = luaL_optinteger(L, 4, 0), bytes = luaL_optinteger(L, 5, 0);
  sound *self = push_sound(L, &DECODER);
  luaL_argcheck(L, header_bytes <= sizeof self->header, 3, "too long");
  luaL_argcheck(L, offset >= 0 && bytes >= 0 && bytes <= self->cursor.stream->size - offset, 4, "misplaced");
  memcpy(self->header, header, header_bytes);
  self->header_bytes = (int64_t)header_bytes, self->start = offset, self->end = offset + bytes;
  open_file(L, self, SFM_READ, "the header is damaged, or its encoding is not supported");
  estimate_memory(L, self, DECODER_BYTES);
  if (self->info.frames == SF_COUNT_MAX) count_frames(L, self);
  const encoding *stored = stored_encoding(&self->info);
  self->samples = !strcmp(dtype, "f32") ? &ENCODINGS[AS_F32] : !strcmp(dtype, "f64") ? &ENCODINGS[AS_F64] : stored;
  int64_t frame_bytes = (int64_t)self->info.channels * self->samples->width;
  if (self->info.frames < 0 || self->info.frames > (INT64_C(1) << 53) / frame_bytes)
    return stream_raise(L, "the header gives an impossible length");
  self->base.size = self->info.frames * frame_bytes;
  lua_newtable(L);
  codec_set_integer(L, "frames", self->info.frames);
  codec_set_integer(L, "channels", self->info.channels);
  codec_set_integer(L, "rate", self->info.samplerate);
  codec_set_integer(L, "bits", stored->bits);
  lua_pushstring(L, self->samples->dtype);
  lua_setfield(L, -2, "dtype");
  lua_pushboolean(
      L, self->samples->subtype == (self->info.format & SF_FORMAT_SUBMASK) && stored->bits == 8 * stored->width);
  lua_setfield(L, -2, "plain");
  return codec_finish(L, &self->failure, 2);
}

/* encoder(sink, channels, rate, bits) -> a stream that takes i32 for FLAC of 16 or 24 bits, or f32 for Vorbis of 0 */
static int encoder(lua_State *L) {
  SF_INFO info = {.channels = codec_check_range(L, 2, 1, UINT8_MAX),
                  .samplerate = codec_check_range(L, 3, 1, INT32_MAX)};
  int bits = codec_check_range(L, 4, 0, 24);
  info.format =
      bits ? SF_FORMAT_FLAC | (bits == 24 ? SF_FORMAT_PCM_24 : SF_FORMAT_PCM_16) : SF_FORMAT_OGG | SF_FORMAT_VORBIS;
  sound *self = push_sound(L, &ENCODER);
  self->info = info, self->samples = stored_encoding(&info);
  estimate_memory(L, self, ENCODER_BYTES);
  open_file(L, self, SFM_WRITE, "the encoder can't start");
  /* Otherwise FLAC with no frames gets no header. Ogg would get two. */
  if (bits) sf_command(self->file, SFC_UPDATE_HEADER_NOW, NULL, 0);
  outcome(self, true, NULL);
  return codec_finish(L, &self->failure, 1);
}

/* finish(encoder) */
static int finish(lua_State *L) {
  sound *self = stream_check_kind(L, 1, &ENCODER);
  stream_close(L, &self->base);
  return codec_finish(L, &self->failure, 0);
}

EXPORTED int luaopen_kerf_wav(lua_State *L);
int luaopen_kerf_wav(lua_State *L) {
  static const luaL_Reg functions[] = {{"decoder", decoder}, {"encoder", encoder}, {"finish", finish}, {NULL, NULL}};
  luaL_newlib(L, functions);
  return 1;
}
