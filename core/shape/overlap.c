/* Overlap is a bounded knapsack problem: do some multiples of the strides add up to a value in a window? Real views
   have strides that nest, so a search from the largest stride down finds one or two candidates at each level. */
#include "shape/layout.h"

enum { SEARCH_BUDGET = 20000 };

typedef struct search {
  int count, budget;
  int64_t low, high; /* the window, inclusive */
  struct {
    int64_t stride, most, reach; /* `reach` is the largest sum of the later terms */
  } term[2 * KERF_MAX_RANK];
} search;

/* Adds stride * x to the sum, for any x in [least, most]. */
static void add_term(search *s, int64_t stride, int64_t least, int64_t most) {
  if (least == most && least == 0) return;
  int64_t smallest = stride * (stride < 0 ? most : least);
  s->low -= smallest;
  s->high -= smallest;
  if (stride == 0) return;
  if (stride < 0) stride = -stride;
  int at = 0;
  while (at < s->count && s->term[at].stride > stride) at++;
  if (at == s->count || s->term[at].stride != stride) {
    memmove(&s->term[at + 1], &s->term[at], (size_t)(s->count++ - at) * sizeof s->term[0]);
    s->term[at].stride = stride;
    s->term[at].most = 0;
  }
  s->term[at].most += most - least;
}

static bool reaches(search *s, int level, int64_t low, int64_t high) {
  if (high < 0) return false;
  if (low <= 0) return true;
  if (level == s->count) return false;
  int64_t stride = s->term[level].stride, needed = low - s->term[level].reach;
  int64_t x = needed > 0 ? (needed + stride - 1) / stride : 0;
  for (; x <= s->term[level].most && x * stride <= high; x++)
    if (--s->budget < 0 || reaches(s, level + 1, low - x * stride, high - x * stride)) return true;
  return false;
}

static bool solve(search *s) {
  int64_t reach = 0;
  for (int i = s->count - 1; i >= 0; i--) {
    s->term[i].reach = reach;
    reach += s->term[i].stride * s->term[i].most;
  }
  s->budget = SEARCH_BUDGET;
  return reaches(s, 0, s->low, s->high);
}

bool layout_overlaps(const layout *a, const layout *b, int64_t distance) {
  span x = layout_span(a), y = layout_span(b);
  if (x.low == x.high || y.low == y.high || x.high <= y.low + distance || y.high + distance <= x.low) return false;
  int64_t gap = distance + b->offset - a->offset;
  search s;
  s.count = 0;
  s.low = gap - dtype_width(a->spec.dtype) + 1;
  s.high = gap + dtype_width(b->spec.dtype) - 1;
  for (int i = 0; i < a->spec.rank; i++) add_term(&s, a->stride[i], 0, a->spec.size[i] - 1);
  for (int i = 0; i < b->spec.rank; i++) add_term(&s, b->stride[i], 1 - b->spec.size[i], 0);
  return solve(&s);
}

/* Each axis steps over all that the later ones span, as in any slice of a contiguous tensor. */
static bool strides_nest(const layout *l) {
  int64_t reach = dtype_width(l->spec.dtype);
  for (int i = l->spec.rank - 1; i >= 0; i--) {
    if (l->spec.size[i] == 1) continue;
    int64_t stride = l->stride[i] < 0 ? -l->stride[i] : l->stride[i];
    if (stride < reach) return false;
    reach += (l->spec.size[i] - 1) * stride;
  }
  return true;
}

bool layout_overlaps_itself(const layout *l) {
  if (spec_count(&l->spec) == 0 || strides_nest(l)) return false;
  /* Two elements that collide first differ on some axis, and may differ either way on the later ones. */
  for (int first = 0; first < l->spec.rank; first++) {
    if (l->spec.size[first] == 1) continue;
    search s;
    s.count = 0;
    s.high = dtype_width(l->spec.dtype) - 1;
    s.low = -s.high;
    for (int i = first; i < l->spec.rank; i++)
      add_term(&s, l->stride[i], i == first ? 1 : 1 - l->spec.size[i], l->spec.size[i] - 1);
    if (solve(&s)) return true;
  }
  return false;
}
