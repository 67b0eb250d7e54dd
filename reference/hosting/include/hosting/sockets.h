/* What the programs need of sockets beyond the library's driver. */
#ifndef HOSTING_SOCKETS_H
#define HOSTING_SOCKETS_H

#include "support/error.h"

#include <ghost/udp.h>

/* Whether it is [::] or 0.0.0.0. */
bool is_every_address(const ghost_address *address);

/* ghost_udp_open, with the reason for a failure in words. */
ghost_udp *open_udp(const ghost_udp_settings *settings, error_line *error);

/* Waits until the driver has work, the time is `until`, a signal arrives or `descriptor` is readable. Returns
 * true for the last. A descriptor of -1 is never readable. */
bool wait_beside_socket(const ghost_udp *udp, ghost_endpoint endpoint, int descriptor, ghost_time until);

#endif
