/* Fills in page/index.html. All that comes from the capture is written in base64, so none of it can be taken
 * for markup. */
#include "contents.h"
#include "page_files.h"
#include "support/output.h"

#include <sodium.h>
#include <string.h>
#include <zlib.h>

enum {
    BASE64_PIECE = 3 * 1024
};

static void write_base64(FILE *out, const uint8_t *bytes, size_t size)
{
    char text[sodium_base64_ENCODED_LEN(BASE64_PIECE, sodium_base64_VARIANT_ORIGINAL)];
    for (size_t done = 0; done < size; done += BASE64_PIECE)
        fputs(sodium_bin2base64(text, sizeof text, bytes + done,
                                size - done < BASE64_PIECE ? size - done : BASE64_PIECE,
                                sodium_base64_VARIANT_ORIGINAL),
              out);
}

static bool pack(const void *bytes, size_t size, byte_list *packed)
{
    uLongf length = compressBound(size);
    if (!list_reserve(&packed->items, &packed->capacity, length, 1) ||
        compress(packed->items, &length, bytes, size) != Z_OK)
        return false;
    packed->count = length;
    return true;
}

static bool ends_with(const char *name, const char *end)
{
    return strlen(name) >= strlen(end) && strcmp(name + strlen(name) - strlen(end), end) == 0;
}

static void write_files(FILE *out, const char *end)
{
    for (const ghost_embedded_file *file = page_files; file->name; file++)
        if (ends_with(file->name, end))
            fputs((const char *)file->data, out);
}

/* An import map lets the scripts stay modules within one file. */
static void write_modules(FILE *out)
{
    const char *separator = "";
    for (const ghost_embedded_file *file = page_files; file->name; file++) {
        if (!ends_with(file->name, ".js"))
            continue;
        fprintf(out, "%s\"%s\": \"data:text/javascript;charset=utf-8;base64,", separator, file->name);
        write_base64(out, file->data, file->size);
        fputc('"', out);
        separator = ",\n";
    }
}

static void fill_template(FILE *out, const byte_list *description, const byte_list *values)
{
    const ghost_embedded_file *file = page_files;
    while (strcmp(file->name, "page/index.html") != 0)
        file++;
    const char *rest = (const char *)file->data;
    for (const char *mark; (mark = strstr(rest, "{{")); rest = strstr(mark, "}}") + 2) {
        fprintf(out, "%.*s", (int)(mark - rest), rest);
        if (strncmp(mark, "{{styles", 8) == 0)
            write_files(out, ".css");
        else if (strncmp(mark, "{{licence", 9) == 0)
            write_files(out, "LICENSE");
        else if (strncmp(mark, "{{modules", 9) == 0)
            write_modules(out);
        else if (strncmp(mark, "{{values", 8) == 0)
            write_base64(out, values->items, values->count);
        else
            write_base64(out, description->items, description->count);
    }
    fputs(rest, out);
}

bool write_html(const char *path, const json_t *description, const byte_list *values, error_line *error)
{
    char *text = json_dumps(description, JSON_COMPACT);
    byte_list packed_text = {0};
    byte_list packed_values = {0};
    bool is_packed =
        text && pack(text, strlen(text), &packed_text) && pack(values->items, values->count, &packed_values);
    if (!is_packed)
        error_set(error, "out of memory");
    FILE *out = is_packed ? output_open(path, error) : NULL;
    if (out)
        fill_template(out, &packed_text, &packed_values);
    free(text);
    free(packed_text.items);
    free(packed_values.items);
    return out && output_close(out, path, error);
}
