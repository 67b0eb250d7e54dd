/* Windows has one call that waits for sockets, another for processes and our own pipes, and none for a pipe
 * that we inherited or write to. So a wait sleeps in one call, and looks at the rest in between. */
#include "common/minmax.h"
#include "handles.h"
#include "support/clock.h"

enum {
    LOOK_PERIOD = 1000,
    STOP_PERIOD = 50000 /* Ctrl-C interrupts neither call */
};

static bool is_socket(const descriptor_wait *wait)
{
    return kind_of(wait->descriptor) == KIND_SOCKET;
}

static bool has_input(HANDLE pipe)
{
    DWORD held = 0;
    return !PeekNamedPipe(pipe, NULL, 0, NULL, &held, NULL) || held;
}

/* A pipe does not tell whether it has room, so a writer may try again after every sleep. */
static bool is_ready_now(const descriptor_wait *wait, bool has_slept)
{
    HANDLE handle = handle_of(wait->descriptor);
    descriptor_kind kind = kind_of(wait->descriptor);
    if (wait->for_writing)
        return has_slept;
    if (kind == KIND_PROCESS || (kind == KIND_FILE && isatty(wait->descriptor)))
        return WaitForSingleObject(handle, 0) == WAIT_OBJECT_0;
    return (kind == KIND_FILE && GetFileType(handle) != FILE_TYPE_PIPE) || has_input(handle);
}

static int look(descriptor_wait *waits, size_t count, bool has_slept)
{
    int ready = 0;
    for (size_t i = 0; i < count; i++) {
        if (waits[i].descriptor >= 0 && !is_socket(&waits[i]))
            waits[i].is_ready = is_ready_now(&waits[i], has_slept);
        ready += waits[i].is_ready;
    }
    return ready;
}

static bool sleep_on_sockets(descriptor_wait *waits, size_t count, int64_t duration)
{
    fd_set sets[2];
    FD_ZERO(&sets[0]);
    FD_ZERO(&sets[1]);
    for (size_t i = 0; i < count; i++)
        if (is_socket(&waits[i]))
            FD_SET(native_socket(waits[i].descriptor), &sets[waits[i].for_writing]);
    struct timeval timeout = {0, (long)duration};
    if (select(0, &sets[0], &sets[1], NULL, &timeout) < 0)
        return false;
    for (size_t i = 0; i < count; i++)
        if (is_socket(&waits[i]))
            waits[i].is_ready = FD_ISSET(native_socket(waits[i].descriptor), &sets[waits[i].for_writing]);
    return true;
}

/* A read of no bytes ends when there are some, takes none, and signals the pipe's handle. */
static void sleep_on_handles(const descriptor_wait *waits, size_t count, int64_t duration)
{
    HANDLE handles[MAXIMUM_WAIT_OBJECTS];
    OVERLAPPED reads[MAXIMUM_WAIT_OBJECTS];
    bool is_reading[MAXIMUM_WAIT_OBJECTS];
    DWORD used = 0;
    char nothing;
    for (size_t i = 0; i < count && used < MAXIMUM_WAIT_OBJECTS; i++) {
        descriptor_kind kind = kind_of(waits[i].descriptor);
        if (kind != KIND_PIPE_IN && kind != KIND_PROCESS)
            continue;
        handles[used] = handle_of(waits[i].descriptor);
        reads[used] = (OVERLAPPED){0};
        is_reading[used] = kind == KIND_PIPE_IN &&
                           !ReadFile(handles[used], &nothing, 0, NULL, &reads[used]) &&
                           GetLastError() == ERROR_IO_PENDING;
        if (kind == KIND_PIPE_IN && !is_reading[used])
            duration = 0;
        used++;
    }
    DWORD milliseconds = (DWORD)((duration + 999) / 1000);
    if (used)
        WaitForMultipleObjects(used, handles, FALSE, milliseconds);
    else
        Sleep(milliseconds);
    for (DWORD i = 0, unused; i < used; i++) {
        if (is_reading[i]) {
            CancelIoEx(handles[i], &reads[i]);
            GetOverlappedResult(handles[i], &reads[i], &unused, TRUE);
        }
    }
}

int descriptors_wait(descriptor_wait *waits, size_t count, int64_t duration_us)
{
    bool has_sockets = false;
    bool has_handles = false;
    bool has_others = false;
    for (size_t i = 0; i < count; i++) {
        descriptor_kind kind = kind_of(waits[i].descriptor);
        waits[i].is_ready = false;
        has_sockets |= kind == KIND_SOCKET;
        has_handles |= kind == KIND_PIPE_IN || kind == KIND_PROCESS;
        has_others |= waits[i].descriptor >= 0 && (kind == KIND_FILE || kind == KIND_PIPE_OUT);
    }
    int64_t period = has_others || (has_sockets && has_handles) ? LOOK_PERIOD : STOP_PERIOD;
    int64_t end = duration_us < 0 ? INT64_MAX : clock_monotonic_us() + duration_us;
    long stop_requests = count_stop_requests();
    int ready = look(waits, count, false);
    do {
        int64_t duration = ready ? 0 : min_of(max_of(end - clock_monotonic_us(), 0), period);
        if (has_sockets && !sleep_on_sockets(waits, count, duration))
            return fail_with_last_error();
        if (!has_sockets && ready)
            return ready;
        if (!has_sockets)
            sleep_on_handles(waits, count, duration);
        ready = look(waits, count, true);
        if (!ready && count_stop_requests() != stop_requests) {
            errno = EINTR;
            return -1;
        }
    } while (!ready && clock_monotonic_us() < end);
    return ready;
}
