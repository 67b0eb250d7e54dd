#include "support/text_file.h"

#include "support/parse.h"
#include "support/safe_text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum encoding {
    UTF8,
    UTF16_LITTLE,
    UTF16_BIG
} encoding;

struct text_file {
    char *name;
    error_line *error;
    FILE *stream;           /* NULL when reading memory */
    const uint8_t *pending; /* the memory, or the stream's first bytes */
    size_t pending_size;
    uint8_t first_bytes[2];
    encoding encoding;
    bool after_return;
    bool failed;
    unsigned long number;
    char line[TEXT_FILE_MAX_LINE + 1];
    char word_bytes[TEXT_FILE_MAX_LINE + 1];
    char *words[TEXT_FILE_MAX_WORDS + 1];
};

static text_file *create(const char *name, error_line *error)
{
    text_file *file = calloc(1, sizeof *file);
    char *copy = strdup(name);
    if (!file || !copy) {
        free(file);
        free(copy);
        error_set(error, "%s: out of memory", name);
        return NULL;
    }
    file->name = copy;
    file->error = error;
    return file;
}

static void start_reading(text_file *file, const uint8_t *bytes, size_t size)
{
    if (size >= 2 && bytes[0] == 0xff && bytes[1] == 0xfe)
        file->encoding = UTF16_LITTLE;
    if (size >= 2 && bytes[0] == 0xfe && bytes[1] == 0xff)
        file->encoding = UTF16_BIG;
    file->pending = bytes;
    file->pending_size = size;
}

text_file *text_file_open(const char *path, error_line *error)
{
    bool standard_input = strcmp(path, "-") == 0;
    text_file *file = create(standard_input ? "standard input" : path, error);
    if (!file)
        return NULL;
    file->stream = standard_input ? stdin : fopen(path, "rbe");
    size_t size = file->stream ? fread(file->first_bytes, 1, sizeof file->first_bytes, file->stream) : 0;
    if (!file->stream || ferror(file->stream)) {
        error_set_errno(error, "%s", file->name);
        text_file_close(file);
        return NULL;
    }
    start_reading(file, file->first_bytes, size);
    return file;
}

text_file *text_file_open_memory(const char *name, const void *bytes, size_t size, error_line *error)
{
    text_file *file = create(name, error);
    if (file)
        start_reading(file, bytes, size);
    return file;
}

bool text_file_close(text_file *file)
{
    if (!file)
        return false;
    bool good = !file->failed;
    if (file->stream && file->stream != stdin)
        (void)fclose(file->stream);
    free(file->name);
    free(file);
    return good;
}

bool text_file_fail(text_file *file, const char *format, ...)
{
    if (file->failed)
        return false;
    file->failed = true;
    va_list arguments;
    va_start(arguments, format);
    error_set_list(file->error, format, arguments);
    va_end(arguments);
    return error_prefix(file->error, "%s:%lu", file->name, file->number ? file->number : 1);
}

static int next_byte(text_file *file)
{
    if (file->pending_size == 0)
        return file->stream ? getc(file->stream) : EOF;
    file->pending_size--;
    return *file->pending++;
}

/* A byte of UTF-8 or a 16-bit unit of UTF-16. Half a unit reads as a lone surrogate, which is invalid. */
static int next_unit(text_file *file)
{
    int first = next_byte(file);
    if (first == EOF || file->encoding == UTF8)
        return first;
    int second = next_byte(file);
    if (second == EOF)
        return 0xdc00;
    return file->encoding == UTF16_BIG ? first << 8 | second : second << 8 | first;
}

static bool append_unit(text_file *file, int unit, size_t *length)
{
    char bytes[4] = {(char)unit};
    size_t size = 1;
    if (unit == 0)
        return text_file_fail(file, "this is not a text file (it holds a zero byte)");
    if (file->encoding != UTF8) {
        if (unit >= 0xd800 && unit <= 0xdfff) {
            int low = next_unit(file);
            if (unit > 0xdbff || low < 0xdc00 || low > 0xdfff)
                return text_file_fail(file, "invalid UTF-16");
            unit = 0x10000 + ((unit - 0xd800) << 10) + (low - 0xdc00);
        }
        size = utf8_encode((uint32_t)unit, bytes);
    }
    if (*length + size > TEXT_FILE_MAX_LINE)
        return text_file_fail(file, "the line is longer than the limit of %d bytes", TEXT_FILE_MAX_LINE);
    memcpy(file->line + *length, bytes, size);
    *length += size;
    return true;
}

static bool read_line(text_file *file)
{
    int unit = next_unit(file);
    if (unit == '\n' && file->after_return)
        unit = next_unit(file);
    bool any = unit != EOF;
    size_t length = 0;
    file->number += any;
    for (; unit != EOF && unit != '\n' && unit != '\r'; unit = next_unit(file))
        if (!append_unit(file, unit, &length))
            return false;
    if (file->stream && ferror(file->stream))
        return text_file_fail(file, "%s", strerror(errno));
    file->after_return = unit == '\r';
    file->line[length] = '\0';
    return any;
}

/* The size of the space at `text`, or 0. A byte-order mark is one, since files get concatenated. */
static size_t space_size(const char *text)
{
    uint32_t c = 0;
    size_t size = utf8_decode(text, strnlen(text, 4), &c);
    bool space = c == ' ' || c == '\t' || c == '\f' || c == '\v' || c == 0x1a || c == 0xa0 ||
                 (c >= 0x2000 && c <= 0x200b) || c == 0x202f || c == 0x205f || c == 0x2060 || c == 0x3000 ||
                 c == 0xfeff;
    return space ? size : 0;
}

static char *skip_spaces(char *text)
{
    for (size_t size = space_size(text); size; size = space_size(text))
        text += size;
    return text;
}

static bool copy_word(text_file *file, char **cursor, char **out)
{
    bool quoted = false;
    char *in = *cursor;
    for (; *in && (quoted || !space_size(in)); in++) {
        if (*in == '"') {
            quoted = !quoted;
            continue;
        }
        if (quoted && *in == '\\' && (in[1] == '"' || in[1] == '\\'))
            in++;
        *(*out)++ = *in;
    }
    *(*out)++ = '\0';
    *cursor = in;
    return !quoted || text_file_fail(file, "a quotation mark is not closed");
}

static bool split_line(text_file *file, text_line *line)
{
    char *in = skip_spaces(file->line);
    char *end = in;
    char *out = file->word_bytes;
    *line = (text_line){.number = file->number, .text = in, .words = file->words};
    for (; *in && *in != '#'; in = skip_spaces(in)) {
        if (line->count == TEXT_FILE_MAX_WORDS)
            return text_file_fail(file, "the line has more than the limit of %d words", TEXT_FILE_MAX_WORDS);
        file->words[line->count++] = out;
        if (!copy_word(file, &in, &out))
            return false;
        end = in;
    }
    *end = '\0';
    file->words[line->count] = NULL;
    return true;
}

bool text_file_next(text_file *file, text_line *line)
{
    while (!file->failed && read_line(file) && split_line(file, line))
        if (line->count > 0)
            return true;
    return false;
}

bool text_file_read_version(text_file *file, const char *format, unsigned newest, unsigned *version)
{
    text_line line;
    uint64_t found = 0;
    if (!text_file_next(file, &line))
        return text_file_fail(file, "the file is empty; it must start with '%s %u'", format, newest);
    if (line.count != 2 || strcmp(line.words[0], format) != 0 ||
        !parse_unsigned(line.words[1], 1, UINT64_MAX, &found, NULL))
        return text_file_fail(file, "the file must start with '%s %u'", format, newest);
    if (found > newest)
        return text_file_fail(file, "%s version %s is too new; this program reads up to version %u", format,
                              line.words[1], newest);
    if (version)
        *version = (unsigned)found;
    return true;
}
