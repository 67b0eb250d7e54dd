/* Before main, makes the process what the programs expect: streams of bytes, a console that shows UTF-8 and
 * escape sequences, sockets, and a timer of 1 ms. program.manifest makes arguments and file names UTF-8. */
#include "handles.h"

#include <fcntl.h>
#include <mmsystem.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const DWORD outputs[] = {STD_OUTPUT_HANDLE, STD_ERROR_HANDLE};
static struct {
    UINT code_page;
    DWORD modes[2];
} console_before;

/* The console outlives us. */
static void restore_console(void)
{
    fflush(NULL);
    SetConsoleOutputCP(console_before.code_page);
    for (size_t i = 2; i-- > 0;)
        if (console_before.modes[i])
            SetConsoleMode(GetStdHandle(outputs[i]), console_before.modes[i]);
}

static void prepare_console(void)
{
    console_before.code_page = GetConsoleOutputCP();
    if (!console_before.code_page)
        return;
    SetConsoleOutputCP(CP_UTF8);
    for (size_t i = 0; i < 2; i++)
        if (GetConsoleMode(GetStdHandle(outputs[i]), &console_before.modes[i]))
            SetConsoleMode(GetStdHandle(outputs[i]),
                           console_before.modes[i] | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
    atexit(restore_console);
}

__attribute__((constructor)) static void start_up(void)
{
    _fmode = O_BINARY;
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        _setmode(descriptor, O_BINARY);
    prepare_console();
    WSADATA unused;
    WSAStartup(MAKEWORD(2, 2), &unused);
    timeBeginPeriod(1);
}
