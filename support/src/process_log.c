#include "common/minmax.h"
#include "support/process.h"
#include "support/safe_text.h"

#include <string.h>

enum {
    READ_SIZE = 65536
};

bool process_read_log(process *child, process_log *log)
{
    char chunk[READ_SIZE];
    ptrdiff_t got = child->log < 0 ? -1 : descriptor_read(child->log, chunk, sizeof chunk);
    if (got == 0)
        descriptor_close(&child->log);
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
