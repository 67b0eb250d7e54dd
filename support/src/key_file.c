#include "support/key_file.h"

#include "support/output.h"
#include "support/parse.h"

#include <fcntl.h>
#include <sodium.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct key_syntax {
    key_kind kind;
    const char *name, *usage;
    size_t words;
} syntaxes[] = {{KEY_GAME, "game", "game GAME KEY", 3},
                {KEY_LINK, "link", "link GAME ID ID KEY", 5},
                {KEY_SERVER_KEY, "server-key", "server-key KEY", 2},
                {KEY_SERVER_SEED, "server-seed", "server-seed KEY", 2}};

text_file *key_lines_open(const char *path, error_line *error)
{
    text_file *file = text_file_open(path, error);
    if (file)
        text_file_read_version(file, "ghost-keys", 1, NULL);
    return file;
}

static bool read_line(text_file *file, const text_line *text, const struct key_syntax *syntax, key_line *line)
{
    line->kind = syntax->kind;
    line->words = text->words;
    if (text->count != syntax->words)
        return text_file_fail(file, "expected \"%s\"", syntax->usage);
    /* The parser's message would quote what is nearly a secret. */
    if (!parse_hex(text->words[text->count - 1], line->key, sizeof line->key, NULL, NULL))
        return text_file_fail(file, "the key is not 64 hex digits");
    return true;
}

bool key_lines_next(text_file *file, unsigned kinds, key_line *line)
{
    for (text_line text; text_file_next(file, &text);) {
        /* A log that was appended to another brings its own byte-order mark and version. */
        const char *name = text.words[0] + (strncmp(text.words[0], "\xef\xbb\xbf", 3) ? 0 : 3);
        if (strcmp(name, "ghost-keys") == 0 && (text.count != 2 || strcmp(text.words[1], "1") != 0)) {
            text_file_fail(file, "only \"ghost-keys 1\" is known");
            break;
        }
        for (size_t i = 0; i < sizeof syntaxes / sizeof *syntaxes; i++)
            if (kinds & syntaxes[i].kind && strcmp(name, syntaxes[i].name) == 0)
                return read_line(file, &text, &syntaxes[i], line);
    }
    return false;
}

static void keep_key(text_file *file, const key_line *line, bool *seen, uint8_t *key)
{
    if (*seen && memcmp(key, line->key, sizeof line->key) != 0)
        text_file_fail(file, "a second '%s' line, with another key", line->words[0]);
    memcpy(key, line->key, sizeof line->key);
    *seen = true;
}

bool key_file_read(const char *path, key_file *keys, error_line *error)
{
    *keys = (key_file){0};
    text_file *file = key_lines_open(path, error);
    if (!file)
        return false;
    bool has_game_key = false;
    for (key_line line; key_lines_next(file, KEY_GAME | KEY_SERVER_KEY | KEY_SERVER_SEED, &line);) {
        if (line.kind == KEY_GAME)
            keep_key(file, &line, &has_game_key, keys->game_key);
        else if (line.kind == KEY_SERVER_KEY)
            keep_key(file, &line, &keys->has_server_key, keys->server_key);
        else
            keep_key(file, &line, &keys->has_server_seed, keys->server_seed);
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
