/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the first pass learns, kept until the capture is closed.
 *
 * Later passes only read it. Each fact points to the datagram that showed it, and a datagram is explained
 * only with facts that were known by then, so it reads the same in every pass. Forward links are the
 * exception. */
#ifndef GHOST_DISSECTOR_RECORDS_H
#define GHOST_DISSECTOR_RECORDS_H

#include "analysis/sparse.h"
#include "datagram.h"
#include "fields/fields.h"

#include "judge/judge.h"
#include "wire/ghost_message.h"

typedef struct game_record {
    sparse peers; /* peer_record by id */
    const datagram_record *parameters_in;
    ghost_game parameters;
    wire_bytes parameters_body;
    const uint8_t *server_key;
} game_record;

typedef struct peer_record {
    sparse links;    /* link_record by recipient */
    sparse messages; /* message_record by number */
    sparse progress; /* progress_record by origin */
    sparse frames;   /* frame_record by frame */
    sparse drops;    /* by subject, the newest change_record that no respawn has ended */
    const datagram_record *parameters_in;
    wire_ghost_parameters parameters;
    const uint8_t *key;
} peer_record;

typedef struct link_record {
    sparse datagrams; /* datagram_record by number */
    uint32_t lowest, highest;
} link_record;

/* Each rise of one entry in a peer's own row. */
typedef struct progress_step {
    uint32_t entry;
    const datagram_record *shown_in;
} progress_step;

typedef struct progress_record {
    progress_step *steps;
    uint32_t count, capacity;
} progress_record;

/* A DROP or RESPAWN, and the other half of the absence that it begins or ends. */
typedef struct change_record {
    struct change_record *next;
    ghost_peer_id subject;
    uint32_t message_number;
    const datagram_record *shown_in, *other_half_in;
} change_record;

typedef struct play_record {
    uint32_t frame, timestamp;
    uint8_t kind;    /* WIRE_MOVE, WIRE_COMMIT, WIRE_REVEAL or 0 */
    uint8_t awaited; /* of an opening message, the delay_kind of any wait that follows */
    ghost_point position;
    uint8_t commitment[WIRE_COMMITMENT_SIZE]; /* as sent, or as a reveal hashes */
    change_record *changes;
    const char *headline; /* its drops and respawns in a few words, or NULL */
} play_record;

typedef struct message_record {
    const datagram_record *first_in;
    struct copy_record *newest_copy;
    struct message_record *variant; /* another message under the same number */
    play_record *play;              /* NULL unless it is a readable Ghost message */
    uint64_t digest;
    uint32_t number;
    ghost_peer_id origin;
    uint8_t channel;
} message_record;

typedef struct frame_record {
    const message_record *opening, *move; /* an open move is both */
} frame_record;

typedef struct copy_record {
    struct copy_record *next;    /* in the datagram */
    struct copy_record *earlier; /* of the same message */
    const message_record *message;
    const datagram_record *sent_in;
    uint32_t repeat_of;
    uint16_t payload_offset, payload_size;
    bool is_trusted; /* else it is decoded, and takes no part in the analysis */
    bool is_first, is_needless;
} copy_record;

typedef struct signature_record {
    struct signature_record *next;
    size_t offset; /* of the signature */
    proof verdict;
} signature_record;

/* One expert item. */
typedef struct finding {
    struct finding *next;
    expert_id expert;
    const char *text;
    size_t offset, size;
    event_kind event;
    const requirement *broken;
    ghost_peer_id peer, subject; /* of an event or violation */
    uint32_t evidence[JUDGE_MAX_EVIDENCE];
} finding;

struct datagram_record {
    datagram_record *next;         /* glued after it */
    datagram_record *next_payload; /* in the same packet, which tunnels allow */
    uint64_t payload_key;
    game_record *game; /* NULL unless it is trusted */
    copy_record *copies;
    signature_record *signatures;
    finding *findings;
    const datagram_record *original; /* of a duplicate */
    const datagram_record *echoed;
    uint64_t order, digest;
    int64_t time_ns;
    uint32_t packet, game_id, echoed_in, missing;
    uint32_t timestamp, echo_timestamp, echo_held;
    ghost_peer_id sender, recipient;
    uint16_t length, captured;
    uint8_t mac; /* a proof */
    bool has_echo, is_first_echo, fills_hole, is_well_formed;
};

static inline bool known_by(const datagram_record *fact, const datagram_record *now)
{
    return fact && fact->order <= now->order;
}

static inline peer_record *peer_obtain(game_record *game, ghost_peer_id id)
{
    return sparse_obtain(&game->peers, id, sizeof(peer_record));
}

/* NULL if there is no game, or no such peer. */
static inline peer_record *peer_find(game_record *game, ghost_peer_id id)
{
    return game ? sparse_get(&game->peers, id) : NULL;
}

/* NULL until the capture has shown them. */
static inline const ghost_game *game_parameters(const datagram_record *now)
{
    return now->game && known_by(now->game->parameters_in, now) ? &now->game->parameters : NULL;
}

#endif
