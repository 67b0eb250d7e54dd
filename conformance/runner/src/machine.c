#include "runner/machine.h"

#include "support/clock.h"
#include "support/signals.h"
#include "support/socket.h"

#include <errno.h>
#include <string.h>

enum {
    /* A frozen container or a suspended machine gives no signal. Mere load stays below this. */
    LONGEST_ABSENCE = 1500000,
    SHORT_ABSENCE = 200000,
    PROBE_PERIOD = 2000,
    MOST_UNANSWERED = 4
};

static bool network_is_down(machine_watch *watch, const char *cause)
{
    char text[ADDRESS_TEXT_SIZE];
    return error_set(&watch->trouble, "this machine's loopback is down: %s cannot reach itself (%s)",
                     address_format(&watch->address, text), cause);
}

bool machine_watch_start(machine_watch *watch, const ghost_address *local)
{
    signals_catch_resumption();
    *watch =
        (machine_watch){.is_started = true, .address = *local, .resumptions = signals_count_resumptions()};
    watch->looked_at = clock_monotonic_us();
    watch->address.port = 0;
    watch->probe = socket_open(&watch->address, SOCKET_UDP);
    if (watch->probe < 0)
        return error_set_errno(&watch->trouble, "cannot open a UDP socket");
    if (!socket_bind(watch->probe, &watch->address))
        return network_is_down(watch, strerror(errno));
    return machine_watch_probe(watch);
}

bool machine_watch_look(machine_watch *watch)
{
    if (*watch->trouble.text)
        return false;
    int64_t now = clock_monotonic_us();
    watch->absence = now - watch->looked_at;
    watch->looked_at = now;
    int resumptions = signals_count_resumptions();
    bool was_resumed = resumptions != watch->resumptions;
    watch->resumptions = resumptions;
    /* timeout(1) and shells follow a request to stop with SIGCONT, whether or not we were paused. */
    if (was_resumed && (!signals_stop_requested() || watch->absence > SHORT_ABSENCE))
        return error_set(&watch->trouble, "ghost-conform itself was paused");
    return watch->absence <= LONGEST_ABSENCE ||
           error_set(&watch->trouble, "ghost-conform itself was paused or held up for %.1f s",
                     (double)watch->absence / 1e6);
}

bool machine_watch_probe(machine_watch *watch)
{
    if (!machine_watch_look(watch))
        return false;
    if (watch->looked_at - watch->probed_at < PROBE_PERIOD)
        return true;
    watch->probed_at = watch->looked_at;
    char byte = 0;
    if (!socket_send(watch->probe, &watch->address, &byte, 1) && errno != EAGAIN)
        return network_is_down(watch, strerror(errno));
    watch->unanswered++;
    for (int reads = 0; reads < MOST_UNANSWERED && descriptor_read(watch->probe, &byte, 1) >= 0; reads++)
        watch->unanswered = 0;
    return watch->unanswered < MOST_UNANSWERED || network_is_down(watch, "its datagrams are lost");
}

void machine_watch_stop(machine_watch *watch)
{
    if (watch->is_started)
        descriptor_close(&watch->probe);
    watch->is_started = false;
}
