/* Included by index.c once per integer DTYPE, with its C TYPE, the UNSIGNED type of that width, and its TYPE_MAX. */

SPECIALISED bool TYPED(are_good_as)(const char *indices, int64_t count, UNSIGNED limit, bool from_end) {
  UNSIGNED bad = 0;
  for (int64_t i = 0; i < count; i++) {
    TYPE index = LOAD(TYPE, indices, i);
    UNSIGNED distance = (UNSIGNED)(from_end && index <= 0 ? ~(UNSIGNED)index : (UNSIGNED)index - 1);
    bad |= (UNSIGNED)(distance >= limit ? -1 : 0);
  }
  return !bad;
}

/* Indices seldom count from the end, and the test without that is quicker. */
static bool TYPED(are_good)(const char *indices, int64_t count, int64_t length, bool from_end) {
  UNSIGNED limit = (UNSIGNED)cpu_min(length, TYPE_MAX);
  return TYPED(are_good_as)(indices, count, limit, false) ||
         (from_end && TYPED(are_good_as)(indices, count, limit, true));
}

SPECIALISED void TYPED(locate_as)(int64_t *position, const char *from, int64_t stride, int64_t count, int64_t length) {
  INDEPENDENT
  for (int64_t i = 0; i < count; i++) {
    int64_t index = LOAD(TYPE, from + i * stride, 0); /* NOLINT(bugprone-signed-char-misuse,cert-str34-c) */
    int64_t found = index + (index < 0 ? length : -1);
    position[i] = ((found >= 0) & (found < length)) ? found : 0;
  }
}

static void TYPED(locate)(int64_t *position, const char *from, int64_t stride, int64_t count, int64_t length) {
  if (stride == sizeof(TYPE))
    TYPED(locate_as)(position, from, sizeof(TYPE), count, length);
  else
    TYPED(locate_as)(position, from, stride, count, length);
}

#undef DTYPE
#undef TYPE
#undef UNSIGNED
#undef TYPE_MAX
