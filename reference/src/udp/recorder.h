/* Records what one socket sends and receives, as a capture taken on its host would show it. */
#ifndef GHOST_UDP_RECORDER_H
#define GHOST_UDP_RECORDER_H

#include "udp/socket.h"

#include <ghost/udp.h>

typedef struct udp_recorder udp_recorder;

/* It keeps the three pointers, and writes its part of `stats`. */
ghost_result ghost_recorder_create(const ghost_recording_settings *settings, const udp_socket *socket,
                                   const ghost_allocator *allocator, ghost_udp_stats *stats,
                                   udp_recorder **recorder);
/* Saves a boot that is still waiting for that. Fails if anything could not be written. */
ghost_result ghost_recorder_destroy(udp_recorder *recorder);

void ghost_recorder_add(udp_recorder *recorder, ghost_endpoint endpoint, const ghost_udp_packet *packet);
/* After each round of the driver. */
void ghost_recorder_run(udp_recorder *recorder, ghost_endpoint endpoint, ghost_time now);
ghost_time ghost_recorder_deadline(const udp_recorder *recorder);
ghost_result ghost_recorder_save(udp_recorder *recorder);

#endif
