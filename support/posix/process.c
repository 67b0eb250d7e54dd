/* The command runs under a supervisor process, which adopts its orphans. When the supervisor's socket closes,
 * even because we were killed, it kills every descendant, also those that have left their process group. */
#include "support/process.h"

#include "support/signals.h"
#include "variant.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/select.h>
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
    OURS,
    THEIRS
};

/* Or a supervisor would hold open the pipes of its own command, and of others. */
static void close_all_but(int kept)
{
    DIR *open_ones = opendir(descriptor_folder);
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
    adopt_orphans();
    pid_t child = fork();
    if (child == 0)
        become_command(command, channels, log_everything);
    if (child < 0)
        fail_to_start(channels[STARTUP][THEIRS]);

    int control = channels[CONTROL][THEIRS];
    close_all_but(control);
    struct pollfd waits[] = {{control, POLLIN, 0}, {open_child_events(), POLLIN, 0}};
    bool ended = false;
    while (poll(waits, 2, -1) >= 0 && !waits[0].revents) {
        int status;
        if (!take_child_event(waits[1].fd))
            break;
        for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
            ended |= pid == child;
            if (pid == child)
                send(control, &status, sizeof status, MSG_NOSIGNAL);
        }
    }
    kill_descendants(child, ended);
    _exit(0);
}

static bool open_channels(int channels[CHANNELS][2])
{
    bool opened = true;
    for (int i = 0; i < CHANNELS; i++) {
        int ends[2] = {-1, -1};
        opened = opened && (i == CONTROL ? socketpair(AF_UNIX, SOCK_STREAM, 0, ends) : pipe(ends)) == 0;
        for (int end = 0; opened && end < 2; end++)
            fcntl(ends[end], F_SETFD, FD_CLOEXEC);
        channels[i][OURS] = ends[i == INPUT];
        channels[i][THEIRS] = ends[i != INPUT];
        if (opened && i != STARTUP)
            fcntl(channels[i][OURS], F_SETFL, O_NONBLOCK);
    }
    return opened;
}

bool process_start(process *child, char *const *command, bool log_everything, error_line *error)
{
    /* Or another thread's command could inherit a pipe before it is marked. */
    static pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER;
    int channels[CHANNELS][2];
    pthread_mutex_lock(&starting);
    pid_t supervisor = open_channels(channels) ? fork() : -1;
    if (supervisor == 0)
        supervise(command, channels, log_everything);
    int cause = supervisor < 0 ? errno : 0;
    pthread_mutex_unlock(&starting);
    for (int i = 0; i < CHANNELS; i++)
        descriptor_close(&channels[i][THEIRS]);
    *child = (process){supervisor > 0 ? supervisor : 0, channels[INPUT][OURS], channels[OUTPUT][OURS],
                       channels[LOG][OURS], channels[CONTROL][OURS]};
    while (supervisor > 0 && read(channels[STARTUP][OURS], &cause, sizeof cause) < 0 && errno == EINTR)
        continue;
    descriptor_close(&channels[STARTUP][OURS]);
    if (!cause)
        return true;
    process_stop(child);
    errno = cause;
    return error_set_errno(error, "cannot start '%s'", command[0]);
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
    descriptor_close(&child->input);
    if (child->control >= 0)
        shutdown(child->control, SHUT_RDWR);
    while (child->supervisor && waitpid(child->supervisor, NULL, 0) < 0 && errno == EINTR)
        continue;
    child->supervisor = 0;
    descriptor_close(&child->control);
    descriptor_close(&child->output);
    descriptor_close(&child->log);
}
