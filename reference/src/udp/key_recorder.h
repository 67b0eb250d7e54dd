/* The key log of a recording. It takes each key when a datagram first uses it, so it can start in mid-game.
 */
#ifndef GHOST_UDP_KEY_RECORDER_H
#define GHOST_UDP_KEY_RECORDER_H

#include <ghost/udp.h>

typedef struct key_recorder key_recorder;

ghost_result ghost_key_recorder_create(const char *path, const ghost_allocator *allocator,
                                       key_recorder **keys);
/* NULL is allowed. */
void ghost_key_recorder_destroy(key_recorder *keys, const ghost_allocator *allocator);
/* For a datagram that the endpoint sends. False, with errno set, if the log cannot be written. */
bool ghost_key_recorder_add(key_recorder *keys, ghost_endpoint endpoint, const ghost_udp_packet *packet);

#endif
