#include "narrator.h"

#include <ghost/udp.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_standard_output(const char *path)
{
    struct stat file;
    struct stat output;
    return strcmp(path, "-") == 0 ||
           (stat(path, &file) == 0 && fstat(STDOUT_FILENO, &output) == 0 && file.st_dev == output.st_dev &&
            file.st_ino == output.st_ino && !S_ISCHR(file.st_mode));
}

narrator narrator_start(const char *capture_path, bool quiet)
{
    FILE *stream = capture_path && is_standard_output(capture_path) ? stderr : stdout;
    return (narrator){quiet ? NULL : stream, ghost_udp_now()};
}

void narrate(const narrator *voice, const char *format, ...)
{
    if (!voice->stream)
        return;
    error_line line; /* for its promise of safe text */
    va_list arguments;
    va_start(arguments, format);
    error_set_list(&line, format, arguments);
    va_end(arguments);
    fprintf(voice->stream, "%7.2f s  %s\n", (double)(ghost_udp_now() - voice->start) / 1e6, line.text);
    fflush(voice->stream);
}

bool narrator_is_heard(const narrator *voice, error_line *error)
{
    return !voice->stream || !ferror(voice->stream) ||
           error_set(error, "cannot write to standard %s", voice->stream == stdout ? "output" : "error");
}

const char *reason_in_words(uint32_t reason)
{
    static const char *const words[] = {
        [GHOST_REASON_UNKNOWN] = "no known reason",         [GHOST_REASON_PROFILE] = "round trips too slow",
        [GHOST_REASON_WAIT] = "waited too long for a move", [GHOST_REASON_BAN] = "caught cheating",
        [GHOST_REASON_REFUSAL] = "refused by a teammate",   [GHOST_REASON_LEAVE] = "left the game",
        [GHOST_REASON_TIMEOUT] = "silent for too long",     [GHOST_REASON_CELL] = "too far away",
        [GHOST_REASON_STALL] = "stalled the game",          [GHOST_REASON_CLOCK] = "clock too far ahead",
        [GHOST_REASON_GAP] = "messages lost for good",      [GHOST_REASON_UNREADABLE] = "unreadable message",
    };
    return words[reason < sizeof words / sizeof *words ? reason : GHOST_REASON_UNKNOWN];
}

uint64_t describe_drops(const uint64_t received[GHOST_RECEPTION_SLOTS], char *text, size_t capacity)
{
    uint64_t total = 0;
    *text = '\0';
    for (int cause = GHOST_ACCEPTED + 1; cause < GHOST_RECEPTION_SLOTS; cause++) {
        if (!received[cause] || cause == GHOST_DROPPED_REPLAYED || cause == GHOST_DROPPED_UNWANTED)
            continue;
        size_t used = strlen(text);
        snprintf(text + used, capacity - used, "%s%" PRIu64 " %s", total ? ", " : "", received[cause],
                 ghost_reception_name((ghost_reception)cause));
        total += received[cause];
    }
    return total;
}
