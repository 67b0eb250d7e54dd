/* A kept trace from the inside. What allocates gives NULL when memory runs out, and has then failed the
 * trace. */
#ifndef TRACE_KEPT_STATE_H
#define TRACE_KEPT_STATE_H

#include "support/error.h"
#include "support/list.h"
#include "trace/digest.h"
#include "trace/kept_play.h"

typedef struct datagram_page {
    kept_datagram *datagrams;
} datagram_page;

struct kept_trace {
    kept_settings settings;
    arena memory;
    size_t used;
    error_line failure;
    digest_key digest_key;

    number_map games[GHOST_TRUST_SIGNED + 1];
    kept_game *first_game, *last_game;
    LIST(datagram_page) pages;
    uint32_t datagram_count, stream_count;
    struct entry_history *entry_histories;
    struct {
        uint64_t *slots;
        size_t count, capacity;
    } proofs;

    /* The datagram that is being added. */
    const trace_datagram *in;
    kept_datagram *now;
    kept_game *now_game; /* or that of an earlier one */
};

/* memory.c */
bool kept_charge(kept_trace *kept, size_t size);
void *kept_out_of_memory(kept_trace *kept);
void *kept_allocate(kept_trace *kept, size_t size);
const uint8_t *kept_copy_bytes(kept_trace *kept, wire_bytes bytes);
void **kept_slot(kept_trace *kept, number_map *map, uint32_t key);
/* A record of zeros under a new key. */
void *kept_insert(kept_trace *kept, number_map *map, uint32_t key, size_t size);

static inline void *kept_obtain(kept_trace *kept, number_map *map, uint32_t key, size_t size)
{
    void *record = number_map_get(map, key);
    return record ? record : kept_insert(kept, map, key, size);
}

/* In the game of the datagram that is being added, as are all below. */
static inline kept_peer *kept_obtain_peer(kept_trace *kept, ghost_peer_id id)
{
    return kept_obtain(kept, &kept_game_of(kept->now)->peers, id, sizeof(kept_peer));
}

static inline uint32_t kept_offset(const kept_trace *kept, const uint8_t *byte)
{
    return (uint32_t)(byte - kept->in->bytes.data);
}

/* links.c */
kept_link *kept_obtain_link(kept_trace *kept, ghost_peer_id sender, ghost_peer_id recipient);
void kept_add_to_link(kept_trace *kept);
void kept_add_receipt(kept_trace *kept);

/* rows.c */
void kept_add_row(kept_trace *kept, ghost_peer_id owner, const wire_row *row);
void kept_release_rows(kept_trace *kept);

/* messages.c. False if memory ran out. */
bool kept_add_copy(kept_trace *kept, kept_copy *copy, const wire_message *message, bool is_trusted);

/* play.c. Gives a new Ghost message its play, and tells the listener. */
void kept_add_play(kept_trace *kept, kept_message *message, wire_bytes payload, wire_ghost_message *ghost);

/* signatures.c. False if the signature of this MESSAGE or STATUS is known to be wrong. */
bool kept_check_signature(kept_trace *kept, const wire_signal *signal, ghost_peer_id signer);
/* Learns the key in a MEMBER if its certificate is correct. */
void kept_check_member(kept_trace *kept, const wire_signal *signal);

#endif
