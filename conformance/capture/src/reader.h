/* Reads the records of one pcap or pcapng file, or of a live interface. */
#ifndef CAPTURE_READER_H
#define CAPTURE_READER_H

#include "blocks.h"
#include "capture/capture.h"
#include "source.h"

enum {
    INTERFACE_NAME_SIZE = 64
};

typedef struct pcapng_interface {
    char name[INTERFACE_NAME_SIZE];
    uint16_t link_type;
    uint8_t resolution; /* if_tsresol */
    uint8_t fcs_size;
    uint32_t snapshot_length;
    uint64_t last_ticks;
    int64_t offset_seconds;
    uint64_t gaps;    /* the sum of epb_dropcount */
    uint64_t dropped; /* from the last statistics block */
} pcapng_interface;

typedef struct pcapng_state {
    bool big_endian;
    bool holds_section;           /* opening has read the first record */
    pcapng_interface *interfaces; /* of all sections so far */
    size_t interface_count;
    size_t interface_capacity;
    size_t section_start; /* the current section's first interface */
    int64_t last_time_ns;
    char *section_comment;
    pcapng_comment comments[CAPTURE_MAX_COMMENTS];
} pcapng_state;

typedef struct pcap_file_state {
    bool big_endian;
    bool may_swap_sizes;
    uint8_t record_header_size;
    uint8_t fcs_size;
    uint16_t link_type;
    int64_t tick_ns;
} pcap_file_state;

typedef struct libpcap_state {
    struct pcap *handle;
    uint16_t link_type;
    int64_t tick_ns;
    bool (*stop_requested)(void);
    int64_t stop_at_us;
} libpcap_state;

#define NO_INTERFACE UINT32_MAX

/* A packet, or any other block. Only pcapng gives the block a body. */
typedef struct record {
    block block;
    uint64_t ticks;     /* a packet's time, in its interface's units */
    uint32_t interface; /* of statistics */
} record;

typedef struct record_reader record_reader;

struct record_reader {
    const char *name;
    /* Sets `latest`; and the frame for a packet, and for an interface without a body. */
    capture_status (*read_record)(record_reader *reader, capture_frame *frame);
    record latest;
    error_line error; /* without the name */
    capture_totals totals;
    source input;
    pcapng_state pcapng;
    pcap_file_state pcap_file;
    libpcap_state libpcap;
};

/* Each starts from a zeroed reader with a name, and leaves the cause in `error`. Close it either way. */
bool reader_open_file(record_reader *reader, const char *path, const capture_settings *settings);
bool reader_open_memory(record_reader *reader, const void *bytes, size_t size);
void reader_close(record_reader *reader);

capture_status reader_fail(record_reader *reader, const char *format, ...) PRINTF_LIKE(2, 3);
/* Without pcapng's blocks, the first record stands for the one interface, and all others are packets. */
bool reader_is_at_interface(record_reader *reader);
/* The outcome when the input has no more to give. */
capture_status reader_input_over(record_reader *reader, bool inside_record);

/* The openers set read_record, or return false with reader->error set. */
bool pcapng_open(record_reader *reader);
uint64_t pcapng_dropped(const pcapng_state *state);
void pcapng_close(pcapng_state *state);

bool pcap_file_has_magic(const uint8_t *magic);
bool pcap_file_open(record_reader *reader);

/* From libpcap.c, or from without_libpcap.c. */
bool libpcap_open_live(record_reader *reader, const capture_settings *settings);
uint64_t libpcap_dropped(libpcap_state *state);
void libpcap_close(libpcap_state *state);
/* NULL if it has none. */
const char *libpcap_link_name(uint32_t link_type);

#endif
