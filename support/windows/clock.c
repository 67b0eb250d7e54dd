#include "support/clock.h"

#include <windows.h>

enum {
    SECOND = 1000000
};

static int64_t microseconds_of(FILETIME time)
{
    return (int64_t)((uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime) / 10;
}

int64_t clock_monotonic_us(void)
{
    LARGE_INTEGER ticks;
    LARGE_INTEGER rate;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&rate);
    return ticks.QuadPart / rate.QuadPart * SECOND + ticks.QuadPart % rate.QuadPart * SECOND / rate.QuadPart;
}

int64_t clock_wall_us(void)
{
    const int64_t from_1601_to_1970 = INT64_C(11644473600) * SECOND;
    FILETIME now;
    GetSystemTimePreciseAsFileTime(&now);
    return microseconds_of(now) - from_1601_to_1970;
}

int64_t clock_processor_us(void)
{
    FILETIME unused;
    FILETIME kernel = {0};
    FILETIME user = {0};
    GetProcessTimes(GetCurrentProcess(), &unused, &unused, &kernel, &user);
    return microseconds_of(kernel) + microseconds_of(user);
}
