#include "support/signals.h"

#include <signal.h>
#include <stddef.h>

/* Not two: timeout(1) sends each signal twice, to the child and then to its group. */
enum {
    REQUESTS_THAT_KILL = 3
};

/* A signal handler can reach nothing but a global. */
static volatile sig_atomic_t stop_requests; /* NOLINT(cppcoreguidelines-avoid-non-const-global-variables) */
static volatile sig_atomic_t resumptions;   /* NOLINT(cppcoreguidelines-avoid-non-const-global-variables) */

static void set_handler(int number, void (*handler)(int))
{
    struct sigaction action = {.sa_handler = handler};
    sigfillset(&action.sa_mask);
    sigaction(number, &action, NULL);
}

static void note_stop(int number)
{
    if (++stop_requests >= REQUESTS_THAT_KILL) {
        set_handler(number, SIG_DFL);
        (void)raise(number);
    }
}

void signals_catch_stop(void)
{
    struct sigaction hangup;
    set_handler(SIGINT, note_stop);
    set_handler(SIGTERM, note_stop);
    /* Under nohup it stays ignored. */
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        set_handler(SIGHUP, note_stop);
    signals_ignore_broken_output();
}

bool signals_stop_requested(void)
{
    return stop_requests > 0;
}

void signals_forget_stop(void)
{
    stop_requests = 0;
}

static void note_resumption(int number)
{
    (void)number;
    resumptions++;
}

int signals_count_resumptions(void)
{
    return resumptions;
}

void signals_catch_resumption(void)
{
    struct sigaction action = {.sa_handler = note_resumption, .sa_flags = SA_RESTART};
    sigaction(SIGCONT, &action, NULL);
}

void signals_ignore_broken_output(void)
{
    set_handler(SIGPIPE, SIG_IGN);
    set_handler(SIGXFSZ, SIG_IGN);
}

void signals_restore_defaults(void)
{
    set_handler(SIGINT, SIG_DFL);
    set_handler(SIGTERM, SIG_DFL);
    set_handler(SIGPIPE, SIG_DFL);
    set_handler(SIGXFSZ, SIG_DFL);
}
