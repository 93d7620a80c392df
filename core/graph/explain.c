/* A pipeline as a table for people. */
#include <math.h>

#include "executor/launch.h"
#include "graph/bind.h"
#include "shape/text.h"

enum { CELL_BYTES = 200, LISTED_VALUES = 3, SUMMARY_BYTES = 2000 };
enum { STEP, OP, FROM, RESULT, HOW, COLUMNS };

typedef struct row {
  char cell[COLUMNS][CELL_BYTES];
} row;

/* The passes, counted from 1, that write a node's result. */
typedef struct passes {
  int64_t first, last;
  kerf_plan_kind kind;
} passes;

typedef struct explainer {
  graph *graph;
  replay replay; /* for the arguments given */
  executable *executable; /* for those or for sample sizes; NULL if none would do */
  passes *passes; /* by node */
  int64_t pass_count, sample;
} explainer;

static void add_type(text *t, const spec *s) {
  text_add(t,
           !spec_is_number(s)     ? "%S"
           : s->dtype == KERF_I64 ? "integer"
           : s->dtype == KERF_F64 ? "number"
                                  : "boolean",
           s);
}

/* A tensor that has a layout but no memory, with `each` for each unknown size. */
static kerf_status make_sample(kerf_context *context, const value *given, dim_values *names, int64_t each,
                               value *sample) {
  *sample = *given;
  if (given->kind == VALUE_TENSOR || given->spec.weak) return KERF_OK;
  int64_t *size = arena_take(&context->work, 2 * (uint64_t)spec_axes(&given->spec) * sizeof *size);
  if (!size) return KERF_NO_MEMORY;
  for (int a = 0; a < given->spec.rank; a++) {
    size[a] = dim_substitute(context, names, given->spec.size[a]);
    if (!dim_known(size[a])) size[a] = each;
  }
  sample->spec.size = size;
  if (!spec_fits(&sample->spec)) return fail(context, "%S has no sample", &given->spec);
  *sample = (value){VALUE_TENSOR, .layout = layout_contiguous(sample->spec, size + sample->spec.rank)};
  return KERF_OK;
}

static kerf_status bind_sample(explainer *x, const value *argument, int device) {
  graph *g = x->graph;
  dim_values names = {.otherwise = x->sample};
  value *sample = arena_take(&g->context->work, (uint64_t)g->inputs * sizeof *sample);
  if (!sample) return KERF_NO_MEMORY;
  for (int64_t i = 0; i < g->inputs; i++)
    TRY(make_sample(g->context, argument[i].kind == VALUE_TENSOR ? &argument[i] : &x->replay.value[i], &names,
                    x->sample, &sample[i]));
  request r = bind_request(g, sample);
  r.device = device;
  return executable_build(&r, &x->executable);
}

static bool all_known(const explainer *x) {
  for (int64_t i = 0; i < x->graph->inputs; i++)
    if (!spec_fits(&x->replay.value[i].spec)) return false;
  return true;
}

/* Plans need numbers, so unknown sizes are tried with a few that divide in many ways. */
static kerf_status find_plan(explainer *x, const value *argument) {
  static const int64_t SAMPLES[] = {64, 240, 1024, 6720, 1, 3};
  request r = bind_request(x->graph, argument);
  TRY(launch_find_device(&r, &(bool){false}));
  int device = r.device;
  if (all_known(x)) {
    /* The plan supposes that a filter keeps everything, which later steps may refuse. */
    kerf_status status = bind_sample(x, argument, device);
    return status == KERF_INVALID && x->graph->measures ? KERF_OK : status;
  }
  for (size_t i = 0; i < sizeof SAMPLES / sizeof *SAMPLES && !x->executable; i++) {
    x->sample = SAMPLES[i];
    if (bind_sample(x, argument, device) == KERF_NO_MEMORY) return KERF_NO_MEMORY;
  }
  return KERF_OK;
}

static void find_passes(explainer *x) {
  const arena_list *commands = &x->executable->schedule.commands;
  for (const command *s = commands->item; s && s < (const command *)commands->item + commands->count; s++) {
    if (s->action && !s->moves_data) continue;
    x->pass_count++;
    for (int end = 0; end < 2; end++) {
      passes *p = &x->passes[end ? s->origin : s->first_origin];
      *p = (passes){p->first ? p->first : x->pass_count, x->pass_count,
                    s->action ? KERF_PLAN_COPY : ((const kerf_plan *)s->job)->kind};
    }
  }
}

static void add_source(const explainer *x, text *t, int64_t id) {
  const graph *g = x->graph;
  const graph_value *v = graph_at(g, id);
  const node *n = graph_node(g, v->node);
  if (n->op) {
    text_add(t, n->outputs > 1 ? "#%I[%I]" : "#%I", n->step, id - n->first + 1);
  } else if (id < g->inputs) {
    text_add(t, "input %I", id + 1);
  } else if (v->value.kind == VALUE_SIZE) {
    text_add(t, "%D", v->value.size);
  } else if (spec_is_number(&v->value.spec)) {
    text_add(t, "%N", value_number(&v->value));
  } else {
    text_add(t, v->value.spec.weak ? "table" : "constant");
  }
}

static void add_how(const explainer *x, text *t, int64_t k) {
  static const char *const KINDS[] = {
#define KERF_PLAN(constant, name, member, label) label,
#include "base/plans.def"
  };
  const node *n = graph_node(x->graph, k);
  const passes *p = &x->passes[k];
  bool is_view = !n->op->lower || n->op->sharing != SHARES_NEVER;
  if (!node_is_needed(x->graph, n)) {
    text_add(t, "unused");
  } else if (p->first) {
    text_add(t, "%skernel: %s, ", is_view ? "view, then " : "", KINDS[p->kind]);
    text_add(t, p->first == p->last ? "pass %I" : "passes %I to %I", p->first, p->last);
  } else if (n->op->traits & OP_ELEMENTWISE) {
    text_add(t, spec_is_number(&x->replay.value[n->first].spec) ? "on the host" : "fused");
  } else {
    text_add(t, is_view ? "view" : x->executable ? "fused" : "kernel");
  }
}

static void fill_row(const explainer *x, int64_t k, row *r) {
  const node *n = graph_node(x->graph, k);
  text t[COLUMNS];
  for (int i = 0; i < COLUMNS; i++) t[i] = text_open(x->graph->context, r->cell[i], CELL_BYTES);
  if (n->op) text_add(&t[STEP], "%I", n->step);
  text_add(&t[OP], n->op ? n->op->name : "input %I", k + 1);
  for (int64_t i = 0; i < n->inputs && i < LISTED_VALUES; i++) {
    text_add(&t[FROM], i ? ", " : "");
    add_source(x, &t[FROM], n->in[i]);
  }
  if (n->inputs > LISTED_VALUES) text_add(&t[FROM], ", %I more", n->inputs - LISTED_VALUES);
  const value *made = &x->replay.value[n->first];
  bool alike = n->outputs > 1;
  for (int64_t i = 1; i < n->outputs; i++) alike &= spec_same_shape(&made[i].spec, &made->spec);
  if (alike) text_add(&t[RESULT], "%I x ", n->outputs);
  for (int64_t i = 0; i < (alike ? 1 : n->outputs) && i < LISTED_VALUES; i++) {
    text_add(&t[RESULT], i ? ", " : "");
    add_type(&t[RESULT], &made[i].spec);
  }
  if (!alike && n->outputs > LISTED_VALUES) text_add(&t[RESULT], ", %I more", n->outputs - LISTED_VALUES);
  if (n->op) add_how(x, &t[HOW], k);
}

/* Without `t`, only widens the columns to fit. */
static void add_row(text *t, const row *r, size_t *width) {
  for (int i = 0; i < COLUMNS; i++) {
    size_t length = strlen(r->cell[i]);
    if (length > width[i]) width[i] = length;
    if (!t) continue;
    text_add(t, "%s", r->cell[i]);
    for (; i < HOW && length < width[i] + 2; length++) text_add(t, " ");
  }
  while (t && t->start[t->length - 1] == ' ') t->length--;
  if (t) text_add(t, "\n");
}

static void add_table(const explainer *x, text *t, size_t *width) {
  row r = {{"#", "step", "from", "result", "how"}};
  add_row(t, &r, width);
  for (int64_t k = 0; k < x->graph->nodes.count; k++) {
    if (k >= x->graph->inputs && !graph_node(x->graph, k)->op) continue;
    fill_row(x, k, &r);
    add_row(t, &r, width);
  }
}

static void add_bytes(text *t, const char *before, double bytes) {
  static const char *const UNITS[] = {"bytes", "KB", "MB", "GB", "TB"};
  int unit = 0;
  for (; bytes >= 1000 && unit < 4; unit++) bytes /= 1000;
  text_add(t, "%s%N %s", before, number_of_real(round(bytes * 10) / 10), UNITS[unit]);
}

static void add_summary(const explainer *x, text *t) {
  if (!x->executable) {
    text_add(t, all_known(x) ? "The passes and the bytes moved depend on how much each filter keeps."
                             : "Give tensors, or specs with known sizes, to see the passes and the bytes moved.");
    return;
  }
  const schedule *s = &x->executable->schedule;
  text_add(t, x->pass_count == 1 ? "%I pass" : "%I passes", x->pass_count);
  text_add(t, " on %s", x->graph->context->device[s->device]->name);
  add_bytes(t, "; bytes moved: ", s->bytes_read);
  add_bytes(t, " read, ", s->bytes_written);
  add_bytes(t, " written; scratch memory: ", (double)s->scratch_bytes);
  if (x->sample) text_add(t, "\n(with each unknown size taken as %I)", x->sample);
}

static kerf_status write_explanation(explainer *x, const char **explanation) {
  const graph *g = x->graph;
  size_t bytes = (size_t)g->nodes.count * sizeof *x->passes + sizeof *x->passes, width[COLUMNS] = {0}, line = 1;
  x->passes = arena_take(&g->context->work, bytes);
  if (!x->passes) return KERF_NO_MEMORY;
  memset(x->passes, 0, bytes);
  if (x->executable) find_passes(x);
  add_table(x, NULL, width);
  for (int i = 0; i < COLUMNS; i++) line += width[i] + 2;
  bytes = line * (size_t)(1 + g->inputs + g->steps) + SUMMARY_BYTES;
  char *buffer = arena_take(&g->context->work, bytes);
  if (!buffer) return KERF_NO_MEMORY;
  text t = text_open(g->context, buffer, bytes);
  add_table(x, &t, width);
  add_summary(x, &t);
  *explanation = buffer;
  return KERF_OK;
}

kerf_status graph_explain(graph *g, const value *argument, const char **explanation) {
  explainer x = {g};
  TRY(replay_open(&x.replay, g, argument));
  TRY(replay_all(&x.replay));
  TRY(find_plan(&x, argument));
  kerf_status status = write_explanation(&x, explanation);
  executable_drop(x.executable);
  return status;
}

static void add_types(text *t, const graph *g, int64_t count, const spec *(*type)(const graph *g, int64_t i)) {
  enum { LISTED = 8 };
  for (int64_t i = 0; i < count && i < LISTED; i++) {
    text_add(t, i ? ", " : "");
    add_type(t, type(g, i));
  }
  if (count > LISTED) text_add(t, ", %I more", count - LISTED);
}

kerf_status graph_signature(const graph *g, const char **signature) {
  char *buffer = arena_take(&g->context->work, SUMMARY_BYTES);
  if (!buffer) return KERF_NO_MEMORY;
  text t = text_open(g->context, buffer, SUMMARY_BYTES);
  text_add(&t, "pipeline(");
  add_types(&t, g, g->inputs, graph_input);
  text_add(&t, ") -> ");
  add_types(&t, g, g->results, graph_result);
  *signature = buffer;
  return KERF_OK;
}
