#define _GNU_SOURCE /* ppoll, accept4 */

#include "support/descriptor.h"
#include "support/native_socket.h"
#include "support/system.h"
#include "variant.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

const char descriptor_folder[] = "/proc/self/fd";

int poll_exactly(struct pollfd *waits, nfds_t count, int64_t duration_us)
{
    struct timespec timeout = {(time_t)(duration_us / 1000000), (long)(duration_us % 1000000 * 1000)};
    return ppoll(waits, count, duration_us < 0 ? NULL : &timeout, NULL);
}

void adopt_orphans(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

int open_child_events(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    return signalfd(-1, &signals, 0);
}

bool take_child_event(int events)
{
    struct signalfd_siginfo unused;
    return read(events, &unused, sizeof unused) >= 0;
}

static pid_t parent_of(const char *pid)
{
    char text[512];
    snprintf(text, sizeof text, "/proc/%s/stat", pid);
    int file = open(text, O_RDONLY);
    ssize_t size = file < 0 ? 0 : read(file, text, sizeof text - 1);
    descriptor_close(&file);
    text[size > 0 ? size : 0] = '\0';
    /* "PID (NAME) STATE PARENT", where the name may hold anything. */
    const char *after_name = strrchr(text, ')');
    return after_name && strlen(after_name) > 4 ? (pid_t)strtol(after_name + 4, NULL, 10) : 0;
}

static size_t kill_children(void)
{
    size_t killed = 0;
    DIR *processes = opendir("/proc");
    for (const struct dirent *entry; processes && (entry = readdir(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        killed += pid > 0 && parent_of(entry->d_name) == getpid() && kill(pid, SIGKILL) == 0;
    }
    if (processes)
        closedir(processes);
    return killed;
}

void kill_descendants(pid_t child, bool has_ended)
{
    if (!has_ended)
        kill(-child, SIGKILL);
    /* The children of each one that dies become ours. */
    while (waitpid(-1, NULL, WNOHANG) >= 0 && kill_children())
        waitpid(-1, NULL, 0);
}

int native_socket_open(int family, int type)
{
    return socket(family, type | SOCK_CLOEXEC, 0);
}

int native_socket_accept(int listener)
{
    return accept4(listener, NULL, NULL, SOCK_CLOEXEC);
}

bool system_program_path(char path[PATH_MAX])
{
    ssize_t size = readlink("/proc/self/exe", path, PATH_MAX - 1);
    path[size > 0 ? size : 0] = '\0';
    return size > 0;
}

bool temporary_file_open(temporary_file *file)
{
    file->stream = tmpfile();
    if (file->stream)
        snprintf(file->path, sizeof file->path, "/dev/fd/%d", fileno(file->stream));
    return file->stream;
}

void temporary_file_close(temporary_file *file)
{
    if (file->stream)
        fclose(file->stream);
}
