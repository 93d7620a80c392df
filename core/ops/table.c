#include "ops/op.h"

const op *const OPS[] = {
#define OP(name) &op_##name,
#include "ops/ops.def"
    NULL};

const op *op_find(const char *name) {
  const op *const *entry = OPS;
  while (*entry && strcmp((*entry)->name, name) != 0) entry++;
  return *entry;
}
