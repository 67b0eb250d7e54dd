#include "system.h"

const bench_system *const bench_systems[] = {
    &bench_enet,
    &bench_repeat,
    NULL,
};
