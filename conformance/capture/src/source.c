#include "source.h"

#include "bytes.h"
#include "support/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    READ_SIZE = 128 << 10,
    STOP_POLL_PERIOD = 200000
};

static void fail(source *input, window *into, const char *cause)
{
    error_set(&input->error, "%s", cause);
    into->state = SOURCE_FAILED;
}

/* Moves the unread bytes to the front of a storage of at least `size` bytes. */
static bool make_room(source *input, window *into, size_t size)
{
    if (into->available && into->next != into->storage)
        memmove(into->storage, into->next, into->available);
    into->next = into->storage;
    if (size <= into->capacity)
        return true;
    uint8_t *grown = realloc(into->storage, size + READ_SIZE);
    if (!grown) {
        fail(input, into, "out of memory");
        return false;
    }
    into->next = into->storage = grown;
    into->capacity = size + READ_SIZE;
    return true;
}

static bool should_stop(const source *input, window *into)
{
    if (!input->stop_requested || !input->stop_requested())
        return false;
    into->state = SOURCE_STOPPED;
    return true;
}

static void read_some(source *input, window *into)
{
    descriptor_wait readable = {.descriptor = input->fd};
    if (should_stop(input, into))
        return;
    int ready = descriptors_wait(&readable, 1, STOP_POLL_PERIOD);
    if (ready == 0)
        return;
    ptrdiff_t count = ready < 0 ? -1
                                : descriptor_read(input->fd, into->storage + into->available,
                                                  into->capacity - into->available);
    if (count > 0) {
        into->available += (size_t)count;
        input->bytes_read += (uint64_t)count;
    } else if (count == 0) {
        into->state = SOURCE_ENDED;
    } else if (errno != EINTR && errno != EAGAIN) {
        fail(input, into, strerror(errno));
    }
}

static void read_compressed(source *input)
{
    window *from = &input->compressed;
    if (from->state == SOURCE_OPEN) {
        if (make_room(input, from, 1))
            read_some(input, from);
    } else {
        bool cut = from->state == SOURCE_ENDED && !input->between_members;
        input->plain.state = cut ? SOURCE_CUT : from->state;
    }
}

static void unpack_some(source *input)
{
    window *from = &input->compressed;
    window *into = &input->plain;
    if (should_stop(input, into))
        return;
    /* Like gzip, read members one after another and ignore padding behind the last. */
    if (input->between_members && from->available && !input->packing->begins_member(from->next[0])) {
        into->state = SOURCE_ENDED;
        return;
    }
    unpacking step = {.in = from->next,
                      .in_size = from->available,
                      .out = into->storage + into->available,
                      .out_size = into->capacity - into->available};
    const char *fault = input->packing->unpack(input->unpacker, &step);
    from->next += step.in_size;
    from->available -= step.in_size;
    into->available += step.out_size;
    if (fault) {
        fail(input, into, fault);
        if (strcmp(fault, UNPACKING_NO_MEMORY) != 0)
            error_prefix(&input->error, "the %s compression is damaged", input->packing->name);
    } else if (step.in_size || step.out_size) {
        input->between_members = step.ends_member;
    } else {
        read_compressed(input);
    }
}

bool source_fill(source *input, size_t size)
{
    window *into = &input->plain;
    while (into->available < size && into->state == SOURCE_OPEN && make_room(input, into, size)) {
        if (input->unpacker)
            unpack_some(input);
        else
            read_some(input, into);
    }
    return into->available >= size;
}

static bool detect_compression(source *input)
{
    const uint8_t *magic = source_peek(input, 4);
    input->packing = magic ? compression_of(magic) : NULL;
    if (!input->packing)
        return input->plain.state != SOURCE_FAILED;
    if (!input->packing->create)
        return error_set(&input->error,
                         "this is compressed with %s, which this build cannot read; pipe it in from %scat",
                         input->packing->name, input->packing->name);
    input->unpacker = input->packing->create();
    if (!input->unpacker)
        return error_set(&input->error, "out of memory");
    input->compressed = input->plain;
    input->plain = (window){0};
    return true;
}

bool source_open_file(source *input, const char *path, bool (*stop_requested)(void))
{
    struct stat status;
    bool standard_input = strcmp(path, "-") == 0;
    input->fd = standard_input ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    input->owns_fd = !standard_input && input->fd >= 0;
    input->stop_requested = stop_requested;
    if (input->fd < 0 || fstat(input->fd, &status) != 0)
        return error_set(&input->error, "%s", strerror(errno));
    if (isatty(input->fd))
        return error_set(&input->error, "this is a terminal; name a capture file, or pipe one in");
    input->is_regular = S_ISREG(status.st_mode);
    input->size = input->is_regular ? (uint64_t)status.st_size : 0;
    return detect_compression(input);
}

bool source_open_memory(source *input, const void *bytes, size_t size)
{
    input->fd = -1;
    input->plain = (window){.next = bytes, .available = size, .state = SOURCE_ENDED};
    input->size = input->bytes_read = size;
    return detect_compression(input);
}

void source_close(source *input)
{
    if (input->unpacker)
        input->packing->destroy(input->unpacker);
    if (input->owns_fd)
        close(input->fd);
    free(input->plain.storage);
    free(input->compressed.storage);
}
