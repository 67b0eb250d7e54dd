/* pcap files and live interfaces, both read by libpcap. */
#define _GNU_SOURCE /* fopencookie */

#include "bytes.h"
#include "reader.h"
#include "support/clock.h"

#include <pcap/pcap.h>
#include <poll.h>
#include <stdio_ext.h>
#include <string.h>

enum {
    SNAPSHOT_LENGTH_OFFSET = 16,
    LINK_TYPE_OFFSET = 20,
    LINK_TYPE_HAS_FCS = 1 << 26,
    LIVE_BUFFER_SIZE = 16 << 20,
    LIVE_WAIT_MS = 50
};

static capture_status deliver(const libpcap_state *state, const struct pcap_pkthdr *header,
                              const uint8_t *bytes, capture_frame *frame)
{
    /* A file's seconds are unsigned, but libpcap 1.10 reads those after 2038 as negative. */
    int64_t seconds = (uint32_t)header->ts.tv_sec;
    *frame = (capture_frame){.time_ns = seconds * 1000000000 + (uint32_t)header->ts.tv_usec * state->tick_ns,
                             .has_time = true,
                             .interface_name = "",
                             .link_type = state->link_type,
                             .fcs_size = state->fcs_size,
                             .bytes = bytes,
                             .captured_size = header->caplen,
                             .original_size = header->len};
    return CAPTURE_FRAME;
}

/* The first record stands for the one interface, and all others are packets. */
static bool describes_interface(record_reader *reader, capture_frame *frame)
{
    const libpcap_state *state = &reader->libpcap;
    bool is_first = !reader->latest.block.type;
    reader->latest.block.type = is_first ? BLOCK_INTERFACE : BLOCK_PACKET;
    if (is_first)
        *frame = (capture_frame){.interface_name = state->live ? reader->name : "",
                                 .link_type = state->link_type,
                                 .fcs_size = state->fcs_size};
    return is_first;
}

/* Gives libpcap what has arrived and never waits to fill its buffer, so a pipe's packets come at once. */
static ssize_t serve_bytes(void *cookie, char *out, size_t size)
{
    record_reader *reader = cookie;
    libpcap_state *state = &reader->libpcap;
    if (state->header_served < PCAP_HEADER_SIZE) {
        size = min_size(size, PCAP_HEADER_SIZE - state->header_served);
        memcpy(out, state->header + state->header_served, size);
        state->header_served += size;
        return (ssize_t)size;
    }
    const uint8_t *bytes = source_peek(&reader->input, 1);
    state->starved = !bytes;
    if (!bytes)
        return 0;
    size = min_size(size, reader->input.plain.available);
    memcpy(out, bytes, size);
    source_skip(&reader->input, size);
    return (ssize_t)size;
}

static capture_status read_file_frame(record_reader *reader, capture_frame *frame)
{
    libpcap_state *state = &reader->libpcap;
    if (describes_interface(reader, frame))
        return CAPTURE_FRAME;
    struct pcap_pkthdr *header = NULL;
    const u_char *bytes = NULL;
    int result = pcap_next_ex(state->handle, &header, &bytes);
    if (result == 1)
        return deliver(state, header, bytes, frame);
    if (state->starved)
        return reader_input_over(reader, result == PCAP_ERROR);
    return reader_fail(reader, "the capture is damaged: %s", pcap_geterr(state->handle));
}

bool libpcap_open_file(record_reader *reader, bool big_endian)
{
    libpcap_state *state = &reader->libpcap;
    const uint8_t *header = source_peek(&reader->input, PCAP_HEADER_SIZE);
    if (!header)
        return false;
    memcpy(state->header, header, PCAP_HEADER_SIZE);
    source_skip(&reader->input, PCAP_HEADER_SIZE);
    /* libpcap would cut packets to a snapshot length that their writer did not keep to. 0 means none. */
    memset(state->header + SNAPSHOT_LENGTH_OFFSET, 0, 4);
    uint32_t link = ordered32(big_endian, state->header + LINK_TYPE_OFFSET);
    state->link_type = (uint16_t)link;
    state->fcs_size = link & LINK_TYPE_HAS_FCS ? (uint8_t)(2 * (link >> 28)) : 0;
    state->tick_ns = 1;

    char cause[PCAP_ERRBUF_SIZE] = "";
    FILE *stream = fopencookie(reader, "r", (cookie_io_functions_t){.read = serve_bytes});
    if (!stream)
        return error_set(&reader->error, "out of memory");
    __fsetlocking(stream, FSETLOCKING_BYCALLER);
    state->handle = pcap_fopen_offline_with_tstamp_precision(stream, PCAP_TSTAMP_PRECISION_NANO, cause);
    if (!state->handle) {
        fclose(stream);
        return error_set(&reader->error, "%s", cause);
    }
    reader->read_record = read_file_frame;
    return true;
}

/* Goes on briefly after a stop, since the kernel holds packets back for up to LIVE_WAIT_MS. */
static bool keeps_listening(libpcap_state *state)
{
    if (!state->stop_requested || !state->stop_requested())
        return true;
    if (!state->stop_at_us)
        state->stop_at_us = clock_monotonic_us() + INT64_C(3000) * LIVE_WAIT_MS;
    return clock_monotonic_us() < state->stop_at_us;
}

static capture_status read_live_frame(record_reader *reader, capture_frame *frame)
{
    libpcap_state *state = &reader->libpcap;
    if (describes_interface(reader, frame))
        return CAPTURE_FRAME;
    while (keeps_listening(state)) {
        struct pcap_pkthdr *header = NULL;
        const u_char *bytes = NULL;
        int result = pcap_next_ex(state->handle, &header, &bytes);
        if (result < 0)
            return reader_fail(reader, "%s", pcap_geterr(state->handle));
        if (result == 1) {
            deliver(state, header, bytes, frame);
            frame->interface_name = reader->name;
            return CAPTURE_FRAME;
        }
        struct pollfd readable = {.fd = pcap_get_selectable_fd(state->handle), .events = POLLIN};
        poll(&readable, 1, LIVE_WAIT_MS);
    }
    reader->totals.interrupted = true;
    return CAPTURE_END;
}

static bool activate(record_reader *reader, pcap_t *handle, bool promiscuous)
{
    /* Not immediate mode: on Linux that gives every packet a slot of the full snapshot length, and a burst
     * of a few hundred overflows the buffer. */
    if (pcap_set_timeout(handle, LIVE_WAIT_MS) != 0 || pcap_set_buffer_size(handle, LIVE_BUFFER_SIZE) != 0 ||
        pcap_set_promisc(handle, promiscuous) != 0)
        return error_set(&reader->error, "libpcap refused the capture's settings");
    reader->libpcap.tick_ns = pcap_set_tstamp_precision(handle, PCAP_TSTAMP_PRECISION_NANO) == 0 ? 1 : 1000;
    int result = pcap_activate(handle);
    if (result == PCAP_ERROR_PERM_DENIED || result == PCAP_ERROR_PROMISC_PERM_DENIED)
        return error_set(&reader->error, "no permission to capture; run as root, or pipe in 'dumpcap -w -'");
    if (result == PCAP_ERROR_NO_SUCH_DEVICE)
        return error_set(&reader->error, "no such interface; 'tcpdump -D' lists them");
    if (result < 0)
        return error_set(&reader->error, "%s",
                         *pcap_geterr(handle) ? pcap_geterr(handle) : pcap_statustostr(result));
    return true;
}

static bool set_filter(record_reader *reader, pcap_t *handle, const char *filter)
{
    struct bpf_program program;
    bool set = pcap_compile(handle, &program, filter, 1, PCAP_NETMASK_UNKNOWN) == 0;
    if (set) {
        set = pcap_setfilter(handle, &program) == 0;
        pcap_freecode(&program);
    }
    return set || error_set(&reader->error, "capture filter '%s': %s", filter, pcap_geterr(handle));
}

bool libpcap_open_live(record_reader *reader, const capture_settings *settings)
{
    libpcap_state *state = &reader->libpcap;
    char cause[PCAP_ERRBUF_SIZE] = "";
    state->handle = pcap_create(reader->name, cause);
    if (!state->handle)
        return error_set(&reader->error, "%s", cause);
    if (!activate(reader, state->handle, settings->promiscuous))
        return false;
    if (pcap_setnonblock(state->handle, 1, cause) != 0)
        return error_set(&reader->error, "%s", cause);
    int link_type = pcap_datalink(state->handle);
    /* Version 2 tells the interfaces behind "any" apart. Version 1 serves if it is refused. */
    if (link_type == DLT_LINUX_SLL && pcap_set_datalink(state->handle, DLT_LINUX_SLL2) == 0)
        link_type = DLT_LINUX_SLL2;
    if (settings->filter && !set_filter(reader, state->handle, settings->filter))
        return false;
    state->link_type = link_type == DLT_RAW ? LINK_TYPE_RAW_IP : (uint16_t)link_type;
    state->live = true;
    state->stop_requested = settings->stop_requested;
    reader->read_record = read_live_frame;
    return true;
}

uint64_t libpcap_dropped(libpcap_state *state)
{
    struct pcap_stat counts;
    if (!state->live || pcap_stats(state->handle, &counts) != 0)
        return 0;
    return (uint64_t)counts.ps_drop + counts.ps_ifdrop;
}

void libpcap_close(libpcap_state *state)
{
    if (state->handle)
        pcap_close(state->handle);
}
