/* Files inside the program. EMBED(name, parts) defines `const char name[]` as its parts, in a row. */
#ifndef KERF_PLATFORM_EMBED_H
#define KERF_PLATFORM_EMBED_H

/* Each part is followed by a zero. */
#define EMBEDDED_TEXT(text) ".asciz \"" text "\"\n"
#define EMBEDDED_FILE(path) ".incbin \"" path "\"\n.byte 0\n"

#if defined(__APPLE__)
#define EMBED_ASSEMBLY(name, parts) ".const\n.balign 64\n_" name ":\n" parts ".text"
#elif defined(_WIN32)
#define EMBED_ASSEMBLY(name, parts) ".section .rdata,\"dr\"\n.balign 64\n" name ":\n" parts ".text"
#elif defined(__wasm__)
#define EMBED_ASSEMBLY(name, parts) \
  ".section .rodata." name ",\"\",@\n.balign 64\n" name ":\n" parts ".size " name ", . - " name "\n.text"
#else
#define EMBED_ASSEMBLY(name, parts) ".pushsection .rodata\n.balign 64\n" name ":\n" parts ".popsection"
#endif

#ifdef _WIN32
#define EMBED_DECLARE(name) extern const char(name)[]
#else
#define EMBED_DECLARE(name) extern const char(name)[] __attribute__((visibility("hidden")))
#endif

#define EMBED(name, parts)               \
  __asm__(EMBED_ASSEMBLY(#name, parts)); \
  EMBED_DECLARE(name)

#endif
