#include "adapter/channel.h"

#include "runner/machine.h"
#include "support/clock.h"
#include "support/parse.h"
#include "support/safe_text.h"
#include "support/signals.h"
#include "support/socket.h"

#include <errno.h>
#include <stdlib.h>

enum {
    READ_SIZE = 65536,
    EXIT_GRACE = 1000000,
    STARTUP_TIMEOUTS = 12, /* a person may have to start the engine that connects */
    POLL_PERIOD = 100000,
    EXCERPT_SIZE = 120
};

void channel_init(channel *link, const implementation_settings *settings)
{
    *link = (channel){.settings = *settings, .child = {0, -1, -1, -1, -1}, .listener = -1, .connection = -1};
    if (!link->settings.timeout)
        link->settings.timeout = IMPLEMENTATION_DEFAULT_TIMEOUT;
}

typedef enum wait_result {
    WAIT_READY,
    WAIT_ENDED, /* the process */
    WAIT_TIMED_OUT,
    WAIT_INTERRUPTED
} wait_result;

/* Meanwhile it keeps standard error flowing. Time in which we were paused is not taken from `patience`. */
static wait_result wait_for(channel *link, int readable, int writable, int64_t *patience)
{
    while (*patience > 0 && !signals_stop_requested()) {
        descriptor_wait waits[] = {{.descriptor = readable},
                                   {.descriptor = writable, .for_writing = true},
                                   {.descriptor = link->child.log},
                                   {.descriptor = link->child.control}};
        int64_t period = min_of(*patience / 2 + 1000, POLL_PERIOD);
        int ready = descriptors_wait(waits, 4, period);
        int64_t now = clock_monotonic_us();
        *patience -= min_of(now - link->waited_until, period);
        link->waited_until = now;
        if (ready <= 0)
            continue;
        if (waits[2].is_ready)
            process_read_log(&link->child, &link->log);
        if (waits[0].is_ready || waits[1].is_ready)
            return WAIT_READY;
        if (waits[3].is_ready)
            return WAIT_ENDED;
    }
    return signals_stop_requested() ? WAIT_INTERRUPTED : WAIT_TIMED_OUT;
}

static bool wait_for_exit(channel *link)
{
    int64_t patience = EXIT_GRACE;
    return link->child.supervisor && wait_for(link, -1, -1, &patience) == WAIT_ENDED;
}

/* An adapter that connects cannot be blamed for a network that is down. */
static bool network_works(const channel *link, error_line *error)
{
    if (!link->settings.listen)
        return true;
    machine_watch watch;
    bool works =
        machine_watch_start(&watch, link->settings.listen) || error_set(error, "%s", watch.trouble.text);
    machine_watch_stop(&watch);
    return works;
}

static bool start_listening(channel *link, error_line *error)
{
    char text[ADDRESS_TEXT_SIZE];
    ghost_address bound = *link->settings.listen;
    link->listener = socket_open(&bound, SOCKET_TCP);
    if (link->listener < 0 || !socket_listen(link->listener, &bound))
        return error_set_errno(error, "cannot listen on %s", address_format(link->settings.listen, text));
    address_format(&bound, text);
    if (!link->settings.command)
        fprintf(stderr, "Waiting for the adapter to connect to %s\n", text);
    return setenv("GHOST_CONFORM_ADDRESS", text, 1) == 0 || error_set(error, "out of memory");
}

static bool accept_connection(channel *link, error_line *error)
{
    char text[DURATION_TEXT_SIZE];
    ghost_time patience = link->settings.timeout * (link->settings.command ? 1 : STARTUP_TIMEOUTS);
    int64_t left = patience;
    wait_result result = wait_for(link, link->listener, -1, &left);
    if (result != WAIT_READY && !network_works(link, error))
        return false;
    if (result == WAIT_ENDED && process_has_ended(&link->child, error))
        return error_set(error, "the implementation %s before it connected", error->text);
    if (result == WAIT_INTERRUPTED)
        return error_set(error, "interrupted");
    if (result != WAIT_READY)
        return error_set(error, "no adapter connected within %s", format_duration(patience, text));
    link->connection = socket_accept(link->listener);
    return link->connection >= 0 || error_set_errno(error, "cannot accept the adapter's connection");
}

bool channel_open(channel *link, error_line *error)
{
    const implementation_settings *settings = &link->settings;
    link->log.size = 0;
    signals_ignore_broken_output();
    if (settings->listen && link->listener < 0 && !start_listening(link, error))
        return false;
    if (settings->command && !process_start(&link->child, settings->command, settings->listen != NULL, error))
        return false;
    return !settings->listen || accept_connection(link, error);
}

void channel_close(channel *link, bool gently)
{
    descriptor_close(&link->connection);
    if (gently) {
        descriptor_close(&link->child.input);
        wait_for_exit(link);
    }
    /* A bounded number of reads, since it may be writing still. */
    for (int reads = 0; reads < 4 && process_read_log(&link->child, &link->log); reads++)
        continue;
    process_stop(&link->child);
}

void channel_free(channel *link)
{
    descriptor_close(&link->listener);
    free(link->line.items);
}

static bool explain_silence(channel *link, wait_result result, error_line *error)
{
    char text[EXCERPT_SIZE];
    char time[DURATION_TEXT_SIZE];
    format_duration(link->settings.timeout, time);
    if (result == WAIT_INTERRUPTED)
        return error_set(error, "interrupted");
    if (!network_works(link, error))
        return false;
    if (result == WAIT_TIMED_OUT && link->line.count)
        return error_set(error, "the implementation did not end its line within %s: %s", time,
                         safe_text(text, sizeof text, link->line.items, link->line.count));
    if (result == WAIT_TIMED_OUT)
        return error_set(error,
                         "the implementation gave no reply within %s "
                         "(it hangs, does not flush its output, or needs a longer --timeout)",
                         time);
    if (wait_for_exit(link) && process_has_ended(&link->child, error))
        return error_set(error, "the implementation %s", error->text);
    return error_set(error, "the implementation closed its %s",
                     link->connection < 0 ? "standard output" : "connection");
}

bool channel_exchange(channel *link, const char *request, size_t size, error_line *error)
{
    int from = link->connection >= 0 ? link->connection : link->child.output;
    int to = link->connection >= 0 ? link->connection : link->child.input;
    int64_t patience = link->settings.timeout;
    link->waited_until = clock_monotonic_us();
    link->line.count = 0;
    for (;;) {
        ptrdiff_t written = size ? descriptor_write(to, request, size) : 0;
        /* If it no longer reads, its output or its exit says why. */
        size_t done = written >= 0 ? (size_t)written : (errno != EAGAIN && errno != EINTR) * size;
        request += done;
        size -= done;
        wait_result result = wait_for(link, from, size ? to : -1, &patience);
        if (result != WAIT_READY)
            return explain_silence(link, result, error);

        if (!list_reserve(&link->line.items, &link->line.capacity, link->line.count + READ_SIZE, 1))
            return error_set(error, "out of memory");
        char *fresh = link->line.items + link->line.count;
        ptrdiff_t got = descriptor_read(from, fresh, READ_SIZE);
        if (got < 0 && (errno == EAGAIN || errno == EINTR))
            continue;
        if (got <= 0)
            return explain_silence(link, WAIT_ENDED, error);
        const char *end = memchr(fresh, '\n', (size_t)got);
        link->line.count += end ? (size_t)(end - fresh) : (size_t)got;
        link->surplus = end ? (size_t)(fresh + got - end - 1) : 0;
        if (link->line.count > CHANNEL_MAX_LINE)
            return error_set(error, "the implementation wrote a line of more than 4 MiB");
        if (end)
            return true;
    }
}
