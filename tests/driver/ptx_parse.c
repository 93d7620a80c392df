/* Parses the PTX that nvcc and kerf write. It refuses an instruction that it does not know. */
#include <ctype.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include "ptx_code.h"

enum { MAX_NAMES = 256, MAX_LABELS = 4096, MAX_CONSTANTS = 1024, OPCODE_BYTES = 48 };

typedef struct token {
  const char *start;
  size_t length;
} token;

typedef enum name_kind { REGISTER, NUMBERED_REGISTERS, PARAMETER, LOCAL_ARRAY, FIXED_ADDRESS } name_kind;

typedef struct declared {
  token name;
  name_kind kind;
  slot_range slots;
  uint64_t address;
} declared;

typedef struct label {
  token name;
  int place;
} label;

/* The driver's lock guards this too. */
static struct {
  jmp_buf failure;
  const char *start, *at;
  token now;
  ptx_module *module;
  function *current;
  declared name[MAX_NAMES];
  label label[MAX_LABELS], jump[MAX_LABELS];
  uint64_t constant[MAX_CONSTANTS];
  int names, labels, jumps, next_slot, length, room;
  uint32_t sites;
} p;

static void require(bool holds, const char *otherwise) {
  if (holds) return;
  const char *line = p.now.start;
  while (line > p.start && line[-1] != '\n') line--;
  complain(CUDA_ERROR_INVALID_PTX, "%s: %.*s", otherwise, (int)strcspn(line, "\n"), line);
  longjmp(p.failure, 1);
}

static bool is_word(char c) { return isalnum((unsigned char)c) || (c && strchr("_$%.-", c)); }
static bool same(token a, token b) { return a.length == b.length && memcmp(a.start, b.start, a.length) == 0; }
static bool spells(token a, const char *text) { return same(a, (token){text, strlen(text)}); }

static token take(void) {
  token taken = p.now;
  while (isspace((unsigned char)*p.at) || (p.at[0] == '/' && p.at[1] == '/'))
    p.at += *p.at == '/' ? strcspn(p.at, "\n") : 1;
  p.now.start = p.at;
  while (is_word(*p.at)) p.at++;
  if (p.at == p.now.start && *p.at) p.at++;
  p.now.length = (size_t)(p.at - p.now.start);
  return taken;
}

static bool accept(const char *text) { return spells(p.now, text) && (take(), true); }
static void expect(const char *text) { require(accept(text), text); }

static void skip_statement(void) {
  while (p.now.length && !spells(take(), ";")) continue;
}

static uint64_t number_of(token t) {
  bool is_float = t.start[0] == '0' && t.length > 2 && strchr("fd", t.start[1]);
  return is_float ? strtoull(t.start + 2, NULL, 16) : strtoull(t.start, NULL, 0);
}

/* ---- Names ---- */

static declared *declare(token name, name_kind kind, int slots) {
  require(p.names < MAX_NAMES, "too many names");
  p.name[p.names] = (declared){name, kind, {p.next_slot, slots}, 0};
  p.next_slot += slots;
  if (p.current && p.next_slot > p.current->registers) p.current->registers = p.next_slot;
  return &p.name[p.names++];
}

/* What follows `.reg`, `.param` or `.local`. */
static declared *parse_variable(name_kind kind) {
  while (*p.now.start == '.' || isdigit((unsigned char)*p.now.start)) take();
  token name = take();
  if (!accept("<") && !accept("[")) return declare(name, kind, 1);
  int count = (int)number_of(take());
  take();
  declared *made = kind == REGISTER ? declare(name, NUMBERED_REGISTERS, count) : declare(name, kind, (count + 7) / 8);
  made->address = (uint64_t)count;
  return made;
}

static declared find(token name) {
  token stem = name;
  while (isdigit((unsigned char)stem.start[stem.length - 1])) stem.length--;
  for (int i = p.names; i-- > 0;) {
    declared found = p.name[i];
    if (!same(found.name, found.kind == NUMBERED_REGISTERS ? stem : name)) continue;
    int number = found.kind == NUMBERED_REGISTERS ? (int)strtol(stem.start + stem.length, NULL, 10) : 0;
    found.slots.first += number;
    if (number <= found.slots.count - (found.kind != FIXED_ADDRESS)) return found;
  }
  require(false, "undeclared name");
  return p.name[0];
}

static int32_t constant_slot(uint64_t value) {
  int *count = &p.current->constants, i = -ZERO_SLOT - 1;
  while (i < *count && p.constant[i] != value) i++;
  require(i < MAX_CONSTANTS, "too many constants");
  if (i == *count) p.constant[(*count)++] = value;
  return -1 - i;
}

static int32_t parse_value(name_kind *kind) {
  token name = take();
  *kind = REGISTER;
  if (isdigit((unsigned char)*name.start) || *name.start == '-') return constant_slot(number_of(name));
  if (spells(name, "%tid.x")) return THREAD_SLOT;
  if (spells(name, "%ntid.x")) return THREADS_SLOT;
  if (spells(name, "%ctaid.x")) return BLOCK_SLOT;
  declared found = find(name);
  *kind = found.kind;
  return found.kind == FIXED_ADDRESS ? constant_slot(found.address) : found.slots.first;
}

static function *find_function(const ptx_module *module, token name) {
  function *found = module->functions;
  while (found && !spells(name, found->name)) found = found->next;
  return found;
}

/* ---- Instructions ---- */

typedef struct meaning {
  const char *name;
  uint8_t opcode, mode;
} meaning;

/* clang-format off */
static const meaning OF_ANY_TYPE[] = {
    {"mov", MOVE}, {"cvta.to.global", MOVE}, {"cvta.local", MOVE}, {"cvta.to.local", MOVE}, {"selp", SELECT},
    {"ld.global", LOAD, GLOBAL}, {"ld.global.nc", LOAD, GLOBAL}, {"ld.shared", LOAD, SHARED}, {"ld.local", LOAD, LOCAL},
    {"ld.param", LOAD, ARGUMENTS}, {"st.global", STORE, GLOBAL}, {"st.volatile.global", STORE, VOLATILE},
    {"st.shared", STORE, SHARED}, {"st.local", STORE, LOCAL}, {"st.param", STORE, FRAME},
    {"cvt", CONVERT}, {"cvt.rn", CONVERT}, {"cvt.sat", CONVERT, SATURATED}, {"cvt.rni", CONVERT, WHOLE},
    {"cvt.rmi", CONVERT, WHOLE | DOWN}, {"cvt.rpi", CONVERT, WHOLE | UP}, {"cvt.rzi", CONVERT, WHOLE | TO_ZERO},
    {"bra", BRANCH}, {"bra.uni", BRANCH}, {"call", CALL}, {"call.uni", CALL}, {"ret", RETURN}, {"bar.sync", BARRIER},
    {0}};

static const meaning OF_INTEGERS[] = {
    {"add", ADD}, {"sub", SUBTRACT}, {"neg", NEGATE}, {"abs", ABSOLUTE}, {"min", MINIMUM}, {"max", MAXIMUM},
    {"div", DIVIDE}, {"rem", REMAINDER}, {"mul.lo", MULTIPLY_ADD}, {"mad.lo", MULTIPLY_ADD}, {"mul.hi", MULTIPLY_HIGH},
    {"mul.wide", MULTIPLY_WIDE}, {"mad.wide", MULTIPLY_WIDE}, {"and", AND}, {"or", OR}, {"xor", XOR}, {"not", NOT},
    {"shl", SHIFT_LEFT}, {"shr", SHIFT_RIGHT}, {"shf.l.wrap", FUNNEL_LEFT}, {"shf.r.wrap", FUNNEL_RIGHT},
    {"clz", LEADING_ZEROS}, {"popc", POPULATION}, {"bfi", INSERT}, {"bfe", EXTRACT}, {"prmt", PERMUTE},
    {"setp.eq", COMPARE, EQUAL}, {"setp.ne", COMPARE, BELOW | ABOVE}, {"setp.lt", COMPARE, BELOW},
    {"setp.le", COMPARE, BELOW | EQUAL}, {"setp.gt", COMPARE, ABOVE}, {"setp.ge", COMPARE, ABOVE | EQUAL},
    {"add.cc", CARRY_ADD, CARRY_OUT}, {"addc", CARRY_ADD, CARRY_IN}, {"addc.cc", CARRY_ADD, CARRY_IN | CARRY_OUT},
    {"sub.cc", CARRY_SUBTRACT, CARRY_OUT}, {"subc", CARRY_SUBTRACT, CARRY_IN},
    {"subc.cc", CARRY_SUBTRACT, CARRY_IN | CARRY_OUT}, {"mad.lo.cc", CARRY_LOW, CARRY_OUT},
    {"madc.lo.cc", CARRY_LOW, CARRY_IN | CARRY_OUT}, {"madc.hi", CARRY_HIGH, CARRY_IN},
    {"madc.hi.cc", CARRY_HIGH, CARRY_IN | CARRY_OUT}, {"atom.global.max", ATOMIC_MAX},
    {"atom.global.add", ATOMIC_ADD},
    {0}};

/* An add or a mul without .rn is missing on purpose: it may be fused, and would then differ from the CPU's. */
static const meaning OF_FLOATS[] = {
    {"add.rn", FLOAT_ADD}, {"sub.rn", FLOAT_SUBTRACT}, {"mul.rn", FLOAT_MULTIPLY}, {"div.rn", FLOAT_DIVIDE},
    {"div.approx", FLOAT_DIVIDE}, {"neg", FLOAT_NEGATE}, {"abs", FLOAT_ABSOLUTE}, {"min", FLOAT_MINIMUM},
    {"max", FLOAT_MAXIMUM}, {"fma.rn", FUSED}, {"fma.rm", FUSED, DOWN}, {"fma.rz", FUSED, TO_ZERO}, {"sqrt.rn", ROOT},
    {"rcp.rn", RECIPROCAL}, {"rcp.approx.ftz", ROUGH_RECIPROCAL}, {"ex2.approx.ftz", POWER_OF_TWO},
    {"copysign", COPY_SIGN}, {"setp.eq", FLOAT_COMPARE, EQUAL}, {"setp.ne", FLOAT_COMPARE, BELOW | ABOVE},
    {"setp.lt", FLOAT_COMPARE, BELOW}, {"setp.le", FLOAT_COMPARE, BELOW | EQUAL}, {"setp.gt", FLOAT_COMPARE, ABOVE},
    {"setp.ge", FLOAT_COMPARE, ABOVE | EQUAL}, {"setp.equ", FLOAT_COMPARE, EQUAL | UNORDERED},
    {"setp.neu", FLOAT_COMPARE, BELOW | ABOVE | UNORDERED}, {"setp.ltu", FLOAT_COMPARE, BELOW | UNORDERED},
    {"setp.leu", FLOAT_COMPARE, BELOW | EQUAL | UNORDERED}, {"setp.gtu", FLOAT_COMPARE, ABOVE | UNORDERED},
    {"setp.geu", FLOAT_COMPARE, ABOVE | EQUAL | UNORDERED}, {"setp.nan", FLOAT_COMPARE, UNORDERED},
    {"setp.num", FLOAT_COMPARE, BELOW | EQUAL | ABOVE},
    {0}};
/* clang-format on */

static const meaning *find_meaning(const meaning *known, const char *name) {
  while (known->name && strcmp(known->name, name) != 0) known++;
  return known->name ? known : NULL;
}

/* Removes a suffix such as .u32 or .v4, if the name ends in one that starts with one of `letters`. */
static value_type cut_suffix(char *name, const char *letters) {
  char *dot = strrchr(name, '.');
  bool is_predicate = dot && strcmp(dot, ".pred") == 0;
  if (!dot || !strchr(letters, dot[1]) || !(is_predicate || isdigit((unsigned char)dot[2]))) return (value_type){0};
  *dot = '\0';
  return (value_type){dot[1], (uint8_t)(is_predicate ? 1 : strtol(dot + 2, NULL, 10))};
}

static void parse_opcode(instruction *made) {
  char name[OPCODE_BYTES] = {0};
  token spelt = take();
  require(spelt.length < sizeof name, "unknown instruction");
  memcpy(name, spelt.start, spelt.length);
  made->source_type = cut_suffix(name, "busfp");
  made->type = cut_suffix(name, "busf");
  if (!made->type.letter) made->type = made->source_type;
  made->count = cut_suffix(name, "v").bits;
  const meaning *found = find_meaning(OF_ANY_TYPE, name);
  if (!found) found = find_meaning(made->type.letter == 'f' ? OF_FLOATS : OF_INTEGERS, name);
  require(found, "unknown instruction");
  made->opcode = found->opcode;
  made->mode = found->mode;
}

static void parse_call(instruction *made) {
  name_kind kind;
  expect("(");
  made->slot[made->count++] = parse_value(&kind);
  expect(")"), expect(",");
  token name = take();
  expect(","), expect("(");
  do made->slot[made->count++] = parse_value(&kind);
  while (made->count < MAX_PARAMETERS && accept(","));
  expect(")");
  made->mode = !(made->callee = find_function(p.module, name));
  if (made->mode) made->native = launch_find_function(name.start, name.length);
  require(made->callee, "no such function");
}

static void parse_operands(instruction *made) {
  bool is_access = made->opcode >= LOAD && made->opcode <= ATOMIC_ADD;
  int count = is_access;
  name_kind kind;
  do {
    if (accept("[")) {
      made->slot[0] = parse_value(&kind);
      if (kind == PARAMETER) made->mode = FRAME;
      if (accept("+")) made->offset = (int64_t)number_of(take());
      expect("]");
      continue;
    }
    bool is_vector = accept("{");
    if (is_vector && made->opcode == MOVE) made->opcode = count ? PACK : UNPACK;
    do {
      require(count < MAX_SLOTS, "too many operands");
      made->slot[count++] = parse_value(&kind);
      if (kind == LOCAL_ARRAY) made->opcode = ADDRESS_OF;
    } while (is_vector && accept(","));
    if (is_vector) expect("}");
  } while (accept(","));
  made->count = (uint8_t)(count - 1);
}

/* ptxas makes nothing of a move between registers, or of passing a parameter in one. */
static bool is_free(const instruction *i) {
  if (i->opcode == LOAD || i->opcode == STORE) return i->mode == FRAME;
  return i->opcode == MOVE && i->slot[1] >= 0 && i->guard == TRUE_SLOT;
}

static void parse_instruction(void) {
  instruction made = {.guard = TRUE_SLOT, .site = ++p.sites};
  for (int i = 0; i < MAX_SLOTS; i++) made.slot[i] = ZERO_SLOT;
  if (accept("@")) {
    made.is_negated = accept("!");
    made.guard = parse_value(&(name_kind){0});
  }
  parse_opcode(&made);
  if (made.opcode == BRANCH) {
    require(p.jumps < MAX_LABELS, "too many branches");
    p.jump[p.jumps++] = (label){take(), p.length};
  } else if (made.opcode == CALL) {
    parse_call(&made);
  } else if (made.opcode != RETURN) {
    parse_operands(&made);
  }
  expect(";");
  made.cost = !is_free(&made);
  if (p.length == p.room &&
      !(p.current->code = realloc(p.current->code, (size_t)(p.room += p.room + 64) * sizeof made)))
    abort();
  p.current->code[p.length++] = made;
}

static void parse_block(void) {
  int names = p.names, next_slot = p.next_slot;
  while (!accept("}")) {
    if (accept("{")) {
      parse_block();
    } else if (accept(".pragma")) {
      skip_statement();
    } else if (*p.now.start == '.') {
      name_kind kind = accept(".reg") ? REGISTER : accept(".param") ? PARAMETER : (expect(".local"), LOCAL_ARRAY);
      do parse_variable(kind);
      while (accept(","));
      expect(";");
    } else if (*p.at == ':') {
      require(p.labels < MAX_LABELS, "too many labels");
      p.label[p.labels++] = (label){take(), p.length};
      take();
    } else {
      parse_instruction();
    }
  }
  p.names = names;
  p.next_slot = next_slot;
}

/* ---- Functions and modules ---- */

static void parse_parameters(function *made) {
  if (!accept("(")) return;
  while (!accept(")")) {
    require(made->parameters < MAX_PARAMETERS, "too many parameters");
    made->parameter[made->parameters++] = parse_variable(spells(p.now, ".reg") ? REGISTER : PARAMETER)->slots;
    accept(",");
  }
}

static void finish_function(function *made) {
  for (const label *jump = p.jump; jump < p.jump + p.jumps; jump++) {
    const label *target = p.label;
    while (target < p.label + p.labels && !same(target->name, jump->name)) target++;
    require(target < p.label + p.labels, "a label is missing");
    made->code[jump->place].offset = target->place - jump->place;
  }
  if (!(made->constant = malloc((size_t)made->constants * sizeof *made->constant))) abort();
  for (int i = 0; i < made->constants; i++) made->constant[made->constants - 1 - i] = p.constant[i];
}

/* A declaration makes the function, so that calls can find it before its definition fills it in. */
static void parse_function(bool is_kernel) {
  int names = p.names;
  function heading = {.module = p.module, .constants = FIXED_SLOTS};
  p.next_slot = p.labels = p.jumps = p.length = p.room = 0;
  p.constant[-1 - TRUE_SLOT] = 1;
  p.current = NULL;
  parse_parameters(&heading);
  token name = take();
  parse_parameters(&heading);
  if (!(p.current = find_function(p.module, name))) {
    if (!(p.current = malloc(sizeof heading))) abort();
    heading.name = strndup(name.start, name.length);
    heading.next = p.module->functions;
    *(p.module->functions = p.current) = heading;
  }
  p.current->registers = p.next_slot;
  if (is_kernel) {
    declared *arguments = &p.name[names];
    p.current->kernel = (emulated_kernel){p.current->name, arguments->address, MAX_BLOCK_THREADS, ptx_run_kernel};
    *arguments = (declared){arguments->name, FIXED_ADDRESS};
  }
  if (accept(".maxntid")) p.current->kernel.most_threads = (unsigned)number_of(take());
  while (p.now.length && !spells(p.now, "{") && !spells(p.now, ";")) take();
  if (spells(take(), "{")) {
    require(!p.current->code, "a function is defined twice");
    parse_block();
    finish_function(p.current);
  }
  p.names = names;
}

/* Shared memory starts at 0, and the tables of NVIDIA's maths library are in the host's memory. */
static void parse_array(bool is_table) {
  ptx_module *module = p.module;
  while (*p.now.start == '.' || isdigit((unsigned char)*p.now.start)) take();
  declared *made = declare(take(), FIXED_ADDRESS, 0);
  if (is_table) {
    expect("[");
    char *byte = module->tables + module->table_bytes;
    module->table_bytes += (number_of(take()) + 15) / 16 * 16;
    require(module->table_bytes <= sizeof module->tables, "the tables are too large");
    made->address = (uintptr_t)byte;
    expect("]"), expect("="), expect("{");
    do *byte++ = (char)number_of(take());
    while (accept(","));
  }
  skip_statement();
}

ptx_module *ptx_load(const char *text, int number) {
  if (!(p.module = calloc(1, sizeof *p.module))) abort();
  if (setjmp(p.failure)) {
    ptx_unload(p.module);
    return NULL;
  }
  p.start = p.at = text;
  p.module->number = number;
  p.current = NULL;
  p.names = 0;
  take();
  expect(".version");
  while (p.now.length) {
    token word = take();
    if (spells(word, ".entry") || spells(word, ".func")) parse_function(spells(word, ".entry"));
    if (spells(word, ".global") || spells(word, ".shared")) parse_array(spells(word, ".global"));
  }
  ptx_module *made = p.module;
  p.module = NULL;
  return made;
}

const emulated_kernel *ptx_find_kernel(const ptx_module *module, const char *name) {
  const function *found = find_function(module, (token){name, strlen(name)});
  return found && found->kernel.run ? &found->kernel : NULL;
}

bool ptx_has_kernel(const ptx_module *module, const emulated_kernel *kernel) {
  return kernel->run == ptx_run_kernel && ((const function *)kernel)->module == module;
}

int ptx_module_number(const emulated_kernel *kernel) {
  return kernel->run == ptx_run_kernel ? ((const function *)kernel)->module->number : 0;
}

void ptx_unload(ptx_module *module) {
  for (function *each; (each = module->functions); free(each)) {
    module->functions = each->next;
    free(each->name);
    free(each->code);
    free(each->constant);
  }
  free(module);
}
