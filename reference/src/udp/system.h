/* The system's clocks and files, on POSIX or Windows. ghost_udp_now is here too. */
#ifndef GHOST_UDP_SYSTEM_H
#define GHOST_UDP_SYSTEM_H

#include <ghost/common.h>
#include <stdio.h>

/* Since 1970, UTC. */
ghost_time ghost_system_wall_time(void);
/* These give NULL, with errno set, on failure. The second appends, to a file that only its owner can read. */
FILE *ghost_system_create_file(const char *path);
FILE *ghost_system_open_secret_log(const char *path);

#endif
