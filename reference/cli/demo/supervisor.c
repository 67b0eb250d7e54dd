/* Starts the demo's processes, writes what they send, and sees them all end. */
#define _GNU_SOURCE /* F_SETPIPE_SZ */

#include "demo/demo.h"
#include "support/clock.h"
#include "support/pcapng_writer.h"
#include "support/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PIPE_SIZE = 1 << 20,
    READ_SIZE = 1 << 16,
    LOOK_PERIOD_MS = 20,
    GATHER_MS = 5, /* lets reports pile up, instead of waking for each */
    LEAVE_LIMIT = 10000000
};

typedef struct supervisor {
    demo_plan *plan;
    demo_process processes[DEMO_MAX_PEERS + 1];
    pid_t pids[DEMO_MAX_PEERS + 1]; /* 0 for none */
    int started, running;
    int reports[2];
    pcapng_writer *capture;
    bool capture_failed;
    int64_t wall_offset;
    ghost_time last_time;
    demo_story story;
    size_t held;
    uint8_t buffer[READ_SIZE];
} supervisor;

static bool prepare(supervisor *self, error_line *error)
{
    demo_plan *plan = self->plan;
    if (pipe(self->reports) != 0)
        return error_set_errno(error, "cannot make a pipe");
#ifdef F_SETPIPE_SZ
    fcntl(self->reports[0], F_SETPIPE_SZ, PIPE_SIZE);
#endif
    void *shared = mmap(NULL, sizeof *plan->scene, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return error_set_errno(error, "cannot share memory");
    plan->scene = shared;
    for (int id = 0; id <= plan->peers; id++) {
        demo_process *process = &self->processes[id];
        *process = (demo_process){.plan = plan, .id = (ghost_peer_id)id, .reports = self->reports[1]};
        if (!demo_process_open(process, &plan->addresses[id], error))
            return false;
        plan->addresses[id] = ghost_udp_address(process->udp);
    }
    return true;
}

static void close_socket(demo_process *process)
{
    ghost_udp_close(process->udp);
    process->udp = NULL;
}

/* It ends with _exit, since the capture's buffer is the parent's to write. */
static _Noreturn void run_child(supervisor *self, int id)
{
    close(self->reports[0]);
    for (int other = id + 1; other <= self->plan->peers; other++)
        close_socket(&self->processes[other]);
    error_line error;
    FILE *log = self->plan->trust.log;
    if (demo_process_run(&self->processes[id], &error) &&
        (!log || !ferror(log) || error_set(&error, "cannot write %s", self->plan->trust.log_path)))
        _exit(0);
    _exit(error_reportf("ghost demo", "peer %d: %s", id, error.text));
}

/* One at a time, so that ids follow the order of the ports. */
static bool start_processes(supervisor *self, error_line *error)
{
    while (self->story.scene == SCENE_JOIN && self->started <= self->story.joined + 1 &&
           self->started <= self->plan->peers) {
        int id = self->started;
        pid_t pid = fork();
        if (pid < 0)
            return error_set_errno(error, "cannot start a process");
        if (pid == 0)
            run_child(self, id);
        self->pids[id] = pid;
        self->started++;
        self->running++;
        close_socket(&self->processes[id]);
    }
    return true;
}

static bool reap_processes(supervisor *self, error_line *error)
{
    for (int id = 0; id < self->started; id++) {
        int status = 0;
        if (!self->pids[id] || waitpid(self->pids[id], &status, WNOHANG) == 0)
            continue;
        self->pids[id] = 0;
        self->running--;
        bool expected = signals_stop_requested() || (self->story.scene == SCENE_LEAVE && status == 0);
        const char *how = WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it stopped early";
        if (!expected)
            return id ? error_set(error, "lost the process of peer %d: %s", id, how)
                      : error_set(error, "lost the server's process: %s", how);
    }
    return true;
}

static void take_report(supervisor *self, const demo_report *report, const uint8_t *data)
{
    /* A process can be held up between reading the clock and writing. */
    if (report->time > self->last_time)
        self->last_time = report->time;
    udp_datagram datagram = {report->source, report->destination, data, report->size};
    if (self->capture &&
        !pcapng_writer_add_datagram(self->capture, self->last_time + self->wall_offset, &datagram, NULL))
        self->capture_failed = true;
    else
        demo_story_read(&self->story, &datagram);
}

/* Returns how many bytes came. */
static size_t take_reports(supervisor *self, int timeout_ms)
{
    struct pollfd pipe_end = {.fd = self->reports[0], .events = POLLIN};
    if (poll(&pipe_end, 1, timeout_ms) <= 0)
        return 0;
    ssize_t got = read(pipe_end.fd, self->buffer + self->held, READ_SIZE - self->held);
    if (got <= 0)
        return 0;
    size_t end = self->held + (size_t)got;
    size_t at = 0;
    for (demo_report report; end - at >= sizeof report; at += sizeof report + report.size) {
        memcpy(&report, self->buffer + at, sizeof report);
        if (end - at < sizeof report + report.size)
            break;
        take_report(self, &report, self->buffer + at + sizeof report);
    }
    self->held = end - at;
    memmove(self->buffer, self->buffer + at, self->held);
    return (size_t)got;
}

/* A failed capture ends it too; closing the capture reports that. */
static bool run(supervisor *self, error_line *error)
{
    ghost_time give_up = GHOST_NEVER;
    do {
        if (signals_stop_requested())
            demo_story_stop_early(&self->story);
        if (!demo_story_advance(&self->story, error) || !start_processes(self, error) ||
            !reap_processes(self, error) || !narrator_is_heard(&self->story.voice, error))
            return false;
        if (self->story.scene == SCENE_LEAVE && give_up == GHOST_NEVER)
            give_up = ghost_udp_now() + LEAVE_LIMIT;
        if (take_reports(self, LOOK_PERIOD_MS) < READ_SIZE / 4)
            poll(NULL, 0, GATHER_MS);
    } while (self->running && !self->capture_failed && ghost_udp_now() < give_up);
    return true;
}

static void end_processes(supervisor *self)
{
    for (int id = 0; id < self->started; id++)
        if (self->pids[id])
            kill(self->pids[id], SIGKILL);
    for (int id = 0; id < self->started; id++)
        while (self->pids[id] && waitpid(self->pids[id], NULL, 0) < 0 && errno == EINTR)
            continue;
    while (!self->capture_failed && take_reports(self, 0))
        continue;
}

static bool run_and_capture(supervisor *self, const char *capture_path, bool quiet, error_line *error)
{
    pcapng_writer_settings settings = {.application = "ghost demo " GHOST_VERSION_STRING};
    self->capture = capture_path ? pcapng_writer_open(capture_path, &settings, error) : NULL;
    if (capture_path && !self->capture)
        return false;
    (void)signal(SIGCHLD, SIG_DFL); /* if it is inherited as ignored, no exit status can be read */
    signals_catch_stop();
    self->wall_offset = clock_wall_us() - ghost_udp_now();
    bool ok = demo_story_begin(&self->story, self->plan, narrator_start(capture_path, quiet), error) &&
              run(self, error);
    end_processes(self);
    if (!pcapng_writer_close(self->capture, ok ? error : NULL) || !ok)
        return false;
    demo_story_sum_up(&self->story, capture_path);
    return true;
}

bool demo_run(demo_plan *plan, const char *capture_path, bool quiet, error_line *error)
{
    supervisor *self = calloc(1, sizeof *self);
    if (!self)
        return error_set(error, "out of memory");
    self->plan = plan;
    self->reports[0] = self->reports[1] = -1;
    bool ok = prepare(self, error) && run_and_capture(self, capture_path, quiet, error);
    for (int id = 0; id <= plan->peers; id++)
        close_socket(&self->processes[id]);
    if (plan->scene)
        munmap(plan->scene, sizeof *plan->scene);
    if (self->reports[0] >= 0) {
        close(self->reports[0]);
        close(self->reports[1]);
    }
    demo_story_release(&self->story);
    free(self);
    return ok;
}
