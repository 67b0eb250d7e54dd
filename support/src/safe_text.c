#include "support/safe_text.h"

#include <stdlib.h>
#include <string.h>

enum {
    PIECE_SIZE = 12
};

size_t utf8_decode(const void *bytes, size_t size, uint32_t *code_point)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *in = bytes;
    if (size == 0)
        return 0;
    *code_point = in[0];
    if (in[0] < 0x80)
        return 1;
    size_t length = 2U + (in[0] >= 0xe0) + (in[0] >= 0xf0);
    if (in[0] < 0xc0 || in[0] > 0xf4 || length > size)
        return 0;
    uint32_t value = in[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((in[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (in[i] & 0x3fU);
    }
    if (value < smallest[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
        return 0;
    *code_point = value;
    return length;
}

size_t utf8_encode(uint32_t code_point, char out[4])
{
    static const uint8_t lead[] = {0, 0, 0xc0, 0xe0, 0xf0};
    size_t length = 1U + (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
    for (size_t i = length - 1; i > 0; i--, code_point >>= 6)
        out[i] = (char)(0x80 | (code_point & 0x3f));
    out[0] = (char)(lead[length] | code_point);
    return length;
}

/* C1 controls, line separators, direction overrides, and the characters that XML forbids. */
static bool is_disruptive(uint32_t c)
{
    return (c >= 0x80 && c <= 0x9f) || c == 0x61c || c == 0x200e || c == 0x200f ||
           (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069) || c == 0xfeff || c == 0xfffe ||
           c == 0xffff;
}

/* Renders the first character into `piece` and returns how many bytes it took up. */
static size_t render(const uint8_t *in, size_t size, bool keep_lines, char piece[PIECE_SIZE])
{
    uint32_t c = 0;
    size_t length = utf8_decode(in, size, &c);
    bool kept = keep_lines && (c == '\n' || c == '\t');
    if (length == 0 || (c < 0x20 && !kept) || c == 0x7f) {
        if (c == '\n' || c == '\r' || c == '\t')
            (void)snprintf(piece, PIECE_SIZE, "\\%c", c == '\n' ? 'n' : (c == '\r' ? 'r' : 't'));
        else
            (void)snprintf(piece, PIECE_SIZE, "\\x%02x", in[0]);
        return 1;
    }
    if (is_disruptive(c)) {
        (void)snprintf(piece, PIECE_SIZE, "\\u%04x", (unsigned)c);
    } else {
        memcpy(piece, in, length);
        piece[length] = '\0';
    }
    return length;
}

char *safe_text(char *out, size_t capacity, const void *bytes, size_t size)
{
    static const char ellipsis[] = "...";
    size_t used = 0;
    size_t cut = 0;
    if (capacity == 0)
        return out;
    for (size_t at = 0; at < size;) {
        char piece[PIECE_SIZE];
        at += render((const uint8_t *)bytes + at, size - at, false, piece);
        size_t length = strlen(piece);
        if (used + length >= capacity) {
            (void)snprintf(out + cut, capacity - cut, "%s", ellipsis);
            return out;
        }
        memcpy(out + used, piece, length + 1);
        used += length;
        if (used + sizeof ellipsis <= capacity)
            cut = used;
    }
    out[used] = '\0';
    return out;
}

bool safe_text_write(FILE *out, const void *bytes, size_t size, bool keep_lines)
{
    for (size_t at = 0; at < size;) {
        char piece[PIECE_SIZE];
        at += render((const uint8_t *)bytes + at, size - at, keep_lines, piece);
        if (fputs(piece, out) == EOF)
            return false;
    }
    return !ferror(out);
}

static char *finish_string(FILE *stream, char **text, bool written)
{
    if (fclose(stream) == 0 && written)
        return *text;
    free(*text);
    return NULL;
}

char *safe_text_copy(const void *bytes, size_t size, bool keep_lines)
{
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    return stream ? finish_string(stream, &text, safe_text_write(stream, bytes, size, keep_lines)) : NULL;
}

bool safe_text_write_markup(FILE *out, const char *text)
{
    static const char special[] = "&<>\"'";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
    for (size_t at = 0, size = strlen(text); at < size;) {
        char piece[PIECE_SIZE];
        const char *found = strchr(special, text[at]);
        at += render((const uint8_t *)text + at, size - at, true, piece);
        if (fputs(found ? entities[found - special] : piece, out) == EOF)
            return false;
    }
    return !ferror(out);
}

/* One word for a POSIX shell, quoted only if it must be. The shell gets exactly these bytes. */
static bool safe_text_write_shell_word(FILE *out, const char *word)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:,@%";
    if (*word && word[strspn(word, plain)] == '\0')
        return fputs(word, out) != EOF;
    bool written = fputc('\'', out) != EOF;
    for (; written && *word; word++)
        written = (*word == '\'' ? fputs("'\\''", out) : fputc(*word, out)) != EOF;
    return written && fputc('\'', out) != EOF;
}

char *safe_text_shell_command(const char *const *words)
{
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    if (!stream)
        return NULL;
    bool written = true;
    for (size_t i = 0; written && words[i]; i++)
        written = (i == 0 || fputc(' ', stream) != EOF) && safe_text_write_shell_word(stream, words[i]);
    return finish_string(stream, &text, written);
}
