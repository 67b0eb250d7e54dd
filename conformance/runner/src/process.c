/* The command runs under a supervisor process, which adopts its orphans. When the supervisor's socket closes,
 * even because we were killed, it kills every descendant, also those that have left their process group. */
#define _GNU_SOURCE
#include "runner/process.h"

#include "common/minmax.h"
#include "support/safe_text.h"
#include "support/signals.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    INPUT,
    OUTPUT,
    LOG,
    CONTROL,
    STARTUP, /* closes at the exec, or carries its errno */
    CHANNELS
};

enum {
    READ_SIZE = 65536
};

enum {
    OURS,
    THEIRS
};

void close_descriptor(int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

static pid_t parent_of(const char *pid)
{
    char text[512];
    snprintf(text, sizeof text, "/proc/%s/stat", pid);
    int file = open(text, O_RDONLY);
    ssize_t size = file < 0 ? 0 : read(file, text, sizeof text - 1);
    close_descriptor(&file);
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

/* Or a supervisor would hold open the pipes of its own command, and of others. */
static void close_all_but(int kept)
{
    DIR *open_ones = opendir("/proc/self/fd");
    for (int descriptor = 0; !open_ones && descriptor < FD_SETSIZE; descriptor++)
        if (descriptor != kept)
            close(descriptor);
    for (const struct dirent *entry; open_ones && (entry = readdir(open_ones));) {
        int descriptor = (int)strtol(entry->d_name, NULL, 10);
        if (descriptor != kept && descriptor != dirfd(open_ones))
            close(descriptor);
    }
    if (open_ones)
        closedir(open_ones);
}

static _Noreturn void fail_to_start(int startup)
{
    int cause = errno;
    _exit(write(startup, &cause, sizeof cause) == sizeof cause ? 127 : 126);
}

static _Noreturn void become_command(char *const *command, int channels[CHANNELS][2], bool log_everything)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signals_restore_defaults();
    setpgid(0, 0);
    dup2(channels[INPUT][THEIRS], STDIN_FILENO);
    dup2(channels[log_everything ? LOG : OUTPUT][THEIRS], STDOUT_FILENO);
    dup2(channels[LOG][THEIRS], STDERR_FILENO);
    execvp(command[0], command);
    fail_to_start(channels[STARTUP][THEIRS]);
}

static _Noreturn void supervise(char *const *command, int channels[CHANNELS][2], bool log_everything)
{
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    signal(SIGCHLD, SIG_DFL);
    setpgid(0, 0);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t child = fork();
    if (child == 0)
        become_command(command, channels, log_everything);
    if (child < 0)
        fail_to_start(channels[STARTUP][THEIRS]);

    int control = channels[CONTROL][THEIRS];
    close_all_but(control);
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    struct pollfd waits[] = {{control, POLLIN, 0}, {signalfd(-1, &signals, 0), POLLIN, 0}};
    bool ended = false;
    while (poll(waits, 2, -1) >= 0 && !waits[0].revents) {
        struct signalfd_siginfo unused;
        int status;
        if (read(waits[1].fd, &unused, sizeof unused) < 0)
            break;
        for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
            ended |= pid == child;
            if (pid == child)
                send(control, &status, sizeof status, MSG_NOSIGNAL);
        }
    }
    if (!ended)
        kill(-child, SIGKILL);
    /* The children of each one that dies become ours. */
    while (waitpid(-1, NULL, WNOHANG) >= 0 && kill_children())
        waitpid(-1, NULL, 0);
    _exit(0);
}

static bool open_channels(int channels[CHANNELS][2])
{
    bool opened = true;
    for (int i = 0; i < CHANNELS; i++) {
        int ends[2] = {-1, -1};
        opened = opened && (i == CONTROL ? socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)
                                         : pipe2(ends, O_CLOEXEC)) == 0;
        channels[i][OURS] = ends[i == INPUT];
        channels[i][THEIRS] = ends[i != INPUT];
        if (opened && i != STARTUP)
            fcntl(channels[i][OURS], F_SETFL, O_NONBLOCK);
    }
    return opened;
}

bool process_start(process *child, char *const *command, bool log_everything, error_line *error)
{
    int channels[CHANNELS][2];
    pid_t supervisor = open_channels(channels) ? fork() : -1;
    if (supervisor == 0)
        supervise(command, channels, log_everything);
    int cause = supervisor < 0 ? errno : 0;
    for (int i = 0; i < CHANNELS; i++)
        close_descriptor(&channels[i][THEIRS]);
    *child = (process){supervisor > 0 ? supervisor : 0, channels[INPUT][OURS], channels[OUTPUT][OURS],
                       channels[LOG][OURS], channels[CONTROL][OURS]};
    while (supervisor > 0 && read(channels[STARTUP][OURS], &cause, sizeof cause) < 0 && errno == EINTR)
        continue;
    close_descriptor(&channels[STARTUP][OURS]);
    if (!cause)
        return true;
    process_stop(child);
    errno = cause;
    return error_set_errno(error, "cannot start '%s'", command[0]);
}

bool process_read_log(process *child, process_log *log)
{
    char chunk[READ_SIZE];
    ssize_t got = child->log < 0 ? -1 : read(child->log, chunk, sizeof chunk);
    if (got == 0)
        close_descriptor(&child->log);
    if (got <= 0)
        return false;
    size_t size = min_size((size_t)got, sizeof log->text);
    size_t kept = min_size(log->size, sizeof log->text - size);
    memmove(log->text, log->text + log->size - kept, kept);
    memcpy(log->text + kept, chunk + got - size, size);
    log->size = kept + size;
    return true;
}

void process_print_log(const process_log *log)
{
    safe_text_write(stderr, log->text, log->size, true);
    if (log->size && log->text[log->size - 1] != '\n')
        fputc('\n', stderr);
}

bool process_has_ended(const process *child, error_line *how)
{
    struct pollfd wait = {child->control, POLLIN, 0};
    int status;
    if (child->control < 0 || poll(&wait, 1, 0) <= 0)
        return false;
    if (recv(child->control, &status, sizeof status, MSG_PEEK) != sizeof status)
        error_set(how, "was lost, since the process that watches it was killed");
    else if (WIFSIGNALED(status))
        error_set(how, "was killed by signal %d (%s)", WTERMSIG(status), strsignal(WTERMSIG(status)));
    else
        error_set(how, "exited with status %d", WEXITSTATUS(status));
    return true;
}

void process_stop(process *child)
{
    close_descriptor(&child->input);
    if (child->control >= 0)
        shutdown(child->control, SHUT_RDWR);
    while (child->supervisor && waitpid(child->supervisor, NULL, 0) < 0 && errno == EINTR)
        continue;
    child->supervisor = 0;
    close_descriptor(&child->control);
    close_descriptor(&child->output);
    close_descriptor(&child->log);
}
