/* Streams frames, and the UDP datagrams in them, from capture files, pipes and live interfaces. */
#ifndef CAPTURE_CAPTURE_H
#define CAPTURE_CAPTURE_H

#include "ghost/address.h"
#include "support/error.h"
#include "support/pcapng_writer.h"

#include <stddef.h>
#include <stdint.h>

enum {
    CAPTURE_MAX_BLOCK_SIZE = 16 << 20,
    CAPTURE_MAX_INTERFACES = 65536,
    CAPTURE_MAX_COMMENTS = 1024, /* on one frame */
    CAPTURE_MAX_LAYERS = 64,     /* headers in front of one payload */
    CAPTURE_MAX_REASSEMBLIES = 1024,
    CAPTURE_MAX_REASSEMBLY_BYTES = 8 << 20,
    CAPTURE_REASSEMBLY_SECONDS = 15,
    CAPTURE_MAX_SEARCH = 256, /* bytes of a protocol that is not understood */
    CAPTURE_MAX_NAMED = 32,
    CAPTURE_MAX_STRETCHES = 65536, /* that capture_locate remembers */
};

typedef struct capture capture;

/* Zero is the default for each. */
typedef struct capture_settings {
    /* Asked at least five times a second, also while waiting for input; pass signals_stop_requested. */
    bool (*stop_requested)(void);
    const char *filter; /* live capture only: a libpcap filter expression */
    bool promiscuous;   /* live capture only */
    /* A wrong FCS or checksum makes a frame CAPTURE_DAMAGED, where the others are right. */
    bool heeds_checksums;
} capture_settings;

/* The values are those of pcapng's epb_flags. */
typedef enum capture_direction {
    CAPTURE_UNDIRECTED,
    CAPTURE_INBOUND,
    CAPTURE_OUTBOUND
} capture_direction;

typedef enum capture_content {
    CAPTURE_UDP,          /* `udp` is set; for a fragmented datagram, on the frame that completes it */
    CAPTURE_OTHER,        /* another protocol; ICMP errors that quote UDP are among these */
    CAPTURE_FRAGMENT,     /* held for reassembly */
    CAPTURE_HEADERS_CUT,  /* the snapshot length ends it before the UDP payload */
    CAPTURE_DAMAGED,      /* impossible headers, or as `damage` says */
    CAPTURE_OPAQUE,       /* encrypted (WPA, ESP, MACsec), an 802.11 fragment, or nested too deeply */
    CAPTURE_UNKNOWN_LINK, /* a link type that is not decoded */
    CAPTURE_CONTENT_COUNT
} capture_content;

typedef enum capture_damage {
    CAPTURE_NO_DAMAGE,
    CAPTURE_DOUBTED,    /* a sum is wrong, but is the first of its kind, so the frame is taken as sound */
    CAPTURE_MARKED_BAD, /* by the interface, the radio or the mirror port */
    CAPTURE_WRONG_FCS,
    CAPTURE_WRONG_CHECKSUM,
    CAPTURE_DAMAGE_COUNT
} capture_damage;

typedef enum capture_numbering {
    CAPTURE_NO_PROTOCOL,
    CAPTURE_LINK_TYPE,
    CAPTURE_ETHER_TYPE,
    CAPTURE_GRE_TYPE,
    CAPTURE_PPP_PROTOCOL,
    CAPTURE_IP_PROTOCOL,
    CAPTURE_UDP_PORT,
    CAPTURE_CLOSED_WIFI /* 0 if encrypted, 1 if a fragment */
} capture_numbering;

typedef struct capture_protocol {
    capture_numbering numbering;
    uint32_t number;
} capture_protocol;

typedef struct capture_udp {
    ghost_address source; /* the innermost addresses, if it was tunnelled */
    ghost_address destination;
    const uint8_t *payload;
    size_t captured_size; /* what `payload` holds */
    size_t size;          /* what was sent; larger if the snapshot length cut it */
    capture_direction direction;
    uint32_t host_interface; /* the kernel's interface index in Linux cooked v2, else 0 */
    uint32_t ip_id;          /* 0 for unfragmented IPv6 */
    uint8_t hop_limit;
    bool reassembled;
} capture_udp;

/* Its pointers are valid until the next call of capture_next. */
typedef struct capture_frame {
    uint64_t number; /* Wireshark's frame number, from 1; it counts through all the files */
    int64_t time_ns; /* since 1970; never negative */
    bool has_time;   /* a simple packet block has none, and repeats the time of the frame before */
    /* Counts from 0 through all files and sections. An interface may carry no frame, so numbers can be
     * missing. */
    uint32_t interface;
    const char *interface_name; /* terminal-safe; "" if it has none */
    uint16_t link_type;         /* a LINKTYPE_ value */
    uint32_t flags;             /* epb_flags */
    uint8_t fcs_size;           /* bytes at the frame's end, where the file says so */
    const uint8_t *bytes;
    size_t captured_size;
    size_t original_size;
    const pcapng_comment *comments; /* untrusted text */
    size_t comment_count;
    capture_content content;
    capture_damage damage;
    capture_protocol unopened; /* at which the decoding ended, unless that is a game's datagram */
    capture_protocol searched; /* not understood, but the datagram was found inside it */
    capture_udp udp;
} capture_frame;

/* Packets by protocol. Once it is full, a new protocol takes the place of the rarest. */
typedef struct capture_counts {
    struct capture_count {
        capture_protocol protocol;
        uint64_t packets;
    } counts[CAPTURE_MAX_NAMED]; /* the commonest first */
    size_t size;
} capture_counts;

typedef struct capture_totals {
    uint64_t packets; /* frames delivered; fewer than the last number if other records were numbered */
    uint64_t by_content[CAPTURE_CONTENT_COUNT];
    uint64_t by_damage[CAPTURE_DAMAGE_COUNT];
    uint64_t cut_datagrams;        /* delivered with captured_size < size */
    uint64_t incomplete_datagrams; /* a fragment never came, or has not come yet */
    uint64_t evicted_datagrams;    /* of those, given up because of a reassembly limit */
    uint64_t dropped;              /* by the capturing kernel or interface, where it says so */
    uint64_t comments_left_out;
    bool cut_short;       /* the input ends part way through a packet */
    const char *cut_file; /* of several files, the first that does */
    bool interrupted;     /* stop_requested ended the reading */
    capture_counts links, unknown_links, unopened, searched;
} capture_totals;

typedef enum capture_status {
    CAPTURE_FRAME,
    CAPTURE_END,
    CAPTURE_FAILED
} capture_status;

/* pcap or pcapng, plain or gzipped, told by content. "-" is standard input. `settings` may be NULL. */
capture *capture_open_file(const char *path, const capture_settings *settings, error_line *error);
/* The files as one capture, merged by time, whatever their order here. Each file's own order is kept, and at
 * one time the file that began first goes first. A file is open only while its packets are due. */
capture *capture_open_files(const char *const *paths, size_t count, const capture_settings *settings,
                            error_line *error);
/* `bytes` must outlive the reader; `name` stands for the path in errors. */
capture *capture_open_memory(const char *name, const void *bytes, size_t size, error_line *error);
/* Packets are being captured once this returns. */
capture *capture_open_live(const char *interface, const capture_settings *settings, error_line *error);
void capture_close(capture *reader);

/* Waits for the next frame. A file cut short, and a requested stop, are CAPTURE_END. */
capture_status capture_next(capture *reader, capture_frame *frame, error_line *error);

/* Decodes the next packet of a frame that holds several, as an A-MSDU does. CAPTURE_END after the last. */
capture_status capture_next_in_frame(capture *reader, capture_frame *frame, error_line *error);

typedef struct capture_place {
    const char *file; /* untrusted text */
    uint64_t number;  /* Wireshark's, in that file alone */
} capture_place;

/* Where a packet came from. False once the reading has changed files CAPTURE_MAX_STRETCHES times since. */
bool capture_locate(const capture *reader, uint64_t number, capture_place *place);

capture_totals capture_get_totals(capture *reader);
/* Bytes of the files read so far, and their size, which is 0 for pipes and interfaces. */
void capture_get_progress(const capture *reader, uint64_t *done, uint64_t *total);
/* The comments of the first pcapng section of a single file, one a line, or "". Untrusted text. */
const char *capture_section_comment(const capture *reader);

/* One line for each kind of evidence that the totals show to be missing. Count `index` up from 0 until
 * this returns false. */
bool capture_warning(const capture_totals *totals, size_t index, error_line *warning);
/* The link types, and the protocols that were not opened: for when no traffic was found. False if empty. */
bool capture_describe_contents(const capture_totals *totals, error_line *line);

#endif
