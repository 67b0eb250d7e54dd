/* Writes the blocks of common/pcapng.h to a file or a pipe, with every write checked. */
#ifndef SUPPORT_PCAPNG_WRITER_H
#define SUPPORT_PCAPNG_WRITER_H

#include "common/pcapng.h"
#include "common/udp_frame.h"
#include "support/error.h"

typedef struct pcapng_writer pcapng_writer;

/* Zero is the default for each. */
typedef struct pcapng_writer_settings {
    const char *application;
    const char *comment;    /* of the section */
    bool raw_ip;            /* datagrams get no Ethernet header */
    bool flush_each_packet; /* always on when the output is not a regular file */
    bool no_section;        /* the caller adds it as a block */
} pcapng_writer_settings;

/* `path` is a file, a FIFO or "-". `settings` may be NULL. */
pcapng_writer *pcapng_writer_open(const char *path, const pcapng_writer_settings *settings,
                                  error_line *error);
/* Flushes and frees. Reports the first failure of any call; a NULL writer succeeds. */
bool pcapng_writer_close(pcapng_writer *writer, error_line *error);

/* After a failure these all return false and write nothing, and a file ends with its last whole block. */

/* Adds an interface of its own on first use. `comment` may be NULL. */
bool pcapng_writer_add_datagram(pcapng_writer *writer, int64_t time_us, const udp_datagram *datagram,
                                const char *comment);
/* Interfaces are numbered from 0 in the order added. `name` and `interface` may be NULL. */
bool pcapng_writer_add_interface(pcapng_writer *writer, uint16_t link_type, const char *name,
                                 uint32_t *interface);
bool pcapng_writer_add_frame(pcapng_writer *writer, const pcapng_frame *frame);
/* Any block. `body` is little-endian, without the type and the two lengths. */
bool pcapng_writer_add_block(pcapng_writer *writer, uint32_t type, const void *body, size_t size);
bool pcapng_writer_flush(pcapng_writer *writer);
/* The frame number that Wireshark gives the last packet added. */
uint64_t pcapng_writer_packet_count(const pcapng_writer *writer);

#endif
