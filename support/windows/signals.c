#include "support/signals.h"

#include "handles.h"

#include <stdatomic.h>

enum {
    REQUESTS_THAT_KILL = 3
};

static atomic_long stop_requests;

/* It runs in a thread of its own. When the window closes, the program lives only until this returns, and for
 * five seconds at most. */
static BOOL WINAPI note_stop(DWORD event)
{
    if (++stop_requests >= REQUESTS_THAT_KILL)
        return FALSE;
    if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT)
        Sleep(INFINITE);
    return TRUE;
}

void signals_catch_stop(void)
{
    SetConsoleCtrlHandler(note_stop, TRUE);
}

long count_stop_requests(void)
{
    return stop_requests;
}

bool signals_stop_requested(void)
{
    return stop_requests > 0;
}

void signals_forget_stop(void)
{
    stop_requests = 0;
}

/* Windows tells no process that it was stopped. */
void signals_catch_resumption(void)
{
}

int signals_count_resumptions(void)
{
    return 0;
}

/* Here such a write fails by itself. */
void signals_ignore_broken_output(void)
{
}
