/* Streams run as late as they may: when something waits for them, or when their queue is full. */
#include <stdlib.h>
#include <string.h>

#include "emulator.h"

enum { LONGEST_QUEUE = 256 };

typedef struct queued {
  operation work;
  stream_clock host_clock; /* what the host had waited for when it queued this */
  struct queued *next;
} queued;

struct CUstream_st {
  CUcontext context; /* NULL while the slot is free; its counts go on from one user to the next */
  queued *first, *last;
  uint64_t queued_count, finished_count;
  stream_clock clock;
};

static struct CUstream_st streams[MAX_STREAMS];
static stream_clock host_clock;

static void merge_clock(stream_clock *into, const stream_clock *from) {
  for (int i = 0; i < MAX_STREAMS; i++) {
    if (from->finished[i] > into->finished[i]) into->finished[i] = from->finished[i];
  }
}

static void run_until(CUstream stream, uint64_t number);

static void wait_for(stream_clock *waiter, const struct CUevent_st *event) {
  if (!event->stream) return;
  run_until(event->stream, event->number);
  stream_clock then = event->stream->clock;
  then.finished[event->stream - streams] = event->number;
  merge_clock(waiter, &then);
}

static CUresult check_pinned(const operation *work) {
  size_t bytes;
  const char *start = pinned_find(work->host, &bytes);
  if (start && (size_t)((const char *)work->host - start) + work->bytes <= bytes) return CUDA_SUCCESS;
  return complain(CUDA_ERROR_INVALID_VALUE, "an asynchronous copy uses host memory that is not pinned");
}

static CUresult copy(const actor *by, const operation *work) {
  void *to = work->host, *from = work->host;
  CUresult result = work->kind == COPY ? CUDA_SUCCESS : check_pinned(work);
  if (!result && work->kind != UPLOAD) result = memory_access(by, NULL, work->from, work->bytes, ACCESS_READ, &from);
  if (!result && work->kind != DOWNLOAD) result = memory_access(by, NULL, work->to, work->bytes, ACCESS_WRITE, &to);
  if (!result && work->kind == COPY && work->to - work->from + work->bytes - 1 < 2 * work->bytes - 1)
    result = complain(CUDA_ERROR_INVALID_VALUE, "a copy overlaps its source");
  if (!result) memcpy(to, from, work->bytes);
  if (work->kind != COPY) log_line("%s bytes=%zu", work->kind == UPLOAD ? "upload" : "download", work->bytes);
  return result;
}

static CUresult perform(CUstream stream, const operation *work) {
  actor by = {stream->context, (int)(stream - streams), stream->finished_count + 1, &stream->clock};
  switch (work->kind) {
    case LAUNCH: return launch_run(&by, &work->launch);
    case WAIT: wait_for(&stream->clock, &work->event); return CUDA_SUCCESS;
    default: return copy(&by, work);
  }
}

static void run_until(CUstream stream, uint64_t number) {
  while (stream->finished_count < number) {
    queued *next = stream->first;
    merge_clock(&stream->clock, &next->host_clock);
    CUresult result = stream->context->fault ? CUDA_SUCCESS : perform(stream, &next->work);
    if (result != CUDA_SUCCESS) stream->context->fault = result;
    stream->first = next->next;
    stream->finished_count++;
    free(next->work.launch.arguments);
    free(next);
  }
}

CUstream stream_create(CUcontext context) {
  for (CUstream stream = streams; stream < streams + MAX_STREAMS; stream++) {
    if (stream->context) continue;
    stream->context = context;
    return stream;
  }
  return NULL;
}

void stream_destroy(CUstream stream) {
  run_until(stream, stream->queued_count);
  stream->context = NULL;
}

CUresult stream_resolve(CUcontext context, CUstream *stream) {
  if (*stream == NULL || *stream == CU_STREAM_LEGACY) *stream = context->legacy_stream;
  if ((uintptr_t)*stream - (uintptr_t)streams >= sizeof streams || (*stream)->context != context)
    return complain(CUDA_ERROR_INVALID_HANDLE, "the stream is destroyed, or belongs to another context");
  return CUDA_SUCCESS;
}

void stream_enqueue(CUstream stream, operation work) {
  queued *added = malloc(sizeof *added);
  if (!added) abort();
  *added = (queued){work, host_clock, NULL};
  *(stream->first ? &stream->last->next : &stream->first) = added;
  stream->last = added;
  if (++stream->queued_count > LONGEST_QUEUE) run_until(stream, stream->queued_count - LONGEST_QUEUE);
}

struct CUevent_st stream_mark(CUstream stream) {
  return (struct CUevent_st){stream->context, stream, stream->queued_count};
}

void stream_wait_on_host(const struct CUevent_st *event) { wait_for(&host_clock, event); }

void stream_wait_for_all(CUcontext context) {
  for (CUstream stream = streams; stream < streams + MAX_STREAMS; stream++) {
    struct CUevent_st end = stream_mark(stream);
    if (stream->context == context) stream_wait_on_host(&end);
  }
}

bool stream_has_launch_from(const ptx_module *module) {
  for (CUstream stream = streams; stream < streams + MAX_STREAMS; stream++) {
    for (const queued *each = stream->first; each; each = each->next) {
      if (each->work.kind == LAUNCH && ptx_has_kernel(module, each->work.launch.kernel)) return true;
    }
  }
  return false;
}
