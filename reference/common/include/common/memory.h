/* The caller's allocator and randomness, and structs that may be older or newer than the library. */
#ifndef GHOST_COMMON_MEMORY_H
#define GHOST_COMMON_MEMORY_H

#include <ghost/common.h>

/* Zeroed memory, or NULL. */
void *ghost_allocate(const ghost_allocator *allocator, size_t size);
/* NULL is allowed. */
void ghost_release(const ghost_allocator *allocator, void *memory);
/* Moves `memory` to a larger block, whose rest is zero. On failure it returns NULL and leaves `memory`. */
void *ghost_enlarge(const ghost_allocator *allocator, void *memory, size_t old_size, size_t new_size);

/* False if libsodium cannot start. Each create function calls it first. */
bool ghost_crypto_ready(void);
void ghost_fill_random(const ghost_random *random, void *bytes, size_t size);

/* Copies one of ours, which starts with `uint32_t size`, into the caller's. */
void ghost_export_sized(void *theirs, size_t their_size, const void *ours, size_t our_size);
/* Copies the caller's over ours, which holds the defaults. False if theirs was never initialized. */
bool ghost_import_sized(void *ours, size_t our_size, const void *theirs);

#endif
