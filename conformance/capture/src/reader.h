/* What the readers of pcap, pcapng and live interfaces share. */
#ifndef CAPTURE_READER_H
#define CAPTURE_READER_H

#include "capture/capture.h"
#include "decode.h"
#include "source.h"

enum {
    INTERFACE_NAME_SIZE = 64,
    PCAP_HEADER_SIZE = 24
};

typedef struct pcapng_interface {
    char name[INTERFACE_NAME_SIZE];
    uint16_t link_type;
    uint8_t resolution; /* if_tsresol */
    uint32_t snapshot_length;
    int64_t offset_seconds;
    uint64_t gaps;    /* the sum of epb_dropcount */
    uint64_t dropped; /* from the last statistics block */
} pcapng_interface;

typedef struct pcapng_state {
    bool big_endian;
    pcapng_interface *interfaces; /* of all sections so far */
    size_t interface_count;
    size_t interface_capacity;
    size_t section_start; /* the current section's first interface */
    int64_t last_time_ns;
    char *section_comment;
    pcapng_comment comments[CAPTURE_MAX_COMMENTS];
} pcapng_state;

typedef struct libpcap_state {
    struct pcap *handle;
    uint16_t link_type;
    int64_t tick_ns;
    bool live;
    bool (*stop_requested)(void);
    int64_t stop_at_us;
    uint8_t header[PCAP_HEADER_SIZE];
    size_t header_served;
    bool starved; /* libpcap asked for more than the input had */
} libpcap_state;

struct capture {
    char *name;
    capture_status (*read_frame)(capture *reader, capture_frame *frame);
    capture_status status;
    error_line error; /* without the name */
    uint64_t last_number;
    capture_totals totals;
    source input;
    pcapng_state pcapng;
    libpcap_state libpcap;
    decoder decoder;
};

capture_status reader_fail(capture *reader, const char *format, ...) PRINTF_LIKE(2, 3);
/* The outcome when the input has no more to give. */
capture_status reader_input_over(capture *reader, bool inside_record);

/* The openers set read_frame, or return false with reader->error set. */
bool pcapng_open(capture *reader);
uint64_t pcapng_dropped(const pcapng_state *state);
void pcapng_close(pcapng_state *state);

bool libpcap_open_file(capture *reader, bool big_endian);
bool libpcap_open_live(capture *reader, const capture_settings *settings);
uint64_t libpcap_dropped(libpcap_state *state);
void libpcap_close(libpcap_state *state);

#endif
