#include "key_file.h"

#include "support/output.h"
#include "support/parse.h"
#include "support/text_file.h"

#include <fcntl.h>
#include <sodium.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The key is the last of `words` words. The error never quotes it. */
static void read_key(text_file *file, const text_line *line, size_t words, bool *seen, uint8_t *key)
{
    uint8_t value[GHOST_KEY_SIZE];
    if (line->count != words || !parse_hex(line->words[words - 1], value, sizeof value, NULL, NULL)) {
        text_file_fail(file, "expected '%s%s KEY', where KEY is 64 hex digits", line->words[0],
                       words == 3 ? " *" : "");
    } else if (*seen && memcmp(key, value, sizeof value) != 0) {
        text_file_fail(file, "a second '%s' line, with another key", line->words[0]);
    } else {
        memcpy(key, value, sizeof value);
        *seen = true;
    }
}

bool key_file_read(const char *path, key_file *keys, error_line *error)
{
    *keys = (key_file){0};
    text_file *file = text_file_open(path, error);
    if (!file)
        return false;
    bool has_game_key = false;
    text_file_read_version(file, "ghost-keys", 1, NULL);
    for (text_line line; text_file_next(file, &line);) {
        if (strcmp(line.words[0], "game") == 0)
            read_key(file, &line, 3, &has_game_key, keys->game_key);
        else if (strcmp(line.words[0], "server-key") == 0)
            read_key(file, &line, 2, &keys->has_server_key, keys->server_key);
        else if (strcmp(line.words[0], "server-seed") == 0)
            read_key(file, &line, 2, &keys->has_server_seed, keys->server_seed);
    }
    if (!text_file_close(file))
        return false;
    return has_game_key || error_set(error, "%s: has no 'game' line ('ghost key' makes a key file)", path);
}

static FILE *open_private(const char *path, int flags, error_line *error)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, S_IRUSR | S_IWUSR);
    FILE *stream = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (!stream) {
        error_set_errno(error, "cannot create %s", path);
        if (descriptor >= 0)
            close(descriptor);
    }
    return stream;
}

static void write_key(FILE *stream, const char *kind, const uint8_t *key)
{
    char hex[2 * GHOST_KEY_SIZE + 1];
    fprintf(stream, "%s %s\n", kind, format_hex(key, GHOST_KEY_SIZE, hex));
    sodium_memzero(hex, sizeof hex);
}

bool key_file_write(const char *path, const key_file *keys, error_line *error)
{
    bool is_file = strcmp(path, "-") != 0;
    FILE *stream = is_file ? open_private(path, O_EXCL, error) : stdout;
    if (!stream)
        return false;
    fprintf(stream, "ghost-keys 1\n");
    write_key(stream, "game *", keys->game_key);
    if (keys->has_server_key)
        write_key(stream, "server-key", keys->server_key);
    if (keys->has_server_seed)
        write_key(stream, "server-seed", keys->server_seed);
    bool written = output_close(stream, path, error);
    if (!written && is_file)
        unlink(path);
    return written;
}

FILE *key_log_open(const char *path, error_line *error)
{
    return open_private(path, O_APPEND, error);
}

static void write_log_line(void *context, const char *line)
{
    fprintf(context, "%s\n", line);
    fflush(context);
}

ghost_key_log key_log_to(FILE *stream)
{
    return (ghost_key_log){stream ? write_log_line : NULL, stream};
}
