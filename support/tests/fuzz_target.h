#ifndef GHOST_FUZZ_TARGET_H
#define GHOST_FUZZ_TARGET_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* Each fuzz target defines this; libFuzzer or fuzz_replay.c calls it. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Like assert, but also in release builds. */
#define FUZZ_REQUIRE(condition)                                                                              \
    ((condition) ? (void)0                                                                                   \
                 : (fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition), abort()))

#endif
