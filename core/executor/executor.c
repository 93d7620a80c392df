#include "executor/executor.h"

#include "executor/launch.h"

typedef struct run {
  request *request;
  executable *executable;
  executable *uncached; /* to drop afterwards */
  bool must_wait;
  double work, work_begun; /* afforded so far, and the part of that which is to be paid for */
  storage *scratch;
} run;

/* ---- Finding the executable ---- */

/* The hash is made as the words are written. */
typedef struct key_writer {
  int64_t *at;
  uint64_t hash;
} key_writer;

static inline void add_to_hash(key_writer *w, uint64_t word) {
  w->hash = (w->hash + word) * UINT64_C(0x9e3779b97f4a7c15);
}
static inline void add_word(key_writer *w, int64_t word) { add_to_hash(w, (uint64_t)(*w->at++ = word)); }

/* Each product waits for the one before, so a value takes only one. */
static inline void add_layouts(key_writer *w, const value *v, int64_t count) {
  for (; count > 0; count--, v++) {
    bool is_tensor = v->kind == VALUE_TENSOR;
    const int64_t *size = v->spec.size, *stride = is_tensor ? v->layout.stride : size;
    int64_t rank = v->spec.rank;
    uint64_t mixed = (uint64_t)(*w->at++ = rank << 8 | v->spec.dtype << 1 | is_tensor);
    for (int64_t a = 0; a < rank; a++) {
      mixed = mixed * 9 + (uint64_t)(*w->at++ = size[a]);
      mixed = mixed * 9 + ((uint64_t)(*w->at++ = stride[a]) << 24);
    }
    add_to_hash(w, mixed);
  }
}

/* An upper bound, which for a few values is not worth making exact. */
static inline int64_t layout_words(const value *v, int64_t count) {
  if (count <= 4) return count * (1 + 2 * KERF_MAX_RANK);
  int64_t words = count;
  for (int64_t i = 0; i < count; i++) words += 2 * (int64_t)v[i].spec.rank;
  return words;
}

static inline kerf_status make_key(const request *r, cache_key *key) {
  int64_t most = 2 + r->identity_words + r->measures + layout_words(r->argument, r->arguments) +
                 layout_words(r->destination, r->destinations);
  int64_t *word = arena_take(&r->context->work, (uint64_t)most * sizeof *word);
  if (!word) return KERF_NO_MEMORY;
  key_writer w = {word};
  add_word(&w,
           r->measures << 32 | r->context->services.threads << 8 | r->device << 2 | r->staged << 1 | !r->destination);
  add_word(&w, r->identity_words << 32 | r->arguments);
  for (int64_t i = 0; i < r->identity_words; i++) add_word(&w, r->identity[i]);
  for (int64_t i = 0; i < r->measures; i++) add_word(&w, r->measure[i]);
  add_layouts(&w, r->argument, r->arguments);
  add_layouts(&w, r->destination, r->destinations);
  *key = (cache_key){word, w.at - word, w.hash};
  return KERF_OK;
}

static kerf_status find_executable(run *x) {
  const request *r = x->request;
  cache_key key;
  if (!r->is_one_off) {
    TRY(make_key(r, &key));
    x->executable = cache_find(r->context, r->cache, &key);
    if (x->executable) return KERF_OK;
  }
  executable_drop(x->uncached);
  TRY(executable_build(r, &x->uncached));
  x->executable = x->uncached;
  bool is_kept = false;
  if (!r->is_one_off) TRY(cache_offer(r->context, r->cache, &key, x->executable, &is_kept));
  if (is_kept) x->uncached = NULL;
  return KERF_OK;
}

/* ---- Running it ---- */

/* Results that could never be held are refused for that, which hosts tell from other errors by its status. */
static kerf_status afford_results(const run *x) {
  const executable *e = x->executable;
  if (x->request->destination || e->is_view || e->probe != NO_SCALAR) return KERF_OK;
  for (int64_t i = 0; i < e->results; i++) TRY(context_afford(x->request->context, spec_bytes(&e->result[i].spec)));
  return KERF_OK;
}

static kerf_status afford_work(run *x) {
  kerf_context *context = x->request->context;
  x->work += x->executable->schedule.work;
  if (!context_limits_work(context)) return KERF_OK;
  kerf_status status = context_afford_work(context, x->work);
  if (status != KERF_OK) TRY(afford_results(x));
  return status;
}

static kerf_status run_schedule(run *x, char *const *address, execution *e) {
  const request *r = x->request;
  const schedule *s = &x->executable->schedule;
  TRY(schedule_open_run(r->context, s, e));
  for (int64_t i = 0; i < r->arguments; i++) {
    int32_t scalar = x->executable->argument_scalar[i];
    if (scalar != NO_SCALAR) e->scalar[scalar] = (uint64_t)value_number(&r->argument[i]).integer;
  }
  x->work_begun = x->work;
  const command *failed = NULL;
  kerf_status status = schedule_run(s, e, address, r->scratch ? r->scratch : &x->scratch, &failed);
  if (status == KERF_OK && x->must_wait) status = s->backend->synchronize(s->backend, &r->context->error);
  TRY(value_check_read(r->context, r->argument, r->arguments));
  if (failed && r->computation->blame) r->computation->blame(r, failed->origin);
  return status;
}

static inline char *address_of(const value *v) { return v->kind == VALUE_TENSOR ? value_address(v) : NULL; }

static inline char **list_addresses(const request *r, const value *result, int64_t results) {
  char **address = arena_take(&r->context->work, (uint64_t)(r->arguments + results) * sizeof *address);
  if (!address) return NULL;
  char **next = address;
  for (int64_t i = 0, count = r->arguments; i < count; i++) *next++ = address_of(&r->argument[i]);
  for (int64_t i = 0; i < results; i++) *next++ = address_of(&result[i]);
  return address;
}

/* Each size that depends on the data takes an executable of its own to find. */
static kerf_status find_final_executable(run *x) {
  request *r = x->request;
  for (arena_list measures = {0};;) {
    TRY(find_executable(x));
    TRY(afford_work(x));
    if (x->executable->probe == NO_SCALAR) return KERF_OK;
    char **address = list_addresses(r, NULL, 0);
    int64_t *next = arena_append(&r->context->work, &measures, sizeof *next);
    if (!address || !next) return KERF_NO_MEMORY;
    execution e;
    TRY(run_schedule(x, address, &e));
    *next = (int64_t)e.scalar[x->executable->probe];
    r->measure = measures.item;
    r->measures = measures.count;
  }
}

/* Results must outlive the executable, which the next call may evict. */
static kerf_status copy_results(const run *x, outcome *o) {
  arena *work = &x->request->context->work;
  const executable *e = x->executable;
  const value *destination = x->request->destination;
  o->results = e->results;
  o->result = (value *)destination;
  if (destination && x->request->destinations == e->results) return KERF_OK; /* so none is a number */
  o->result = arena_take(work, (uint64_t)e->results * sizeof *o->result);
  if (!o->result) return KERF_NO_MEMORY;
  for (int64_t i = 0; i < e->results; i++) {
    value *v = &o->result[i];
    *v = destination && !e->result[i].spec.weak ? *destination++ : e->result[i];
    if (v->kind == VALUE_TENSOR) continue;
    int rank = v->spec.rank;
    int64_t *axis = arena_take(work, 2 * (uint64_t)rank * sizeof *axis);
    if (!axis) return KERF_NO_MEMORY;
    for (int a = 0; a < rank; a++) axis[a] = v->spec.size[a], axis[rank + a] = v->layout.stride[a];
    v->spec.size = axis;
    v->layout.stride = axis + rank;
  }
  return KERF_OK;
}

static kerf_status create_results(const request *r, outcome *o) {
  for (int64_t i = 0; i < o->results; i++) {
    value *v = &o->result[i];
    if (v->spec.weak) continue;
    TRY(storage_create(r->context, r->device, spec_bytes(&v->spec), &v->storage));
    v->kind = VALUE_TENSOR;
  }
  return KERF_OK;
}

static kerf_status compute_results(run *x, outcome *o) {
  request *r = x->request;
  if (!r->destination) TRY(create_results(r, o));
  char **address = list_addresses(r, o->result, o->results);
  if (!address) return KERF_NO_MEMORY;
  if (r->destination && !schedule_is_safe(&x->executable->schedule, address)) {
    r->staged = true; /* which adds no work to the count, so that overlap never decides what is allowed */
    TRY(find_executable(x));
  }
  execution e;
  TRY(run_schedule(x, address, &e));
  for (int64_t i = 0; o->result != r->destination && i < o->results; i++) {
    if (!o->result[i].spec.weak) continue;
    o->result[i].kind = VALUE_LITERAL;
    o->result[i].data = &e.scalar[x->executable->result_scalar[i]];
  }
  return KERF_OK;
}

static kerf_status run_request(run *x, outcome *o) {
  request *r = x->request;
  TRY(launch_find_device(r, &x->must_wait));
  if (r->destination) TRY(launch_check_writable(r->context, r->destination, r->destinations));
  TRY(find_final_executable(x));
  TRY(copy_results(x, o));
  o->are_new = !r->destination && !x->executable->is_view;
  if (x->executable->is_view) {
    o->result->kind = VALUE_TENSOR;
    o->result->storage = r->argument->storage;
    o->result->layout.offset += r->argument->layout.offset;
    return KERF_OK;
  }
  kerf_status status = compute_results(x, o);
  if (status != KERF_OK && o->are_new) launch_drop(o->result, o->results);
  return status;
}

kerf_status execute(request *r, outcome *o) {
  static const int64_t NONE_YET[1];
  int *activity = &r->context->services.activity;
  run x = {r};
  r->staged = false;
  r->measure = NONE_YET;
  r->measures = 0;
  __atomic_store_n(activity, KERF_RUNNING, __ATOMIC_RELAXED);
  kerf_status status = run_request(&x, o);
  __atomic_store_n(activity, KERF_IDLE, __ATOMIC_RELAXED);
  if (context_limits_work(r->context)) context_spend_work(r->context, x.work_begun);
  if (x.scratch) storage_drop(x.scratch);
  if (x.uncached) executable_drop(x.uncached);
  return status;
}
