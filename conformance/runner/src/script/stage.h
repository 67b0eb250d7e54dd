/* The state of the script compiler: the scripted peers, and the datagram that is being put together. */
#ifndef RUNNER_SCRIPT_STAGE_H
#define RUNNER_SCRIPT_STAGE_H

#include "case/lines.h"
#include "case/seal.h"
#include "wire/ghost_message.h"

#define NO_ROUND_TRIP INT64_MIN

enum {
    STAGE_MAX_ACTORS = 512,
    DRAFT_MAX_SIGNALS = 64,
    SERVER_HOST = 254
};

/* How one signal is to be bound; each becomes a bit of a mask in case_binding. */
typedef struct signal_binding {
    bool forged, other_key, now, sample, keep_echo;
} signal_binding;

typedef struct queued_message {
    wire_message message;
    signal_binding binding;
    bool arrived; /* some copy has gone to the implementation */
} queued_message;

typedef enum column_kind {
    COLUMN_CURRENT,
    COLUMN_FIXED,
    COLUMN_ASKING,
    COLUMN_ABSENT
} column_kind;

/* What the script has said of one peer's column for another. */
typedef struct column {
    ghost_peer_id peer;
    column_kind kind;
    uint32_t entry;
    bool heard_is_set, heard;
} column;

/* A scripted peer, the scripted server, or a client of a tested server. */
typedef struct actor {
    ghost_peer_id id;
    ghost_address address;
    ghost_time joins, every;
    bool present, listed, greets, pings, announces, cut;
    uint32_t datagrams;
    ghost_time last_sent, last_status;
    case_condition hearing;

    LIST(column) columns;
    wire_row row; /* as it was last written */
    uint32_t newest;
    LIST(queued_message) queue;
    uint32_t serial;
    bool has_mark, has_cell, leaving;
    wire_mark mark;
    wire_cell cell;

    ghost_time round_trip;
    uint32_t clock, counter, echoed;
    wire_set active, team, booted, aggrieved, banned;
    wire_move committed;
    uint8_t salt[WIRE_SALT_SIZE];
} actor;

typedef struct named_packet {
    const char *name;
    case_packet packet;
} named_packet;

typedef struct stage {
    test_case *test;
    words *line; /* the one at hand, which holds the first failure */
    ghost_time now;
    bool ipv6, manual_join;
    size_t actor_count;
    actor actors[STAGE_MAX_ACTORS]; /* in the order declared */
    actor server;
    uint8_t challenges;
    sealer seal;
    LIST(named_packet) named;
} stage;

typedef struct draft {
    actor *sender;
    wire_header header;
    bool has_matrix; /* which is written last, when the row has all that the datagram adds */
    size_t signal_count;
    wire_writer signals;
    uint8_t buffer[CASE_MAX_DATAGRAM];
    case_packet packet;
    size_t row_count;
    struct {
        ghost_peer_id owner;
        wire_row row;
    } rows[GHOST_MAX_MEMBERS];

    bool lost, has_number, has_version;
    uint32_t version;
    size_t cut, patch_at;
    wire_bytes patch, appended;
    const char *name;
} draft;

static inline ghost_time stage_game_time(const stage *scene)
{
    return scene->test->elapsed + scene->now;
}

/* actor.c */
ghost_address stage_address(const stage *scene, ghost_peer_id id);
actor *stage_find(stage *scene, ghost_peer_id id);
/* These two fail the line, and give the server, if there is no such actor or no room for it. */
actor *stage_actor(stage *scene, const char *id);
actor *stage_add(stage *scene, ghost_peer_id id);
void actor_free(actor *self);
/* Takes every setting that is on the line. */
void actor_configure(stage *scene, actor *self);
const wire_row *actor_row(stage *scene, actor *self);
uint64_t actor_heard(const stage *scene, const actor *self);

/* draft.c */
void draft_begin(stage *scene, draft *datagram, actor *sender);
void draft_read_options(stage *scene, draft *datagram);
/* Takes `forged` and `otherkey` from the line. */
signal_binding draft_read_signing(stage *scene);
/* Call after writing each signal. */
void draft_count_signal(stage *scene, draft *datagram, bool written, signal_binding binding);
/* Whether one more signal with this body would fit. */
bool draft_has_room(stage *scene, draft *datagram, size_t body_size);
bool draft_will_arrive(const draft *datagram);
/* Adds it to the case, and leaves it empty for more signals. */
void draft_send(stage *scene, draft *datagram);
void stage_add_packet(stage *scene, const case_packet *packet);

/* signals.c. All but the first take the line at hand for their options. */
void add_message(stage *scene, draft *datagram, queued_message *queued);
void add_new_message(stage *scene, draft *datagram, uint8_t channel, wire_bytes payload,
                     signal_binding binding);
void add_status(stage *scene, draft *datagram);
void add_game(stage *scene, draft *datagram);
void add_member(stage *scene, draft *datagram, ghost_peer_id peer);
void add_row(stage *scene, draft *datagram, actor *owner);
void add_signal(stage *scene, draft *datagram);

/* ghost.c. False if `verb` is not that of a Ghost message. */
bool add_ghost_message(stage *scene, draft *datagram, const char *verb);

/* perform.c. The first takes the line at hand, from after its time. */
void stage_perform(stage *scene);
void stage_send_automatic(stage *scene, actor *self);

/* handshake.c */
void stage_subject_joins(stage *scene);
/* `more` are the signals that the line gives after this one. */
void add_server_answer(stage *scene, draft *datagram, const words *more, size_t more_count);
void add_request(stage *scene, draft *datagram);

#endif
