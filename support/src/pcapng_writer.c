#include "support/pcapng_writer.h"

#include "support/output_guard.h"
#include "support/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FLUSH_SIZE = 65536,
    MAX_BLOCK_SIZE = 16 << 20
};

struct pcapng_writer {
    char *name;
    int fd;
    bool owns_fd;
    bool flush_each_packet;
    bool failed;
    error_line error;

    uint8_t *buffer; /* whole blocks */
    size_t used;
    size_t capacity;

    uint32_t interface_count;
    uint64_t packet_count;
    uint16_t datagram_link_type;
    bool has_datagram_interface;
    uint32_t datagram_interface;
    uint8_t frame[UDP_FRAME_MAX_SIZE];
};

static bool fail(pcapng_writer *writer, const char *cause)
{
    if (!writer->failed)
        error_set(&writer->error, "cannot write %s: %s", writer->name, cause);
    writer->failed = true;
    return false;
}

/* Where a block of this size goes; NULL after a failure. */
static uint8_t *make_room(pcapng_writer *writer, size_t size)
{
    if (size > MAX_BLOCK_SIZE)
        fail(writer, "a block is larger than the limit of 16 MiB");
    if (writer->failed)
        return NULL;
    if (writer->used + size > writer->capacity) {
        size_t capacity = writer->used + size + FLUSH_SIZE;
        uint8_t *grown = realloc(writer->buffer, capacity);
        if (!grown) {
            fail(writer, "out of memory");
            return NULL;
        }
        writer->buffer = grown;
        writer->capacity = capacity;
    }
    return writer->buffer + writer->used;
}

static bool keep_block(pcapng_writer *writer, size_t size)
{
    writer->used += size;
    return (!writer->flush_each_packet && writer->used < FLUSH_SIZE) || pcapng_writer_flush(writer);
}

/* How much of the buffer's first `written` bytes belongs to an unfinished block. */
static size_t partial_block_size(const pcapng_writer *writer, size_t written)
{
    for (const uint8_t *block = writer->buffer; written > 0;) {
        size_t size = block[4] | (size_t)block[5] << 8 | (size_t)block[6] << 16 | (size_t)block[7] << 24;
        if (size > written)
            break;
        block += size;
        written -= size;
    }
    return written;
}

static bool fail_part_way(pcapng_writer *writer, size_t written)
{
    int cause = errno;
    off_t whole = lseek(writer->fd, 0, SEEK_CUR) - (off_t)partial_block_size(writer, written);
    /* Pipes and devices cannot take bytes back. */
    if (whole >= 0 && ftruncate(writer->fd, whole) == 0)
        lseek(writer->fd, whole, SEEK_SET);
    writer->used = 0;
    return fail(writer, strerror(cause));
}

bool pcapng_writer_flush(pcapng_writer *writer)
{
    for (size_t written = 0; written < writer->used;) {
        ssize_t count = write(writer->fd, writer->buffer + written, writer->used - written);
        if (count >= 0)
            written += (size_t)count;
        else if (errno != EINTR || (signals_stop_requested() && partial_block_size(writer, written) == 0))
            return fail_part_way(writer, written);
    }
    writer->used = 0;
    return !writer->failed;
}

static bool open_output(pcapng_writer *writer, const char *path)
{
    struct stat status;
    writer->fd = writer->owns_fd ? open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666) : STDOUT_FILENO;
    if (writer->fd < 0 || fstat(writer->fd, &status) != 0)
        return fail(writer, strerror(errno));
    if (isatty(writer->fd))
        return fail(writer, "it is a terminal; redirect it to a file or a pipe");
    if (!S_ISREG(status.st_mode))
        writer->flush_each_packet = true;
    return true;
}

static bool write_section(pcapng_writer *writer, const pcapng_writer_settings *settings)
{
    size_t size = ghost_pcapng_section(NULL, 0, settings->application, settings->comment);
    uint8_t *block = make_room(writer, size);
    return block &&
           keep_block(writer, ghost_pcapng_section(block, size, settings->application, settings->comment)) &&
           pcapng_writer_flush(writer);
}

pcapng_writer *pcapng_writer_open(const char *path, const pcapng_writer_settings *settings, error_line *error)
{
    static const pcapng_writer_settings defaults = {0};
    if (!output_may_replace(path, error))
        return NULL;
    bool standard_output = strcmp(path, "-") == 0;
    pcapng_writer *writer = calloc(1, sizeof *writer);
    char *name = strdup(standard_output ? "standard output" : path);
    if (!writer || !name) {
        free(writer);
        free(name);
        error_set(error, "cannot write %s: out of memory", path);
        return NULL;
    }
    settings = settings ? settings : &defaults;
    writer->name = name;
    writer->owns_fd = !standard_output;
    writer->flush_each_packet = settings->flush_each_packet;
    writer->datagram_link_type = settings->raw_ip ? LINK_TYPE_RAW_IP : LINK_TYPE_ETHERNET;
    signals_ignore_broken_output();
    if (open_output(writer, path) && (settings->no_section || write_section(writer, settings)))
        return writer;
    pcapng_writer_close(writer, error);
    return NULL;
}

static void ensure_datagram_interface(pcapng_writer *writer)
{
    if (!writer->has_datagram_interface)
        writer->has_datagram_interface = pcapng_writer_add_interface(writer, writer->datagram_link_type, NULL,
                                                                     &writer->datagram_interface);
}

bool pcapng_writer_close(pcapng_writer *writer, error_line *error)
{
    if (!writer)
        return true;
    /* libpcap refuses a file without an interface. */
    if (writer->interface_count == 0)
        ensure_datagram_interface(writer);
    pcapng_writer_flush(writer);
    if (writer->owns_fd && writer->fd >= 0 && close(writer->fd) != 0)
        fail(writer, strerror(errno));
    bool good = !writer->failed;
    if (!good && error)
        *error = writer->error;
    free(writer->buffer);
    free(writer->name);
    free(writer);
    return good;
}

bool pcapng_writer_add_interface(pcapng_writer *writer, uint16_t link_type, const char *name,
                                 uint32_t *interface)
{
    size_t size = ghost_pcapng_interface(NULL, 0, link_type, name);
    uint8_t *block = make_room(writer, size);
    if (interface)
        *interface = writer->interface_count;
    writer->interface_count++;
    return block && keep_block(writer, ghost_pcapng_interface(block, size, link_type, name));
}

bool pcapng_writer_add_block(pcapng_writer *writer, uint32_t type, const void *body, size_t size)
{
    size_t whole = ghost_pcapng_block(NULL, 0, type, body, size);
    uint8_t *block = make_room(writer, whole);
    writer->interface_count += type == PCAPNG_INTERFACE_BLOCK;
    writer->packet_count += type == PCAPNG_PACKET_BLOCK;
    return block && keep_block(writer, ghost_pcapng_block(block, whole, type, body, size));
}

bool pcapng_writer_add_frame(pcapng_writer *writer, const pcapng_frame *frame)
{
    if (frame->interface >= writer->interface_count)
        return fail(writer, "a packet names an interface that was not added");
    size_t size = ghost_pcapng_packet(NULL, 0, frame);
    uint8_t *block = make_room(writer, size);
    if (!block || !keep_block(writer, ghost_pcapng_packet(block, size, frame)))
        return false;
    writer->packet_count++;
    return true;
}

bool pcapng_writer_add_datagram(pcapng_writer *writer, int64_t time_us, const udp_datagram *datagram,
                                const char *comment)
{
    size_t size = ghost_udp_frame_build(writer->frame, sizeof writer->frame, writer->datagram_link_type,
                                        datagram, (uint16_t)(writer->packet_count + 1));
    if (size == 0)
        return fail(writer, "a datagram is too large for UDP");
    ensure_datagram_interface(writer);
    pcapng_comment note = {comment, comment ? strlen(comment) : 0};
    pcapng_frame frame = {.interface = writer->datagram_interface,
                          .bytes = writer->frame,
                          .captured_size = size,
                          .comments = &note,
                          .comment_count = 1};
    if (__builtin_mul_overflow(time_us, 1000, &frame.time_ns))
        return fail(writer, "a packet's time is out of range");
    return pcapng_writer_add_frame(writer, &frame);
}

uint64_t pcapng_writer_packet_count(const pcapng_writer *writer)
{
    return writer->packet_count;
}
