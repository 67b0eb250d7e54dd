#include "udp/system.h"

#include <ghost/udp.h>

enum {
    SECOND = 1000000
};

#ifdef _WIN32

#include <windows.h>

ghost_time ghost_udp_now(void)
{
    LARGE_INTEGER ticks;
    LARGE_INTEGER rate;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&rate);
    return ticks.QuadPart / rate.QuadPart * SECOND + ticks.QuadPart % rate.QuadPart * SECOND / rate.QuadPart;
}

ghost_time ghost_system_wall_time(void)
{
    const ghost_time from_1601_to_1970 = INT64_C(11644473600) * SECOND;
    FILETIME now;
    GetSystemTimeAsFileTime(&now);
    return (ghost_time)((uint64_t)now.dwHighDateTime << 32 | now.dwLowDateTime) / 10 - from_1601_to_1970;
}

FILE *ghost_system_create_file(const char *path)
{
    return fopen(path, "wb");
}

/* A new file has the permissions of its folder. */
FILE *ghost_system_open_secret_log(const char *path)
{
    return fopen(path, "ab");
}

#else

#include <fcntl.h>
#include <time.h>
#include <unistd.h>

/* Game time has to go on while the machine sleeps. On Linux the monotonic clock does not. */
#ifdef CLOCK_BOOTTIME
#define STEADY_CLOCK CLOCK_BOOTTIME
#else
#define STEADY_CLOCK CLOCK_MONOTONIC
#endif

static ghost_time read_clock(clockid_t id)
{
    struct timespec now;
    clock_gettime(id, &now);
    return (ghost_time)now.tv_sec * SECOND + now.tv_nsec / 1000;
}

ghost_time ghost_udp_now(void)
{
    return read_clock(STEADY_CLOCK);
}

ghost_time ghost_system_wall_time(void)
{
    return read_clock(CLOCK_REALTIME);
}

static FILE *open_to_write(const char *path, int flags, mode_t permissions)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, permissions);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (!file && descriptor >= 0)
        close(descriptor);
    return file;
}

FILE *ghost_system_create_file(const char *path)
{
    return open_to_write(path, O_TRUNC, 0666);
}

FILE *ghost_system_open_secret_log(const char *path)
{
    return open_to_write(path, O_APPEND, 0600);
}

#endif
