/* A call as a run of words. The executor's cache and a pipeline's graph both recognise calls by them. */
#ifndef KERF_OPS_KEY_H
#define KERF_OPS_KEY_H

#include "ops/op.h"

/* Fills the last word with zeros. Gives the end. */
static inline int64_t *key_add_bytes(int64_t *at, const void *from, size_t bytes) {
  if (bytes == 0) return at;
  at[(bytes - 1) / sizeof *at] = 0;
  return (int64_t *)memcpy(at, from, bytes) + (bytes + sizeof *at - 1) / sizeof *at;
}

static inline size_t key_item_bytes(const attr *a) { return a->item ? (size_t)a->count * sizeof *a->item : 0; }

/* Room for all that key_add_call writes. */
static inline size_t key_call_bytes(const call *c) {
  enum { WORDS_PER_ATTR = 4 };
  size_t bytes = (size_t)(1 + WORDS_PER_ATTR * c->params) * sizeof(int64_t);
  for (const attr *a = c->attr; a < c->attr + c->params; a++) bytes += key_item_bytes(a) + a->length;
  return bytes;
}

/* The op and its attributes, but nothing of its inputs. Gives the end. `kept` is NULL, or a copy of the attributes,
   whose lists and texts then lie in the key. */
static inline int64_t *key_add_call(int64_t *at, const call *c, attr *kept) {
  *at++ = (int64_t)(intptr_t)c->op;
  for (int i = 0, params = c->params; i < params; i++) {
    const attr *a = &c->attr[i];
    *at++ = a->count << 2 | a->is_list << 1 | a->given;
    if (!a->given || param_is_input(&c->op->params[i])) continue;
    *at++ = a->first;
    if (kept && a->item) kept[i].item = at;
    at = key_add_bytes(at, a->item, key_item_bytes(a));
    if (!a->text) continue;
    *at++ = (int64_t)a->length;
    if (kept) kept[i].text = (const char *)at;
    at = key_add_bytes(at, a->text, a->length + 1);
  }
  return at;
}

#endif
