#include "modules.h"

#include <string.h>

#include "base/hash.h"
#include "base/heap.h"

/* A script that keeps inventing programs starts afresh after this many. The driver's cache on disk softens that. */
enum { MOST_MODULES = 1024 };

typedef struct cuda_module {
  struct cuda_module *next;
  CUmodule module;
  CUfunction function;
  cuda_recipe recipe;
} cuda_module;

static bool fail_for_memory(cuda_job *job) {
  return cuda_fail(&job->outcome, KERF_NO_MEMORY, "out of memory: there is no room to write a kernel");
}

static bool compile(cuda_job *job, cuda_module *made) {
  const cuda_recipe *recipe = &made->recipe;
  const char *name = recipe->role == ROLE_MAP ? "kerf_map" : "kerf_reduce";
  ptx_writer w = {.allocator = job->modules->allocator};
  (recipe->role == ROLE_MAP ? cuda_write_map : cuda_write_reduction)(&w, recipe);
  const char *text = ptx_finish(&w, name, recipe_offset(recipe_scalar_word(recipe, recipe->scalars)));
  bool is_loaded = text ? cuda_compile(job->gpu, text, &made->module, &job->outcome) : fail_for_memory(job);
  ptx_close(&w);
  if (!is_loaded) return false;
  if (cuda_check(&job->outcome, cuda_driver.cuModuleGetFunction(&made->function, made->module, name), "load a kernel"))
    return true;
  cuda_driver.cuModuleUnload(made->module);
  return false;
}

CUfunction cuda_find_kernel(cuda_job *job, const cuda_recipe *recipe) {
  cuda_modules *modules = job->modules;
  size_t bytes = offsetof(cuda_recipe, instruction) + recipe->length * sizeof *recipe->instruction;
  uint64_t hash = hash_bytes(HASH_START, recipe, offsetof(cuda_recipe, track) + recipe->tracks * sizeof *recipe->track);
  hash = hash_bytes(hash, recipe->instruction, recipe->length * sizeof *recipe->instruction);
  cuda_module **bucket = &modules->bucket[hash % MODULE_BUCKETS];
  for (const cuda_module *known = *bucket; known; known = known->next) {
    if (memcmp(&known->recipe, recipe, bytes) == 0) return known->function;
  }
  if (job->outcome.status != KERF_OK) return NULL;
  if (modules->count == MOST_MODULES) {
    if (!cuda_check(&job->outcome, cuda_driver.cuStreamSynchronize(job->stream), "finish earlier work")) return NULL;
    cuda_unload_modules(modules, true);
  }
  cuda_module *made = heap_allocate(modules->allocator, sizeof *made);
  if (made) memcpy(&made->recipe, recipe, sizeof *recipe);
  if (!(made ? compile(job, made) : fail_for_memory(job))) {
    heap_release(modules->allocator, made, sizeof *made);
    return NULL;
  }
  made->next = *bucket;
  *bucket = made;
  modules->count++;
  return made->function;
}

void cuda_unload_modules(cuda_modules *modules, bool has_context) {
  for (cuda_module **bucket = modules->bucket; bucket < modules->bucket + MODULE_BUCKETS; bucket++) {
    for (cuda_module *known; (known = *bucket);) {
      *bucket = known->next;
      if (has_context) cuda_driver.cuModuleUnload(known->module);
      heap_release(modules->allocator, known, sizeof *known);
    }
  }
  modules->count = 0;
}
