/* t:share() and kerf.attach. A ticket is a random key to a table that the whole process shares, so it tells no address
   and can't be guessed. */
#include "base/hash.h"
#include "binding.h"
#include "platform/system.h"
#include "platform/threads.h"
#include "tensor/borrow.h"

#define PREFIX "kerf-ticket:"

enum { PREFIX_LENGTH = sizeof PREFIX - 1, DIGITS = 32, KEY_LENGTH = PREFIX_LENGTH + DIGITS, BUCKETS = 1 << 12 };

/* It holds a reference to the storage, and one to the context that counts its own bytes. */
typedef struct ticket {
  struct ticket *next;
  kerf_context *context;
  char key[KEY_LENGTH];
  whole tensor;
} ticket;

static os_mutex lock = OS_MUTEX_AT_REST;
static ticket *buckets[BUCKETS];

/* The link that leads to it, or else the NULL at the end of its bucket. The lock must be held. */
static ticket **find(const char *key) {
  ticket **link = &buckets[hash_bytes(HASH_START, key, KEY_LENGTH) % BUCKETS];
  while (*link && memcmp((*link)->key, key, KEY_LENGTH) != 0) link = &(*link)->next;
  return link;
}

static kerf_status draw_key(kerf_context *context, char *key) {
  uint8_t random[DIGITS];
  if (!os_random_bytes(random, sizeof random)) return fail(context, "the system gave no random bytes");
  memcpy(key, PREFIX, PREFIX_LENGTH);
  for (int i = 0; i < DIGITS; i++) key[PREFIX_LENGTH + i] = "0123456789abcdef"[random[i] % 16];
  return KERF_OK;
}

static kerf_status issue(lua_State *L, state *s, void *key, delivery *d) {
  (void)d;
  value v;
  TRY(read_tensor(L, s, 1, "the first argument", &v));
  /* Its lender may take it back at any time when this thread is outside kerf. */
  if (v.storage->borrowed && !v.storage->lost)
    return fail(s->context, "the memory of this %S is borrowed; share a clone, or borrow it again in the other thread",
                &v.spec);
  ticket *t = context_allocate(s->context, sizeof *t);
  if (!t) return KERF_NO_MEMORY;
  *t = (ticket){.context = s->context};
  memcpy(t->key, key, KEY_LENGTH);
  whole_copy(&t->tensor, &v);
  context_retain(s->context);
  storage_retain(v.storage);
  os_lock(&lock);
  *find(t->key) = t;
  os_unlock(&lock);
  return KERF_OK;
}

/* The string comes first, so that running out of memory strands no ticket. */
static int share(lua_State *L) {
  state *s = binding_state(L);
  char key[KEY_LENGTH];
  binding_refuse_sandbox(L, s, "share", "pass tensors to other states");
  binding_check_tensor(L, s, 1, "share");
  BINDING_CHECK(L, s, "share", draw_key(s->context, key));
  lua_pushlstring(L, key, sizeof key);
  binding_run(L, s, issue, key, "share");
  return 1;
}

static int64_t foreign_bytes(const state *s, const storage *memory) {
  return memory->context == s->context || memory->borrowed ? 0 : memory->bytes;
}

static _Noreturn void refuse_unknown(lua_State *L, const state *s) {
  BINDING_ERROR(L, s, "attach", "this ticket has been used, or is not from this process; each serves once");
}

/* Copies its layout, and gives the bytes that it would add to this state; or -1. */
static int64_t look_up(const state *s, const char *key, whole *tensor) {
  os_lock(&lock);
  const ticket *t = *find(key);
  if (t) whole_copy(tensor, &t->tensor.value);
  int64_t bytes = t ? foreign_bytes(s, t->tensor.value.storage) : -1;
  os_unlock(&lock);
  return bytes;
}

static ticket *take(const char *key) {
  os_lock(&lock);
  ticket **link = find(key), *t = *link;
  if (t) *link = t->next;
  os_unlock(&lock);
  return t;
}

/* Whatever may fail comes before the ticket is taken, so a refusal leaves it good. */
static int attach(lua_State *L) {
  state *s = binding_state(L);
  binding_refuse_sandbox(L, s, "attach", "take tensors from other states");
  const char *key = lua_type(L, 1) == LUA_TSTRING && lua_rawlen(L, 1) == KEY_LENGTH ? lua_tostring(L, 1) : "";
  if (strncmp(key, PREFIX, PREFIX_LENGTH) != 0)
    BINDING_ERROR(L, s, "attach", "it takes a ticket from t:share(), not %s", binding_describe(L, s, 1).text);
  whole tensor;
  int64_t bytes = look_up(s, key, &tensor);
  if (bytes < 0) refuse_unknown(L, s);
  binding_pace(L, s);
  handle *h = binding_push_owner(L, s, &tensor.value.layout);
  binding_charge(L, s, 0, bytes, "attach");
  ticket *t = take(key);
  if (!t) refuse_unknown(L, s);
  binding_hold(s, h, t->tensor.value.storage);
  limit_add_foreign(s, bytes);
  kerf_context *issuer = t->context;
  storage_drop(t->tensor.value.storage);
  context_release(issuer, t, sizeof *t);
  context_drop(issuer);
  scope_offer(L, s);
  return 1;
}

void binding_open_tickets(lua_State *L, state *s) {
  binding_add_functions(L, (const luaL_Reg[]){{"attach", attach}, {0}});
  binding_add_to(L, s, METHODS, (const luaL_Reg[]){{"share", share}, {0}});
}
