#include "switch.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

enum {
    HANG_MICROSECONDS = 200000, /* of processor time, so that a busy machine makes no mutant look caught */
    MOST_MEMORY = 1 << 30
};

long mutant_chosen = -1;
unsigned char *mutant_coverage;

static volatile sig_atomic_t has_replied;

/* The linker's --wrap=write gives these their meaning. */
ssize_t real_write(int file, const void *data, size_t size) __asm__("__real_write");
ssize_t watched_write(int file, const void *data, size_t size) __asm__("__wrap_write");

ssize_t watched_write(int file, const void *data, size_t size)
{
    has_replied = 1;
    return real_write(file, data, size);
}

static void on_signal(int number)
{
    static const char notice[] = "the mutant crashed or hung\n"; /* trials.py looks for this */
    if (number == SIGPROF && has_replied) {
        has_replied = 0;
        return;
    }
    real_write(STDERR_FILENO, notice, sizeof notice - 1);
    _exit(EXIT_FAILURE);
}

static void watch_for_breakdown(void)
{
    static const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGPROF};
    static char stack[1 << 16]; /* the usual one may be what overflowed */
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK | SA_RESTART};
    const struct timeval period = {.tv_usec = HANG_MICROSECONDS};
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        sigaction(signals[i], &action, NULL);
    setitimer(ITIMER_PROF, &(struct itimerval){period, period}, NULL);
    setrlimit(RLIMIT_AS, &(struct rlimit){MOST_MEMORY, MOST_MEMORY});
}

static void map_coverage(const char *path)
{
    struct stat status;
    void *bytes = MAP_FAILED;
    int file = open(path, O_RDWR);
    if (file >= 0 && fstat(file, &status) == 0)
        bytes = mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (bytes == MAP_FAILED) {
        perror(path);
        _exit(EXIT_FAILURE);
    }
    close(file);
    mutant_coverage = bytes;
}

__attribute__((constructor)) static void choose_mutant(void)
{
    const char *coverage = getenv("GHOST_MUTANT_COVERAGE");
    const char *chosen = getenv("GHOST_MUTANT");
    if (coverage)
        map_coverage(coverage);
    else if (chosen)
        mutant_chosen = strtol(chosen, NULL, 10);
    watch_for_breakdown();
}
