#include "hosting/sockets.h"

#include "common/address.h"
#include "common/minmax.h"
#include "support/address.h"
#include "support/socket.h"

#include <string.h>

bool is_every_address(const ghost_address *address)
{
    return ghost_address_is_every(address);
}

ghost_udp *open_udp(const ghost_udp_settings *settings, error_line *error)
{
    ghost_udp *udp;
    ghost_result result = ghost_udp_open(settings, &udp);
    if (result != GHOST_OK) {
        const char *cause =
            result == GHOST_ERROR_SYSTEM ? strerror(socket_error()) : ghost_result_text(result);
        char text[ADDRESS_TEXT_SIZE];
        error_set(error, "cannot listen on %s: %s", address_format(&settings->local, text), cause);
    }
    return udp;
}

bool wait_beside_socket(const ghost_udp *udp, ghost_endpoint endpoint, int descriptor, ghost_time until)
{
    ghost_time now = ghost_udp_now();
    ghost_time deadline = ghost_udp_deadline(udp, endpoint);
    ghost_time wake = min_of(deadline, until);
    ghost_time duration = wake > now ? wake - now : 0;
    descriptor_wait watched[] = {{.descriptor = descriptor},
                                 {.descriptor = socket_descriptor(ghost_udp_socket(udp))}};
    descriptors_wait(watched, 2, wake == GHOST_NEVER ? WAIT_FOR_EVER : (int64_t)duration);
    return watched[0].is_ready;
}
