/* The system's clocks, in microseconds. */
#ifndef SUPPORT_CLOCK_H
#define SUPPORT_CLOCK_H

#include <stdint.h>

int64_t clock_monotonic_us(void);
/* Since 1970, UTC. */
int64_t clock_wall_us(void);
/* Processor time used by this process. */
int64_t clock_processor_us(void);

#endif
