#include "system.h"

const bench_system *const bench_systems[] = {
    &bench_scored, &bench_naive, &bench_enet,   &bench_enet_frame,
    &bench_repeat, &bench_keyed, &bench_signed, NULL,
};
