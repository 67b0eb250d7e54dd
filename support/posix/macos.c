#include "support/descriptor.h"
#include "support/native_socket.h"
#include "support/system.h"
#include "variant.h"

#include <errno.h>
#include <fcntl.h>
#include <mach-o/dyld.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/event.h>
#include <sys/select.h>
#include <sys/wait.h>
#include <unistd.h>

const char descriptor_folder[] = "/dev/fd";

/* By select, since poll counts in milliseconds here, and refuses a terminal. */
int poll_exactly(struct pollfd *waits, nfds_t count, int64_t duration_us)
{
    fd_set sets[2];
    FD_ZERO(&sets[0]);
    FD_ZERO(&sets[1]);
    int end = 0;
    for (nfds_t i = 0; i < count; i++) {
        if (waits[i].fd >= FD_SETSIZE)
            return poll(waits, count, duration_us < 0 ? -1 : (int)((duration_us + 999) / 1000));
        if (waits[i].fd >= 0)
            FD_SET(waits[i].fd, &sets[waits[i].events == POLLOUT]);
        end = waits[i].fd < end ? end : waits[i].fd + 1;
    }
    struct timeval timeout = {(time_t)(duration_us / 1000000), (suseconds_t)(duration_us % 1000000)};
    int ready = select(end, &sets[0], &sets[1], NULL, duration_us < 0 ? NULL : &timeout);
    for (nfds_t i = 0; i < count; i++) {
        bool is_ready =
            ready > 0 && waits[i].fd >= 0 && FD_ISSET(waits[i].fd, &sets[waits[i].events == POLLOUT]);
        waits[i].revents = is_ready ? waits[i].events : 0;
    }
    return ready;
}

/* The system has no way to, so a descendant that leaves its process group is out of reach. */
void adopt_orphans(void)
{
}

int open_child_events(void)
{
    int events = kqueue();
    struct kevent wanted;
    EV_SET(&wanted, SIGCHLD, EVFILT_SIGNAL, EV_ADD, 0, 0, NULL);
    if (events >= 0 && kevent(events, &wanted, 1, NULL, 0, NULL) != 0)
        descriptor_close(&events);
    /* The child may have ended before the queue was there to see it. */
    kill(getpid(), SIGCHLD);
    return events;
}

bool take_child_event(int events)
{
    struct kevent unused;
    return kevent(events, NULL, 0, &unused, 1, &(struct timespec){0}) >= 0;
}

void kill_descendants(pid_t child, bool has_ended)
{
    kill(-child, SIGKILL);
    if (!has_ended && kill(child, SIGKILL) == 0)
        waitpid(child, NULL, 0);
}

static int keep_from_children(int descriptor)
{
    if (descriptor >= 0)
        fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    return descriptor;
}

int native_socket_open(int family, int type)
{
    return keep_from_children(socket(family, type, 0));
}

int native_socket_accept(int listener)
{
    return keep_from_children(accept(listener, NULL, NULL));
}

bool system_program_path(char path[PATH_MAX])
{
    char started_as[PATH_MAX];
    uint32_t size = sizeof started_as;
    errno = ENAMETOOLONG;
    return _NSGetExecutablePath(started_as, &size) == 0 && realpath(started_as, path);
}

/* It keeps its name, since all openings of /dev/fd/N share one position here. */
bool temporary_file_open(temporary_file *file)
{
    snprintf(file->path, sizeof file->path, "%s/ghost-XXXXXX", system_temporary_folder());
    int descriptor = keep_from_children(mkstemp(file->path));
    file->stream = descriptor < 0 ? NULL : fdopen(descriptor, "w+");
    if (descriptor >= 0 && !file->stream) {
        unlink(file->path);
        descriptor_close(&descriptor);
    }
    return file->stream;
}

void temporary_file_close(temporary_file *file)
{
    if (!file->stream)
        return;
    fclose(file->stream);
    unlink(file->path);
}
