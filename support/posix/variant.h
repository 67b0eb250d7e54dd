/* What linux.c and macos.c each do in their own way, besides parts of system.h and native_socket.h. */
#ifndef SUPPORT_POSIX_VARIANT_H
#define SUPPORT_POSIX_VARIANT_H

#include <poll.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* It has an entry for each open descriptor. */
extern const char descriptor_folder[];

/* poll, to the microsecond. A negative duration has no end. */
int poll_exactly(struct pollfd *waits, nfds_t count, int64_t duration_us);

/* The rest is for the supervisor, which has blocked every signal. This comes before its fork. */
void adopt_orphans(void);
/* A descriptor that is readable once a child has ended, until take_child_event. */
int open_child_events(void);
bool take_child_event(int events);
/* `child` leads a process group. */
void kill_descendants(pid_t child, bool has_ended);

#endif
