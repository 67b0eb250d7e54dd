/* Live interfaces. */
#include "reader.h"
#include "support/clock.h"

#include <pcap/pcap.h>
#include <poll.h>

enum {
    LIVE_BUFFER_SIZE = 16 << 20,
    LIVE_WAIT_MS = 50
};

static void deliver(const libpcap_state *state, const struct pcap_pkthdr *header, const uint8_t *bytes,
                    capture_frame *frame)
{
    int64_t seconds = header->ts.tv_sec;
    *frame = (capture_frame){.time_ns = seconds * 1000000000 + (uint32_t)header->ts.tv_usec * state->tick_ns,
                             .has_time = true,
                             .link_type = state->link_type,
                             .bytes = bytes,
                             .captured_size = header->caplen,
                             .original_size = header->len};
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
    if (reader_is_at_interface(reader)) {
        *frame = (capture_frame){.interface_name = reader->name, .link_type = state->link_type};
        return CAPTURE_FRAME;
    }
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
    state->stop_requested = settings->stop_requested;
    reader->read_record = read_live_frame;
    return true;
}

uint64_t libpcap_dropped(libpcap_state *state)
{
    struct pcap_stat counts;
    if (!state->handle || pcap_stats(state->handle, &counts) != 0)
        return 0;
    return (uint64_t)counts.ps_drop + counts.ps_ifdrop;
}

const char *libpcap_link_name(uint32_t link_type)
{
    return pcap_datalink_val_to_name((int)link_type);
}

void libpcap_close(libpcap_state *state)
{
    if (state->handle)
        pcap_close(state->handle);
}
