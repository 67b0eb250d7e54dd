/* The C library has no stream over memory, so a temporary file stands in. Each thread keeps its files for the
 * next time, since making one is slow. */
#include "support/system.h"

#undef fclose

enum {
    MOST_NESTED = 4
};

static _Thread_local struct memory_stream {
    FILE *stream;
    char **text; /* NULL while it is not in use */
    size_t *size;
} streams[MOST_NESTED];

FILE *windows_open_memstream(char **text, size_t *size)
{
    for (struct memory_stream *each = streams; each < streams + MOST_NESTED; each++) {
        if (each->text)
            continue;
        temporary_file file = {.stream = each->stream};
        if (!file.stream && !temporary_file_open(&file))
            return NULL;
        *each = (struct memory_stream){file.stream, text, size};
        rewind(file.stream);
        return file.stream;
    }
    errno = EMFILE;
    return NULL;
}

static int take_text(struct memory_stream *from)
{
    long size = fflush(from->stream) == 0 && !ferror(from->stream) ? ftell(from->stream) : -1;
    char *text = size < 0 ? NULL : calloc((size_t)size + 1, 1);
    rewind(from->stream);
    bool is_whole = text && fread(text, 1, (size_t)size, from->stream) == (size_t)size;
    *from->text = text;
    *from->size = is_whole ? (size_t)size : 0;
    from->text = NULL;
    return is_whole ? 0 : EOF;
}

int windows_fclose(FILE *stream)
{
    for (struct memory_stream *each = streams; each < streams + MOST_NESTED; each++)
        if (each->text && each->stream == stream)
            return take_text(each);
    return fclose(stream);
}
