/* A code of Windows goes into errno as the C library's word for it. If there is none it goes in raised above
 * all of those, and strerror asks Windows for the text. */
#include "handles.h"
#include "support/socket.h"

#undef strerror

enum {
    RAISED = 1 << 20
};

static int errno_for(DWORD code)
{
    static const struct {
        DWORD code;
        int meaning;
    } known[] = {
        {ERROR_FILE_NOT_FOUND, ENOENT}, {ERROR_PATH_NOT_FOUND, ENOENT},    {ERROR_INVALID_NAME, ENOENT},
        {ERROR_ACCESS_DENIED, EACCES},  {ERROR_FILE_EXISTS, EEXIST},       {ERROR_ALREADY_EXISTS, EEXIST},
        {ERROR_DISK_FULL, ENOSPC},      {ERROR_NOT_ENOUGH_MEMORY, ENOMEM}, {ERROR_BROKEN_PIPE, EPIPE},
        {ERROR_NO_DATA, EPIPE},         {WSAEWOULDBLOCK, EAGAIN},          {WSAEINTR, EINTR},
        {WSAECONNRESET, ECONNRESET}};
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (known[i].code == code)
            return known[i].meaning;
    return RAISED + (int)(code % RAISED);
}

int fail_with_last_error(void)
{
    errno = errno_for(GetLastError());
    return -1;
}

int socket_error(void)
{
    return errno_for((DWORD)native_socket_error());
}

const char *windows_strerror(int cause)
{
    static _Thread_local char text[512];
    if (cause < RAISED && cause != ECONNRESET)
        return strerror(cause);
    DWORD code = cause == ECONNRESET ? WSAECONNRESET : (DWORD)(cause - RAISED);
    DWORD size = FormatMessageA(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS |
                                    FORMAT_MESSAGE_MAX_WIDTH_MASK,
                                NULL, code, 0, text, sizeof text, NULL);
    while (size && strchr(". \r\n", text[size - 1]))
        text[--size] = '\0';
    if (!size)
        snprintf(text, sizeof text, "Windows error %lu", code);
    return text;
}
